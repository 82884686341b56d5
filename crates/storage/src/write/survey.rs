//! Learning from a table's values in which types its columns can be saved.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use maser_engine::{Batch, Column, Context, Result, Source};
use rayon::prelude::*;

use crate::{doubles, portable};

/// What the rows seen so far allow. Any thread may add to it.
pub(super) struct Survey(Vec<Findings>);

struct Findings {
    /// The types that are better than the column's own, best first, each with whether every value has fitted.
    candidates: Vec<(DataType, AtomicBool)>,
    /// For doubles, whether there was a special missing value.
    has_tags: Option<AtomicBool>,
    /// Unpacking an encoded column changes no value.
    is_encoded: bool,
}

impl Survey {
    pub fn new(columns: &[Column]) -> Self {
        let findings = |column: &Column| {
            let candidates =
                doubles::temporal_candidates(column).into_iter().chain(portable::stand_in(&column.data_type));
            Findings {
                candidates: candidates.map(|candidate| (candidate, true.into())).collect(),
                has_tags: (column.data_type == DataType::Float64).then(AtomicBool::default),
                is_encoded: matches!(column.data_type, DataType::Dictionary(..) | DataType::RunEndEncoded(..)),
            }
        };
        Self(columns.iter().map(findings).collect())
    }

    /// Reads those columns of a source whose values matter.
    pub fn read(&self, ctx: &Context, source: &dyn Source) -> Result<()> {
        let matters = |found: &Findings| found.has_tags.is_some() || !(found.is_encoded || found.candidates.is_empty());
        let columns: Vec<usize> = (0..self.0.len()).filter(|&column| matters(&self.0[column])).collect();
        let surveyed = Surveyed { source, survey: self };
        let pieces = if columns.is_empty() { 0 } else { source.pieces() };
        (0..pieces).into_par_iter().try_for_each(|piece| surveyed.read(ctx, piece, &columns, &mut |_| ctx.check()))
    }

    fn observe(&self, column: usize, array: &ArrayRef) {
        let Findings { candidates, has_tags, is_encoded } = &self.0[column];
        for (candidate, fits) in candidates.iter().filter(|(_, fits)| !is_encoded && fits.load(Relaxed)) {
            let is_exact = match has_tags {
                Some(_) => doubles::as_temporal(array, candidate).is_some(),
                None => portable::is_exact(array, candidate),
            };
            fits.fetch_and(is_exact, Relaxed);
        }
        if let Some(has_tags) = has_tags {
            has_tags.fetch_or(doubles::has_special(array), Relaxed);
        }
    }

    /// Each thing that rows can show, with the value that it has once they have.
    fn flags(&self) -> impl Iterator<Item = (&AtomicBool, bool)> {
        self.0.iter().flat_map(|Findings { candidates, has_tags, .. }| {
            candidates.iter().map(|(_, fits)| (fits, false)).chain(has_tags.iter().map(|has_tags| (has_tags, true)))
        })
    }

    /// What the rows have shown, for a survey of the same columns on another node.
    pub fn findings(&self) -> Vec<bool> {
        self.flags().map(|(flag, shown)| flag.load(Relaxed) == shown).collect()
    }

    /// Adds the [`Self::findings`] of other rows.
    pub fn learn(&self, findings: &[bool]) {
        self.flags()
            .zip(findings)
            .filter(|(_, found)| **found)
            .for_each(|((flag, shown), _)| flag.store(shown, Relaxed));
    }

    /// The type to save a column in, if not its own.
    pub fn saved_type(&self, column: usize) -> Option<&DataType> {
        self.0[column].candidates.iter().find(|(_, fits)| fits.load(Relaxed)).map(|(candidate, _)| candidate)
    }

    pub fn has_tags(&self, column: usize) -> bool {
        self.0[column].has_tags.as_ref().is_some_and(|has_tags| has_tags.load(Relaxed))
    }
}

/// A source that adds whatever is read of it to a survey.
pub(super) struct Surveyed<'a> {
    pub source: &'a dyn Source,
    pub survey: &'a Survey,
}

impl Source for Surveyed<'_> {
    maser_engine::same_pieces_as!(source);

    fn columns(&self) -> &[Column] {
        self.source.columns()
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        self.source.read(ctx, piece, columns, &mut |batch| {
            columns.iter().zip(&batch.arrays).for_each(|(&column, array)| self.survey.observe(column, array));
            emit(batch)
        })
    }
}
