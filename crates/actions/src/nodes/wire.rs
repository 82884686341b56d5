//! What goes around the engine's messages: a session's settings one way, and its log and failures the other.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt8Array};
use arrow::datatypes::UInt8Type;
use maser_engine::{Level, spread};
use maser_functions::Formats;
use maser_storage::Confinement;
use serde::{Deserialize, Serialize};

use super::link::Link;
use super::transport::{Fault, Message, Node};
use crate::Error;

/// What a job needs of the session that it runs for.
#[derive(Serialize, Deserialize)]
pub(super) struct Settings {
    pub formats: Arc<Formats>,
    pub confinement: Option<Confinement>,
}

/// The head of a reply. The last one is `Done` or `Failed`.
#[derive(Serialize, Deserialize)]
pub(super) enum Event {
    Log(Level, String),
    Progress { task: String, done: usize, total: usize },
    Done,
    Failed(Failure),
}

/// A job's error, with as much of its kind as a caller acts on.
#[derive(Serialize, Deserialize)]
pub(super) enum Failure {
    Changed { path: String },
    Differs { path: String, node: String },
    Other { message: String, column: Option<String>, is_out_of_memory: bool },
}

impl Settings {
    pub fn of(Link { formats, confinement, .. }: &Link) -> Self {
        Self { formats: Arc::clone(formats), confinement: confinement.clone() }
    }
}

impl Failure {
    pub fn of(error: Error, node: &Node) -> Self {
        use maser_engine::Error::{OutOfMemory, Threads};
        let is_out_of_memory = matches!(error, Error::Engine(OutOfMemory { .. }));
        match error {
            Error::Storage(maser_storage::Error::Changed { path }) => Self::Changed { path },
            Error::Storage(maser_storage::Error::Differs { path, node }) => Self::Differs { path, node },
            // These are faults of the node, and all others of the program or its data.
            Error::Engine(OutOfMemory { .. } | Threads { .. }) | Error::Storage(maser_storage::Error::Io { .. }) => {
                Self::Other { message: format!("worker {node}: {error}"), column: None, is_out_of_memory }
            }
            _ => {
                Self::Other { message: error.to_string(), column: error.column().map(str::to_owned), is_out_of_memory }
            }
        }
    }
}

impl From<Failure> for maser_engine::Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Changed { path } => maser_storage::Error::Changed { path }.into(),
            Failure::Differs { path, node } => maser_storage::Error::Differs { path, node }.into(),
            Failure::Other { message, column, is_out_of_memory } => Self::Remote { message, column, is_out_of_memory },
        }
    }
}

/// An engine's message under another head. Its own goes as the last array.
pub(super) fn wrap(
    head: &impl Serialize,
    spread::Message { head: own, mut arrays }: spread::Message,
) -> Result<Message, Fault> {
    arrays.push(Arc::new(UInt8Array::from(own)) as ArrayRef);
    Message::new(head, arrays)
}

pub(super) fn unwrap(Message { mut arrays, .. }: Message) -> Result<spread::Message, Fault> {
    let head = arrays.pop().and_then(|head| Some(head.as_primitive_opt::<UInt8Type>()?.values().to_vec()));
    Ok(spread::Message { head: head.ok_or_else(|| Fault::Garbled("it has no head".to_owned()))?, arrays })
}
