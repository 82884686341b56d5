//! What a client and its session on a server say to each other.

use maser_engine::Level;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::args::Format;
use crate::output::Views;
use crate::session::{Reply, Request};

/// The number goes up with any change to these messages, or to those about files.
pub const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " (protocol 1)");

#[derive(Serialize, Deserialize)]
pub enum ToServer {
    /// The next one follows only after the reply.
    Submit(Submission),
    /// With the submission's number, as it may come too late.
    Cancel(u64),
    /// With the number of the question.
    Answer(u64, ByteBuf),
}

#[derive(Serialize, Deserialize)]
pub struct Submission {
    pub number: u64,
    pub request: Request,
    pub is_cancelled: bool,
    pub format: Format,
    pub views: Views,
}

#[derive(Serialize, Deserialize)]
pub enum ToClient {
    Log(#[serde(with = "Severity")] Level, String),
    /// Finished text for the log.
    LogLine(String),
    Progress {
        task: String,
        done: usize,
        total: usize,
    },
    ProgressEnded,
    Print(ByteBuf),
    /// Answered, once all before it is shown, with any [`OutputFault`] since the last.
    CatchUp(u64),
    /// A question about files, with its number if the answer is wanted.
    Files(Option<u64>, ByteBuf),
    Reply(Reply),
}

/// Why standard output took no more.
#[derive(Serialize, Deserialize)]
pub enum OutputFault {
    ReaderLeft,
    Other(String),
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Level")]
enum Severity {
    Note,
    Warning,
    Error,
    Plain,
}

pub fn encode(message: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(message).expect("these messages hold only numbers, text and lists")
}

pub fn decode<T: DeserializeOwned>(message: &[u8]) -> std::io::Result<T> {
    rmp_serde::from_slice(message).map_err(|_| std::io::Error::other("a message could not be understood"))
}
