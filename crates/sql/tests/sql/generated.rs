//! Seeded queries on seeded tables give the same rows with the layout in use and without.

use std::collections::HashMap;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, Date32Array, Decimal128Array, Float64Array, Int32Array, Int64Array, StringArray,
    TimestampNanosecondArray, UInt32Array,
};
use arrow::buffer::BooleanBuffer;
use fastrand::Rng;
use maser_engine::kernels::hash_key;
use maser_engine::{Context, Edit, Table};
use maser_missing::{MISSING, with_tag};

use crate::{Database, context, integers, layout, source, table};

const SEEDS: u64 = 60;
const QUERIES: usize = 12;

/// The type of the key column `k`.
#[derive(Clone, Copy, Debug)]
enum KeyType {
    Text,
    Number,
    Date,
    Timestamp,
    Decimal,
}

impl KeyType {
    /// Neighbouring timestamps and long decimals are one value as doubles.
    fn pool(self, rng: &mut Rng, collision: [i64; 2]) -> ArrayRef {
        let steps = || (-2..7).map(Some).chain([None]);
        match self {
            Self::Text => pool(rng, true, collision),
            Self::Number => pool(rng, false, collision),
            Self::Date => Arc::new(steps().collect::<Date32Array>()),
            Self::Timestamp => {
                let instants = steps().map(|step| Some(1_706_745_600_000_000_000 + i64::from(step?)));
                Arc::new(instants.collect::<TimestampNanosecondArray>())
            }
            Self::Decimal => {
                let long = [Some(10_i128.pow(20)), Some(10_i128.pow(20) + 1)];
                let cents: Decimal128Array = steps().map(|step| Some(i128::from(step?) * 50)).chain(long).collect();
                Arc::new(cents.with_precision_and_scale(24, 2).unwrap())
            }
        }
    }

    fn literals(self) -> &'static [&'static str] {
        match self {
            Self::Text => &["'1'", "'a'", "'1 '", "''", "'z'"],
            Self::Number => &["0", "1", "2", "3", "77"],
            Self::Date => &["date '1969-12-31'", "date '1970-01-01'", "date '1970-01-03'", "date '1960-01-01'"],
            Self::Timestamp => &["timestamp '2024-02-01 00:00:00'", "timestamp '2024-02-01 00:00:00.000000001'"],
            Self::Decimal => &["0", "1", "77", "cast('1000000000000000000.01' as decimal(24, 2))"],
        }
    }
}

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// Two integers with one hash.
fn colliding() -> [i64; 2] {
    let values = (0..400_000).map(|number: i64| number * number * 7_919);
    let mut seen = HashMap::new();
    let mut hashed = hash_key(&[integers(values.clone())]).into_iter().zip(values);
    hashed.find_map(|(hash, value)| Some([seen.insert(hash, value)?, value])).unwrap()
}

/// Doubles, of which the last `nulls` are null.
fn doubles(values: Vec<f64>, nulls: usize) -> ArrayRef {
    let present = (0..values.len()).map(|row| row < values.len() - nulls).collect();
    Arc::new(Float64Array::new(values.into(), Some(present)))
}

/// The values that a column draws from. Most kinds are plain, and the others have what SQL and a table see differently.
fn pool(rng: &mut Rng, is_text: bool, [a, b]: [i64; 2]) -> ArrayRef {
    let whole = |more: &[f64]| (0..9).map(f64::from).chain([a as f64]).chain(more.iter().copied()).collect();
    let words = |more: &[Option<&str>]| -> ArrayRef {
        let plain = ["1", "2", "3", "4", "A", "a", "a\t", "a name too long for a view"].map(Some);
        Arc::new(plain.iter().chain(more).collect::<StringArray>())
    };
    match (is_text, rng.u8(..12)) {
        (true, 0..4) => words(&[None]),
        (true, 4..8) => words(&[Some("")]),
        (true, 8..10) => words(&[Some("1 "), Some("a  ")]),
        (true, _) => words(&[Some(""), None]),
        (_, 0..4) => Arc::new((0..9).chain([a, b]).map(Some).chain([None]).collect::<Int64Array>()),
        (_, 4) => integers([0, 1, 2, 3, 1 << 53, (1 << 53) + 1]),
        (_, 5..7) => Arc::new(Int32Array::from_iter_values(-2..9)),
        (false, 7..9) => doubles(whole(&[0.5, (1_u64 << 53) as f64, MISSING]), 1),
        (_, 9) => doubles(whole(&[-0.0]), 0),
        (_, 10) => doubles(whole(&[f64::NAN, MISSING]), 1),
        _ => doubles(whole(&[with_tag('a').unwrap(), with_tag('b').unwrap(), MISSING]), 3),
    }
}

/// Columns `k` and `j` for the key, `t` and the unique `id` for the order, and the values `x`, `n` and `s`.
fn generate(ctx: &Context, rng: &mut Rng, key_type: KeyType, key: &str, collision: [i64; 2]) -> Table {
    let pools = [
        ("k", key_type.pool(rng, collision)),
        ("j", Arc::new(Int32Array::from(vec![Some(1), Some(2), None])) as ArrayRef),
        ("t", pool(rng, false, [20, 21])),
        ("x", doubles(vec![0.25, -1.5, 3.0, 8.0, 100.0, MISSING], 1)),
        ("n", Arc::new(Int32Array::from(vec![Some(-3), Some(0), Some(7), Some(40), None]))),
        ("s", Arc::new(StringArray::from(vec![Some("p"), Some("q"), None]))),
    ];
    let rows = |rng: &mut Rng, ids: std::ops::Range<i64>| {
        let mut draw = |values: &ArrayRef| {
            let rows: UInt32Array = ids.clone().map(|_| rng.u32(..values.len() as u32)).collect();
            arrow::compute::take(values, &rows, None).unwrap()
        };
        let columns: Vec<_> = pools.iter().map(|(name, values)| (*name, draw(values))).collect();
        [columns, vec![("id", integers(ids))]].concat()
    };
    let (count, order) = ([0, 9, 12, 70, 90, 120][rng.usize(..6)], pick(rng, &["t id", "t id", "-t id", "id", ""]));
    let table = table(ctx, rows(rng, 0..count), &layout(key, order), rng.u32(..4));
    let table = with_marks(ctx, rng, table);
    let table = if rng.bool() { table } else { table.append(ctx, source(rows(rng, count..count + 3))).unwrap() };
    with_marks(ctx, rng, table)
}

/// Now and then, the table with some or most of its rows marked as deleted.
fn with_marks(ctx: &Context, rng: &mut Rng, table: Table) -> Table {
    let share = match rng.u8(..8) {
        0 => 0.2,
        1 => 0.7,
        _ => return table,
    };
    let mut edit = Edit::new(ctx, &table).unwrap();
    let rows = edit.source(ctx).unwrap();
    let chosen = |piece| BooleanBuffer::collect_bool(rows.piece_rows(piece), |_| rng.f64() < share);
    edit.narrow(ctx, (0..rows.pieces()).map(chosen).collect()).unwrap();
    edit.mark(ctx).unwrap()
}

struct Writer<'a> {
    rng: &'a mut Rng,
    key_type: KeyType,
    key: &'a str,
}

impl Writer<'_> {
    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        pick(self.rng, choices)
    }

    fn literal(&mut self) -> &'static str {
        self.pick(self.key_type.literals())
    }

    /// Mostly the key, in any order and perhaps with more.
    fn groups(&mut self) -> String {
        let key = if self.key == "k" { "k" } else { self.pick(&["k, j", "j, k"]) };
        match self.rng.u8(..10) {
            0 => "j".to_owned(),
            1..4 => format!("{key}, {}", self.pick(&["t", "s", "n"])),
            _ => key.to_owned(),
        }
    }

    fn filtered(&mut self, name: &str) -> String {
        let condition = match self.rng.u8(..12) {
            0 => format!("k = {}", self.literal()),
            1 => format!("k in ({}) and j in (1, 2)", [(); 4].map(|()| self.literal()).join(", ")),
            2 => format!("(k = {} and j = 1 or k = {} and j = 2) and n > -3", self.literal(), self.literal()),
            3..5 => self.pick(&["x > 0", "s = 'p'", "id % 3 = 0", "k is null", "id > 1000"]).to_owned(),
            _ => return name.to_owned(),
        };
        format!("(select * from {name} where {condition})")
    }

    /// Rows with the columns of a table.
    fn rows(&mut self, name: &str) -> String {
        let input = self.filtered(name);
        match self.rng.u8(..8) {
            0 => format!(
                "(select k, j, t, id, x, s, row_number() over (partition by {} order by id desc) as n from {input} i)",
                self.groups()
            ),
            1 => format!(
                "(select k, j, min(id) as t, max(id) as id, sum(x) as x, count(n) as n, min(s) as s from {input} i group by k, j)"
            ),
            2 => {
                let (kind, key) =
                    (self.pick(&["join", "left join", "right join", "full join"]), self.pick(&["p", "q"]));
                format!(
                    "(select {key}.k, {key}.j, p.t, coalesce(p.id, 999) * 1000 + coalesce(q.id, 999) as id, q.x, p.n, q.s from {input} p {kind} b q on p.k = q.k and p.j = q.j and q.id < 20)"
                )
            }
            _ => input,
        }
    }

    fn aggregate(&mut self) -> String {
        let functions = [
            "count(*)",
            "count(s)",
            "sum(x)",
            "avg(n)",
            "min(s)",
            "max(x)",
            "var_samp(x)",
            "median(x)",
            "count(distinct n)",
            "sum(n) filter (where x > 0)",
            "sum(distinct x)",
            "first_value(n order by id)",
        ];
        let (groups, first, second) = (self.groups(), self.pick(&functions), self.pick(&functions));
        format!("select {groups}, {first} as f, {second} as g from {} a group by {groups}", self.rows("a"))
    }

    fn window(&mut self, groups: &str) -> String {
        let direction = self.pick(&["", "", "", " desc", " nulls last", " desc nulls first"]);
        let folds = ["sum(x)", "sum(n)", "avg(x)", "count(*)", "count(s)", "min(x)", "max(n)", "max(s)"];
        let (function, order, frame) = match self.rng.u8(..6) {
            0 => (self.pick(&["rank()", "dense_rank()", "percent_rank()", "cume_dist()"]), "t", ""),
            1 => {
                let frames = [
                    "",
                    "range between current row and unbounded following",
                    "range current row",
                    "groups 1 preceding",
                ];
                (self.pick(&folds), "t", self.pick(&frames))
            }
            2 => return format!("{} over (partition by {groups})", self.pick(&folds)),
            3 => {
                let functions = [
                    "row_number()",
                    "lag(x)",
                    "lead(s)",
                    "lag(n, 2, -1)",
                    "lead(s, 3, 'z')",
                    "lag(id, -1)",
                    "lag(x, 0)",
                    "ntile(3)",
                ];
                (self.pick(&functions), "", "")
            }
            _ => {
                let frames = [
                    "",
                    "rows unbounded preceding",
                    "rows 2 preceding",
                    "rows between 1 preceding and 3 following",
                    "rows between 3 preceding and 2 preceding",
                    "rows between 2 following and unbounded following",
                    "rows between unbounded preceding and 1 preceding",
                ];
                let others = ["first_value(s)", "last_value(x)", "nth_value(n, 2)"];
                (self.pick(&[&folds[..], &others].concat()), "", self.pick(&frames))
            }
        };
        let order = match order {
            "t" => format!("t{direction}"),
            _ if self.rng.u8(..5) == 0 => "id".to_owned(),
            _ => format!("t{direction}, id"),
        };
        format!("{function} over (partition by {groups} order by {order} {frame})")
    }

    fn windows(&mut self) -> String {
        let (groups, other) = (self.groups(), self.groups());
        let calls = [self.window(&groups), self.window(&groups), self.window(&other)];
        format!("select id, {} as f, {} as g, {} as h from {} a", calls[0], calls[1], calls[2], self.rows("a"))
    }

    fn join(&mut self) -> String {
        let equal = self.pick(&["=", "=", "=", "is not distinct from"]);
        let groups = self.groups();
        let on: Vec<String> = groups.split(", ").map(|column| format!("(a.{column} {equal} b.{column})")).collect();
        let on = on.join(" and ") + self.pick(&["", "", " and a.id < b.id", " and a.s <> b.s"]);
        let (a, b) = (self.rows("a"), self.rows("b"));
        match self.pick(&[
            "join",
            "join",
            "left join",
            "right join",
            "full join",
            "exists",
            "not exists",
            "or exists",
            "in",
            "not in",
        ]) {
            test @ ("exists" | "not exists") => {
                format!("select id, s from {a} a where {test} (select 1 from {b} b where {on})")
            }
            "or exists" => format!("select id from {a} a where n = 7 or exists (select 1 from {b} b where {on})"),
            test @ ("in" | "not in") => format!("select id from {a} a where k {test} (select k from {b} b)"),
            kind => format!("select a.id, a.k, a.s, b.id, b.k, b.x from {a} a {kind} {b} b on {on}"),
        }
    }

    fn query(&mut self) -> String {
        match self.rng.u8(..10) {
            0 => format!("select * from {} a", self.filtered("a")),
            1..3 => self.aggregate(),
            3..6 => self.windows(),
            _ => self.join(),
        }
    }
}

#[test]
fn the_layout_never_changes_the_rows() {
    use KeyType::{Date, Decimal, Number, Text, Timestamp};
    let (ctx, collision) = (context(), colliding());
    let mut uses = ["by key", "GroupByKey", "in stored order", "sorting each", "JoinByKey"].map(|step| (step, 0));
    let key_types = [Number, Text, Date, Number, Text, Timestamp, Number, Number, Decimal];
    for seed in 0..SEEDS {
        let rng = &mut Rng::with_seed(seed);
        let (key_type, key) = (key_types[seed as usize % key_types.len()], pick(rng, &["k", "k", "k j"]));
        let other_key = if rng.u8(..8) == 0 { "j k" } else { key };
        let tables =
            [("a", key), ("b", other_key)].map(|(name, key)| (name, generate(&ctx, rng, key_type, key, collision)));
        let (database, mut writer) = (Database::of(&ctx, tables), Writer { rng, key_type, key });
        for _ in 0..QUERIES {
            let query = writer.query();
            database.compare(&query);
            let plan = database.plan(&query);
            uses.iter_mut().for_each(|(step, count)| *count += usize::from(plan.contains(*step)));
        }
    }
    assert!(uses.iter().all(|(_, count)| *count >= 20), "too few queries used the layout: {uses:?}");
}
