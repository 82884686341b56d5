//! The stages of a query whose rows are too many for the coordinator.
//!
//! Each is a [`Stage`], which runs the code of one process on waves of rows. Rows that belong together are first laid
//! out by their key, so that they meet in one wave, and a sort on the workers then restores the order of one process.
//! The sources here go by position: keys come first.

mod conversion;
mod distinct;
mod join;
mod partials;
mod summary;

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use maser_engine::spread::{FEW_ROWS, Registry, Stage};
use maser_engine::{Column, Context, Frame, Layout, Numbered, Select, SortKey, Source, Table, fetch};
use maser_step::{Error, Result};

pub use self::conversion::{Conversion, narrowed};
pub use self::distinct::{compare_sets, distinct};
pub use self::join::{INNER, Side, among, join};
pub use self::summary::summarize;
use super::plan::{Key, Slot};
use super::rows::{Rows, frame_of, require_keys, source_of};

const NAME: &str = "the query";

pub fn register(registry: &mut Registry) {
    registry.stage::<Conversion>();
    registry.stage::<distinct::Firsts>();
    registry.stage::<distinct::Comparison>();
    registry.stage::<join::Join>();
    registry.stage::<partials::Partials>();
    registry.stage::<summary::Medians>();
}

/// The rows in an order, with the slots of that and the `carried` ones.
pub fn sort(ctx: &Context, rows: &Rows, keys: &[Key], carried: &[Slot]) -> Result<Rows> {
    let slots = keyed_slots(keys.iter().map(|&(slot, _)| slot), carried).0;
    let position = |slot: Slot| slots.iter().position(|&other| other == slot).expect("the keys are among them");
    let order = Vec::from_iter(keys.iter().map(|&(slot, descends)| (position(slot), descends)));
    made(sorted(ctx, &*rows.source(ctx, &slots)?, &order, slots.len())?, &slots)
}

/// A source with one more column, which numbers the rows from 1.
pub fn numbered(rows: Arc<dyn Source>) -> Arc<dyn Source> {
    Arc::new(Numbered::new(rows, "number", ""))
}

/// The keys and then the other slots, each once; and the number of keys.
fn keyed_slots(keys: impl IntoIterator<Item = Slot>, others: &[Slot]) -> (Vec<Slot>, usize) {
    let mut seen = HashSet::new();
    let mut slots: Vec<Slot> = keys.into_iter().filter(|&slot| seen.insert(slot)).collect();
    let keys = slots.len();
    slots.extend(others.iter().filter(|&&slot| seen.insert(slot)));
    (slots, keys)
}

/// Slots that the rows have, of which some may repeat.
pub fn columns(ctx: &Context, rows: &Rows, slots: &[Slot]) -> Result<Arc<dyn Source>> {
    let distinct = keyed_slots(slots.iter().copied(), &[]).0;
    let position = |slot: &Slot| distinct.iter().position(|other| other == slot).expect("it is among them");
    chosen(rows.source(ctx, &distinct)?, slots.iter().map(position))
}

/// The columns at some positions, each named for its new one.
pub fn chosen(source: Arc<dyn Source>, positions: impl Iterator<Item = usize>) -> Result<Arc<dyn Source>> {
    Ok(Arc::new(Select::new(source, positions.zip(0_usize..).map(|(old, new)| (old, new.to_string())).collect())?))
}

/// The outcome of a stage, whose first columns are these slots.
fn made(source: Arc<dyn Source>, slots: &[Slot]) -> Result<Rows> {
    Ok(Rows::of_source(source, slots)?.rearranged())
}

/// The first `kept` columns, after a stable sort by some columns that each descend or not.
fn sorted(ctx: &Context, source: &dyn Source, keys: &[(usize, bool)], kept: usize) -> Result<Arc<dyn Source>> {
    let columns = Vec::from_iter(keys.iter().map(|&(key, _)| source.columns()[key].clone()));
    require_keys(&columns)?;
    let key = |(column, &(_, descending)): (Column, &(usize, bool))| SortKey { column: column.name, descending };
    let (table, order) =
        (Table::build_on_workers(ctx, source, &Layout::default())?, columns.into_iter().zip(keys).map(key));
    Ok(fetch(ctx, &table, &Vec::from_iter(0..kept), &Vec::from_iter(order), 0..usize::MAX)?.source(NAME))
}

/// The rows on the workers, partitioned by their first columns.
fn laid_out(ctx: &Context, rows: &dyn Source, keys: usize) -> Result<Table> {
    let key = rows.columns()[..keys].iter().map(|column| column.name.clone()).collect();
    Ok(Table::build_on_workers(ctx, rows, &Layout { key, order: Vec::new() })?)
}

/// What a stage makes of whole groups, in ascending order of the keys that both start with. Few rows are done here.
fn by_groups(ctx: &Context, stage: &impl Stage, rows: Arc<dyn Source>, keys: usize) -> Result<Arc<dyn Source>> {
    if rows.rows() <= FEW_ROWS || keys == 0 {
        return source_of(stage.run(ctx, frame_of(ctx, &*rows)?, Frame::without_columns(0))?);
    }
    let table = laid_out(ctx, &*rows, keys)?;
    drop(rows);
    by_partitions(ctx, stage, table)
}

fn by_partitions(ctx: &Context, stage: &impl Stage, table: Table) -> Result<Arc<dyn Source>> {
    let (keys, made) = (table.layout().key.len(), stage.by_partition(ctx, &table, None)?);
    drop(table);
    let order = Vec::from_iter((0..keys).map(|key| (key, false)));
    sorted(ctx, &*made.source(NAME), &order, made.columns().len())
}

/// Some consecutive columns.
fn part(frame: &Frame, columns: Range<usize>) -> Frame {
    frame.select(&Vec::from_iter(columns))
}

/// A stage's result, with its columns named by their positions.
fn finished(result: Result<Frame>) -> maser_engine::Result<Frame> {
    let frame = result.map_err(|error| match error {
        Error::Engine(error) => error,
        other => maser_engine::Error::Source(Box::new(other)),
    })?;
    let named = |at: usize| frame.select(&[at]).described(|column| Column { name: at.to_string(), ..column });
    Ok((0..frame.columns().len()).fold(Frame::without_columns(frame.rows()), |all, at| all.beside(&named(at))))
}
