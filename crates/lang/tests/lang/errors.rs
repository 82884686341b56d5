use maser_lang::Outcome;

use crate::harness::{Bench, FLIGHTS, assert_starts};

#[test]
fn an_error_points_at_the_token_at_fault() {
    let mut bench = Bench::new();
    bench.table("text", "amt | x");
    bench.run("table pay;");
    for (program, expected) in [
        ("data t; set pay pai;", "[pai] table WORK.PAI does not exist; did you mean WORK.PAY?"),
        ("data t; set src.mnth01;", "[src.mnth01] table SRC.MNTH01 does not exist; did you mean SRC.MONTH01?"),
        ("data t; set src.month01-month03;", "[src.month01-month03] table SRC.MONTH03 does not exist"),
        ("data t; set src.x:;", "[src.x:] no table of the library has a name that starts with x"),
        ("data men.t; set pay;", "[men.t] the libref MEN is not assigned (did you mean MEM?)"),
        ("data t; set pay text;", "[text] column `amt` is "),
        ("data t; set pay(keep=acct amr);", "[amr] there is no column `amr`; did you mean `amt`?"),
        ("data t(drop=amr); set pay;", "[amr] there is no column `amr`"),
        ("data pay; set pay; keep acct amr;", "[amr] there is no column `amr` (did you mean `amt`?)"),
        ("data t; set pay; keep q:;", "[q:] no column matches `q:`"),
        ("data t(keep=q:); set pay;", "[q:] no column matches `q:`"),
        ("data t(rename=(amt=ACCT)); set pay;", "[ACCT] two columns of WORK.PAY are named"),
        ("data t(partition=(acct) orderby=(mnth)); set pay;", "[mnth] there is no column `mnth`"),
        ("data t(partition=(acct) orderby=(ACCT)); set pay;", "[ACCT] column `acct` is listed twice"),
        ("data t(tag=x); set pay;", "[x] TAG= applies only to a table of a SASIOLA library"),
        ("data t; set pay(replace=yes);", "[replace=yes] REPLACE= and APPEND= belong on the table that is written"),
        ("data t; set pay; set text;", "[text] column `amt` is "),
        ("data t; set pay; run", "[run] this statement has no closing semicolon"),
        ("%let v=amr; summary month &v;", "[&v] there is no column `amr`"),
        ("summary acct;", "[acct] column `acct` is "),
        ("summary / groupby=(act);", "[act] there is no column `act`"),
        ("summary / partition;", "[partition] the table is not partitioned"),
        ("summary / stats=(n maen);", "[maen] MAEN is not a statistic of SUMMARY (did you mean MEAN?)"),
        ("fetch / orderby=amt desc=month;", "[month] DESCENDING= picks from the variables of ORDERBY="),
        ("promote t;", "[promote t;] the active table, WORK.PAY, is not a temporary table"),
        ("table pay(keep=amt);", "[pay] an active table in memory takes no data set option but TAG="),
        ("libname work 'x';", "[work] WORK cannot be assigned or cleared"),
        ("table pay; partition acct; summary / partition='C';", "[partition='C'] no partition has the key"),
    ] {
        assert_starts(&bench.fail(program), expected);
        assert_eq!(bench.names(), "WORK.PAY WORK.TEXT");
    }
}

#[test]
fn an_error_displays_its_line() {
    let (_, received) = Bench::new().attempt("table pay;\r\n  sumary amt;\r\n");
    let expected = "SUMARY is not a statement\n  test.sas:2: sumary amt;\n  help: did you mean SUMMARY?";
    assert_eq!(received.errors[0].to_string(), expected);
}

#[test]
fn a_damaged_or_missing_file_is_named() {
    let mut bench = Bench::new();
    let whole = std::fs::read(format!("{FLIGHTS}/month01.parquet")).unwrap();
    std::fs::write(bench.path("cut.parquet"), &whole[..whole.len() / 2]).unwrap();
    let error = bench.fail("data pay; set src.month01 out.cut; run;");
    assert!(error.starts_with("[out.cut]") && error.contains("cut.parquet is damaged"), "{error}");
    let error = bench.fail(r#"load "&out/cutt.parquet";"#);
    assert!(error.contains("cutt.parquet does not exist; did you mean"), "{error}");
    assert_starts(&bench.show("pay"), "acct month amt | A 2 30");
}

#[test]
fn a_run_stops_at_the_first_error_unless_told_not_to() {
    let mut bench = Bench::new();
    let program = "data a; set pay; data b; set nothing; data c; set pay; run;";
    bench.fail(program);
    assert_eq!((bench.names().as_str(), bench.session.open_step()), ("WORK.A WORK.PAY", None));
    bench.log();
    let (outcome, received) = bench.attempt(&format!("options nosyntaxcheck nonotes; {program}"));
    assert!(matches!(outcome, Outcome::Continued) && received.errors.len() == 1);
    assert_eq!((bench.names(), bench.log()), ("WORK.A WORK.C WORK.PAY".into(), vec![]));
}

#[test]
fn no_part_of_a_broken_step_runs() {
    let mut bench = Bench::new();
    bench.enter("table pay;");
    for program in [
        "data t; set pay; where amr > 9; run;",
        "data t; set pay; data /* a variable */ = ; run;",
        "data t; set pay; keep &undefined; run;",
        "data t; set pay; %let x = &undefined; run;",
        "data &undefined; set pay; run;",
        "data t; inptu x; datalines;\nit's\n;",
        "proc delete data=pay; where x; run;",
        "proc print data=pay; droptable pay; run;",
        "proc datasets nolist; run; droptable pay; quit;",
        "proc imstat data=&undefined; run; droptable; quit;",
        "proc imstat data=nothing; run; droptable; quit;",
        "proc imstat nothing; run; droptable; quit;",
        "%if 1/0 %then %do; numrows; droptable pay; %end;",
    ] {
        let received = bench.enter(program);
        assert!(!received.errors.is_empty() && received.results.is_empty(), "{program}");
        assert_eq!((bench.names().as_str(), bench.session.open_step()), ("WORK.PAY", None), "{program}");
    }
    assert_eq!(bench.enter("numrows;").results.len(), 1);
}

#[test]
fn of_labels_that_are_equally_near_the_first_is_suggested() {
    let labels = |mark: &str| String::from_iter(('b'..='z').rev().map(|letter| format!("{mark}step{letter}: ; ")));
    let step = Bench::new().fail(&format!("data t; goto stepa; {} run;", labels("")));
    assert!(step.ends_with("(did you mean `stepb`?)"), "{step}");
    let called = Bench::new().fail(&format!("%macro m; %let to = stepa; %goto &to; {} %mend; %m", labels("%")));
    assert!(called.ends_with("(did you mean STEPB?)"), "{called}");
}
