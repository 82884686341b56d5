//! Tables on workers against the same in one process.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use arrow::array::ArrayRef;
use maser_engine::{ClaimedLayout, Context, KeyValue, Layout, Source, Stack, Subset, Table, fetch};
use proptest::prelude::*;

use crate::generate::unpacked;
use crate::network::Workers;
use crate::properties::{Case, Trial, cases, config};
use crate::{all_rows, context, doubles, integers, integers_of, layout, source};

/// The rows and the partitions' hashes of each bucket, and the values, of which Arrow compares the bytes.
fn contents(ctx: &Context, table: &Table) -> (Vec<(usize, Vec<u32>)>, Vec<ArrayRef>) {
    let buckets = table.scan(&[]).map(ctx, |bucket| Ok((bucket.rows(), bucket.hashes().to_vec()))).unwrap();
    (buckets, all_rows(ctx, table).columns().iter().map(unpacked).collect())
}

fn check(case: &Case, workers: impl IntoIterator<Item = usize>) {
    let trial = Trial::new(case);
    let results = |ctx: &Context| {
        let (table, order) = (trial.load(ctx), trial.order().0);
        assert_eq!(table.is_spread(), ctx.coordinates() && table.rows() > 0);
        let all = Vec::from_iter(0..table.columns().len());
        let rows = |rows| fetch(ctx, &table, &all, &order, rows).unwrap();
        let again = |layout: &Layout| Table::build(ctx, &*table.source("t"), layout).unwrap();
        let tables =
            [rows(2..9), rows(1..usize::MAX), again(table.layout()), again(&layout(&["c3"], &[])), table.clone()];
        tables.map(|table| (table.columns().to_vec(), contents(ctx, &table)))
    };
    let expected = results(&context(2));
    for count in workers {
        let (workers, ctx) = Workers::start(count, usize::MAX);
        for (number, (found, expected)) in results(&ctx).iter().zip(&expected).enumerate() {
            assert!(found == expected, "table {number} with {count} workers");
        }
        assert_eq!(workers.used(), 0);
    }
}

proptest! {
    #![proptest_config(config(40, 20))]

    #[test]
    fn small_tables_are_those_of_one_process(case in cases(0..300, 5)) {
        check(&case, 1..=3);
    }
}

proptest! {
    #![proptest_config(config(2, 0))]

    #[test]
    fn tables_of_several_buckets_are_those_of_one_process(case in cases(150_000..160_000, 4)) {
        check(&case, [3]);
    }
}

/// So many pieces of 60,000 rows, with a key `k` and five doubles.
fn panel(pieces: usize) -> Stack {
    let values = || doubles((0..60_000).map(f64::from));
    let columns = ["a", "b", "c", "d", "e"].map(|name| (name, values()));
    let piece = source("piece", [("k", integers(0..60_000))].into_iter().chain(columns).collect());
    Stack::new("panel", vec![piece; pieces]).unwrap()
}

#[test]
fn three_workers_load_what_none_could_hold() {
    let rows = panel(9);
    let (_workers, ctx) = Workers::start(3, rows.rows() * 6 * 8 / 4 * 3);
    let table = Table::build_on_workers(&ctx, &rows, &layout(&["k"], &[])).unwrap();
    assert_eq!((table.rows(), table.owners().len(), ctx.budget().used()), (540_000, 3, 0));
}

#[test]
fn a_lookup_asks_only_the_owner() {
    let (workers, ctx) = Workers::start(2, usize::MAX);
    let table = Table::build_on_workers(&ctx, &panel(2), &layout(&["k"], &[])).unwrap();
    let first = integers_of(&all_rows(&ctx, &fetch(&ctx, &table, &[0], &[], 0..1).unwrap()), "k")[0];
    workers.patience.store(0, Ordering::Relaxed);
    let found = table.partition(&ctx, &[KeyValue::Integer(first)]).unwrap();
    assert_eq!(integers_of(&all_rows(&ctx, &found), "k"), [first; 2]);
    assert!(table.to_batches(&ctx).is_err());
}

#[test]
fn a_failure_at_any_request_leaves_nothing_behind() {
    let (workers, ctx) = Workers::start(2, usize::MAX);
    let keys = |rows: i64| source("keys", vec![("k", integers(0..rows))]);
    let work = || {
        let table = Table::build_on_workers(&ctx, &*keys(70_000), &layout(&["k"], &[]))?.append(&ctx, keys(100))?;
        Table::build(&ctx, &*table.source("t"), &Layout::default()).map(|table| table.rows())
    };
    let rows = (0..).find_map(|patience| {
        workers.patience.store(patience, Ordering::Relaxed);
        let outcome = work();
        assert_eq!(workers.used(), 0, "after {patience} requests");
        assert!(patience > 2 || outcome.is_err());
        outcome.ok()
    });
    assert_eq!(rows, Some(70_100));
}

#[test]
fn a_claimed_layout_is_checked_across_workers() {
    let (alone, by_key) = (context(2), layout(&["k"], &[]));
    let table = Table::build(&alone, &*source("keys", vec![("k", integers(0..70_000))]), &by_key).unwrap();
    let claim = ClaimedLayout { layout: by_key.clone(), bucket_bits: table.bucket_bits(), origin: None };
    let (_workers, ctx) = Workers::start(2, usize::MAX);
    let in_order = integers_of(&all_rows(&alone, &table), "k");
    let changes: [fn(&mut [i64]); 3] = [|_| {}, |keys| keys.rotate_left(50_000), |keys| keys.swap(25_000, 60_000)];
    for change in changes {
        let mut keys = in_order.clone();
        change(&mut keys);
        let rows = source("rows", vec![("k", integers(keys))]);
        let halves = [0..20_000, 20_000..usize::MAX].map(|half| Arc::new(Subset::range(rows.clone(), half)) as _);
        let claimed = Stack::new("halves", halves.to_vec()).unwrap().with_claim(Some(claim.clone()));
        let [found, expected] = [&ctx, &alone].map(|ctx| Table::build_on_workers(ctx, &claimed, &by_key).unwrap());
        assert!(found.is_spread() && contents(&ctx, &found) == contents(&alone, &expected));
    }
}
