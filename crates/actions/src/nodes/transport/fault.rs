use serde::{Deserialize, Serialize};

use super::Node;
use crate::Error;

/// Why a request to another node has no answer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message shows what its fields are")]
pub enum Fault {
    #[error("cancelled")]
    Cancelled,

    /// The node's tables are gone. It need not be the node that was asked, which may have needed this one.
    #[error("worker {node} is lost: {reason}")]
    Lost { node: Node, reason: String },

    /// The way from one node to another failed. Both may be well, and keep their tables.
    #[error("{caller} got no answer from worker {node}: {reason}")]
    Unanswered { caller: String, node: Node, reason: String },

    /// The node's handler failed.
    #[error("worker {node}: {reason}")]
    Failed { node: Node, reason: String },

    #[error("no worker is left: {0}")]
    NoWorkers(String),

    #[error("a message between nodes cannot be carried: {0}")]
    Garbled(String),
}

impl Fault {
    /// The fault that an action's error was made of, if any.
    pub fn behind(error: &Error) -> Option<&Self> {
        match error {
            Error::Engine(maser_engine::Error::Source(cause)) => cause.downcast_ref(),
            _ => None,
        }
    }

    /// For a transport: a message could not be written or read.
    pub fn garbled(cause: impl ToString) -> Self {
        Self::Garbled(cause.to_string())
    }
}

impl From<Fault> for maser_engine::Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Cancelled => Self::Cancelled,
            other => Self::Source(Box::new(other)),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Engine(fault.into())
    }
}
