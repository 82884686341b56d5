//! Finding the one row of a table that has a key. Keys are equal as programs see them, whatever their types,
//! except that two timestamps, or a decimal and an integer or another decimal, are compared with all their digits.

use ahash::AHashMap;
use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, i256};
use maser_missing::sort_key;

use super::numbers::{EXACT_LIMIT, decimals, numbers, whole_number};
use super::text::{Text, look_up, trimmed};
use super::{null_rows, raw_values};
use crate::Kind;

/// The code of a value that the table lacks.
const ABSENT: u32 = u32::MAX;

/// The rows of a table by their keys.
pub struct KeyIndex<'a> {
    /// For each key column, a code for each of its values.
    columns: Vec<Codes<'a>>,
    /// For each key column after the first, a code for each pair of its own code and that of the columns before it.
    pairs: Vec<AHashMap<(u32, u32), u32>>,
}

enum Codes<'a> {
    Numbers(AHashMap<(i64, i64), u32>),
    /// By their digits, with this many decimals.
    Digits(AHashMap<i256, u32>, i8),
    Text(AHashMap<&'a [u8], u32>),
    Bytes(AHashMap<Option<&'a [u8]>, u32>),
}

impl<'a> KeyIndex<'a> {
    /// The memory that an index may take for each value of a key column.
    pub const BYTES_PER_VALUE: usize = 128;

    /// Indexes stored arrays of numbers, text or bytes, each for finding values of the type beside it. Fails with the first
    /// row that repeats a key.
    pub fn new(key: &[(&'a ArrayRef, &DataType)]) -> Result<Self, usize> {
        let (mut index, mut so_far) = (Self { columns: Vec::new(), pairs: Vec::new() }, Vec::new());
        for &(array, sought) in key {
            let (codes, own) = match (Text::of(array), common_scale(array.data_type(), sought)) {
                (Some(text), _) => {
                    let (codes, own) = numbered((0..array.len()).map(|row| text.key(row)));
                    (Codes::Text(codes), own)
                }
                (None, Some(scale)) => {
                    let (codes, own) = numbered(digits(array, scale).into_iter());
                    (Codes::Digits(codes, scale), own)
                }
                (None, None) if Kind::of(array.data_type()) == Kind::Binary => {
                    let (codes, own) = numbered(bytes(array));
                    (Codes::Bytes(codes), own)
                }
                (None, None) => {
                    let (codes, own) = numbered(exact_numbers(array));
                    (Codes::Numbers(codes), own)
                }
            };
            so_far = if index.columns.is_empty() {
                own
            } else {
                let (pairs, combined) = numbered(so_far.into_iter().zip(own));
                index.pairs.push(pairs);
                combined
            };
            index.columns.push(codes);
        }
        // Codes count up from 0, so where all keys differ, each is its row.
        so_far.iter().zip(0..).position(|(&code, row)| code != row).map_or(Ok(index), Err)
    }

    /// For each row of `key` the table's row, or `otherwise` if there is none.
    pub fn rows(&self, key: &[ArrayRef], otherwise: u32) -> Vec<u32> {
        let mut rows = self.columns[0].of(&key[0]);
        for ((codes, pairs), array) in self.columns[1..].iter().zip(&self.pairs).zip(&key[1..]) {
            rows = found(rows.into_iter().zip(codes.of(array)), |pair| pairs.get(pair));
        }
        rows.iter_mut().for_each(|row| *row = otherwise.min(*row));
        rows
    }
}

impl Codes<'_> {
    fn of(&self, array: &ArrayRef) -> Vec<u32> {
        match (self, Text::of(array)) {
            (Self::Text(known), Some(Text::Dictionary { codes, entries, nulls })) => {
                let code = |text: &[u8]| known.get(text).copied().unwrap_or(ABSENT);
                let by_entry: Vec<u32> = entries.iter().flatten().map(|entry| code(trimmed(entry))).collect();
                look_up(codes, nulls, &by_entry, code(b""))
            }
            (Self::Text(known), Some(text)) => found((0..array.len()).map(|row| text.key(row)), |&key| known.get(key)),
            (Self::Numbers(known), None) => found(exact_numbers(array), |number| known.get(number)),
            (Self::Digits(known, scale), None) => found(digits(array, *scale).into_iter(), |digits| known.get(digits)),
            (Self::Bytes(known), None) => found(bytes(array), |bytes| known.get(bytes)),
            _ => unreachable!("both keys are of one kind"),
        }
    }
}

/// Pairs that are equal, and ordered, as the numbers of a stored array are, whatever its type: the nearest double, in
/// which each missing value is a value like any other, and what a long integer has beyond that.
pub fn exact_numbers(array: &dyn Array) -> impl Iterator<Item = (i64, i64)> {
    let nearest = numbers(array);
    (0..array.len()).map(move |row| {
        let whole = (nearest[row].abs() >= EXACT_LIMIT as f64).then(|| whole_number(array, row)).flatten();
        (sort_key(nearest[row]), whole.map_or(0, |whole| whole.wrapping_sub(nearest[row] as i128) as i64))
    })
}

fn bytes(array: &dyn Array) -> impl Iterator<Item = Option<&[u8]>> {
    let value = move |row: usize| match array.data_type() {
        DataType::Binary => array.as_binary::<i32>().value(row),
        DataType::LargeBinary => array.as_binary::<i64>().value(row),
        DataType::BinaryView => array.as_binary_view().value(row),
        _ => array.as_fixed_size_binary().value(row),
    };
    (0..array.len()).map(move |row| array.is_valid(row).then(|| value(row)))
}

/// The decimals of a type that may have more digits than a double.
fn scale_of(data_type: &DataType) -> Option<i8> {
    use DataType::*;
    match *data_type {
        Timestamp(unit, _) | Duration(unit) => Some(decimals(unit)),
        Decimal32(_, scale) | Decimal64(_, scale) | Decimal128(_, scale) | Decimal256(_, scale) => Some(scale),
        _ => None,
    }
}

/// Whether a type has decimals that differ and yet have the same nearest double.
pub fn has_long_decimals(data_type: &DataType) -> bool {
    use DataType::*;
    let (Decimal32(digits, scale) | Decimal64(digits, scale) | Decimal128(digits, scale) | Decimal256(digits, scale)) =
        *data_type
    else {
        return false;
    };
    u32::from(digits) + u32::from(scale.min(0).unsigned_abs()) > f64::DIGITS
}

/// The scale at which the [`digits`] of some types compare, if all are of integers or decimals, and doubles would not do.
pub fn exact_scale(types: &[&DataType]) -> Option<i8> {
    let scale = |own: &DataType| if own.is_integer() { Some(0) } else { scale_of(own).filter(|_| own.is_decimal()) };
    let largest = types.iter().try_fold(0, |largest: i8, own| Some(largest.max(scale(own)?)));
    largest.filter(|_| types.iter().any(|own| has_long_decimals(own)))
}

/// The decimals that hold the values of both types, if they have a scale and count from the same zero.
fn common_scale(a: &DataType, b: &DataType) -> Option<i8> {
    let [a_is_instant, b_is_instant] = [a, b].map(|side| matches!(side, DataType::Timestamp(..)));
    exact_scale(&[a, b]).or_else(|| Some(scale_of(a)?.max(scale_of(b)?)).filter(|_| a_is_instant == b_is_instant))
}

/// The digits of each value at `scale`, which is no less than its own. Missing is [`i256::MIN`], below any decimal.
///
/// # Panics
/// If the array is not of integers, decimals, timestamps or durations.
pub fn digits(array: &ArrayRef, scale: i8) -> Vec<i256> {
    if array.data_type().is_integer() {
        return digits(&cast(array, &DataType::Decimal128(20, 0)).expect("no integer has more digits"), scale);
    }
    let own = scale_of(array.data_type()).expect("both sides have a scale");
    let mut digits: Vec<i256> = match array.data_type().primitive_width() {
        Some(4) => raw_values::<i32>(array).iter().map(|&value| i256::from_i128(value.into())).collect(),
        Some(8) => raw_values::<i64>(array).iter().map(|&value| i256::from_i128(value.into())).collect(),
        Some(16) => raw_values::<i128>(array).iter().copied().map(i256::from_i128).collect(),
        _ => raw_values::<i256>(array).to_vec(),
    };
    if own < scale {
        let factor = i256::from_i128(10).checked_pow(scale.abs_diff(own).into()).unwrap_or(i256::MAX);
        // What overflows is beyond every value of the other side.
        let beyond = |value: i256| i256::MAX.wrapping_mul(value.signum());
        digits.iter_mut().for_each(|value| *value = value.checked_mul(factor).unwrap_or_else(|| beyond(*value)));
    }
    null_rows(array.nulls()).for_each(|row| digits[row] = i256::MIN);
    digits
}

/// A code for each distinct value, in the order in which they come, and the code of each value.
fn numbered<T: Eq + std::hash::Hash>(values: impl Iterator<Item = T>) -> (AHashMap<T, u32>, Vec<u32>) {
    let mut codes = AHashMap::with_capacity(values.size_hint().0);
    let own = values.map(|value| {
        let next = codes.len() as u32;
        *codes.entry(value).or_insert(next)
    });
    let own = own.collect();
    (codes, own)
}

/// The code of each value. A run of equal ones, as a partition's key is, takes one look.
fn found<'a, T: PartialEq>(values: impl Iterator<Item = T>, find: impl Fn(&T) -> Option<&'a u32>) -> Vec<u32> {
    let mut last = None;
    let code = |value: T| match &last {
        Some((before, code)) if *before == value => *code,
        _ => {
            let code = find(&value).copied().unwrap_or(ABSENT);
            last = Some((value, code));
            code
        }
    };
    values.map(code).collect()
}
