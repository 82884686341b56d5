//! The server's side of changing a client's files. Bytes go straight to the client's staging folder.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_bytes::ByteBuf;

use super::Client;
use super::protocol::{MESSAGE_BYTES, Purpose, Question, Step, encode};
use crate::Result;

/// How many full messages are gathered for one round trip.
const WINDOW: usize = 8;

/// A staging or a removal that the client keeps open until this is dropped.
pub(crate) struct Job {
    client: Arc<Client>,
    number: u64,
    path: String,
}

/// A staging, with the bytes that have not been sent yet.
pub(crate) struct Upload {
    job: Job,
    unsent: Mutex<Unsent>,
}

#[derive(Default)]
struct Unsent {
    full: Vec<Step>,
    /// With the number of each one's file.
    blocks: Vec<(usize, ByteBuf)>,
    bytes: usize,
}

impl Client {
    pub(in crate::files) fn stage(self: &Arc<Self>, dest: &str) -> Result<Upload> {
        Ok(Upload { job: self.begin(Purpose::Staging, dest)?, unsent: Mutex::default() })
    }

    pub(in crate::files) fn removal(self: &Arc<Self>, path: &str) -> Result<Job> {
        self.begin(Purpose::Removal, path)
    }

    fn begin(self: &Arc<Self>, purpose: Purpose, path: &str) -> Result<Job> {
        let number = self.jobs_begun.fetch_add(1, Ordering::Relaxed);
        let job = Job { client: Arc::clone(self), number, path: path.to_owned() };
        self.ask::<bool>(path, &Question::Begin(number, purpose, path.to_owned())).map(|_| job)
    }
}

impl Job {
    /// Gives the answer to the last step.
    pub(in crate::files) fn take(&self, steps: Vec<Step>) -> Result<bool> {
        let questions: Vec<_> = steps.into_iter().map(|step| Question::Step(self.number, step)).collect();
        Ok(self.client.ask_all(&self.path, &questions)?.pop().unwrap_or(true))
    }
}

impl Drop for Job {
    fn drop(&mut self) {
        self.client.link.tell(encode(&Question::End(self.number)));
    }
}

impl Upload {
    /// Adds bytes to a staged file, and says how many it took.
    pub(in crate::files) fn write(&self, file: usize, bytes: &[u8]) -> Result<usize> {
        let mut unsent = self.unsent();
        let taken = &bytes[..bytes.len().min(MESSAGE_BYTES - unsent.bytes)];
        match unsent.blocks.last_mut() {
            Some((last, block)) if *last == file => block.extend_from_slice(taken),
            _ => unsent.blocks.push((file, ByteBuf::from(taken))),
        }
        unsent.bytes += taken.len();
        if unsent.bytes == MESSAGE_BYTES {
            unsent.close_message();
        }
        if unsent.full.len() == WINDOW {
            self.job.take(std::mem::take(&mut unsent.full))?;
        }
        Ok(taken.len())
    }

    /// Takes a step after all that has been written.
    pub(in crate::files) fn take(&self, step: Step) -> Result<bool> {
        let mut unsent = self.unsent();
        unsent.close_message();
        unsent.full.push(step);
        self.job.take(std::mem::take(&mut unsent.full))
    }

    pub(in crate::files) fn end_turn(&self) {
        self.job.client.link.tell(encode(&Question::Step(self.job.number, Step::EndTurn)));
    }

    fn unsent(&self) -> MutexGuard<'_, Unsent> {
        self.unsent.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Unsent {
    fn close_message(&mut self) {
        if !self.blocks.is_empty() {
            self.full.push(Step::Write(std::mem::take(&mut self.blocks)));
            self.bytes = 0;
        }
    }
}
