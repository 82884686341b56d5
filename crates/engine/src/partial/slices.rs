//! A table's rows in slices of bounded size, which are the usual parts of a question.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use serde::{Deserialize, Serialize};

use super::{Asked, Parcel, Question, ask, is_on_nodes};
use crate::build::intake;
use crate::layout::BoundLayout;
use crate::table::Run;
use crate::{Batch, Context, Frame, Result, Table, parallel};

/// Where a table's slices lie. The table alone decides that, and none is empty.
pub struct Slices<'a> {
    table: &'a Table,
    /// Each slice's bucket.
    buckets: Vec<usize>,
}

impl<'a> Slices<'a> {
    /// Reads no rows.
    pub fn of(table: &'a Table) -> Self {
        let scan = table.scan(&[]);
        let count = |bucket: usize| intake::split(Batch { rows: scan.bucket_rows(bucket), arrays: Vec::new() }).len();
        let buckets = (0..scan.buckets()).flat_map(|bucket| std::iter::repeat_n(bucket, count(bucket)));
        Self { table, buckets: buckets.collect() }
    }

    /// The bucket of each slice.
    pub fn buckets(&self) -> &[usize] {
        &self.buckets
    }

    /// The numbers of all slices.
    pub fn all(&self) -> Range<usize> {
        0..self.buckets.len()
    }

    /// Some columns of consecutive slices, in stored form.
    pub fn read(&self, ctx: &Context, columns: &[usize], slices: Range<usize>) -> Result<Vec<Batch>> {
        let mut buckets = self.buckets[slices.clone()].to_vec();
        buckets.dedup();
        let Some(&first) = buckets.first() else { return Ok(Vec::new()) };
        let scan = self.table.scan(columns);
        let read = |bucket: usize| ctx.check().and_then(|()| intake::claimed(ctx, scan.read(bucket)?.batch));
        let batches = ctx.install(|| parallel::try_map_in_order(buckets, read))?;
        let skipped = slices.start - self.buckets.partition_point(|&bucket| bucket < first);
        Ok(batches.into_iter().flat_map(intake::split).skip(skipped).take(slices.len()).collect())
    }

    /// The same, as the slices of each column.
    pub fn by_column(&self, ctx: &Context, columns: &[usize], slices: Range<usize>) -> Result<Vec<Vec<ArrayRef>>> {
        let batches = self.read(ctx, columns, slices)?;
        let of_column = |column: usize| batches.iter().map(|batch| batch.arrays[column].clone()).collect();
        Ok((0..columns.len()).map(of_column).collect())
    }

    /// The same, as an unpartitioned table on this node, with a bucket for each slice.
    pub fn table(&self, ctx: &Context, columns: &[usize], slices: Range<usize>) -> Result<Table> {
        let described = columns.iter().map(|&column| self.table.columns()[column].clone()).collect();
        let run = Run::unpartitioned(self.read(ctx, columns, slices)?);
        Ok(Table::of_runs(described, BoundLayout::default(), vec![Arc::new(run)]))
    }
}

/// For each of these columns, all of its [`Slices`].
pub fn slices(ctx: &Context, table: &Table, columns: &[usize]) -> Result<Vec<Vec<ArrayRef>>> {
    let slices = Slices::of(table);
    slices.by_column(ctx, columns, slices.all())
}

/// All of a result that has columns, in one round trip if it is on other nodes.
pub fn whole_result(ctx: &Context, result: &Table) -> Result<Frame> {
    let all = Vec::from_iter(0..result.columns().len());
    if !is_on_nodes(result) {
        return Frame::of(ctx, result, &all);
    }
    let batch = |Parcel { arrays, .. }: Parcel<()>| intake::claimed(ctx, Batch { rows: arrays[0].len(), arrays });
    let batches = ask(ctx, result, Slices::of(result).buckets(), &Rows, &[])?.into_iter().map(batch);
    let run = Run::unpartitioned(batches.collect::<Result<_>>()?);
    Frame::of(ctx, &Table::of_runs(result.columns().to_vec(), BoundLayout::default(), vec![Arc::new(run)]), &all)
}

/// All columns of some slices.
#[derive(Clone, Serialize, Deserialize)]
pub struct Rows;

impl Question for Rows {
    const NAME: &'static str = "rows of a result";
    type Answer = ();

    fn answer(&self, ctx: &Context, Asked { table, parts, .. }: Asked<'_>) -> Result<Parcel<()>> {
        let batches = Slices::of(table).read(ctx, &Vec::from_iter(0..table.columns().len()), parts)?;
        Ok(Parcel { head: (), arrays: intake::join(batches)?.arrays })
    }
}
