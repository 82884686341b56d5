//! What PROC FORMAT says about a format or informat. [`Formats::define`](crate::Formats::define) checks it.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::Temporal;
use crate::Value;

/// Whether something writes or reads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// VALUE or PICTURE
    #[default]
    Format,
    /// INVALUE
    Informat,
}

/// A VALUE, PICTURE or INVALUE statement.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Definition {
    /// Whether it writes or reads.
    pub kind: Kind,
    /// With the `$` of one for text, and without a point.
    pub name: String,
    /// DEFAULT=
    pub default_width: Option<usize>,
    /// MIN=
    pub min_width: Option<usize>,
    /// MAX=
    pub max_width: Option<usize>,
    /// FUZZ=: how far outside a range a number may lie, if it is in no other. By default 1e-12.
    pub fuzz: Option<f64>,
    /// UPCASE: an informat turns a field to capitals before it looks for it.
    pub upcase: bool,
    /// The ranges and their labels.
    pub entries: Vec<Entry>,
}

/// Some ranges with one label.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// What stands before the `=`.
    pub ranges: Vec<Range>,
    /// What stands after it.
    pub label: Label,
}

/// Some values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Range {
    /// One value.
    Single(Point),
    /// The values from one to another.
    Between {
        /// The lower end.
        start: Point,
        /// The upper end.
        end: Point,
        /// Whether a `<` leaves out the start, and whether one leaves out the end.
        excludes: [bool; 2],
    },
    /// OTHER: every value that is in no other range.
    Other,
}

/// A value, or an end of all values.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Point {
    /// LOW: below all text, and below all numbers but above the missing values.
    Low,
    /// HIGH
    High,
    /// A missing number, by its tag.
    Missing(char),
    /// A finite number.
    Number(f64),
    /// A whole number that no double holds.
    Integer(i128),
    /// Text, whose trailing blanks do not count.
    Text(String),
}

/// What the values of a range become.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Label {
    /// This text. A numeric informat reads a number from it.
    Text(String),
    /// `[date9.]`: what another format or informat makes of them.
    Nested(String),
    /// Their digits, set in a template.
    Picture(Picture),
    /// `_SAME_`: what they would be if no range had them.
    Same,
    /// `_ERROR_`: invalid data.
    Error,
}

/// A label of a PICTURE statement.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Picture {
    /// Digit selectors among other characters, or with `datatype`, directives such as `%Y`.
    pub template: String,
    /// PREFIX=
    pub prefix: String,
    /// MULTIPLIER=; by default, what moves the template's decimals before the point.
    pub multiplier: Option<f64>,
    /// FILL=
    pub fill: Option<char>,
    /// DECSEP=
    pub decimal_separator: Option<char>,
    /// ROUND; otherwise the digits that do not fit are dropped.
    pub round: bool,
    /// DATATYPE=
    pub datatype: Option<Temporal>,
}

impl From<Value<'_>> for Point {
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Number(number) => maser_missing::tag(number).map_or(Self::Number(number), Self::Missing),
            Value::Integer(whole) => Self::Integer(whole),
            Value::Text(text) => Self::Text(text.to_owned()),
            Value::Omitted => Self::Missing('.'),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Format { "format" } else { "informat" })
    }
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Low => f.write_str("LOW"),
            Self::High => f.write_str("HIGH"),
            Self::Missing('.') => f.write_str("."),
            Self::Missing(tag) => write!(f, ".{tag}"),
            Self::Number(number) => number.fmt(f),
            Self::Integer(whole) => whole.fmt(f),
            Self::Text(text) => write!(f, "'{text}'"),
        }
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Single(point) => point.fmt(f),
            Self::Between { start, end, excludes } => {
                let [after, before] = excludes.map(|excluded| if excluded { "<" } else { "" });
                write!(f, "{start} {after}-{before} {end}")
            }
            Self::Other => f.write_str("OTHER"),
        }
    }
}

impl Definition {
    /// About the memory that it takes once it is indexed.
    pub fn bytes(&self) -> usize {
        const PART_BYTES: usize = 128;
        let point = |point: &Point| if let Point::Text(text) = point { 2 * text.len() } else { 0 };
        let range = |range: &Range| match range {
            Range::Single(only) => PART_BYTES + point(only),
            Range::Between { start, end, .. } => PART_BYTES + point(start) + point(end),
            Range::Other => PART_BYTES,
        };
        let label = |label: &Label| match label {
            Label::Text(text) | Label::Nested(text) => text.len(),
            Label::Picture(picture) => picture.template.len() + picture.prefix.len(),
            Label::Same | Label::Error => 0,
        };
        let entry = |entry: &Entry| PART_BYTES + label(&entry.label) + entry.ranges.iter().map(range).sum::<usize>();
        PART_BYTES + self.entries.iter().map(entry).sum::<usize>()
    }
}
