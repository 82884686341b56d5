//! Grouping by formatted value.
//!
//! The engine groups by exact values only. So where a format writes different values alike, it is given a derived
//! column, in which each value is replaced by the lowest that is written as it is.

mod keys;
mod layout;
mod lookup;
mod lowest;
mod nodes;
mod result;

use keys::FormattedKeys;
pub(crate) use keys::formatted_keys;
pub(crate) use layout::{FormattedLayout, lay_out, lay_out_as_claimed};
pub(crate) use lookup::partition;
pub(crate) use lowest::{count_groups, lowest_alike, note_merge};
use maser_engine::{Column, Kind};
use maser_functions::{Format, Formats};
pub(crate) use result::GroupColumns;
pub use result::stated_layout;

use crate::{Error, Result};

pub(crate) fn register(registry: &mut maser_engine::spread::Registry) {
    registry.question::<nodes::Survey>();
    registry.recipe::<keys::Described>();
}

/// The format that was given to a column, or else `instead` if that is not empty. One that its type implies does
/// not count.
pub fn given_format(formats: &Formats, column: &Column, instead: &str) -> Result<Option<Format>> {
    let Some(name) = Some(instead.trim()).filter(|name| !name.is_empty()).or(column.format.as_deref()) else {
        return Ok(None);
    };
    let unusable = |reason| Error::Format { column: column.name.clone(), reason };
    let format = formats.format(name).map_err(|error| unusable(error.to_string()))?;
    let (kind, values) = if format.is_text() { (Kind::Text, "text") } else { (Kind::Number, "numbers") };
    if column.kind() != kind {
        return Err(unusable(format!("{} is for {values}", format.name())));
    }
    Ok(Some(format))
}

/// The format of each of these columns, where `instead` has FORMATS= for the first of them.
pub(crate) fn given_formats<'a>(
    formats: &Formats,
    columns: impl ExactSizeIterator<Item = &'a Column>,
    instead: &[String],
) -> Result<Vec<Option<Format>>> {
    if instead.len() > columns.len() {
        return Err(Error::TooManyFormats { formats: instead.len(), columns: columns.len() });
    }
    let instead = instead.iter().map(String::as_str).chain(std::iter::repeat(""));
    columns.zip(instead).map(|(column, instead)| given_format(formats, column, instead)).collect()
}

/// Whether a key goes by formatted values, since a column of it has a format that may merge some.
pub fn has_formatted_key(
    ctx: &crate::Context,
    columns: &[maser_engine::Column],
    key: &[String],
) -> crate::Result<bool> {
    let key = key.iter().map(|name| Ok(&columns[maser_engine::find_column(columns, name)?]));
    let formats = given_formats(ctx.formats(), key.collect::<crate::Result<Vec<_>>>()?.into_iter(), &[])?;
    Ok(formats.iter().flatten().any(|format| format.merges_keys()))
}
