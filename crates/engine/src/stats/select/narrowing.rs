//! Selecting from a column that lies on other nodes, in rounds that move only counts.
//!
//! Each round cuts the windows of words that hold a wanted rank into equal steps, and learns each step's count, lowest
//! word and highest. Those bound the next round's windows, until each has one word.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use arrow::array::ArrayRef;
use maser_missing::{from_sort_key, sort_key};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{HISTOGRAM_BITS, Selection, ascending, present_words};
use crate::arrays::numbers::numbers;
use crate::arrays::words::{NO_BOUNDS, join_bounds};
use crate::partial::{Asked, Parcel, Question, Slices, ask};
use crate::{Context, Result, Table};

/// However many windows there are, each gets so many steps.
const LEAST_STEPS: usize = 16;

/// The words in one step.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Step {
    count: usize,
    bounds: (i64, i64),
}

impl Step {
    const EMPTY: Self = Self { count: 0, bounds: NO_BOUNDS };

    #[inline]
    fn join(&mut self, other: Self) {
        *self = Self { count: self.count + other.count, bounds: join_bounds(self.bounds, other.bounds) };
    }
}

/// The steps that have words in some slices, each with its number among those of all windows.
#[derive(Clone, Serialize, Deserialize)]
pub struct Narrowing {
    column: usize,
    /// The lowest and highest word of each. They ascend, and do not overlap.
    windows: Vec<(i64, i64)>,
}

impl Narrowing {
    /// How many bits number the steps of a window.
    fn bits(&self) -> u32 {
        ((1 << HISTOGRAM_BITS) / self.windows.len()).max(LEAST_STEPS).ilog2()
    }

    fn count(&self, ctx: &Context, slices: &[ArrayRef]) -> Result<Vec<(usize, Step)>> {
        let bits = self.bits();
        let shift = |&(low, high): &(i64, i64)| (u64::BITS - high.abs_diff(low).leading_zeros()).saturating_sub(bits);
        let shifts: Vec<u32> = self.windows.iter().map(shift).collect();
        let _scratch = ctx.budget().reserve((self.windows.len() << bits) * size_of::<Step>())?;
        let mut steps = vec![Step::EMPTY; self.windows.len() << bits];
        for slice in slices {
            ctx.check()?;
            for word in present_words(&numbers(slice)) {
                let window = self.windows.partition_point(|&(_, high)| high < word);
                if let Some(&(low, _)) = self.windows.get(window).filter(|&&(low, _)| low <= word) {
                    let step = (window << bits) + (word.abs_diff(low) >> shifts[window]) as usize;
                    steps[step].join(Step { count: 1, bounds: (word, word) });
                }
            }
        }
        Ok(steps.into_iter().enumerate().filter(|(_, step)| step.count > 0).collect())
    }

    /// The steps of the whole table.
    fn steps(&self, ctx: &Context, table: &Table) -> Result<BTreeMap<usize, Step>> {
        let answers = ask(ctx, table, Slices::of(table).buckets(), self, &[])?;
        Ok(joined(answers.into_iter().map(|answer| answer.head)))
    }
}

fn joined(shares: impl Iterator<Item = Vec<(usize, Step)>>) -> BTreeMap<usize, Step> {
    let mut all = BTreeMap::<usize, Step>::new();
    shares.flatten().for_each(|(number, step)| all.entry(number).or_insert(Step::EMPTY).join(step));
    all
}

impl Question for Narrowing {
    const NAME: &'static str = "narrowing";
    type Answer = Vec<(usize, Step)>;

    fn answer(&self, ctx: &Context, Asked { table, parts, .. }: Asked<'_>) -> Result<Parcel<Self::Answer>> {
        let slices = Slices::of(table).by_column(ctx, &[self.column], parts)?.remove(0);
        let shares = slices.par_chunks(slices.len().div_ceil(ctx.threads()).max(1));
        let shares: Vec<_> = shares.map(|share| self.count(ctx, share)).collect::<Result<_>>()?;
        Ok(Parcel::of(joined(shares.into_iter()).into_iter().collect()))
    }
}

impl Selection {
    /// As [`Self::new`], for the values of a spread table's column that lie within some bounds.
    pub fn on_nodes(
        ctx: &Context,
        table: &Table,
        column: usize,
        bounds: RangeInclusive<f64>,
        ranks_of: impl FnOnce(usize) -> Vec<usize>,
    ) -> Result<Self> {
        let mut round = Narrowing { column, windows: vec![(sort_key(*bounds.start()), sort_key(*bounds.end()))] };
        let mut steps = round.steps(ctx, table)?;
        let present = steps.values().map(|step| step.count).sum();
        let ranks = ascending(ranks_of(present));
        let mut values = vec![f64::NAN; ranks.len()];
        // For each window, the rank of its lowest word.
        let mut firsts = vec![0];
        loop {
            let (bits, mut next) = (round.bits(), Vec::new());
            for (number, Step { count, bounds }) in steps {
                let first = firsts[number >> bits];
                firsts[number >> bits] += count;
                let [start, end] = [first, first + count].map(|limit| ranks.partition_point(|&rank| rank < limit));
                if bounds.0 == bounds.1 {
                    values[start..end].fill(from_sort_key(bounds.0));
                } else if start < end {
                    next.push((bounds, first));
                }
            }
            if next.is_empty() {
                return Ok(Self { present, ranks, values });
            }
            (round.windows, firsts) = next.into_iter().unzip();
            steps = round.steps(ctx, table)?;
        }
    }
}
