//! Grouping and sorting the rows of one bucket.
//!
//! Rows are sorted by hash, which works alike for keys of any type. Only the rare keys that share a
//! hash are then compared.

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use rayon::prelude::*;

use crate::Result;
use crate::arrays::changes::{integer_falls, run_starts};
use crate::arrays::gather::{join_slices, take_all};
use crate::arrays::ordinals::Ordinals;
use crate::arrays::sort::{sort_as_entries, sort_by_keys, sorted_rows, wide_entry};
use crate::layout::BoundLayout;
use crate::parallel::{self, SPLIT_ROWS};
use crate::table::Partitions;

/// About how much working memory [`arrange`] needs.
pub const SCRATCH_BYTES_PER_ROW: usize = 40;

/// Of a wide order, so many bits take two radix passes and tell most rows of a partition apart. The others are compared.
const LEADING_BITS: u32 = 24;

/// How many rows of a huge bucket are asked for its most common hash.
const SAMPLE_ROWS: usize = 64;

/// Where a bucket's rows belong.
pub struct Arrangement {
    /// The input's row numbers in (hash, key, order) order. Ties keep their order.
    pub rows: ScalarBuffer<u32>,
    pub partitions: Partitions,
    /// The key's columns in that order.
    pub key: Vec<ArrayRef>,
}

/// Arranges stored `arrays`, given their keys' `hashes`, which all share their top `shared_bits` bits.
pub fn arrange(hashes: &[u32], shared_bits: u32, arrays: &[ArrayRef], layout: &BoundLayout) -> Result<Arrangement> {
    // Files often come in time order, and then a stable sort by hash is all it takes.
    let order = match integer_falls(arrays, &layout.order) {
        Some(falls) if falls.count_set_bits() == 0 => None,
        _ => Ordinals::of(arrays, &layout.order)?.filter(|order| !order.codes.is_sorted()),
    };
    let all_rows = || parallel::from_fn(hashes.len(), |row| row as u32);
    let by_hash = |rows: Vec<u32>| sort_by_hash(rows, hashes, 32 - shared_bits);
    let rows = match order {
        None => by_hash(all_rows()),
        Some(narrow) if narrow.bits() <= 32 => by_hash(sorted_rows(&narrow)),
        Some(wide) => {
            let low_bits = wide.bits() - LEADING_BITS;
            let leads = parallel::map(&wide.codes, |code| (code >> low_bits) as u32);
            let mut rows = by_hash(sort_by_keys(all_rows(), &leads, LEADING_BITS));
            sort_ties(&mut rows, &wide, |a, b| leads[a] == leads[b] && hashes[a] == hashes[b]);
            rows
        }
    };

    let unsorted_key: Vec<ArrayRef> = layout.key.iter().map(|&column| arrays[column].clone()).collect();
    let grouped = |rows: Vec<u32>| -> Result<Arrangement> {
        let rows = ScalarBuffer::from(rows);
        let key = take_all(&unsorted_key, &rows)?;
        let starts = run_starts(&key)?;
        let hashes = parallel::map(&starts[..starts.len() - 1], |start| hashes[rows[start as usize] as usize]);
        Ok(Arrangement { rows, partitions: Partitions { starts: starts.into(), hashes: hashes.into() }, key })
    };
    let arrangement = grouped(rows)?;
    match separate_collisions(&arrangement)? {
        Some(rows) => grouped(rows),
        None => Ok(arrangement),
    }
}

/// Sorts all rows by their `hashes`, which differ only in their low `bits` bits, keeping the order of ties.
fn sort_by_hash(rows: Vec<u32>, hashes: &[u32], bits: u32) -> Vec<u32> {
    if rows.len() <= SPLIT_ROWS {
        return sort_by_keys(rows, hashes, bits);
    }
    // What makes a bucket huge is mostly one key, whose rows need no sort.
    let mut sample: Vec<u32> = hashes.iter().step_by(hashes.len() / SAMPLE_ROWS).copied().collect();
    sample.sort_unstable();
    let common = sample.chunk_by(u32::eq).max_by_key(|alike| alike.len()).expect("there are rows")[0];
    let divide = |rows: &[u32]| {
        let (mut own, mut others) = (Vec::with_capacity(rows.len()), Vec::new());
        rows.iter().for_each(|&row| if hashes[row as usize] == common { own.push(row) } else { others.push(row) });
        (own, others)
    };
    let (own, others): (Vec<Vec<u32>>, Vec<Vec<u32>>) = rows.par_chunks(SPLIT_ROWS).map(divide).unzip();
    drop(rows);
    let others = others.into_iter().flatten().collect::<Vec<u32>>();
    let others = sort_as_entries(&others, hashes, bits);
    let (below, above) = others.split_at(others.partition_point(|&row| hashes[row as usize] < common));
    join_slices(&Vec::from_iter([below].into_iter().chain(own.iter().map(Vec::as_slice)).chain([above])))
}

/// Sorts each run of `rows` that `tie` by `order`.
fn sort_ties(rows: &mut [u32], order: &Ordinals, tie: impl Fn(usize, usize) -> bool + Sync) {
    let sort = |tied: &mut [u32]| {
        if tied.len() > 1 {
            let mut entries = parallel::map(tied, |row| wide_entry(order.codes[row as usize], row));
            parallel::sort_unstable(&mut entries);
            tied.iter_mut().zip(entries).for_each(|(row, entry)| *row = entry as u32);
        }
    };
    let tie = |&a: &u32, &b: &u32| tie(a as usize, b as usize);
    if rows.len() <= SPLIT_ROWS {
        rows.chunk_by_mut(tie).for_each(sort);
    } else {
        rows.par_chunk_by_mut(tie).for_each(sort);
    }
}

/// The rows with different keys of one hash sorted apart, or `None` if no keys share a hash.
fn separate_collisions(arrangement: &Arrangement) -> Result<Option<Vec<u32>>> {
    let Partitions { starts, hashes } = &arrangement.partitions;
    let (mut separated, mut first) = (None, 0);
    for same_hash in hashes.chunk_by(|a, b| a == b) {
        let mixed = starts[first] as usize..starts[first + same_hash.len()] as usize;
        first += same_hash.len();
        if same_hash.len() > 1 {
            let key: Vec<ArrayRef> =
                arrangement.key.iter().map(|array| array.slice(mixed.start, mixed.len())).collect();
            let sorted = sorted_rows(&Ordinals::of_key(&key)?);
            let rows: &mut Vec<u32> = separated.get_or_insert_with(|| arrangement.rows.to_vec());
            for (row, from) in rows[mixed.clone()].iter_mut().zip(sorted) {
                *row = arrangement.rows[mixed.start + from as usize];
            }
        }
    }
    Ok(separated)
}
