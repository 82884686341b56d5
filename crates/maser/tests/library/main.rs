//! The library as an application uses it. Figures for the flights sample were computed with DuckDB.

mod control;
mod counting;
mod partitions;
mod sessions;
mod tables;
mod upkeep;
#[cfg(feature = "cluster")]
mod workers;

use std::sync::Arc;

use maser::arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch};
use maser::arrow::compute::cast;
use maser::arrow::datatypes::{DataType, Float64Type};
use maser::{Maser, Table};

const FLIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/flights");

fn maser() -> Maser {
    Maser::builder().threads(2).build().unwrap()
}

fn flights(maser: &Maser) -> Table {
    maser.load(FLIGHTS).partition_by(["tailnum"]).order_by(["departs"]).run().unwrap()
}

fn batch<const N: usize>(columns: [(&str, &[i64]); N]) -> RecordBatch {
    let array = |values: &[i64]| Arc::new(Int64Array::from(values.to_vec())) as ArrayRef;
    RecordBatch::try_from_iter(columns.map(|(name, values)| (name, array(values)))).unwrap()
}

fn numbers(table: &Table, column: &str) -> Vec<f64> {
    let doubles = cast(&table.to_batch().unwrap()[column], &DataType::Float64).unwrap();
    doubles.as_primitive::<Float64Type>().iter().map(Option::unwrap).collect()
}
