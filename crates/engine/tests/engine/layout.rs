//! Grouping and order.

use std::sync::Arc;

use arrow::array::{ArrayRef, Float64Array, RecordBatch, UInt32Array};
use arrow::compute::take_record_batch;
use maser_engine::*;

use crate::*;

#[test]
fn a_reversed_column_ascends_in_each_partition() {
    let ctx = context(2);
    let t = || (1..=400_000).rev();
    let table = build(&ctx, vec![("k", integers(t().map(|t| t % 2))), ("t", integers(t()))], &["k"], &["t"]);
    let t = integers_of(&all_rows(&ctx, &table), "t");
    assert!(t.chunks(200_000).all(|partition| partition.windows(2).all(|pair| pair[1] == pair[0] + 2)));
}

#[test]
fn ties_keep_their_order_when_descending() {
    let ctx = context(2);
    let keys = 70_000;
    let spread = |values: [&'static str; 3]| (0..3 * keys).map(move |row| values[row / keys]);
    let t = spread(["5", "5", "9"]).map(|t| t.parse().unwrap());
    let columns = vec![
        ("k", integers((0..3 * keys).map(|row| (row % keys) as i64))),
        ("t", integers(t)),
        ("id", texts(spread(["a", "b", "c"]))),
    ];
    let ids = texts_of(&all_rows(&ctx, &build(&ctx, columns, &["k"], &["-t"])), "id");
    assert_eq!(ids.concat(), "cab".repeat(keys));
}

#[test]
fn zeros_are_one_key_and_nans_and_null_another() {
    let ctx = context(2);
    let other_nan = f64::from_bits(f64::NAN.to_bits() | 1 << 63 | 7);
    let k = Float64Array::from(vec![Some(0.0), Some(-0.0), Some(f64::NAN), Some(other_nan), None, Some(1.0)]);
    let sizes = partition_sizes(&ctx, &build(&ctx, vec![("k", Arc::new(k))], &["k"], &[])).unwrap();
    let sizes = all_rows(&ctx, &fetch(&ctx, &sizes, &[0, 1], &[SortKey::ascending("k")], 0..9).unwrap());
    assert_eq!(integers_of(&sizes, "_Rows_"), [3, 2, 1]);
    assert_eq!(doubles_of(&sizes, "k")[1..], [Some(0.0), Some(1.0)]);
}

#[test]
fn one_key_with_most_rows_is_sorted_and_summed_alike_on_any_threads() {
    let rows = 700_000;
    let k = integers((0..rows).map(|row| if row % 10 == 0 { row } else { -1 }));
    let x = doubles((0..rows).map(|row| (row as f64).sin()));
    let results = [1, 2, 7].map(|threads| {
        let ctx = context(threads);
        let table = build(&ctx, vec![("k", k.clone()), ("x", x.clone())], &["k"], &["-x"]);
        let big = all_rows(&ctx, &table.partition(&ctx, &[KeyValue::Integer(-1)]).unwrap());
        assert_eq!(big.num_rows(), 630_000);
        assert!(doubles_of(&big, "x").iter().rev().is_sorted());
        let median = percentiles(&ctx, &table, &names(&["x"]), &Grouping::Partitions, &[50.0]).unwrap();
        let median = doubles_of(&all_rows(&ctx, &median.partition(&ctx, &[KeyValue::Integer(-1)]).unwrap()), "_Value_");
        let middle = &doubles_of(&big, "x")[314_999..];
        assert_eq!(median, [Some(middle[0].unwrap().midpoint(middle[1].unwrap()))]);
        all_rows(
            &ctx,
            &summarize(&ctx, &table, &names(&["x"]), &Grouping::Partitions, &[Statistic::Sum, Statistic::Var]).unwrap(),
        )
    });
    assert!(results[0] == results[1] && results[0] == results[2]);
}

#[test]
fn a_huge_partition_keeps_its_place_among_the_others_of_its_bucket() {
    let (ctx, rows) = (context(2), 300_001);
    let key = |row: i64| if row % 50 == 0 { row % 3000 } else { -1 };
    let table = build(&ctx, vec![("k", integers((0..rows).map(key))), ("t", integers(0..rows))], &["k"], &["t"]);
    let hashes: std::collections::HashMap<i64, u32> =
        (-1..3000i64).map(|key| (key, murmur3::murmur3_32_of_slice(&key.to_le_bytes(), 0))).collect();
    let mut expected = Vec::from_iter(0..rows);
    expected.sort_by_cached_key(|&row| hashes[&key(row)]);
    assert!(integers_of(&all_rows(&ctx, &table), "t") == expected);
}

#[test]
fn a_nan_stays_apart_from_a_null() {
    let ctx = context(2);
    let value = |row: i64| (row % 100 != 1).then_some(if row % 100 == 2 { f64::NAN } else { row as f64 });
    let x = Arc::new(Float64Array::from_iter((0..5001).map(value)));
    let rows = all_rows(&ctx, &build(&ctx, vec![("k", integers(0..5001)), ("x", x)], &["k"], &[]));
    for (k, x) in integers_of(&rows, "k").into_iter().zip(doubles_of(&rows, "x")) {
        assert_eq!(x.map(f64::to_bits), value(k).map(f64::to_bits));
    }
}

#[test]
fn a_table_of_several_regions_has_every_row_and_one_dictionary() {
    let (ctx, rows) = (context(2), 65 << 16);
    // Each half has a value of its own, and so a dictionary of its own.
    let half = |first: i64, text: &str| {
        let text = kernels::from_codes(vec![0; rows as usize / 2], None, texts([text]));
        source("half", vec![("k", integers(first..first + rows / 2)), ("text", text)])
    };
    let input = Stack::new("input", vec![half(0, "b"), half(rows / 2, "a")]).unwrap();
    let table = Table::build(&ctx, &input, &layout(&["k"], &[])).unwrap();
    let sum_of_bucket = |bucket: Bucket| {
        let keys = kernels::raw_values::<i64>(&bucket.arrays()[0]);
        let Some(kernels::Text::Dictionary { codes, entries, .. }) = kernels::Text::of(&bucket.arrays()[1]) else {
            panic!("the text is not a dictionary");
        };
        assert_eq!(Vec::from_iter(entries.iter().flatten()), ["a", "b"]);
        assert!(keys.iter().zip(codes).all(|(&key, &code)| (key < rows / 2) == (code == 1)));
        assert!(bucket.hashes().is_sorted());
        Ok((bucket.hashes()[0], keys.iter().sum::<i64>()))
    };
    let buckets = table.scan(&[0, 1]).map(&ctx, sum_of_bucket).unwrap();
    assert!(buckets.is_sorted());
    assert_eq!(buckets.iter().map(|(_, sum)| sum).sum::<i64>(), rows * (rows - 1) / 2);
}

#[test]
fn keys_that_share_a_hash_stay_apart() {
    let mut by_hash = std::collections::HashMap::new();
    let (a, b) = (0i64..)
        .map(|n| n * 1_000_003)
        .find_map(|key| Some((by_hash.insert(murmur3::murmur3_32_of_slice(&key.to_le_bytes(), 0), key)?, key)))
        .unwrap();
    let ctx = context(2);
    let table = build(&ctx, vec![("k", integers([b, a, b, a])), ("t", integers([3, 4, 1, 2]))], &["k"], &["t"]);
    assert_eq!(integers_of(&all_rows(&ctx, &table), "t"), [2, 4, 1, 3]);
    assert_eq!(integers_of(&all_rows(&ctx, &table.partition(&ctx, &[KeyValue::Integer(b)]).unwrap()), "t"), [1, 3]);

    let swapped = take_record_batch(&all_rows(&ctx, &table), &UInt32Array::from(vec![2, 3, 0, 1])).unwrap();
    assert_eq!(all_rows(&ctx, &reload(&ctx, &table, vec![swapped])), all_rows(&ctx, &table));
}

/// Rows that claim a table's layout, as a saved file does.
struct Claiming(Batches, ClaimedLayout);

impl Source for Claiming {
    fn name(&self) -> &str {
        self.0.name()
    }
    fn columns(&self) -> &[Column] {
        self.0.columns()
    }
    fn pieces(&self) -> usize {
        self.0.pieces()
    }
    fn piece_rows(&self, piece: usize) -> usize {
        self.0.piece_rows(piece)
    }
    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        Some(self.1.clone())
    }
    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        self.0.read(ctx, piece, columns, emit)
    }
}

fn reload(ctx: &Context, table: &Table, batches: Vec<RecordBatch>) -> Table {
    let claim = ClaimedLayout { layout: table.layout().clone(), bucket_bits: table.bucket_bits(), origin: None };
    Table::build(ctx, &Claiming(Batches::new("saved", table.schema(), batches).unwrap(), claim), table.layout())
        .unwrap()
}

fn histories(ctx: &Context) -> Table {
    build(ctx, vec![("k", integers((0..200_000).map(|row| row % 9_001))), ("t", integers(0..200_000))], &["k"], &["t"])
}

#[test]
fn a_true_layout_is_adopted_without_moving_rows() {
    let ctx = context(2);
    let table = histories(&ctx);
    let address = |array: &ArrayRef| array.to_data().buffers()[0].as_ptr().addr();
    let addresses = |table: &Table| table.scan(&[1]).map(&ctx, |bucket| Ok(address(&bucket.arrays()[0]))).unwrap();
    assert_eq!(addresses(&reload(&ctx, &table, table.to_batches(&ctx).unwrap())), addresses(&table));
}

#[test]
fn a_claimed_layout_is_not_trusted() {
    let ctx = context(2);
    let table = histories(&ctx);
    let rows = all_rows(&ctx, &table);
    let last = rows.num_rows() as u32 - 1;
    let recut = vec![rows.slice(0, 77), rows.slice(77, rows.num_rows() - 77)];
    let swap = |a: u32, b: u32| {
        (0..=last)
            .map(|row| {
                if row == a {
                    b
                } else if row == b {
                    a
                } else {
                    row
                }
            })
            .collect()
    };
    let orders: [Vec<u32>; 4] = [(0..=last).rev().collect(), swap(0, 1), swap(100, 1000), swap(5_000, last - 5_000)];
    let reordered = orders.map(|order| vec![take_record_batch(&rows, &UInt32Array::from(order)).unwrap()]);
    for batches in reordered.into_iter().chain([recut]) {
        assert!(all_rows(&ctx, &reload(&ctx, &table, batches)) == rows);
    }
}

#[test]
fn layouts_that_cannot_be_are_refused() {
    let ctx = context(1);
    let input = source("input", vec![("account", integers([1])), ("list", generate::lists(1))]);
    let error =
        |key: &[&str], order: &[&str]| Table::build(&ctx, &*input, &layout(key, order)).unwrap_err().to_string();
    assert_eq!(error(&["acount"], &[]), "there is no column `acount`; did you mean `account`?");
    assert!(error(&["account"], &["ACCOUNT"]).contains("listed twice"));
    assert!(error(&[], &["account"]).contains("needs a partition key"));
    assert!(error(&["list"], &[]).contains("cannot group or order"));
}

#[test]
fn close_doubles_beside_an_outlier_are_ordered_with_ties_as_they_came() {
    let (ctx, rows) = (context(2), 3000);
    let x = |row: i64| if row == 0 { -1e300 } else { 2e9 + (row * 7919 % 501) as f64 / 1024.0 };
    let k = integers((0..rows).map(|row| row % 7));
    let table =
        build(&ctx, vec![("k", k), ("x", doubles((0..rows).map(x))), ("id", integers(0..rows))], &["k"], &["-x"]);
    let ids = integers_of(&all_rows(&ctx, &table), "id");
    let partitions: Vec<&[i64]> = ids.chunk_by(|a, b| a % 7 == b % 7).collect();
    assert_eq!(partitions.len(), 7);
    assert!(partitions.iter().all(|ids| ids.is_sorted_by_key(|&id| (-x(id), id))));
}

#[test]
fn rows_that_are_taken_of_a_key_are_those_rows() {
    let (ctx, rows) = (context(2), 0..40_000);
    let zero = |row: i64| if row < 20_000 { 0.0 } else { -0.0 };
    let k = doubles(rows.clone().map(|row| if row % 1000 == 0 { zero(row) } else { (row % 1000) as f64 }));
    let table = build(&ctx, vec![("k", k), ("t", integers(rows.map(|row| row % 1000)))], &["k"], &[]);
    let by_integer = Table::build(&ctx, &*table.source("it"), &layout(&["t"], &[])).unwrap();
    for table in [by_integer.cut_finer(&ctx, 3).unwrap(), by_integer, table.cut_finer(&ctx, 3).unwrap(), table] {
        let check = |bucket: Bucket| {
            let picks: [fn(std::ops::Range<usize>) -> usize; 3] =
                [|rows| rows.start, |rows| rows.end - 1, |rows| rows.start / 2];
            for (pick, array) in picks.iter().flat_map(|pick| bucket.arrays().iter().map(move |array| (pick, array))) {
                let rows = bucket.partitions().map(|rows| pick(rows) as u32).collect();
                assert_eq!(&bucket.take(array, &rows)?, &kernels::take(array, &rows)?);
            }
            Ok(())
        };
        table.scan(&[1, 0]).map(&ctx, check).unwrap();
    }
}

#[test]
fn a_table_that_is_laid_out_as_it_was_shares_its_partitions() {
    let (ctx, keys) = (context(2), || (0..160_000).map(|row| row % 40_000));
    for key in [integers(keys()), texts(keys().map(|key| format!("k{key}")))] {
        let table = build(&ctx, vec![("k", key)], &["k"], &[]);
        let again = Table::build(&ctx, &*table.source("it"), &layout(&["k"], &[])).unwrap();
        let [before, after] = [&table, &again].map(|table| table.scan(&[0]).read(0).unwrap());
        assert!(before.hashes().ptr_eq(after.hashes()));
    }
}

#[test]
fn the_keys_of_long_partitions_are_not_gathered_again() {
    let ctx = context(2);
    let table = build(&ctx, vec![("k", integers((0..4000).map(|row| row % 100)))], &["k"], &[]);
    let bucket = table.scan(&[0]).read(0).unwrap();
    let firsts = bucket.partitions().map(|rows| rows.start as u32).collect();
    let lasts = bucket.partitions().map(|rows| rows.end as u32 - 1).collect();
    let [firsts, lasts] = [firsts, lasts].map(|rows| bucket.take(&bucket.arrays()[0], &rows).unwrap());
    assert!(Arc::ptr_eq(&firsts, &lasts));
}
