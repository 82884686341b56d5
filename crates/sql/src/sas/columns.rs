//! Describing columns, and making values of different types fit together.

use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::datatypes::DataType;
use maser_engine::kernels::doubles;
use maser_engine::{Batches, Column, Context, Frame, Kind, Source, same_name};
use maser_functions::Formats;
use maser_step::{INFORMAT, Result};
use maser_syntax::Span;
use maser_syntax::tree::proc_sql::{ColumnType, Definition, Modifiers};

use super::{invalid, invalid_with_help};

/// The length of CHAR where none is given.
const DEFAULT_TEXT_LENGTH: u32 = 8;

/// The table of CREATE TABLE with definitions of columns.
pub fn empty_table(formats: &Formats, definitions: &[Definition]) -> Result<Arc<dyn Source>> {
    let mut columns = Vec::new();
    for definition in definitions {
        columns.push(defined(formats, definition, &columns)?);
    }
    Ok(Arc::new(Batches::of("the new table", columns, [])))
}

/// A new column, to follow `others`.
pub fn defined(formats: &Formats, definition: &Definition, others: &[Column]) -> Result<Column> {
    let Definition { name, column_type, modifiers } = definition;
    if others.iter().any(|other| same_name(&other.name, &name.value)) {
        return Err(invalid(&name.span, format!("the table has a column `{}` already", name.value)));
    }
    let number = Column::new(&name.value, DataType::Float64);
    let column = match column_type {
        ColumnType::Number => number,
        ColumnType::Date => Column { format: Some("DATE7.".to_owned()), ..number },
        ColumnType::Text(length) => {
            let length = modifiers.length.or(*length).unwrap_or(DEFAULT_TEXT_LENGTH);
            Column { length: Some(length), ..Column::new(&name.value, DataType::Utf8) }
        }
    };
    modified(formats, column, modifiers)
}

/// The column with its FORMAT=, INFORMAT= and LABEL=.
pub fn modified(formats: &Formats, mut column: Column, modifiers: &Modifiers) -> Result<Column> {
    let kind = column.kind();
    let suits = |is_text: bool, name: &maser_syntax::Spanned<String>| {
        let (wanted, values) = if is_text { (Kind::Text, "text") } else { (Kind::Number, "numbers") };
        let message = format!("{} is for {values}, which this column does not hold", name.value.to_uppercase());
        if kind == wanted { Ok(()) } else { Err(invalid(&name.span, message)) }
    };
    if let Some(name) = &modifiers.format {
        let with_dollar = (kind == Kind::Text).then(|| formats.format(&format!("${}", name.value)).ok()).flatten();
        let format = with_dollar.map_or_else(|| formats.format(&name.value), Ok);
        let format = format.map_err(|error| invalid(&name.span, error.to_string()))?;
        suits(format.is_text(), name)?;
        column.format = Some(format.name().to_owned());
    }
    if let Some(name) = &modifiers.informat {
        suits(formats.informat(&name.value).map_err(|error| invalid(&name.span, error.to_string()))?.is_text(), name)?;
        column.metadata.insert(INFORMAT.to_owned(), name.value.clone());
    }
    if let Some(label) = &modifiers.label {
        column.label = Some(label.trim_end().to_owned()).filter(|label| !label.is_empty());
    }
    Ok(column)
}

/// Fails unless two columns hold the same kind of values. `what` names the two.
pub fn require_same_kind(a: &Column, b: &Column, what: &str, span: &Span) -> Result<()> {
    let holds = |column: &Column| match column.kind() {
        Kind::Number => "numbers".to_owned(),
        Kind::Text => "text".to_owned(),
        Kind::Binary | Kind::Other => format!("values of type {}", column.data_type),
    };
    if a.kind() == b.kind() {
        return Ok(());
    }
    let message = format!("{what} do not fit together: one has {}, and the other {}", holds(a), holds(b));
    Err(invalid_with_help(span, message, "PUT makes text of a number, and INPUT a number of text"))
}

/// A frame of one column.
pub fn single(ctx: &Context, column: Column, values: ArrayRef) -> Result<Frame> {
    let mut frame = Frame::without_columns(values.len());
    frame.push(ctx, column, values)?;
    Ok(frame)
}

pub fn of_numbers(ctx: &Context, values: Vec<f64>) -> Result<Frame> {
    single(ctx, Column::new("", DataType::Float64), doubles(values))
}

/// A numeric column as a program sees it. Dates and times keep their look.
pub fn as_doubles(ctx: &Context, frame: &Frame, position: usize) -> Result<Frame> {
    let own = &frame.columns()[position];
    let (format, metadata) = (own.shown_format().map(str::to_owned), Default::default());
    let column = Column { data_type: DataType::Float64, format, metadata, ..own.clone() };
    single(ctx, column, doubles(frame.numbers(ctx, position)?.to_vec()))
}
