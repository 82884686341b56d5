use super::{TABLES, assert_moves_no_rows, with_tables};
use crate::harness::{Bench, assert_starts};
use crate::nodes::{Cluster, same_on_nodes};

const BY_PARTITION: &str = "data mem.last(partition=(k) keep=k debt replace=yes); set mem.t; by k; retain debt;
    if first.k then debt = 0; debt = max(0, debt * 1.01 + x - 4); if last.k then output; run;";

#[test]
fn steps_by_rows_and_by_partition() {
    same_on_nodes(&format!(
        "{TABLES} {BY_PARTITION}
        proc format; value size low-3 = 'small' other = 'large'; run; options missing='?';
        data a b(keep=n z); set mem.t end=done nobs=all; n = _n_ + done / all; z = 1 / x; w = put(x, size.) || put(z, 4.1);
          r = sqrt(2 - id / 60000); if x > 4 then output a; else output b; run;
        data mem.both(partition=(k) orderby=(id)); merge mem.t(in=own) mem.last; by k; if own and debt > 9; run;
        data mem.both(append=yes); set mem.t(where=(1 / x > 0.9 and id < 9000)); debt = -1; run;
        data sorted; set mem.t; by k; where s ne 's1'; if first.k then n = 0; n + 1; run;
        data firsts; set sorted; by k; if first.k then t = 0; t + x; if last.k; run;
        data mem.few(partition=(k)); set mem.t; by k; if k < 20 and last.k; run;
        data none(partition=(k)); set mem.t; by k; if k < 0; run;"
    ));
}

#[test]
fn steps_in_order() {
    same_on_nodes(&format!(
        "{TABLES}
        data total; set mem.t; where ranuni(7) < 0.5; t + x; before = lag(s); run;
        data _null_; set mem.t; by k; file print; if first.k and k < 3 then put k= id=; run;
        data named; if _n_ = 1 then do; declare hash h(dataset: 'pay'); h.definekey('amt'); h.definedata('acct');
          h.definedone(); end; length acct $ 1; set plain; amt = k; if h.find() = 0; run;"
    ));
}

#[test]
fn steps_over_files() {
    same_on_nodes(&format!(
        r#"{TABLES} data out.p; set plain; y = x / 3; run;
        data twice; set out.p(where=(x > 2)); y = 2 * y; run;
        load "&out/p.parquet" as back; data mem.m(partition=(k)); merge mem.t(keep=k) "&flights"(obs=0 keep=origin); run;"#
    ));
}

#[test]
fn an_assigned_number_has_one_type_on_all_nodes() {
    // Only the last rows show that `big` needs integers, and that `day` is no longer a date.
    same_on_nodes(&format!(
        r#"{TABLES}
        data out.d; set plain; big = 9007199254740993001; day = id; format day date9.; run; load "&out/d.parquet" as d;
        data t; set d; if id < 139990 then big = id + 1; else day = day + 0.5; run;
        data u; set d; if id < 9 then big = 7; day = day + 1; run;"#
    ));
}

#[test]
fn the_first_failure_is_the_one_that_shows() {
    let programs = [
        "data u; set plain; array a[3] _temporary_;\n y = a[1 + 3 * (id in (70000, 139000))]; run;",
        "data u; set plain; if id = 139000 then abort; run;",
        "data u; set plain; by s; run;",
        "data u; set plain; where prxmatch('/(/', s); run;",
        "data u; set plain; if id = 1 then y = 9007199254740993001; else if id > 139000 then y = 0.5; run;",
    ];
    let mut alone = Bench::new();
    alone.run(TABLES);
    let (_cluster, mut bench) = with_tables(3);
    for program in programs {
        assert_eq!(bench.fail(program), alone.fail(program));
    }
    assert_eq!(bench.names(), alone.names());
}

#[test]
fn work_by_partition_moves_no_rows() {
    for workers in [2, 3] {
        let (cluster, mut bench) = with_tables(workers);
        let calls = cluster.calls();
        assert_moves_no_rows(&cluster, &mut bench, BY_PARTITION);
        assert_eq!(cluster.calls() - calls, 1);
        let log = bench.log();
        assert_eq!(log[0], "Note: The DATA step runs in parallel by partition.");
        assert_eq!(log[1], format!("Note: It runs on {workers} workers."));
        assert!(bench.session.table("mem.last").unwrap().is_spread());
        for program in [
            "data mem.a(partition=(k) orderby=(id)); merge mem.t mem.last; by k; y = x / (1 + debt); run;",
            "data mem.b(partition=(k) orderby=(id)); set mem.t; where x > 2; y = cats(s, x); run;",
            "data c; set plain; y = x + _n_; run;",
        ] {
            assert_moves_no_rows(&cluster, &mut bench, program);
        }
    }
}

#[test]
fn a_step_in_order_passes_through_a_small_coordinator() {
    let cluster = Cluster::new(2);
    let mut bench = cluster.session_within(48 << 20);
    bench.run("data big; array v[7]; do id = 1 to 1200000; v1 = id; output; end; run;");
    bench.log();
    bench.run("data total; set big; by id; t + v1; run;");
    let log = bench.log();
    assert_starts(&log[0], "Note: The DATA step runs in order, because");
    assert_eq!(log[1], "Note: Its rows stream through the coordinator.");
    assert_eq!(bench.print("data _null_; set total(firstobs=1200000); file print; put t; run;"), "720000600000");
}
