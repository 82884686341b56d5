//! PROC FORMAT, and grouping by formatted value.

use maser_functions::Value::{self, Number, Text};

use crate::harness::{Bench, assert_starts};

const BANDS: &str = "proc format; value band low-<20 = 'small' 20-high = 'large'; run;";

fn put(bench: &Bench, values: &[Value<'_>], format: &str) -> String {
    let (format, mut text) = (bench.session.context().formats().format(format).unwrap(), String::new());
    for &value in values {
        format.write(value, &mut text);
        text.push('|');
    }
    text
}

/// Formats with every kind of range, label and option.
const DEFINITIONS: &str = r#"proc format;
    value sign (default=9) low-<-1, -1 = far below -1<-<0 = "near" 0 = 0 ._-.z = 'none' other = [8.1];
    value $grade 'A'-'C', x = 'pass' ' ' = 'absent' 07 = bond;
    picture cash (round) low-<0 = '0,009.99)' (prefix='(') 0-9999 = '00,009.99' (fill='*') other = '>9999' (noedit);
    picture dotted other = '%0d.%0m.%Y' (datatype=date);
    invalue score (upcase just) 'NA' = .n 1-5 = _same_ -9 = 0 other = _error_;
    invalue $code 'm' = 'male';
    value empty;
run;"#;

fn assert_defined(bench: &Bench) {
    let numbers = [-1.0, -0.5, 0.0, f64::NAN, 2.25].map(Number);
    assert_eq!(put(bench, &numbers, "sign."), "far below|near     |0        |none     |     2.3 |");
    assert_eq!(put(bench, &["B", "x", "", "07", "7"].map(Text), "$grade."), "pass  |pass  |absent|bond  |7     |");
    assert_eq!(put(bench, &[-12.345, 1234.5, 1e4].map(Number), "cash."), "  (12.35)|*1,234.50|>9999    |");
    assert_eq!(put(bench, &[Number(23440.0)], "dotted.") + &put(bench, &[Number(7.0)], "empty."), "05.03.2024|7|");
    let score = bench.session.context().formats().informat("score.").unwrap();
    assert_eq!(["3", "-9", "6"].map(|field| score.read_number(field).ok()), [Some(3.0), Some(0.0), None]);
    assert!(score.read_number(" na").unwrap().is_nan());
}

#[test]
fn statements_define_formats_and_informats() {
    let mut bench = Bench::new();
    bench.run(DEFINITIONS);
    assert_defined(&bench);
}

#[test]
fn a_control_table_carries_definitions_to_another_session() {
    let (mut first, mut second) = (Bench::new(), Bench::new());
    first.run(&format!("{DEFINITIONS} proc format cntlout=out.all; run;"));
    second.run(&format!("libname old '{}'; proc format cntlin=old.all; run;", first.path("").display()));
    assert_defined(&second);
    let listing = second.run("proc format; select @$code; run;");
    assert!(listing[0].contains("| CODE J m m male N N") && !listing[0].contains("SIGN"), "{listing:?}");
}

#[test]
fn a_control_table_needs_three_columns_and_keeps_long_ids_exact() {
    let mut bench = Bench::new();
    bench.table("ids", "fmtname start label | who 9007199254740993001 Ann | $c 1 one | who 9007199254740993002 Bo");
    bench.run("proc format cntlin=ids; run;");
    assert_eq!(put(&bench, &[1, 2].map(|last| Value::Integer(9_007_199_254_740_993_000 + last)), "who."), "Ann|Bo |");
    assert_eq!(put(&bench, &[Text("1")], "$c."), "one|");
    assert_eq!(bench.fail("proc format cntlin=pay; run;"), "[pay] the control table has no column FMTNAME");
    bench.table("bad", "fmtname start label | n 1 a | n x b");
    assert_starts(&bench.fail("proc format cntlin=bad; run;"), "[bad] row 2 of the control table: START is 'x'");
}

#[test]
fn a_faulty_procedure_defines_nothing() {
    for (statement, error) in [
        ("value b 1-5='a' 3='b'", "[b] the format B cannot be defined: the ranges 1 - 5 and 3 overlap"),
        ("value b. 1='a'", "[.] a name has no period"),
        ("value b 1 'a'", "['a'] expected `=`"),
        ("value b (multilabel) 1='a'", "[multilabel] the option MULTILABEL of VALUE is not supported"),
        ("picture b other='%Q' (datatype=date)", "[b] the format B cannot be defined: the directive %Q"),
    ] {
        let mut bench = Bench::new();
        assert_starts(&bench.fail(&format!("proc format; value a 1='one'; {statement}; run;")), error);
        assert!(bench.session.context().formats().format("a.").is_err());
    }
}

#[test]
fn groups_go_by_formatted_value_and_show_their_lowest() {
    let mut bench = Bench::new();
    let results = bench.run(&format!("{BANDS} table pay; summary amt / groupby=(amt) formats=('band') stats=(n max);"));
    assert_eq!(results, ["amt _Column_ _N_ _Max_ | . amt 0 . | 5 amt 2 10.0 | 20 amt 3 30.0"]);
    assert!(bench.log().contains(&"Note: The format BAND. puts the 6 values of amt in 3 groups.".to_owned()));
    let results = bench.run("percentile / groupby=(acct amt) formats=('', band.) values=100 descending;");
    assert_starts(&results[0], "acct amt _Column_ _Pctl_ _Value_ | B 20 month 100.0 3.0 | B 5 month 100.0 1.0 | B . ");
}

#[test]
fn best_and_overflow_merge_nothing() {
    let mut bench = Bench::new();
    bench.table("ids", "id x | 1000001 1 | 1000002 1 | 9007199254740993001 1 | 9007199254740993002 1");
    bench.run("proc format; value few 1 = 'a'; run; table ids;");
    bench.log();
    for format in ["best4.", "4.", "2.", "comma5.", "date9.", "few.", "19."] {
        let result = bench.run(&format!("summary x / groupby=(id) formats=('{format}') stats=(n);"));
        assert_eq!(result[0].matches("x 1").count(), 4, "{format}");
    }
    assert_eq!(bench.log(), [""; 0]);
}

#[test]
fn a_partition_is_found_by_its_label_or_by_any_of_its_values() {
    let mut bench = Bench::new();
    bench.run(&format!("{BANDS} table pay; partition amt / formats=('band.') orderby=(descending amt);"));
    for key in ["'large'", "25", "1000"] {
        let result = bench.run(&format!("summary / partition={key} stats=(n);"));
        assert_eq!(result, ["amt _Column_ _N_ | 20 month 3"]);
    }
    assert_starts(&bench.fail("summary / partition='tiny';"), "[partition='tiny'] ");
    let results = bench.run("partitioninfo; tableinfo; fetch;");
    assert_eq!(results[0], "amt _Rows_ | . 1 | 5 2 | 20 3");
    assert!(results[1].ends_with("3 amt (BAND.) descending amt"), "{}", results[1]);
    assert!(results[2].starts_with("acct month amt | ") && results[2].contains("A 2 30 | B 3 25 | A 3 20"));
    let kept =
        "proc imstat data=pay; partition amt / formats=('band.') nomiss; run; table &_templast_; partitioninfo; quit;";
    assert_eq!(bench.run(kept), ["amt _Rows_ | 5 2 | 20 3"]);
}

#[test]
fn a_formatted_layout_is_saved_with_its_definition() {
    let (mut first, mut second) = (Bench::new(), Bench::new());
    first.run(&format!("{BANDS} proc datasets; modify pay; format amt band.; quit;"));
    first.run("data out.pay (partition=(amt) orderby=(month)); set pay; run;");
    second.table("more", "acct month amt | C 1 2 | C 2 99");
    second.run(&format!("load '{}' as saved;", first.path("pay.parquet").display()));
    assert!(!second.log().iter().any(|line| line.contains("afresh")));
    assert_eq!(second.run("load more as saved append; partitioninfo;"), ["amt _Rows_ | . 1 | 2 3 | 20 4"]);
    assert_starts(&second.show("saved"), "acct month amt | ");
    assert_starts(&second.fail("summary / groupby=(amt);"), "[amt] column `amt` has a format that cannot be used");
}

#[test]
fn formats_must_suit_their_columns() {
    for (statement, error) in [
        ("summary / groupby=(acct) formats=('8.')", "[acct] column `acct` has a format that cannot be used: 8. is for"),
        ("summary / formats=('8.')", "['8.'] FORMATS= is for the variables of GROUPBY="),
        ("fetch amt / formats=('8.', '8.')", "[fetch amt / formats=('8.', '8.');] FORMATS= has 2 formats"),
    ] {
        assert_starts(&Bench::new().fail(&format!("table pay; {statement};")), error);
    }
}

#[test]
fn a_group_may_be_named_like_a_column_of_the_result() {
    let mut bench = Bench::new();
    bench.table("t", "_Column_ x | 1 1 | 2 1");
    let results = bench.run("table t; summary / groupby=(_Column_) formats=('3.') stats=(n);");
    assert_eq!(results, ["_Column_2 _Column_ _N_ | 1 x 1 | 2 x 1"]);
}

#[test]
fn class_variables_merge_by_the_same_rule() {
    let mut bench = Bench::new();
    bench.table("t", "id amt | 1000001 5 | 1000002 7");
    bench.run(&format!("{BANDS} proc summary data=t nway; class id amt; format id 4. amt band.; output out=s; run;"));
    assert_eq!(bench.show("s"), "id amt _TYPE_ _FREQ_ | 1000001 5 3 1 | 1000002 5 3 1");
    assert!(bench.log().contains(&"Note: The format BAND. puts the 2 values of amt in 1 group.".to_owned()));
}

#[test]
fn by_goes_by_raw_values_unless_it_says_groupformat() {
    let mut bench = Bench::new();
    bench.run(&format!("{BANDS} data banded (partition=(amt)); set pay; format amt band.; run;"));
    for (statements, firsts) in [
        ("by amt", ". | 5 | 10 | 20 | 25 | 30"),
        ("by amt groupformat", ". | 5 | 20"),
        ("by amt groupformat; format amt 1.", ". | 5 | 10 | 20 | 25 | 30"),
    ] {
        bench.run(&format!("data firsts (keep=amt); set banded; {statements}; if first.amt; run;"));
        assert_eq!(bench.show("firsts"), format!("amt | {firsts}"), "{statements}");
    }
}

#[test]
fn large_formats_count_against_the_memory_limit() {
    let mut bench = Bench::new();
    bench.run("data c; retain fmtname 'big' label 'x'; do start = 1 to 10000; output; end; run;");
    let before = bench.session.context().budget().used();
    bench.run("proc format cntlin=c; run;");
    assert!(bench.session.context().budget().used() >= before + (1 << 20));
}
