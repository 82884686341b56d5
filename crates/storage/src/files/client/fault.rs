//! An error on its way from the client to the server, where it must read, and be told apart, as it would locally.

use std::io;

use serde::{Deserialize, Serialize};

use crate::Error;

const ACTIONS: [&str; 7] = ["delete", "find", "list", "lock", "open", "read", "write"];

#[derive(Clone, Serialize, Deserialize)]
pub(super) enum Fault {
    NotFound { path: String, suggestion: Option<String> },
    Exists(String),
    Changed(String),
    Overtaken(String),
    Unsupported { path: String, reason: String },
    Io { action: String, path: String, cause: String },
    Cancelled,
    Other(String),
}

impl Fault {
    /// For a question that no server of this version asks.
    pub fn unexpected() -> Self {
        Self::Other("the server's request makes no sense".to_owned())
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        match error {
            Error::NotFound { path, suggestion } => Self::NotFound { path, suggestion },
            Error::Exists { path } => Self::Exists(path),
            Error::Changed { path } => Self::Changed(path),
            Error::Overtaken { path } => Self::Overtaken(path),
            Error::Unsupported { path, reason } => Self::Unsupported { path, reason },
            Error::Io { action, path, cause } => Self::Io { action: action.to_owned(), path, cause: cause.to_string() },
            Error::Engine(maser_engine::Error::Cancelled) => Self::Cancelled,
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::NotFound { path, suggestion } => Self::NotFound { path, suggestion },
            Fault::Exists(path) => Self::Exists { path },
            Fault::Changed(path) => Self::Changed { path },
            Fault::Overtaken(path) => Self::Overtaken { path },
            Fault::Unsupported { path, reason } => Self::Unsupported { path, reason },
            Fault::Io { action, path, cause } => {
                let action = ACTIONS.into_iter().find(|known| *known == action).unwrap_or("use");
                Self::Io { action, path, cause: io::Error::other(cause) }
            }
            Fault::Cancelled => Self::Engine(maser_engine::Error::Cancelled),
            Fault::Other(message) => Self::io("use", "the client's files")(io::Error::other(message)),
        }
    }
}
