//! Appending to a spread table, whose buckets stay those that one process would have.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Placement;
use crate::build::spread::{Way, recut, route};
use crate::build::{self, intake};
use crate::spread::{Answer, Delivery, Job, Kept};
use crate::table::append::{MAIN_TO_TAIL, NAME};
use crate::table::bucket::hashes_of;
use crate::table::codes::widen_codes;
use crate::{Batches, Column, Context, Layout, Result, Source, Stack, Table};

impl Placement {
    /// Adds rows to the table that lies here. They have its columns, which are stored alike, and it hides none.
    pub fn append(&self, ctx: &Context, table: &Table, added: Arc<dyn Source>) -> Result<Table> {
        let (map, columns) = (&self.map, added.columns().to_vec());
        if added.rows() == 0 {
            return Ok(table.described_as(columns, table.0.bound.clone()));
        }
        if !table.layout().is_partitioned() {
            let new = Table::build_on_workers(ctx, &*added, &Layout::default())?;
            // The new rows' types are stored alike, but may have wider codes.
            let old = table.described_as(new.columns().to_vec(), table.0.bound.clone()).source(NAME);
            let both = Stack::new(NAME, vec![old, new.source(NAME)])?;
            let lengths = intake::coalesced_lengths((0..both.pieces()).map(|piece| both.piece_rows(piece)));
            return recut(ctx, &both, 0, &lengths, Vec::new());
        }
        if (map.tail_rows + added.rows()) * MAIN_TO_TAIL > map.main_rows {
            return Table::build(ctx, &Stack::new(NAME, vec![table.source(NAME), added])?, table.layout());
        }

        let last_hash = |(node, buckets): (&_, std::ops::Range<usize>)| {
            (Clone::clone(node), *hashes_of(buckets.end - 1, map.bits).end())
        };
        let (nodes, last_hashes) = map.stretches().map(last_hash).unzip();
        let way = Way::Hashes { key: table.0.bound.key.clone(), last_hashes };
        let inbox = route(ctx, &*added, nodes, way, Vec::new())?;
        let appended = table.run(ctx, &TakeIn { inbox: inbox.call(), columns })?.into_table();
        appended.inspect(|_| inbox.settle())
    }
}

/// Adds the rows of an inbox to a share's tail.
#[derive(Serialize, Deserialize)]
pub struct TakeIn {
    inbox: u64,
    columns: Vec<Column>,
}

impl Job for TakeIn {
    const NAME: &'static str = "take in";
    type Reply = ();

    fn run(mut self, ctx: &Context, delivery: Delivery) -> Result<Answer<()>> {
        let share = delivery.tables[0].share()?;
        let batches = ctx.host()?.collect(self.inbox)?.into_iter().map(|(_, batch)| batch).collect();
        let added = Batches::resident(NAME, self.columns.clone(), batches, None);
        // When the tail merges into the main run depends on the rows of all nodes.
        let runs = ctx.install(|| share.with_run(ctx, build::lay_out(ctx, &added, share.bound_layout())?, 1))?;
        widen_codes(&mut self.columns, &runs);
        Ok(Answer::keeping(Kept::Share(Table::of_runs(self.columns, share.0.bound.clone(), runs))))
    }
}
