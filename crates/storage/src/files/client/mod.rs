//! The files of a server's client, reached over its connection.
//!
//! The server asks, and the client answers with its own [`Files`]. So staging, locks and replacement are the same
//! code as for a local run, and happen on the disk that they protect.

mod fault;
mod job;
mod protocol;
mod reading;
mod service;
mod upload;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::{fmt, io};

use serde::de::DeserializeOwned;

use self::protocol::{Answer, Question, decode, encode};
pub(super) use self::protocol::{Publication, Step};
pub(super) use self::reading::ClientFile;
pub use self::service::FileService;
pub(super) use self::upload::{Job, Upload};
use super::{Entry, EntryKind, Files};
use crate::{Error, Result};

/// Carries questions to a client's [`FileService`], in order.
pub trait ClientLink: Send + Sync {
    /// Sends all the questions, and then waits for their answers. It is an error if the client has gone.
    fn ask(&self, questions: Vec<Vec<u8>>) -> io::Result<Vec<Vec<u8>>>;
    /// Sends a question whose answer nobody waits for.
    fn tell(&self, question: Vec<u8>);
}

pub(crate) struct Client {
    link: Arc<dyn ClientLink>,
    jobs_begun: AtomicU64,
    /// What open files hold of their contents.
    held_bytes: AtomicUsize,
}

impl Files {
    /// The same access, but that every path is the client's, apart from those in temporary folders.
    pub fn with_client(&self, link: Arc<dyn ClientLink>) -> Self {
        let client = Client { link, jobs_begun: AtomicU64::new(0), held_bytes: AtomicUsize::new(0) };
        Self { client: Some(Arc::new(client)), ..self.clone() }
    }

    /// Access to the server's side alone, which is where caslibs are.
    pub fn without_client(&self) -> Self {
        Self { client: None, ..self.clone() }
    }

    /// A variable of the client's environment, if there is a client. It refuses those that hold its secrets.
    pub fn client_variable(&self, name: &str) -> Result<Option<String>> {
        self.client.as_ref().map_or(Ok(None), |client| client.ask(name, &Question::Variable(name.to_owned())))
    }

    /// `None` if the path is not a client's.
    pub(crate) fn client(&self, path: &str) -> Option<&Arc<Client>> {
        self.client.as_ref().filter(|_| !self.confinement().is_some_and(|confinement| confinement.is_temporary(path)))
    }
}

impl Client {
    pub(super) fn kind(&self, path: &str) -> Result<Option<EntryKind>> {
        self.ask(path, &Question::Kind(path.to_owned()))
    }

    pub(super) fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        self.ask(folder, &Question::List(folder.to_owned()))
    }

    pub(super) fn canonical(&self, path: &str) -> Result<String> {
        self.ask(path, &Question::Canonical(path.to_owned()))
    }

    pub(super) fn is_link(&self, path: &str) -> Result<bool> {
        self.ask(path, &Question::IsLink(path.to_owned()))
    }

    pub(super) fn signature(&self, path: &str) -> Option<String> {
        self.ask(path, &Question::Signature(path.to_owned())).ok()?
    }

    /// The client walks, since a tree has far too many folders to ask about each.
    pub(crate) fn walk(&self, folder: &str) -> Result<Vec<String>> {
        self.ask(folder, &Question::Walk(folder.to_owned()))
    }

    pub(crate) fn holds_parquet(&self, folder: &str) -> bool {
        self.ask(folder, &Question::HoldsParquet(folder.to_owned())).unwrap_or(false)
    }

    fn ask<T: DeserializeOwned>(&self, path: &str, question: &Question) -> Result<T> {
        let mut answers = self.ask_all(path, std::slice::from_ref(question))?;
        answers.pop().ok_or_else(|| senseless(path))
    }

    /// Takes one round trip. `path` is what they are about, for errors.
    fn ask_all<T: DeserializeOwned>(&self, path: &str, questions: &[Question]) -> Result<Vec<T>> {
        let answers = self.link.ask(questions.iter().map(encode).collect()).map_err(Error::io("reach", path))?;
        let open = |answer: Vec<u8>| Ok(decode::<Answer<T>>(&answer).ok_or_else(|| senseless(path))??);
        answers.into_iter().map(open).collect()
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Client").finish_non_exhaustive()
    }
}

fn senseless(path: &str) -> Error {
    Error::io("reach", path)(io::Error::other("the client's answer does not fit the question"))
}
