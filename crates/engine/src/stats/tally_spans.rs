//! The spans of rows that are tallied apart, and merged.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{Sample, Tally};
use crate::build::MORSEL_ROWS;
use crate::partial::{Branches, tree};
use crate::{Context, Numbering, Result};

/// A thread needs this many rows for each group to repay setting up and merging its tallies.
const ROWS_PER_GROUP: usize = 32;

/// How a sample is cut, and which of it is at hand. The data alone decides the spans, and so the order of the additions.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TallySpans {
    rows: usize,
    rows_each: usize,
    /// The spans to tally.
    own: Range<usize>,
    /// The first row at hand. A span's other rows are in none of the groups.
    first_row: usize,
}

impl TallySpans {
    /// All spans of so many rows in so many groups.
    pub fn new(rows: usize, groups: usize) -> Self {
        let rows_each = MORSEL_ROWS.max(ROWS_PER_GROUP * groups);
        Self { rows, rows_each, own: 0..rows.div_ceil(rows_each), first_row: 0 }
    }

    /// The number of spans in all.
    pub fn count(&self) -> usize {
        self.rows.div_ceil(self.rows_each)
    }

    /// The rows of consecutive spans.
    pub fn rows(&self, spans: Range<usize>) -> Range<usize> {
        spans.start * self.rows_each..self.rows.min(spans.end * self.rows_each)
    }

    /// For a sample that has just these spans.
    pub fn only(&self, spans: Range<usize>) -> Self {
        Self { first_row: self.rows(spans.clone()).start, own: spans, ..*self }
    }

    /// For a sample that starts at this row, and has all rows of its groups.
    pub fn for_rows_from(&self, first_row: usize) -> Self {
        Self { first_row, ..self.clone() }
    }

    /// A tally for each group, merged as far as the spans at hand allow.
    pub fn tally(&self, ctx: &Context, sample: &Sample<'_>, groups: &Numbering) -> Result<Branches<Vec<Tally>>> {
        let held = tree::most_held(self.own.len(), ctx.threads());
        let _scratch = ctx.budget().reserve(held * groups.count() * size_of::<Tally>())?;
        let of_span = |span: usize| {
            ctx.check()?;
            let at_hand = |row: usize| row.saturating_sub(self.first_row).min(sample.values.len());
            let rows = self.rows(span..span + 1);
            let (rows, mut tallies) = (at_hand(rows.start)..at_hand(rows.end), vec![Tally::EMPTY; groups.count()]);
            for (row, &group) in rows.clone().zip(&groups.of_row()[rows]) {
                tallies[group as usize].add(sample.values[row], sample.counts_for(row));
            }
            Ok(tallies)
        };
        ctx.install(|| tree::branches(self.count(), self.own.clone(), &of_span, &merge_each))
    }

    /// Each group's tally, from the branches of all spans.
    pub fn merged(branches: Branches<Vec<Tally>>) -> Vec<Tally> {
        tree::graft(branches, &merge_each).unwrap_or_default()
    }
}

#[allow(clippy::ptr_arg, reason = "a merge takes the type of the partial result")]
fn merge_each(all: &mut Vec<Tally>, more: Vec<Tally>) {
    all.iter_mut().zip(&more).for_each(|(all, more)| all.merge(more));
}
