//! Giving the distinct values of one column the codes 0, 1, 2...

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering};

use ahash::AHashMap;
use arrow::array::{Array, ArrayRef, StringArray, new_null_array};
use arrow::compute::interleave;
use rayon::prelude::*;

use super::FEW_GROUPS;
use crate::Result;
use crate::arrays::dictionary::{from_codes, unify_if_few};
use crate::arrays::text::{Text, look_up, trimmed};
use crate::arrays::words::{NO_BOUNDS, Words, join_bounds};
use crate::arrays::{null_rows, store};

/// The widest range of words that is coded through an array.
const MAX_RANGE: usize = 1 << 20;

/// The most distinct words that are coded through a hash table.
const MAX_SCATTERED: usize = 1 << 17;

/// One column's distinct values. Null, if it occurs, has the code 0.
pub(super) struct Domain {
    pub slices: Vec<ArrayRef>,
    coding: Coding,
    /// The value of each code.
    pub values: ArrayRef,
}

enum Coding {
    /// The code of each entry of the dictionary that the slices share.
    Entries(Vec<u32>),
    /// The code of each word from `low` up.
    Range {
        low: i64,
        codes: Vec<u32>,
    },
    Scattered(AHashMap<i64, u32>),
}

/// A slice and a row in it.
type Place = (usize, usize);

impl Domain {
    /// `None` if there are no values, more than `limit`, or values of a type that has no cheap code.
    pub fn find(mut slices: Vec<ArrayRef>, rows: usize, limit: usize) -> Result<Option<Self>> {
        unify_if_few(&mut slices)?;
        let Some(first) = slices.first() else { return Ok(None) };
        let has_nulls = slices.iter().any(|array| array.logical_null_count() > 0);
        let found = match Text::of(first) {
            Some(Text::Dictionary { entries, .. }) => {
                Some(code_entries(entries, &used_entries(&slices, entries.len()), has_nulls))
            }
            _ if Words::of(&first.slice(0, 0)).is_some() => code_words(&slices, rows, limit)?,
            _ => None,
        };
        Ok(found.filter(|(_, values)| values.len() <= limit).map(|(coding, values)| Self { slices, coding, values }))
    }

    pub fn codes(&self, slice: usize) -> Vec<u32> {
        let array = &self.slices[slice];
        match (&self.coding, Text::of(array)) {
            (Coding::Entries(by_entry), Some(Text::Dictionary { codes, nulls, .. })) => {
                look_up(codes, nulls, by_entry, 0)
            }
            (Coding::Entries(_), _) => unreachable!("the slices share a dictionary"),
            // The word under a null may lie outside the range.
            (Coding::Range { low, codes }, _) => {
                code_each_word(array, |word| codes.get(word.wrapping_sub(*low) as usize).copied().unwrap_or(0))
            }
            (Coding::Scattered(codes), _) => code_each_word(array, |word| codes.get(&word).copied().unwrap_or(0)),
        }
    }
}

fn code_each_word(array: &ArrayRef, code: impl Fn(i64) -> u32) -> Vec<u32> {
    let Words { values, nulls } = words(array);
    let mut codes: Vec<u32> = values.iter().map(|&word| code(word)).collect();
    null_rows(nulls.as_ref()).for_each(|row| codes[row] = 0);
    codes
}

fn words(array: &ArrayRef) -> Words {
    Words::of(array).expect("the type has words")
}

/// Which entries of the slices' one dictionary some row has. Mostly the first few slices have them all.
fn used_entries(slices: &[ArrayRef], entries: usize) -> Vec<usize> {
    let (used, unused): (Vec<AtomicBool>, _) =
        ((0..entries).map(|_| false.into()).collect(), AtomicUsize::new(entries));
    slices.par_iter().filter(|_| unused.load(Ordering::Relaxed) > 0).for_each(|array| {
        let Some(Text::Dictionary { codes, nulls, .. }) = Text::of(array) else { return };
        let mark = |code: u16| {
            let used = &used[usize::from(code)];
            if !used.load(Ordering::Relaxed) && !used.swap(true, Ordering::Relaxed) {
                unused.fetch_sub(1, Ordering::Relaxed);
            }
        };
        match nulls {
            Some(nulls) => nulls.valid_indices().for_each(|row| mark(codes[row])),
            None => codes.iter().copied().for_each(mark),
        }
    });
    (0..entries).filter(|&entry| used[entry].load(Ordering::Relaxed)).collect()
}

/// Codes for a sorted dictionary, in which entries that differ only in trailing blanks are neighbours.
fn code_entries(entries: &StringArray, used: &[usize], has_nulls: bool) -> (Coding, ArrayRef) {
    let text = |entry: usize| trimmed(entries.value(entry));
    let null_apart = has_nulls && used.first().is_none_or(|&entry| !text(entry).is_empty());
    let mut firsts: Vec<u16> = if null_apart { vec![0] } else { vec![] };
    let mut codes = vec![0; entries.len()];
    for alike in used.chunk_by(|&a, &b| text(a) == text(b)) {
        alike.iter().for_each(|&entry| codes[entry] = firsts.len() as u32);
        firsts.push(alike[0] as u16);
    }
    let nulls = null_apart.then(|| (0..firsts.len()).map(|code| code > 0).collect());
    (Coding::Entries(codes), from_codes(firsts, nulls, std::sync::Arc::new(entries.clone())))
}

fn code_words(slices: &[ArrayRef], rows: usize, limit: usize) -> Result<Option<(Coding, ArrayRef)>> {
    let survey = |array: &ArrayRef| {
        let words = words(array);
        (words.bounds(), words.nulls.is_some())
    };
    let (mut bounds, has_nulls) =
        slices.par_iter().map(survey).reduce(|| (NO_BOUNDS, false), |a, b| (join_bounds(a.0, b.0), a.1 || b.1));
    let first_code = u32::from(has_nulls);

    let is_near = |(low, high): (i64, i64)| high.abs_diff(low) < MAX_RANGE.min(rows.saturating_add(FEW_GROUPS)) as u64;
    if has_nulls && !is_near(bounds) {
        bounds = slices.par_iter().map(exact_bounds).reduce(|| NO_BOUNDS, join_bounds);
    }

    let (coding, places): (Coding, Vec<Place>) = if is_near(bounds) {
        let (low, high) = bounds;
        let seen = places_in_range(slices, low, high);
        let mut next = first_code;
        let code = |place: &Option<Place>| {
            next += u32::from(place.is_some());
            next.saturating_sub(1)
        };
        let codes = seen.iter().map(code).collect();
        (Coding::Range { low, codes }, seen.into_iter().flatten().collect())
    } else {
        let Some(seen) = scattered_places(slices, limit.min(MAX_SCATTERED)) else { return Ok(None) };
        let codes = seen.iter().map(|&(word, _)| word).zip(first_code..).collect();
        (Coding::Scattered(codes), seen.into_iter().map(|(_, place)| place).collect())
    };

    let null = new_null_array(slices[0].data_type(), 1);
    let arrays: Vec<&dyn Array> = slices.iter().chain([&null]).map(AsRef::as_ref).collect();
    let places: Vec<Place> = has_nulls.then_some((slices.len(), 0)).into_iter().chain(places).collect();
    Ok(Some((coding, store(interleave(&arrays, &places)?)?)))
}

/// The bounds of the words that are not null.
fn exact_bounds(array: &ArrayRef) -> (i64, i64) {
    let mut bounds = NO_BOUNDS;
    for_each_word(array, |word, _| bounds = join_bounds(bounds, (word, word)));
    bounds
}

/// Calls `visit` with each word that is not null, and its row.
#[inline]
fn for_each_word(array: &ArrayRef, mut visit: impl FnMut(i64, usize)) {
    let Words { values, nulls } = words(array);
    match nulls {
        Some(nulls) => nulls.valid_indices().for_each(|row| visit(values[row], row)),
        None => values.iter().enumerate().for_each(|(row, &word)| visit(word, row)),
    }
}

/// For each word from `low` to `high`, the first place where it occurs.
fn places_in_range(slices: &[ArrayRef], low: i64, high: i64) -> Vec<Option<Place>> {
    let firsts: Vec<AtomicU64> = (low..=high).map(|_| AtomicU64::new(u64::MAX)).collect();
    slices.par_iter().enumerate().for_each(|(slice, array)| {
        for_each_word(array, |word, row| {
            let (first, place) = (&firsts[word.wrapping_sub(low) as usize], (slice as u64) << 32 | row as u64);
            if place < first.load(Ordering::Relaxed) {
                first.fetch_min(place, Ordering::Relaxed);
            }
        });
    });
    let place = |first: u64| (first != u64::MAX).then_some(((first >> 32) as usize, first as u32 as usize));
    firsts.into_iter().map(AtomicU64::into_inner).map(place).collect()
}

/// The distinct words in ascending order, each with the first place where it occurs. `None` if there are over `limit`.
fn scattered_places(slices: &[ArrayRef], limit: usize) -> Option<Vec<(i64, Place)>> {
    let share = slices.len().div_ceil(rayon::current_num_threads());
    let of_share = |(number, arrays): (usize, &[ArrayRef])| {
        let mut seen = AHashMap::new();
        for (slice, array) in (number * share..).zip(arrays) {
            for_each_word(array, |word, row| {
                seen.entry(word).or_insert((slice, row));
            });
            if seen.len() > limit {
                return None;
            }
        }
        Some(seen)
    };
    let shares: Vec<AHashMap<i64, Place>> =
        slices.par_chunks(share).enumerate().map(of_share).collect::<Option<_>>()?;
    let mut seen: Vec<(i64, Place)> = shares.into_iter().flatten().collect();
    seen.sort_unstable();
    seen.dedup_by_key(|&mut (word, _)| word);
    (seen.len() <= limit).then_some(seen)
}
