//! The client's side: answering a server's questions with the client's own files.

use std::collections::HashMap;
use std::io;
use std::ops::Range;

use maser_engine::Context;
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Serialize;
use serde_bytes::ByteBuf;

use super::fault::Fault;
use super::job::Worker;
use super::protocol::{Answer, Opened, Question, decode, encode};
use crate::files::Files;
use crate::{Error, Result, folder};

/// They wait for a disk or for S3, so their number need not follow the cores.
const READING_THREADS: usize = 4;
/// Enough for most footers.
const TAIL_BYTES: u64 = 16 << 10;

/// Answers what a server asks through a [`ClientLink`](super::ClientLink).
///
/// Dropping it undoes every write that has not been published.
pub struct FileService {
    ctx: Context,
    files: Files,
    readers: ThreadPool,
    jobs: HashMap<u64, Worker>,
}

/// Where the answer to one question goes.
pub(super) struct Asker(Box<dyn FnOnce(Vec<u8>) + Send>);

impl Asker {
    pub fn answer<T: Serialize>(self, answer: Answer<T>) {
        self.0(encode(&answer));
    }

    pub fn refuse(self, fault: Fault) {
        self.answer::<()>(Err(fault));
    }
}

impl FileService {
    /// Waits and reads end when `ctx` is cancelled, and warnings go to its log.
    pub fn new(ctx: &Context, files: &Files) -> io::Result<Self> {
        let readers = ThreadPoolBuilder::new().num_threads(READING_THREADS).thread_name(|_| "maser-files".to_owned());
        let readers = readers.build().map_err(io::Error::other)?;
        Ok(Self { ctx: ctx.clone(), files: files.clone(), readers, jobs: HashMap::new() })
    }

    /// Starts on a question. Its answer goes to `reply`, perhaps later and from another thread.
    pub fn serve(&mut self, question: &[u8], reply: impl FnOnce(Vec<u8>) + Send + 'static) {
        let asker = Asker(Box::new(reply));
        let Some(question) = decode(question) else { return asker.refuse(Fault::unexpected()) };
        match question {
            Question::Kind(path) => self.look(asker, move |_, files| files.kind(&path)),
            Question::List(path) => self.look(asker, move |_, files| files.list(&path)),
            Question::Canonical(path) => {
                self.look(asker, move |_, files| Ok(files.canonical(&path)?.to_string_lossy().into_owned()));
            }
            Question::IsLink(path) => self.look(asker, move |_, files| files.is_link(&path)),
            Question::Signature(path) => self.look(asker, move |_, files| Ok(files.signature(&path))),
            Question::Walk(path) => self.look(asker, move |_, files| folder::walk(files, &path)),
            Question::HoldsParquet(path) => self.look(asker, move |_, files| Ok(folder::holds_parquet(files, &path))),
            Question::Variable(name) if is_secret(&name) => asker.refuse(Fault::Unsupported {
                path: name,
                reason: "this variable is a secret, which the client does not give to a server".to_owned(),
            }),
            Question::Variable(name) => asker.answer(Ok(std::env::var(name).ok())),
            Question::Open { paths, most_bytes } => self.look(asker, move |ctx, files| {
                ctx.check()?;
                Ok(Vec::from_iter(paths.iter().map(|path| open(files, path, most_bytes).map_err(Fault::from))))
            }),
            Question::Read { path, version, ranges } => self.look(asker, move |ctx, files| {
                ctx.check()?;
                read(files, &path, &version, &ranges)
            }),
            Question::Begin(number, purpose, path) => {
                let worker = Worker::start(&self.ctx, &self.files, purpose, path, asker);
                self.jobs.extend(worker.map(|worker| (number, worker)));
            }
            Question::Step(number, step) => match self.jobs.get(&number) {
                Some(worker) => worker.take(step, asker),
                None => asker.refuse(Fault::unexpected()),
            },
            Question::End(number) => asker.answer(Ok(self.jobs.remove(&number).is_some())),
        }
    }

    fn look<T: Serialize>(&self, asker: Asker, find: impl FnOnce(&Context, &Files) -> Result<T> + Send + 'static) {
        let (ctx, files) = (self.ctx.clone(), self.files.clone());
        self.readers.spawn_fifo(move || asker.answer(find(&ctx, &files).map_err(Fault::from)));
    }
}

fn is_secret(variable: &str) -> bool {
    let is_of_aws =
        variable.starts_with("AWS_") && ["KEY", "SECRET", "TOKEN"].iter().any(|word| variable.contains(word));
    is_of_aws || ["MASER_PASSWORD", "MASER_CLUSTER_TOKEN"].iter().any(|secret| variable.starts_with(secret))
}

fn open(files: &Files, path: &str, most_bytes: u64) -> Result<Opened> {
    let object = files.object(path)?;
    let size = object.size();
    let length = if size <= most_bytes { size } else { most_bytes.min(TAIL_BYTES) };
    let tail = if length == 0 { Vec::new() } else { object.read(size - length..size)?.into() };
    Ok(Opened { size, version: object.version().to_owned(), tail: ByteBuf::from(tail) })
}

fn read(files: &Files, path: &str, version: &str, ranges: &[Range<u64>]) -> Result<Vec<ByteBuf>> {
    match files.object(path) {
        Ok(object) if object.version() == version => {
            Ok(object.read_ranges(ranges)?.into_iter().map(|bytes| ByteBuf::from(Vec::from(bytes))).collect())
        }
        Ok(_) | Err(Error::NotFound { .. }) => Err(Error::Changed { path: path.to_owned() }),
        Err(error) => Err(error),
    }
}
