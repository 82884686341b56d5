//! What the calls of one thread share.

use std::sync::Arc;

use rand::rngs::ChaCha8Rng;

use crate::numbers::ranuni::Lehmer;
use crate::patterns::prx::Patterns;
use crate::{Formats, Supervisor, TableInfo};

/// The state of functions in one thread of a step, or in a session's macro calls.
pub struct Environment {
    /// The formats that PUTN and its kin look in.
    pub formats: Arc<Formats>,
    /// The SAS datetime that TODAY and its kin report.
    pub now: f64,
    /// The thread's number, which picks its random stream.
    pub stream: u64,
    /// What a call that may take very long answers to.
    pub supervisor: Supervisor,
    /// The streams of RAND and of RANUNI. Each is seeded by the first call that uses it.
    pub(crate) rand: Option<Box<ChaCha8Rng>>,
    pub(crate) ranuni: Option<Lehmer>,
    /// How many leaps after its seed `ranuni` starts.
    pub(crate) ranuni_leaps: u64,
    pub(crate) patterns: Patterns,
    /// What OPEN found, by id from 1. A closed slot is used again.
    pub(crate) tables: Vec<Option<TableInfo>>,
    /// Why OPEN last failed, until SYSMSG reads it.
    pub(crate) message: String,
}

impl Environment {
    /// A fresh environment. `stream` is the thread's number, which picks its random stream.
    pub fn new(formats: Arc<Formats>, now: f64, stream: u64) -> Self {
        let (supervisor, patterns, tables, message) = Default::default();
        Self { formats, now, stream, supervisor, rand: None, ranuni: None, ranuni_leaps: 0, patterns, tables, message }
    }

    /// Lets the thread's number pick the stream of RANUNI and its kin too. Stream 0 is the one that SAS documents.
    #[must_use]
    pub fn with_own_ranuni(mut self) -> Self {
        self.ranuni_leaps = self.stream;
        self
    }
}
