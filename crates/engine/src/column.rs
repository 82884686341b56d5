//! A column's descriptor.

use std::collections::{BTreeMap, HashSet};

use arrow::datatypes::{DataType, Field};
use serde::{Deserialize, Serialize};

use crate::names::{folded, nearest, same_name};
use crate::{Error, Result};

const LENGTH: &str = "maser.length";
const FORMAT: &str = "maser.format";
const LABEL: &str = "maser.label";

/// Everything about a column but its values.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Column {
    /// The name, as first spelled.
    pub name: String,
    /// The type that the column came with, and has when it is saved or exported.
    #[serde(with = "as_ipc")]
    pub data_type: DataType,
    /// The length in bytes that a program gave it.
    pub length: Option<u32>,
    /// The SAS format that it was given.
    pub format: Option<String>,
    /// Its label.
    pub label: Option<String>,
    /// Other Arrow field metadata, such as an extension type.
    pub metadata: BTreeMap<String, String>,
}

/// What a column's values are to a program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Numbers, booleans, dates, times and durations.
    Number,
    /// Text.
    Text,
    /// Bytes.
    Binary,
    /// Lists, structs, maps and intervals.
    Other,
}

impl Column {
    /// A column with no length, format or label.
    pub fn new(name: impl Into<String>, data_type: DataType) -> Self {
        Self { name: name.into(), data_type, length: None, format: None, label: None, metadata: BTreeMap::new() }
    }

    /// The column that a field describes.
    pub fn from_field(field: &Field) -> Self {
        let mut metadata: BTreeMap<_, _> = field.metadata().clone().into_iter().collect();
        Self {
            name: field.name().clone(),
            data_type: field.data_type().clone(),
            length: metadata.remove(LENGTH).and_then(|length| length.parse().ok()),
            format: metadata.remove(FORMAT),
            label: metadata.remove(LABEL),
            metadata,
        }
    }

    /// A nullable field with the length, format and label in its metadata.
    pub fn to_field(&self) -> Field {
        let length = self.length.map(|length| length.to_string());
        let own = [(LENGTH, length), (FORMAT, self.format.clone()), (LABEL, self.label.clone())];
        let own = own.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?)));
        Field::new(&self.name, self.data_type.clone(), true)
            .with_metadata(self.metadata.clone().into_iter().chain(own).collect())
    }

    /// What the values are to a program.
    pub fn kind(&self) -> Kind {
        Kind::of(&self.data_type)
    }

    /// The format that it was given, or else the one that its type implies.
    pub fn shown_format(&self) -> Option<&str> {
        self.format.as_deref().or(self.implied_format())
    }

    /// The format that shows the values as what they are, if they are dates or times.
    pub fn implied_format(&self) -> Option<&'static str> {
        match value_type(&self.data_type) {
            DataType::Date32 | DataType::Date64 => Some("DATE9."),
            DataType::Timestamp(..) => Some("DATETIME20."),
            DataType::Time32(_) | DataType::Time64(_) => Some("TIME8."),
            _ => None,
        }
    }

    /// Fails unless the column can group and order rows.
    pub(crate) fn require_scalar(&self) -> Result<()> {
        if value_type(&self.data_type).is_nested() {
            return Err(Error::NotScalar { name: self.name.clone(), data_type: self.data_type.clone() });
        }
        Ok(())
    }
}

impl Kind {
    pub(crate) fn of(data_type: &DataType) -> Self {
        use DataType::*;
        match value_type(data_type) {
            Utf8 | LargeUtf8 | Utf8View => Self::Text,
            Binary | LargeBinary | BinaryView | FixedSizeBinary(_) => Self::Binary,
            Interval(_) => Self::Other,
            nested if nested.is_nested() => Self::Other,
            _ => Self::Number,
        }
    }
}

/// The type of the values under any dictionary or run-end encoding.
pub fn value_type(data_type: &DataType) -> &DataType {
    match data_type {
        DataType::Dictionary(_, values) => value_type(values),
        DataType::RunEndEncoded(_, values) => value_type(values.data_type()),
        plain => plain,
    }
}

/// A type as a message names it.
pub(crate) fn type_name(data_type: &DataType) -> String {
    let data_type = value_type(data_type);
    let plain_words = match data_type {
        text if Kind::of(text) == Kind::Text => return "text".to_owned(),
        DataType::Float64 => return "a double".to_owned(),
        DataType::Boolean => return "a boolean".to_owned(),
        DataType::Date32 | DataType::Date64 => return "a date".to_owned(),
        integer if integer.is_integer() => "an integer",
        number if number.is_numeric() => "a number",
        other => return format!("of type {other}"),
    };
    format!("{plain_words} ({data_type})")
}

/// The position of the column with this name: spelled exactly so, or else in any letter case.
pub fn find_column(columns: &[Column], name: &str) -> Result<usize> {
    let names = || columns.iter().map(|column| column.name.as_str());
    names().position(|other| other == name).or_else(|| names().position(|other| same_name(other, name))).ok_or_else(
        || Error::UnknownColumn { name: name.to_owned(), suggestion: nearest(name, names()).map(str::to_owned) },
    )
}

/// Fails if two of `input`'s columns have one name.
pub(crate) fn require_distinct_names(columns: &[Column], input: &str) -> Result<()> {
    let mut seen = HashSet::with_capacity(columns.len());
    match columns.iter().find(|column| !seen.insert(folded(&column.name))) {
        Some(column) => Err(Error::DuplicateColumn { name: column.name.clone(), input: input.to_owned() }),
        None => Ok(()),
    }
}

/// A type as the bytes of an Arrow schema, which keep all that its text leaves out.
mod as_ipc {
    use arrow::datatypes::{DataType, Field, Schema};
    use arrow_ipc::convert::{IpcSchemaEncoder, fb_to_schema};
    use arrow_ipc::writer::DictionaryTracker;
    use serde::de::Error;
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(data_type: &DataType, serializer: S) -> Result<S::Ok, S::Error> {
        let (schema, mut tracker) =
            (Schema::new(vec![Field::new("", data_type.clone(), true)]), DictionaryTracker::new(false));
        IpcSchemaEncoder::new()
            .with_dictionary_tracker(&mut tracker)
            .schema_to_fb(&schema)
            .finished_data()
            .serialize(serializer)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<DataType, D::Error> {
        let bytes = Vec::<u8>::deserialize(deserializer)?;
        let schema = fb_to_schema(arrow_ipc::root_as_schema(&bytes).map_err(D::Error::custom)?);
        schema
            .fields()
            .first()
            .map(|field| field.data_type().clone())
            .ok_or_else(|| D::Error::custom("a type is missing"))
    }
}
