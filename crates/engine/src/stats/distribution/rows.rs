//! The rows that a statistic of whole groups collects.

use std::ops::Range;

use crate::stats::group::add_each;
use crate::{Context, Result, parallel};

/// Groups are handed to threads in about this many tasks each.
const TASKS_PER_THREAD: usize = 16;

/// Some rows of a result.
#[derive(Default)]
pub struct Rows {
    pub groups: Vec<u32>,
    pub variables: Vec<u32>,
    /// Row after row.
    pub cells: Vec<f64>,
    pub notes: Notes,
}

/// For each variable, how often the statistic met what the log should tell of. Zeros at the end are left out.
pub type Notes = Vec<u64>;

fn add_notes(all: &mut Notes, more: Notes) {
    all.resize(all.len().max(more.len()), 0);
    add_each(all, more);
}

impl Rows {
    /// Adds a row about a variable, with a cell for each of the statistic's columns.
    pub fn push(&mut self, variable: usize, cells: impl IntoIterator<Item = f64>) {
        self.variables.push(variable as u32);
        self.cells.extend(cells);
    }

    /// Counts what the log should tell of a variable.
    pub fn note(&mut self, variable: usize, count: u64) {
        self.notes.resize(self.notes.len().max(variable + 1), 0);
        self.notes[variable] += count;
    }

    pub fn append(&mut self, other: Self) {
        self.groups.extend(other.groups);
        self.variables.extend(other.variables);
        self.cells.extend(other.cells);
        add_notes(&mut self.notes, other.notes);
    }
}

/// Some notes together.
pub fn all_notes(notes: Vec<Notes>) -> Notes {
    let mut all = Notes::new();
    notes.into_iter().for_each(|more| add_notes(&mut all, more));
    all
}

/// The rows that `describe` adds for each numbered stretch, in order.
pub fn of_stretches(
    ctx: &Context,
    stretches: Vec<(usize, Range<usize>)>,
    describe: impl Fn(&Range<usize>, &mut Rows) -> Result<()> + Sync,
) -> Result<Rows> {
    let tasks = stretches.chunks(stretches.len().div_ceil(TASKS_PER_THREAD * ctx.threads()).max(1));
    let of_task = |task: &[(usize, Range<usize>)]| {
        let mut rows = Rows::default();
        for (group, stretch) in task {
            describe(stretch, &mut rows)?;
            rows.groups.resize(rows.variables.len(), *group as u32);
        }
        Ok(rows)
    };
    let mut all = Rows::default();
    parallel::try_map_in_order(tasks.collect(), of_task)?.into_iter().for_each(|rows| all.append(rows));
    Ok(all)
}
