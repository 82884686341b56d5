//! The catalog and the requests, through the crate's public API.

mod catalog;
mod files;
mod formatted;
mod procedures;
mod requests;
mod transport;
mod upkeep;

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Int64Type;
use maser_actions::Context;
use maser_engine::{Batches, Budget, Layout, Table};
use maser_storage::Files;

fn context() -> Context {
    Context::new(maser_engine::Context::new(2, Budget::new(1 << 30)).unwrap(), Files::local())
}

fn integers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn table(ctx: &Context, columns: Vec<(&str, ArrayRef)>) -> Table {
    let batch = RecordBatch::try_from_iter(columns).unwrap();
    Table::build(ctx, &Batches::new("rows", batch.schema(), vec![batch]).unwrap(), &Layout::default()).unwrap()
}

fn values(ctx: &Context, table: &Table, column: &str) -> Vec<i64> {
    let batches = table.to_batches(ctx).unwrap();
    batches.iter().flat_map(|batch| batch[column].as_primitive::<Int64Type>().values().to_vec()).collect()
}
