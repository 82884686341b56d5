//! Each partition's key, kept beside the rows. Gathering it for a result would miss the cache for every partition.

use std::sync::{Arc, Weak};

use arrow::array::{Array, ArrayRef};
use arrow::buffer::ScalarBuffer;

use super::Bucket;
use crate::Result;
use crate::arrays::gather::take;

/// The keys of shorter partitions share cache lines, and a copy would add too much to the table.
const LEAST_ROWS_EACH: usize = 8;

/// What one array has in the first row of each partition, and in the last too.
#[derive(Clone, Debug)]
pub(super) struct KeptKey {
    /// The very array, so that the values are never taken for those of another that has come in its place.
    array: Weak<dyn Array>,
    pub values: ArrayRef,
}

impl Bucket {
    /// Keeps the values of the key's columns, which are at these positions.
    pub(crate) fn keeping_keys(self, key: &[usize]) -> Result<Self> {
        let partitions = self.partitions().len();
        if partitions == 0 || self.rows() < LEAST_ROWS_EACH * partitions {
            return Ok(self);
        }
        let last_rows = self.partitions.starts[1..].iter().map(|end| end - 1).collect();
        let mut kept = Vec::new();
        for array in self.batch.columns(key) {
            let values = self.first_values(&array)?;
            // One key can have several spellings, such as 0 and -0.
            if *values == *self.take(&array, &last_rows)? {
                kept.push(KeptKey { array: Arc::downgrade(&array), values });
            }
        }
        Ok(Self { kept_keys: kept.into(), ..self })
    }

    /// What is kept of one of its arrays.
    pub(crate) fn kept_key(&self, array: &ArrayRef) -> Option<&ArrayRef> {
        let is_of_it = |kept: &&KeptKey| std::ptr::addr_eq(kept.array.as_ptr(), Arc::as_ptr(array));
        self.kept_keys.iter().find(is_of_it).map(|kept| &kept.values)
    }

    /// What is kept of its arrays, for the `slices` that so many partitions from `first` on have of them.
    pub(super) fn kept_keys_of_slices(&self, slices: &[ArrayRef], first: usize, count: usize) -> Arc<[KeptKey]> {
        let of_slice = |(array, slice): (&ArrayRef, &ArrayRef)| {
            Some(KeptKey { array: Arc::downgrade(slice), values: self.kept_key(array)?.slice(first, count) })
        };
        self.arrays().iter().zip(slices).filter_map(of_slice).collect()
    }

    /// What one of its arrays has in the first row of each partition.
    pub(crate) fn first_values(&self, array: &ArrayRef) -> Result<ArrayRef> {
        self.kept_key(array).cloned().map_or_else(|| take(array, &self.partitions.first_rows()), Ok)
    }

    /// Some rows of one of its arrays. Of a key, the first row of every partition costs nothing, nor does the last.
    pub fn take(&self, array: &ArrayRef, rows: &ScalarBuffer<u32>) -> Result<ArrayRef> {
        let (firsts, ends) = (&self.partitions.starts[..self.partitions().len()], &self.partitions.starts[1..]);
        let are_last = || rows.iter().zip(ends).fold(true, |all, (row, end)| all & (*row == end - 1));
        match self.kept_key(array) {
            Some(values) if rows.len() == ends.len() && (rows[..] == *firsts || are_last()) => Ok(values.clone()),
            _ => take(array, rows),
        }
    }
}
