//! What can go wrong with files.

use std::io;

use maser_engine::did_you_mean;

/// The result of a storage call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure to find, read or write a table's files. Paths are spelled as the caller gave them.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Nothing is at the path.
    #[error("{path} does not exist{}", did_you_mean(suggestion.as_ref()))]
    NotFound {
        /// The missing path.
        path: String,
        /// A path with a near name that does exist.
        suggestion: Option<String>,
    },
    /// A confined program named a path that it may not reach. This says nothing of what is there.
    #[error("{path} is not under one of the server's caslibs; a path on the server starts with a caslib's folder")]
    Outside {
        /// The path.
        path: String,
    },
    /// A folder holds nothing to read.
    #[error("the folder {path} holds no Parquet, CSV or SAS files")]
    NoFiles {
        /// The folder.
        path: String,
    },
    /// The destination is taken, and the caller did not ask to replace it.
    #[error("{path} already exists; use REPLACE to overwrite it")]
    Exists {
        /// The destination.
        path: String,
    },
    /// Replacing or deleting would remove something that is not the table's own.
    #[error("{path} was left as it is, because {reason}")]
    Protected {
        /// The file or folder.
        path: String,
        /// What would have been lost.
        reason: String,
    },
    /// A file is truncated, corrupt or not Parquet.
    #[error("{path} is damaged{}: {reason}", row_group.map(|n| format!(" in row group {n}")).unwrap_or_default())]
    Damaged {
        /// The file.
        path: String,
        /// The row group, counted from 1, unless the footer is at fault.
        row_group: Option<usize>,
        /// What is wrong.
        reason: String,
    },
    /// A line of a CSV file cannot be read, or not without an option.
    #[error("{path}, line {line}{}: {reason}", column.as_ref().map(|name| format!(", column {name}")).unwrap_or_default())]
    BadRow {
        /// The file.
        path: String,
        /// The line, counted from 1.
        line: usize,
        /// The column, if one is at fault.
        column: Option<String>,
        /// What is wrong, and what settles it.
        reason: String,
    },
    /// A saved folder lacks one of its files.
    #[error(
        "the saved table is incomplete: {path} (file {file} of {files}) is missing; put it back, or convert what is left by a pattern such as 'FOLDER/**/*.parquet'"
    )]
    Incomplete {
        /// The missing file.
        path: String,
        /// Its number, counted from 1.
        file: usize,
        /// How many files were saved.
        files: usize,
    },
    /// A file was changed or removed after it was opened.
    #[error("{path} changed while it was being read")]
    Changed {
        /// The file.
        path: String,
    },
    /// A worker finds other files at a path than its coordinator found.
    #[error(
        "worker {node} finds other files at {path} than the coordinator found; all nodes must share them, unchanged"
    )]
    Differs {
        /// The file or folder.
        path: String,
        /// The worker's address.
        node: String,
    },
    /// Another writer changed a table after this one had started on it.
    #[error("another writer changed {path} in the meantime, so this change was not saved; try again")]
    Overtaken {
        /// The file or folder.
        path: String,
    },
    /// A file is in a later version of maser's format.
    #[error("{path} was saved in format version {version} by a newer maser; upgrade maser to read it")]
    NewerFormat {
        /// The file.
        path: String,
        /// Its format version.
        version: u64,
    },
    /// A kind of path, file or column that maser cannot handle.
    #[error("{path}: {reason}")]
    Unsupported {
        /// The file or folder.
        path: String,
        /// What cannot be handled.
        reason: String,
    },
    /// Several files of a library answer to one name.
    #[error("the table {name} could be {}; rename or remove all but one", paths.join(" or "))]
    Ambiguous {
        /// The member's name.
        name: String,
        /// The files and folders that match.
        paths: Vec<String>,
    },
    /// The operating system refused.
    #[error("cannot {action} {path}: {cause}")]
    Io {
        /// What was tried, as a verb.
        action: &'static str,
        /// The file or folder.
        path: String,
        /// The system's error.
        cause: io::Error,
    },
    /// The engine's own error, such as a cancel, a type clash or a lack of memory.
    #[error(transparent)]
    Engine(maser_engine::Error),
}

impl Error {
    pub(crate) fn io(action: &'static str, path: &str) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }

    pub(crate) fn unsupported(path: &str, reason: impl Into<String>) -> Self {
        Self::Unsupported { path: path.to_owned(), reason: reason.into() }
    }

    pub(crate) fn bad_row(path: &str, line: usize, column: Option<&String>, reason: impl Into<String>) -> Self {
        Self::BadRow { path: path.to_owned(), line, column: column.cloned(), reason: reason.into() }
    }

    pub(crate) fn protected(path: &str, reason: impl Into<String>) -> Self {
        Self::Protected { path: path.to_owned(), reason: reason.into() }
    }

    pub(crate) fn damaged(path: &str, reason: impl Into<String>) -> Self {
        Self::Damaged { path: path.to_owned(), row_group: None, reason: reason.into() }
    }
}

/// Takes back a storage error that travelled through the engine.
impl From<maser_engine::Error> for Error {
    fn from(error: maser_engine::Error) -> Self {
        match error {
            maser_engine::Error::Source(inner) => match inner.downcast::<Self>() {
                Ok(own) => *own,
                Err(other) => Self::Engine(maser_engine::Error::Source(other)),
            },
            other => Self::Engine(other),
        }
    }
}

impl From<Error> for maser_engine::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Engine(inner) => inner,
            own => Self::Source(Box::new(own)),
        }
    }
}
