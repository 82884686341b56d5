//! What a worker keeps for one coordinator.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde::{Deserialize, Serialize};

use super::job::Heading;
use super::{Kept, Message, Node, Registry, garbled};
use crate::build::intake;
use crate::table::Receipt;
use crate::{Batch, Context, Error, Result, Table};

/// Names a spread table on all its nodes: the call that made it, and which of that call's tables it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Key {
    pub call: u64,
    pub output: usize,
}

/// Where a batch belongs in the order of rows: the number of a piece, and of the batch within that.
pub(crate) type Place = (usize, usize);

/// A worker's shares of one coordinator's tables, and the jobs that it runs on them.
pub struct Host {
    node: Node,
    registry: Registry,
    store: Mutex<Store>,
}

#[derive(Default)]
struct Store {
    shares: BTreeMap<Key, Table>,
    /// Rows on their way into a table, by the call that is to make it.
    inboxes: HashMap<u64, Vec<(Place, Batch)>>,
    /// Calls that failed. Work on them may still be running, and must leave nothing behind.
    abandoned: HashSet<u64>,
}

impl Host {
    /// The worker `node`, with no tables.
    pub fn new(node: Node, registry: Registry) -> Arc<Self> {
        Arc::new(Self { node, registry, store: Mutex::default() })
    }

    /// Which worker this is.
    pub fn node(&self) -> &Node {
        &self.node
    }

    /// Runs a request. The context needs a network, and threads that no request uses that may be waiting for this one.
    pub fn answer(self: &Arc<Self>, ctx: &Context, Message { head, arrays }: Message) -> Result<Message> {
        let (ctx, mut rest) = (&ctx.on_host(Arc::clone(self)), &head[..]);
        let Heading { job, call, cargo } = rmp_serde::from_read(&mut rest).map_err(garbled)?;
        let delivery = cargo.unpack(ctx, &arrays)?;
        drop(arrays);
        self.registry.run(ctx, &job, call, rest, delivery)
    }

    pub(super) fn registry(&self) -> &Registry {
        &self.registry
    }

    /// A share as it is stored: with any derived key in sight, and perhaps without the buckets of other nodes.
    pub(crate) fn stored(&self, key: Key) -> Result<Table> {
        self.store().shares.get(&key).cloned().ok_or_else(|| Error::NotHeld(self.node.to_string()))
    }

    pub(crate) fn keep(&self, ctx: &Context, key: Key, kept: Kept) -> Result<Receipt> {
        let (share, receipt) = Receipt::of(ctx, kept)?;
        let _replaced = self.store_for(key.call)?.shares.insert(key, share);
        Ok(receipt)
    }

    /// Holds rows until they are [collected](Self::collect).
    pub(crate) fn deposit(&self, ctx: &Context, inbox: u64, place: Place, batch: Batch) -> Result<()> {
        let batch = intake::claimed(ctx, batch)?;
        self.store_for(inbox)?.inboxes.entry(inbox).or_default().push((place, batch));
        Ok(())
    }

    /// Empties an inbox, and gives its batches in order.
    pub(crate) fn collect(&self, inbox: u64) -> Result<Vec<(Place, Batch)>> {
        let mut batches = self.store_for(inbox)?.inboxes.remove(&inbox).unwrap_or_default();
        batches.sort_unstable_by_key(|&(place, _)| place);
        Ok(batches)
    }

    /// Lets go of one table of a call, or gives up the whole call.
    pub(super) fn free(&self, call: u64, output: Option<usize>) {
        let mut store = self.store();
        let keys = Key { call, output: output.unwrap_or(0) }..=Key { call, output: output.unwrap_or(usize::MAX) };
        let freed = (Vec::from_iter(store.shares.extract_if(keys, |_, _| true)), store.inboxes.remove(&call));
        if output.is_none() {
            store.abandoned.insert(call);
        }
        drop(store);
        drop(freed);
    }

    fn store_for(&self, call: u64) -> Result<MutexGuard<'_, Store>> {
        Some(self.store()).filter(|store| !store.abandoned.contains(&call)).ok_or(Error::Cancelled)
    }

    fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
