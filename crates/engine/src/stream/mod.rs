//! Laying out more rows than memory holds, and handing them on a portion at a time.
//!
//! - [`portions`] reads a source in order, within a size.
//! - [`scatter`] sets rows aside by the top bits of their hash, and [`ranges`] lays each such range out in memory.
//! - [`sort`] merges sorted runs, for a range that is too large and for an order without a key.

mod portions;
mod ranges;
mod scatter;
mod sort;

use serde::{Deserialize, Serialize};

use crate::column::require_distinct_names;
use crate::layout::{BoundLayout, bind_order};
use crate::partial::{Asked, Parcel, Question, ask};
use crate::{Batch, Context, Kind, Layout, Result, Source, Table, parallel};

/// Larger portions are no faster, and could pass the 2 GiB that one array can address.
const MOST_PORTION_BYTES: usize = 256 << 20;

/// Somewhere outside memory to set batches aside.
pub trait Overflow: Send + Sync {
    /// Sets a batch aside, from any thread.
    fn push(&self, batch: &Batch) -> Result<Spilled>;

    /// The same values again, in stored form if they came so. The budget does not count them yet.
    fn read(&self, spilled: Spilled) -> Result<Batch>;

    /// Learns that a batch will soon be read, and returns at once.
    fn prefetch(&self, _spilled: Spilled) {}
}

/// Where an [`Overflow`] has put a batch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Spilled {
    /// Its position.
    pub offset: u64,
    /// Its size there.
    pub length: usize,
    /// About its size in memory.
    pub bytes: usize,
    /// Its rows.
    pub rows: usize,
}

/// How rows are spread over partitions.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Skew {
    /// The number of partitions.
    pub partitions: usize,
    /// The rows of the largest.
    pub largest: usize,
}

impl Skew {
    /// That of a table.
    pub fn of(ctx: &Context, table: &Table) -> Result<Self> {
        let answers = ask(ctx, table, &Vec::from_iter(0..table.scan(&[]).buckets()), &Skewed, &[])?;
        Ok(answers.into_iter().map(|answer| answer.head).fold(Self::default(), Self::and))
    }

    fn of_sizes(sizes: impl Iterator<Item = usize>) -> Self {
        sizes.map(|largest| Self { partitions: 1, largest }).fold(Self::default(), Self::and)
    }

    /// That of these partitions and some others.
    pub fn and(self, other: Self) -> Self {
        Self { partitions: self.partitions + other.partitions, largest: self.largest.max(other.largest) }
    }
}

/// The skew of some buckets.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Skewed;

impl Question for Skewed {
    const NAME: &'static str = "skew";
    type Answer = Skew;

    fn answer(&self, ctx: &Context, Asked { table, parts, .. }: Asked<'_>) -> Result<Parcel<Skew>> {
        let scan = table.scan(&[]);
        let of_bucket = |bucket: usize| {
            ctx.check()?;
            Ok(Skew::of_sizes(scan.read(bucket)?.partitions().map(|rows| rows.len())))
        };
        let buckets = parallel::try_map_in_order(parts.collect(), of_bucket)?;
        Ok(Parcel::of(buckets.into_iter().fold(Skew::default(), Skew::and)))
    }
}

type Emit<'a> = dyn FnMut(Vec<Batch>) -> Result<()> + Send + 'a;

/// Emits all rows in the order that [`Table::build`] would give them, as portions of stored batches, within the
/// memory that is free. An order without a key sorts the whole.
///
/// Rows that differ in the column `section` are laid out apart, in its ascending order. Unless the rows keep the
/// source's order, all have been read before the first is emitted.
pub fn stream(
    ctx: &Context,
    source: &dyn Source,
    layout: &Layout,
    section: Option<usize>,
    overflow: &dyn Overflow,
    emit: &mut (dyn FnMut(Vec<Batch>) -> Result<()> + Send),
) -> Result<Skew> {
    require_distinct_names(source.columns(), source.name())?;
    let bound = match layout.is_partitioned() {
        true => layout.bind(source.columns())?,
        false => BoundLayout { key: Vec::new(), order: bind_order(&layout.order, source.columns())? },
    };
    let free = ctx.budget().free();
    let portion_bytes = (free / 10).clamp(1, MOST_PORTION_BYTES);
    let sorter = sort::Sorter::new(ctx, overflow, &bound, section, source.columns().len(), portion_bytes);
    ctx.install(|| match (section, layout.is_partitioned()) {
        (None, true) => ranges::lay_out(ctx, source, &bound, free / 3, &sorter, emit),
        (None, false) if layout.order.is_empty() => {
            portions::read(ctx, source, portion_bytes, emit).map(|()| Skew::default())
        }
        _ => sorter.sort(source, &ctx.progress("sorting", source.rows()), emit),
    })
}

/// Sets aside all that [`stream`] emits, for a reader that needs a source.
pub fn lay_out_aside<'a>(
    ctx: &Context,
    source: &'a dyn Source,
    layout: &Layout,
    overflow: &'a dyn Overflow,
) -> Result<(impl Source + use<'a>, Skew)> {
    let mut pieces = Vec::new();
    let skew = stream(ctx, source, layout, None, overflow, &mut |batches| {
        batches.iter().try_for_each(|batch| overflow.push(batch).map(|piece| pieces.push(piece)))
    })?;
    Ok((ranges::SetAside { model: source, overflow, pieces }, skew))
}

/// A guess at the bytes that a source takes in memory, which is too low if it has long text or lists.
pub fn likely_bytes(source: &dyn Source) -> usize {
    let width = |column: &crate::Column| match column.kind() {
        Kind::Number => crate::column::value_type(&column.data_type).primitive_width().unwrap_or(1),
        _ => 16,
    };
    source.columns().iter().map(width).sum::<usize>().saturating_mul(source.rows())
}
