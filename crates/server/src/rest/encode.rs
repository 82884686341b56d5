//! Results to JSON, in the order of their keys.

use maser_lang::{Dictionary, Value};
use serde::{Serialize, Serializer};

use super::table::Table;

/// Where results come from, which each of their tables tells.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a> {
    pub(super) set: &'a str,
    pub(super) action: &'a str,
    /// A SAS datetime.
    pub(super) time: f64,
}

/// The results of an action. If their keys only count them, they are an array.
pub(super) struct Results<'a>(pub(super) &'a Dictionary, pub(super) Origin<'a>);

/// A missing number is null.
pub(super) struct Json<'a>(pub(super) &'a Value, pub(super) Origin<'a>);

impl Serialize for Results<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let Self(results, origin) = *self;
        let is_counted = results.iter().zip(1_usize..).all(|((key, _), number)| **key == number.to_string());
        if is_counted && results.iter().next().is_some() {
            return json.collect_seq(results.iter().map(|(_, value)| Json(value, origin)));
        }
        json.collect_map(results.iter().map(|(key, value)| (key, Json(value, origin))))
    }
}

impl Serialize for Json<'_> {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        let Self(value, origin) = *self;
        match value {
            Value::Nothing => json.serialize_unit(),
            Value::Boolean(truth) => truth.serialize(json),
            Value::Integer(whole) => whole.serialize(json),
            Value::Double(number) => number.serialize(json),
            Value::Text(text) => text.serialize(json),
            Value::List(list) => json.collect_seq(list.iter().map(|value| Json(value, origin))),
            // To CAS an empty dictionary and an empty array are one thing.
            Value::Dictionary(entries) if entries.iter().next().is_none() => [(); 0].serialize(json),
            Value::Dictionary(entries) => {
                json.collect_map(entries.iter().map(|(key, value)| (key, Json(value, origin))))
            }
            Value::Table(table) => Table::new(table, origin).serialize(json),
        }
    }
}
