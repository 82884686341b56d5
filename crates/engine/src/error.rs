//! What can go wrong in the engine.

use arrow::datatypes::DataType;
use arrow::error::ArrowError;

use crate::column::type_name;
use crate::names::did_you_mean;

/// The result of an engine call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an engine call failed. A failure never changes an existing table.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields are")]
pub enum Error {
    #[error("cancelled")]
    Cancelled,

    #[error(
        "not enough memory: {}; keep fewer columns, drop a table or raise the limit (--memory)", shortfall(*.needed, *.limit)
    )]
    OutOfMemory { needed: usize, limit: usize },

    #[error("cannot start {threads} threads: {reason}")]
    Threads { threads: usize, reason: String },

    #[error("there is no column `{name}`{}", near_column(.suggestion))]
    UnknownColumn { name: String, suggestion: Option<String> },

    #[error("two columns of {input} are named `{name}`; rename or drop one")]
    DuplicateColumn { name: String, input: String },

    #[error("column `{name}` is listed twice among the columns that group and order the rows")]
    RepeatedColumn { name: String },

    #[error("rows are ordered within partitions, so an order needs a partition key")]
    OrderWithoutKey,

    #[error("column `{name}` is {}, which cannot group or order rows", type_name(.data_type))]
    NotScalar { name: String, data_type: DataType },

    #[error("column `{name}` is {}, and statistics need numbers", type_name(.data_type))]
    NotNumeric { name: String, data_type: DataType },

    #[error("the table has no numeric column to compute statistics of")]
    NoNumericColumns,

    #[error("column `{name}` is {} in {first} but {} in {second}", type_name(.first_type), type_name(.second_type))]
    TypeClash { name: String, first: String, first_type: Box<DataType>, second: String, second_type: Box<DataType> },

    #[error("column `{name}` must become {} to match {other}, which would change the value {value} in {input}", type_name(.wider))]
    ValueWouldChange { name: String, value: String, input: String, other: String, wider: Box<DataType> },

    #[error("cannot append column `{name}` of {input}: the table has no such column{}", near_column(.suggestion))]
    NewColumn { name: String, input: String, suggestion: Option<String> },

    #[error("a batch of {input} does not match its schema: {reason}")]
    BatchMismatch { input: String, reason: String },

    #[error("the table is not partitioned")]
    NotPartitioned,

    #[error("the partition key is ({}), which takes one value for each column, not {given}", .key.join(" "))]
    KeyLength { key: Vec<String>, given: usize },

    #[error("{value} is not a value of the key column `{name}`, which is {}", type_name(.data_type))]
    KeyValue { name: String, value: String, data_type: DataType },

    #[error("a percentile must be from 0 to 100, not {0}")]
    Percent(f64),

    /// Settings of a statistic that are out of range, or contradict each other.
    #[error("{0}")]
    Settings(String),

    #[error("{0} rows would have to be sorted together, and the limit is 4,294,967,295")]
    TooManyRows(usize),

    #[error("table {table} is lost with worker {node}: {reason}")]
    Lost { table: String, node: String, reason: String },

    #[error("worker {0} no longer holds the table")]
    NotHeld(String),

    /// A worker's own failure.
    #[error("{message}")]
    Remote { message: String, column: Option<String>, is_out_of_memory: bool },

    #[error("internal error between nodes: {0}")]
    Garbled(String),

    #[error(transparent)]
    Arrow(#[from] ArrowError),

    /// A [`Source`](crate::Source)'s own error. Downcast to get it back.
    #[error(transparent)]
    Source(Box<dyn std::error::Error + Send + Sync>),
}

impl Error {
    /// The name of the column at fault, if the error is about one.
    pub fn column(&self) -> Option<&str> {
        match self {
            Self::UnknownColumn { name, .. }
            | Self::DuplicateColumn { name, .. }
            | Self::RepeatedColumn { name }
            | Self::NotScalar { name, .. }
            | Self::NotNumeric { name, .. }
            | Self::TypeClash { name, .. }
            | Self::ValueWouldChange { name, .. }
            | Self::NewColumn { name, .. }
            | Self::KeyValue { name, .. } => Some(name),
            Self::Remote { column, .. } => column.as_deref(),
            _ => None,
        }
    }
}

fn near_column(suggestion: &Option<String>) -> String {
    did_you_mean(suggestion.as_ref().map(|name| format!("`{name}`")))
}

fn shortfall(needed: usize, limit: usize) -> String {
    // Work stops as soon as it passes the limit, so a need just above that says nothing of the whole.
    if needed - limit.min(needed) < limit / 20 {
        return format!("this needs more than the limit of {}", size(limit));
    }
    format!("this needs at least {} in all, and the limit is {}", size(needed), size(limit))
}

fn size(bytes: usize) -> String {
    let units = ["bytes", "KiB", "MiB", "GiB", "TiB"];
    match (bytes.max(1).ilog(1024) as usize).min(units.len() - 1) {
        0 => format!("{bytes} bytes"),
        power => format!("{:.2} {}", bytes as f64 / 1024f64.powi(power as i32), units[power]),
    }
}
