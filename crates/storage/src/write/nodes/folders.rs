//! Dividing each node's rows among their `column=value/` folders.

use std::ops::Range;
use std::sync::Arc;

use maser_engine::kernels::claimed;
use maser_engine::spread::{Answer, Delivery, Job, Kept, Node};
use maser_engine::{Context, Skew, Subset, Table, stream};
use serde::{Deserialize, Serialize};

use crate::hive::{self, Level, WithFolders};
use crate::{Files, Result, Spill};

/// Keeps a node's stretches of buckets in pieces that each go to one folder, and tells of each stretch.
#[derive(Serialize, Deserialize)]
pub(super) struct Divide {
    levels: Vec<Level>,
    stretches: Vec<(Node, Range<usize>)>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Divided {
    stretch: usize,
    /// Each piece's.
    folders: Vec<String>,
    skew: Skew,
}

impl Job for Divide {
    const NAME: &'static str = "rows by folder";
    type Reply = Vec<Divided>;

    fn run(self, ctx: &Context, delivery: Delivery) -> maser_engine::Result<Answer<Vec<Divided>>> {
        let (table, spill) = (&delivery.tables[0], Spill::near(&Files::local(), None));
        let (section, mut reply, mut pieces) = (Some(table.columns().len()), Vec::new(), Vec::new());
        for (stretch, (_, buckets)) in
            self.stretches.into_iter().enumerate().filter(|(_, (node, _))| ctx.node() == Some(node))
        {
            let own = Subset::of_pieces(table.source("the table"), &Vec::from_iter(buckets));
            let (rows, mut folders) = (WithFolders::new(Arc::new(own), &self.levels), Vec::new());
            let skew = stream(ctx, &rows, table.layout(), section, &spill, &mut |batches| {
                for (folder, mut batch) in hive::split(batches, section)? {
                    batch.arrays.pop();
                    pieces.push(((stretch, folders.len()), claimed(ctx, batch)?));
                    folders.push(folder);
                }
                Ok(())
            })?;
            reply.push(Divided { stretch, folders, skew });
        }
        Ok(Answer { reply, arrays: Vec::new(), kept: vec![Kept::Pieces { columns: table.columns().to_vec(), pieces }] })
    }
}

/// A spread table's rows in buckets that each go to one folder, with those folders and the partitions in all of them.
/// The buckets of a folder are in the table's order. No row leaves its node.
pub(in crate::write) fn by_folder(ctx: &Context, table: Table, levels: &[Level]) -> Result<(Table, Vec<String>, Skew)> {
    let mut outcome = table.run(ctx, &Divide { levels: levels.to_vec(), stretches: table.stretches() })?;
    let mut divided: Vec<Divided> =
        std::mem::take(&mut outcome.replies).into_iter().flat_map(|(reply, _)| reply).collect();
    divided.sort_by_key(|divided| divided.stretch);
    let skew = divided.iter().map(|divided| divided.skew).fold(Skew::default(), Skew::and);
    Ok((outcome.into_table()?, divided.into_iter().flat_map(|divided| divided.folders).collect(), skew))
}
