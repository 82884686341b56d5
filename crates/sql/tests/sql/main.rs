//! Queries on generated tables: their rows, their plans and their limits.

mod generated;
mod limits;
mod nulls;
mod plans;
mod results;
mod subqueries;
mod sums;

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, RecordBatch};
use arrow::datatypes::Float64Type;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use maser_engine::{Batches, Budget, ClaimedLayout, Context, Layout, SortKey, Source, Table};
use maser_sql::{Engine, Input, Query, Result};

fn context() -> Context {
    Context::new(2, Budget::new(1 << 30)).unwrap()
}

fn integers(values: impl IntoIterator<Item = i64>) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(values))
}

fn source(columns: Vec<(&str, ArrayRef)>) -> Arc<dyn Source> {
    let batch = RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|(name, array)| (name, array, true)));
    let batch = batch.unwrap();
    Arc::new(Batches::new("rows", batch.schema(), vec![batch]).unwrap())
}

/// Names with blanks between them. An order column that starts with `-` descends.
fn layout(key: &str, order: &str) -> Layout {
    let sort_key = |name: &str| name.strip_prefix('-').map_or_else(|| SortKey::ascending(name), SortKey::descending);
    Layout {
        key: key.split_whitespace().map(str::to_owned).collect(),
        order: order.split_whitespace().map(sort_key).collect(),
    }
}

/// A table with `2^bits` buckets, however few its rows are.
fn table(ctx: &Context, columns: Vec<(&str, ArrayRef)>, layout: &Layout, bits: u32) -> Table {
    let table = Table::build(ctx, source(columns).as_ref(), layout).unwrap();
    let all: Vec<usize> = (0..table.columns().len()).collect();
    let batches = table.scan(&all).map(ctx, |bucket| Ok(bucket.batch().clone())).unwrap();
    let claim = ClaimedLayout { layout: layout.clone(), bucket_bits: bits, origin: None };
    Table::build(ctx, &Batches::resident("rows", table.columns().to_vec(), batches, Some(claim)), layout).unwrap()
}

/// Tables by name, and the context to query them in.
struct Database {
    ctx: Context,
    tables: Vec<(&'static str, Input)>,
}

impl Database {
    fn of<const N: usize>(ctx: &Context, tables: [(&'static str, Table); N]) -> Self {
        Self { ctx: ctx.clone(), tables: tables.map(|(name, table)| (name, Input::Table(table))).into() }
    }

    fn run_on(&self, mut engine: Engine, text: &str) -> Result<Table> {
        let query = Query::parse(text)?;
        for name in query.tables()? {
            engine.add_table(&name, self.tables.iter().find(|table| table.0 == name.name).unwrap().1.clone())?;
        }
        engine.run(engine.plan(query)?)?.table(&self.ctx)
    }

    fn run(&self, text: &str) -> Result<Table> {
        self.run_on(Engine::new(&self.ctx), text)
    }

    #[track_caller]
    fn rows(&self, text: &str) -> Vec<String> {
        self.lines(&self.run(text).unwrap())
    }

    #[track_caller]
    fn plan(&self, text: &str) -> String {
        self.rows(&format!("explain {text}")).join("\n")
    }

    #[track_caller]
    fn error(&self, text: &str) -> String {
        self.run(text).unwrap_err().to_string()
    }

    /// Requires the same rows, in any order, with the layout in use and without.
    #[track_caller]
    fn compare(&self, text: &str) {
        let [with, without] = [Engine::new(&self.ctx), Engine::new(&self.ctx).without_layout()].map(|engine| {
            let table = self.run_on(engine, text).unwrap_or_else(|error| panic!("{text}: {error}"));
            let mut lines = self.lines(&table);
            lines.sort();
            (table.columns().to_vec(), lines)
        });
        assert!(with == without, "{text}\n{}\n{with:?}\n{without:?}", self.plan(text));
    }

    /// Doubles are rounded to nine decimals, since sums may differ by rounding.
    fn lines(&self, table: &Table) -> Vec<String> {
        let options = FormatOptions::new().with_null("null");
        let cell = |array: &ArrayRef, row: usize| match array.as_primitive_opt::<Float64Type>() {
            Some(doubles) if doubles.is_valid(row) => ((doubles.value(row) * 1e9).round() / 1e9 + 0.0).to_string(),
            _ => ArrayFormatter::try_new(array, &options).unwrap().value(row).to_string(),
        };
        let line = |batch: &RecordBatch, row| {
            batch.columns().iter().map(|array| cell(array, row)).collect::<Vec<_>>().join("|")
        };
        let batches = table.to_batches(&self.ctx).unwrap();
        batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| line(batch, row))).collect()
    }
}
