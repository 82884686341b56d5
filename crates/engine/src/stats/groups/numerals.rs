//! Short codes of one length, such as zero-padded numbers, read as integers that compare as the texts do.
//!
//! Each byte is a digit, whose radix is the range of the bytes in its place. That takes no hash table and no sort.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int32Array, StringViewArray, StringViewBuilder};
use arrow::datatypes::Int32Type;
use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use crate::{Context, Result, parallel};

/// The views of so many rows stay in the nearest cache. The first block mostly shows that text is of another kind.
const BLOCK_ROWS: usize = 1 << 9;

/// A view's bytes: four of its length, and then the text if that fits.
type View = [u8; 16];
const TEXT_START: usize = 4;

/// The lowest and the highest byte in each place.
type Bounds = [View; 2];
const NO_BOUNDS: Bounds = [[u8::MAX; 16], [0; 16]];

/// How the texts of a column become numbers.
pub struct Numerals {
    lowest: View,
    /// What each place counts for, which is 0 if it has only one byte.
    weights: [u32; 16],
    /// All numbers are below this.
    pub limit: usize,
}

impl Numerals {
    /// For slices of views, of which there is at least one. `None` unless their numbers are at most so many.
    pub fn find(slices: &[ArrayRef], most: usize) -> Option<Self> {
        let probe = slices[0].slice(0, slices[0].len().min(BLOCK_ROWS));
        Self::within(bounds(probe.as_string_view()), most)?;
        Self::within(slices.par_iter().map(|array| bounds(array.as_string_view())).reduce(|| NO_BOUNDS, join), most)
    }

    fn within([lowest, highest]: Bounds, most: usize) -> Option<Self> {
        let length = |view: View| u128::from_le_bytes(view) as u32 as usize;
        let end = TEXT_START + length(lowest);
        // Trailing blanks would make different texts equal.
        if length(lowest) != length(highest)
            || !(TEXT_START + 1..=lowest.len()).contains(&end)
            || lowest[end - 1] <= b' '
        {
            return None;
        }
        let (mut weights, mut limit) = ([0; 16], 1usize);
        for place in (TEXT_START..end).rev().filter(|&place| lowest[place] < highest[place]) {
            weights[place] = limit as u32;
            limit = limit.saturating_mul(usize::from(highest[place] - lowest[place]) + 1);
        }
        (limit <= most.min(i32::MAX as usize)).then_some(Self { lowest, weights, limit })
    }

    /// The slices as 32-bit integers.
    pub fn numbers(&self, ctx: &Context, slices: &[ArrayRef]) -> Result<Vec<ArrayRef>> {
        let of_slice = |array: &ArrayRef| {
            ctx.check()?;
            let mut numbers = Vec::with_capacity(array.len());
            for views in views(array.as_string_view()).chunks(BLOCK_ROWS) {
                let start = numbers.len();
                numbers.resize(start + views.len(), 0);
                dispatch!(Level::new(), _ => self.add_digits(&mut numbers[start..], views));
            }
            let numbers: ArrayRef = Arc::new(Int32Array::new(numbers.into(), array.nulls().cloned()));
            ctx.budget().claim(&numbers).map(|()| numbers)
        };
        parallel::try_map_in_order(slices.iter().collect(), of_slice)
    }

    /// Adds each view's digits to its number, four at a time. The view under a null may be anything, and so may that.
    #[inline(always)]
    fn add_digits(&self, numbers: &mut [i32], views: &[View]) {
        let mut words = [0; BLOCK_ROWS];
        for (word, &weights) in self.weights.as_chunks::<4>().0.iter().enumerate().filter(|(_, own)| **own != [0; 4]) {
            let word_of = |view: &View| u32::from_le_bytes(view.as_chunks().0[word]);
            // No byte is below the lowest, so none borrows from the next.
            let lowest = word_of(&self.lowest);
            words.iter_mut().zip(views).for_each(|(digits, view)| *digits = word_of(view));
            for (number, word) in numbers.iter_mut().zip(&words) {
                let term =
                    |place: usize| (word.wrapping_sub(lowest) >> (8 * place) & 0xff).wrapping_mul(weights[place]);
                *number = (0..4).map(term).fold(*number, i32::wrapping_add_unsigned);
            }
        }
    }

    /// The texts of some of those integers.
    pub fn texts(&self, numbers: &ArrayRef) -> ArrayRef {
        let mut texts = StringViewBuilder::with_capacity(numbers.len());
        for number in numbers.as_primitive::<Int32Type>() {
            let Some(mut rest) = number.map(|number| number as u32) else {
                texts.append_null();
                continue;
            };
            let mut view = self.lowest;
            for (byte, &weight) in view.iter_mut().zip(&self.weights).filter(|(_, weight)| **weight > 0) {
                *byte += (rest / weight) as u8;
                rest %= weight;
            }
            texts.append_value(str::from_utf8(&view[TEXT_START..][..usize::from(view[0])]).expect("a row has it"));
        }
        Arc::new(texts.finish())
    }
}

fn views(array: &StringViewArray) -> &[View] {
    array.views().inner().as_slice().as_chunks().0
}

fn bounds(array: &StringViewArray) -> Bounds {
    match array.nulls() {
        Some(nulls) => {
            nulls.valid_slices().map(|(start, end)| bounds_of(&views(array)[start..end])).fold(NO_BOUNDS, join)
        }
        None => bounds_of(views(array)),
    }
}

#[inline(never)]
fn bounds_of(views: &[View]) -> Bounds {
    let [mut lowest, mut highest] = NO_BOUNDS;
    for view in views {
        for (place, &byte) in view.iter().enumerate() {
            lowest[place] = lowest[place].min(byte);
            highest[place] = highest[place].max(byte);
        }
    }
    [lowest, highest]
}

fn join(a: Bounds, b: Bounds) -> Bounds {
    [std::array::from_fn(|at| a[0][at].min(b[0][at])), std::array::from_fn(|at| a[1][at].max(b[1][at]))]
}
