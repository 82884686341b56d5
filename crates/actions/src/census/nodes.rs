//! Counting a population on the nodes that have its rows.
//!
//! A first round finds the cells, whose number decides the spans of slices that are tallied together. A second tallies.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::Range;

use arrow::array::ArrayRef;
use maser_engine::kernels::concat;
use maser_engine::partial::{Asked, Branches, Parcel, Question, Slices, ask};
use maser_engine::{Frame, Table, Tallies, TallySpans, find_column};
use serde::{Deserialize, Serialize};

use super::{Census, Inquiry, Population, Usage, Weighing};
use crate::by::ranks;
use crate::classes::Cells;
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
    OwnCells(TallySpans),
    /// The parts are spans.
    Spans(TallySpans),
}

#[derive(Serialize, Deserialize)]
pub(super) struct Counted {
    /// Each cell's number of rows.
    rows: Vec<f64>,
    tallies: Vec<Branches<Tallies>>,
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
        let (slices, spans) = match round {
            Round::Cells => (parts, None),
            Round::OwnCells(spans) => (parts.clone(), Some(spans.for_slices_from(parts.start))),
            Round::Spans(spans) => (spans.slices(parts.clone()), Some(spans.only(parts))),
        };
        let tallied = inquiry.variables.iter().map(|(name, _)| name).filter(|_| spans.is_some());
        let names = usage.names().chain(weighing.names()).chain(&inquiry.classes).chain(&inquiry.ids).chain(tallied);
        let table = own_rows(ctx, table, names, slices)?;
        let rows = weighing.of(ctx, usage.rows(ctx, &table)?)?;
        let census = rows.census(ctx, inquiry)?;
        let mut tallies =
            spans.map(|spans| rows.tallies(ctx, inquiry, &census.cells, &spans)).transpose()?.unwrap_or_default();

        let first_rows = census.cells.of_rows.numbering(ctx)?.first_rows();
        let mut order = Vec::from_iter(0..first_rows.len() as u32);
        order.sort_unstable_by_key(|&cell| first_rows[cell as usize]);
        let places = ranks(&order);
        for (_, tallies) in tallies.iter_mut().flatten() {
            let unordered = std::mem::replace(tallies, Tallies::empty(tallies.depth(), order.len()));
            tallies.absorb(&unordered, Some(places.of_row()));
        }
        let rows = order.iter().map(|&cell| census.sizes[cell as usize]).collect();
        let mut cells = census.cells.keys(ctx)?;
        if !inquiry.ids.is_empty() {
            cells = cells.beside(&census.ids.take(ctx, &census.best_ids)?);
        }
        Ok(Parcel { head: Counted { rows, tallies }, arrays: arrays(&cells.take(ctx, &order.into())?) })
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
        let slices = Slices::of(&self.table);
        let round = |round: Round, homes: &[usize]| {
            let count =
                Count { usage: self.usage.clone(), weighing: self.weighing.clone(), inquiry: inquiry.clone(), round };
            let answers = ask(self.ctx, &self.table, homes, &count, &[])?;
            Result::<_>::Ok((self.joined(inquiry, &answers)?, answers))
        };
        let (census, answers) = round(Round::Cells, slices.buckets())?;
        if inquiry.variables.is_empty() && self.weighing.frequency.is_none() {
            return Ok(census);
        }
        let (spans, are_apart) = (self.spans(&census), census.cells.of_rows.rows() == census.cells.count());
        drop((census, answers));

        let (census, answers) = if are_apart {
            round(Round::OwnCells(spans), slices.buckets())?
        } else {
            let each = (0..spans.count()).map(|span| spans.slices(span..span + 1));
            let homes: Vec<usize> = each.map(|own| slices.buckets()[own.start.midpoint(own.end - 1)]).collect();
            round(Round::Spans(spans), &homes)?
        };
        let tallies = self.renumbered(&census.cells, answers)?;
        census.with_tallies(self.ctx, &self.weighing, tallies)
    }

    /// The census of the answers' cells, each of which is a row of it. It has no tallies yet.
    fn joined(&self, inquiry: &Inquiry, answers: &[Parcel<Counted>]) -> Result<Census> {
        let (ctx, by) = (self.ctx, self.usage.by.names());
        let rows: Vec<f64> = answers.iter().flat_map(|answer| &answer.head.rows).copied().collect();
        let parts: Vec<&[ArrayRef]> = answers.iter().map(|answer| &answer.arrays[..]).collect();
        let all =
            stacked(ctx, &self.table, by.iter().chain(&inquiry.classes).chain(&inquiry.ids), (rows.len(), &parts))?;
        let columns = |first: usize, count: usize| all.select(&Vec::from_iter(first..first + count));
        let classes = columns(by.len(), inquiry.classes.len()).sliced();
        let cells = if by.is_empty() {
            Cells::find(ctx, None, &classes)?
        } else {
            let by = self.usage.by.groups_of(ctx, &columns(0, by.len()))?;
            Cells::find(ctx, Some(&by.keys), &classes.after_numbers(by.groups.of_row()))?
        };
        let mut sizes = vec![0.0; cells.count()];
        cells.of_rows.numbering(ctx)?.of_row().iter().zip(rows).for_each(|(&cell, rows)| sizes[cell as usize] += rows);
        let ids = columns(by.len() + inquiry.classes.len(), inquiry.ids.len());
        Census::new(ctx, cells, sizes, &ids, inquiry.lowest_ids)
    }

    /// The answers' tallies by the cells of all. Those of one branch that have different cells become one.
    fn renumbered(&self, cells: &Cells, answers: Vec<Parcel<Counted>>) -> Result<Vec<Branches<Tallies>>> {
        let (mut numbers, mut memory) = (&cells.of_rows.numbering(self.ctx)?.of_row()[..], Vec::new());
        let mut all = vec![BTreeMap::<(usize, usize), Tallies>::new(); answers[0].head.tallies.len()];
        for Counted { rows, tallies } in answers.into_iter().map(|answer| answer.head) {
            let own;
            (own, numbers) = numbers.split_at(rows.len());
            for (all, branches) in all.iter_mut().zip(tallies) {
                for (spans, tallies) in branches {
                    let branch = match all.entry((spans.start, spans.end)) {
                        Entry::Occupied(known) => known.into_mut(),
                        Entry::Vacant(new) => {
                            memory.push(self.ctx.budget().reserve(tallies.depth().bytes(cells.count()))?);
                            new.insert(Tallies::empty(tallies.depth(), cells.count()))
                        }
                    };
                    branch.absorb(&tallies, Some(own));
                }
            }
        }
        let branch = |((start, end), tallies)| (start..end, tallies);
        Ok(all.into_iter().map(|branches| branches.into_iter().map(branch).collect()).collect())
    }
}
