//! The descriptor of a table whose buckets are on other nodes. See [`crate::spread`].

mod append;
mod assemble;
mod packed;
mod read;
mod recover;
mod reshape;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use serde::{Deserialize, Serialize};

pub(crate) use self::assemble::{Receipt, assemble};
pub(crate) use self::packed::PackedTable;
pub(super) use self::reshape::Reshape;
use super::{Bucket, Partitions, Run, Snapshot, Table};
use crate::build::intake::empty_batch;
use crate::layout::BoundLayout;
use crate::spread::{self, Cargo, Host, Job, Key, Lease, Network, Node, Outcome, Registry};
use crate::{Column, Context, Result};

pub(crate) fn register(registry: &mut Registry) {
    registry.job::<append::TakeIn>();
    registry.job::<assemble::Conform>();
    registry.job::<read::CountPartitions>();
    registry.job::<read::Fetch>();
    registry.job::<Reshape>();
    registry.job::<super::edit::EditShare>();
    registry.recipe::<super::scan::TableRecipe>();
}

/// The rows of a spread table, which snapshots that describe them differently may share.
pub(super) struct Spread {
    /// Replaced only when the table is rebuilt after a loss, by one with the same buckets.
    placement: RwLock<Arc<Placement>>,
    origins: Mutex<Vec<recover::Origin>>,
}

/// Where a table's buckets are, and the way to them.
pub(super) struct Placement {
    pub map: Map,
    network: Arc<dyn Network>,
    /// This node, if it is a worker.
    host: Option<Arc<Host>>,
    /// Held by the node that had the table made.
    lease: Option<Lease>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Map {
    key: Key,
    pub bits: u32,
    /// In the order of their first buckets.
    pub holdings: Vec<Holding>,
    pub buckets: Vec<Slot>,
    pub hides_rows: bool,
    /// The stored rows of the main run, and those appended since.
    main_rows: usize,
    pub tail_rows: usize,
}

/// What one node has of a spread table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Holding {
    /// The node.
    pub node: Node,
    /// The rows that it shows.
    pub rows: usize,
    /// The rows that are marked as deleted.
    pub marked: usize,
    /// As [`Table::bytes`].
    pub bytes: usize,
    /// Its partitions, where it takes no scan to count them.
    partitions: Option<usize>,
}

/// A bucket's owner among the holdings, its number in the share that is stored there, and the rows that it shows.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(super) struct Slot(usize, usize, pub usize);

impl Map {
    pub fn owner(&self, bucket: usize) -> &Node {
        &self.holdings[self.buckets[bucket].0].node
    }

    /// The buckets in stretches that each have one owner.
    fn stretches(&self) -> impl Iterator<Item = (&Node, Range<usize>)> {
        let mut end = 0;
        self.buckets.chunk_by(|a, b| a.0 == b.0).map(move |slots| {
            end += slots.len();
            (self.owner(end - 1), end - slots.len()..end)
        })
    }
}

impl Spread {
    fn new(ctx: &Context, map: Map, lease: Option<Lease>) -> Result<Arc<Self>> {
        let placement =
            Placement { map, network: Arc::clone(ctx.require_network()?), host: ctx.host().ok().cloned(), lease };
        Ok(Arc::new(Self { placement: RwLock::new(Arc::new(placement)), origins: Mutex::default() }))
    }

    fn placement(&self) -> Arc<Placement> {
        Arc::clone(&self.placement.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl Table {
    fn of_spread(columns: Vec<Column>, bound: BoundLayout, spread: Arc<Spread>) -> Self {
        let described = Self::of_runs(columns, bound, Vec::new());
        Self(Arc::new(Snapshot { spread: Some(spread), ..Snapshot::clone(&described.0) }))
    }

    /// A table without rows, which has `2^bits` buckets if it is partitioned.
    pub(crate) fn empty(columns: Vec<Column>, bound: BoundLayout, bits: u32) -> Result<Self> {
        let buckets = if bound.key.is_empty() { 0 } else { 1 << bits };
        let run = Run::of(bits, vec![Bucket::new(empty_batch(&columns)?, Partitions::none()); buckets]);
        Ok(Self::of_runs(columns, bound, vec![Arc::new(run)]))
    }

    /// The same stored rows, under other descriptors and a layout that they also have.
    pub(crate) fn described_as(&self, columns: Vec<Column>, bound: BoundLayout) -> Self {
        match &self.0.spread {
            Some(spread) => Self::of_spread(columns, bound, Arc::clone(spread)),
            None => Self::of_runs(columns, bound, self.0.runs.clone()),
        }
    }

    pub(super) fn placement(&self) -> Option<Arc<Placement>> {
        self.0.spread.as_deref().map(Spread::placement)
    }

    /// Whether its buckets are on workers. One that stores no rows never is.
    pub fn is_spread(&self) -> bool {
        self.0.spread.is_some()
    }

    /// What each node has, in the order of their first rows; nothing if the table is not spread.
    pub fn holdings(&self) -> Vec<Holding> {
        self.placement().map(|placement| placement.map.holdings.clone()).unwrap_or_default()
    }

    /// The nodes of its [holdings](Self::holdings).
    pub fn owners(&self) -> Vec<Node> {
        self.holdings().into_iter().map(|holding| holding.node).collect()
    }

    /// The node that has a bucket, if the table is spread.
    pub fn owner(&self, bucket: usize) -> Option<Node> {
        Some(self.placement()?.map.owner(bucket).clone())
    }

    /// The buckets of a spread table, in stretches that each have one owner.
    pub fn stretches(&self) -> Vec<(Node, Range<usize>)> {
        let Some(placement) = self.placement() else { return Vec::new() };
        placement.map.stretches().map(|(node, buckets)| (node.clone(), buckets)).collect()
    }

    /// Runs a job on the [owners](Self::owners), with this table as its cargo.
    pub fn run<J: Job>(&self, ctx: &Context, job: &J) -> Result<Outcome<J::Reply>> {
        spread::run_on(ctx, &self.owners(), job, &Cargo::table(self))
    }

    /// This node's part of a spread table: an ordinary table with as many buckets, of which those of other nodes are
    /// empty. Any other table is its own share.
    pub fn share(&self) -> Result<Self> {
        let Some(placement) = self.placement() else { return Ok(self.clone()) };
        let (Placement { map, host, .. }, keyed) = (&*placement, self.keyed());
        let (columns, bound) = (keyed.columns().to_vec(), keyed.0.bound.clone());
        let own = host.as_ref().and_then(|host| map.holdings.iter().position(|holding| holding.node == *host.node()));
        let stored = host.as_ref().zip(own).map(|(host, _)| host.stored(map.key)).transpose()?;
        let runs = match stored {
            Some(stored) if !bound.key.is_empty() => stored.0.runs.clone(),
            stored => {
                let own_buckets = stored.as_ref().map_or(&[][..], |stored| &stored.0.runs[0].buckets);
                // The text of an own bucket keeps a column's dictionary the same in all.
                let model = own_buckets.iter().find(|bucket| bucket.rows() > 0).map(|bucket| bucket.batch.slice(0..0));
                let empty = Bucket::new(model.map_or_else(|| empty_batch(&columns), Ok)?, Partitions::none());
                let bucket = |&Slot(owner, stored, _): &Slot| {
                    if Some(owner) == own { &own_buckets[stored] } else { &empty }.clone()
                };
                vec![Arc::new(Run::of(map.bits, map.buckets.iter().map(bucket).collect()))]
            }
        };
        let marked = own.filter(|_| self.0.marked > 0).map_or(0, |own| map.holdings[own].marked);
        let share = self.with_rule_of_own(Self::of_runs(columns, bound, runs), self.columns().len());
        Ok(share.kept_up(marked, self.0.derivation.clone()))
    }
}
