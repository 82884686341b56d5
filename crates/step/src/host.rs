//! What a step needs of the session that runs it.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};

use maser_engine::{Level, Overflow, Source};
use maser_functions::Formats;
use maser_syntax::tree::Input;
use maser_syntax::tree::expression::Expression;
use serde::{Deserialize, Serialize};

use crate::{Outside, Result};

/// What a step's functions and formats depend on.
#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    /// The user's formats and informats.
    pub formats: Arc<Formats>,
    /// The SAS datetime at which the step starts.
    pub now: f64,
    /// The letters that INPUT reads as special missing values.
    pub missing_tags: BTreeSet<char>,
    /// What conditions and queries have been warned of so far.
    #[serde(skip)]
    pub warned: Warned,
}

/// Warnings that are given once, though a condition is compiled for each table that it tests. Clones share them.
#[derive(Clone, Default)]
pub struct Warned(Arc<Mutex<BTreeSet<String>>>);

impl Warned {
    pub(crate) fn is_new(&self, warning: &str) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).insert(warning.to_owned())
    }
}

/// A table that a step reads, with its data set options applied.
#[derive(Clone)]
pub struct Opened {
    /// Its rows.
    pub source: Arc<dyn Source>,
    /// Its row count before WHERE, FIRSTOBS= and OBS=.
    pub total_rows: usize,
    /// Whether BY may put its rows in order. Any other table must be sorted already.
    pub sorts_itself: bool,
}

/// The worker that a step runs on, as `_HOSTNAME_`, `_RANKID_` and `_NRANKS_` tell of it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Seat {
    /// Its address.
    pub name: String,
    /// Its number, from 1.
    pub rank: usize,
    /// The number of workers.
    pub ranks: usize,
}

/// The session. It is only called on the thread that started the step.
pub trait Host {
    /// The tables of one item of a SET, MERGE or UPDATE. `conditions` are the step's WHERE statements, which
    /// apply unless the item has a WHERE= of its own.
    fn open(&mut self, input: &Input, conditions: &[Expression]) -> Result<Vec<Opened>>;

    /// Writes to the log.
    fn log(&mut self, level: Level, text: &str);

    /// The session as SYMPUT, EXIST and their kin see it, where there is one.
    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host>;

    /// Where the rows of an output, by its position among those that the step writes, may wait if memory is short.
    fn overflow(&mut self, _output: usize) -> Option<Arc<dyn Overflow>> {
        None
    }

    /// Writes a line to standard output.
    fn print(&mut self, line: &str) -> Result<()> {
        self.outside().expect("only WHERE has no outside, and it has no statements").print(line)
    }

    /// The worker that runs the step, if one does.
    fn seat(&self) -> Option<Seat> {
        None
    }

    /// Files, standard output and the tables of hash objects, where there are any.
    fn outside(&mut self) -> Option<&mut dyn Outside> {
        None
    }
}
