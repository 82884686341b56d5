//! A table's unit of work.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::buffer::{BooleanBuffer, ScalarBuffer};
use arrow::datatypes::SchemaRef;

use super::kept_keys::KeptKey;
use crate::arrays::cast_strictly;
use crate::{Batch, Context, Result};

/// The bucket that the top `bits` bits of a hash pick.
#[inline]
pub fn bucket_of(hash: u32, bits: u32) -> usize {
    (u64::from(hash) >> (32 - bits)) as usize
}

/// The hashes that pick a bucket.
pub fn hashes_of(bucket: usize, bits: u32) -> RangeInclusive<u32> {
    let first = |bucket: usize| (bucket as u64) << (32 - bits);
    first(bucket) as u32..=(first(bucket + 1) - 1) as u32
}

/// Where the partitions of a bucket are.
#[derive(Clone, Debug)]
pub struct Partitions {
    /// Each partition's first row, followed by the end of the last.
    pub starts: ScalarBuffer<u32>,
    /// Each partition's hash, in ascending order.
    pub hashes: ScalarBuffer<u32>,
}

impl Partitions {
    /// Those of rows that have no key.
    pub fn none() -> Self {
        Self { starts: vec![0].into(), hashes: Vec::new().into() }
    }

    /// The numbers of the partitions with these hashes.
    pub fn with_hashes(&self, wanted: &RangeInclusive<u32>) -> Range<usize> {
        self.hashes.partition_point(|hash| hash < wanted.start())
            ..self.hashes.partition_point(|hash| hash <= wanted.end())
    }

    /// The rows of consecutive partitions.
    pub fn rows_of(&self, partitions: &Range<usize>) -> Range<usize> {
        self.starts[partitions.start] as usize..self.starts[partitions.end] as usize
    }

    /// The partitions that are left of these, given how many rows are kept before the end of each, asked in order.
    pub fn thinned(&self, mut kept_before: impl FnMut(u32) -> u32) -> Self {
        let (mut starts, mut hashes) = (vec![0], Vec::new());
        for (&end, &hash) in self.starts[1..].iter().zip(&self.hashes) {
            let end = kept_before(end);
            if end > starts[hashes.len()] {
                starts.push(end);
                hashes.push(hash);
            }
        }
        Self { starts: starts.into(), hashes: hashes.into() }
    }

    /// Each partition's first row.
    pub fn first_rows(&self) -> ScalarBuffer<u32> {
        self.starts.slice(0, self.hashes.len())
    }
}

/// Some whole partitions of a table, or some consecutive rows of an unpartitioned one.
#[derive(Clone, Debug)]
pub struct Bucket {
    pub(crate) batch: Batch,
    pub(crate) partitions: Partitions,
    /// The rows that the table shows, if it hides any. A bucket that a scan gives hides none.
    pub(super) shown: Option<BooleanBuffer>,
    pub(super) kept_keys: Arc<[KeptKey]>,
}

impl Bucket {
    pub(crate) fn new(batch: Batch, partitions: Partitions) -> Self {
        Self { batch, partitions, shown: None, kept_keys: Arc::default() }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.batch.rows
    }

    /// The columns as they are stored. Text is `Dictionary(UInt16, Utf8)` or `Utf8View`, which may differ
    /// between buckets; other columns have their own type, less any dictionary or run-end encoding.
    /// [`stored_type`](crate::kernels::stored_type) gives it for nested columns too.
    pub fn arrays(&self) -> &[ArrayRef] {
        &self.batch.arrays
    }

    /// The rows of each partition. An unpartitioned table has none.
    pub fn partitions(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        self.partitions.starts.windows(2).map(|pair| pair[0] as usize..pair[1] as usize)
    }

    /// Where its partitions are.
    pub fn index(&self) -> &Partitions {
        &self.partitions
    }

    /// The hash of each partition's key, in ascending order.
    pub fn hashes(&self) -> &ScalarBuffer<u32> {
        &self.partitions.hashes
    }

    /// The rows, in stored form.
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    /// The rows in the types of `schema`, which has a field for each array.
    pub fn to_batch(&self, schema: &SchemaRef) -> Result<RecordBatch> {
        let arrays =
            self.arrays().iter().zip(schema.fields()).map(|(array, field)| cast_strictly(array, field.data_type()));
        let options = RecordBatchOptions::new().with_row_count(Some(self.rows()));
        Ok(RecordBatch::try_new_with_options(schema.clone(), arrays.collect::<Result<_>>()?, &options)?)
    }

    /// The same partitions with other columns.
    pub(crate) fn with_arrays(&self, arrays: Vec<ArrayRef>) -> Self {
        Self {
            batch: Batch { rows: self.rows(), arrays },
            partitions: self.partitions.clone(),
            shown: self.shown.clone(),
            kept_keys: self.kept_keys.clone(),
        }
    }

    pub(crate) fn project(&self, columns: &[usize]) -> Self {
        self.with_arrays(self.batch.columns(columns))
    }

    /// Consecutive partitions, sharing this bucket's arrays.
    pub(crate) fn slice(&self, partitions: Range<usize>) -> Self {
        let rows = self.partitions.rows_of(&partitions);
        let starts = self.partitions.starts.slice(partitions.start, partitions.len() + 1);
        let starts =
            if rows.start == 0 { starts } else { starts.iter().map(|start| start - rows.start as u32).collect() };
        let hashes = self.partitions.hashes.slice(partitions.start, partitions.len());
        let shown = self.shown.as_ref().map(|shown| shown.slice(rows.start, rows.len()));
        let batch = self.batch.slice(rows);
        let kept_keys = self.kept_keys_of_slices(&batch.arrays, partitions.start, partitions.len());
        Self { batch, partitions: Partitions { starts, hashes }, shown, kept_keys }
    }

    /// Its columns, and what it keeps of its keys.
    pub(super) fn held_arrays(&self) -> impl Iterator<Item = &ArrayRef> {
        self.arrays().iter().chain(self.kept_keys.iter().map(|kept| &kept.values))
    }

    /// Counts the bucket against the budget.
    pub(crate) fn claimed(self, ctx: &Context) -> Result<Self> {
        let index = |own: &ScalarBuffer<u32>| Arc::new(UInt32Array::new(own.clone(), None)) as ArrayRef;
        let index = [index(&self.partitions.starts), index(&self.partitions.hashes)];
        ctx.budget().claim_all(index.iter().chain(self.held_arrays())).map(|()| self)
    }
}
