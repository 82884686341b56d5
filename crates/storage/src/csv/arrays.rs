//! Fields into arrays.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray, Float64Array, Int64Array, NullArray, NullBufferBuilder, StringViewBuilder};
use arrow::compute::cast;
use arrow::datatypes::{DataType, TimeUnit};
use maser_engine::kernels::{doubles, numbers};

use super::moment::{Moment, SECOND, time_of_day};
use super::number;
use super::records::Field;
use super::shape::{Shape, boolean, is_missing};
use super::types::Reading;
use crate::ColumnType;

/// One column of one piece.
pub(super) struct Builder {
    reading: Reading,
    texts: StringViewBuilder,
    /// Every other type, as the 64 bits of an integer or a double.
    words: Vec<i64>,
    nulls: NullBufferBuilder,
    /// The special missing values, with their rows.
    tags: Vec<(usize, f64)>,
}

impl Builder {
    pub fn new(reading: Reading, rows: usize) -> Self {
        let (texts, words) = if reading.kind == Some(ColumnType::Text) { (rows, 0) } else { (0, rows) };
        let (texts, words) = (StringViewBuilder::with_capacity(texts), Vec::with_capacity(words));
        Self { reading, texts, words, nulls: NullBufferBuilder::new(rows), tags: Vec::new() }
    }

    /// Adds a value, or a missing one. `None` if it is not of the column's type.
    #[inline]
    pub fn push(&mut self, field: Option<&Field>) -> Option<()> {
        if self.reading.kind == Some(ColumnType::Text) {
            self.texts.append_option(field.filter(|field| !field.is_absent()).map(Field::value));
            return Some(());
        }
        let text = field.map_or("", |field| field.text.trim_ascii());
        let word = self.parse(text);
        if word.is_none() && !is_missing(text) {
            self.tags.push((self.words.len(), number::special_missing(text)?));
        }
        self.words.push(word.unwrap_or(0));
        self.nulls.append(word.is_some());
        Some(())
    }

    #[inline]
    fn parse(&self, text: &str) -> Option<i64> {
        let Reading { kind, mark, calendar, is_month_first, traits } = self.reading;
        let tick = if self.reading.unit() == TimeUnit::Nanosecond { 1 } else { 1000 };
        match kind? {
            ColumnType::Integer => number::integer(text, mark),
            ColumnType::Number => {
                number::double(text, mark).or_else(|| boolean(text).map(f64::from)).map(|value| value.to_bits() as i64)
            }
            ColumnType::Boolean => {
                boolean(text).map(i64::from).or_else(|| text.parse().ok().filter(|bit| matches!(bit, 0 | 1)))
            }
            ColumnType::Time => time_of_day(text).map(|time| time / tick),
            kind => {
                let moment = Moment::parse(text, calendar).or_else(|| Moment::compact(text))?;
                let (days, time) = (i64::from(moment.days[usize::from(is_month_first)]?), moment.time.unwrap_or(0));
                if kind == ColumnType::Date {
                    return (time == 0).then_some(days);
                }
                let offset = if traits.has(Shape::ZONED) { moment.offset? } else { 0 };
                (days * 86_400 - offset).checked_mul(SECOND / tick)?.checked_add(time / tick)
            }
        }
    }

    pub fn finish(mut self) -> ArrayRef {
        let (rows, nulls) = (self.words.len(), self.nulls.finish());
        let integers = Int64Array::new(self.words.into(), nulls.clone());
        let array: ArrayRef = match self.reading.data_type() {
            DataType::Null => Arc::new(NullArray::new(rows)),
            DataType::Utf8 => Arc::new(self.texts.finish()),
            DataType::Boolean => Arc::new(BooleanArray::from_unary(&integers, |bit| bit == 1)),
            DataType::Float64 => {
                let double =
                    |bits: Option<i64>| bits.map_or(maser_missing::MISSING, |bits| f64::from_bits(bits as u64));
                Arc::new(Float64Array::new(integers.iter().map(double).collect(), nulls))
            }
            other => cast(&integers, &other).expect("an integer counts days or ticks"),
        };
        if !self.reading.has_tags() {
            return array;
        }
        let mut values = numbers(&array).to_vec();
        self.tags.into_iter().for_each(|(row, tag)| values[row] = tag);
        doubles(values)
    }
}
