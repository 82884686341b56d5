//! Rows that a table stores and does not show: those that fail a filter, and those marked as deleted.
//!
//! A stored bucket may have a bit for each row. A scan gathers the rows that are shown, of just the columns that it
//! is asked for, so no reader can meet a hidden row and none pays for a column that it does not read.

use std::ops::Range;
use std::sync::Arc;

use arrow::buffer::{BooleanBuffer, ScalarBuffer};

use super::spread::Reshape;
use super::{Bucket, Partitions, Run, Snapshot, Table};
use crate::arrays::gather::take_all;
use crate::{Batch, Context, Result, parallel};

impl Bucket {
    /// A bit for each stored row, set if it is shown.
    pub(super) fn shown_bits(&self) -> BooleanBuffer {
        self.shown.clone().unwrap_or_else(|| BooleanBuffer::new_set(self.rows()))
    }

    /// The same stored rows, of which these are shown.
    pub(super) fn showing(&self, shown: BooleanBuffer) -> Self {
        Self { shown: Some(shown).filter(|shown| shown.count_set_bits() < shown.len()), ..self.clone() }
    }

    pub(super) fn shown_rows(&self) -> usize {
        self.shown_among(0..self.rows())
    }

    pub(super) fn shown_among(&self, rows: Range<usize>) -> usize {
        self.shown.as_ref().map_or(rows.len(), |shown| shown.slice(rows.start, rows.len()).count_set_bits())
    }

    /// Only the rows that are shown, and the partitions that have any.
    pub(super) fn gathered(self) -> Result<Self> {
        let Some(shown) = &self.shown else { return Ok(self) };
        let rows = shown.count_set_bits();
        let arrays = match self.arrays() {
            [] => Vec::new(),
            arrays => take_all(arrays, &set_rows(shown, rows))?,
        };
        Ok(Self::new(Batch { rows, arrays }, self.partitions.of_rows(shown)))
    }
}

impl Partitions {
    fn of_rows(&self, shown: &BooleanBuffer) -> Self {
        let words: Vec<u64> = shown.bit_chunks().iter_padded().chain([0]).collect();
        let count = |before: &mut u32, word: &u64| Some(std::mem::replace(before, *before + word.count_ones()));
        let before_word: Vec<u32> = words.iter().scan(0, count).collect();
        self.thinned(|end| {
            let word = end as usize / 64;
            before_word[word] + (words[word] & ((1 << (end % 64)) - 1)).count_ones()
        })
    }
}

/// The positions of the `count` bits that are set.
fn set_rows(bits: &BooleanBuffer, count: usize) -> ScalarBuffer<u32> {
    let mut rows = Vec::with_capacity(count);
    for (first, mut word) in (0..).step_by(64).zip(bits.bit_chunks().iter_padded()) {
        rows.extend((0..word.count_ones()).map(|_| {
            let bit = word.trailing_zeros();
            word &= word - 1;
            first + bit
        }));
    }
    rows.into()
}

impl Table {
    /// How many rows are marked as deleted. They count nowhere else, and no scan gives them.
    pub fn marked_rows(&self) -> usize {
        self.0.marked
    }

    pub(super) fn hides_rows(&self) -> bool {
        match self.placement() {
            Some(placement) => placement.map.hides_rows,
            None => self.0.runs.iter().any(|run| run.hides_rows),
        }
    }

    /// The buckets of all runs.
    pub(super) fn stored_buckets(&self) -> impl Iterator<Item = &Bucket> {
        assert!(!self.is_spread(), "the buckets of a spread table are in its shares");
        self.0.runs.iter().flat_map(|run| &run.buckets)
    }

    /// The table without the rows that it hides. A bucket that hides none is shared.
    pub fn compacted(&self, ctx: &Context) -> Result<Self> {
        if !self.hides_rows() {
            return Ok(self.clone());
        }
        if self.is_spread() {
            return self.reshaped(ctx, Reshape::Compacted);
        }
        let keyed = self.keyed();
        // A share's buckets must keep their numbers.
        let keeps_empty = keyed.layout().is_partitioned() || ctx.node().is_some();
        let gather = |bucket: &Bucket| {
            ctx.check()?;
            bucket.clone().gathered()?.keeping_keys(&keyed.0.bound.key)?.claimed(ctx)
        };
        let compact = |run: &Arc<Run>| {
            let mut buckets = parallel::try_map_in_order(run.buckets.iter().collect(), gather)?;
            buckets.retain(|bucket| bucket.rows() > 0 || keeps_empty);
            Ok(Arc::new(Run::of(run.bits, buckets)))
        };
        let runs = ctx.install(|| keyed.0.runs.iter().map(compact).collect::<Result<_>>())?;
        let compacted = Self::of_runs(keyed.columns().to_vec(), keyed.0.bound.clone(), runs);
        Ok(self.with_rule_of_own(compacted, self.columns().len()).kept_up(0, self.0.derivation.clone()))
    }

    /// `keyed` under this table's rule, if it has one, with its first `shown` columns in sight.
    pub(super) fn with_rule_of_own(&self, keyed: Self, shown: usize) -> Self {
        match &self.0.rule {
            Some((rule, _)) => keyed.under_rule(Arc::clone(rule), shown),
            None => keyed,
        }
    }

    pub(super) fn kept_up(&self, marked: usize, derivation: Option<Arc<dyn super::Derivation>>) -> Self {
        Self(Arc::new(Snapshot { marked, derivation, ..Snapshot::clone(&self.0) }))
    }
}
