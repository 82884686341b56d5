//! Shaping a statistic's result.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringArray};

use super::DenseGroups;
use crate::arrays::dictionary::{Encoder, unify};
use crate::build::intake;
use crate::layout::BoundLayout;
use crate::partial::whole_result;
use crate::table::{Partitions, Run};
use crate::{Batch, Batches, Bucket, Column, Context, Result, Table, same_name};

/// Names as stored text.
pub fn stored_names(names: &[String]) -> Result<ArrayRef> {
    let mut names = [Encoder::default().store(Arc::new(StringArray::from_iter_values(names)))?];
    unify(&mut names)?;
    let [names] = names;
    Ok(names)
}

/// A table of stored `arrays`, partitioned by the first `groups` of them.
pub fn result_table(ctx: &Context, columns: Vec<Column>, arrays: Vec<ArrayRef>, groups: usize) -> Result<Table> {
    let batch = intake::claimed(ctx, Batch { rows: arrays[0].len(), arrays })?;
    let layout = leading_key(groups).named(&columns);
    Table::build(ctx, &Batches::resident("the result", columns, intake::split(batch), None), &layout)
}

/// A result that the nodes computed by partition, as the [`result_table`] that its `dense` groups give on one node.
pub fn brought_home(ctx: &Context, result: &Table, dense: &DenseGroups) -> Result<Table> {
    let (values, frame) = (dense.values(), whole_result(ctx, result)?);
    let mut arrays: Vec<ArrayRef> = (0..frame.columns().len()).map(|column| frame.array(column).clone()).collect();
    // Of values that are equal but not the same, such as 0 and -0, a partition shows its first.
    let own = arrays.split_off(values.len());
    let groups = DenseGroups::within(ctx, &values, arrays.into_iter().map(|key| vec![key]).collect(), 1)?;
    result_table(ctx, result.columns().to_vec(), [groups.keys(&groups.of_slice(0))?, own].concat(), values.len())
}

/// The table's `groups` columns, then a result's own. A group column that is named like one of those, as when a
/// result is analysed in turn, gets the lowest free number from 2 as a suffix.
pub fn result_columns(table: &Table, groups: &[usize], own: impl IntoIterator<Item = Column>) -> Vec<Column> {
    let mut columns: Vec<Column> = groups.iter().map(|&column| table.columns()[column].clone()).chain(own).collect();
    for group in 0..groups.len() {
        let (name, mut number) = (columns[group].name.clone(), 2);
        let is_taken = |columns: &[Column]| {
            columns.iter().filter(|other| same_name(&other.name, &columns[group].name)).count() > 1
        };
        while is_taken(&columns) {
            columns[group].name = format!("{name}{number}");
            number += 1;
        }
    }
    columns
}

/// A bucket of `arrays` with the same number of rows for each partition of `input`.
pub fn result_bucket(ctx: &Context, input: &Bucket, arrays: Vec<ArrayRef>, rows_each: usize) -> Result<Bucket> {
    let hashes = input.partitions.hashes.clone();
    let starts = (0..=hashes.len()).map(|partition| (partition * rows_each) as u32).collect();
    Bucket::new(Batch { rows: hashes.len() * rows_each, arrays }, Partitions { starts, hashes }).claimed(ctx)
}

/// A table with a [`result_bucket`] for each bucket of `input`, and that table's key in its first columns.
pub fn partitioned_alike(ctx: &Context, input: &Table, columns: Vec<Column>, buckets: Vec<Bucket>) -> Result<Table> {
    let run = ctx.install(|| Run::partitioned(input.bucket_bits(), buckets).cut_finer(ctx))?;
    Ok(Table::of_runs(columns, leading_key(input.layout().key.len()), vec![Arc::new(run)]))
}

fn leading_key(columns: usize) -> BoundLayout {
    BoundLayout { key: (0..columns).collect(), order: vec![] }
}
