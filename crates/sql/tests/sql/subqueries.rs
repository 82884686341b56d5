//! Subqueries with nulls, duplicates and no rows.

use crate::nulls::{sorted, tables};

/// Tests on the rows of `a`, each with its answers in the order of `id`: true, false or unknown.
const TESTS: [(&str, &str); 17] = [
    ("x in (select x from b)", "T?T??T"),
    ("x not in ((select x from b where x > 1))", "TTF??T"),
    ("x not in (select x from b where id > 9)", "TTTTTT"),
    ("9 not in (select x from b)", "??????"),
    ("nullif(id, 2) not in (select id + 2 from b)", "T?FFFF"),
    ("x not in (select x from b where b.k = a.k)", "F?T?TT"),
    ("x in (select k + 1 as k from b where b.k = a.k)", "FFF?FF"),
    ("x > any (select x from b where b.k = a.k)", "?TF?FF"),
    ("x < all (select x from b where b.k >= a.k)", "FFT??T"),
    ("x >= all (select x from a where x > 0)", "FTF??F"),
    ("0 in (select count(*) from b where b.k = a.k)", "FFFFTT"),
    ("2 in (select count(*) over () from b where b.k = a.k)", "TTTTFF"),
    ("id in (select id from b where b.k = a.k order by id desc limit 1)", "FTFTFF"),
    ("exists (select max(x) from b where b.k = a.k)", "TTTTTT"),
    ("exists (select 1 from b where b.k = a.k having count(x) < 2)", "TTFFTT"),
    ("exists (select 1 from b where b.x = a.k limit 1 offset 1)", "FFFFTF"),
    ("exists (select 1 from b where b.k = a.k and b.x not in (select x from a c where c.k = b.k))", "FFFFFF"),
];

#[test]
fn a_test_has_the_same_three_values_wherever_it_stands() {
    let tables = tables();
    for (test, answers) in TESTS {
        for (query, wanted) in [
            ("select id from a where TEST", "T"),
            ("select id from a where not (TEST)", "F"),
            ("select id from a where TEST or id > 9", "T"),
            ("select id from a where not (TEST) or id > 9", "F"),
            ("select id from a where (TEST) is null", "?"),
            ("select id from a where coalesce(TEST, true)", "T?"),
            ("select id from (select id, case when not (TEST) then 0 else 1 end as n from a) where n = 1", "T?"),
            ("select id from a group by id, k, x having (TEST) is not true", "F?"),
            ("select id from a left join (select 1 as one) on not (TEST) where one is null", "T?"),
        ] {
            let ids = (1..).zip(answers.chars()).filter(|&(_, answer)| wanted.contains(answer));
            let ids: Vec<String> = ids.map(|(id, _): (u8, _)| id.to_string()).collect();
            let query = query.replace("TEST", test);
            assert_eq!(sorted(&tables, &query), ids.join(" "), "{query}");
        }
    }
}

#[test]
fn a_scalar_subquery_is_null_only_without_a_row() {
    let tables = tables();
    for (value, expected) in [
        ("(select count(x) + 1 from b where b.k = a.k)", "2 2 3 3 1 1"),
        ("(select count(*) from b where b.k = a.k having count(x) < 2)", "2 2 null null 0 0"),
        ("(select coalesce(max(x), a.id) from b where b.k = a.k)", "1 1 3 3 5 6"),
        ("(select count(*) from b where b.k = a.k limit 0)", "null null null null null null"),
        ("(select id from b where b.k = a.k order by x, id limit 1)", "2 2 3 3 null null"),
        ("(select 7 from b where b.id = a.x + 4)", "7 null 7 null null 7"),
        ("(select max(k) from b having max(k) > a.id)", "4 4 4 null null null"),
        ("coalesce((select 1 from b where id > 9), 0)", "0 0 0 0 0 0"),
    ] {
        assert_eq!(tables.rows(&format!("select {value} as v from a order by id")).join(" "), expected, "{value}");
    }
    let lateral = "select id, n from a, lateral (select count(*) as n from b where b.k = a.k having count(x) < 2) l";
    assert_eq!(sorted(&tables, lateral), "1|2 2|2 5|0 6|0");
    let several = tables.error("select (select x from b where b.k = a.k) from a");
    assert_eq!(several, "a subquery that stands for a value has more than one row");
}

#[test]
fn a_subquery_that_cannot_become_a_join_is_refused() {
    let tables = tables();
    let nested = (0..30).fold("true".to_owned(), |inner, _| format!("(x > 1) in (select {inner} from b)"));
    let doubled =
        (0..40).fold("select a.x + x as x from b".to_owned(), |inner, _| format!("select x + x as x from ({inner})"));
    for (value, cause) in [
        ("(select count(*) from b where b.k < a.k)", "correlated by anything but `=`"),
        ("x in (select x from b where b.k = a.k union select 1)", "UNION"),
        ("exists (select 1 from b where exists (select 1 from b c where c.k = a.k))", "two queries out"),
        ("x in (select x from b where random() < 0.5)", "random values"),
        (&nested, "so large a subquery"),
        (&format!("1 in ({doubled})"), "operations"),
    ] {
        let error = tables.error(&format!("select {value} from a"));
        assert!(error.contains(cause) && error.ends_with("is not supported"), "{value}: {error}");
    }
}
