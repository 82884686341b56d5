//! Counting a population on the nodes that have its rows.
//!
//! A first round finds the cells, whose number decides the spans of rows that are tallied together. A second tallies.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow::array::ArrayRef;
use maser_engine::kernels::concat;
use maser_engine::partial::{Asked, Branches, Parcel, Question, Slices, ask};
use maser_engine::{Frame, Table, Tally, TallySpans, find_column};
use serde::{Deserialize, Serialize};

use super::{Census, Inquiry, Population, Usage, Weighing, best_ids};
use crate::classes::{Cells, picked};
use crate::{Context, Result};

/// The cells of some rows in the order in which they first come. The arrays are their BY variables, classes and ids.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Count {
    usage: Usage,
    weighing: Weighing,
    inquiry: Inquiry,
    round: Round,
}

#[derive(Clone, Serialize, Deserialize)]
enum Round {
    /// The parts are slices, and nothing is tallied.
    Cells,
    /// The parts are slices. No two stretches have a cell in common, so each tallies its cells in all spans.
    OwnCells(Plan),
    /// The parts are spans.
    Spans(Plan),
}

#[derive(Clone, Serialize, Deserialize)]
struct Plan {
    spans: TallySpans,
    /// How many used rows come before each slice, followed by their number.
    starts: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Counted {
    /// How many rows of each slice are used.
    used: Vec<usize>,
    /// Each cell's number of rows.
    rows: Vec<f64>,
    tallies: Vec<Branches<Vec<Tally>>>,
}

impl Plan {
    fn slice_of(&self, row: usize) -> usize {
        self.starts.partition_point(|&start| start <= row) - 1
    }
}

/// These columns of some slices, as a table on this node.
pub(super) fn own_rows<'n>(
    ctx: &Context,
    table: &Table,
    names: impl Iterator<Item = &'n String>,
    slices: Range<usize>,
) -> Result<Table> {
    Ok(Slices::of(table).table(ctx, &positions(table.columns(), names)?, slices)?)
}

/// The positions of some columns, each once.
pub(super) fn positions<'n>(
    columns: &[maser_engine::Column],
    names: impl Iterator<Item = &'n String>,
) -> Result<Vec<usize>> {
    let mut positions = names.map(|name| find_column(columns, name)).collect::<Result<Vec<_>, _>>()?;
    positions.sort_unstable();
    positions.dedup();
    Ok(positions)
}

/// A frame's arrays.
pub(super) fn arrays(frame: &Frame) -> Vec<ArrayRef> {
    (0..frame.columns().len()).map(|column| frame.array(column).clone()).collect()
}

/// So many rows of a table's columns with these names, from some parts that each have an array for each.
pub(super) fn stacked<'n>(
    ctx: &Context,
    table: &Table,
    names: impl Iterator<Item = &'n String>,
    (rows, parts): (usize, &[&[ArrayRef]]),
) -> Result<Frame> {
    let mut frame = Frame::without_columns(rows);
    for (at, name) in names.enumerate() {
        let values = ctx.install(|| concat(parts.iter().map(|arrays| arrays[at].clone()).collect()))?;
        frame.push(ctx, table.columns()[find_column(table.columns(), name)?].clone(), values)?;
    }
    Ok(frame)
}

impl Count {
    fn of_parts(&self, ctx: &Context, table: &Table, parts: Range<usize>) -> Result<Parcel<Counted>> {
        let Self { usage, weighing, inquiry, round } = self;
        let (slices, wanted, spans) = match round {
            Round::Cells => (parts, 0..usize::MAX, None),
            Round::OwnCells(plan) => {
                (parts.clone(), 0..usize::MAX, Some(plan.spans.for_rows_from(plan.starts[parts.start])))
            }
            Round::Spans(plan) => {
                let rows = plan.spans.rows(parts.clone());
                let slices = plan.slice_of(rows.start)..plan.slice_of(rows.end - 1) + 1;
                let before = plan.starts[slices.start];
                (slices, rows.start - before..rows.end - before, Some(plan.spans.only(parts)))
            }
        };
        let tallied = inquiry.variables.iter().filter(|_| spans.is_some());
        let names = usage.names().chain(weighing.names()).chain(&inquiry.classes).chain(&inquiry.ids).chain(tallied);
        let table = own_rows(ctx, table, names, slices)?;
        let (met, scan, mut start) = (usage.met(ctx, &table)?, table.scan(&[]), 0);
        let used_of = |slice: usize| {
            start += scan.bucket_rows(slice);
            met.slice(start - scan.bucket_rows(slice), scan.bucket_rows(slice)).count_set_bits()
        };
        let used = (0..scan.buckets()).map(used_of).collect();

        let rows = weighing.of(usage.some_rows(ctx, &table, &met, wanted)?)?;
        let census = rows.census(ctx, inquiry)?;
        let mut tallies =
            spans.map(|spans| rows.tallies(ctx, inquiry, &census.cells, &spans)).transpose()?.unwrap_or_default();
        let mut order = Vec::from_iter(0..census.sizes.len() as u32);
        order.sort_unstable_by_key(|&cell| census.cells.of_rows.first_rows()[cell as usize]);
        for (_, tallies) in tallies.iter_mut().flatten() {
            *tallies = order.iter().map(|&cell| tallies[cell as usize]).collect();
        }
        let rows = order.iter().map(|&cell| census.sizes[cell as usize]).collect();
        let ids = census.ids.take(ctx, &picked(&census.best_ids, &order))?;
        let cells = census.keys(ctx)?.take(ctx, &order.into())?.beside(&ids);
        Ok(Parcel { head: Counted { used, rows, tallies }, arrays: arrays(&cells) })
    }
}

impl Question for Count {
    const NAME: &'static str = "census";
    type Answer = Counted;

    fn answer(&self, ctx: &maser_engine::Context, asked: Asked<'_>) -> maser_engine::Result<Parcel<Counted>> {
        Ok(self.of_parts(&Context::of_job(ctx), asked.table, asked.parts)?)
    }
}

impl Population<'_> {
    pub(super) fn count_on_nodes(&self, inquiry: &Inquiry) -> Result<Census> {
        let slices = Slices::of(self.table);
        let round = |round: Round, homes: &[usize]| {
            let count =
                Count { usage: self.usage.clone(), weighing: self.weighing.clone(), inquiry: inquiry.clone(), round };
            let answers = ask(self.ctx, self.table, homes, &count, &[])?;
            Result::<_>::Ok((self.joined(inquiry, &answers)?, answers))
        };
        let (census, answers) = round(Round::Cells, slices.buckets())?;
        if inquiry.variables.is_empty() && self.weighing.frequency.is_none() {
            return Ok(census);
        }
        let mut starts = vec![0];
        answers
            .iter()
            .flat_map(|answer| &answer.head.used)
            .for_each(|used| starts.push(starts[starts.len() - 1] + used));
        let plan = Plan { spans: TallySpans::new(starts[starts.len() - 1], census.sizes.len()), starts };
        let are_apart = census.cells.of_rows.of_row().len() == census.sizes.len();
        drop((census, answers));

        let (census, answers) = if are_apart {
            round(Round::OwnCells(plan), slices.buckets())?
        } else {
            let middle = |span: usize| plan.spans.rows(span..span + 1);
            let middles = (0..plan.spans.count()).map(middle).map(|rows| rows.start.midpoint(rows.end - 1));
            let homes: Vec<usize> = middles.map(|row| slices.buckets()[plan.slice_of(row)]).collect();
            round(Round::Spans(plan), &homes)?
        };
        let tallies = self.renumbered(&census.cells, answers)?;
        Ok(census.with_tallies(&self.weighing, tallies))
    }

    /// The census of the answers' cells, each of which is a row of it. It has no tallies yet.
    fn joined(&self, inquiry: &Inquiry, answers: &[Parcel<Counted>]) -> Result<Census> {
        let (ctx, by) = (self.ctx, self.usage.by.names());
        let rows: Vec<f64> = answers.iter().flat_map(|answer| &answer.head.rows).copied().collect();
        let parts: Vec<&[ArrayRef]> = answers.iter().map(|answer| &answer.arrays[..]).collect();
        let all =
            stacked(ctx, self.table, by.iter().chain(&inquiry.classes).chain(&inquiry.ids), (rows.len(), &parts))?;
        let columns = |first: usize, count: usize| all.select(&Vec::from_iter(first..first + count));
        let groups = self.usage.by.groups_of(ctx, &columns(0, by.len()))?;
        let cells = Cells::find(ctx, &groups.groups, &columns(by.len(), inquiry.classes.len()))?;
        let ids = columns(by.len() + inquiry.classes.len(), inquiry.ids.len());
        let (ids, best_ids) = best_ids(ctx, &ids, &cells, inquiry.lowest_ids)?;
        let mut sizes = vec![0.0; cells.of_rows.count()];
        cells.of_rows.of_row().iter().zip(rows).for_each(|(&cell, rows)| sizes[cell as usize] += rows);
        Ok(Census { by_keys: groups.keys, cells, sizes, tallies: Vec::new(), ids, best_ids })
    }

    /// The answers' tallies by the cells of all. Those of one branch that have different cells become one.
    fn renumbered(&self, cells: &Cells, answers: Vec<Parcel<Counted>>) -> Result<Vec<Branches<Vec<Tally>>>> {
        let (mut numbers, count, mut memory) = (&cells.of_rows.of_row()[..], cells.of_rows.count(), Vec::new());
        let mut all = vec![BTreeMap::<(usize, usize), Vec<Tally>>::new(); answers[0].head.tallies.len()];
        for Counted { rows, tallies, .. } in answers.into_iter().map(|answer| answer.head) {
            let own;
            (own, numbers) = numbers.split_at(rows.len());
            for (all, branches) in all.iter_mut().zip(tallies) {
                for (spans, tallies) in branches {
                    let branch = all.entry((spans.start, spans.end)).or_default();
                    memory.push(self.ctx.budget().reserve((count - branch.len()) * size_of::<Tally>())?);
                    branch.resize(count, Tally::EMPTY);
                    own.iter().zip(tallies).for_each(|(&cell, tally)| branch[cell as usize] = tally);
                }
            }
        }
        let branch = |((start, end), tallies)| (start..end, tallies);
        Ok(all.into_iter().map(|branches| branches.into_iter().map(branch).collect()).collect())
    }
}
