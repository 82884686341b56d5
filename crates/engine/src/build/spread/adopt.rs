//! Taking rows that are already laid out. Only the batches at the edge of a node's buckets move.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::pieces::{Held, conform_text, hold};
use super::{shuffle, territories};
use crate::build::{self, intake, note_disorder};
use crate::layout::BoundLayout;
use crate::spread::{self, Answer, Cargo, Delivery, Job, Kept, Node};
use crate::table::bucket_of;
use crate::{Context, Layout, Result, Source, Table, parallel};

/// Lays `source` out in `2^bits` buckets if its rows are in the layout's order, and otherwise afresh.
pub fn adopt(ctx: &Context, source: &dyn Source, layout: &BoundLayout, bits: u32) -> Result<Table> {
    let Held { table, texts, edges } = hold(ctx, source, &layout.key)?;
    if edges.as_flattened().is_sorted() {
        let origin = source.claimed_layout().and_then(|claim| claim.origin);
        let origin = origin.filter(|origin| origin.is_spread() && origin.bucket_bits() == bits);
        let owners = match origin.filter(|origin| origin.stretches().len() == origin.owners().len()) {
            Some(origin) => origin.stretches(),
            None => territories(&ctx.workers()?, bits),
        };
        let cargo = Cargo { arrays: texts, ..Cargo::table(&table) };
        let request = |(node, buckets): (Node, Range<usize>)| {
            let first = edges.partition_point(|&[_, last]| bucket_of(last, bits) < buckets.start);
            let end = edges.partition_point(|&[first, _]| bucket_of(first, bits) < buckets.end);
            (node, Adopt { layout: layout.named(source.columns()), bits, buckets, batches: first..end }, cargo.clone())
        };
        if let Some(adopted) = spread::run(ctx, owners.into_iter().map(request).collect())?.tables.pop() {
            return Ok(adopted);
        }
    }
    note_disorder(ctx, source);
    shuffle::shuffle(ctx, &*table.source(source.name()), layout)
}

/// Keeps some buckets of the rows of a table, if those are in order.
#[derive(Serialize, Deserialize)]
pub struct Adopt {
    layout: Layout,
    bits: u32,
    buckets: Range<usize>,
    /// The table's own buckets that have rows of those.
    batches: Range<usize>,
}

impl Job for Adopt {
    const NAME: &'static str = "adopt";
    type Reply = ();

    fn run(self, ctx: &Context, delivery: Delivery) -> Result<Answer<()>> {
        let held = &delivery.tables[0];
        let (columns, layout) = (held.columns().to_vec(), self.layout.bind(held.columns())?);
        if self.batches.is_empty() {
            return Ok(Answer::keeping(Kept::Share(Table::empty(columns, layout, self.bits)?)));
        }
        let scan = held.scan(&Vec::from_iter(0..columns.len()));
        let run = ctx.install(|| {
            let read = |batch: usize| ctx.check().and_then(|()| intake::claimed(ctx, scan.read(batch)?.batch));
            let mut batches = parallel::try_map_in_order(self.batches.collect(), read)?;
            conform_text(ctx, &columns, &mut batches, &delivery.arrays)?;
            build::adopt::adopt(ctx, &batches, &layout, self.bits, self.buckets)
        })?;
        let kept = run.map(|run| Kept::Share(Table::of_run(columns, layout, run)));
        Ok(Answer { kept: kept.into_iter().collect(), ..Answer::of(()) })
    }
}
