//! Random samples of rows.

use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use arrow::array::Int64Array;
use maser_engine::kernels::require_sortable;
use maser_engine::spread::Stowage;
use maser_engine::{Abreast, Batch, Batches, Layout, Numbering, Select, Subset, Table, find_column};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::building::count_column;
use crate::group_info::numbered;
use crate::{Context, Error, Result};

const ROWS_BETWEEN_CHECKS: usize = 1 << 16;

/// Up to two samples without replacement, which share no row. Each has its share of every stratum, to the nearest row.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomSample {
    /// The columns whose formatted values make the strata. With none, all rows are one.
    pub by: Vec<String>,
    /// The columns of the result.
    pub columns: Vec<String>,
    /// The size of each sample, in percent of the rows.
    pub percents: [f64; 2],
    /// The same seed draws the same rows of a table. Without one, every run differs.
    pub seed: Option<u64>,
    /// Keeps all rows, and gives them a column of this name with the number of their sample, or 0.
    pub indicator: Option<String>,
}

impl RandomSample {
    /// The rows in the table's order, as an unpartitioned table.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Table> {
        let _scratch = ctx.budget().reserve(table.rows())?;
        let samples = self.draw(ctx, table)?;
        let chosen = |name: &String| Ok((find_column(table.columns(), name)?, name.clone()));
        let columns = Select::new(table.source("the table"), self.columns.iter().map(chosen).collect::<Result<_>>()?)?;
        let Some(name) = &self.indicator else {
            let drawn = samples.iter().enumerate().filter(|(_, sample)| **sample > 0).map(|(row, _)| row);
            return Ok(Table::build(ctx, &Subset::listed(Arc::new(columns), drawn), &Layout::default())?);
        };
        let batches = samples.chunks(ROWS_BETWEEN_CHECKS).map(|samples| {
            let numbers = Int64Array::from_iter_values(samples.iter().map(|&sample| sample.into()));
            Batch { rows: samples.len(), arrays: vec![Arc::new(numbers)] }
        });
        let described = vec![count_column(name, "")];
        let indicator = if table.is_spread() {
            let mut stowage = Stowage::new(ctx)?;
            batches.enumerate().try_for_each(|(place, batch)| stowage.add(place, batch))?;
            stowage.finish(described)?.source("the sample")
        } else {
            Arc::new(Batches::of("the sample", described, batches))
        };
        Ok(Table::build(ctx, &Abreast::new(vec![Arc::new(columns), indicator]), &Layout::default())?)
    }

    /// The number of each row's sample, or 0. A row's chance is the share of those left that are still wanted.
    fn draw(&self, ctx: &Context, table: &Table) -> Result<Vec<u8>> {
        let [first, second] = self.percents;
        if !(first >= 0.0 && second >= 0.0 && first + second <= 100.0) {
            return Err(Error::SampleSize);
        }
        require_sortable(table.rows())?;
        let strata = (!self.by.is_empty()).then(|| numbered(ctx, table, &self.by)).transpose()?;
        let counts = |&size: &u32| {
            let [first, both] =
                [first, first + second].map(|percent| (f64::from(size) * percent / 100.0).round() as u32);
            [size - both, first, both - first]
        };
        let all = [table.rows() as u32];
        let mut left: Vec<[u32; 3]> = strata.as_ref().map_or(&all[..], Numbering::sizes).iter().map(counts).collect();
        let mut random = ChaCha8Rng::seed_from_u64(self.seed.unwrap_or_else(|| RandomState::new().hash_one(0)));
        let mut samples = Vec::with_capacity(table.rows());
        for first in (0..table.rows()).step_by(ROWS_BETWEEN_CHECKS) {
            ctx.check()?;
            samples.extend((first..table.rows().min(first + ROWS_BETWEEN_CHECKS)).map(|row| {
                let left = &mut left[strata.as_ref().map_or(0, |strata| strata.of_row()[row] as usize)];
                let ticket = random.random_range(0..left.iter().sum::<u32>());
                let sample = u8::from(ticket >= left[0]) + u8::from(ticket >= left[0] + left[1]);
                left[usize::from(sample)] -= 1;
                sample
            }));
        }
        Ok(samples)
    }
}
