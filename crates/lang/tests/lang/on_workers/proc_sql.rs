//! PROC SQL under a coordinator that could hold no column of the table.

use super::{SMALL_COORDINATOR, same_under, with_big};

#[track_caller]
fn same_tables(queries: &[&str]) {
    let made = queries.iter().enumerate().map(|(number, query)| format!("create table r{number} as {query};\n"));
    same_under(SMALL_COORDINATOR, &format!("proc sql; {} quit;", made.collect::<String>()));
}

#[test]
fn summaries() {
    same_tables(&[
        "select count(*), nmiss(x), sum(x), std(x), median(x), max(many), count(distinct t) from big",
        "select few, t + 1 as u, mean(x), min(many), sum(distinct t), median(x) from big group by few, u
            having count(*) > 4153 order by 3",
        "select many, count(*), var(x), sum(x) from big group by many desc",
        "select id, x - mean(x) as gap from big group by few",
    ]);
}

#[test]
fn sorts_and_sets() {
    same_tables(&[
        "select id, x * 2 as y from big where t ne 3 order by few desc, t",
        "select distinct few, t from big",
        "select many from big union select few from big",
        "select id from big except all select t from small",
    ]);
}

#[test]
fn joins() {
    same_tables(&[
        "select id, w from big, small where big.t = small.t and id > w * 9",
        "select a.id, b.few from big a full join big(obs=140000) b on a.k = b.id",
        "select id, w from small right join big on big.t = small.t and w < id / 50000",
        "select w, id from small left join big on big.t = small.t",
    ]);
}

#[test]
fn joins_without_an_equality() {
    let program = "data bands; do low = 150000 to 0 by -5000; high = low + 5500; output; end; run; proc sql;
        create table r0 as select id, low from big(obs=140000), bands where id between low and high;
        create table r1 as select id, w from big(obs=140000) left join small(obs=2) s on id < s.t;
        create table r2 as select w, id from small(firstobs=14) s left join big on id < s.t - 13; quit;";
    same_under(SMALL_COORDINATOR, program);
}

#[test]
fn row_numbers() {
    same_tables(&["select monotonic() as n from big where mod(calculated n, 3) > 0"]);
}

#[test]
fn changes() {
    same_under(
        SMALL_COORDINATOR,
        "proc fedsql; create table r0 as select id, to_date(t) as day, few from big where id < 140000; quit;
        proc sql; create table r1(partition=(id)) (id num, few char(1)); insert into r1 select id, few from r0;
        update r1 set id = -id, few = 'x' where id > 3 and mod(id, 99) > 0; delete from r1 where mod(id, 7) = -2;
        create table r2 as select day from r0 union all select t from small;
        update r0 set day = day + 1; update r0 set day = 0.5 where id = 139990;
        alter table r0 modify few char(1) add note char(2) drop id; quit;",
    );
}

#[test]
fn long_decimals_meet_integers_by_their_digits() {
    let program = "proc fedsql; create table a as select cast(n as decimal(38, 9)) as d, n + 1 / m as i from
        (select cast(id as bigint) * 4 + 9007199254740992 as n, cast(id as int) % 99 + 1 as m from big where id < 140000);
        quit; proc sql; create table r0 as select count(*) from a, a b where a.d = b.i and a.d <= a.i; quit;";
    same_under(SMALL_COORDINATOR, program);
}

#[test]
fn a_long_decimal_meets_its_nearest_double_and_random_numbers_come_in_order() {
    let program = "proc fedsql;
        create table a as select cast(cast(id as bigint) * 2 + 9007199254740993 as decimal(38, 2)) as n from big;
        create table b as select id * 2 + 9007199254740992 as n from big; quit;
        proc sql; select count(*) from a, b where a.n = b.n;
        select sum(id) from big where ranuni(5) < 0.9 and t ne 1; quit;";
    same_under(1 << 30, program);
}

#[test]
fn subqueries() {
    same_tables(&[
        "select id from big where k * 3 in (select id from big where t ne 1) or t not in (select t from small)",
        "select id, (select max(w) from small where small.t = big.t) as w from big where x > (select mean(x) / 9 from big)",
        "select t from small where exists (select * from big where big.t = small.t) and t in (select id from big)",
    ]);
}

#[test]
fn correlated_subqueries() {
    same_tables(&[
        "select id from big where id < (select mean(id) / 99 from big b where b.t = big.t)",
        "select (select count(*) + max(0, sum(w)) from small where small.t = a.id) from big(obs=140000) a",
        "select id from big(obs=140000) a where not exists (select * from small where small.t = a.id)",
    ]);
}

#[test]
fn failures_come_within_the_budget() {
    let (_cluster, [_alone, mut bench]) = with_big(SMALL_COORDINATOR);
    let error = bench.fail("proc sql; create table r as select a.id from big a, big b where a.id < b.t; quit;");
    assert!(error.contains("not enough memory"), "{error}");
    let error = bench.fail("proc sql; select (select w from small where small.t = big.id) from big; quit;");
    assert!(error.contains("this subquery gives more than one row"), "{error}");
}
