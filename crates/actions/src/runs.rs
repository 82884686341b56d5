//! Runs of consecutive rows, which are known by the numbers of their first rows. The rows stay where they are.

use std::sync::Arc;

use arrow::array::{AsArray, Int64Array};
use arrow::datatypes::Int64Type;
use maser_engine::partial::whole_result;
use maser_engine::spread::{Registry, Stage, in_morsels, is_for_stages};
use maser_engine::{Column, Context, Edit, Frame, Layout, Numbered, Result, Select, SortKey, Source, Table};
use serde::{Deserialize, Serialize};

use crate::building::count_column;
use crate::by::positions_of;
use crate::{By, Placement};

/// The column that tells the groups of BY with NOTSORTED apart. No program can spell these names.
pub(crate) const RUN: &str = "\0run";
const NUMBER: &str = "\0number";
const POSITION: &str = "\0position";

pub(crate) fn register(registry: &mut Registry) {
    registry.stage::<FirstRows>();
    registry.stage::<Placing>();
}

impl By {
    /// A spread table with one more column, [`RUN`], and a BY whose keys make the groups that this one's runs are.
    pub(crate) fn keyed_by_runs(&self, ctx: &crate::Context, table: &Table) -> crate::Result<(Table, Self)> {
        let table = table.with_tail_merged(ctx)?.unwrap_or_else(|| table.clone());
        let keys = numbered(&table, &positions_of(&table, &self.names())?)?;
        // A run may go on from one wave into the next.
        let firsts = whole_result(ctx, &FirstRows.in_place(ctx, &*keys, None)?)?;
        let starts = FirstRows.run(ctx, firsts, Frame::without_columns(0))?.select(&[self.keys.len()]);
        let runs = starts.clone().described(|column| Column { name: RUN.to_owned(), ..column }).beside(&starts);
        let placed = in_runs(ctx, &*numbered(&table, &[])?, runs)?;
        let mut edit = Edit::for_view(&table);
        edit.set(ctx, &Select::new(placed.source("the runs"), vec![(0, RUN.to_owned())])?)?;
        let keys = [&[SortKey::ascending(RUN)], &self.keys[..]].concat();
        Ok((edit.view(ctx)?, Self { keys, placement: Placement::Anywhere }))
    }
}

/// Some columns of a table under new names, and then the numbers of its rows.
pub(crate) fn numbered(table: &Table, columns: &[usize]) -> Result<Arc<dyn Source>> {
    let named = columns.iter().enumerate().map(|(place, &column)| (column, format!("\0{place}")));
    Ok(Arc::new(Numbered::new(Arc::new(Select::new(table.source("the table"), named.collect())?), NUMBER, "")))
}

/// For some [`numbered`] rows: the columns of each one's run, its own, and its position in the run from 1.
///
/// `runs` end with the numbers of their first rows, which ascend. The result has neither side's numbers.
pub(crate) fn in_runs(ctx: &Context, rows: &dyn Source, runs: Frame) -> Result<Table> {
    if is_for_stages(ctx, rows) {
        return in_morsels(ctx, &Placing.in_place(ctx, rows, Some(&runs.into_table()?))?);
    }
    let rows = Table::build(ctx, rows, &Layout::default())?;
    Placing.run(ctx, Frame::of(ctx, &rows, &Vec::from_iter(0..rows.columns().len()))?, runs)?.into_table()
}

/// A frame's columns but the last, and the row numbers in that.
fn without_numbers(frame: &Frame) -> (Frame, &[i64]) {
    let last = frame.columns().len() - 1;
    (frame.select(&Vec::from_iter(0..last)), frame.array(last).as_primitive::<Int64Type>().values())
}

/// Keeps the numbered rows that differ from the one before.
#[derive(Clone, Serialize, Deserialize)]
struct FirstRows;

impl Stage for FirstRows {
    const NAME: &'static str = "first rows of runs";

    fn run(&self, ctx: &Context, wave: Frame, _: Frame) -> Result<Frame> {
        let mut starts = without_numbers(&wave).0.run_starts(ctx)?;
        starts.pop();
        wave.take(ctx, &starts.into())
    }
}

#[derive(Clone, Serialize, Deserialize)]
struct Placing;

impl Stage for Placing {
    const NAME: &'static str = "rows in runs";

    fn run(&self, ctx: &Context, wave: Frame, runs: Frame) -> Result<Frame> {
        let ((rows, numbers), (runs, starts)) = (without_numbers(&wave), without_numbers(&runs));
        let run_of = |number: &i64| starts.partition_point(|start| start <= number) as u32 - 1;
        let own: Vec<u32> = numbers.iter().map(run_of).collect();
        let positions = numbers.iter().zip(&own).map(|(number, &run)| number - starts[run as usize] + 1);
        let positions = Arc::new(Int64Array::from_iter_values(positions));
        let mut placed = runs.take(ctx, &own.into())?.beside(&rows);
        placed.push(ctx, count_column(POSITION, ""), positions).map(|()| placed)
    }
}
