//! Laying out rows that come in any order, in two passes that each stay in the cache.
//!
//! The first sorts each morsel by bucket. The second gathers a bucket's stretch of every morsel, and
//! groups and sorts it. That goes one column at a time, so that each column's morsels are freed before
//! the next is copied, and the peak is the table plus one column.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::ScalarBuffer;
use rayon::prelude::*;

use super::arrange::{Arrangement, SCRATCH_BYTES_PER_ROW, arrange};
use super::{bucket_bits, intake};
use crate::arrays::gather::{Strands, join_slices, take, take_all};
use crate::arrays::hash::hash_key;
use crate::arrays::raw_values;
use crate::arrays::sort::{counts_to_starts, require_sortable};
use crate::layout::BoundLayout;
use crate::table::{Bucket, Run, bucket_of};
use crate::{Batch, Context, Result, Source};

/// With more buckets than this a morsel's stretches get too short to copy fast. Larger tables are laid
/// out in these buckets, and then cut finer.
pub const MAX_SCATTER_BITS: u32 = 10;

/// A morsel's rows of some consecutive buckets, in the order of those.
pub struct Scattered {
    arrays: Vec<ArrayRef>,
    hashes: ScalarBuffer<u32>,
    /// Where each bucket starts, followed by the end.
    starts: ScalarBuffer<u32>,
}

/// A morsel, and the order of its rows by bucket.
pub struct Sorter<'a> {
    morsel: &'a Batch,
    hashes: Vec<u32>,
    order: ScalarBuffer<u32>,
    starts: Vec<u32>,
}

pub fn shuffle(ctx: &Context, source: &dyn Source, layout: &BoundLayout) -> Result<Run> {
    let bits = bucket_bits(source.rows()).min(MAX_SCATTER_BITS);
    Run::partitioned(bits, shuffle_range(ctx, source, layout, 0, bits)?).cut_finer(ctx)
}

/// Lays out rows whose hashes agree in their top `shared` bits, in buckets that the next `bits` pick.
pub fn shuffle_range(
    ctx: &Context,
    source: &dyn Source,
    layout: &BoundLayout,
    shared: u32,
    bits: u32,
) -> Result<Vec<Bucket>> {
    let bits = bits.min(MAX_SCATTER_BITS);
    let scatter = |morsel: Batch| {
        let whole = Sorter::new(&morsel, layout, shared, bits).part(0..1 << bits)?;
        intake::claimed(ctx, whole.into_batch()).map(Scattered::from_batch)
    };
    let mut morsels = intake::read(ctx, source, true, scatter)?;
    if morsels.is_empty() {
        morsels.push(scatter(intake::empty_batch(source.columns())?)?);
    }
    gather(ctx, morsels, layout, shared + bits)
}

/// The buckets of some morsels, of which there is at least one. The hashes in each agree in their top `bits`.
pub fn gather(ctx: &Context, morsels: Vec<Scattered>, layout: &BoundLayout, bits: u32) -> Result<Vec<Bucket>> {
    let (width, buckets) = (morsels[0].arrays.len(), morsels[0].starts.len() - 1);
    let progress = ctx.progress("partitioning", morsels.iter().map(|morsel| morsel.hashes.len()).sum());
    let (mut columns, mut hashes, mut starts) = (vec![Vec::new(); width], Vec::new(), Vec::new());
    for morsel in morsels {
        columns.iter_mut().zip(morsel.arrays).for_each(|(column, array)| column.push(array));
        hashes.push(morsel.hashes);
        starts.push(morsel.starts);
    }
    let stretches = |bucket: usize| -> Vec<Range<usize>> {
        starts.iter().map(|starts| starts[bucket] as usize..starts[bucket + 1] as usize).collect()
    };
    let mut strands = |column: usize| Strands::new(std::mem::take(&mut columns[column]));
    let advance = |rows: usize, columns: usize| progress.advance(rows * columns / width);

    let sort_columns = layout.columns();
    let sort_layout = layout.within(&sort_columns).expect("these are the layout's own columns");
    let sort_strands: Vec<Strands> = sort_columns.iter().copied().map(&mut strands).collect::<Result<_>>()?;
    let arrange_bucket = |bucket: usize| {
        ctx.check()?;
        let stretches = stretches(bucket);
        let rows = stretches.iter().map(Range::len).sum();
        require_sortable(rows)?;
        let _scratch = ctx.budget().reserve(rows * SCRATCH_BYTES_PER_ROW)?;
        let hashes: Vec<&[u32]> = hashes.iter().zip(&stretches).map(|(all, rows)| &all[rows.clone()]).collect();
        let arrays: Vec<ArrayRef> = sort_strands.iter().map(|column| column.join(&stretches)).collect::<Result<_>>()?;
        let Arrangement { rows: order, partitions, key } = arrange(&join_slices(&hashes), bits, &arrays, &sort_layout)?;
        let arrays = [key, take_all(&arrays[layout.key.len()..], &order)?].concat();
        let bucket = Bucket::new(Batch { rows, arrays }, partitions).claimed(ctx)?;
        ctx.budget().claim(&UInt32Array::new(order.clone(), None))?;
        advance(rows, sort_columns.len());
        Ok((bucket, order))
    };
    let (sorted, orders): (Vec<Bucket>, Vec<ScalarBuffer<u32>>) =
        (0..buckets).into_par_iter().with_max_len(8).map(arrange_bucket).collect::<Result<_>>()?;
    drop((sort_strands, hashes));

    let mut arrays = vec![Vec::with_capacity(width); sorted.len()];
    for column in 0..width {
        if let Some(done) = sort_columns.iter().position(|&other| other == column) {
            arrays.iter_mut().zip(&sorted).for_each(|(arrays, bucket)| arrays.push(bucket.arrays()[done].clone()));
            continue;
        }
        let strands = strands(column)?;
        arrays.par_iter_mut().zip(&orders).enumerate().with_max_len(8).try_for_each(|(bucket, (arrays, order))| {
            ctx.check()?;
            let array = take(&strands.join(&stretches(bucket))?, order)?;
            ctx.budget().claim(&array)?;
            arrays.push(array);
            advance(order.len(), 1);
            Result::<()>::Ok(())
        })?;
    }
    Ok(sorted.into_iter().zip(arrays).map(|(bucket, arrays)| bucket.with_arrays(arrays)).collect())
}

/// The row numbers by the `bits` of their hashes after the top `shared`, and where each bucket starts, then the end.
pub fn by_bucket(hashes: &[u32], shared: u32, bits: u32) -> (Vec<u32>, Vec<u32>) {
    let mut starts = vec![0u32; (1 << bits) + 1];
    for &hash in hashes {
        starts[bucket_of(hash << shared, bits)] += 1;
    }
    counts_to_starts(&mut starts);
    let (mut next, mut order) = (starts.clone(), vec![0u32; hashes.len()]);
    for (row, &hash) in (0..).zip(hashes) {
        let slot = &mut next[bucket_of(hash << shared, bits)];
        order[*slot as usize] = row;
        *slot += 1;
    }
    (order, starts)
}

impl<'a> Sorter<'a> {
    /// By the `bits` of the key's hash after the top `shared`.
    pub fn new(morsel: &'a Batch, layout: &BoundLayout, shared: u32, bits: u32) -> Self {
        let hashes = hash_key(&morsel.columns(&layout.key));
        let (order, starts) = by_bucket(&hashes, shared, bits);
        Self { morsel, hashes, order: order.into(), starts }
    }

    pub fn part(&self, buckets: Range<usize>) -> Result<Scattered> {
        let starts = &self.starts[buckets.start..=buckets.end];
        let rows = self.order.slice(starts[0] as usize, (starts[buckets.len()] - starts[0]) as usize);
        Ok(Scattered {
            arrays: take_all(&self.morsel.arrays, &rows)?,
            hashes: rows.iter().map(|&row| self.hashes[row as usize]).collect(),
            starts: starts.iter().map(|start| start - starts[0]).collect(),
        })
    }
}

impl Scattered {
    /// Its columns, then its hashes, and last its starts, which have another length.
    pub fn into_batch(mut self) -> Batch {
        let rows = self.hashes.len();
        self.arrays
            .extend([self.hashes, self.starts].map(|values| Arc::new(UInt32Array::new(values, None)) as ArrayRef));
        Batch { rows, arrays: self.arrays }
    }

    pub fn from_batch(Batch { mut arrays, .. }: Batch) -> Self {
        let index = arrays.split_off(arrays.len() - 2);
        Self { arrays, hashes: raw_values(&index[0]), starts: raw_values(&index[1]) }
    }
}
