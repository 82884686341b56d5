//! What every call is given in place of global state.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::{Deserialize, Serialize};

use crate::spread::{Host, Network, Node, garbled};
use crate::{Budget, Error, Result};

/// The most threads that a context may have.
pub const MAX_THREADS: usize = 4096;

/// A session's threads, with the memory budget, a cancel flag, and somewhere to report. Cheap to clone.
#[derive(Clone)]
pub struct Context {
    pool: Arc<ThreadPool>,
    budget: Budget,
    cancel: CancelToken,
    observer: Arc<dyn Observer>,
    network: Option<Arc<dyn Network>>,
    /// The worker whose job this is the context of.
    host: Option<Arc<Host>>,
}

impl Context {
    /// A context with its own pool of `threads` threads, which reports to nobody.
    pub fn new(threads: usize, budget: Budget) -> Result<Self> {
        let failed = |reason: String| Error::Threads { threads, reason };
        if !(1..=MAX_THREADS).contains(&threads) {
            return Err(failed(format!("the count must be from 1 to {MAX_THREADS}")));
        }
        let builder = ThreadPoolBuilder::new().num_threads(threads).thread_name(|index| format!("maser-{index}"));
        let pool = builder.build().map_err(|error| failed(error.to_string()))?;
        let (cancel, observer) = (CancelToken::default(), Arc::new(Nobody));
        Ok(Self { pool: Arc::new(pool), budget, cancel, observer, network: None, host: None })
    }

    /// The same context, cancelled by another token.
    pub fn with_cancel(&self, cancel: CancelToken) -> Self {
        Self { cancel, ..self.clone() }
    }

    /// The same context, reporting to `observer`.
    pub fn with_observer(&self, observer: Arc<dyn Observer>) -> Self {
        Self { observer, ..self.clone() }
    }

    /// The same context, reporting to nobody.
    pub fn quiet(&self) -> Self {
        self.with_observer(Arc::new(Nobody))
    }

    /// The same context, with a way to workers.
    pub fn with_network(&self, network: Arc<dyn Network>) -> Self {
        Self { network: Some(network), ..self.clone() }
    }

    /// The same context, with no workers.
    pub fn without_network(&self) -> Self {
        Self { network: None, ..self.clone() }
    }

    /// Its way to workers, if it has one.
    pub fn network(&self) -> Option<&Arc<dyn Network>> {
        self.network.as_ref()
    }

    /// Whether it has workers, and is not itself on one.
    pub fn coordinates(&self) -> bool {
        self.network.is_some() && self.host.is_none()
    }

    /// The workers that are alive now; none unless it [coordinates](Self::coordinates). It fails if all are lost.
    pub fn workers(&self) -> Result<Vec<Node>> {
        self.network.as_ref().filter(|_| self.coordinates()).map_or(Ok(Vec::new()), |network| network.workers())
    }

    /// The worker that it is on, if any.
    pub fn node(&self) -> Option<&Node> {
        self.host.as_deref().map(Host::node)
    }

    pub(crate) fn on_host(&self, host: Arc<Host>) -> Self {
        Self { host: Some(host), ..self.clone() }
    }

    pub(crate) fn host(&self) -> Result<&Arc<Host>> {
        self.host.as_ref().ok_or_else(|| garbled("a job was run on no worker"))
    }

    pub(crate) fn require_network(&self) -> Result<&Arc<dyn Network>> {
        self.network().ok_or_else(|| Error::Settings("the table is on workers, and this session has none".to_owned()))
    }

    /// Whom it reports to.
    pub fn observer(&self) -> Arc<dyn Observer> {
        Arc::clone(&self.observer)
    }

    /// Runs `work` on this context's threads, where rayon's parallel iterators then run too.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.pool.install(work)
    }

    /// The number of threads.
    pub fn threads(&self) -> usize {
        self.pool.current_num_threads()
    }

    /// The memory budget.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The token that cancels work in this context.
    pub fn cancel_token(&self) -> &CancelToken {
        &self.cancel
    }

    /// Fails with [`Error::Cancelled`] once the token is cancelled.
    pub fn check(&self) -> Result<()> {
        if self.cancel.is_cancelled() { Err(Error::Cancelled) } else { Ok(()) }
    }

    /// Writes one entry to the log.
    pub fn log(&self, level: Level, text: &str) {
        self.observer.log(level, text);
    }

    /// Starts to report the progress of a task over `total` rows.
    pub fn progress(&self, task: &str, total: usize) -> Progress {
        Progress { observer: self.observer.clone(), task: task.to_owned(), done: AtomicUsize::new(0), total }
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("threads", &self.threads())
            .field("budget", &self.budget)
            .finish_non_exhaustive()
    }
}

/// A flag that stops work in progress from any thread. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct CancelToken(Arc<AtomicBool>);

impl CancelToken {
    /// Makes running and later work fail with [`Error::Cancelled`], until [`reset`](Self::reset).
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Lets work run again.
    pub fn reset(&self) {
        self.0.store(false, Ordering::Relaxed);
    }

    /// Whether the token is cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// The kind of a log entry.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Level {
    /// What a step did.
    Note,
    /// Something that deserves a look.
    Warning,
    /// A failure.
    Error,
    /// A program's own text, as from `%put`.
    Plain,
}

/// Receives the log and progress, from any thread.
pub trait Observer: Send + Sync {
    /// Receives one log entry.
    fn log(&self, _level: Level, _text: &str) {}

    /// Learns that `done` of a task's `total` rows are finished.
    fn progress(&self, _task: &str, _done: usize, _total: usize) {}

    /// Learns that the task is over, finished or not.
    fn progress_ended(&self) {}
}

struct Nobody;

impl Observer for Nobody {}

/// The progress of one task, which ends when this is dropped.
pub struct Progress {
    observer: Arc<dyn Observer>,
    task: String,
    done: AtomicUsize,
    total: usize,
}

impl Progress {
    /// Reports that `rows` more rows are finished.
    pub fn advance(&self, rows: usize) {
        let done = self.done.fetch_add(rows, Ordering::Relaxed) + rows;
        self.observer.progress(&self.task, done.min(self.total), self.total);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.observer.progress_ended();
    }
}
