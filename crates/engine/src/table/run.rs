//! Rows that were laid out together.

use std::ops::{Range, RangeInclusive};

use rayon::prelude::*;

use super::bucket::{Bucket, Partitions, bucket_of, hashes_of};
use crate::arrays::gather::take_all;
use crate::build::bucket_bits;
use crate::{Batch, Context, Result};

/// The buckets of one load or append. If they are partitioned there are `2^bits` of them.
#[derive(Clone, Debug)]
pub struct Run {
    pub bits: u32,
    pub buckets: Vec<Bucket>,
    /// How many rows the buckets show.
    pub rows: usize,
    pub hides_rows: bool,
    /// How many partitions they store.
    pub partitions: usize,
}

impl Run {
    pub fn partitioned(bits: u32, buckets: Vec<Bucket>) -> Self {
        debug_assert_eq!(buckets.len(), 1 << bits);
        Self::of(bits, buckets)
    }

    /// Consecutive buckets from number `first` on, of which there is at least one, among empty ones.
    pub fn padded(bits: u32, first: usize, own: Vec<Bucket>) -> Result<Self> {
        let no_rows = Batch { rows: 0, arrays: take_all(own[0].arrays(), &Vec::new().into())? };
        let mut buckets = vec![Bucket::new(no_rows, Partitions::none()); 1 << bits];
        buckets.splice(first..first + own.len(), own);
        Ok(Self::partitioned(bits, buckets))
    }

    pub fn of(bits: u32, buckets: Vec<Bucket>) -> Self {
        let partitions = buckets.iter().map(|bucket| bucket.partitions().len()).sum();
        let hides_rows = buckets.iter().any(|bucket| bucket.shown.is_some());
        Self { bits, rows: buckets.iter().map(Bucket::shown_rows).sum(), hides_rows, partitions, buckets }
    }

    pub fn unpartitioned(batches: Vec<Batch>) -> Self {
        Self::of(0, batches.into_iter().map(|batch| Bucket::new(batch, Partitions::none())).collect())
    }

    /// The buckets that may hold these hashes, each with the numbers of its partitions that do.
    pub fn find(&self, hashes: RangeInclusive<u32>) -> impl Iterator<Item = (&Bucket, Range<usize>)> {
        let buckets = &self.buckets[bucket_of(*hashes.start(), self.bits)..=bucket_of(*hashes.end(), self.bits)];
        buckets.iter().map(move |bucket| (bucket, bucket.partitions.with_hashes(&hashes)))
    }

    /// The run with at least as many buckets as its row count calls for.
    pub fn cut_finer(self, ctx: &Context) -> Result<Self> {
        let bits = bucket_bits(self.rows);
        self.cut_to(ctx, bits)
    }

    /// The run with at least `2^bits` buckets. No row moves.
    pub fn cut_to(self, ctx: &Context, bits: u32) -> Result<Self> {
        if bits <= self.bits {
            return Ok(self);
        }
        let cut = |bucket: usize| {
            let coarse = &self.buckets[bucket >> (bits - self.bits)];
            coarse.slice(coarse.partitions.with_hashes(&hashes_of(bucket, bits))).claimed(ctx)
        };
        Ok(Self::partitioned(bits, (0..1 << bits).into_par_iter().map(cut).collect::<Result<_>>()?))
    }
}
