//! Making a result's rows of each group's, on the node that has the group.

use maser_engine::partial::Task;
use maser_engine::{Column, GroupRows, Table, map_groups};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Context, Result};

/// Work on whole groups.
pub(crate) trait GroupWork: Serialize + DeserializeOwned + Sync {
    /// What the nodes know it by.
    const NAME: &'static str;

    /// As many groups as it is given.
    fn make(&self, ctx: &Context, given: GroupRows) -> Result<GroupRows>;

    /// As [`map_groups`], for all columns after the key of a table that starts with its key.
    fn on_each_group(self, ctx: &Context, table: &Table, own: Vec<Column>) -> Result<Table> {
        let task = EachGroup { work: self, own };
        if table.is_spread() && table.layout().is_partitioned() {
            Ok(task.result(ctx, table)?)
        } else {
            task.here(ctx, table)
        }
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct EachGroup<W> {
    work: W,
    own: Vec<Column>,
}

impl<W: GroupWork> EachGroup<W> {
    fn here(&self, ctx: &Context, table: &Table) -> Result<Table> {
        let columns = Vec::from_iter(table.layout().key.len()..table.columns().len());
        map_groups(ctx, table, &columns, self.own.clone(), |given| self.work.make(ctx, given))
    }
}

impl<W: GroupWork> Task for EachGroup<W> {
    const NAME: &'static str = W::NAME;
    type Remarks = ();

    fn run(&self, ctx: &maser_engine::Context, share: &Table) -> maser_engine::Result<(Table, ())> {
        Ok((self.here(&Context::of_job(ctx), share)?, ()))
    }
}
