//! What a server asks about its client's files.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::fault::Fault;

/// The most of files' contents in one message, so that a cancel or a heartbeat never waits long behind one.
pub(super) const MESSAGE_BYTES: usize = 1 << 20;

/// The answer to each is what the method of that name gives.
#[derive(Serialize, Deserialize)]
pub(super) enum Question {
    Kind(String),
    List(String),
    Canonical(String),
    IsLink(String),
    Signature(String),
    Walk(String),
    HoldsParquet(String),
    Variable(String),
    /// Gives an answer of [`Opened`] for each path. A file of up to `most_bytes` comes whole.
    Open {
        paths: Vec<String>,
        most_bytes: u64,
    },
    /// Gives the bytes of each range.
    Read {
        path: String,
        version: String,
        ranges: Vec<Range<u64>>,
    },
    /// Starts a job, under a number that the server chooses.
    Begin(u64, Purpose, String),
    Step(u64, Step),
    /// Undoes whatever the job has not published.
    End(u64),
}

#[derive(Serialize, Deserialize)]
pub(super) enum Purpose {
    Staging,
    Removal,
}

/// A part of a job. Each gives `true`, but for a signature that the file system did not take.
#[derive(Serialize, Deserialize)]
pub(in crate::files) enum Step {
    /// Adds bytes to the staged files with these numbers.
    Write(Vec<(usize, ByteBuf)>),
    Sign(usize, String),
    TakeTurn,
    EndTurn,
    /// Copies the destination, and then the staged file with this number, to the file with the next.
    AfterOld(usize),
    Publish(Publication, Vec<(String, usize)>),
    RemoveFile,
    RemoveFromFolder(Vec<String>),
}

/// How staged files become the destination.
#[derive(Serialize, Deserialize)]
pub(in crate::files) enum Publication {
    CreateFile,
    ReplaceFile,
    CreateFolder,
    /// With the names of the old files.
    RefillFolder(Vec<String>),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Opened {
    pub size: u64,
    pub version: String,
    /// The file's last bytes.
    pub tail: ByteBuf,
}

pub(super) type Answer<T> = Result<T, Fault>;

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    rmp_serde::to_vec(message).expect("these messages hold only numbers, text and lists")
}

pub(super) fn decode<T: DeserializeOwned>(message: &[u8]) -> Option<T> {
    rmp_serde::from_slice(message).ok()
}
