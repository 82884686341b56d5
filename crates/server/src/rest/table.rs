//! A result table as JSON.

use std::cell::Cell;

use arrow::datatypes::DataType;
use base64::prelude::{BASE64_STANDARD, Engine};
use maser_engine::{Column, Kind};
use maser_lang::{ResultTable, Value, type_name};
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::json;

use super::encode::{Json, Origin};

/// What swat takes for a missing integer. It cannot read null there.
const MISSING_INTEGER: i64 = i64::MIN;

pub(super) struct Table<'a> {
    table: &'a ResultTable,
    origin: Origin<'a>,
    /// Each column's type, and its width, which grows while the rows are written: swat cuts text to it.
    fields: Vec<(Type, Cell<usize>)>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    Double,
    Int64,
    String,
    Varbinary,
}

#[derive(Serialize)]
struct Field<'a> {
    name: &'a str,
    label: &'a str,
    format: String,
    r#type: Type,
    width: usize,
    attributes: Empty,
}

#[derive(Serialize)]
struct Empty {}

#[derive(Serialize)]
struct Attribute<'a> {
    r#type: Type,
    value: Json<'a>,
}

struct Attributes<'a>(&'a Table<'a>);
struct Rows<'a>(&'a Table<'a>);
struct Row<'a>(&'a Table<'a>, usize);
struct Entry<'a>(Value, &'a (Type, Cell<usize>));

impl<'a> Table<'a> {
    pub(super) fn new(table: &'a ResultTable, origin: Origin<'a>) -> Self {
        let field = |(position, column): (usize, &Column)| {
            let overflows =
                |row| matches!(table.cell(row, position), Value::Double(number) if number >= i64::MAX as f64);
            let (r#type, width) = match column.kind() {
                Kind::Text | Kind::Other => (Type::String, column.length.map_or(1, |length| length as usize)),
                Kind::Binary => (Type::Varbinary, 1),
                _ if column.data_type == DataType::UInt64 && (0..table.rows()).any(overflows) => (Type::Double, 8),
                Kind::Number if type_name(column) == "int64" => (Type::Int64, 8),
                Kind::Number => (Type::Double, 8),
            };
            (r#type, Cell::new(width))
        };
        Self { table, origin, fields: table.columns().iter().enumerate().map(field).collect() }
    }

    fn schema(&self) -> Vec<Field<'_>> {
        let columns = self.table.columns().iter().zip(&self.fields);
        Vec::from_iter(columns.map(|(column, (r#type, width))| Field {
            name: &column.name,
            label: column.label.as_deref().unwrap_or_default(),
            // swat knows a format only by its dot.
            format: match column.shown_format() {
                Some(format) if !format.contains('.') => format!("{format}."),
                format => format.unwrap_or_default().to_owned(),
            },
            r#type: *r#type,
            width: width.get(),
            attributes: Empty {},
        }))
    }
}

impl Serialize for Table<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let mut object = json.serialize_map(None)?;
        object.serialize_entry("_ctb", &true)?;
        object.serialize_entry("name", &self.table.name)?;
        object.serialize_entry("label", &self.table.title)?;
        object.serialize_entry("title", &self.table.title)?;
        object.serialize_entry("attributes", &Attributes(self))?;
        object.serialize_entry("rows", &Rows(self))?;
        object.serialize_entry("schema", &self.schema())?;
        object.end()
    }
}

impl Serialize for Attributes<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let (mut all, origin) = (self.0.table.attributes.clone(), self.0.origin);
        all.insert("Action", origin.action);
        all.insert("Actionset", origin.set);
        all.insert("CreateTime", origin.time);
        json.collect_map(all.iter().map(|(key, value)| {
            let r#type = match value {
                Value::Integer(_) => Type::Int64,
                Value::Double(_) | Value::Nothing => Type::Double,
                _ => Type::String,
            };
            (key, Attribute { r#type, value: Json(value, origin) })
        }))
    }
}

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        json.collect_seq((0..self.0.table.rows()).map(|row| Row(self.0, row)))
    }
}

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let Self(Table { table, fields, .. }, row) = *self;
        json.collect_seq(fields.iter().enumerate().map(|(column, field)| Entry(table.cell(row, column), field)))
    }
}

impl Serialize for Entry<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let Self(value, (r#type, width)) = self;
        match (r#type, value) {
            (Type::String, Value::Text(text)) => {
                width.set(width.get().max(text.len()));
                text.serialize(json)
            }
            (Type::Varbinary, Value::Text(hex)) => {
                let byte = |at| u8::from_str_radix(hex.get(at..at + 2)?, 16).ok();
                let bytes: Vec<u8> = (0..).step_by(2).map_while(byte).collect();
                width.set(width.get().max(bytes.len()));
                json!({ "data": BASE64_STANDARD.encode(&bytes), "length": bytes.len() }).serialize(json)
            }
            (Type::String | Type::Varbinary, _) => "".serialize(json),
            (_, Value::Integer(whole)) => whole.serialize(json),
            (Type::Int64, Value::Double(number)) if !number.is_nan() => (*number as i64).serialize(json),
            (Type::Int64, _) => MISSING_INTEGER.serialize(json),
            (_, Value::Double(f64::INFINITY)) => "Infinity".serialize(json),
            (_, Value::Double(f64::NEG_INFINITY)) => "-Infinity".serialize(json),
            (_, Value::Double(number)) => number.serialize(json),
            _ => json.serialize_unit(),
        }
    }
}
