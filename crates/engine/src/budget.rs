//! The memory limit that all sessions of a process share.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use arrow::array::{Array, ArrayRef};
use arrow_buffer::{MemoryPool, MemoryReservation, TrackingMemoryPool};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Error, Result};

/// A limit on the bytes held by tables and by the work in progress. Clones share one count.
#[derive(Clone, Debug)]
pub struct Budget {
    /// Locked, because Arrow counts a buffer twice for a moment when it is claimed again.
    pool: Arc<Mutex<TrackingMemoryPool>>,
    limit: usize,
}

/// Working memory that counts against a [`Budget`] until it is dropped.
#[derive(Debug)]
#[must_use = "the bytes are released when this is dropped"]
pub struct Reservation {
    bytes: Box<dyn MemoryReservation>,
}

impl Budget {
    /// A budget of `limit` bytes.
    pub fn new(limit: usize) -> Self {
        Self { pool: Arc::default(), limit }
    }

    /// The limit in bytes.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// The bytes now counted.
    pub fn used(&self) -> usize {
        self.pool().used()
    }

    /// The bytes that are left.
    pub fn free(&self) -> usize {
        self.limit.saturating_sub(self.used())
    }

    /// Counts working memory that is about to be allocated.
    pub fn reserve(&self, bytes: usize) -> Result<Reservation> {
        let pool = self.pool();
        self.require(pool.used().saturating_add(bytes))?;
        Ok(Reservation { bytes: pool.reserve(bytes) })
    }

    /// Changes the size of a reservation. If there is no room for it to grow, it stays as it was.
    pub fn resize(&self, reservation: &mut Reservation, bytes: usize) -> Result<()> {
        let pool = self.pool();
        if let Some(growth @ 1..) = bytes.checked_sub(reservation.bytes.size()) {
            self.require(pool.used().saturating_add(growth))?;
        }
        reservation.bytes.resize(bytes);
        Ok(())
    }

    /// Counts an array's buffers until they are freed. A buffer that many arrays share counts once.
    pub fn claim(&self, array: &dyn Array) -> Result<()> {
        let pool = self.pool();
        array.claim(&*pool);
        self.require(pool.used())
    }

    /// As [`Self::claim`] for each array, with one wait for other threads.
    pub(crate) fn claim_all<'a>(&self, arrays: impl IntoIterator<Item = &'a ArrayRef>) -> Result<()> {
        let pool = self.pool();
        arrays.into_iter().for_each(|array| array.claim(&*pool));
        self.require(pool.used())
    }

    /// Fails if `bytes` more would pass the limit.
    pub(crate) fn check_room(&self, bytes: usize) -> Result<()> {
        self.require(self.used().saturating_add(bytes))
    }

    fn require(&self, needed: usize) -> Result<()> {
        if needed > self.limit { Err(Error::OutOfMemory { needed, limit: self.limit }) } else { Ok(()) }
    }

    fn pool(&self) -> MutexGuard<'_, TrackingMemoryPool> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Default for Budget {
    /// 80% of the memory that the machine, or the process's control group, allows.
    fn default() -> Self {
        Self::new(allowed_memory().and_then(|bytes| usize::try_from(bytes / 5 * 4).ok()).unwrap_or(usize::MAX))
    }
}

/// `None` on a platform that does not tell.
fn allowed_memory() -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_memory();
    let own_group = sysinfo::get_current_pid().ok().and_then(|pid| {
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, ProcessRefreshKind::nothing());
        system.process(pid)?.cgroup_limits()
    });
    let groups = [own_group, system.cgroup_limits()].into_iter().flatten().map(|group| group.total_memory);
    groups.chain([system.total_memory()]).filter(|&bytes| bytes > 0).min()
}
