//! Steps on the workers of a cluster.
//!
//! The coordinator binds a step, picks its schedule and cuts its tasks, just as one process does, but compiles nothing.
//! Each worker gets the tree and the tasks whose rows it holds, binds and compiles the same program, and keeps what it
//! writes. Notes and errors come back by task, and are taken in that order.

mod crew;
mod host;
mod output;
mod parking;
mod share;
mod wire;

use maser_engine::Source;
use maser_engine::spread::{Registry, is_spread};

pub use crew::Crew;
pub use parking::Parking;
pub use wire::{Failure, unpacked};

use crate::ir::Program;

/// Fewer rows than this, such as those of a small file, are read sooner than a worker is asked.
const FEW_ROWS: usize = 1 << 16;

/// Adds what a worker needs to run steps and conditions.
pub fn register(registry: &mut Registry) {
    registry.job::<share::RunTasks>();
    registry.job::<parking::Park>();
    registry.recipe::<output::Retyping>();
    registry.recipe::<crate::bind::Widening>();
    crate::filter::register(registry);
}

/// Whether any workers would read a source better than this node does.
pub fn is_for_workers(source: &dyn Source) -> bool {
    is_spread(source) || !source.is_resident() && source.rows() > FEW_ROWS
}

pub fn reads_spread_rows(program: &Program) -> bool {
    program.opened.iter().flatten().any(|opened| is_spread(&*opened.source))
}
