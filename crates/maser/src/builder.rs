use std::fmt;
use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use maser_actions::Context;
use maser_engine::{Budget, Observer};
use maser_storage::Files;

use crate::error::unicode;
use crate::{CancelToken, Convert, Input, Inspection, Level, Load, Result, Session};

/// The entry point: threads, a memory limit and a cancel token, shared by the tables that it loads.
///
/// Clones are cheap and share all three.
#[derive(Clone)]
pub struct Maser {
    pub(crate) ctx: Context,
}

impl Maser {
    /// Uses every core, and up to 80% of the memory of the machine or container.
    pub fn new() -> Result<Self> {
        Self::builder().build()
    }

    /// Chooses threads, memory, a cancel token and callbacks.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// Starts to describe a table made from a Parquet file or folder, Arrow batches or another table.
    pub fn load(&self, input: impl Into<Input>) -> Load {
        Load::new(self.ctx.clone(), input.into())
    }

    /// Starts to describe a conversion of files, folders and patterns to `dest`, which is one file if it ends in
    /// `.parquet` or `.csv`, and otherwise a folder. It stays within the memory limit at any size.
    pub fn convert(&self, sources: impl IntoIterator<Item = impl AsRef<Path>>, dest: impl AsRef<Path>) -> Convert {
        Convert::new(
            self.ctx.clone(),
            sources.into_iter().map(|path| path.as_ref().to_owned()).collect(),
            dest.as_ref(),
        )
    }

    /// Describes a file or a folder, from its footers where they tell.
    pub fn inspect(&self, path: impl AsRef<Path>) -> Result<Inspection> {
        Ok(maser_actions::Inspect { path: unicode(path.as_ref().to_owned())?, ..Default::default() }.run(&self.ctx)?)
    }

    /// Opens a session for program text.
    ///
    /// It has its own table names and its own threads, so that its long steps hold up nobody else. It shares
    /// the memory limit, cancel token, callbacks and any workers.
    pub fn session(&self) -> Result<Session> {
        let (threads, budget) = (self.ctx.threads(), self.ctx.budget().clone());
        let engine = engine(threads, budget, self.cancel_token().clone(), self.ctx.observer())?;
        Ok(Session::new(self.ctx.with_engine(engine)))
    }

    /// The token that cancels this value's work, and that of its tables and sessions.
    pub fn cancel_token(&self) -> &CancelToken {
        self.ctx.cancel_token()
    }

    /// The same threads and memory under another token, to cancel one job among several.
    pub fn with_cancel_token(&self, token: CancelToken) -> Self {
        Self { ctx: self.ctx.with_cancel(token) }
    }

    /// The bytes that tables and running work hold now. A buffer that tables share counts once.
    pub fn memory_used(&self) -> usize {
        self.ctx.budget().used()
    }
}

impl fmt::Debug for Maser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Maser").field(&*self.ctx).finish()
    }
}

/// The settings of a [`Maser`].
#[derive(Default)]
#[must_use = "call `build`"]
pub struct Builder {
    threads: Option<usize>,
    memory_limit: Option<usize>,
    cancel: CancelToken,
    callbacks: Callbacks,
}

impl Builder {
    /// How many threads work; by default one for each core. Results do not depend on it.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = Some(threads);
        self
    }

    /// The most bytes that tables and work may hold. Work beyond it fails with
    /// [`EngineError::OutOfMemory`](crate::EngineError::OutOfMemory).
    pub fn memory_limit(mut self, bytes: usize) -> Self {
        self.memory_limit = Some(bytes);
        self
    }

    /// Stops work when `token` is cancelled, until it is reset.
    pub fn cancel_token(mut self, token: CancelToken) -> Self {
        self.cancel = token;
        self
    }

    /// Receives notes, warnings and `%put` text as they happen, on any thread.
    pub fn on_log(mut self, callback: impl Fn(Level, &str) + Send + Sync + 'static) -> Self {
        self.callbacks.log = Some(Box::new(callback));
        self
    }

    /// Receives the progress of long work, on any thread.
    pub fn on_progress(mut self, callback: impl Fn(Progress) + Send + Sync + 'static) -> Self {
        self.callbacks.progress = Some(Box::new(callback));
        self
    }

    /// Starts the threads.
    pub fn build(self) -> Result<Maser> {
        let threads = self.threads.unwrap_or_else(|| std::thread::available_parallelism().map_or(1, NonZero::get));
        let budget = self.memory_limit.map_or_else(Budget::default, Budget::new);
        let engine = engine(threads, budget, self.cancel, Arc::new(self.callbacks))?;
        Ok(Maser { ctx: Context::new(engine, Files::local()) })
    }
}

fn engine(
    threads: usize,
    budget: Budget,
    cancel: CancelToken,
    observer: Arc<dyn Observer>,
) -> Result<maser_engine::Context> {
    Ok(maser_engine::Context::new(threads, budget)?.with_cancel(cancel).with_observer(observer))
}

/// How far a task has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress<'a> {
    /// What is being done.
    pub task: &'a str,
    /// The rows that are finished.
    pub done: usize,
    /// The rows in all.
    pub total: usize,
}

type LogCallback = Box<dyn Fn(Level, &str) + Send + Sync>;
type ProgressCallback = Box<dyn Fn(Progress) + Send + Sync>;

#[derive(Default)]
struct Callbacks {
    log: Option<LogCallback>,
    progress: Option<ProgressCallback>,
}

impl Observer for Callbacks {
    fn log(&self, level: Level, text: &str) {
        if let Some(callback) = &self.log {
            callback(level, text);
        }
    }

    fn progress(&self, task: &str, done: usize, total: usize) {
        if let Some(callback) = &self.progress {
            callback(Progress { task, done, total });
        }
    }
}
