//! Random samples of rows.

use std::hash::{BuildHasher, RandomState};

use maser_engine::{Layout, Select, Subset, Table, find_column};
use rand::rngs::ChaCha8Rng;
use rand::{RngExt, SeedableRng};
use serde::{Deserialize, Serialize};

use crate::building::{Builder, count_column};
use crate::by::frame_of;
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
        if let Some(name) = &self.indicator {
            let mut result = Builder::new(ctx, table.rows());
            result.add(&frame_of(ctx, table, &self.columns)?);
            result.integers(count_column(name, ""), samples.into_iter().map(i64::from))?;
            return Ok(result.into_frame().into_table()?);
        }
        let chosen = |name: &String| Ok((find_column(table.columns(), name)?, name.clone()));
        let columns = Select::new(table.source("the table"), self.columns.iter().map(chosen).collect::<Result<_>>()?)?;
        let drawn = samples.iter().enumerate().filter(|(_, sample)| **sample > 0).map(|(row, _)| row);
        Ok(Table::build(ctx, &Subset::listed(std::sync::Arc::new(columns), drawn), &Layout::default())?)
    }

    /// The number of each row's sample, or 0. A row's chance is the share of those left that are still wanted.
    fn draw(&self, ctx: &Context, table: &Table) -> Result<Vec<u8>> {
        let [first, second] = self.percents;
        if !(first >= 0.0 && second >= 0.0 && first + second <= 100.0) {
            return Err(Error::SampleSize);
        }
        let (_, strata) = numbered(ctx, table, &self.by)?;
        let counts = |&size: &u32| {
            let [first, both] =
                [first, first + second].map(|percent| (f64::from(size) * percent / 100.0).round() as u32);
            [size - both, first, both - first]
        };
        let mut left: Vec<[u32; 3]> = strata.sizes().iter().map(counts).collect();
        let mut random = ChaCha8Rng::seed_from_u64(self.seed.unwrap_or_else(|| RandomState::new().hash_one(0)));
        let mut samples = Vec::with_capacity(table.rows());
        for rows in strata.of_row().chunks(ROWS_BETWEEN_CHECKS) {
            ctx.check()?;
            samples.extend(rows.iter().map(|&stratum| {
                let left = &mut left[stratum as usize];
                let ticket = random.random_range(0..left.iter().sum::<u32>());
                let sample = u8::from(ticket >= left[0]) + u8::from(ticket >= left[0] + left[1]);
                left[usize::from(sample)] -= 1;
                sample
            }));
        }
        Ok(samples)
    }
}
