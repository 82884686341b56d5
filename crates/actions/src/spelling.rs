//! Values as their formats show them.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, StringViewArray, StringViewBuilder};
use arrow::datatypes::DataType;
use maser_engine::kernels::{Text, try_map_in_order};
use maser_engine::{Column, Frame, Kind};
use maser_functions::{Format, Value, write_best};

use crate::building::text_column;
use crate::classes::picked;
use crate::formatted::{count_groups, lowest_alike, note_merge};
use crate::{Context, Error, Result, Values, given_format};

const TASK_ROWS: usize = 1 << 14;

/// The width of a number that has no format.
const PLAIN_WIDTH: usize = 12;

/// For the distinct values of a column that was given a format, a key that is equal where they belong to one group.
pub(crate) fn group_key(ctx: &Context, values: &Frame) -> Result<Option<Frame>> {
    let column = &values.columns()[0];
    let Some(format) = given_format(ctx.formats(), column, "")?.filter(Format::merges_keys) else { return Ok(None) };
    let distinct = values.groups(ctx)?;
    let ascending = values.take(ctx, distinct.first_rows())?;
    let lowest = ctx.install(|| lowest_alike(ctx, ascending.array(0), &format))?;
    let groups = count_groups(&lowest);
    if groups == lowest.len() {
        return Ok(None);
    }
    note_merge(ctx, &column.name, &format, [lowest.len(), groups]);
    Ok(Some(Frame::of_numbers(values.rows(), &[picked(&lowest, distinct.of_row())])))
}

/// A frame of one column as text, in the column's format. Text without one stays as it is.
pub(crate) fn spelled(ctx: &Context, values: &Frame) -> Result<Frame> {
    let (column, array) = (&values.columns()[0], values.array(0));
    if column.kind() == Kind::Text && column.format.is_none() {
        return Ok(values.clone());
    }
    let texts = written(ctx, column, array, |text| text.trim_end_matches(' '))?;
    let format = given_format(ctx.formats(), column, column.shown_format().unwrap_or_default())?;
    // An integer of a wide type is written in full, so only doubles are bound to fit the width.
    let length = format
        .map_or(Some(PLAIN_WIDTH), |format| format.width())
        .map(|width| width as u32)
        .filter(|_| column.data_type == DataType::Float64)
        .or(column.length);
    let mut frame = Frame::without_columns(values.rows());
    frame.push(ctx, Column { length, ..text_column(&column.name, "") }, texts)?;
    Ok(frame)
}

/// Some of a column's stored values in its format, each cut by `trim`. Text without a format stays as it is.
pub(crate) fn written(ctx: &Context, column: &Column, array: &ArrayRef, trim: fn(&str) -> &str) -> Result<ArrayRef> {
    if column.kind() == Kind::Text && column.format.is_none() {
        return Ok(array.clone());
    }
    if !matches!(column.kind(), Kind::Number | Kind::Text) {
        return Err(Error::Unspellable(column.name.clone()));
    }
    let format = given_format(ctx.formats(), column, column.shown_format().unwrap_or_default())?;
    let spell = |start: usize| {
        ctx.check()?;
        let part = array.slice(start, TASK_ROWS.min(array.len() - start));
        let cells = Values::new(&part).expect("the column holds numbers or text");
        let (mut texts, mut cell) = (StringViewBuilder::with_capacity(part.len()), String::new());
        for value in (0..part.len()).map(|row| cells.get(row)) {
            cell.clear();
            match &format {
                Some(format) => format.write(value, &mut cell),
                None => write_plain(value, &mut cell),
            }
            texts.append_value(trim(&cell));
        }
        Ok(texts.finish())
    };
    let parts = ctx.install(|| try_map_in_order((0..array.len().max(1)).step_by(TASK_ROWS).collect(), spell))?;
    Ok(arrow::compute::concat(&parts.iter().map(|part| part as _).collect::<Vec<_>>())?)
}

/// Writes a number to empty text as BEST12. does, but a long integer in full.
fn write_plain(number: Value<'_>, text: &mut String) {
    const BLANKS: &str = "            ";
    write_best(number, PLAIN_WIDTH, text);
    text.insert_str(0, &BLANKS[..PLAIN_WIDTH.saturating_sub(text.len())]);
}

/// The values of a frame of one column as they are shown, without blanks around them.
pub fn shown(ctx: &Context, values: &Frame) -> Result<Vec<String>> {
    let spelled = spelled(ctx, values)?;
    let text = Text::of(spelled.array(0)).expect("the column is text");
    Ok((0..values.rows()).map(|row| String::from_utf8_lossy(text.key(row)).trim_start().to_owned()).collect())
}

/// The first columns of a frame, each followed by its formatted values as `name_f`, and then the others.
pub fn with_formatted(ctx: &Context, frame: &Frame, first: usize) -> Result<Frame> {
    let mut all = Frame::without_columns(frame.rows());
    for position in 0..first {
        let own = frame.select(&[position]);
        let texts = Arc::new(StringViewArray::from_iter_values(shown(ctx, &own)?));
        all = all.beside(&own);
        all.push(ctx, text_column(format!("{}_f", own.columns()[0].name), ""), texts)?;
    }
    Ok(all.beside(&frame.select(&Vec::from_iter(first..frame.columns().len()))))
}
