//! Tables on workers: loading, appending, sorting, fetching, and the loss of a worker.

use crate::harness::{Bench, assert_starts};
use crate::nodes::{Cluster, assert_same_table, same_on_nodes};

/// 140,000 rows, made in order, with ties, missing values, and text with few and with many values.
const BIG: &str = "data big; length few $ 4 many $ 24; do id = 1 to 140000;
    k = mod(id * 7919, 5003); t = mod(id, 13); x = id / 7; if mod(id, 11) = 0 then x = .a;
    few = cats('f', floor(id / 999)); many = cats('a long text, number ', mod(id * 31, 70001)); output; end; run;";

fn big() -> (Cluster, Bench) {
    let cluster = Cluster::new(3);
    let mut bench = cluster.session();
    bench.run(&format!(
        r#"{BIG} data out.big; set big; run; proc delete data=big; run;
        load "&out/big.parquet" as t partition=(k) orderby=(t);"#
    ));
    bench.log();
    (cluster, bench)
}

#[test]
fn loads_have_the_buckets_of_one_process() {
    same_on_nodes(&format!(
        r#"{BIG} load "&flights" as f partition=(tailnum) orderby=(departs); load "&flights" as plain;
        data mem.t(partition=(k) orderby=(descending t)); set big; run;
        data mem.few(partition=(few)); set big(keep=few many where=(few ne 'f7')) pay; run;
        data some; set mem.t(firstobs=60000 obs=130000); run;
        table mem.t; save path="&out"; partition many / orderby=(x); load "&out/t.parquet" as back;"#
    ));
}

#[test]
fn appends_have_the_buckets_of_one_process() {
    same_on_nodes(&format!(
        "{BIG} data mem.t(partition=(k) orderby=(t)) mem.merged(partition=(k) orderby=(t)) plain; set big; run;
        %macro more(to, rows); data &to(append=yes); set big(obs=&rows); few = 'new'; run; %mend;
        %more(mem.t, 5) %more(mem.t, 3000) %more(mem.t, 2000) %more(mem.t, 1)
        %more(mem.merged, 9000) %more(mem.merged, 70000) %more(mem.merged, 9)
        %more(plain, 5) %more(plain, 9000) %more(plain, 70000) %more(plain, 1)
        table mem.t; partitioninfo; fetch / from=70000 to=70003;"
    ));
}

#[test]
fn sorts_and_fetches_are_those_of_one_process() {
    same_on_nodes(&format!(
        "{BIG} proc sort data=big out=s; by descending t few; run;
        proc sort data=big out=firsts dupout=others nodupkey; by many; run;
        data mem.t(partition=(k) orderby=(t)); set big; run; table mem.t;
        fetch / orderby=(t) to=5; fetch id x / orderby=(x few) from=135000 to=135004; fetch / from=139999;"
    ));
}

#[test]
fn a_formatted_key_is_that_of_one_process() {
    same_on_nodes(&format!(
        "{BIG} proc format; value band low-99 = 'few' 100-2999 = 'some' other = 'many'; run;
        data mem.t(partition=(k)); set big; format k band.; run;
        data mem.t(append=yes); set big(obs=50); run; table mem.t; partitioninfo;"
    ));
}

#[test]
fn workers_read_files_themselves_and_keep_a_saved_layout() {
    let (cluster, mut bench) = big();
    let bytes = bench.session.table("t").unwrap().bytes() as u64;
    assert!(cluster.used().iter().all(|&used| used > 0));
    bench.run(r#"save path="&out";"#);

    let (moved, fetched) = (cluster.moved(), cluster.fetched());
    bench.run(r#"load "&out/t.parquet" as back;"#);
    assert_eq!(cluster.fetched(), fetched);
    assert!(bench.log().iter().all(|line| !line.contains("afresh")));
    assert!(cluster.moved() - moved < bytes);
    assert!(bench.session.context().budget().used() < 1 << 16);
}

#[test]
fn a_fetch_moves_few_rows() {
    let (cluster, mut bench) = big();
    let moved = cluster.moved();
    let printed = bench.run("fetch id / to=2 orderby=(id); fetch id many / from=100000 to=100003;");
    assert_eq!(printed[0], "id | 1.0 | 2.0");
    assert!(cluster.moved() - moved < 20_000, "{}", cluster.moved() - moved);
}

#[test]
fn dropped_and_failed_tables_free_the_workers() {
    let (cluster, mut bench) = big();
    bench.run("data mem.u(partition=(id)); set t; run; droptable t; droptable mem.u;");
    assert_eq!(cluster.used(), [0, 0, 0]);

    let small = Cluster::limited(2, 3 << 20);
    let mut short = small.session();
    let error = short.fail(&format!(r#"load "{}" as t partition=(k);"#, bench.path("big.parquet").display()));
    assert!(error.contains("worker worker-") && error.contains("not enough memory"), "{error}");
    assert_eq!(short.names(), "WORK.PAY");
    // A worker that was cancelled lets go in its own time.
    while small.used() != [0, 0] {
        std::thread::yield_now();
    }
}

#[test]
fn an_unchanged_table_is_rebuilt_on_the_survivors() {
    let (cluster, mut bench) = big();
    let ctx = bench.session.context().clone();
    let mut alone = Bench::new();
    alone.run(&format!(r#"load "{}" as t partition=(k) orderby=(t);"#, bench.path("big.parquet").display()));
    cluster.transport.kill(1);
    assert_eq!(bench.run("numrows;"), ["_Rows_ | 140000"]);
    assert_starts(&bench.log()[0], "Note: Worker worker-2 was lost, so WORK.T was rebuilt from ");
    assert_same_table(&ctx, &bench.session.table("t").unwrap(), &alone.session.table("t").unwrap(), "after a loss");

    for bench in [&mut bench, &mut alone] {
        bench.run(r#"data t(append=yes); set t(obs=7); run; save path="&out";"#);
    }
    cluster.transport.restart(0).unwrap();
    bench.run("numrows;");
    assert_same_table(&ctx, &bench.session.table("t").unwrap(), &alone.session.table("t").unwrap(), "after a restart");
}

#[test]
fn a_saved_table_is_rebuilt_from_whichever_files_are_left() {
    for (deleted, left) in [("t.parquet", "big.parquet"), ("big.parquet", "t.parquet")] {
        let (cluster, mut bench) = big();
        bench.run(r#"save path="&out";"#);
        bench.log();
        std::fs::remove_file(bench.path(deleted)).unwrap();
        cluster.transport.kill(1);
        assert_eq!(bench.run("numrows;"), ["_Rows_ | 140000"]);
        let note = bench.log().remove(0);
        assert!(note.contains("was rebuilt from") && note.ends_with(&format!("/{left}.")), "{note}");
    }
}

#[test]
fn any_other_table_is_lost_but_can_be_replaced() {
    let (cluster, mut bench) = big();
    bench.run("data changed(partition=(t)); set t; run; data out.big; x = 1; run;");
    cluster.transport.kill(0);
    let error = bench.fail("proc print data=changed(obs=1); run;");
    let reason = "it was not loaded or saved as it is now, or has marked rows";
    assert!(error.ends_with(&format!("table WORK.CHANGED is lost with worker worker-1: {reason}")), "{error}");
    let error = bench.fail("proc print data=t(obs=1); run;");
    assert!(error.contains("is lost with worker worker-1: it cannot be rebuilt") && error.contains("other files"));

    bench.run("data changed; x = 1; run; proc delete data=t; run;");
    assert_eq!(bench.show("changed"), "x | 1.0");
    assert_eq!(bench.names(), "WORK.CHANGED WORK.PAY");
}

#[test]
fn every_listing_warns_of_a_lost_table() {
    let (cluster, mut bench) = big();
    bench.run("cas s; libname c cas; data c.made(partition=(t)); set t; run;");
    cluster.transport.kill(0);
    for listing in [
        "table; tableinfo;",
        "proc cas; table.tableInfo; quit;",
        "data _null_; set sashelp.vtable; run;",
        "proc datasets lib=c; quit;",
    ] {
        bench.log();
        bench.run(listing);
        let warnings = Vec::from_iter(bench.log().into_iter().filter(|line| line.starts_with("Warning")));
        assert!(matches!(&warnings[..], [only] if only.contains("MADE is lost")), "{listing} {warnings:?}");
    }
}

#[test]
fn reports_tell_where_the_rows_are() {
    let (_cluster, mut bench) = big();
    let table = bench.session.table("t").unwrap();
    let partitions = table.partitions_by_owner(bench.session.context()).unwrap();
    assert_eq!((partitions.iter().sum::<usize>(), table.holdings().len()), (5003, 3));
    let rows = table.holdings().into_iter().zip(partitions).zip(1..);
    let rows = Vec::from_iter(rows.map(|((holding, count), node)| format!("{node} {count} {} 0", holding.rows)));
    let printed = bench.run("distributioninfo; serverinfo;");
    assert_eq!(printed[0], format!("Node Partitions Records Marked | {}", rows.join(" | ")));
    assert!(printed[1].contains("Nodes 4") && printed[1].contains("Node 3 Address worker-3 | Node 3 Threads 1"));
}

#[test]
fn a_temporary_file_is_read_by_the_coordinator() {
    let cluster = Cluster::new(2);
    let mut bench = cluster.session();
    bench.run(r#"%let own = %sysfunc(pathname(work))/own; table pay; save path="&own"; libname tmp "&own";"#);
    let fetched = cluster.fetched();
    bench.run("data copy; set tmp.pay; run;");
    assert!(cluster.fetched() > fetched);
    assert_eq!(bench.show("copy"), bench.show("pay"));
}
