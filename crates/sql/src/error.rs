//! Why a query failed, in the user's terms.

use std::sync::Arc;

use arrow::error::ArrowError;
use datafusion::common::{DataFusionError, SchemaError};
use datafusion::sql::sqlparser::parser::ParserError;
use maser_engine::nearest;

use crate::dates::TO_DATE_HINT;

/// The result of work on a query.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a query failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A cancel, too little memory, or a table that could not be read.
    #[error(transparent)]
    Engine(#[from] maser_engine::Error),
    /// The query is at fault.
    #[error("{message}")]
    Invalid {
        /// What is wrong.
        message: String,
        /// The byte of the query's text at which it is wrong, if that is known.
        offset: Option<usize>,
        /// What to write instead.
        help: Option<String>,
    },
}

impl Error {
    /// A fault of the query as a whole.
    pub fn invalid(message: impl Into<String>) -> Self {
        Self::Invalid { message: message.into(), offset: None, help: None }
    }

    /// The same error, at a byte of the query's text.
    pub(crate) fn at(mut self, byte: Option<usize>) -> Self {
        if let Self::Invalid { offset, .. } = &mut self {
            *offset = byte;
        }
        self
    }

    pub(crate) fn with_help(mut self, hint: Option<String>) -> Self {
        if let Self::Invalid { help, .. } = &mut self {
            *help = hint;
        }
        self
    }

    /// An error of planning `text`, which may call `functions`, at its place there.
    pub(crate) fn of_planning<'a>(
        error: DataFusionError,
        text: &str,
        functions: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let diagnostic = error.diagnostic().cloned();
        let start = diagnostic.as_ref().and_then(|diagnostic| diagnostic.span).map(|span| span.start);
        let offset = start.and_then(|start| offset_of(text, start.line, start.column));
        let is_quoted = offset.is_some_and(|offset| text[offset..].starts_with('"'));
        match (Self::from(error), diagnostic) {
            (Self::Invalid { message, help: None, .. }, _) if is_quoted => Self::invalid(message)
                .with_help(Some("double quotes enclose a name, and single quotes text".to_owned())),
            // DataFusion suggests a name however far off it is, and breaks ties by the order of a hash table.
            (error, Some(ref brief)) if let Some(name) = brief.message.strip_prefix("Invalid function ") => error
                .with_help(nearest(name.trim_matches('\''), functions).map(|near| format!("did you mean `{near}`?"))),
            // The full message speaks of wildcards, whatever the query has.
            (_, Some(brief)) if brief.message.contains("GROUP BY") => Self::invalid(brief.message),
            (error, _) => error,
        }
        .at(offset)
    }

    /// An error of parsing `text`, at its place there, which the parser tells only in words.
    pub(crate) fn of_parsing(error: ParserError, text: &str) -> Self {
        let (ParserError::TokenizerError(message) | ParserError::ParserError(message)) = error else {
            return crate::query::too_deep();
        };
        let (message, place) = message.rsplit_once(" at Line: ").unwrap_or((&message, ""));
        let offset = place
            .split_once(", Column: ")
            .and_then(|(line, column)| offset_of(text, line.parse().ok()?, column.trim_end().parse().ok()?));
        let message = message.replace("Expected: ", "expected ").replace("found: EOF", "found the end of the query");
        Self::invalid(message.replace("found: ", "found ")).at(offset.or(Some(text.len())))
    }

    fn of_cause(cause: &DataFusionError) -> Self {
        use maser_engine::Error::{Cancelled, OutOfMemory};
        match cause {
            DataFusionError::SchemaError(error, _) => Self::of_schema(error),
            DataFusionError::ArrowError(error, _) => Self::of_arrow(error),
            DataFusionError::External(error) => match error.downcast_ref() {
                Some(Cancelled) => Cancelled.into(),
                Some(&OutOfMemory { needed, limit }) => OutOfMemory { needed, limit }.into(),
                _ => Self::invalid(error.to_string()),
            },
            DataFusionError::NotImplemented(what) => Self::invalid(format!("this SQL is not supported: {what}")),
            other => {
                let message = other.message();
                // What comes before this sentence is a trace of every signature that was tried.
                let message = &message[message.find("No function matches").unwrap_or(0)..];
                let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
                let rest: Vec<&str> = rest.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
                let hint = hint_on_types(first, message).filter(|_| matches!(other, DataFusionError::Plan(_)));
                Self::invalid(first).with_help(hint.or_else(|| (!rest.is_empty()).then(|| rest.join(" "))))
            }
        }
    }

    fn of_schema(error: &SchemaError) -> Self {
        match error {
            SchemaError::FieldNotFound { field, valid_fields } => {
                let near = nearest(&field.name, valid_fields.iter().map(|column| column.name.as_str()));
                let near = valid_fields.iter().find(|column| Some(column.name.as_str()) == near);
                let near = near.map(|near| if near.name == field.name { near.flat_name() } else { near.name.clone() });
                Self::invalid(format!("there is no column `{}`", field.flat_name()))
                    .with_help(near.map(|near| format!("did you mean `{near}`?")))
            }
            SchemaError::AmbiguousReference { field } => {
                Self::invalid(format!("more than one table has a column `{}`", field.name))
                    .with_help(Some(format!("name its table too, as in `t.{}`", field.name)))
            }
            other => Self::invalid(other.to_string()),
        }
    }

    fn of_arrow(error: &ArrowError) -> Self {
        match error {
            ArrowError::DivideByZero => Self::invalid("an integer or decimal is divided by zero"),
            ArrowError::CastError(message) | ArrowError::ParseError(message) => Self::invalid(message),
            other => Self::invalid(other.to_string()),
        }
    }
}

impl From<DataFusionError> for Error {
    fn from(error: DataFusionError) -> Self {
        match error {
            DataFusionError::Context(_, inner) | DataFusionError::Diagnostic(_, inner) => Self::from(*inner),
            DataFusionError::Shared(shared) => {
                Arc::try_unwrap(shared).map_or_else(|shared| Self::of_cause(shared.find_root()), Self::from)
            }
            DataFusionError::External(inner) if inner.is::<maser_engine::Error>() => {
                inner.downcast().map_or_else(|other| Self::invalid(other.to_string()), |own| Self::Engine(*own))
            }
            other => Self::of_cause(other.find_root()),
        }
    }
}

impl From<ArrowError> for Error {
    fn from(error: ArrowError) -> Self {
        Self::of_arrow(&error)
    }
}

impl From<Error> for DataFusionError {
    fn from(error: Error) -> Self {
        match error {
            Error::Engine(error) => Self::External(Box::new(error)),
            Error::Invalid { message, .. } => Self::Execution(message),
        }
    }
}

/// What a SAS programmer is likely to have meant, where the first line of a message says that types do not fit.
fn hint_on_types(first: &str, message: &str) -> Option<String> {
    if first.contains("'round(") {
        return Some("ROUND takes a whole number of decimals, and round_to(x, unit) rounds to a unit".to_owned());
    }
    let has_number = first.contains("Float64")
        || !first.contains("arithmetic") && ["Int32", "Int64"].iter().any(|name| first.contains(name));
    let wants_date = ["Date", "Timestamp", "Interval"].iter().any(|name| message.contains(name));
    (has_number && wants_date).then(|| TO_DATE_HINT.to_owned())
}

/// The byte at a line and character, both counted from 1.
pub(crate) fn offset_of(text: &str, line: u64, column: u64) -> Option<usize> {
    let start: usize = text.split_inclusive('\n').take(line.checked_sub(1)? as usize).map(str::len).sum();
    text[start..].char_indices().nth(column.checked_sub(1)? as usize).map(|(offset, _)| start + offset)
}
