//! The engine against the naive model on random tables, and against itself at other thread counts.

use std::sync::Arc;

use arrow::array::{RecordBatch, UInt64Array};
use arrow::compute::take;
use fastrand::Rng;
use maser_engine::{Batches, Context, Grouping, Layout, SortKey, Statistic, Table, fetch, percentiles, summarize};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::generate::{Recipe, Type, lists, recipes, unpacked};
use crate::model::{self, Value};
use crate::{all_rows, context, doubles_of, integers, integers_of};

const TENTHS: [usize; 6] = [500, 0, 22, 250, 999, 1000];

/// A table with the columns `c0`, `c1`..., of which the first are the key and the next the order.
#[derive(Clone, Debug)]
pub struct Case {
    seed: u64,
    rows: usize,
    recipes: Vec<Recipe>,
    key: usize,
    descending: Vec<bool>,
    /// How many of the last columns a GROUPBY= has.
    groups: usize,
    appends: usize,
}

pub fn cases(rows: std::ops::Range<usize>, columns: usize) -> impl Strategy<Value = Case> {
    let descending = prop::collection::vec(any::<bool>(), 0..=2);
    (any::<u64>(), rows, prop::collection::vec(recipes(), columns), 0..=2usize, descending, 1..=2usize, 0..6usize)
        .prop_map(|(seed, rows, recipes, key, descending, groups, appends)| Case {
            seed,
            rows,
            recipes,
            key,
            descending,
            groups,
            appends,
        })
}

pub struct Trial<'a> {
    case: &'a Case,
    input: RecordBatch,
    values: Vec<Vec<Value>>,
}

fn name(column: usize) -> String {
    format!("c{column}")
}

impl<'a> Trial<'a> {
    pub fn new(case: &'a Case) -> Self {
        let mut rng = Rng::with_seed(case.seed);
        let measure = Recipe { of: Type::Float64, distinct: 100_000, null_share: 0.05, skew: 0.0 };
        let generated = case.recipes.iter().chain([&measure]).map(|recipe| recipe.generate(case.rows, &mut rng));
        let (arrays, values): (Vec<_>, Vec<_>) = generated.map(|column| (column.array, column.values)).unzip();
        let extra = [("row".to_owned(), integers(0..case.rows as i64)), ("list".to_owned(), lists(case.rows))];
        let columns = (0..).map(name).zip(arrays).chain(extra).map(|(name, array)| (name, array, true));
        Self { case, input: RecordBatch::try_from_iter_with_nullable(columns).unwrap(), values }
    }

    pub fn order(&self) -> (Vec<SortKey>, Vec<(&[Value], bool)>) {
        let sort = |(column, &descending): (usize, &bool)| {
            (SortKey { column: name(column), descending }, (&self.values[column][..], descending))
        };
        (self.case.key..).zip(&self.case.descending).map(sort).unzip()
    }

    fn layout(&self) -> Layout {
        let order = if self.case.key > 0 { self.order().0 } else { vec![] };
        Layout { key: (0..self.case.key).map(name).collect(), order }
    }

    /// Loads most rows in batches of random sizes, and appends the rest in ever smaller steps.
    pub fn load(&self, ctx: &Context) -> Table {
        let mut rng = Rng::with_seed(self.case.seed);
        let mut source = |mut start: usize, end: usize| {
            let mut batches = Vec::new();
            while start < end {
                let most = 1 << rng.u32(..20);
                let rows = rng.usize(..=most).min(end - start);
                batches.push(self.input.slice(start, rows));
                start += rows;
            }
            Batches::new("input", self.input.schema(), batches).unwrap()
        };
        let rows = self.case.rows;
        let ends: Vec<usize> =
            (0..self.case.appends).map(|step| rows - rows / (8 << (2 * step))).chain([rows]).collect();
        let loaded = Table::build_on_workers(ctx, &source(0, ends[0]), &self.layout()).unwrap();
        ends.windows(2).fold(loaded, |table, pair| table.append(ctx, Arc::new(source(pair[0], pair[1]))).unwrap())
    }

    fn groups(&self, columns: &[usize], order: &[(&[Value], bool)]) -> Vec<Vec<usize>> {
        if columns.is_empty() {
            return vec![(0..self.case.rows).collect()];
        }
        model::partitions(
            self.case.rows,
            &columns.iter().map(|&column| &self.values[column][..]).collect::<Vec<_>>(),
            order,
        )
    }

    fn groupings(&self) -> Vec<(Grouping, Vec<usize>)> {
        let last: Vec<usize> = (self.case.recipes.len() - self.case.groups..self.case.recipes.len()).collect();
        let by_partition = (self.case.key > 0).then(|| (Grouping::Partitions, (0..self.case.key).collect()));
        [(Grouping::All, vec![]), (Grouping::By(last.iter().copied().map(name).collect()), last)]
            .into_iter()
            .chain(by_partition)
            .collect()
    }

    /// The measure, and the first random column that is numeric.
    fn variables(&self) -> Vec<usize> {
        let numeric = self.case.recipes.iter().position(|recipe| recipe.of.is_numeric());
        [self.case.recipes.len()].into_iter().chain(numeric).collect()
    }

    /// The table's rows, then a summary and percentiles for each grouping.
    fn results(&self, ctx: &Context, table: &Table) -> Vec<RecordBatch> {
        let variables: Vec<String> = self.variables().into_iter().map(name).collect();
        let percents = TENTHS.map(|tenths| tenths as f64 / 10.0);
        let mut tables = vec![table.clone()];
        for (grouping, _) in self.groupings() {
            tables.push(summarize(ctx, table, &variables, &grouping, &Statistic::ALL).unwrap());
            tables.push(percentiles(ctx, table, &variables, &grouping, &percents).unwrap());
        }
        tables.iter().map(|table| all_rows(ctx, table)).collect()
    }

    fn check_rows(&self, ctx: &Context, table: &Table, found: &RecordBatch) {
        let partitions = self.groups(&(0..self.case.key).collect::<Vec<_>>(), &self.order().1);
        let mut expected = partitions.concat();
        assert!(integers_of(found, "row").iter().map(|&row| row as usize).eq(expected.iter().copied()), "row order");
        let rows = UInt64Array::from_iter_values(expected.iter().map(|&row| row as u64));
        for (input, output) in self.input.columns().iter().zip(found.columns()) {
            assert_eq!(input.data_type(), output.data_type());
            assert!(
                take(&unpacked(input), &rows, None).unwrap() == unpacked(output),
                "values of {}",
                input.data_type()
            );
        }
        if self.case.key > 0 {
            let sizes =
                table.scan(&[]).map(ctx, |bucket| Ok(bucket.partitions().map(|rows| rows.len()).collect::<Vec<_>>()));
            assert!(sizes.unwrap().concat().into_iter().eq(partitions.iter().map(Vec::len)), "partition sizes");
        }

        // Any order will do for a fetch, so take the table's own backwards.
        let (mut order, mut model_order) = self.order();
        order.iter_mut().for_each(|sort| sort.descending ^= true);
        model_order.iter_mut().for_each(|(_, descending)| *descending ^= true);
        model::sort(&mut expected, &model_order);
        for range in [3..20, 0..usize::MAX] {
            let fetched = all_rows(ctx, &fetch(ctx, table, &[self.values.len()], &order, range.clone()).unwrap());
            let wanted = expected.iter().take(range.end).skip(range.start).map(|&row| row as i64);
            assert!(integers_of(&fetched, "row").into_iter().eq(wanted), "fetch of {range:?}");
        }
    }

    fn check_statistics(&self, columns: &[usize], summary: &RecordBatch, percentiles: &RecordBatch) {
        let (groups, variables) = (self.groups(columns, &[]), self.variables());
        assert_eq!(summary.num_rows(), groups.len() * variables.len());
        let statistics = Statistic::ALL.map(|statistic| doubles_of(summary, statistic.column_name()));
        let found_percentiles = doubles_of(percentiles, "_Value_");
        let cells = groups.iter().flat_map(|rows| variables.iter().map(move |&variable| (rows, variable)));
        for (at, (rows, variable)) in cells.enumerate() {
            let values: Vec<Option<f64>> = rows.iter().map(|&row| self.values[variable][row].number()).collect();
            assert_eq!(found_percentiles[at * TENTHS.len()..][..TENTHS.len()], model::percentiles(&values, &TENTHS));

            let size = values.iter().flatten().map(|value| value.abs()).fold(0.0, f64::max);
            for (statistic, expected) in model::summary(&values).into_iter().enumerate() {
                // The model's own sums round, by about this much.
                let slack = 1e-13
                    * match Statistic::ALL[statistic] {
                        Statistic::Min | Statistic::Max | Statistic::N | Statistic::NMiss => 0.0,
                        Statistic::Mean | Statistic::Std | Statistic::StdErr => size,
                        Statistic::Sum => size * rows.len() as f64 * 100.0,
                        _ => size * size * 1e-13 * rows.len() as f64,
                    };
                let found = statistics[statistic][at];
                let close = found.zip(expected).is_some_and(|(a, b)| (a - b).abs() <= 1e-10 * b.abs() + slack);
                assert!(close || found == expected, "{:?}: {found:?} for {expected:?}", Statistic::ALL[statistic]);
            }
        }
        self.check_keys(columns, &groups, summary);
    }

    /// Each group's key must be that of its rows, which is so if the two sort into the same partitions.
    fn check_keys(&self, columns: &[usize], groups: &[Vec<usize>], summary: &RecordBatch) {
        if columns.is_empty() || groups.is_empty() {
            return;
        }
        let each = self.variables().len();
        let firsts = UInt64Array::from_iter_values(groups.iter().flat_map(|rows| vec![rows[0] as u64; each]));
        let names: Vec<String> = columns.iter().copied().map(name).collect();
        let both = names.iter().map(|name| {
            let expected = take(&unpacked(&self.input[name.as_str()]), &firsts, None).unwrap();
            (name.as_str(), arrow::compute::concat(&[&expected, &unpacked(&summary[name.as_str()])]).unwrap())
        });
        let group_numbers = (0..2 * firsts.len()).map(|row| (row % firsts.len() / each) as i64);
        let ctx = context(1);
        let key: Vec<&str> = names.iter().map(String::as_str).collect();
        let paired = crate::build(&ctx, both.chain([("group", integers(group_numbers))]).collect(), &key, &[]);
        assert_eq!(paired.partition_count(&ctx).unwrap(), groups.len());
        assert!(integers_of(&all_rows(&ctx, &paired), "group").is_sorted());
    }
}

fn check(case: &Case) {
    let trial = Trial::new(case);
    let ctx = context(2);
    let table = trial.load(&ctx);
    let results = trial.results(&ctx, &table);
    trial.check_rows(&ctx, &table, &results[0]);
    for ((_, columns), pair) in trial.groupings().iter().zip(results[1..].chunks(2)) {
        trial.check_statistics(columns, &pair[0], &pair[1]);
    }

    for threads in [1, 7] {
        let ctx = context(threads);
        for (ours, theirs) in results.iter().zip(trial.results(&ctx, &trial.load(&ctx))) {
            // Arrow compares the bytes of floats.
            assert!(
                ours.columns().iter().map(unpacked).eq(theirs.columns().iter().map(unpacked)),
                "at {threads} threads"
            );
        }
    }
}

/// Fixed cases, unless `PROPTEST_RNG_SEED` and `PROPTEST_CASES` ask for others.
pub fn config(cases: u32, max_shrink_iters: u32) -> Config {
    Config { cases, max_shrink_iters, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

proptest! {
    #![proptest_config(config(300, 1000))]

    #[test]
    fn tiny_tables_match_the_model(case in cases(0..40, 5)) {
        check(&case);
    }
}

proptest! {
    #![proptest_config(config(60, 100))]

    #[test]
    fn small_tables_match_the_model(case in cases(600..6000, 5)) {
        check(&case);
    }
}

proptest! {
    #![proptest_config(config(3, 0))]

    #[test]
    fn tables_of_several_buckets_match_the_model(case in cases(140_000..340_000, 4)) {
        check(&case);
    }
}
