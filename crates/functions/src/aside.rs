//! Long work that cannot look for a cancel. It runs on a thread of its own, so that nobody need wait for it.

use std::any::Any;
use std::panic::resume_unwind;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{io, thread};

use crate::Fault;

const CANCEL_POLL: Duration = Duration::from_millis(20);
/// Address space, of which only what the work uses is ever touched.
const STACK_BYTES: usize = 64 << 20;

/// Memory that counts against a limit until this is dropped.
pub type Reservation = Box<dyn Any + Send + Sync>;

/// Why work that was set [aside] gave no result.
#[derive(Debug, thiserror::Error)]
pub enum Unfinished {
    /// Its caller has stopped waiting.
    #[error("cancelled")]
    Cancelled,
    /// It never began.
    #[error("cannot start a thread: {0}")]
    NoThread(#[from] io::Error),
}

impl From<Unfinished> for Fault {
    fn from(reason: Unfinished) -> Self {
        Self::Fatal(reason.to_string())
    }
}

/// Waits for `work`, or for a cancel. After one the work ends unseen, and its argument tells it so. `memory` is held
/// until it ends, which bounds how much such work can pile up.
pub fn aside<T: Send + 'static>(
    is_cancelled: &dyn Fn() -> bool,
    memory: impl Send + 'static,
    work: impl FnOnce(&dyn Fn() -> bool) -> T + Send + 'static,
) -> Result<T, Unfinished> {
    let (abandon, (running, ended)) = (Arc::new(AtomicBool::new(false)), mpsc::channel::<()>());
    let is_abandoned = Arc::clone(&abandon);
    let thread = thread::Builder::new().name("maser-aside".to_owned()).stack_size(STACK_BYTES).spawn(move || {
        let _until_the_end = (memory, running);
        work(&|| is_abandoned.load(Ordering::Relaxed))
    })?;
    while ended.recv_timeout(CANCEL_POLL) == Err(RecvTimeoutError::Timeout) {
        if is_cancelled() {
            abandon.store(true, Ordering::Relaxed);
            return Err(Unfinished::Cancelled);
        }
    }
    Ok(thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
}

/// What a long call answers to. By default it is never cancelled, and has any amount of memory.
pub struct Supervisor {
    /// Whether to give up. The call then fails, and its caller should report the cancel instead.
    pub is_cancelled: Box<dyn Fn() -> bool + Send + Sync>,
    /// Counts bytes that are about to be allocated, or says why there is no room.
    pub reserve: Box<dyn Fn(usize) -> Result<Reservation, String> + Send + Sync>,
}

impl Default for Supervisor {
    fn default() -> Self {
        Self { is_cancelled: Box::new(|| false), reserve: Box::new(|_| Ok(Box::new(()))) }
    }
}

impl Supervisor {
    pub(crate) fn check(&self) -> Result<(), Fault> {
        if (self.is_cancelled)() { Err(Unfinished::Cancelled.into()) } else { Ok(()) }
    }

    /// Does [`aside`] for work that holds so many bytes.
    pub(crate) fn aside<T: Send + 'static>(
        &self,
        bytes: usize,
        work: impl FnOnce(&dyn Fn() -> bool) -> T + Send + 'static,
    ) -> Result<T, Fault> {
        Ok(aside(&self.is_cancelled, (self.reserve)(bytes).map_err(Fault::Fatal)?, work)?)
    }
}
