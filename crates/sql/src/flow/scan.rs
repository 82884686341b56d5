//! The start of a flow: a table's buckets, or only the partitions that a filter names.

use std::sync::Arc;

use datafusion::catalog::Session;
use datafusion::common::stats::Precision;
use datafusion::common::{DFSchema, ScalarValue};
use datafusion::logical_expr::Expr;
use datafusion::logical_expr::utils::conjunction;
use datafusion::physical_expr::utils::{Guarantee, LiteralGuarantee};
use maser_engine::kernels::hash_key;
use maser_engine::spread::Node;
use maser_engine::{Bucket, Context, Table, find_column};
use rayon::prelude::*;

use super::probe::{Findings, Probe};
use super::stored::Stored;
use super::{Flow, Slot, Slots, Step, listed};
use crate::Result;

/// With more keys than this in a filter, every bucket is read.
const MOST_KEYS: usize = 10_000;

pub(super) struct TableScan {
    pub(super) table: Table,
    pub(super) columns: Vec<usize>,
    slots: Slots,
    name: String,
    findings: Option<Arc<Findings>>,
}

impl TableScan {
    pub(super) fn read(&self, ctx: &Context, columns: &[usize], slot: Slot) -> Result<Bucket> {
        let scan = self.table.scan(columns);
        let read = || match self.slots {
            Slots::Unpartitioned(_) => scan.read(slot.number),
            _ => scan.read_aligned(slot.number, slot.bits),
        };
        Ok(if self.table.is_settled() { read() } else { ctx.install(read) }?)
    }

    /// The greatest figure of any slot, or in a spread table, of any bucket.
    pub(super) fn probe(&self, ctx: &Context, probe: Probe) -> Result<usize> {
        if let Some(findings) = self.findings.as_ref().filter(|_| self.table.is_spread()) {
            return findings.ask(ctx, &self.name, &self.table, probe);
        }
        let task = |number: usize| {
            ctx.check()?;
            Ok(probe.of(&self.read(ctx, &probe.columns(), self.slots.get(number))?))
        };
        ctx.install(|| (0..self.slots.count()).into_par_iter().map(task).try_reduce(|| 0, |a, b| Ok(a.max(b))))
    }

    pub(super) fn home(&self, slot: Slot) -> Option<Node> {
        self.table.owner(((slot.number as u64) >> slot.bits.saturating_sub(self.table.bucket_bits())) as usize)
    }
}

impl Flow {
    /// Some columns of a table. `filters` are over `schema`, which has all of its columns, and are still to be applied.
    pub(crate) fn scan(
        name: &str,
        table: &Table,
        columns: Vec<usize>,
        schema: &DFSchema,
        filters: &[Expr],
        state: &dyn Session,
    ) -> Self {
        let buckets = table.scan(&[]).buckets();
        let (slots, rows, extent) = match wanted_hashes(table, schema, filters, state) {
            Some(hashes) => {
                let bucket_of = |hash: &u32| (u64::from(*hash) >> (u32::BITS - table.bucket_bits())) as usize;
                let read: Vec<usize> =
                    hashes.chunk_by(|a, b| bucket_of(a) == bucket_of(b)).map(|alike| bucket_of(&alike[0])).collect();
                let rows = read.iter().map(|&bucket| table.scan(&[]).bucket_rows(bucket)).sum();
                (
                    Slots::Hashes(hashes.into(), table.bucket_bits()),
                    Precision::Inexact(rows),
                    format!("by key, {} of {buckets}", read.len()),
                )
            }
            None => {
                let all = if table.layout().is_partitioned() {
                    Slots::All(table.bucket_bits())
                } else {
                    Slots::Unpartitioned(buckets)
                };
                (all, Precision::Exact(table.rows()), format!("{buckets} of {buckets}"))
            }
        };
        let names = listed(columns.iter().map(|&column| &table.columns()[column].name));
        let scan = Arc::new(TableScan {
            table: table.clone(),
            columns,
            slots: slots.clone(),
            name: name.to_owned(),
            findings: state.config().get_extension(),
        });
        Self {
            description: format!("Scan {name}: {extent} buckets, columns=[{names}]"),
            stored: scan.columns.iter().map(|&column| Stored::of(&scan, column)).collect(),
            step: Step::Scan(scan),
            slots,
            rows,
            largest_partition: None,
        }
    }
}

/// The hashes of the only keys that can pass the filters. Values that SQL takes for equal always have one hash.
fn wanted_hashes(table: &Table, schema: &DFSchema, filters: &[Expr], state: &dyn Session) -> Option<Vec<u32>> {
    let names = Some(&table.layout().key).filter(|key| !key.is_empty())?;
    let predicate = state.create_physical_expr(conjunction(filters.iter().cloned())?, schema).ok()?;
    let guarantees = LiteralGuarantee::analyze(&predicate);
    let values_of = |name: &String| {
        let field = schema.field(find_column(table.columns(), name).ok()?);
        let known =
            guarantees.iter().find(|known| known.guarantee == Guarantee::In && &known.column.name == field.name())?;
        let values: Vec<&ScalarValue> = known.literals.iter().filter(|value| !value.is_null()).collect();
        values.iter().all(|value| &value.data_type() == field.data_type()).then_some(values)
    };
    let values: Vec<Vec<&ScalarValue>> = names.iter().map(values_of).collect::<Option<_>>()?;
    let keys = values
        .iter()
        .try_fold(1_usize, |keys, values| keys.checked_mul(values.len()))
        .filter(|&keys| keys <= MOST_KEYS)?;
    if keys == 0 {
        return Some(Vec::new());
    }
    let mut period = 1;
    let every_combination = |values: &Vec<&ScalarValue>| {
        let column = ScalarValue::iter_to_array((0..keys).map(|key| values[key / period % values.len()].clone()));
        period *= values.len();
        column.ok()
    };
    let mut hashes = hash_key(&values.iter().map(every_combination).collect::<Option<Vec<_>>>()?);
    hashes.sort_unstable();
    hashes.dedup();
    Some(hashes)
}
