//! PROC FEDSQL, and its statements outside any step.

#[cfg(not(feature = "sql"))]
#[test]
fn a_build_without_sql_says_how_to_get_it() {
    let error = crate::harness::Bench::new().fail("proc fedsql; select * from pay; quit;");
    crate::harness::assert_starts(
        &error,
        "[select * from pay] this build of maser has no SQL (build it with the `sql` feature",
    );
}

#[cfg(feature = "sql")]
mod with_sql {
    use crate::harness::{Bench, assert_starts};

    #[test]
    fn queries_run_in_the_procedure_and_outside_it() {
        let mut bench = Bench::new();
        let query = "select Acct, sum(amt) as Total from pay where month ^= &skip group by acct order by 1;";
        let results = bench
            .run(&format!("%let skip = 3; {query} proc fedsql; {query} run; ({}); quit;", &query[..query.len() - 1]));
        assert_eq!(results, ["acct Total | A 40 | B 5"; 3]);
        assert!(
            bench.run(&format!("proc fedsql noprint; {query} proc fedsql noexec; drop table pay; quit;")).is_empty()
        );
        assert_eq!(bench.names(), "WORK.PAY");
    }

    #[test]
    fn quotes_and_comments_are_those_of_standard_sql() {
        let program =
            "-- it's first; \n select \"AMT\", 'it''s; 5%' as \"a b\" -- don't; \n from pay where amt /* ; */ = 5;";
        assert_eq!(Bench::new().run(program), ["amt a b | 5 it's; 5%"]);
        assert_eq!(Bench::new().run("%let n = -2; select 1-&n as x;"), ["x | 3"]);
        assert!(maser_lang::is_complete(program));
    }

    #[test]
    fn file_libraries_are_read_and_written() {
        let mut bench = Bench::new();
        bench.run("create table out.origins as select origin, count(*) as n from src.month01 group by origin;");
        assert_eq!(bench.run("select * from out.origins order by n limit 1;"), ["origin n | LGA 7950"]);
        assert_eq!(bench.files(), "origins.parquet");
        bench.run("drop table out.origins;");
        assert_eq!(bench.files(), "");
        assert_starts(
            &bench.fail("drop table src.month01;"),
            "[src.month01] the library SRC was assigned with ACCESS=READONLY",
        );
    }

    #[test]
    fn a_table_is_replaced_only_when_asked_and_never_by_a_failure() {
        let mut bench = Bench::new();
        assert_starts(&bench.fail("create table pay as select 1 as a;"), "[pay] the table WORK.PAY already exists");
        bench.fail("create or replace table pay as select amt / (month - 3) as a from pay;");
        bench.run("proc fedsql; create table pay {options replace=true replication=0} as select amt from pay where amt > 25; quit;");
        assert_eq!(bench.show("pay"), "amt | 30");
        assert_starts(&bench.fail("drop table pay, absent;"), "[absent] table WORK.ABSENT does not exist");
        bench.run("drop table if exists absent, pay; drop table pay force;");
        assert_eq!(bench.names(), "");
    }

    #[test]
    fn a_new_table_takes_a_layout_and_keeps_attributes() {
        let mut bench = Bench::new();
        bench.run("data t; set pay; format amt 8.2; label amt='Paid'; run;");
        bench.run("create table mem.u(partition=(acct) orderby=(month)) as select acct, month, amt as paid, amt / 2 as half from t;");
        let table = bench.session.table("mem.u").unwrap();
        let attributes = |at: usize| (table.columns()[at].format.as_deref(), table.columns()[at].label.as_deref());
        assert_eq!([attributes(2), attributes(3)], [(Some("8.2"), Some("Paid")), (None, None)]);
        assert_eq!(table.layout().key, ["acct"]);
    }

    #[test]
    fn a_formatted_key_merges_nothing() {
        let mut bench = Bench::new();
        bench.run("data mem.t(partition=(x)); format x 3.; do x = 1.1, 1.2, 2; output; end; run;");
        assert_eq!(bench.run("select x from mem.t group by x order by x;"), ["x | 1.1 | 1.2 | 2.0"]);
        assert_eq!(bench.run("select count(*) as n from mem.t a join mem.t b using (x) where a.x = 1.2;"), ["n | 1"]);
    }

    #[test]
    fn sessref_means_the_tables_of_a_cas_session() {
        let mut bench = Bench::new();
        bench.run("cas mine; libname c cas sessref=mine; data c.pay; set pay(obs=2); run;");
        bench.run("proc fedsql sessref=mine; create table casuser.n {options replace=true} as select count(*) as n from pay; quit;");
        assert_eq!(bench.show("c.n"), "n | 2");
        bench.run("cas other; libname o cas sessref=other; data o.pay; set pay(obs=1); run;");
        for (session, expected) in [("mine", "n | 2"), ("other", "n | 1")] {
            let program = format!("proc fedsql sessref={session}; select count(*) as n from casuser.pay; quit;");
            assert_eq!(bench.run(&program), [expected]);
        }
    }

    #[test]
    fn the_functions_and_formats_of_the_data_step_are_there() {
        let mut bench = Bench::new();
        bench.run("proc format; value $who 'A' = 'Ann'; run;");
        let query = "select put(acct, $who.) as who, put(date '2024-02-29', date9.) as d, year(timestamp '2024-02-29 10:00:00') as y, \
            lowcase(acct) as l, to_date(intnx('month', mdy(month, 15, 2024), 1)) as next, std(amt) as s from pay \
            where acct = 'A' and month = 1 group by acct, month;";
        assert_eq!(bench.run(query), ["who d y l next s | Ann 29FEB2024 2024.0 a 2024-02-01 ."]);
        assert!(bench.fail("select nmiss(amt) from pay;").contains("is not a function of groups"));
        assert!(bench.fail("select upcase(amt) from pay;").contains("argument 1 of UPCASE must be text"));
    }

    #[test]
    fn datepart_and_round_take_what_sas_programs_give_them() {
        let mut bench = Bench::new();
        let query = "select datepart(timestamp '2024-01-31 23:59:59.999999999') as a, datepart(2022278400.5) as b, \
            datepart(-1) as c, round(2.347, 0.05) as x, round(2.347, 2) as y, round_to(1250, 100) as z;";
        assert_eq!(bench.run(query), ["a b c x y z | 2024-01-31 2024-01-31 1959-12-31 2.35 2.35 1300.0"]);
        assert!(bench.fail("select round(2.5, amt / 3.0) from pay;").contains("round_to(x, unit)"));
        assert!(bench.fail("select datepart('year', current_date);").contains("date_part('year', t)"));
    }

    #[test]
    fn a_sas_date_in_place_of_a_date_is_told_of_to_date() {
        let mut bench = Bench::new();
        bench.run("data t; d = '31jan2024'd; run;");
        for value in [
            "extract(year from d)",
            "date_trunc('month', d)",
            "d + interval '1 day'",
            "coalesce(d, current_date)",
            "d < current_date",
            "now() > 5",
            "current_date between d and d",
        ] {
            assert!(bench.fail(&format!("select {value} from t;")).contains("TO_DATE makes a date"), "{value}");
        }
        assert_eq!(bench.run("select extract(year from to_date(d)) as y from t;"), ["y | 2024"]);
    }

    #[test]
    fn errors_point_at_their_cause() {
        let mut bench = Bench::new();
        assert_eq!(bench.fail("select acct, amnt from pay;"), "[amnt] there is no column `amnt` (did you mean `amt`?)");
        assert_eq!(bench.fail("select mix(amt) from pay;"), "[mix] Invalid function 'mix'. (did you mean `max`?)");
        assert_eq!(bench.fail("select qwertyuiop(amt) from pay;"), "[qwertyuiop] Invalid function 'qwertyuiop'.");
        assert!(bench.fail(r#"select * from pay where acct = "A";"#).ends_with("and single quotes text)"));
        assert_starts(&bench.fail("select * from pay join pya using (acct);"), "[pya] table WORK.PYA does not exist");
        assert_starts(&bench.fail("select * from pay where (amt > 1 order by 1;"), "[order] expected ), found order");
        assert_starts(
            &bench.fail("proc fedsql; insert into pay values (1);"),
            "[insert] the INSERT statement of PROC FEDSQL is not",
        );
        assert_starts(
            &bench.fail("create external table t location 'x';"),
            "[external] SQL reaches files only through libraries",
        );
    }

    #[test]
    fn the_procedure_stays_open_after_an_error() {
        let mut bench = Bench::new();
        assert_eq!(bench.enter("proc fedsql; selct 1;").errors.len(), 1);
        assert_eq!(bench.enter("select nothing from pay;").errors.len(), 1);
        let received = bench.enter("select 1 as one;");
        assert_eq!((bench.printed(&received), bench.session.open_step()), (vec!["one | 1".to_owned()], Some("fedsql")));
    }

    #[test]
    fn not_in_knows_of_nulls_and_of_no_rows() {
        let mut bench = Bench::new();
        bench.run("data a; do t = 1, 2, .; output; end; run;");
        for (listed, count) in [("t = 2", 1), ("t = 2 or t is null", 0), ("t > 2", 3), ("t is null limit 1", 0)] {
            let query = format!("select count(*) as n from a where t not in (select t from a where {listed})");
            assert_eq!(bench.run(&format!("proc fedsql; {query}; quit;")), [format!("n | {count}")], "{listed}");
        }
    }
}
