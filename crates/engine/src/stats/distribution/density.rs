//! Kernel density estimates, summed over every value.

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use super::boxes::Spread;
use super::edges::evenly;
use super::job::{Groupwise, Subject};
use super::kernel::{Kernel, NORMAL_IQR, Sorted};
use super::rows::Rows;
use super::{require, require_count, require_range};
use crate::stats::Grouping;
use crate::stats::group::{Group, Pass, add_each};
use crate::stats::statistic::variance;
use crate::{Column, Context, Level, Result, Table};

const USUAL_POINTS: usize = 512;
const MAX_POINTS: usize = 10_000;

/// How a density is estimated, and where.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Smoothing {
    /// The shape around each value.
    pub kernel: Kernel,
    /// The standardized bandwidth b. That of n values is b · IQR · n^(-1/5). By default b is best for normal values.
    pub bandwidth: Option<f64>,
    /// The first point. By default it lies as far below the values as the kernel reaches.
    pub min: Option<f64>,
    /// The last point, likewise.
    pub max: Option<f64>,
    /// The number of evenly spaced points, from 2 to 10,000; by default 512.
    pub points: Option<usize>,
}

/// A row for each group, column and point, with `_Value_`, `_Density_` and the `_Bandwidth_` that was used.
///
/// Where the interquartile range is 0, that of a normal distribution with the values' standard deviation stands in.
/// Values that are all alike have no density, and get one row, in which it is missing.
pub fn densities(
    ctx: &Context,
    table: &Table,
    columns: &[String],
    grouping: &Grouping,
    smoothing: &Smoothing,
) -> Result<Table> {
    require_range(smoothing.min, smoothing.max)?;
    require_count("NPOINTS=", smoothing.points, 2..=MAX_POINTS)?;
    require(smoothing.bandwidth.is_none_or(|b| b > 0.0 && b.is_finite()), "BANDWIDTH= must be a number above 0")?;
    let subject = Subject::new(table, columns, grouping)?;
    let (result, coarse) = subject.describe(ctx, Density { smoothing: smoothing.clone(), spread: Spread::new() })?;
    for (name, _) in subject.names().iter().zip(coarse).filter(|&(_, groups)| groups > 0) {
        let advice = "Use MIN= and MAX=, or a higher NPOINTS=.";
        ctx.log(Level::Note, &format!("The density of {name} may have peaks between its points. {advice}"));
    }
    Ok(result)
}

/// It notes the groups whose points are further apart than the kernel reaches.
#[derive(Serialize, Deserialize)]
pub struct Density {
    smoothing: Smoothing,
    spread: Spread,
}

impl Density {
    /// The points for a density that is next to nothing outside `low` to `high`.
    fn points(&self, low: f64, high: f64) -> Vec<f64> {
        let (first, last) = match (self.smoothing.min, self.smoothing.max) {
            (Some(min), None) if min >= high => (min, min + (high - low)),
            (None, Some(max)) if max <= low => (max - (high - low), max),
            (min, max) => (min.unwrap_or(low), max.unwrap_or(high)),
        };
        evenly(first.max(f64::MIN), last.min(f64::MAX), self.most_rows() - 1)
    }
}

impl Groupwise for Density {
    const NAME: &'static str = "densities by partition";

    fn columns(&self) -> Vec<Column> {
        ["_Value_", "_Density_", "_Bandwidth_"].map(|name| Column::new(name, DataType::Float64)).into()
    }

    fn most_rows(&self) -> usize {
        self.smoothing.points.unwrap_or(USUAL_POINTS)
    }

    fn describe(&self, ctx: &Context, variable: usize, group: &Group<'_>, rows: &mut Rows) -> Result<()> {
        let ([q1, median, q3], moments) = self.spread.of(ctx, group)?;
        if moments.present == 0 {
            return Ok(());
        }
        let (kernel, count) = (self.smoothing.kernel, moments.present as f64);
        let spread = if q3 > q1 { q3 - q1 } else { NORMAL_IQR * variance(&moments).sqrt() };
        let standardized = self.smoothing.bandwidth.unwrap_or_else(|| kernel.best_bandwidth());
        let bandwidth = standardized * spread * libm::pow(count, -0.2);
        if !bandwidth.is_normal() {
            rows.push(variable, [median, f64::NAN, f64::NAN]);
            return Ok(());
        }

        let (extent, reach) = (group.extent(ctx, None, None)?, kernel.reach() * bandwidth);
        let points = self.points(extent.low - reach, extent.high + reach);
        if points[1] - points[0] > reach {
            rows.note(variable, 1);
        }
        let pass = KernelSums { kernel, bandwidth, points };
        for (&point, sum) in pass.points.iter().zip(group.reduce(ctx, &pass)?) {
            rows.push(variable, [point, sum / count / bandwidth, bandwidth]);
        }
        Ok(())
    }
}

/// Sums a kernel over the values, at each of some points.
#[derive(Clone, Serialize, Deserialize)]
pub struct KernelSums {
    kernel: Kernel,
    bandwidth: f64,
    points: Vec<f64>,
}

impl Pass for KernelSums {
    const NAME: &'static str = "kernel sums";
    type Partial = Vec<f64>;

    fn partial(&self, ctx: &Context, variables: &[&[f64]]) -> Result<Vec<f64>> {
        let _scratch = ctx.budget().reserve(3 * size_of_val(variables[0]))?;
        let sorted = Sorted::new(variables[0]);
        self.points.iter().map(|&point| ctx.check().map(|()| self.kernel.sum(&sorted, point, self.bandwidth))).collect()
    }

    fn merge(&self, all: &mut Vec<f64>, more: Vec<f64>) {
        add_each(all, more);
    }
}
