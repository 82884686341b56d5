//! Building a spread table again after the loss of a worker.

use std::sync::{Arc, MutexGuard, PoisonError, TryLockError};
use std::time::Duration;

use super::{Placement, Spread};
use crate::arrays::nested::stored_type;
use crate::build::spread::{adopt, recut};
use crate::spread::Node;
use crate::table::KeyRule;
use crate::{Column, Context, Error, Kind, Layout, Level, Result, Source, Table};

/// How often a session that waits for another's rebuild looks at its cancel token.
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// Where a table's rows can be read again, and how they were laid out.
pub(super) struct Origin {
    rows: Arc<dyn Source>,
    layout: Layout,
    rule: Option<Arc<dyn KeyRule>>,
    /// With any derived key.
    columns: Vec<Column>,
}

impl Table {
    /// Notes that `rows` has all rows of this spread table, in an order that lays out as they lie now, for as long as
    /// it can be read. Earlier origins of other names stay. A table that hides rows has no such source.
    pub fn add_origin(&self, ctx: &Context, rows: Arc<dyn Source>) -> Result<()> {
        if let Some(spread) = self.0.spread.as_ref().filter(|_| !self.hides_rows()) {
            let (rule, columns) =
                (self.0.rule.as_ref().map(|(rule, _)| Arc::clone(rule)), self.keyed().columns().to_vec());
            let mut origins = spread.origins(ctx)?;
            origins.retain(|earlier| earlier.rows.name() != rows.name());
            origins.push(Origin { rows, layout: self.layout().clone(), rule, columns });
        }
        Ok(())
    }

    /// Makes sure that all its nodes are alive. If one is not, the table is built again on the others from the latest
    /// [origin](Self::add_origin) that serves, for all who hold it. Without one it is lost. Messages call it `name`.
    pub fn recover(&self, ctx: &Context, name: &str) -> Result<()> {
        let Some(spread) = &self.0.spread else { return Ok(()) };
        if spread.placement().lost_node()?.is_none() {
            return Ok(());
        }
        let origins = spread.origins(ctx)?;
        let old = spread.placement();
        let Some(node) = old.lost_node()? else { return Ok(()) };
        // What is left of the table is of no use, and the survivors need the room.
        old.lease.iter().for_each(|lease| lease.release());
        let mut reasons = Vec::new();
        for origin in origins.iter().rev() {
            let files = origin.rows.name();
            match origin.rebuild(&ctx.quiet(), &old) {
                Ok(Some(rebuilt)) => {
                    *spread.placement.write().unwrap_or_else(PoisonError::into_inner) = rebuilt;
                    ctx.log(Level::Note, &format!("Worker {node} was lost, so {name} was rebuilt from {files}."));
                    return Ok(());
                }
                Ok(None) => reasons.push(format!("{files} no longer holds the same rows")),
                Err(Error::Cancelled) => return Err(Error::Cancelled),
                Err(error) => reasons.push(format!("it cannot be rebuilt from {files}: {error}")),
            }
        }
        let reason = if reasons.is_empty() {
            "it was not loaded or saved as it is now, or has marked rows".to_owned()
        } else {
            reasons.join("; ")
        };
        Err(Error::Lost { table: name.to_owned(), node: node.to_string(), reason })
    }
}

impl Spread {
    /// Their lock is held through a rebuild, so that only one session does that.
    fn origins(&self, ctx: &Context) -> Result<MutexGuard<'_, Vec<Origin>>> {
        loop {
            match self.origins.try_lock() {
                Ok(origins) => return Ok(origins),
                Err(TryLockError::Poisoned(origins)) => return Ok(origins.into_inner()),
                Err(TryLockError::WouldBlock) => ctx.check().map(|()| std::thread::sleep(CANCEL_POLL))?,
            }
        }
    }
}

impl Placement {
    fn lost_node(&self) -> Result<Option<Node>> {
        let alive = self.network.workers()?;
        Ok(self.map.holdings.iter().map(|holding| &holding.node).find(|node| !alive.contains(node)).cloned())
    }

    fn lengths(&self) -> Vec<usize> {
        self.map.buckets.iter().map(|slot| slot.2).collect()
    }
}

impl Origin {
    /// The rows in the buckets of `old`, or `None` if they prove to be other rows.
    fn rebuild(&self, ctx: &Context, old: &Placement) -> Result<Option<Arc<Placement>>> {
        let table = match &self.rule {
            Some(rule) => rule.lay_out(ctx, Arc::clone(&self.rows))?.keyed().clone(),
            None => Table::build_on_workers(ctx, &*self.rows, &self.layout)?,
        };
        let stored = |column: &Column| (column.kind() != Kind::Text).then(|| stored_type(&column.data_type));
        let lengths = old.lengths();
        if !table.columns().iter().map(stored).eq(self.columns.iter().map(stored))
            || table.rows() != lengths.iter().sum::<usize>()
        {
            return Ok(None);
        }
        let has_old_buckets = |table: &Table| table.placement().filter(|new| new.lengths() == lengths);
        if let Some(placement) = has_old_buckets(&table) {
            return Ok(Some(placement));
        }
        let rows = table.source(self.rows.name());
        Ok(has_old_buckets(&match table.layout().is_partitioned() {
            true => adopt(ctx, &*rows, table.bound_layout(), old.map.bits)?,
            false => recut(ctx, &*rows, 0, &lengths, Vec::new())?,
        }))
    }
}
