//! Whether a step may run in parallel.
//!
//! A parallel run cuts the input into tasks and starts each from the top of the step with fresh variables. That
//! gives the answer of a run in order if
//!
//! 1. the step never gets from the row before a cut to the row after it within one iteration, and
//! 2. nothing that a variable held before the cut can reach a condition, a subscript or an output.
//!
//! Both are proved by running the step on abstract values. At a cut between BY groups the flags FIRST. and LAST.
//! are known, which is how a reset on either is seen to work. What cannot be proved runs in order.

mod explore;
mod proofs;
mod state;

use maser_syntax::tree::step::ReadKind;
use serde::{Deserialize, Serialize};

use crate::callee::Reach;
use crate::ir::{Program, Reader};
use crate::read::hash_layout;
use proofs::Cuts;

/// How a step that reads tables runs.
#[derive(Clone, Serialize, Deserialize)]
pub enum Schedule {
    /// In parallel, cut between any two rows.
    ByRows,
    /// In parallel and in BY order, cut where the BY variable at this level, or one before it, changes.
    ByGroups(u8),
    /// In parallel and in hash order, by partitions of the first so many BY variables.
    ByPartitions(usize),
    /// On one thread, for this reason.
    InOrder(String),
}

/// What stands in the way of a parallel run; it follows "because".
type Obstacle = String;

pub fn schedule(program: &Program) -> Schedule {
    in_parallel(program).unwrap_or_else(Schedule::InOrder)
}

fn in_parallel(program: &Program) -> Result<Schedule, Obstacle> {
    if let Some(cause) = ordering_call(program) {
        return Err(format!("it uses {cause}"));
    }
    // Notes set it unseen, also those about a stale value that is otherwise thrown away.
    if program.variables[program.automatic.error].usage.read {
        return Err("it reads _ERROR_".to_owned());
    }
    let readers: Vec<&Reader> = program.readers.values().collect();
    if readers.iter().any(|reader| reader.point.is_some()) {
        return Err("it reads by POINT=".to_owned());
    }
    let Some(by) = &readers[0].by else {
        return prove(program, Cuts { level: None, hash_order: false }).map(|()| Schedule::ByRows);
    };
    if let Some(key) = hash_layout(program, readers[0])
        && prove(program, Cuts { level: Some(key - 1), hash_order: true }).is_ok()
    {
        return Ok(Schedule::ByPartitions(key));
    }
    // Finer cuts make for more even tasks, but rows from several tables are cut only by the first variable.
    let finest = if readers[0].tables.len() == 1 { by.keys.len().min(4) - 1 } else { 0 };
    let cut_at = |level: usize| {
        prove(program, Cuts { level: Some(level), hash_order: false }).map(|()| Schedule::ByGroups(level as u8))
    };
    (1..=finest).rev().find_map(|level| cut_at(level).ok()).map_or_else(|| cut_at(0), Ok)
}

/// The most that any call of the step needs of the host.
pub fn reach(program: &Program) -> Reach {
    let mut reach = Reach::Nothing;
    program.walk(&mut |expr| {
        if let crate::ir::Expr::Call(call) = expr {
            reach = reach.max(call.callee.reach());
        }
    });
    reach
}

/// The first thing in the step that must happen in order.
fn ordering_call(program: &Program) -> Option<&str> {
    let mut cause = None;
    program.walk(&mut |expr| {
        if let crate::ir::Expr::Call(call) = expr {
            cause = cause.or(call.callee.forces_order());
        }
    });
    cause
}

fn prove(program: &Program, cuts: Cuts) -> Result<(), Obstacle> {
    let readers: Vec<&Reader> = program.readers.values().collect();
    let at_cut = match &readers[..] {
        [_] => proofs::state_at_cut(program, cuts.level)?,
        [first, others @ ..] => {
            let in_step = others.len() < 3 && others.iter().all(|other| read_alike(first, other));
            let mut levels =
                cuts.level.into_iter().flat_map(|level| level..first.by.as_ref().map_or(0, |by| by.keys.len()));
            if !in_step || !levels.any(|level| proofs::reads_one_group_each(program, level)) {
                return Err("it has several statements that read tables".to_owned());
            }
            Default::default()
        }
        [] => unreachable!("the step reads a table"),
    };
    // Where each iteration reads one row, and the rows before a task can be counted, `_N_` is no state.
    let rows_are_counted = !cuts.hash_order && (readers[0].kind == ReadKind::Set || readers[0].by.is_none());
    let counts_rows = rows_are_counted && readers.len() == 1 && proofs::state_at_cut(program, None).is_ok();
    proofs::forgets_the_past(program, cuts, &at_cut, counts_rows)
}

/// Whether two statements read the same rows in the same groups.
fn read_alike(a: &Reader, b: &Reader) -> bool {
    let grouping = |reader: &Reader| {
        let by = reader.by.as_ref().filter(|by| by.keys.iter().all(|key| key.format.is_none()))?;
        Some((by.not_sorted, by.keys.iter().map(|key| (key.variable, key.descending)).collect::<Vec<_>>()))
    };
    let same_table =
        matches!((&a.tables[..], &b.tables[..]), ([a], [b]) if a.identity.is_some() && a.identity == b.identity);
    same_table && grouping(a).is_some() && grouping(a) == grouping(b)
}
