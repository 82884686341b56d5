//! What the log says of a newcomer's usual mistakes.

use crate::harness::Bench;

fn flights() -> Bench {
    let mut bench = Bench::new();
    bench.run(r#"load "&flights" as f; %let day = '01feb2013'd;"#);
    bench
}

fn warnings(bench: &mut Bench, program: &str) -> Vec<String> {
    bench.log();
    bench.run(program);
    bench.log().into_iter().filter(|line| line.starts_with("Warning")).collect()
}

/// Programs that test a condition, in each of the places where one can stand.
fn uses(condition: &str) -> Vec<String> {
    let mut programs = vec![format!("data t; set f f; where {condition}; run;")];
    if !condition.contains("between") {
        programs.push(format!("data t; set f; if {condition}; run;"));
    }
    if cfg!(feature = "sql") {
        programs.push(format!("proc sql; create table t as select flight from f where {condition}; quit;"));
        programs.push(format!("proc sql; create table t as select ({condition}) as holds from f; quit;"));
    }
    programs
}

#[test]
fn a_comparison_of_days_with_seconds_is_warned_of_once() {
    let mut bench = flights();
    let (datetime, date) = ("DATEPART(departs), or a datetime literal", "the date date with a datetime");
    for (condition, expected) in [
        ("departs > '01dec2013'd", datetime),
        ("&day + 1 <= departs", "the datetime departs with a date"),
        ("departs between '01jan2013'd and &day", datetime),
        ("departs in ('01jan2013'd, &day)", datetime),
        ("departs > date", datetime),
        ("departs > '12:00't", "TIMEPART(departs)"),
        ("date < '01feb2013:00:00'dt", date),
    ] {
        for program in uses(condition) {
            let found = warnings(&mut bench, &program);
            assert!(matches!(&found[..], [only] if only.contains(expected)), "{program} {found:?}");
        }
    }
    bench.run("data t; set f; where departs > '01dec2013'd; run;");
    assert_eq!(bench.session.table("t").unwrap().rows(), 51955);
    let formatted = "data t; format at datetime20.; at = 0; select (at); when (&day); otherwise; end; run;";
    assert_eq!(warnings(&mut bench, formatted).len(), 1);
}

#[test]
fn a_comparison_of_like_with_like_is_not() {
    let mut bench = flights();
    let right =
        "datepart(departs) > &day and date in (&day) and departs - '01feb2013:00:00'dt > '1:00't and departs > 0";
    let reassigned = "data t; set f; departs = datepart(departs); if departs > &day; run;".to_owned();
    for program in uses(right).into_iter().chain([reassigned]) {
        assert_eq!(warnings(&mut bench, &program), [""; 0], "{program}");
    }
}

#[test]
fn a_date_in_quotes_is_told_of_literals() {
    let mut bench = flights();
    for condition in ["date > '2013-06-01'", "date in ('2013-06-01')"] {
        let error = bench.fail(&format!("data t; set f; where {condition}; run;"));
        assert!(error.ends_with("(date is a date, so write a date literal, such as '31jan2024'd)"), "{error}");
        assert!(warnings(&mut bench, &format!("data t; set f; if {condition}; run;"))[0].contains("a date literal"));
    }
}

#[test]
fn an_invalid_argument_names_its_function() {
    let mut bench = flights();
    bench.run("data t; set f; m = month(departs); r = (-distance) ** 0.5; run;");
    let log = bench.log();
    for name in ["MONTH", "**"] {
        assert!(log.contains(&format!("Note: An invalid argument of {name} on line 1, 51955 times.")), "{log:?}");
    }
}

#[test]
fn a_statement_that_is_read_as_a_table_hints_at_the_semicolon() {
    let mut bench = flights();
    for rest in ["by tailnum", "keep tailnum", "where flight = 1", "if flight > 1"] {
        let error = bench.fail(&format!("data t; set f {rest}; run;"));
        assert!(error.contains("is a semicolon missing before"), "{error}");
    }
    bench.run("data by; x = 1; data t; set f(obs=1) by; run;");
}
