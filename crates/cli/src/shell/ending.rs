//! Ending the shell on a signal, whether it is running a statement or waiting for one.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use signal_hook::consts::SIGINT;

use crate::Fatal;
use crate::session::Session;

/// What Ctrl-C does, besides cancelling the statement that runs.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Interrupt {
    KeepsShell,
    EndsShell,
}

#[derive(Default)]
pub struct Ending {
    is_due: AtomicBool,
    is_reading: AtomicBool,
}

impl Ending {
    pub fn on_signals(session: &Session, interrupt: Interrupt) -> io::Result<Arc<Self>> {
        let (ending, cancel) = (Arc::new(Self::default()), session.context().cancel_token().clone());
        let (watched, closer) = (Arc::clone(&ending), session.closer());
        crate::signals::watch(move |signal| {
            let ends = signal != SIGINT || interrupt == Interrupt::EndsShell;
            // Before the cancel, which the shell may take back until it sees this.
            watched.is_due.fetch_or(ends, SeqCst);
            cancel.cancel();
            // A read cannot be cancelled.
            if ends && watched.is_reading.load(SeqCst) {
                closer.close_and_exit(1);
            }
        })?;
        Ok(ending)
    }

    /// Waits for input, unless the shell is to end.
    pub fn reading<T>(&self, read: impl FnOnce() -> Result<T, Fatal>) -> Result<T, Fatal> {
        self.is_reading.store(true, SeqCst);
        let input = self.check().and_then(|()| read());
        self.is_reading.store(false, SeqCst);
        self.check().and(input)
    }

    fn check(&self) -> Result<(), Fatal> {
        if self.is_due.load(SeqCst) { Err(maser_engine::Error::Cancelled.into()) } else { Ok(()) }
    }
}
