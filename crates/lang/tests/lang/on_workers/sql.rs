use super::{SMALL_COORDINATOR, TABLES, assert_moves_no_rows, same_under, with_tables};
use crate::harness::Bench;
use crate::nodes::same_on_nodes;

const LAST: &str = "data mem.last(partition=(k) keep=k x); set mem.t; by k; if last.k; run;";

const FLOWS: [&str; 5] = [
    "select id, x * 2 as y, put(x, '4.1') as shown from mem.t where s <> 's1' and now() is not null",
    "select k, count(*) as n, max(s) as top from mem.t group by k",
    "select id, sum(x) over (partition by k order by id) as running from mem.t",
    "select t.id, l.x from mem.t t join mem.last l on t.k = l.k where t.x > l.x",
    "select * from mem.t",
];

#[test]
fn flows_give_the_tables_of_one_process() {
    let made = FLOWS.iter().enumerate().map(|(number, query)| format!("create table r{number} as {query};"));
    same_on_nodes(&format!(
        "{TABLES} {LAST} proc fedsql; {} create table none as select id from mem.t where x > 99; quit;",
        made.collect::<String>()
    ));
}

#[test]
fn other_queries_give_the_rows_of_one_process() {
    same_on_nodes(&format!(
        "{TABLES} {LAST} proc fedsql;
        select s, count(*), sum(x), min(id), count(distinct k), median(x) from mem.t group by s order by s;
        select count(*), max(x) from plain where id > 139990;
        select count(*), max(x) from plain where x > 99;
        select id, x from mem.t order by x desc, id limit 4;
        select x from mem.t where x = 3 limit 3;
        select * from mem.t where k = 12 order by id limit 2;
        select n, count(*) from (select k, count(*) as n from mem.t group by k) g group by n order by n;
        select count(*) from mem.t where x > (select avg(x) from plain);
        select acct, count(*) from plain join pay on plain.k = pay.amt group by acct order by acct;
        select id from plain where id < 3 union all select id from mem.t where id = 9 order by id;
        options obs=70000; select s, sum(x) from plain where x > 1 group by s order by s; options obs=max; quit;
        proc sql; create table p as select id, x / 2 as half from mem.t where s = 's2';
        select s, sum(x) from mem.t group by s; quit;"
    ));
}

#[test]
fn flows_and_aggregates_move_no_rows() {
    let (cluster, mut bench) = with_tables(3);
    bench.run(LAST);
    for (number, query) in FLOWS.iter().enumerate() {
        assert_moves_no_rows(&cluster, &mut bench, &format!("proc fedsql; create table r{number} as {query}; quit;"));
    }
    for query in ["select s, avg(x) from mem.t where id > 9 group by s", "select * from plain order by x, id limit 5"] {
        let moved = cluster.moved();
        bench.run(&format!("proc fedsql; {query}; quit;"));
        assert!(cluster.moved() - moved < super::NO_ROWS, "{query}");
    }
}

#[test]
fn joins_windows_groups_and_sorts_need_only_a_small_coordinator() {
    let queries = [
        "select many as a, count(*) as b from big group by many",
        "select a.id as a, b.t as b from big a left join big b on a.k = b.id and b.t > 3",
        "select id as a, cast(w * 3 as int) as b from big join small on big.t = small.t",
        "select id as a, row_number() over (partition by k order by id) as b from big",
        "select id as a, t as b from big where k * 3 in (select id from big)",
        "select id as a, t as b from big union select k, 1 from big",
    ];
    let check = |(number, query): (usize, &&str)| {
        format!(
            "create table q{number} as {query};
            select count(*), max(a), sum(b), sum(length(cast(a as varchar)) * b) from q{number};"
        )
    };
    let checks: String = queries.iter().enumerate().map(check).collect();
    let sort = "create table r0 as select id, x, few from big order by few desc, id;";
    // A merge holds a few batches of each worker.
    same_under(2 * SMALL_COORDINATOR, &format!("proc fedsql; {checks} {sort} quit;"));
}

#[test]
fn subqueries_and_joins_without_an_equality_need_only_a_small_coordinator() {
    let froms = [
        "big where id > (select avg(k) from big where t > (select min(t) from small))",
        "big where k not in (select t from small)",
        "big left join (select w from small where t < 4) s on big.t between w and w + 0.2",
        "big, (select t from small where t = 2) s",
    ];
    // Had the rows streamed through the coordinator, it would have to hold their groups.
    let query = |from| format!("select count(*), sum(n) from (select big.id, count(*) as n from {from} group by 1);");
    same_under(SMALL_COORDINATOR, &format!("proc fedsql; {} quit;", froms.map(query).concat()));
}

#[test]
fn a_fault_on_a_worker_is_the_querys_own() {
    let (mut alone, (_cluster, mut bench)) = (Bench::new(), with_tables(2));
    alone.run(TABLES);
    for query in ["select 1 / cast(x as int) from mem.t", "select id from mem.t where x > (select x from plain)"] {
        let program = format!("proc fedsql; {query}; quit;");
        assert_eq!(bench.fail(&program), alone.fail(&program));
    }
}

#[test]
fn a_query_that_the_workers_cannot_run_says_so() {
    let (_cluster, mut bench) = with_tables(2);
    bench.run(
        r#"%let own = %sysfunc(pathname(work))/own;
        data few; s = 's1'; run; table few; save path="&own"; libname tmp "&own";"#,
    );
    bench.run("proc fedsql; select n from (select s, count(*) as n from mem.t group by s) g join tmp.few f on g.s = f.s; quit;");
    let log = bench.log();
    assert!(
        log.iter().any(|line| line.ends_with("themselves, so the whole query runs on the coordinator.")),
        "{log:?}"
    );
}
