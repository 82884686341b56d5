//! Trees and errors in messages.

use maser_syntax::pack::{Pack, pack, unpack};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

pub fn unpacked<T: Pack>(bytes: &[u8]) -> Result<T> {
    unpack(bytes).ok_or_else(|| Error::Internal("a tree from another node could not be read".to_owned()))
}

/// An error that has a place in the program.
#[derive(Serialize, Deserialize)]
pub enum Failure {
    Program(Vec<u8>),
    Abort(Vec<u8>, Option<u8>),
}

impl Failure {
    /// Fails with an error that has no place, for a job to return.
    pub fn of(error: Error) -> maser_engine::Result<Self> {
        match error {
            Error::Program(error) => Ok(Self::Program(pack(&error))),
            Error::Abort(span, status) => Ok(Self::Abort(pack(&span), status)),
            Error::Engine(error) => Err(error),
            other => Err(maser_engine::Error::Source(Box::new(other))),
        }
    }

    pub fn arrived(&self) -> Error {
        let error = match self {
            Self::Program(error) => unpacked(error).map(Error::Program),
            Self::Abort(span, status) => unpacked(span).map(|span| Error::Abort(span, *status)),
        };
        error.unwrap_or_else(|garbled| garbled)
    }
}
