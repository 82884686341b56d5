//! A format, ready to write.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::definition::Definition;
use super::name::{Name, Size};
use super::user::UserFormat;
use super::write::{Field, Writer};
use crate::Value;

/// What a date or time format takes a number to be.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Temporal {
    /// Days from 1 January 1960.
    Date,
    /// Seconds from midnight.
    Time,
    /// Seconds from the start of 1960.
    DateTime,
}

/// A format with its width and decimals.
#[derive(Clone, Debug)]
pub struct Format {
    name: Arc<str>,
    size: Size,
    body: Body,
    missing: char,
}

#[derive(Clone, Debug)]
pub(super) enum Body {
    Builtin(Writer),
    User(Arc<UserFormat>),
}

impl Format {
    pub(super) fn new(name: &Name, size: Size, body: Body, missing: char) -> Self {
        Self { name: name.to_string().into(), size, body, missing }
    }

    /// The name as SAS shows it, such as `DATE9.`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it writes text, not numbers.
    pub fn is_text(&self) -> bool {
        self.name.starts_with('$')
    }

    /// Whether PROC FORMAT defined it.
    pub fn is_user(&self) -> bool {
        matches!(self.body, Body::User(_))
    }

    /// The definitions that it rests on: its own, and those that its labels name. None for SAS's formats.
    pub fn definitions(&self) -> Vec<&Definition> {
        match &self.body {
            Body::Builtin(_) => Vec::new(),
            Body::User(user) => user.definitions(),
        }
    }

    /// The character that it writes for the plain missing value.
    pub fn missing(&self) -> char {
        self.missing
    }

    /// The bytes that it writes; `None` for a text format with no width, which writes all of its value.
    pub fn width(&self) -> Option<usize> {
        (self.size.width > 0).then_some(self.size.width)
    }

    /// The length of a variable for what it writes of a value with this length.
    pub fn width_for(&self, length: usize) -> usize {
        match (self.width(), &self.body) {
            (Some(width), _) => width,
            (None, Body::Builtin(Writer::Text(_, width_for))) => width_for(length),
            (None, _) => length,
        }
    }

    /// What it takes a number to be, if it is one of SAS's date or time formats.
    pub fn temporal(&self) -> Option<Temporal> {
        match &self.body {
            Body::Builtin(writer) => writer.temporal(),
            Body::User(_) => None,
        }
    }

    /// Whether it can put different values in one group. BEST cannot, nor can `$CHAR.` without a width.
    pub fn merges_keys(&self) -> bool {
        !matches!(
            (&self.body, self.width()),
            (Body::Builtin(Writer::Best(_)), _) | (Body::Builtin(Writer::Verbatim), None)
        )
    }

    /// Whether it keeps this value apart from all others for which that is so, as `8.` does whole numbers. This is
    /// a quick test, which may say no where nothing would be merged.
    pub fn keeps_apart(&self, value: Value<'_>) -> bool {
        match (&self.body, value) {
            (Body::Builtin(Writer::Number(_)), Value::Number(number)) => {
                number == (number as i64) as f64 || number.is_nan()
            }
            (Body::Builtin(Writer::Number(_)), Value::Integer(_)) => true,
            (Body::Builtin(Writer::Verbatim), Value::Text(text)) => {
                self.width().is_none_or(|width| text.len() <= width)
            }
            _ => false,
        }
    }

    /// Appends a value, padded to the width.
    pub fn write(&self, value: Value<'_>, out: &mut String) {
        self.write_key(value, out);
    }

    /// Like [`write`](Self::write), and says whether values that are written so belong to one group. They do not
    /// if the width was too small, or if a user format has no label for them.
    pub fn write_key(&self, value: Value<'_>, out: &mut String) -> bool {
        let mut field = Field::new(out, self.size.width);
        self.fill(value, &mut field);
        !field.overflowed
    }

    pub(super) fn fill(&self, value: Value<'_>, field: &mut Field<'_>) {
        match &self.body {
            Body::Builtin(writer) => writer.write(value, self.size.decimals, self.missing, field),
            Body::User(user) => user.write(value, self.size.decimals, self.missing, field),
        }
    }
}
