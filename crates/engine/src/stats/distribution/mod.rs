//! How values are spread, alone and in pairs: histograms, box plots, densities and correlations.
//!
//! Each takes numeric columns, or if there are none, every numeric column that is not a group's. Its result starts
//! with the group's columns, by which it is partitioned, and `_Column_`.

mod boxes;
mod correlation;
mod density;
mod edges;
mod histogram;
mod job;
mod kernel;
mod rows;

use std::ops::RangeInclusive;

pub use boxes::box_plots;
pub use correlation::correlations;
pub use density::{Smoothing, densities};
pub use histogram::{Binning, histograms};
pub use kernel::Kernel;

use super::group::Sweep;
use crate::spread::Registry;
use crate::{Error, Result};

pub(super) fn register(registry: &mut Registry) {
    registry.task::<job::Job<boxes::Boxes>>();
    registry.task::<job::Job<correlation::Correlation>>();
    registry.task::<job::Job<density::Density>>();
    registry.task::<job::Job<histogram::Histogram>>();
    registry.question::<Sweep<boxes::Sides>>();
    registry.question::<Sweep<boxes::OutlierBins>>();
    registry.question::<Sweep<correlation::Pairs>>();
    registry.question::<Sweep<density::KernelSums>>();
    registry.question::<Sweep<histogram::BinCounts>>();
}

fn require(holds: bool, complaint: impl Into<String>) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Settings(complaint.into())) }
}

fn require_count(option: &str, count: Option<usize>, allowed: RangeInclusive<usize>) -> Result<()> {
    let Some(count) = count else { return Ok(()) };
    require(
        allowed.contains(&count),
        format!("{option} must be from {} to {}, not {count}", allowed.start(), allowed.end()),
    )
}

fn require_range(min: Option<f64>, max: Option<f64>) -> Result<()> {
    require(min.into_iter().chain(max).all(f64::is_finite), "MIN= and MAX= must be finite numbers")?;
    let Some((min, max)) = min.zip(max) else { return Ok(()) };
    require(min < max, format!("MIN={min} must be less than MAX={max}"))
}
