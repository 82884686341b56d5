//! The rows of one stage of a query. Filters, joins and sorts only pick rows; a column is gathered when it is needed.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use arrow::array::{BooleanBufferBuilder, UInt32Array};
use arrow::buffer::{BooleanBuffer, ScalarBuffer};
use maser_engine::kernels::require_sortable;
use maser_engine::spread::is_for_stages;
use maser_engine::{Abreast, Column, Context, Frame, Kind, Layout, Numbering, Select, SortKey, Source, Subset, Table};
use maser_step::{Error, Result};
use rayon::prelude::*;

use super::plan::Slot;

/// Row numbers, among which [`NO_ROW`] may be.
pub type Picks = ScalarBuffer<u32>;

/// Picks a row in which every value is missing.
pub const NO_ROW: u32 = u32::MAX;

/// Parts side by side.
#[derive(Clone)]
pub struct Rows {
    count: usize,
    parts: Vec<Part>,
}

#[derive(Clone)]
struct Part {
    store: Rc<Store>,
    /// `None` for all of the store's rows, in order.
    picks: Option<Picks>,
    /// Whether the store's pieces must not show, as its rows stand for picked ones. So the pieces of a result are the
    /// same wherever its stages ran.
    is_rearranged: bool,
}

struct Store {
    source: Arc<dyn Source>,
    positions: HashMap<Slot, usize>,
    /// The columns that have been read, each as a frame of its own.
    loaded: RefCell<HashMap<Slot, Frame>>,
}

impl Rows {
    pub fn without_columns(count: usize) -> Self {
        Self { count, parts: Vec::new() }
    }

    /// The rows of a source, with a slot for each of its columns.
    pub fn of_source(source: Arc<dyn Source>, slots: &[Slot]) -> Result<Self> {
        let (count, positions) = (source.rows(), slots.iter().copied().zip(0..).collect());
        let source = renamed(source, slots.iter().map(|slot| slot.name()))?;
        let store = Rc::new(Store { source, positions, loaded: RefCell::default() });
        Ok(Self { count, parts: vec![Part { store, picks: None, is_rearranged: false }] })
    }

    /// The rows of a frame of one column.
    pub fn of_column(frame: Frame, slot: Slot) -> Result<Self> {
        let frame = frame.described(|column| Column { name: slot.name(), ..column });
        let rows = Self::of_source(source_of(frame.clone())?, &[slot])?;
        rows.parts[0].store.loaded.borrow_mut().insert(slot, frame);
        Ok(rows)
    }

    pub fn count(&self) -> usize {
        self.count
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.parts.iter().any(|part| part.store.positions.contains_key(&slot))
    }

    /// What a slot that the rows have is like.
    pub fn column(&self, slot: Slot) -> &Column {
        let mut stores = self.parts.iter().map(|part| &part.store);
        stores.find_map(|store| Some(&store.source.columns()[*store.positions.get(&slot)?])).expect("they have it")
    }

    /// Whether the next stage is to run on the workers. Rows that were picked here stay here.
    pub fn are_for_workers(&self, ctx: &Context) -> bool {
        self.parts.iter().all(|part| part.picks.is_none())
            && self.parts.iter().any(|part| is_for_stages(ctx, &*part.store.source))
    }

    /// The same rows, as the outcome of a stage.
    pub fn rearranged(mut self) -> Self {
        self.parts.iter_mut().for_each(|part| part.is_rearranged = true);
        self
    }

    /// Some rows, in ascending order, of those that [are for workers](Self::are_for_workers). None is read.
    pub fn only<I: Iterator<Item = usize>>(&self, kept: impl Fn() -> I) -> Self {
        let of_part = |Part { store, .. }: &Part| {
            let source = Arc::new(Subset::listed(Arc::clone(&store.source), kept()));
            let store = Rc::new(Store { source, positions: store.positions.clone(), loaded: RefCell::default() });
            Part { store, picks: None, is_rearranged: true }
        };
        let parts: Vec<Part> = self.parts.iter().map(of_part).collect();
        Self { count: parts[0].store.source.rows(), parts }
    }

    /// The rows whose bits are set.
    pub fn kept(&self, ctx: &Context, bits: &BooleanBuffer) -> Result<Self> {
        match self.are_for_workers(ctx) {
            true => Ok(self.only(|| bits.set_indices())),
            false => self.take(ctx, Picks::from_iter(bits.set_indices_u32())),
        }
    }

    /// These columns, and those of as many other rows.
    pub fn beside(mut self, other: Self) -> Self {
        self.parts.extend(other.parts);
        self
    }

    pub fn take(&self, ctx: &Context, rows: impl Into<Picks>) -> Result<Self> {
        require_sortable(self.count)?;
        let rows = claimed(ctx, rows.into())?;
        let of_part = |part: &Part| {
            let picks = match &part.picks {
                None => rows.clone(),
                Some(old) => mapped(ctx, &rows, |row| if row == NO_ROW { row } else { old[row as usize] })?,
            };
            Ok(Part { store: Rc::clone(&part.store), picks: Some(picks), is_rearranged: true })
        };
        Ok(Self { count: rows.len(), parts: self.parts.iter().map(of_part).collect::<Result<_>>()? })
    }

    /// The values of slots that the rows have, under the slots' names.
    pub fn frame(&self, ctx: &Context, slots: &[Slot]) -> Result<Frame> {
        require_sortable(self.count)?;
        let (mut frame, mut positions) = (Frame::without_columns(self.count), HashMap::new());
        for Part { store, picks, .. } in &self.parts {
            let is_own = |slot: &Slot| store.positions.contains_key(slot) && !positions.contains_key(slot);
            let mut own: Vec<Slot> = slots.iter().copied().filter(is_own).collect();
            own.sort();
            own.dedup();
            if own.is_empty() {
                continue;
            }
            positions.extend(own.iter().copied().zip(frame.columns().len()..));
            let whole = store.frame(ctx, &own)?;
            frame = frame.beside(&picks.as_ref().map_or_else(|| Ok(whole.clone()), |picks| take(ctx, &whole, picks))?);
        }
        Ok(frame.select(&slots.iter().map(|slot| positions[slot]).collect::<Vec<_>>()))
    }

    /// As [`Self::frame`], for distinct slots. Rows that are still those of one source are not read yet.
    pub fn source(&self, ctx: &Context, slots: &[Slot]) -> Result<Arc<dyn Source>> {
        let has_all = |part: &&Part| slots.iter().all(|slot| part.store.positions.contains_key(slot));
        match self.parts.iter().filter(|part| !part.is_rearranged).find(has_all) {
            Some(Part { store, .. }) => store.select(slots),
            None if self.are_for_workers(ctx) => self.abreast(ctx, slots),
            None => source_of(self.frame(ctx, slots)?),
        }
    }

    fn abreast(&self, ctx: &Context, slots: &[Slot]) -> Result<Arc<dyn Source>> {
        let (mut lacking, mut sources, mut positions) = (slots.to_vec(), Vec::new(), HashMap::new());
        for Part { store, .. } in &self.parts {
            let own: Vec<Slot> = lacking.extract_if(.., |slot| store.positions.contains_key(slot)).collect();
            sources.push(store.select(&own)?);
            positions.extend(own.into_iter().zip(positions.len()..));
        }
        let chosen = slots.iter().map(|slot| (positions[slot], slot.name())).collect();
        Ok(Arc::new(Select::new(Arc::new(abreast(ctx, sources)?), chosen)?))
    }
}

impl Store {
    fn select(&self, slots: &[Slot]) -> Result<Arc<dyn Source>> {
        let chosen = slots.iter().map(|slot| (self.positions[slot], slot.name())).collect();
        Ok(Arc::new(Select::new(Arc::clone(&self.source), chosen)?))
    }

    fn frame(&self, ctx: &Context, slots: &[Slot]) -> Result<Frame> {
        let mut loaded = self.loaded.borrow_mut();
        let unread: Vec<Slot> = slots.iter().copied().filter(|slot| !loaded.contains_key(slot)).collect();
        if !unread.is_empty() {
            let read = frame_of(ctx, &*self.select(&unread)?)?;
            loaded.extend(unread.into_iter().zip(0..).map(|(slot, position)| (slot, read.select(&[position]))));
        }
        Ok(slots.iter().fold(Frame::without_columns(self.source.rows()), |frame, slot| frame.beside(&loaded[slot])))
    }
}

/// A source's columns under other names.
pub fn renamed(source: Arc<dyn Source>, names: impl IntoIterator<Item = String>) -> Result<Arc<dyn Source>> {
    Ok(Arc::new(Select::new(source, (0..).zip(names).collect())?))
}

/// Sources side by side. A file is read onto the workers first, or its large pieces would be decoded many times.
pub fn abreast(ctx: &Context, sources: Vec<Arc<dyn Source>>) -> Result<Abreast> {
    let resident = |source: Arc<dyn Source>| match source.is_resident() || source.columns().is_empty() {
        true => Ok(source),
        false => Ok(Table::build_on_workers(ctx, &*source, &Layout::default())?.source(source.name())),
    };
    Ok(Abreast::new(sources.into_iter().map(resident).collect::<Result<_>>()?))
}

/// A source in which the columns of others take the places of those that have their names.
pub fn replaced(ctx: &Context, all: Arc<dyn Source>, new: Vec<Arc<dyn Source>>) -> Result<Arc<dyn Source>> {
    if new.is_empty() {
        return Ok(all);
    }
    let names = || all.columns().iter().map(|column| column.name.clone());
    let gone: HashSet<String> = new.iter().flat_map(|new| new.columns()).map(|column| column.name.clone()).collect();
    let others = Select::new(Arc::clone(&all), names().enumerate().filter(|(_, name)| !gone.contains(name)).collect())?;
    let both = Arc::new(abreast(ctx, [vec![Arc::new(others) as Arc<dyn Source>], new].concat())?);
    let positions: HashMap<&String, usize> = both.columns().iter().map(|column| &column.name).zip(0..).collect();
    let chosen = names().map(|name| (positions[&name], name)).collect();
    Ok(Arc::new(Select::new(both, chosen)?))
}

/// Of the bits that are set, only those whose ranks are listed, in ascending order.
pub fn among(bits: &BooleanBuffer, ranks: impl Iterator<Item = usize>) -> BooleanBuffer {
    let (mut ranks, mut kept) = (ranks.peekable(), BooleanBufferBuilder::new(bits.len()));
    kept.advance(bits.len());
    let listed = bits.set_indices().enumerate().filter(|(rank, _)| ranks.next_if_eq(rank).is_some());
    listed.for_each(|(_, row)| kept.set_bit(row, true));
    kept.finish()
}

/// All of a source, read.
pub fn frame_of(ctx: &Context, source: &dyn Source) -> Result<Frame> {
    let table = Table::build(ctx, source, &Layout::default())?;
    Ok(Frame::of(ctx, &table, &Vec::from_iter(0..table.columns().len()))?)
}

pub fn source_of(frame: Frame) -> Result<Arc<dyn Source>> {
    Ok(frame.into_table()?.source("the query"))
}

pub fn take(ctx: &Context, frame: &Frame, picks: &Picks) -> Result<Frame> {
    if !picks.contains(&NO_ROW) {
        return Ok(frame.take(ctx, picks)?);
    }
    let missing_row = frame.rows() as u32;
    Ok(frame.with_missing_row(ctx)?.take(ctx, &mapped(ctx, picks, |row| row.min(missing_row))?)?)
}

pub fn mapped(ctx: &Context, rows: &[u32], map: impl Fn(u32) -> u32 + Sync) -> Result<Picks> {
    const TASK_ROWS: usize = 1 << 16;
    let rows: Vec<u32> = ctx.install(|| rows.par_iter().with_min_len(TASK_ROWS).map(|&row| map(row)).collect());
    claimed(ctx, rows.into())
}

fn claimed(ctx: &Context, picks: Picks) -> Result<Picks> {
    ctx.check()?;
    ctx.budget().claim(&UInt32Array::new(picks.clone(), None))?;
    Ok(picks)
}

/// The stretches of equal rows, if they are long enough to be worth handling as one. A table that is partitioned or
/// sorted by these columns has one for each key.
pub fn runs(ctx: &Context, keys: &Frame) -> Result<Option<Numbering>> {
    let starts = keys.run_starts(ctx)?;
    Ok((starts.len() <= keys.rows() / 2).then(|| Numbering::of_runs(&starts)))
}

/// The groups of equal rows, in ascending order.
pub fn groups(ctx: &Context, keys: &Frame) -> Result<Numbering> {
    require_keys(keys.columns())?;
    Ok(match runs(ctx, keys)? {
        Some(runs) => runs.joined(ctx, &keys.take(ctx, runs.first_rows())?.groups(ctx)?),
        None => keys.groups(ctx)?,
    })
}

/// The row numbers in the order of all columns, each of which descends if it says so. Ties keep their order.
pub fn sorted(ctx: &Context, keys: &Frame, descends: impl IntoIterator<Item = bool>) -> Result<Vec<u32>> {
    require_keys(keys.columns())?;
    let key = |(column, descending): (&Column, bool)| SortKey { column: column.name.clone(), descending };
    Ok(keys.sorted_rows(ctx, &keys.columns().iter().zip(descends).map(key).collect::<Vec<_>>())?)
}

/// The engine would refuse these columns too, but by the names of their slots.
pub fn require_keys(keys: &[Column]) -> Result<()> {
    let Some(nested) = keys.iter().find(|column| column.kind() == Kind::Other) else { return Ok(()) };
    Err(Error::Host(
        format!("a query cannot group, sort or compare rows by a column of type {}", nested.data_type).into(),
    ))
}
