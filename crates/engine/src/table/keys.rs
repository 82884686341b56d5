//! Choosing partitions by their keys.

use std::fmt;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, BinaryArray, Float64Array, Int64Array, StringViewArray, new_null_array};
use serde::{Deserialize, Serialize};

use super::digits::Digits;
use super::spread::Reshape;
use super::{Bucket, Partitions, Run, Table};
use crate::arrays::changes::run_starts;
use crate::arrays::gather::{concat, take_all};
use crate::arrays::hash::{hash_key, hashed_words};
use crate::arrays::numbers::numbers;
use crate::arrays::{cast_strictly, missing_rows, store};
use crate::column::value_type;
use crate::{Batch, Column, Context, Error, Kind, Result};

/// One column's part of a partition key.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum KeyValue {
    /// A missing number, or blank text.
    Missing,
    /// A whole number as a program sees it, so that a date is in days from 1960.
    Integer(i64),
    /// Any other number as a program sees it.
    Number(f64),
    /// A number as it was written, which may have more digits than a double.
    Decimal(String),
    /// Text. For a numeric column it is read as a number, `true`, `false`, or an ISO date or time, and for a binary
    /// column as hexadecimal digits.
    Text(String),
}

impl fmt::Display for KeyValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("."),
            Self::Integer(value) => value.fmt(f),
            Self::Number(value) => value.fmt(f),
            Self::Decimal(digits) => digits.fmt(f),
            Self::Text(text) => write!(f, "\"{text}\""),
        }
    }
}

impl Table {
    /// The partition with this key, as a table with the same layout. It has no rows if there is none.
    pub fn partition(&self, ctx: &Context, key: &[KeyValue]) -> Result<Self> {
        let columns = self.key_columns()?;
        if key.len() != columns.len() {
            return Err(Error::KeyLength { key: self.layout().key.clone(), given: key.len() });
        }
        let wanted = columns.iter().zip(key).map(|(&column, value)| Wanted::new(&self.columns()[column], value));
        let wanted: Vec<Wanted> = wanted.collect::<Result<_>>()?;
        let hash = hash_key(&wanted.iter().map(|part| part.seen.clone()).collect::<Vec<_>>())[0];
        let candidates = ctx.install(|| self.scan(&self.all_columns()).read_hashes(hash..=hash))?;

        let mut found = 0..0;
        for (partition, rows) in candidates.partitions().enumerate() {
            let stored = candidates.batch.columns(columns).into_iter().map(|array| array.slice(rows.start, 1));
            let matches: Vec<bool> =
                wanted.iter().zip(stored).map(|(part, value)| part.is(value)).collect::<Result<_>>()?;
            if !matches.contains(&false) {
                found = partition..partition + 1;
                break;
            }
        }
        Ok(self.with_buckets(0, vec![candidates.slice(found).claimed(ctx)?]))
    }

    /// The table without the partitions in which any part of the key is missing.
    pub fn without_missing_keys(&self, ctx: &Context) -> Result<Self> {
        let columns = self.key_columns()?;
        if self.is_spread() {
            return Ok(self.reshaped(ctx, Reshape::WithoutMissingKeys)?.with_derivation(None));
        }
        let buckets = self.scan(&self.all_columns()).map(ctx, |bucket| {
            let mut missing = vec![false; bucket.partitions().len()];
            for key in bucket.batch.columns(columns) {
                missing_rows(&bucket.first_values(&key)?).set_indices().for_each(|partition| missing[partition] = true);
            }
            if missing.contains(&true) { without_partitions(&bucket, &missing)? } else { bucket }.claimed(ctx)
        })?;
        Ok(self.with_buckets(self.bucket_bits(), buckets))
    }

    pub(crate) fn key_columns(&self) -> Result<&[usize]> {
        Some(&self.0.bound.key[..]).filter(|_| self.layout().is_partitioned()).ok_or(Error::NotPartitioned)
    }

    fn with_buckets(&self, bits: u32, buckets: Vec<Bucket>) -> Self {
        Self::of_runs(self.columns().to_vec(), self.0.bound.clone(), vec![Arc::new(Run::partitioned(bits, buckets))])
    }
}

fn without_partitions(bucket: &Bucket, unwanted: &[bool]) -> Result<Bucket> {
    let (mut rows, mut starts, mut hashes) = (Vec::new(), vec![0], Vec::new());
    for (partition, range) in bucket.partitions().enumerate().filter(|&(partition, _)| !unwanted[partition]) {
        rows.extend(range.start as u32..range.end as u32);
        starts.push(rows.len() as u32);
        hashes.push(bucket.partitions.hashes[partition]);
    }
    let batch = Batch { rows: rows.len(), arrays: take_all(bucket.arrays(), &rows.into())? };
    Ok(Bucket::new(batch, Partitions { starts: starts.into(), hashes: hashes.into() }))
}

/// One part of the key that is looked for, in arrays of one row.
struct Wanted {
    /// The value as a program sees it.
    seen: ArrayRef,
    /// All digits of a number, since a column may tell apart more than a double can.
    exact: Option<Digits>,
}

impl Wanted {
    fn new(column: &Column, value: &KeyValue) -> Result<Self> {
        let data_type = value_type(&column.data_type);
        let invalid =
            || Error::KeyValue { name: column.name.clone(), value: value.to_string(), data_type: data_type.clone() };
        let text = |text: &str| -> ArrayRef { Arc::new(StringViewArray::from(vec![text])) };
        let seen = |seen: ArrayRef| Ok(Self { seen, exact: None });
        match (column.kind(), value) {
            (Kind::Text, KeyValue::Missing) => seen(text("")),
            (Kind::Text, KeyValue::Text(value)) => seen(text(value)),
            (_, KeyValue::Missing) => seen(store(new_null_array(data_type, 1))?),
            (Kind::Number, &KeyValue::Integer(value)) => {
                Ok(Self { seen: Arc::new(Int64Array::from(vec![value])), exact: Digits::parse(&value.to_string()) })
            }
            // Nobody can type the double that a shorter float stands for.
            (Kind::Number, &KeyValue::Number(value)) if data_type.is_floating() => {
                seen(cast_strictly(&Float64Array::from(vec![value]), data_type)?)
            }
            (Kind::Number, &KeyValue::Number(value)) => {
                let digits = if value.fract() == 0.0 { format!("{value:.0}") } else { value.to_string() };
                Ok(Self { seen: Arc::new(Float64Array::from(vec![value])), exact: Digits::parse(&digits) })
            }
            (Kind::Number, KeyValue::Text(value) | KeyValue::Decimal(value)) => {
                let Some(number) = parse_number(value.trim()) else {
                    let seen = cast_strictly(&text(value.trim()), data_type).map_err(|_| invalid())?;
                    return Ok(Self { exact: Digits::of_first(&seen), seen });
                };
                let exact = Digits::parse(value.trim()).filter(|_| !data_type.is_floating());
                let number = exact.as_ref().and_then(Digits::to_i64).map_or(number, KeyValue::Integer);
                Ok(Self { exact, ..Self::new(column, &number)? })
            }
            (Kind::Binary, KeyValue::Text(value)) => {
                let bytes = parse_hexadecimal(value).ok_or_else(invalid)?;
                seen(cast_strictly(&BinaryArray::from(vec![&bytes[..]]), data_type).map_err(|_| invalid())?)
            }
            (Kind::Other, KeyValue::Text(value)) => {
                seen(cast_strictly(&text(value), data_type).map_err(|_| invalid())?)
            }
            _ => Err(invalid()),
        }
    }

    /// Whether a stored array of one row holds this value.
    fn is(&self, stored: ArrayRef) -> Result<bool> {
        if Kind::of(stored.data_type()) != Kind::Number {
            return Ok(run_starts(&[concat(vec![self.seen.clone(), stored])?])?.len() == 2);
        }
        let identity = |array: &ArrayRef| {
            let number = numbers(array)[0];
            (maser_missing::sort_key(number), (!number.is_nan()).then(|| hashed_words(array).values[0]))
        };
        let digits = self.exact.as_ref().zip(Digits::of_first(&stored));
        Ok(identity(&self.seen) == identity(&stored) && digits.is_none_or(|(wanted, found)| *wanted == found))
    }
}

fn parse_number(text: &str) -> Option<KeyValue> {
    if matches!(text, "" | ".") {
        return Some(KeyValue::Missing);
    }
    if let Some(special) = text.strip_prefix('.').and_then(|tag| maser_missing::with_tag(tag.parse().ok()?)) {
        return Some(KeyValue::Number(special));
    }
    text.parse().map(KeyValue::Integer).or_else(|_| text.parse().map(KeyValue::Number)).ok()
}

/// Bytes as they are printed. The hyphens of a UUID may stand between them.
fn parse_hexadecimal(text: &str) -> Option<Vec<u8>> {
    let digits: Vec<u32> =
        text.chars().filter(|&digit| digit != '-').map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let (pairs, []) = digits.as_chunks::<2>() else { return None };
    Some(pairs.iter().map(|[high, low]| (high * 16 + low) as u8).collect())
}
