use std::path::PathBuf;

use arrow::datatypes::DataType;

use crate::{ActionError, EngineError, ProgramError, StorageError};

/// The result of a call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The tables and files that it was working on are as they were.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The [`CancelToken`](crate::CancelToken) stopped the work.
    #[error("cancelled")]
    Cancelled,
    /// A fault in the columns or the data, or too little memory.
    #[error(transparent)]
    Engine(EngineError),
    /// A file could not be read or written.
    #[error(transparent)]
    Storage(StorageError),
    /// A request that cannot be met, such as a summary of a partition that does not exist.
    #[error(transparent)]
    Action(ActionError),
    /// An error in program text, with its place there.
    #[error(transparent)]
    Program(#[from] ProgramError),
    /// A worker could not start, or could not be joined.
    #[cfg(feature = "cluster")]
    #[error(transparent)]
    Cluster(#[from] crate::ClusterError),
    /// A [`Partition`](crate::Partition)'s column was read as a type that it does not have.
    #[error("column `{name}` is {found}, not {wanted}")]
    ColumnType {
        /// The column.
        name: String,
        /// The type that it has.
        found: DataType,
        /// The Rust type that was asked for.
        wanted: &'static str,
    },
    /// An empty list of batches has no columns.
    #[error("an empty list of batches has no schema; give one with Input::batches")]
    NoSchema,
    /// Paths must be Unicode.
    #[error("the path {0:?} is not valid Unicode")]
    Path(PathBuf),
}

impl From<ActionError> for Error {
    fn from(error: ActionError) -> Self {
        match error {
            ActionError::Engine(EngineError::Cancelled) => Self::Cancelled,
            ActionError::Engine(cause) => Self::Engine(cause),
            ActionError::Storage(cause) => Self::Storage(cause),
            other => Self::Action(other),
        }
    }
}

impl From<EngineError> for Error {
    fn from(error: EngineError) -> Self {
        ActionError::from(error).into()
    }
}

impl From<arrow::error::ArrowError> for Error {
    fn from(error: arrow::error::ArrowError) -> Self {
        EngineError::Arrow(error).into()
    }
}

pub(crate) fn unicode(path: PathBuf) -> Result<String> {
    path.into_os_string().into_string().map_err(|path| Error::Path(path.into()))
}
