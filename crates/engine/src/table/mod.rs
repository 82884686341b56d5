//! The table: an immutable snapshot of columns, a layout and buckets.

mod append;
mod bucket;
mod codes;
mod digits;
mod edit;
mod hidden;
mod image;
mod kept_keys;
mod keys;
mod merge;
mod rule;
mod run;
mod scan;
mod spread;
mod upkeep;

use std::fmt;
use std::sync::Arc;

use arrow::array::RecordBatch;
use arrow::datatypes::{Schema, SchemaRef};
use rayon::prelude::*;

pub(crate) use bucket::bucket_of;
pub use bucket::{Bucket, Partitions};
pub(crate) use codes::widen_codes;
pub use edit::Edit;
pub use image::{BucketImage, Image};
pub use keys::KeyValue;
pub use rule::KeyRule;
pub(crate) use run::Run;
pub use scan::Scan;
pub use spread::Holding;
pub(crate) use spread::{PackedTable, Receipt, assemble, register};
pub use upkeep::Derivation;

use crate::arrays::buffers::bytes_held;
use crate::column::require_distinct_names;
use crate::layout::BoundLayout;
use crate::{Column, Context, Layout, Result, Source, build};

/// Rows in memory, partitioned and ordered as its [`Layout`] says.
///
/// A table never changes: an append gives a new one that shares the old one's memory. Cloning is cheap.
#[derive(Clone)]
pub struct Table(Arc<Snapshot>);

#[derive(Clone)]
struct Snapshot {
    columns: Vec<Column>,
    layout: Layout,
    bound: BoundLayout,
    /// The main run, then the tail of appended rows from old to new. An unpartitioned table has no tail.
    /// A spread table has no runs.
    runs: Vec<Arc<Run>>,
    spread: Option<Arc<spread::Spread>>,
    /// The rule that derived the key, and the table in which that is in sight. The runs and `bound` are that table's.
    rule: Option<(Arc<dyn KeyRule>, Table)>,
    /// How many rows the buckets hide because they are marked as deleted; 0 if it is a filter that hides them.
    marked: usize,
    derivation: Option<Arc<dyn Derivation>>,
}

impl Table {
    /// Reads all of `source` and lays it out. Rows that tie keep the source's order.
    ///
    /// If some of the rows are on workers, a coordinator builds the table there.
    pub fn build(ctx: &Context, source: &dyn Source, layout: &Layout) -> Result<Self> {
        Self::build_where(ctx, source, layout, ctx.coordinates() && crate::spread::is_spread(source))
    }

    /// As [`build`](Self::build), but on the workers if the context has any, wherever the rows are now.
    pub fn build_on_workers(ctx: &Context, source: &dyn Source, layout: &Layout) -> Result<Self> {
        Self::build_where(ctx, source, layout, ctx.coordinates())
    }

    fn build_where(ctx: &Context, source: &dyn Source, layout: &Layout, on_workers: bool) -> Result<Self> {
        require_distinct_names(source.columns(), source.name())?;
        let bound = layout.bind(source.columns())?;
        if on_workers && source.rows() > 0 {
            return build::spread::lay_out(ctx, source, &bound);
        }
        let run = ctx.install(|| build::lay_out(ctx, source, &bound))?;
        Ok(Self::of_run(source.columns().to_vec(), bound, run))
    }

    /// Rows that were just laid out, whose dictionary types may need wider codes.
    pub(crate) fn of_run(mut columns: Vec<Column>, bound: BoundLayout, run: Run) -> Self {
        let runs = vec![Arc::new(run)];
        widen_codes(&mut columns, &runs);
        Self::of_runs(columns, bound, runs)
    }

    pub(crate) fn of_runs(columns: Vec<Column>, bound: BoundLayout, runs: Vec<Arc<Run>>) -> Self {
        let layout = bound.named(&columns);
        Self(Arc::new(Snapshot { layout, columns, bound, runs, spread: None, rule: None, marked: 0, derivation: None }))
    }

    /// The columns.
    pub fn columns(&self) -> &[Column] {
        &self.0.columns
    }

    /// The key and the order.
    pub fn layout(&self) -> &Layout {
        &self.0.layout
    }

    pub(crate) fn bound_layout(&self) -> &BoundLayout {
        &self.0.bound
    }

    /// The buckets as they are stored, unless appended rows are still to be merged in or some rows are hidden.
    pub(crate) fn settled_run(&self) -> Option<&Run> {
        self.0.runs.first().filter(|_| self.0.runs.len() == 1 && !self.hides_rows()).map(AsRef::as_ref)
    }

    /// Whether no appended rows wait to be merged in, so that a scan copies nothing and starts no parallel work.
    pub fn is_settled(&self) -> bool {
        !self.has_tail() && !self.hides_rows()
    }

    fn has_tail(&self) -> bool {
        self.placement().map_or(self.0.runs.len() > 1, |placement| placement.map.tail_rows > 0)
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        match self.placement() {
            Some(placement) => placement.map.holdings.iter().map(|holding| holding.rows).sum(),
            None => self.0.runs.iter().map(|run| run.rows).sum(),
        }
    }

    /// How many bits of a key's hash pick its bucket; 0 if unpartitioned.
    pub fn bucket_bits(&self) -> u32 {
        self.placement().map_or_else(|| self.0.runs[0].bits, |placement| placement.map.bits)
    }

    /// The same partitioned table with at least so many [bits](Self::bucket_bits). No row moves.
    pub fn cut_finer(&self, ctx: &Context, bits: u32) -> Result<Self> {
        if bits <= self.bucket_bits() || self.0.bound.key.is_empty() {
            return Ok(self.clone());
        }
        if self.is_spread() {
            return self.reshaped(ctx, spread::Reshape::CutFiner(bits));
        }
        let (keyed, mut runs) = (self.keyed(), self.0.runs.clone());
        runs[0] = Arc::new(ctx.install(|| Run::clone(&runs[0]).cut_to(ctx, bits))?);
        let finer = Self::of_runs(keyed.columns().to_vec(), keyed.0.bound.clone(), runs);
        Ok(self.with_rule_of_own(finer, self.columns().len()).kept_up(self.0.marked, self.0.derivation.clone()))
    }

    /// The number of partitions; 0 if unpartitioned.
    pub fn partition_count(&self, ctx: &Context) -> Result<usize> {
        if self.is_spread() {
            return if self.0.bound.key.is_empty() { Ok(0) } else { Ok(self.partitions_by_owner(ctx)?.iter().sum()) };
        }
        Ok(self.scan(&[]).map(ctx, |bucket| Ok(bucket.partitions().len()))?.iter().sum())
    }

    /// The bytes of memory that the table holds on to, some of which other tables may share.
    pub fn bytes(&self) -> usize {
        if self.is_spread() {
            return self.holdings().iter().map(|holding| holding.bytes).sum();
        }
        let partitions: usize = self.0.runs.iter().map(|run| run.partitions).sum();
        8 * partitions + bytes_held(self.stored_buckets().flat_map(Bucket::held_arrays))
    }

    /// The columns as an Arrow schema, in their source types.
    pub fn schema(&self) -> SchemaRef {
        Arc::new(Schema::new(self.columns().iter().map(Column::to_field).collect::<Vec<_>>()))
    }

    /// All rows in the table's order and [`schema`](Self::schema). No batch is empty.
    pub fn to_batches(&self, ctx: &Context) -> Result<Vec<RecordBatch>> {
        let schema = self.schema();
        let export = |bucket: Bucket| {
            let parts = build::intake::split(bucket.batch).into_par_iter();
            parts.map(|part| Bucket::new(part, Partitions::none()).to_batch(&schema)).collect::<Result<Vec<_>>>()
        };
        Ok(self.scan(&self.all_columns()).map(ctx, export)?.concat())
    }

    /// Reads the columns at these positions, bucket by bucket.
    pub fn scan(&self, columns: &[usize]) -> Scan {
        Scan::new(self.clone(), columns.to_vec())
    }

    /// The table as an input for another, under a name for messages.
    pub fn source(&self, name: impl Into<String>) -> Arc<dyn Source> {
        Arc::new(scan::TableSource { name: name.into(), table: self.clone() })
    }

    fn all_columns(&self) -> Vec<usize> {
        (0..self.columns().len()).collect()
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns: Vec<&str> = self.columns().iter().map(|column| column.name.as_str()).collect();
        f.debug_struct("Table")
            .field("rows", &self.rows())
            .field("columns", &columns)
            .field("layout", self.layout())
            .finish()
    }
}
