//! Taking rows that are already laid out, after checking that they are.

use std::ops::Range;

use arrow::array::ArrayRef;
use rayon::prelude::*;

use super::inherit::{with_a_row_each, with_all_rows};
use super::intake;
use crate::arrays::changes::{integer_falls, run_starts};
use crate::arrays::gather::take_all;
use crate::arrays::hash::hash_key;
use crate::arrays::ordinals::Ordinals;
use crate::arrays::sort::require_sortable;
use crate::layout::BoundLayout;
use crate::table::{Bucket, Partitions, Run, bucket_of};
use crate::{Batch, Context, Layout, Result, Source, Table, parallel};

impl Table {
    /// Rows that are in a partitioned layout, in as many buckets as this table has; `None` if they are not in it.
    ///
    /// A worker that derives rows from its share keeps them so, whatever number of buckets their count would call for.
    pub fn with_buckets_of(&self, ctx: &Context, rows: &dyn Source, layout: &Layout) -> Result<Option<Self>> {
        let (columns, layout, bits) = (rows.columns().to_vec(), layout.bind(rows.columns())?, self.bucket_bits());
        if rows.rows() == 0 {
            return Self::empty(columns, layout, bits).map(Some);
        }
        let run = ctx.install(|| inherit_or_adopt(ctx, Some(self), &intake::read_whole(ctx, rows)?, &layout, bits))?;
        Ok(run.map(|run| Self::of_run(columns, layout, run)))
    }
}

/// The stored `batches` in buckets, or `None` if they are not in the layout's order. Their `origin` may spare the check.
pub fn inherit_or_adopt(
    ctx: &Context,
    origin: Option<&Table>,
    batches: &[Batch],
    layout: &BoundLayout,
    bits: u32,
) -> Result<Option<Run>> {
    let inherited = match origin {
        Some(origin) if let Some(run) = with_all_rows(origin, batches, layout) => Some(run),
        Some(origin) if origin.bucket_bits() == bits => with_a_row_each(ctx, origin, batches, layout)?,
        _ => None,
    };
    inherited.map_or_else(|| adopt(ctx, batches, layout, bits, 0..1 << bits), |run| Ok(Some(run)))
}

/// The stored `batches` as `2^bits` buckets, or `None` if they are not in the layout's order. Rows of buckets
/// that are not among the `wanted` are left out.
pub fn adopt(
    ctx: &Context,
    batches: &[Batch],
    layout: &BoundLayout,
    bits: u32,
    wanted: Range<usize>,
) -> Result<Option<Run>> {
    let cuts: Option<Vec<Vec<(usize, Batch)>>> = batches.par_iter().map(|batch| cut(batch, layout, bits)).collect();
    let Some(parts) = cuts.map(|cuts| cuts.concat()) else { return Ok(None) };
    let Some(model) = batches.first().filter(|_| parts.is_sorted_by_key(|(bucket, _)| *bucket)) else {
        return Ok(None);
    };

    let mut by_bucket = vec![Vec::new(); 1 << bits];
    parts
        .into_iter()
        .filter(|(bucket, _)| wanted.contains(bucket))
        .for_each(|(bucket, part)| by_bucket[bucket].push(part));
    let adopt_bucket = |(bucket, parts): (usize, Vec<Batch>)| {
        ctx.check()?;
        let batch = if parts.is_empty() { model.slice(0..0) } else { intake::join(parts)? };
        require_sortable(batch.rows)?;
        let in_bucket = |found: &Partitions| found.hashes.iter().all(|&hash| bucket_of(hash, bits) == bucket);
        let partitions = find_partitions(&batch, layout)?.filter(in_bucket);
        partitions.map(|partitions| Bucket::new(batch, partitions).keeping_keys(&layout.key)?.claimed(ctx)).transpose()
    };
    let buckets: Option<Vec<Bucket>> =
        by_bucket.into_par_iter().enumerate().map(adopt_bucket).collect::<Result<_>>()?;
    Ok(buckets.map(|buckets| Run::partitioned(bits, buckets)))
}

/// A batch in parts by bucket, on the assumption that it is in hash order. `None` if that proves false.
fn cut(batch: &Batch, layout: &BoundLayout, bits: u32) -> Option<Vec<(usize, Batch)>> {
    let key = Batch { rows: batch.rows, arrays: batch.columns(&layout.key) };
    let [first, last] = [0, batch.rows - 1].map(|row| bucket_of(hash_key(&key.slice(row..row + 1).arrays)[0], bits));
    if first == last {
        return Some(vec![(first, batch.clone())]);
    }
    let hashes = hash_key(&key.arrays);
    let mut end = 0;
    let part = |hashes: &[u32]| {
        end += hashes.len();
        (bucket_of(hashes[0], bits), batch.slice(end - hashes.len()..end))
    };
    hashes.is_sorted().then(|| hashes.chunk_by(|&a, &b| bucket_of(a, bits) == bucket_of(b, bits)).map(part).collect())
}

/// A batch's partitions, if they are in (hash, key) order and each is sorted.
fn find_partitions(batch: &Batch, layout: &BoundLayout) -> Result<Option<Partitions>> {
    let key = batch.columns(&layout.key);
    let starts: arrow::buffer::ScalarBuffer<u32> = run_starts(&key)?.into();
    let firsts = starts.slice(0, starts.len() - 1);
    let distinct = if firsts.len() == batch.rows { key } else { take_all(&key, &firsts)? };
    let hashes = hash_key(&distinct);
    if !hashes.is_sorted() {
        return Ok(None);
    }
    for tie in (1..hashes.len()).filter(|&at| hashes[at - 1] == hashes[at]) {
        let pair: Vec<ArrayRef> = distinct.iter().map(|array| array.slice(tie - 1, 2)).collect();
        if !Ordinals::of_key(&pair)?.codes.is_sorted() {
            return Ok(None);
        }
    }
    let falls = match integer_falls(&batch.arrays, &layout.order) {
        None => Ordinals::of(&batch.arrays, &layout.order)?.map(|order| parallel::neighbours(&order.codes, u64::gt)),
        falls => falls,
    };
    let are_between_partitions = falls.is_none_or(|falls| {
        falls.count_set_bits() == firsts.iter().skip(1).filter(|&&first| falls.value(first as usize - 1)).count()
    });
    Ok(are_between_partitions.then(|| Partitions { starts, hashes: hashes.into() }))
}
