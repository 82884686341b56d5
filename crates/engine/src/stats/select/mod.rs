//! Finding the values at given ranks without sorting them all.

mod narrowing;

use rayon::prelude::*;

pub use narrowing::Narrowing;

use crate::arrays::gather::join_slices;
use crate::arrays::words::{NO_BOUNDS, join_bounds};
use crate::parallel::SPLIT_ROWS;

const HISTOGRAM_BITS: u32 = 16;

/// The values at some ranks of a list.
pub struct Selection {
    /// How many values are not NaN.
    pub present: usize,
    ranks: Vec<usize>,
    values: Vec<f64>,
}

impl Selection {
    /// Selects from the values of all `slices` that are not NaN. `ranks_of` is told how many those are, and
    /// gives the ranks, which count from 0.
    pub fn new(slices: &[&[f64]], ranks_of: impl FnOnce(usize) -> Vec<usize>) -> Self {
        let rows: usize = slices.iter().map(|slice| slice.len()).sum();
        let sorted_ranks = |present: usize| ascending(ranks_of(present));
        let (present, ranks, mut words, positions) = if rows <= SPLIT_ROWS {
            let mut words = Vec::with_capacity(rows);
            slices.iter().for_each(|slice| words.extend(present_words(slice)));
            let ranks = sorted_ranks(words.len());
            (words.len(), ranks.clone(), words, ranks)
        } else {
            let histogram = Histogram::new(slices);
            let ranks = sorted_ranks(histogram.total());
            let (words, positions) = histogram.narrow(&ranks);
            (histogram.total(), ranks, words, positions)
        };
        select_all(&mut words, &positions, 0);
        Self {
            present,
            ranks,
            values: positions.iter().map(|&position| maser_missing::from_sort_key(words[position])).collect(),
        }
    }

    /// The value at one of the ranks that were asked for.
    pub fn at(&self, rank: usize) -> f64 {
        self.values[self.ranks.partition_point(|&other| other < rank)]
    }
}

fn ascending(mut ranks: Vec<usize>) -> Vec<usize> {
    ranks.sort_unstable();
    ranks.dedup();
    ranks
}

fn present_words(values: &[f64]) -> impl Iterator<Item = i64> {
    values.iter().copied().filter(|value| !value.is_nan()).map(maser_missing::sort_key)
}

/// Puts in place the words at ascending, distinct `positions`, where `words` starts at position `first`.
fn select_all(words: &mut [i64], positions: &[usize], first: usize) {
    let (before, [middle, after @ ..]) = positions.split_at(positions.len() / 2) else { return };
    let long = words.len() > SPLIT_ROWS;
    let (lower, _, higher) = words.select_nth_unstable(middle - first);
    let (mut left, mut right) = (|| select_all(lower, before, first), || select_all(higher, after, middle + 1));
    if long {
        rayon::join(left, right);
    } else {
        left();
        right();
    }
}

/// How many words lie in each of equal steps from the lowest to the highest. All threads share its passes,
/// and leave only the few steps that hold a wanted rank to select from.
struct Histogram<'a> {
    parts: Vec<&'a [f64]>,
    low: i64,
    shift: u32,
    /// The number of words up to the end of each step.
    ends: Vec<usize>,
}

impl<'a> Histogram<'a> {
    fn new(slices: &[&'a [f64]]) -> Self {
        let parts: Vec<&[f64]> = slices.iter().flat_map(|slice| slice.chunks(SPLIT_ROWS)).collect();
        let bounds = |part: &&[f64]| present_words(part).map(|word| (word, word)).fold(NO_BOUNDS, join_bounds);
        let (low, high) = parts.par_iter().map(bounds).reduce(|| NO_BOUNDS, join_bounds);
        let shift = (u64::BITS - high.abs_diff(low).leading_zeros()).saturating_sub(HISTOGRAM_BITS);
        let mut histogram = Self { parts, low, shift, ends: Vec::new() };

        let count = |share: &[&[f64]]| {
            let mut counts = vec![0usize; 1 << HISTOGRAM_BITS];
            share.iter().for_each(|part| present_words(part).for_each(|word| counts[histogram.step(word)] += 1));
            counts
        };
        let share = histogram.parts.len().div_ceil(rayon::current_num_threads());
        let counts: Vec<Vec<usize>> = histogram.parts.par_chunks(share).map(count).collect();
        let mut total = 0;
        let end = |step: usize| {
            total += counts.iter().map(|counts| counts[step]).sum::<usize>();
            total
        };
        histogram.ends = (0..1 << HISTOGRAM_BITS).map(end).collect();
        histogram
    }

    #[inline]
    fn step(&self, word: i64) -> usize {
        (word.wrapping_sub(self.low) as u64 >> self.shift) as usize
    }

    fn total(&self) -> usize {
        self.ends[self.ends.len() - 1]
    }

    /// The words of the steps that hold the ascending `ranks`, and each rank's position among those words.
    fn narrow(&self, ranks: &[usize]) -> (Vec<i64>, Vec<usize>) {
        let (mut wanted, mut kept) = (vec![false; self.ends.len()], 0);
        let position = |&rank: &usize| {
            let step = self.ends.partition_point(|&end| end <= rank);
            if !std::mem::replace(&mut wanted[step], true) {
                kept += self.ends[step] - step.checked_sub(1).map_or(0, |before| self.ends[before]);
            }
            kept - (self.ends[step] - rank)
        };
        let positions = ranks.iter().map(position).collect();
        let keep = |part: &&[f64]| present_words(part).filter(|&word| wanted[self.step(word)]).collect();
        let words: Vec<Vec<i64>> = self.parts.par_iter().map(keep).collect();
        (join_slices(&words.iter().map(Vec::as_slice).collect::<Vec<_>>()), positions)
    }
}
