//! Reading a source into batches in stored form.

use std::convert::Infallible;
use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, new_empty_array, new_null_array};
use rayon::prelude::*;

use super::MORSEL_ROWS;
use crate::arrays::dictionary::{Encoder, MAX_ENTRIES, unify};
use crate::arrays::gather::concat;
use crate::arrays::nested::stored_type;
use crate::arrays::store;
use crate::spread::Place;
use crate::{Batch, ClaimedLayout, Column, Context, Kind, Result, Source, parallel};

/// Neighbouring batches with fewer rows than this are joined.
const SMALL_ROWS: usize = MORSEL_ROWS / 8;

/// Brings batches of some columns into stored form, from any thread.
pub struct Intake {
    treatments: Vec<Treatment>,
}

enum Treatment {
    None,
    Text(Encoder),
    Other,
}

impl Treatment {
    fn of(column: &Column) -> Self {
        if column.kind() == Kind::Text { Self::Text(Encoder::default()) } else { Self::Other }
    }
}

impl Intake {
    /// For batches of these columns.
    pub fn new(columns: &[Column]) -> Self {
        Self { treatments: columns.iter().map(Treatment::of).collect() }
    }

    /// For batches of all of a source's columns.
    pub fn of(source: &dyn Source) -> Self {
        let is_stored_text =
            |(position, column): (usize, &Column)| column.kind() == Kind::Text && source.is_stored(position);
        let key =
            source.columns().iter().enumerate().any(is_stored_text).then(|| key_too_varied_to_encode(source)).flatten();
        let treatment = |(position, column): (usize, &Column)| match Treatment::of(column) {
            Treatment::Other if source.is_stored(position) => Treatment::None,
            // Other stored text may have become fit for a dictionary.
            Treatment::Text(_) if key == Some(position) && source.is_stored(position) => Treatment::None,
            needed => needed,
        };
        Self { treatments: source.columns().iter().enumerate().map(treatment).collect() }
    }

    /// The batch in stored form.
    pub fn store(&self, batch: Batch) -> Result<Batch> {
        let stored = batch.arrays.into_iter().zip(&self.treatments).map(|(array, treatment)| match treatment {
            Treatment::None => Ok(array),
            Treatment::Text(encoder) => encoder.store(array),
            Treatment::Other => store(array),
        });
        Ok(Batch { rows: batch.rows, arrays: stored.collect::<Result<_>>()? })
    }
}

/// The one key column of a source that has a row for each row, or each partition, of a table with more keys than a
/// dictionary holds. Each bucket alone may fit one, and encoding it in vain would lose the arrays that the table shares.
fn key_too_varied_to_encode(source: &dyn Source) -> Option<usize> {
    let ClaimedLayout { layout, origin, .. } = source.claimed_layout()?;
    let ([key], Some(origin)) = (&layout.key[..], origin) else { return None };
    let run = origin.settled_run()?;
    let has_all_keys = run.partitions > MAX_ENTRIES && [run.rows, run.partitions].contains(&source.rows());
    source.columns().iter().position(|column| has_all_keys && column.name == *key)
}

/// No rows of these columns, in stored form.
pub fn empty_batch(columns: &[Column]) -> Result<Batch> {
    let arrays = columns.iter().map(|column| new_empty_array(&column.data_type)).collect();
    Intake::new(columns).store(Batch { rows: 0, arrays })
}

/// One missing value of a column, in stored form.
pub fn missing_row(column: &Column) -> Result<ArrayRef> {
    let batch = Batch { rows: 1, arrays: vec![new_null_array(&stored_type(&column.data_type), 1)] };
    Ok(Intake::new(std::slice::from_ref(column)).store(batch)?.arrays.remove(0))
}

/// Reads a source in parallel, and returns what `process` makes of its stored batches, in row order.
///
/// No batch is empty. As `morsels`, large batches are split and small neighbours joined.
pub fn read<T: Send>(
    ctx: &Context,
    source: &dyn Source,
    morsels: bool,
    process: impl Fn(Batch) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    read_pieces(ctx, source, &Vec::from_iter(0..source.pieces()), morsels, |_, batch| process(batch))
}

/// As [`read`], for some ascending pieces. Each batch comes with a place that sorts among those of any other pieces.
pub fn read_pieces<T: Send>(
    ctx: &Context,
    source: &dyn Source,
    pieces: &[usize],
    morsels: bool,
    process: impl Fn(Place, Batch) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let shares = read_shares_of(ctx, source, pieces, morsels, 0, |first, read| {
        let mut done = Vec::new();
        read(&mut |batch| process((first, done.len()), batch).map(|outcome| done.push(outcome)))?;
        Ok(done)
    })?;
    Ok(shares.into_iter().flatten().collect())
}

/// Hands the batches of one share of a source, in row order, to its argument.
pub type ReadShare<'a> = dyn Fn(&mut dyn FnMut(Batch) -> Result<()>) -> Result<()> + 'a;

/// As [`read`], but `process` is called once for each share of about `share_rows` rows or more.
pub fn read_shares<T: Send>(
    ctx: &Context,
    source: &dyn Source,
    morsels: bool,
    share_rows: usize,
    process: impl Fn(&ReadShare) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    read_shares_of(ctx, source, &Vec::from_iter(0..source.pieces()), morsels, share_rows, |_, read| process(read))
}

/// `process` is also given the share's first piece.
fn read_shares_of<T: Send>(
    ctx: &Context,
    source: &dyn Source,
    pieces: &[usize],
    morsels: bool,
    share_rows: usize,
    process: impl Fn(usize, &ReadShare) -> Result<T> + Sync,
) -> Result<Vec<T>> {
    let rows = pieces.iter().map(|&piece| source.piece_rows(piece)).fold(0, usize::saturating_add);
    let progress = ctx.progress("reading", rows);
    let intake = Intake::of(source);
    let columns: Vec<usize> = (0..source.columns().len()).collect();
    let read_share = |share: Range<usize>, take: &mut dyn FnMut(Batch) -> Result<()>| {
        let mut joiner = Joiner::new(if morsels { MORSEL_ROWS / 2 } else { 0 });
        let mut finish = |group: Vec<Batch>| take(join(group)?);
        for piece in share {
            ctx.check()?;
            source.read(ctx, piece, &columns, &mut |batch| {
                let rows = batch.rows;
                for part in if morsels || rows == 0 { split(batch) } else { vec![batch] } {
                    ctx.check()?;
                    joiner.push(intake.store(part)?, &mut finish)?;
                }
                progress.advance(rows);
                Ok(())
            })?;
        }
        joiner.flush(&mut finish)
    };
    let shares = shares(source, pieces, share_rows.max(MORSEL_ROWS / 2));
    parallel::try_map_in_order(shares, |share| process(share.start, &|take| read_share(share.clone(), take)))
}

/// Consecutive pieces, with `least_rows` or more unless the next piece is not among `pieces`.
fn shares(source: &dyn Source, pieces: &[usize], least_rows: usize) -> Vec<Range<usize>> {
    let (mut shares, mut start, mut rows) = (Vec::new(), 0, 0usize);
    for (at, &piece) in pieces.iter().enumerate() {
        rows = rows.saturating_add(source.piece_rows(piece));
        if rows >= least_rows || pieces.get(at + 1) != Some(&(piece + 1)) {
            shares.push(pieces[start]..piece + 1);
            (start, rows) = (at + 1, 0);
        }
    }
    shares
}

/// A batch in parts of at most two morsels.
pub fn split(batch: Batch) -> Vec<Batch> {
    match batch.rows {
        0 => vec![],
        rows if rows <= 2 * MORSEL_ROWS => vec![batch],
        rows => parallel::ranges(0..rows, MORSEL_ROWS).map(|rows| batch.slice(rows)).collect(),
    }
}

/// All of a source in stored form, counted against the budget, with one form for each text column.
pub fn read_whole(ctx: &Context, source: &dyn Source) -> Result<Vec<Batch>> {
    let mut batches = read(ctx, source, false, |batch| held(ctx, batch))?;
    unify_text(ctx, source.columns(), &mut batches).map(|()| batches)
}

/// A stored batch that is fit to be kept, and counted against the budget.
pub fn held(ctx: &Context, Batch { rows, arrays }: Batch) -> Result<Batch> {
    claimed(ctx, Batch { rows, arrays: arrays.into_iter().map(without_slack).collect() })
}

/// Gives each text column one form in all batches.
pub fn unify_text(ctx: &Context, columns: &[Column], batches: &mut [Batch]) -> Result<()> {
    let mut texts = (0..columns.len()).filter(|&column| columns[column].kind() == Kind::Text);
    texts.try_for_each(|column| unify_column(ctx, batches, column, None))
}

/// Gives a column one form in all batches, as if `other` were its array in one more.
pub fn unify_column(ctx: &Context, batches: &mut [Batch], column: usize, other: Option<&ArrayRef>) -> Result<()> {
    let mut arrays: Vec<ArrayRef> = batches.iter().map(|batch| &batch.arrays[column]).chain(other).cloned().collect();
    unify(&mut arrays)?;
    for (batch, array) in batches.iter_mut().zip(arrays) {
        batch.arrays[column] = array;
        ctx.budget().claim(&batch.arrays[column])?;
    }
    Ok(())
}

/// Lets go of text buffers, such as a file's pages, that the views hardly use.
fn without_slack(array: ArrayRef) -> ArrayRef {
    let Some(views) = array.as_string_view_opt() else { return array };
    let held: usize = views.data_buffers().iter().map(|buffer| buffer.len()).sum();
    if held > 2 * views.total_buffer_bytes_used() { Arc::new(views.gc()) } else { array }
}

/// Counts a batch against the budget.
pub fn claimed(ctx: &Context, batch: Batch) -> Result<Batch> {
    ctx.budget().claim_all(&batch.arrays).map(|()| batch)
}

/// The lengths that batches of these lengths have once they are [`split`] and [`coalesce`]d.
pub fn coalesced_lengths(lengths: impl IntoIterator<Item = usize>) -> Vec<usize> {
    let batches = lengths.into_iter().flat_map(|rows| split(Batch { rows, arrays: Vec::new() }));
    neighbours(batches).iter().map(|group| group.iter().map(|batch| batch.rows).sum()).collect()
}

/// The batches in the groups that are to be joined.
fn neighbours(batches: impl IntoIterator<Item = Batch>) -> Vec<Vec<Batch>> {
    let (mut joiner, mut groups) = (Joiner::new(SMALL_ROWS), Vec::new());
    let mut keep = |group: Vec<Batch>| {
        groups.push(group);
        Ok::<_, Infallible>(())
    };
    let Ok(()) = batches.into_iter().try_for_each(|batch| joiner.push(batch, &mut keep));
    let Ok(()) = joiner.flush(&mut keep);
    groups
}

/// Joins small neighbours. Doing so again changes nothing, so a saved table reloads with the same buckets.
pub fn coalesce(ctx: &Context, batches: Vec<Batch>) -> Result<Vec<Batch>> {
    neighbours(batches)
        .into_par_iter()
        .map(|group| if group.len() == 1 { join(group) } else { claimed(ctx, join(group)?) })
        .collect()
}

/// Stored batches of the same columns, of which there is at least one, as one.
pub fn join(mut batches: Vec<Batch>) -> Result<Batch> {
    if batches.len() == 1 {
        return Ok(batches.remove(0));
    }
    let column = |column: usize| concat(batches.iter().map(|batch| batch.arrays[column].clone()).collect());
    let arrays = (0..batches[0].arrays.len()).map(column).collect::<Result<_>>()?;
    Ok(Batch { rows: batches.iter().map(|batch| batch.rows).sum(), arrays })
}

/// Collects consecutive small batches until together they are no longer small.
struct Joiner {
    small: usize,
    waiting: Vec<Batch>,
    rows: usize,
}

impl Joiner {
    fn new(small: usize) -> Self {
        Self { small, waiting: Vec::new(), rows: 0 }
    }

    fn push<E>(&mut self, batch: Batch, emit: &mut impl FnMut(Vec<Batch>) -> Result<(), E>) -> Result<(), E> {
        if batch.rows >= self.small {
            self.flush(emit)?;
        }
        self.rows += batch.rows;
        self.waiting.push(batch);
        if self.rows >= self.small { self.flush(emit) } else { Ok(()) }
    }

    fn flush<E>(&mut self, emit: &mut impl FnMut(Vec<Batch>) -> Result<(), E>) -> Result<(), E> {
        self.rows = 0;
        if self.waiting.is_empty() { Ok(()) } else { emit(std::mem::take(&mut self.waiting)) }
    }
}
