use super::Office;

#[test]
fn inner_joins_keep_the_order_of_the_left_table() {
    let mut office = Office::new();
    let expected = "Eve Oslo | Bob Rome | Ann Rome | Cy Oslo";
    office.check("select name, city from staff s, depts d where d.dept = s.dept", expected);
    office.check("select name, city from staff inner join depts on upcase(staff.dept) = upcase(depts.dept)", expected);
    office.check("select name, city from staff natural join depts", expected);
    office.check("select a.name, b.name from staff a, depts d, staff b where a.age = b.age and b.dept = d.dept and a.name < b.name", "Cy Eve");
    assert!(!office.logged("every pair"));
    office.check("select count(*) from staff cross join depts", "15");
    office.check("select name, month from staff, pay where amt between age - 1 and age", "Bob 2 | Ann 3 | Dan 2");
    assert!(office.logged("every pair"));
}

#[test]
fn missing_and_blank_keys_match_each_other() {
    let mut office = Office::new();
    office.0.table("other", "dept age v | . . 1 | ops 41 2");
    office
        .check("select name, v from staff s join other o on s.dept = o.dept and s.age = o.age", "Eve 2 | Dan 1 | Cy 2");
}

#[test]
fn outer_joins_come_in_the_order_of_their_keys() {
    let mut office = Office::new();
    office.check(
        "select name, city from staff s left join depts d on s.dept = d.dept",
        "Dan . | Bob Rome | Ann Rome | Eve Oslo | Cy Oslo",
    );
    office.check(
        "select name, city from staff s right outer join depts d on s.dept = d.dept",
        "Bob Rome | Ann Rome | . Kyiv | Eve Oslo | Cy Oslo",
    );
    office.check(
        "select coalesce(s.dept, d.dept), name from staff s full join depts d on s.dept = d.dept and age < 30",
        ". Dan | dev Bob | dev Ann | hr . | ops Eve | ops Cy | ops .",
    );
    office.check(
        "select * from (select dept, age from staff where age < 30) natural full join depts",
        ". . . | dev 25 Rome | hr . Kyiv | ops . Oslo",
    );
}

#[test]
fn on_decides_partners_and_where_decides_rows() {
    let mut office = Office::new();
    let from = "from depts d left join staff s on d.dept = s.dept";
    office.check(
        &format!("select city, name {from} and age > 30 and city ne 'Rome'"),
        "Rome . | Kyiv . | Oslo Eve | Oslo Cy",
    );
    office.check(&format!("select city {from} where name is missing"), "Kyiv");
    office.check(&format!("select city, coalesce(pay, -1) as p {from} where calculated p < 0"), "Kyiv -1 | Oslo -1");
    office.check(&format!("select city, count(name), count(*) {from} group by city"), "Kyiv 0 1 | Oslo 2 2 | Rome 2 2");
    office.check(
        "select city, name from depts d left join staff(obs=0) s on d.dept = s.dept",
        "Rome . | Kyiv . | Oslo .",
    );
}

#[test]
fn joins_nest_and_take_inline_views() {
    let mut office = Office::new();
    office.check(
        "select city, top.name, n from depts d
           left join ((select * from staff group by dept having age = min(age) and pay > .) top
             join (select dept, 1 + count(*) from staff group by dept) as sizes(dept, n) on top.dept = sizes.dept)
           on d.dept = top.dept order by city",
        "Kyiv . . | Oslo Eve 3 | Rome Ann 3",
    );
}

#[test]
fn long_decimals_compare_with_all_their_digits() {
    let mut office = Office::new();
    office.0.run(
        "proc fedsql; create table t as select n, cast(d as decimal(38, 9)) as d, cast(d as decimal(50, 12)) as e,
            cast(i as bigint) as i
        from (values (1, '9007199254740993', '9007199254740992'), (2, '9007199254740995', '9007199254740995'),
            (3, '-1234567890123.000000001', '-1234567890123'), (4, null, null), (5, '9007199254740995.5', null),
            (6, '0.1', '7')) v(n, d, i); quit;",
    );
    for (condition, expected) in [
        ("d = i", "2 | 4"),
        ("i > e", "3 | 6"),
        ("d between i and n * 1e16", "1 | 2 | 4 | 5"),
        ("d = 9007199254740992 or d = -1234567890123", ""),
        ("d in (9007199254740993, -1234567890123.000000001, .)", "1 | 3 | 4"),
        ("d = 9007199254740995.5 or d = 0.1", "5 | 6"),
        ("d = 1 / 10", "6"),
        ("case d when i then 1 else 0 end", "2 | 4"),
        ("d in (select i from t)", "2 | 4"),
        ("d > all (select i from t)", "5"),
        ("e = (select max(e) from t)", "5"),
    ] {
        office.check(&format!("select n from t where {condition}"), expected);
    }
    office.check("select d ne i from t", "1 | 0 | 1 | 0 | 1 | 1");
    office.check("select a.n, b.n from t a, t b where a.d = b.i", "2 2 | 4 4 | 4 5");
    office.check("select a.n, b.n from t a left join t b on a.d = b.e", "4 4 | 3 3 | 6 6 | 1 1 | 2 2 | 5 5");
    office.0.run("data mem.fact(keep=n i) mem.dim(keep=n d); set t; if n < 4; run; table mem.fact; schema dim(i=d);");
    let joined = office.variable("_templast_").to_owned();
    office.check(&format!("select dim_n from mem.{joined}"), ". | 2 | .");
}
