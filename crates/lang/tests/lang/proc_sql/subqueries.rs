use super::Office;

#[test]
fn plain_subqueries_give_a_value_a_list_or_a_truth() {
    let mut office = Office::new();
    office.check(
        "select name, pay - (select min(pay) from staff) from staff where age = (select max(age) from staff)",
        "Eve 250 | Cy .",
    );
    office.check("select name from staff where age = (select age from staff where 0)", "Dan");
    office.check("select city from depts where dept not in (select dept from staff)", "Kyiv");
    office.check(
        "select name from staff where age in (select amt from pay union select 41 from depts)",
        "Eve | Bob | Ann | Dan | Cy",
    );
    office.check("select count(*) from staff where exists (select * from depts where city = 'Bern')", "0");
}

#[test]
fn any_and_all_count_missing_as_lowest() {
    let mut office = Office::new();
    for (condition, names) in [
        ("age > all (select age from staff where dept = 'dev')", "Eve | Cy"),
        ("age <= any (select age from staff where dept = 'dev')", "Bob | Ann | Dan"),
        ("pay <= all (select pay from staff)", "Cy"),
        ("age = all (select age from staff where dept = 'ops')", "Eve | Cy"),
        (
            "age > all (select age from staff where 0) and not age ne some (select age from staff where 0) and pay < 60",
            "Dan | Cy",
        ),
        ("pay >= all (select pay from staff b where b.dept = a.dept)", "Eve | Ann | Dan"),
    ] {
        office.check(&format!("select name from staff a where {condition}"), names);
    }
}

#[test]
fn correlated_subqueries_run_for_each_row() {
    let mut office = Office::new();
    office.check(
        "select city, (select count(*) from staff where dept = d.dept), (select max(name) from staff s where s.dept = d.dept) from depts d",
        "Oslo 2 Eve | Rome 2 Bob | Kyiv 0 .",
    );
    office.check("select (select city from depts where dept = s.dept) from staff s", "Oslo | Rome | Rome | . | Oslo");
    office.check(
        "select city from depts d where not exists (select 1 from staff s where s.dept = d.dept and age < 30)",
        "Oslo | Kyiv",
    );
    office.check(
        "select (select sum(amt) from pay b where b.acct = a.acct and b.month <= a.month) from pay a",
        "40 | 30 | 10 | 5 | 60 | 5",
    );
    office.check("select city from depts d where 41 in (select distinct age from staff where dept = d.dept)", "Oslo");
    office.check(
        "select pay * 2 as p, (select count(*) from staff where pay > calculated p) from staff(obs=2)",
        "600 0 | 200 1",
    );
}

#[test]
fn correlation_reaches_through_levels_and_into_having() {
    let mut office = Office::new();
    office.check(
        "select city from depts d where exists
           (select * from pay where amt in (select age from staff where dept = d.dept))",
        "Rome",
    );
    office.check(
        "select dept from staff s group by dept having count(*) > (select count(*) from depts where dept = s.dept) + 0.5",
        ". | dev | ops",
    );
    office.check(
        "select (select name from staff where dept = d.dept having age = min(age) and pay > .) from depts d",
        "Eve | Ann | .",
    );
}

#[test]
fn the_log_tells_of_a_correlation_without_an_equality() {
    let mut office = Office::new();
    office.check("select (select count(*) from staff b where b.age <= a.age) from staff a", "5 | 3 | 2 | 1 | 5");
    assert!(office.logged("a correlated subquery without an equality"));
    office.check("select (select count(*) from staff b where b.age = a.age) from staff a", "2 | 1 | 1 | 1 | 2");
    assert!(!office.logged("without an equality"));
}

#[test]
fn an_uncorrelated_subquery_runs_once_however_many_pairs_a_join_tests() {
    let mut office = Office::new();
    office.0.run("data wide; k = 1; do x = 1 to 2050; output; end; run;");
    office.check(
        "select count(*) from wide a, wide b where a.k = b.k and a.x + b.x < (select count(*) from depts c, depts d)",
        "28",
    );
    assert_eq!(office.0.log().iter().filter(|line| line.contains("without an equality")).count(), 1);
}

#[test]
fn a_table_that_has_an_alias_in_a_subquery_leaves_its_name_to_the_outer_one() {
    let query = "select name from staff where pay = (select max(pay) from staff s where s.dept = staff.dept)";
    Office::new().check(query, "Eve | Ann | Dan");
}
