//! Settings, trees and errors in messages.

use std::collections::BTreeSet;
use std::sync::Arc;

use maser_functions::definition::Definition;
use maser_functions::{FormatError, Formats};
use maser_syntax::pack::{Pack, pack, unpack};
use serde::{Deserialize, Serialize};

use crate::{Error, Result, Settings};

/// [`Settings`] on their way. They need not be the session's: a computed column keeps the formats that it began with.
#[derive(Serialize, Deserialize)]
pub struct SentSettings {
    definitions: Vec<Definition>,
    missing: char,
    now: f64,
    missing_tags: BTreeSet<char>,
}

impl From<Settings> for SentSettings {
    fn from(Settings { formats, now, missing_tags }: Settings) -> Self {
        Self { definitions: formats.definitions().cloned().collect(), missing: formats.missing(), now, missing_tags }
    }
}

impl TryFrom<SentSettings> for Settings {
    type Error = FormatError;

    fn try_from(SentSettings { definitions, missing, now, missing_tags }: SentSettings) -> Result<Self, FormatError> {
        let mut formats = Formats::default();
        formats.set_missing(missing);
        definitions.into_iter().try_for_each(|definition| formats.define(definition))?;
        Ok(Self { formats: Arc::new(formats), now, missing_tags })
    }
}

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
