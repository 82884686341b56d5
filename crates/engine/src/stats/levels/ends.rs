//! Picking each group's highest and lowest levels.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::arrays::ordinals::Ordinals;
use crate::stats::GroupRows;
use crate::{Result, parallel};

/// What ranks a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum RankedBy {
    /// Its values.
    Value,
    /// The column that lies so many places after them: 0 is the count, and 1 the first score.
    Figure(usize),
}

/// How many levels are wanted from each end of a ranking. Of levels that tie, the lower value comes first at both.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Ends {
    /// What ranks a level.
    pub by: RankedBy,
    /// How many of the highest.
    pub top: usize,
    /// How many of the lowest.
    pub bottom: usize,
}

/// Each group's top levels from the highest down, and then its bottom levels from the lowest up.
#[derive(Debug, Default)]
pub struct Picked {
    /// Where each group starts among the `rows`, followed by the end.
    pub starts: Vec<u32>,
    /// The levels. One may be at both ends.
    pub rows: Vec<u32>,
}

impl Ends {
    /// Picks from levels in any order, whose first columns are the values of so many `variables`.
    pub fn pick(&self, levels: &GroupRows, variables: usize) -> Result<Picked> {
        if levels.rows() == 0 {
            return Ok(Picked { starts: levels.starts.to_vec(), rows: Vec::new() });
        }
        let values = Ordinals::of_key(&levels.arrays[..variables])?.codes;
        let figures = match self.by {
            RankedBy::Value => None,
            RankedBy::Figure(at) => Some(Ordinals::of_key(&levels.arrays[variables + at..][..1])?.codes),
        };
        let ranks = figures.as_ref().unwrap_or(&values);
        let (mut picked, mut entries) = (Picked::default(), Vec::new());
        for group in levels.groups() {
            picked.starts.push(picked.rows.len() as u32);
            if figures.is_none() && values[group.clone()].is_sorted() {
                let rows = group.start as u32..group.end as u32;
                picked.rows.extend(rows.clone().rev().take(self.top).chain(rows.take(self.bottom)));
                continue;
            }
            for (wanted, flip) in [(self.top, u64::MAX), (self.bottom, 0)] {
                let entry = |row: usize| (ranks[row] ^ flip, values[row], row as u32);
                picked.rows.extend(lowest(group.clone(), wanted, entry, &mut entries).iter().map(|entry| entry.2));
            }
        }
        picked.starts.push(picked.rows.len() as u32);
        Ok(picked)
    }
}

/// The lowest `wanted` entries of some rows, ascending.
fn lowest<T: Ord + Send>(rows: Range<usize>, wanted: usize, entry: impl Fn(usize) -> T, entries: &mut Vec<T>) -> &[T] {
    entries.clear();
    if wanted > 0 {
        entries.extend(rows.map(entry));
    }
    if wanted < entries.len() {
        entries.select_nth_unstable(wanted);
        entries.truncate(wanted);
    }
    parallel::sort_unstable(entries);
    entries
}
