//! A table in a message.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, UInt32Array};
use arrow::datatypes::UInt32Type;
use serde::{Deserialize, Serialize};

use super::{Map, Spread};
use crate::spread::garbled;
use crate::table::{Bucket, KeyRule, Partitions, Run, Table};
use crate::{Batch, Column, Context, Error, Layout, Result, Source};

#[derive(Serialize, Deserialize)]
pub struct PackedTable {
    /// With any derived key.
    columns: Vec<Column>,
    layout: Layout,
    /// With the number of columns that are in sight.
    rule: Option<(StatedRule, usize)>,
    rows: Rows,
}

#[derive(Serialize, Deserialize)]
enum Rows {
    Spread {
        map: Map,
        marked: usize,
    },
    /// The rows of each bucket, and where its arrays start among those of the message.
    Here {
        bits: u32,
        buckets: Vec<(usize, usize)>,
    },
}

/// What a worker knows of a rule. Only the coordinator can apply it, since it takes all rows to derive a key.
#[derive(Serialize, Deserialize)]
struct StatedRule {
    layout: Layout,
    description: String,
}

impl Table {
    /// Adds any arrays that it needs to those of a message.
    pub(crate) fn pack(&self, ctx: &Context, arrays: &mut Vec<ArrayRef>) -> Result<PackedTable> {
        let keyed = self.keyed();
        let rows = match self.placement() {
            Some(placement) => Rows::Spread { map: placement.map.clone(), marked: self.marked_rows() },
            None => {
                let add = |bucket: Bucket| {
                    let place = (bucket.rows(), arrays.len());
                    arrays.extend(bucket.into_arrays());
                    place
                };
                let buckets = keyed.scan(&keyed.all_columns()).map(ctx, Ok)?;
                Rows::Here { bits: self.bucket_bits(), buckets: buckets.into_iter().map(add).collect() }
            }
        };
        let stated =
            |rule: &dyn KeyRule| StatedRule { layout: rule.stated_layout().clone(), description: rule.describe() };
        let rule = self.rule().map(|rule| (stated(rule), self.columns().len()));
        Ok(PackedTable { columns: keyed.columns().to_vec(), layout: keyed.layout().clone(), rule, rows })
    }
}

impl PackedTable {
    pub fn unpack(self, ctx: &Context, arrays: &[ArrayRef]) -> Result<Table> {
        let Self { columns, layout, rule, rows } = self;
        let bound = layout.bind(&columns)?;
        let (keyed, marked) = match rows {
            Rows::Spread { map, marked } => (Table::of_spread(columns, bound, Spread::new(ctx, map, None)?), marked),
            Rows::Here { bits, buckets } => {
                let bucket = |(rows, first): (usize, usize)| {
                    let own = arrays.get(first..first + columns.len() + 2).unwrap_or_default();
                    Bucket::from_arrays(rows, own.to_vec())?.claimed(ctx)
                };
                let run = Run::of(bits, buckets.into_iter().map(bucket).collect::<Result<_>>()?);
                (Table::of_runs(columns, bound, vec![Arc::new(run)]), 0)
            }
        };
        Ok(rule
            .map_or_else(|| keyed.clone(), |(rule, shown)| keyed.under_rule(Arc::new(rule), shown))
            .kept_up(marked, None))
    }
}

impl Bucket {
    /// Its columns, and then two arrays for its partitions. It must hide no rows.
    pub(super) fn into_arrays(self) -> Vec<ArrayRef> {
        let Partitions { starts, hashes } = self.partitions;
        let index = [starts, hashes].map(|values| Arc::new(UInt32Array::new(values, None)) as ArrayRef);
        self.batch.arrays.into_iter().chain(index).collect()
    }

    pub(super) fn from_arrays(rows: usize, mut arrays: Vec<ArrayRef>) -> Result<Self> {
        let mut index = || {
            let values = arrays.pop().and_then(|array| Some(array.as_primitive_opt::<UInt32Type>()?.values().clone()));
            values.ok_or_else(|| garbled("a bucket lacks its partitions"))
        };
        let (hashes, starts) = (index()?, index()?);
        Ok(Self::new(Batch { rows, arrays }, Partitions { starts, hashes }))
    }
}

impl KeyRule for StatedRule {
    fn append(&self, _: &Context, _: &Table, _: Arc<dyn Source>) -> Result<Table> {
        Err(cannot_derive())
    }

    fn stated_layout(&self) -> &Layout {
        &self.layout
    }

    fn lay_out(&self, _: &Context, _: Arc<dyn Source>) -> Result<Table> {
        Err(cannot_derive())
    }

    fn describe(&self) -> String {
        self.description.clone()
    }
}

fn cannot_derive() -> Error {
    garbled("a worker was asked to derive a key")
}
