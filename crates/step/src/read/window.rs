//! Rows as the compiled code reads them.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, StringViewArray, new_null_array};
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::{DataType, Float64Type, Int64Type, UInt64Type};
use maser_engine::kernels::{Intake, Text, claimed, concat, doubles, look_up, numbers, take, trimmed};
use maser_engine::{Batch, Bucket, Column, Context, Kind, Reservation};
use maser_syntax::tree::step::ReadKind;

use super::combine::{Mix, NO_ROW};
use super::{Reading, column_of, order};
use crate::Result;
use crate::frame::{Frame, reading, split_integer};
use crate::ir::{Feed, Length, Supply, Type};

/// Consecutive reads of one statement.
pub struct Window {
    /// The statement's columns, as they would be if the program assigned none.
    pub batch: Batch,
    /// How many reads come before it, where that is known.
    pub reads_before: Option<usize>,
    /// For each row and for the end, the first BY variable that differs from the row before; empty without BY.
    pub levels: ScalarBuffer<u8>,
    /// The bucket that has just these rows, if there is one.
    pub(super) bucket: Option<Bucket>,
    feeds: Vec<Supplied>,
    _feeds_memory: Reservation,
}

/// One feed's arrays. Those that it does not need are empty.
#[derive(Default)]
struct Supplied {
    numbers: Option<ScalarBuffer<f64>>,
    remainders: Vec<f64>,
    texts: Vec<TextItem>,
    /// What `texts` point into.
    _text_array: Option<ArrayRef>,
    reloads: Vec<u8>,
}

/// An address, then a word with the length in its low half and the width in its high one.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct TextItem(u64, u64);

impl Window {
    pub(super) fn new(
        ctx: &Context,
        reading: &Reading<'_>,
        mix: &Mix,
        levels: Option<ScalarBuffer<u8>>,
        reads_before: Option<usize>,
    ) -> Result<Self> {
        let (reader, rows) = (reading.reader, mix.rows());
        let feeds_memory = ctx.budget().reserve(rows * reader.feeds.len() * size_of::<TextItem>())?;
        let mut gatherer = Gatherer { reading, mix, picks: HashMap::new() };
        let arrays = (0..reader.columns.len()).map(|column| gatherer.column(column)).collect::<Result<_>>()?;
        let batch = Batch { rows, arrays };
        let batch = if reading.may_copy() { claimed(ctx, batch)? } else { batch };
        let levels = match levels {
            None if reader.by.is_some() => order::levels(&batch.arrays[..reading.keys()], rows)?.into(),
            given => given.unwrap_or_else(|| Vec::new().into()),
        };
        let feeds = reader.feeds.iter().map(|feed| gatherer.supply(feed, &batch)).collect::<Result<_>>()?;
        Ok(Self { batch, reads_before, levels, bucket: None, feeds, _feeds_memory: feeds_memory })
    }

    /// Some rows of the column at this position.
    pub fn take(&self, column: usize, rows: &ScalarBuffer<u32>) -> Result<ArrayRef> {
        let array = &self.batch.arrays[column];
        Ok(self.bucket.as_ref().map_or_else(|| take(array, rows), |bucket| bucket.take(array, rows))?)
    }

    /// Whether the compiled code gets an integer that no double holds.
    pub fn has_remainders(&self) -> bool {
        let any = |feed: &Supplied| feed.remainders.iter().fold(0, |any, remainder| any | remainder.to_bits()) != 0;
        self.feeds.iter().any(any)
    }

    /// Points the statement's words, from `base` on, at this window, which must then outlive their use.
    pub fn install(&self, frame: &Frame<'_>, base: usize, is_last: bool) {
        frame.set_word(base + reading::ROWS, self.batch.rows as u64);
        frame.set_word(base + reading::LAST_ROW, if is_last { self.batch.rows as u64 - 1 } else { u64::MAX });
        frame.set_address(base + reading::LEVELS, self.levels.as_ptr());
        for (number, feed) in self.feeds.iter().enumerate() {
            let words = base + reading::feed(number);
            match &feed.numbers {
                Some(numbers) => frame.set_address(words + reading::VALUES, numbers.as_ptr()),
                None => frame.set_address(words + reading::VALUES, feed.texts.as_ptr()),
            }
            frame.set_address(words + reading::REMAINDERS, feed.remainders.as_ptr());
            frame.set_address(words + reading::RELOADS, feed.reloads.as_ptr());
        }
    }
}

/// Missing values of a column, in stored form.
pub fn missing_values(column: &Column, rows: usize) -> Result<ArrayRef> {
    let nulls = Batch { rows, arrays: vec![new_null_array(&column.data_type, rows)] };
    Ok(Intake::new(std::slice::from_ref(column)).store(nulls)?.arrays.remove(0))
}

/// The rows `picks` of some stored arrays end to end, with [`NO_ROW`] for missing. A whole array is not copied.
pub fn pick(column: &Column, mut arrays: Vec<ArrayRef>, picks: &ScalarBuffer<u32>) -> Result<ArrayRef> {
    let rows = arrays.iter().map(|array| array.len()).sum::<usize>() as u32;
    if rows == 0 {
        return missing_values(column, picks.len());
    }
    arrays.retain(|array| !array.is_empty());
    if !picks.contains(&NO_ROW) {
        let whole = concat(arrays)?;
        return Ok(if is_identity(picks, whole.len()) { whole } else { take(&whole, picks)? });
    }
    arrays.push(missing_values(column, 1)?);
    Ok(take(&concat(arrays)?, &picks.iter().map(|&pick| pick.min(rows)).collect())?)
}

pub fn is_identity(picks: &[u32], rows: usize) -> bool {
    picks.len() == rows && picks.iter().zip(0..).fold(true, |same, (&pick, row)| same & (pick == row))
}

/// Makes a mix's columns. Those that the same tables have share their picks.
struct Gatherer<'a> {
    reading: &'a Reading<'a>,
    mix: &'a Mix,
    picks: HashMap<Vec<Option<u32>>, ScalarBuffer<u32>>,
}

impl Gatherer<'_> {
    /// For each batch, the array that it has for a column of the window.
    fn providers(&self, column: usize) -> Vec<Option<&ArrayRef>> {
        let position = |table: usize| self.reading.inputs[table].positions.binary_search(&column).ok();
        self.mix.batches.iter().map(|(table, batch)| position(*table).map(|at| &batch.arrays[at])).collect()
    }

    fn picks_of(&mut self, provides: impl Iterator<Item = bool>) -> ScalarBuffer<u32> {
        let offsets = self.offsets(provides);
        self.picks.entry(offsets).or_insert_with_key(|offsets| self.mix.picks(offsets, |_| true).into()).clone()
    }

    fn offsets(&self, provides: impl Iterator<Item = bool>) -> Vec<Option<u32>> {
        let mut end = 0;
        let offset = |((_, batch), provides): (&(usize, Batch), bool)| {
            end += if provides { batch.rows as u32 } else { 0 };
            provides.then(|| end - batch.rows as u32)
        };
        self.mix.batches.iter().zip(provides).map(offset).collect()
    }

    fn column_picks(&mut self, column: usize) -> ScalarBuffer<u32> {
        let providers: Vec<Option<ArrayRef>> = self.providers(column).into_iter().map(|array| array.cloned()).collect();
        let (ReadKind::Update(true), [master, Some(changes)]) = (self.reading.reader.kind, &providers[..]) else {
            return self.picks_of(providers.iter().map(Option::is_some));
        };
        let (offsets, applies) = (self.offsets([master.is_some(), true].into_iter()), are_changes(changes));
        let first_change = offsets[1].unwrap_or(0);
        self.mix
            .picks(&offsets, |row| {
                row < first_change || column < self.reading.keys() || applies[(row - first_change) as usize]
            })
            .into()
    }

    fn column(&mut self, column: usize) -> Result<ArrayRef> {
        let described = &column_of(self.reading.program, self.reading.reader.columns[column]).1;
        let arrays: Vec<ArrayRef> = self.providers(column).into_iter().flatten().cloned().collect();
        if self.mix.batches.len() == 1 {
            return arrays.into_iter().next().map_or_else(|| missing_values(described, self.mix.rows()), Ok);
        }
        let array = pick(described, arrays, &self.column_picks(column))?;
        Ok(match (self.reading.reader.kind, array.as_primitive_opt::<Float64Type>()) {
            // A transaction's `._` makes a value missing.
            (ReadKind::Update(true), Some(values)) if array.null_count() > 0 => doubles(
                values
                    .values()
                    .iter()
                    .map(|&value| if maser_missing::tag(value) == Some('_') { f64::NAN } else { value })
                    .collect(),
            ),
            _ => array,
        })
    }

    fn supply(&mut self, feed: &Feed, batch: &Batch) -> Result<Supplied> {
        let mix = self.mix;
        let presence =
            |this: &mut Self, wanted: usize| this.picks_of(mix.batches.iter().map(|(table, _)| *table == wanted));
        let array: ArrayRef = match feed.supply {
            Supply::Column(column) => batch.arrays[column].clone(),
            Supply::Presence(table) => {
                doubles(presence(self, table).iter().map(|&pick| f64::from(pick != NO_ROW)).collect())
            }
            Supply::TableName => {
                let names = mix.batches.iter().map(|(table, _)| self.reading.inputs[*table].source.name());
                let names: ArrayRef = Arc::new(StringViewArray::from_iter_values(names));
                take(&names, &mix.first_tables().into())?
            }
            Supply::RowNumber => doubles(
                mix.segment_lengths().flat_map(|reads| 1..=reads).map(|row| (mix.first_row + row) as f64).collect(),
            ),
            Supply::Updated => doubles(
                mix.segment_lengths().flat_map(|reads| (1..=reads).map(move |read| f64::from(read == reads))).collect(),
            ),
        };
        let reloads = match feed.supply {
            Supply::Column(column) if feed.conditional => mix.reloads(&self.column_picks(column)),
            Supply::Presence(table) if feed.conditional => mix.reloads(&presence(self, table)),
            _ => Vec::new(),
        };
        let variable = &self.reading.program.variables[feed.variable];
        Ok(match variable.ty {
            Some(Type::Text(length)) => {
                Supplied { texts: text_items(&array, length), _text_array: Some(array), reloads, ..Supplied::default() }
            }
            _ => {
                let remainders = if variable.usage.exactness.wide { remainders(&array) } else { Vec::new() };
                Supplied { numbers: Some(numbers(&array)), remainders, reloads, ..Supplied::default() }
            }
        })
    }
}

/// Whether each value of a transaction changes the master: all but the plain missing ones do.
fn are_changes(array: &ArrayRef) -> Vec<bool> {
    match (Text::of(array), Column::new("", array.data_type().clone()).kind()) {
        (Some(text), _) => (0..array.len()).map(|row| !text.key(row).is_empty()).collect(),
        (_, Kind::Number) => numbers(array).iter().map(|&value| maser_missing::tag(value) != Some('.')).collect(),
        _ => (0..array.len()).map(|row| array.is_valid(row)).collect(),
    }
}

/// What each value has beyond its double.
fn remainders(array: &ArrayRef) -> Vec<f64> {
    let of = |value: i128| if value.unsigned_abs() <= 1 << 53 { 0.0 } else { split_integer(value)[1] };
    let mut remainders: Vec<f64> = match array.data_type() {
        DataType::Int64 => array.as_primitive::<Int64Type>().values().iter().map(|&value| of(value.into())).collect(),
        DataType::UInt64 => array.as_primitive::<UInt64Type>().values().iter().map(|&value| of(value.into())).collect(),
        _ => return vec![0.0; array.len()],
    };
    maser_engine::kernels::null_rows(array.nulls()).for_each(|row| remainders[row] = 0.0);
    remainders
}

/// Stored text is never cut, so a value longer than its variable's length is as wide as it is.
fn text_items(array: &ArrayRef, length: Length) -> Vec<TextItem> {
    let least_width = if let Length::Fixed(bytes) = length { bytes as usize } else { 0 };
    let item = |text: &str| {
        let kept = trimmed(text).len();
        let width = match least_width {
            0 => text.len(),
            _ => kept.max(maser_functions::fit_to_length(&text[..kept], least_width).1),
        };
        TextItem(text.as_ptr().expose_provenance() as u64, kept as u64 | (width as u64) << 32)
    };
    match Text::of(array).expect("the variable is text") {
        Text::Dictionary { codes, entries, nulls } => {
            look_up(codes, nulls, &entries.iter().flatten().map(item).collect::<Vec<_>>(), item(""))
        }
        Text::Views(views) => views.iter().map(|text| item(text.unwrap_or_default())).collect(),
    }
}
