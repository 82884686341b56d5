//! Work that is done a bucket at a time, from the scan to the last operator, while the bucket is in cache.
//!
//! A [`Flow`] yields a [`Piece`] for each [`Slot`], which is a range of hashes. A piece has whole partitions, so an
//! operator that goes by the key walks their offsets and needs no other piece.

mod aggregate;
mod expression;
mod join;
mod piece;
mod probe;
mod rewrite;
mod rows;
mod scan;
mod stored;
mod window;

use std::sync::Arc;

use datafusion::common::stats::Precision;
use datafusion::logical_expr::Expr;
use maser_engine::spread::Node;
use maser_engine::{Batch, Context, Reservation};

use crate::Result;
use crate::exec::{Feed, above};
use expression::Planner;
use piece::Piece;
pub(crate) use probe::{Findings, Probe};
pub(crate) use rewrite::rewrite;
use scan::TableScan;
use stored::{Role, Stored};

pub(crate) struct Flow {
    step: Step,
    /// The line that EXPLAIN shows.
    description: String,
    /// For each column, the key or order column of a table that it still is.
    stored: Vec<Option<Stored>>,
    slots: Slots,
    /// Where it is not exact, the most that there can be.
    rows: Precision<usize>,
    /// The most rows in a partition, where that is not as in the first input.
    largest_partition: Option<usize>,
}

enum Step {
    Scan(Arc<TableScan>),
    Apply(Vec<Arc<Flow>>, Box<dyn Operator>),
}

trait Operator: Send + Sync {
    /// The rows of one slot, from each input's rows of that slot.
    fn apply(&self, ctx: &Context, inputs: &[Piece]) -> Result<Piece>;
}

/// The rows whose hashes have `number` as their top `bits` bits, or one bucket of an unpartitioned table.
#[derive(Clone, Copy)]
struct Slot {
    number: usize,
    bits: u32,
}

/// The slots that together have all rows of a flow.
#[derive(Clone)]
enum Slots {
    /// Every value of so many bits.
    All(u32),
    /// Single hashes, in ascending order, and the bits with which to read all slots in their place.
    Hashes(Arc<[u32]>, u32),
    /// So many buckets of an unpartitioned table.
    Unpartitioned(usize),
}

impl Slots {
    fn count(&self) -> usize {
        match self {
            Self::All(bits) => 1 << bits,
            Self::Hashes(hashes, _) => hashes.len(),
            Self::Unpartitioned(buckets) => *buckets,
        }
    }

    fn get(&self, number: usize) -> Slot {
        match self {
            Self::All(bits) => Slot { number, bits: *bits },
            Self::Hashes(hashes, _) => Slot { number: hashes[number] as usize, bits: u32::BITS },
            Self::Unpartitioned(_) => Slot { number, bits: 0 },
        }
    }
}

impl Flow {
    /// An operator over one input, which keeps its columns and the number of its rows.
    fn over(input: &Arc<Self>, description: String, operator: impl Operator + 'static) -> Self {
        Self {
            step: Step::Apply(vec![input.clone()], Box::new(operator)),
            description,
            stored: input.stored.clone(),
            slots: input.slots.clone(),
            rows: input.rows,
            largest_partition: None,
        }
    }

    fn piece(&self, ctx: &Context, slot: Slot) -> Result<Piece> {
        match &self.step {
            Step::Scan(scan) => Ok(Piece::of(&scan.read(ctx, &scan.columns, slot)?)),
            Step::Apply(inputs, operator) => {
                let inputs: Vec<Piece> = inputs.iter().map(|input| input.piece(ctx, slot)).collect::<Result<_>>()?;
                ctx.check()?;
                operator.apply(ctx, &inputs)
            }
        }
    }

    fn largest_partition(&self, ctx: &Context) -> Option<usize> {
        self.largest_partition.or_else(|| match &self.step {
            Step::Scan(scan) => scan.probe(ctx, Probe::LargestPartition).ok(),
            Step::Apply(inputs, _) => inputs[0].largest_partition(ctx),
        })
    }

    /// The node that has a slot of its largest table.
    fn home_of(&self, slot: Slot) -> Option<Node> {
        match &self.step {
            Step::Scan(scan) => scan.home(slot),
            Step::Apply(inputs, _) => {
                let homes = inputs.iter().filter_map(|input| Some((input.most_rows(), input.home_of(slot)?)));
                homes.max_by_key(|(rows, _)| *rows).map(|(_, home)| home)
            }
        }
    }

    fn most_rows(&self) -> usize {
        self.rows.get_value().copied().unwrap_or(usize::MAX)
    }

    /// The key or order column that an expression over this flow is.
    fn stored_as(&self, planner: &Planner<'_>, expression: &Expr) -> Option<&Stored> {
        self.stored[planner.position(expression)?].as_ref()
    }

    /// Those of the expressions that are not the key's columns. `None` unless they have all of the key among them,
    /// and SQL's groups by it are the partitions.
    fn beyond_key<'a>(&self, planner: &Planner<'_>, expressions: &'a [Expr]) -> Option<Vec<&'a Expr>> {
        let key_column = |expression| self.stored_as(planner, expression).filter(|stored| stored.key_part().is_some());
        let key: Vec<&Stored> = expressions.iter().filter_map(key_column).collect();
        let is_whole =
            (0..key.first()?.key_length()).all(|part| key.iter().any(|stored| stored.role == Role::Key(part)));
        (is_whole && key.iter().all(|stored| stored.agrees_with_sql(planner.ctx)))
            .then(|| expressions.iter().filter(|expression| key_column(expression).is_none()).collect())
    }
}

impl Feed for Flow {
    fn tasks(&self) -> usize {
        self.slots.count()
    }

    fn read(&self, ctx: &Context, task: usize) -> Result<Vec<(Batch, Option<Reservation>)>> {
        Ok(vec![(self.piece(ctx, self.slots.get(task))?.batch()?, None)])
    }

    fn home(&self, task: usize) -> Option<Node> {
        self.home_of(self.slots.get(task))
    }

    fn only_reads(&self) -> bool {
        matches!(self.step, Step::Scan(_))
    }

    fn rows(&self) -> Precision<usize> {
        self.rows
    }

    fn describe(&self) -> Vec<String> {
        let inputs = if let Step::Apply(inputs, _) = &self.step { &inputs[..] } else { &[] };
        above(self.description.clone(), inputs.iter().flat_map(|input| input.describe()))
    }
}

/// Expressions as EXPLAIN lists them.
fn listed(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}
