//! A read statement's rows, as numbered pieces that load in parallel.
//!
//! Stacking, interleaving, merging and updating are all done here, a column at a time. The compiled code gets
//! [`Window`]s, in which row `i` of every array belongs to the `i`th read.

mod combine;
mod order;
mod pieces;
mod placement;
mod stream;
mod window;

use std::ops::Range;
use std::sync::Arc;

use arrow::buffer::ScalarBuffer;
use maser_engine::kernels::require_sortable;
use maser_engine::kernels::{Intake, claimed};
use maser_engine::{ClaimedLayout, Column, Context, Layout, Scan, Select, SortKey, Source, Table, find_column};
use maser_syntax::tree::step::ReadKind;
use serde::{Deserialize, Serialize};

pub use combine::NO_ROW;
pub use pieces::hash_layout;
pub use placement::Cut;
pub use window::{TextItem, Window, is_identity, pick};

use crate::Result;
use crate::analysis::Schedule;
use crate::ir::{InputTable, Program, Reader, VariableId};
use combine::Mix;

pub struct Reading<'a> {
    program: &'a Program,
    reader: &'a Reader,
    inputs: Vec<Input>,
    pieces: Vec<Piece>,
}

/// One table's share of the statement's columns.
struct Input {
    /// The position in the windows of each column that it has.
    positions: Vec<usize>,
    source: Arc<dyn Source>,
    /// The table whose buckets are the source's pieces, and where that has the source's columns, unless the rows are
    /// read piece by piece.
    table: Option<(Table, Vec<usize>)>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Piece {
    rows: Rows,
    /// The first BY variable that changes before its first row.
    level: u8,
    /// How many reads come before it, where that is known.
    reads_before: usize,
}

#[derive(Clone, Serialize, Deserialize)]
enum Rows {
    /// A piece of one input, which starts at a row of that.
    Stored { input: usize, piece: usize, first_row: usize },
    /// Rows of a bucket of the only input, with the BY level after the last.
    Grouped { bucket: usize, rows: Range<usize>, level_after: u8 },
    /// One of `2^bits` buckets of every input, which are partitioned by the first `key` BY variables.
    Bucket { bucket: usize, bits: u32, key: usize },
    /// Some rows of every input, which may be in the hash order of the first so many BY variables.
    Ranges { ranges: Vec<Range<usize>>, hashed: Option<usize> },
}

impl<'a> Reading<'a> {
    /// Checks or arranges the order of the rows, and cuts them into pieces. Call on the context's threads.
    pub fn new(ctx: &Context, program: &'a Program, reader: &'a Reader, schedule: &Schedule) -> Result<Self> {
        let inputs = reader.tables.iter().map(|table| Input::new(program, reader, table)).collect::<Result<_>>()?;
        let mut reading = Self { program, reader, inputs, pieces: Vec::new() };
        match (&reader.by, schedule) {
            (None, _) if reader.point.is_some() => reading.whole(ctx)?,
            (None, _) if reader.kind == ReadKind::Set || reader.tables.len() == 1 => reading.stack(),
            (None, _) => reading.side_by_side(ctx)?,
            (Some(_), _) => reading.grouped(ctx, schedule)?,
        }
        Ok(reading)
    }

    pub fn pieces(&self) -> usize {
        self.pieces.len()
    }

    /// The pieces in runs that each start where the BY variable at `level`, or one before it, changes.
    pub fn tasks(&self, level: u8) -> Vec<Range<usize>> {
        let starts: Vec<usize> = (0..self.pieces.len())
            .filter(|&piece| self.pieces[piece].level <= level)
            .chain([self.pieces.len()])
            .collect();
        starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// Whether the same task numbers mean the same rows in both, given that they read one table by the same BY.
    pub fn is_cut_like(&self, other: &Self) -> bool {
        let cut = |piece: &Piece| (std::mem::discriminant(&piece.rows), piece.reads_before);
        self.pieces.iter().map(cut).eq(other.pieces.iter().map(cut))
    }

    pub fn reads_before(&self, piece: usize) -> usize {
        self.pieces.get(piece).map_or(0, |piece| piece.reads_before)
    }

    /// The layout that the rows come in, by the names of their variables.
    pub fn layout(&self) -> Option<ClaimedLayout> {
        match (self.pieces.first().map(|piece| &piece.rows)?, &self.inputs[..]) {
            (&Rows::Bucket { bits, .. }, [only]) => {
                Some(ClaimedLayout { bucket_bits: bits, ..only.source.claimed_layout()? })
            }
            (&Rows::Bucket { bits, key, .. }, _) => {
                Some(ClaimedLayout { layout: self.combined_layout(key), bucket_bits: bits, origin: None })
            }
            (Rows::Stored { .. } | Rows::Ranges { hashed: Some(_), .. }, [only]) => only.source.claimed_layout(),
            _ => None,
        }
    }

    /// A piece's windows, none of which is empty. Call on the context's threads.
    pub fn load(&self, ctx: &Context, piece: usize) -> Result<Vec<Window>> {
        ctx.check()?;
        let mut whole_bucket = None;
        let mixes = match &self.pieces[piece].rows {
            &Rows::Stored { input, piece, first_row } => self.read_piece(ctx, input, piece, first_row)?,
            Rows::Grouped { bucket, rows, level_after } => {
                let Piece { level, reads_before, .. } = self.pieces[piece];
                let batch =
                    self.inputs[0].scan(usize::MAX).expect("the input was sorted").read_rows(*bucket, rows.clone())?;
                let mut levels = self.group_levels(&batch.arrays)?;
                (levels[0], levels[batch.rows]) = (level, *level_after);
                vec![(Mix::single(0, batch, reads_before), Some(levels.into()))]
            }
            &Rows::Bucket { bucket, bits, key } => {
                let buckets =
                    self.inputs.iter().filter_map(|input| Some(input.scan(usize::MAX)?.read_aligned(bucket, bits)));
                match <[_; 1]>::try_from(buckets.collect::<Result<Vec<_>, _>>()?) {
                    Ok([only]) => {
                        let levels = order::levels_in_partitions(&only, key..self.keys())?;
                        vec![(Mix::single(0, whole_bucket.insert(only).batch().clone(), 0), Some(levels))]
                    }
                    Err(several) => {
                        let batches = several.iter().map(|bucket| bucket.batch().clone()).collect();
                        vec![(Mix::new(self.reader, batches, Some(key))?, None)]
                    }
                }
            }
            Rows::Ranges { ranges, hashed } => {
                // A window numbers its rows in 32 bits, and one number stands for none.
                require_sortable(ranges.iter().map(Range::len).sum::<usize>() + 1)?;
                let batches = self
                    .inputs
                    .iter()
                    .zip(ranges)
                    .map(|(input, rows)| stream::read_range(ctx, &input.source, rows.clone()));
                match &batches.collect::<Result<Vec<_>>>()?[..] {
                    [only] => vec![(Mix::single(0, only.clone(), ranges[0].start), None)],
                    several => vec![(Mix::new(self.reader, several.to_vec(), *hashed)?, None)],
                }
            }
        };
        let mixes = mixes.into_iter().filter(|(mix, _)| mix.rows() > 0);
        let is_counted = !matches!(self.pieces[piece].rows, Rows::Bucket { .. } | Rows::Ranges { hashed: Some(_), .. })
            && (self.reader.kind == ReadKind::Set || self.inputs.len() == 1 || self.reader.by.is_none());
        let mut reads = self.pieces[piece].reads_before;
        let window = |(mix, levels): (Mix, _)| {
            reads += mix.rows();
            let mut window = Window::new(ctx, self, &mix, levels, is_counted.then_some(reads - mix.rows()))?;
            window.bucket = whole_bucket.take();
            Ok(window)
        };
        mixes.map(window).collect()
    }

    fn tables(&self) -> impl Iterator<Item = &Table> {
        self.inputs.iter().filter_map(|input| Some(&input.table.as_ref()?.0))
    }

    /// Whether a window may have arrays that the budget has not seen.
    fn may_copy(&self) -> bool {
        self.inputs.len() > 1 || self.tables().any(|table| !table.is_settled() || table.is_spread())
    }

    /// The number of BY variables, which are the first columns of every input.
    fn keys(&self) -> usize {
        self.reader.by.as_ref().map_or(0, |by| by.keys.len())
    }

    fn read_piece(
        &self,
        ctx: &Context,
        input: usize,
        piece: usize,
        mut first_row: usize,
    ) -> Result<Vec<(Mix, Option<ScalarBuffer<u8>>)>> {
        let source = &self.inputs[input].source;
        let (intake, mut mixes) = (Intake::of(&**source), Vec::new());
        source.read(ctx, piece, &(0..source.columns().len()).collect::<Vec<_>>(), &mut |batch| {
            first_row += batch.rows;
            mixes.push((Mix::single(input, claimed(ctx, intake.store(batch.clone())?)?, first_row - batch.rows), None));
            Ok(())
        })?;
        Ok(mixes)
    }

    /// The BY variables as a layout whose key is the first `key` of them.
    fn by_layout(&self, key: usize) -> Layout {
        let order = self.sort_keys();
        Layout { key: order[..key].iter().map(|sort| sort.column.clone()).collect(), order: order[key..].to_vec() }
    }

    /// The layout of buckets that combine several tables. A merge takes each table's rows in their order, so the
    /// largest one's holds on in the columns that no other has.
    fn combined_layout(&self, key: usize) -> Layout {
        let mut layout = self.by_layout(key);
        let sources = || self.inputs.iter().map(|input| &input.source);
        let largest = sources().max_by_key(|source| source.rows()).filter(|_| self.reader.kind == ReadKind::Merge);
        let is_own = |sort: &SortKey| {
            sources().filter(|source| find_column(source.columns(), &sort.column).is_ok()).count() == 1
        };
        let claim = largest.and_then(|source| source.claimed_layout());
        let further = claim.into_iter().flat_map(|claim| claim.layout.order).skip(layout.order.len());
        layout.order.extend(further.take_while(is_own));
        layout
    }

    pub fn sort_keys(&self) -> Vec<SortKey> {
        let keys = self.reader.by.iter().flat_map(|by| &by.keys);
        keys.map(|key| SortKey { column: column_name(self.program, key.variable), descending: key.descending })
            .collect()
    }
}

impl Input {
    fn hold(&mut self, table: Table) {
        self.source = table.source(self.source.name());
        self.table = Some((table.clone(), all_columns(&table)));
    }

    /// Goes straight to the buckets of the table that the source reads, if there is one and they need no merging.
    fn read_in_place(&mut self) -> bool {
        let stored = self.source.stored_columns(&Vec::from_iter(0..self.positions.len()));
        self.table = stored.filter(|(table, _)| table.is_settled()).map(|(table, columns)| (table.clone(), columns));
        self.table.is_some()
    }

    /// Up to so many of its first columns, if it has a table.
    fn scan(&self, count: usize) -> Option<Scan> {
        self.table.as_ref().map(|(table, columns)| table.scan(&columns[..count.min(columns.len())]))
    }

    fn new(program: &Program, reader: &Reader, table: &InputTable) -> Result<Self> {
        let positions: Vec<usize> =
            (0..reader.columns.len()).filter(|&at| table.provides.binary_search(&reader.columns[at]).is_ok()).collect();
        let chosen = positions
            .iter()
            .map(|&at| (column_of(program, reader.columns[at]).0, column_name(program, reader.columns[at])));
        Ok(Self { source: Arc::new(Select::new(table.source.clone(), chosen.collect())?), positions, table: None })
    }
}

/// A source's rows in memory: that of the workers, if there are any and the rows are not here already.
fn stored(ctx: &Context, source: &dyn Source, layout: &Layout) -> Result<Table> {
    let build = if source.is_resident() { Table::build } else { Table::build_on_workers };
    Ok(build(ctx, source, layout)?)
}

pub fn column_of(program: &Program, variable: VariableId) -> &(usize, Column) {
    program.variables[variable].column.as_ref().expect("the variable is an input's column")
}

fn column_name(program: &Program, variable: VariableId) -> String {
    column_of(program, variable).1.name.clone()
}

fn all_columns(table: &Table) -> Vec<usize> {
    (0..table.columns().len()).collect()
}
