//! Some of a source's rows.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, BooleanBufferBuilder};
use arrow::buffer::BooleanBuffer;
use arrow::compute::FilterBuilder;
use serde::{Deserialize, Serialize};

use super::{Batch, ClaimedLayout, Source, ValueRange};
use crate::spread::{Cargo, Delivery, Description, Node, Recipe};
use crate::{Column, Context, Result};

/// A source with only some of its rows, in their order. Pieces that have none of them are never read.
pub struct Subset {
    input: Arc<dyn Source>,
    /// The input's number for each piece, and which of its rows are kept.
    pieces: Vec<(usize, Kept)>,
}

enum Kept {
    Range(Range<usize>),
    Marked(BooleanBuffer, usize),
}

impl Subset {
    /// The rows in a range, which is clamped to the input.
    pub fn range(input: Arc<dyn Source>, rows: Range<usize>) -> Self {
        Self::new(input, |piece| {
            let kept = rows.start.max(piece.start) - piece.start..rows.end.min(piece.end).saturating_sub(piece.start);
            (!kept.is_empty()).then_some(Kept::Range(kept))
        })
    }

    /// The rows with these numbers, which count from 0 and ascend.
    pub fn listed(input: Arc<dyn Source>, rows: impl Iterator<Item = usize>) -> Self {
        let mut rows = rows.peekable();
        Self::new(input, |piece| {
            rows.peek().filter(|&&row| row < piece.end)?;
            let (mut marks, mut count) = (BooleanBufferBuilder::new(piece.len()), 0);
            marks.advance(piece.len());
            while let Some(row) = rows.next_if(|&row| row < piece.end) {
                marks.set_bit(row - piece.start, true);
                count += 1;
            }
            Some(if count == piece.len() { Kept::Range(0..count) } else { Kept::Marked(marks.finish(), count) })
        })
    }

    /// All rows of these pieces.
    pub fn of_pieces(input: Arc<dyn Source>, pieces: &[usize]) -> Self {
        Self { pieces: pieces.iter().map(|&piece| (piece, Kept::Range(0..input.piece_rows(piece)))).collect(), input }
    }

    fn new(input: Arc<dyn Source>, mut kept_of: impl FnMut(Range<usize>) -> Option<Kept>) -> Self {
        let mut end = 0;
        let piece = |piece: usize| {
            let start = end;
            end += input.piece_rows(piece);
            Some((piece, kept_of(start..end)?))
        };
        Self { pieces: (0..input.pieces()).filter_map(piece).collect(), input }
    }
}

impl Kept {
    /// What is kept of a batch that starts at row `start` of its piece.
    fn of(&self, batch: &Batch, start: usize) -> Result<Batch> {
        match self {
            Self::Range(rows) => {
                let within = |row: usize| row.saturating_sub(start).min(batch.rows);
                Ok(batch.slice(within(rows.start)..within(rows.end)))
            }
            Self::Marked(marks, _) => {
                let marks = BooleanArray::new(marks.slice(start, batch.rows), None);
                let filter = FilterBuilder::new(&marks).optimize().build();
                let arrays = batch.arrays.iter().map(|array| filter.filter(array));
                Ok(Batch { rows: filter.count(), arrays: arrays.collect::<Result<_, _>>()? })
            }
        }
    }
}

impl Source for Subset {
    fn name(&self) -> &str {
        self.input.name()
    }

    fn columns(&self) -> &[Column] {
        self.input.columns()
    }

    fn pieces(&self) -> usize {
        self.pieces.len()
    }

    fn piece_rows(&self, piece: usize) -> usize {
        match &self.pieces[piece].1 {
            Kept::Range(rows) => rows.len(),
            Kept::Marked(_, count) => *count,
        }
    }

    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        self.input.claimed_layout()
    }

    fn claimed_rule(&self) -> Option<String> {
        self.input.claimed_rule()
    }

    fn is_resident(&self) -> bool {
        self.input.is_resident()
    }

    fn value_range(&self, piece: usize, column: usize) -> Option<ValueRange> {
        self.input.value_range(self.pieces[piece].0, column)
    }

    fn describe(&self) -> Option<Description> {
        let (input, mut all_marks) = (self.input.describe()?, BooleanBufferBuilder::new(0));
        let piece = |(piece, kept): &(usize, Kept)| match kept {
            Kept::Range(rows) => (*piece, Some(rows.clone())),
            Kept::Marked(marks, _) => {
                all_marks.append_buffer(marks);
                (*piece, None)
            }
        };
        let recipe = SubsetRecipe(self.pieces.iter().map(piece).collect());
        let marks: ArrayRef = Arc::new(BooleanArray::new(all_marks.finish(), None));
        Description::new(&recipe, Cargo { arrays: vec![marks], ..Cargo::source(input) })
    }

    fn home(&self, piece: usize) -> Option<Node> {
        self.input.home(self.pieces[piece].0)
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let ((piece, kept), mut start) = (&self.pieces[piece], 0);
        self.input.read(ctx, *piece, columns, &mut |batch| {
            start += batch.rows;
            emit(kept.of(&batch, start - batch.rows)?)
        })
    }
}

/// Each piece with its range of rows. One that has none has marks, which follow one another in one array.
#[derive(Serialize, Deserialize)]
pub(super) struct SubsetRecipe(Vec<(usize, Option<Range<usize>>)>);

impl Recipe for SubsetRecipe {
    const NAME: &'static str = "subset";

    fn open(self, _: &Context, mut delivery: Delivery) -> Result<Arc<dyn Source>> {
        let (input, all_marks, mut start) = (delivery.sources.remove(0), delivery.arrays[0].as_boolean().values(), 0);
        let piece = |(piece, rows): (usize, Option<Range<usize>>)| {
            let marked = || {
                let marks = all_marks.slice(start, input.piece_rows(piece));
                start += marks.len();
                Kept::Marked(marks.clone(), marks.count_set_bits())
            };
            (piece, rows.map_or_else(marked, Kept::Range))
        };
        Ok(Arc::new(Subset { pieces: self.0.into_iter().map(piece).collect(), input }))
    }
}
