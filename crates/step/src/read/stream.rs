//! BY over several tables, or files that are too large to hold, which are already in the order that the step needs.
//!
//! A first pass over the BY columns checks that order. A second finds the rows at which all inputs can be cut alike.
//! The pieces between the cuts are then read as they are needed.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use maser_engine::kernels::{Intake, Ordinals, claimed, concat, hash_key, join, take_all, try_map_tasks};
use maser_engine::spread::is_spread;
use maser_engine::{Batch, Context, Source, Subset};

use super::order::groups;
use super::{Reading, Rows};
use crate::Result;

/// Inputs are streamed if they might take more than this share of the memory limit.
const SHARE_OF_MEMORY: usize = 8;

/// The order that rows must be in: by the hash of the first `hashed` BY variables, if any, and then by all of them.
#[derive(Clone, Copy)]
struct Order<'a> {
    hashed: Option<usize>,
    descending: &'a [bool],
}

impl Order<'_> {
    /// The arrays that a batch of BY columns is compared by.
    fn arrays(&self, mut keys: Vec<ArrayRef>) -> Vec<ArrayRef> {
        if let Some(key) = self.hashed {
            keys.insert(0, Arc::new(UInt32Array::from(hash_key(&keys[..key]))));
        }
        keys
    }

    fn ordinals(&self, arrays: &[ArrayRef]) -> Result<Vec<u64>> {
        // Keys that share a hash lie in ascending order, whatever BY says.
        let ascending = self.hashed.map_or(0, |key| key + 1);
        let directions =
            std::iter::repeat_n(false, ascending).chain(self.descending[ascending.saturating_sub(1)..].iter().copied());
        Ok(Ordinals::of_sort(arrays, &directions.take(arrays.len()).collect::<Vec<_>>())?.codes)
    }

    /// How many of the arrays must change at a cut.
    fn cut_arrays(&self) -> usize {
        self.hashed.map_or(1, |key| key + 1)
    }
}

/// The ordinals of the rows of several sets of arrays among them all.
fn ordinals_together(order: Order<'_>, sets: &[&[ArrayRef]], arrays: usize) -> Result<(Vec<ArrayRef>, Vec<u64>)> {
    let joined = (0..arrays).map(|array| concat(sets.iter().map(|set| set[array].clone()).collect()));
    let joined: Vec<ArrayRef> = joined.collect::<Result<_, _>>()?;
    let codes = order.ordinals(&joined)?;
    Ok((joined, codes))
}

/// Some columns of some pieces of a source, in stored form and in one batch.
pub fn read_joined(ctx: &Context, source: &dyn Source, pieces: Range<usize>, columns: usize) -> Result<Batch> {
    let (described, mut batches) = (&source.columns()[..columns], Vec::new());
    let (intake, positions) = (Intake::new(described), (0..columns).collect::<Vec<_>>());
    for piece in pieces {
        source.read(ctx, piece, &positions, &mut |batch| {
            batches.push(claimed(ctx, intake.store(batch)?)?);
            ctx.check()
        })?;
    }
    if batches.is_empty() {
        let arrays = described.iter().map(|column| super::window::missing_values(column, 0));
        return Ok(Batch { rows: 0, arrays: arrays.collect::<Result<_>>()? });
    }
    Ok(claimed(ctx, join(batches)?)?)
}

/// Consecutive rows of a source in one batch.
pub fn read_range(ctx: &Context, source: &Arc<dyn Source>, rows: Range<usize>) -> Result<Batch> {
    let range = Subset::range(source.clone(), rows);
    read_joined(ctx, &range, 0..range.pieces(), range.columns().len())
}

impl Reading<'_> {
    /// Whether an input is a file that should not be read whole.
    pub(super) fn is_large(&self, ctx: &Context, input: usize) -> bool {
        let source = &self.inputs[input].source;
        let bytes = source.rows().saturating_mul(size_of::<f64>() * source.columns().len());
        !source.is_resident() && !is_spread(&**source) && bytes > ctx.budget().limit() / SHARE_OF_MEMORY
    }

    /// Cuts the inputs' sources into pieces, if they are in order; see [`Order`] for `hashed`. Says whether they are.
    pub(super) fn stream(&mut self, ctx: &Context, hashed: Option<usize>) -> Result<bool> {
        let descending = self.descending();
        let order = Order { hashed, descending: &descending };
        let sources: Vec<Arc<dyn Source>> = self.inputs.iter().map(|input| input.source.clone()).collect();
        let of_input = |input: usize| {
            let source = &sources[input];
            (0..source.pieces()).filter(move |&piece| source.piece_rows(piece) > 0).map(move |piece| (input, piece))
        };
        let pieces: Vec<(usize, usize)> = (0..sources.len()).flat_map(of_input).collect();
        if pieces.is_empty() {
            return Ok(true);
        }
        let scans: Vec<_> = self.inputs.iter().map(|input| input.scan(descending.len())).collect();
        let groups_of = |(input, piece): (usize, usize)| {
            ctx.check()?;
            let keys = match &scans[input] {
                Some(scan) => scan.read(piece)?.batch().clone(),
                None => read_joined(ctx, &*sources[input], piece..piece + 1, descending.len())?,
            };
            let (starts, firsts) = groups(&keys.arrays)?;
            Result::<_>::Ok((starts, order.arrays(firsts)))
        };

        let ends_of = |piece: (usize, usize)| {
            let (starts, arrays) = groups_of(piece)?;
            let ends = take_all(&arrays, &vec![0, starts.len() as u32 - 2].into())?;
            Result::<_>::Ok(order.ordinals(&arrays)?.is_sorted().then_some(ends))
        };
        let Some(ends) = try_map_tasks(pieces.clone(), ends_of)?.into_iter().collect::<Option<Vec<_>>>() else {
            return Ok(false);
        };
        let ends: Vec<&[ArrayRef]> = ends.iter().map(Vec::as_slice).collect();
        let (ends, codes) = ordinals_together(order, &ends, ends[0].len())?;
        if (1..pieces.len()).any(|next| pieces[next - 1].0 == pieces[next].0 && codes[2 * next - 1] > codes[2 * next]) {
            return Ok(false);
        }

        // Each piece's first key is a cut, given by its position among the ends.
        let codes = order.ordinals(&ends[..order.cut_arrays()])?;
        let mut cuts: Vec<u32> = (0..codes.len() as u32).step_by(2).collect();
        cuts.sort_by_key(|&end| codes[end as usize]);
        cuts.dedup_by_key(|end| codes[*end as usize]);
        let cuts_up_to = |end: usize| cuts.partition_point(|&cut| codes[cut as usize] <= codes[end]);
        let rows_below_cuts = |number: usize| {
            let inside = &cuts[cuts_up_to(2 * number)..cuts_up_to(2 * number + 1)];
            if inside.is_empty() {
                return Ok(Vec::new());
            }
            let (starts, arrays) = groups_of(pieces[number])?;
            let (_, codes) =
                ordinals_together(order, &[&take_all(&ends, &inside.to_vec().into())?, &arrays], order.cut_arrays())?;
            let (cuts, groups) = codes.split_at(inside.len());
            Result::<_>::Ok(
                cuts.iter().map(|cut| starts[groups.partition_point(|group| group < cut)] as usize).collect(),
            )
        };
        let inside = try_map_tasks((0..pieces.len()).collect(), rows_below_cuts)?;

        let (mut bounds, mut passed) = (vec![Vec::new(); sources.len()], vec![0; sources.len()]);
        for (number, (&(input, piece), inside)) in pieces.iter().zip(inside).enumerate() {
            let bounds: &mut Vec<usize> = &mut bounds[input];
            bounds.resize(cuts_up_to(2 * number), passed[input]);
            bounds.extend(inside.into_iter().map(|row| passed[input] + row));
            passed[input] += sources[input].piece_rows(piece);
        }
        bounds.iter_mut().zip(passed).for_each(|(bounds, rows)| bounds.resize(cuts.len() + 1, rows));
        let mut reads = 0;
        for cut in 0..cuts.len() {
            let ranges: Vec<Range<usize>> = bounds.iter().map(|bounds| bounds[cut]..bounds[cut + 1]).collect();
            let rows = ranges.iter().map(Range::len).sum();
            self.push(Rows::Ranges { ranges, hashed }, 0, &mut reads, rows);
        }
        Ok(true)
    }
}
