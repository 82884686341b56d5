//! The threads that move bytes.

use std::time::Duration;

use tokio::runtime::{Builder, Handle};

use crate::{Error, Result};

/// As much as a program's main thread has, since handlers run on these.
const STACK_BYTES: usize = 8 << 20;

/// A Tokio runtime that may be dropped anywhere, even inside another.
pub(crate) struct Runtime {
    threads: Option<tokio::runtime::Runtime>,
    pub handle: Handle,
}

impl Runtime {
    pub fn start(threads: usize) -> Result<Self> {
        let threads = Builder::new_multi_thread()
            .worker_threads(threads)
            // Handlers wait for each other across nodes, so one that had to queue could wait for ever.
            .max_blocking_threads(u16::MAX.into())
            .thread_name("maser-network")
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()
            .map_err(Error::Threads)?;
        Ok(Self { handle: threads.handle().clone(), threads: Some(threads) })
    }

    /// Drops every connection, and gives the handlers that this cancels some time to tidy up.
    pub fn stop(mut self, grace: Duration) {
        if let Some(threads) = self.threads.take() {
            threads.shutdown_timeout(grace);
        }
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        if let Some(threads) = self.threads.take() {
            threads.shutdown_background();
        }
    }
}

/// Blocks on a future that needs no runtime of its own. The caller may be a task of any runtime.
pub(crate) fn wait<T>(future: impl Future<Output = T>) -> T {
    pollster::block_on(tokio::task::unconstrained(future))
}
