//! Any sort order, over any columns, as one integer a row.

use std::cmp::Ordering;

use ahash::AHashMap;
use arrow::array::{Array, ArrayRef, make_comparator};
use arrow::buffer::BooleanBuffer;
use arrow::compute::SortOptions;
use rayon::prelude::*;

use super::null_rows;
use super::sort::sorted_rows;
use super::text::{Text, look_up, trimmed};
use super::words::Words;
use crate::Result;
use crate::layout::BoundSortKey;
use crate::parallel::{self, SPLIT_ROWS};

/// How often text must repeat, on average, for hashing to pay and its table to take less memory than a sort.
const LEAST_REPEATS: usize = 8;

/// Integers that compare as the rows do, among the rows that they were made from.
pub struct Ordinals {
    /// One for each row.
    pub codes: Vec<u64>,
    /// No code is higher.
    highest: u64,
}

impl Ordinals {
    /// The ordinals of stored arrays under `order`. `None` if that is empty.
    pub(crate) fn of(arrays: &[ArrayRef], order: &[BoundSortKey]) -> Result<Option<Self>> {
        let mut ordinals: Option<Self> = None;
        for sort in order {
            let column = Self::of_array(&arrays[sort.column])?;
            let column = if sort.descending { column.reversed() } else { column };
            ordinals = Some(match ordinals {
                Some(before) => before.then(column),
                None => column,
            });
        }
        Ok(ordinals)
    }

    /// The ordinals of stored arrays, of which there is at least one, each ascending unless it is `descending`.
    pub fn of_sort(arrays: &[ArrayRef], descending: &[bool]) -> Result<Self> {
        let order: Vec<_> =
            (0..).zip(descending).map(|(column, &descending)| BoundSortKey { column, descending }).collect();
        Ok(Self::of(arrays, &order)?.expect("there is an array"))
    }

    /// The ordinals of a key of at least one column, ascending.
    pub fn of_key(key: &[ArrayRef]) -> Result<Self> {
        key[1..].iter().try_fold(Self::of_array(&key[0])?, |before, array| Ok(before.then(Self::of_array(array)?)))
    }

    /// How many bits the codes take.
    pub fn bits(&self) -> u32 {
        u64::BITS - self.highest.leading_zeros()
    }

    fn of_array(array: &dyn Array) -> Result<Self> {
        match Text::of(array) {
            Some(Text::Dictionary { codes, entries, nulls }) if entries.len() <= codes.len() => {
                // One more entry, a blank, stands for null.
                let entry = |index: usize| if index < entries.len() { trimmed(entries.value(index)) } else { b"" };
                let ranks = Self::ranks(entries.len() + 1, |a, b| entry(a).cmp(entry(b)));
                Ok(Self { codes: look_up(codes, nulls, &ranks.codes, 0), ..ranks })
            }
            Some(text) => Ok(Self::of_repeated_text(text, array.len())
                .unwrap_or_else(|| Self::ranks(array.len(), |a, b| text.key(a).cmp(text.key(b))))),
            None => match Words::of(array).and_then(Self::of_words) {
                Some(ordinals) => Ok(ordinals),
                None => Ok(Self::ranks(array.len(), make_comparator(array, array, SortOptions::default())?)),
            },
        }
    }

    /// Finds the distinct values by hashing, and sorts only those. `None` if that would save too little.
    fn of_repeated_text(text: Text<'_>, rows: usize) -> Option<Self> {
        if rows <= SPLIT_ROWS {
            return None;
        }
        let mut codes = vec![0; rows];
        let share = rows.div_ceil(rayon::current_num_threads());
        let number_values = |(part, codes): (usize, &mut [u64])| {
            let (mut numbers, mut values) = (AHashMap::new(), Vec::new());
            for (row, code) in (part * share..).zip(codes) {
                *code = *numbers.entry(text.key(row)).or_insert_with_key(|&value| {
                    values.push(value);
                    values.len() as u64 - 1
                });
                if values.len() > share / LEAST_REPEATS {
                    return None;
                }
            }
            Some(values)
        };
        let parts: Vec<Vec<&[u8]>> =
            codes.par_chunks_mut(share).enumerate().map(number_values).collect::<Option<_>>()?;
        let values = parts.concat();
        let ranks = Self::ranks(values.len(), |a, b| values[a].cmp(values[b]));
        codes.par_chunks_mut(share).enumerate().for_each(|(part, codes)| {
            let own = &ranks.codes[parts[..part].iter().map(Vec::len).sum()..];
            codes.iter_mut().for_each(|code| *code = own[*code as usize]);
        });
        Some(Self { codes, highest: ranks.highest })
    }

    /// `None` if the words span all 64 bits, and so leave no code for null.
    fn of_words(words: Words) -> Option<Self> {
        let (low, high) = words.bounds();
        let first = u64::from(words.nulls.is_some());
        let highest = high.abs_diff(low).checked_add(first)?;
        let mut codes = parallel::map(&words.values, |word| word.wrapping_sub(low) as u64 + first);
        null_rows(words.nulls.as_ref()).for_each(|row| codes[row] = 0);
        Some(Self { codes, highest })
    }

    fn ranks(rows: usize, compare: impl Fn(usize, usize) -> Ordering + Sync) -> Self {
        let mut sorted: Vec<usize> = (0..rows).collect();
        if rows <= SPLIT_ROWS {
            sorted.sort_by(|&a, &b| compare(a, b));
        } else {
            sorted.par_sort_by(|&a, &b| compare(a, b));
        }
        let rises = parallel::bits(rows, |at| at > 0 && compare(sorted[at - 1], sorted[at]).is_ne());
        Self::of_sorted(sorted.into_iter(), &rises)
    }

    /// From the rows in order, and whether each is greater than the one before it.
    fn of_sorted(sorted: impl Iterator<Item = usize>, rises: &BooleanBuffer) -> Self {
        let (mut codes, mut highest) = (vec![0; rises.len()], 0);
        for (row, rise) in sorted.zip(rises) {
            highest += u64::from(rise);
            codes[row] = highest;
        }
        Self { codes, highest }
    }

    /// The same order in codes without gaps, which take at most 32 bits.
    fn dense(self) -> Self {
        let sorted = sorted_rows(&self);
        let codes = parallel::map(&sorted, |row| self.codes[row as usize]);
        let rises = parallel::bits(codes.len(), |at| at > 0 && codes[at - 1] != codes[at]);
        drop((self, codes));
        Self::of_sorted(sorted.into_iter().map(|row| row as usize), &rises)
    }

    fn reversed(self) -> Self {
        Self { codes: parallel::map(&self.codes, |code| self.highest - code), highest: self.highest }
    }

    /// The order by these, and among their ties by `next`.
    fn then(self, next: Self) -> Self {
        if self.bits() + next.bits() > u64::BITS {
            return if self.bits() > next.bits() { self.dense().then(next) } else { self.then(next.dense()) };
        }
        if self.bits() == 0 {
            return next;
        }
        let (major, minor, shift) = (&self.codes, &next.codes, next.bits());
        let codes = parallel::from_fn(major.len(), |row| major[row] << shift | minor[row]);
        Self { codes, highest: self.highest << shift | next.highest }
    }
}

#[cfg(test)]
mod tests {
    use arrow::array::StringViewArray;

    use super::*;

    #[test]
    fn hashing_gives_text_the_ranks_that_sorting_does() {
        let rows = SPLIT_ROWS + 1001;
        let value = |row: usize| match row % 11 {
            0 => None,
            1 => Some(" ".to_owned()),
            blanks => Some(format!("a long value {}{}", row * 7919 % 23 + row / 9000, " ".repeat(blanks % 2))),
        };
        let array = StringViewArray::from_iter((0..rows).map(value));
        let text = Text::Views(&array);
        let sorted = Ordinals::ranks(rows, |a, b| text.key(a).cmp(text.key(b)));
        for threads in [1, 3] {
            let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
            let hashed = pool.install(|| Ordinals::of_repeated_text(text, rows)).unwrap();
            assert!(hashed.codes == sorted.codes && hashed.highest == sorted.highest);
        }
    }
}
