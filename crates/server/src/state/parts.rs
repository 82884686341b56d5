//! The parts that a table is stored as, and how one that is on disk already is recognized.

use std::collections::{BTreeMap, HashMap};

use arrow::array::{Array, ArrayData, ArrayRef};
use arrow::datatypes::DataType;
use maser_engine::Layout;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::folder::Part;

/// How many buckets one part describes, so that a change to some of them leaves the others' descriptions alone.
pub(super) const PAGE_BUCKETS: usize = 32;

/// A table, as JSON.
#[derive(Serialize, Deserialize)]
pub(super) struct Root {
    /// An Arrow IPC stream without batches.
    pub(super) schema: Part,
    pub(super) shown_columns: usize,
    pub(super) layout: Layout,
    pub(super) marked_rows: usize,
    /// [`Rules`](maser_actions::Rules) as JSON.
    pub(super) rules: Part,
    /// Apart from their codes, which stay as they are when an append brings new text.
    pub(super) dictionaries: Vec<Part>,
    /// The bucket bits of each run, and its pages, which are JSON arrays of [`Bucket`].
    pub(super) runs: Vec<(u32, Vec<Part>)>,
}

/// Each array is an Arrow IPC stream of one column.
#[derive(Serialize, Deserialize)]
pub(super) struct Bucket {
    pub(super) rows: usize,
    /// Each with the number of its dictionary, if it holds codes.
    pub(super) arrays: Vec<(Part, Option<usize>)>,
    pub(super) partitions: Option<[Part; 2]>,
    /// A bit for each row, set if it is shown.
    pub(super) shown: Option<Part>,
}

/// What a part holds.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Identity {
    /// An array, by where it lies in memory.
    Array(DataType, Vec<usize>),
    /// Bytes that are made anew each time, by their digest.
    Bytes([u8; 32]),
}

/// Where a part is, with the array that it holds. That keeps any other array from getting the same address.
pub(super) type Known = HashMap<Identity, (Part, Option<ArrayRef>)>;

/// A table as it is on disk.
pub(super) struct Stored {
    pub(super) root: Part,
    /// The length of each segment that has any of its parts.
    pub(super) segments: BTreeMap<u64, u64>,
    /// The parts that its next snapshot may share.
    pub(super) known: Known,
}

impl Identity {
    pub(super) fn of_array(array: &dyn Array) -> Self {
        let mut addresses = Vec::new();
        locate(&array.to_data(), &mut addresses);
        Self::Array(array.data_type().clone(), addresses)
    }

    pub(super) fn of_bytes(bytes: &[u8]) -> Self {
        Self::Bytes(Sha256::digest(bytes).into())
    }
}

fn locate(data: &ArrayData, addresses: &mut Vec<usize>) {
    let nulls = data.nulls().map_or([0; 2], |nulls| [nulls.buffer().as_ptr().addr(), nulls.offset()]);
    addresses.extend([data.len(), data.offset(), data.buffers().len()].into_iter().chain(nulls));
    addresses.extend(data.buffers().iter().flat_map(|buffer| [buffer.as_ptr().addr(), buffer.len()]));
    data.child_data().iter().for_each(|child| locate(child, addresses));
}

impl Stored {
    /// The parts of a segment that is mostly unused are not offered for sharing, so the next change writes them anew
    /// and the segment goes.
    pub(super) fn new(
        root: Part,
        mut known: Known,
        length_of: impl Fn(u64) -> std::io::Result<u64>,
    ) -> std::io::Result<Self> {
        let mut used = BTreeMap::from([(root.0, 0)]);
        known.values().for_each(|(part, _)| *used.entry(part.0).or_default() += part.2);
        let lengths = used.keys().map(|&segment| Ok((segment, length_of(segment)?)));
        let segments: BTreeMap<u64, u64> = lengths.collect::<std::io::Result<_>>()?;
        known.retain(|_, (part, _)| 2 * used[&part.0] >= segments[&part.0]);
        Ok(Self { root, segments, known })
    }
}
