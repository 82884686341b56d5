//! Counting within each partition.

use arrow::array::ArrayRef;

use super::counts_array;
use crate::arrays::gather::take_all;
use crate::arrays::ordinals::Ordinals;
use crate::arrays::sort::wide_entry;
use crate::stats::GroupRows;
use crate::{Result, parallel};

/// So many slots make a collision rare in a short partition, and still lie in the nearest cache.
const LEAST_SLOTS: usize = 1 << 10;
const SPREAD: u64 = 0x9e37_79b9_7f4a_7c15;

/// For each group of rows, how many distinct codes it has. `starts` ends with the number of rows.
///
/// In short partitions this is quicker by hashing than by sorting.
pub(super) fn distinct_codes(starts: &[u32], codes: &[u64]) -> Vec<i64> {
    // A slot holds the number after a row's, so those of earlier groups count as empty and need no clearing.
    let mut slots: Vec<u32> = Vec::new();
    let of_group = |pair: &[u32]| {
        let (start, end) = (pair[0], pair[1]);
        let size = (2 * (end - start) as usize).next_power_of_two().max(LEAST_SLOTS);
        slots.resize(slots.len().max(size), 0);
        let (slots, shift) = (&mut slots[..size], u64::BITS - size.ilog2());
        let mut distinct = 0;
        for (&code, after) in codes[start as usize..end as usize].iter().zip(start + 1..) {
            let mut slot = ((code ^ code >> 32).wrapping_mul(SPREAD) >> shift) as usize;
            // Without a short circuit, a repeated value costs no mispredicted branch.
            while (slots[slot] > start) & (codes[slots[slot].saturating_sub(1) as usize] != code) {
                slot = (slot + 1) & (size - 1);
            }
            distinct += i64::from(slots[slot] <= start);
            slots[slot] = after;
        }
        distinct
    };
    starts.windows(2).map(of_group).collect()
}

/// Each partition's distinct values of `sorted`, ascending: the first row of `shown` that has each, and its count.
pub(super) fn levels(starts: &[u32], sorted: &[ArrayRef], shown: &[ArrayRef]) -> Result<GroupRows> {
    let rows = starts[starts.len() - 1] as usize;
    let codes = if sorted.is_empty() || rows == 0 { Vec::new() } else { Ordinals::of_key(sorted)?.codes };
    let (mut firsts, mut counts, mut entries) = (Vec::new(), Vec::new(), Vec::new());
    let mut level_starts = Vec::with_capacity(starts.len());
    for pair in starts.windows(2) {
        level_starts.push(firsts.len() as u32);
        let Some(codes) = codes.get(pair[0] as usize..pair[1] as usize) else {
            firsts.push(pair[0]);
            counts.push(i64::from(pair[1] - pair[0]));
            continue;
        };
        if codes.is_sorted() {
            let mut row = pair[0];
            for alike in codes.chunk_by(|a, b| a == b) {
                firsts.push(row);
                counts.push(alike.len() as i64);
                row += alike.len() as u32;
            }
            continue;
        }
        entries.clear();
        entries.extend(codes.iter().zip(pair[0]..).map(|(&code, row)| wide_entry(code, row)));
        parallel::sort_unstable(&mut entries);
        for alike in entries.chunk_by(|a, b| a >> 32 == b >> 32) {
            firsts.push(alike[0] as u32);
            counts.push(alike.len() as i64);
        }
    }
    level_starts.push(firsts.len() as u32);
    let mut arrays = take_all(shown, &firsts.into())?;
    arrays.push(counts_array(counts));
    Ok(GroupRows { starts: level_starts.into(), arrays })
}
