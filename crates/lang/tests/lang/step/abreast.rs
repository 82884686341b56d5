//! Numeric steps over many rows run several stretches at once. They must give the bits of a run in order.

use arrow::array::AsArray;
use arrow::datatypes::Float64Type;
use fastrand::Rng;

use super::pick;
use crate::harness::Bench;

/// `@` is a variable, `$` a number and `#` a condition.
const STATEMENTS: &[&str] = &[
    "@ = $;",
    "@ = $;",
    "@ = sum(@, $);",
    "@ = max(0, @ * 0.9 + $ - y);",
    "if # then @ = $;",
    "if # then @ = $; else if # then @ = $; else x = $;",
    "if # then band = 'high'; else band = ifc(#, 'low', '');",
    "select; when (#) @ = $; when (#) band = 'low'; otherwise; end;",
    "select (g > 0); when (0) @ = $; when (1) @ = $; end;",
    "if # then return;",
];

const NUMBERS: &[&str] = &[
    "x",
    "y",
    "@",
    "g",
    ".",
    ".b",
    "-2.5",
    "(#)",
    "($ + $)",
    "($ * y - $)",
    "($ / 4)",
    "ifn(y, $ / y, 0)",
    "sum($, $, $)",
    "min($, $)",
    "max($, $, 1)",
    "abs($)",
    "mod(y, 3)",
    "coalesce($, $)",
];

const CONDITIONS: &[&str] = &[
    "$ > 1",
    "$ <= y",
    "y < $",
    "$ >= 0.5",
    "$ = y",
    "y ^= .",
    "x < .a",
    "id > 30000",
    "$",
    "missing($)",
    "not (#)",
    "# and #",
    "# or #",
    "band = 'low'",
    "missing(band)",
];

const RESET: &str = "retain a b band; if first.k then do; a = 0; b = x; band = ''; end;";

/// `%` is the table, `~` the step's options, `?` a statement and `!` is [`RESET`].
const STEPS: &[&str] = &[
    "data %(partition=(k) orderby=(g)) ~; set mem.many; by k; ! c = dif(x); if first.k then c = .; ? ? ?",
    "data %(partition=(k) keep=k a b band) ~; set mem.many; by k; ! ? ? ? if last.k then output;",
    "data %(partition=(k) keep=k x a c) ~; set mem.many; by k g; ! c = first.g + last.g; ? ? ? if last.g or a > 2;",
    "data %(partition=(k)) ~; merge mem.many mem.keys; by k; ! a + z; ? ? ?",
    "data % ~; set many; by k; ! ? ? ?",
    "data %(keep=k g a band) ~; set many end=done; by k g; ! ? ? ? if last.k then output; if done then a = 1;",
    "data % ~; set mem.many; ? ? ?",
    "data %(keep=id a b) ~; set many; ? ? ? if #;",
];

/// A template with its signs spelled out. The first few choices for each have no further signs but simpler ones.
fn spelled(rng: &mut Rng, template: &str, depth: usize) -> String {
    let among = |choices: &'static [&'static str], simple: usize| if depth < 3 { choices } else { &choices[..simple] };
    let mut spell = |sign: char| {
        let chosen = match sign {
            '@' => pick(rng, &["a", "b"]),
            '$' => pick(rng, among(NUMBERS, 7)),
            '#' => pick(rng, among(CONDITIONS, 7)),
            '?' => pick(rng, STATEMENTS),
            other => return other.to_string(),
        };
        spelled(rng, chosen, depth + 1)
    };
    template.chars().map(&mut spell).collect()
}

/// MANY and MEM.MANY, with groups of 1 to a few thousand rows, and MEM.KEYS with a row for most groups.
fn with_tables() -> Bench {
    let mut bench = Bench::new();
    bench.run(
        "data many(drop=row); call streaminit(3); retain k g 0;
           do row = 1 to 70001;
             if rand('uniform') < 0.15 and not (20000 < row < 23000) then do; k + 1; g = 0; end;
             if rand('uniform') < 0.4 then g + 1;
             x = choosen(rand('integer', 1, 8), ., .a, 0, 0 * -1, 0.5, 3, -7, rand('normal'));
             y = rand('integer', -4, 5); if y = 5 then y = .;
             id = ifn(row = 69000, 9007199254740993001, row);
             output;
           end;
         data mem.many(partition=(k) orderby=(g)); set many;
         data mem.keys(partition=(k) keep=k z); set many; by k; z = y; if first.k and y ^= 2; run;",
    );
    bench
}

/// Tables that are equal may still differ in the tags of missing values.
fn tags(bench: &Bench, table: &str) -> Vec<Vec<Option<char>>> {
    let batch = bench.batch(table);
    let doubles = batch.columns().iter().filter_map(|array| array.as_primitive_opt::<Float64Type>());
    doubles.map(|array| array.values().iter().copied().map(maser_missing::tag).collect()).collect()
}

#[test]
fn generated_steps_give_what_they_do_in_order() {
    let mut bench = with_tables();
    for seed in 0..48 {
        let template = STEPS[seed % STEPS.len()].replace('!', RESET);
        let step = spelled(&mut Rng::with_seed(seed as u64), &template, 0);
        let [free, forced] = [("free", ""), ("forced", "/ single=yes")].map(|(name, single)| {
            let declared = format!("{single}; length band $4 a b 8");
            format!("{} run;", step.replace('%', name).replace('~', &declared))
        });
        assert!(bench.schedule_of(&free).starts_with("in parallel"), "{free}");
        bench.run(&forced);
        assert!(bench.batch("free") == bench.batch("forced"), "seed {seed}: {free}");
        assert!(tags(&bench, "free") == tags(&bench, "forced"), "seed {seed}: {free}");
    }
}

#[test]
fn trouble_in_one_row_is_noted_once() {
    let mut bench = with_tables();
    for (statement, note) in [
        ("v = 1 / (id - 500);", Some("Division by zero")),
        ("if id ^= 500 then v = 1 / (id - 500);", None),
        ("v = (id = 500) * 1e300 * 1e300;", Some("A result too large to hold")),
        ("v = sum(1e308, (id = 500) * 1e308);", Some("A result too large to hold")),
        ("v = mod(ifn(id = 500, 1e14 + 0.5, 1), 7);", Some("An invalid argument of MOD")),
        ("length v $2; if id = 500 then v = 'long'; else v = 'ok';", Some("Text was cut to its variable's length")),
    ] {
        bench.log();
        bench.run(&format!("data t; set many; {statement} run;"));
        let noted: Vec<String> = bench.log().into_iter().filter(|line| line.contains(" on line ")).collect();
        assert_eq!(noted, Vec::from_iter(note.map(|note| format!("Note: {note} on line 1."))), "{statement}");
    }
    let error = bench.fail("data t; set many; select; when (id ^= 500) v = 1; end; run;");
    assert!(error.contains("it has no OTHERWISE, at row 500"), "{error}");
}

#[test]
fn long_integers_stay_exact_and_each_output_gets_its_rows() {
    let mut bench = with_tables();
    bench.run(
        "data t(keep=copy) u(keep=n); set many end=done; copy = id; n = done;
           if id < 3 or id = 9007199254740993001 or id = 9007199254740993000 then output t;
           if done or id = 7 then output u; run;",
    );
    assert_eq!(bench.show("t"), "copy | 1 | 2 | 9007199254740993001");
    assert_eq!(bench.numbers("u", "n"), [Some(0.0), Some(1.0)]);
}

#[test]
fn the_last_row_knows_how_many_came_before() {
    let mut bench = with_tables();
    bench.run("data all(keep=n); set many end=done; if done then n = _n_; data t; set all; where n > 0; run;");
    assert_eq!(bench.numbers("t", "n"), [Some(70001.0)]);
}
