//! Nulls and duplicates in lists, joins and set operators.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array};

use crate::{Database, context, integers, layout, table};

/// Two tables of `id`, `k` and `x`, partitioned by `k`.
pub(crate) fn tables() -> Database {
    let ctx = context();
    let rows = |k: &[i64], x: &[i64]| {
        let column = |values: &[i64]| -> ArrayRef {
            Arc::new(Int64Array::from_iter(values.iter().map(|&value| (value != NULL).then_some(value))))
        };
        table(&ctx, vec![("id", integers(1..=k.len() as i64)), ("k", column(k)), ("x", column(x))], &layout("k", ""), 2)
    };
    let a = rows(&[1, 1, 2, 2, 3, NULL], &[1, 5, 2, NULL, NULL, 1]);
    Database::of(&ctx, [("a", a), ("b", rows(&[1, 1, 2, 2, 4, NULL], &[1, NULL, 3, 3, 7, 2]))])
}

const NULL: i64 = -1;

/// The rows of a query, sorted as text, with blanks between them.
#[track_caller]
pub(crate) fn sorted(tables: &Database, query: &str) -> String {
    let mut rows = tables.rows(query);
    rows.sort();
    rows.join(" ")
}

#[test]
fn two_lists_on_one_value_keep_their_nulls_and_columns() {
    let tables = tables();
    for (condition, ids) in [
        ("not (x in (1, 2) and x in (3, 5))", "1 2 3 6"),
        ("not ((x = 1 or x = 2) and (x = 3 or x = 5))", "1 2 3 6"),
        ("x not in (1, null) or x not in (2, 3)", "1 2 6"),
        ("x in (1, 2, 3, 4) and x not in (1, 5, 6, null)", ""),
        ("x in (k, 7, 8, 9) and x in (id, 10, 11, 12)", "1"),
    ] {
        assert_eq!(sorted(&tables, &format!("select id from a where {condition}")), ids, "{condition}");
    }
}

#[test]
fn nulls_that_are_not_distinct_still_match_among_other_joins() {
    let tables = tables();
    let query = "select a.id, b.id, c.id from a join b on a.k is not distinct from b.k join b c on c.x = a.x";
    assert_eq!(sorted(&tables, query), "1|1|1 1|2|1 3|3|6 3|4|6 6|6|1");
    assert!(!tables.plan(query).contains("NestedLoop"));
    let misread = "select x = 1 is distinct from true and k = 1 from a";
    assert_eq!(tables.error(misread), "IS [NOT] DISTINCT FROM needs parentheses before AND");
}

#[test]
fn an_outer_join_merges_the_keys_of_using() {
    let tables = tables();
    let with = "with z as (select k from a where id > 4), m as (select k from b where id = 5), n as (select 9 as k)";
    for (query, rows) in [
        ("select * from z left join m using (k)", "3 null"),
        ("select k from z right join m using (k)", "4"),
        ("select * from z natural full join m", "3 4 null"),
        ("select * from m full join z using (k) full join n using (k)", "3 4 9 null"),
        ("select k, m.k from z full join m using (k)", "3|null 4|4 null|null"),
        ("select z.k, m.k from z full join m using (k)", "3|null null|4 null|null"),
    ] {
        assert_eq!(sorted(&tables, &format!("{with} {query}")), rows, "{query}");
    }
    let both = tables.error(&format!("{with} select k, z.k as own from z full join m using (k)"));
    assert!(both.starts_with("`z.k` cannot be used together with the merged `k`"), "{both}");
}

#[test]
fn intersect_all_and_except_all_count_copies() {
    let tables = tables();
    for (query, rows) in [
        ("select x from a intersect all select x from b", "1 2 null"),
        ("select x from a except all select x from b", "1 5 null"),
        ("select k, 0 as z from a except all select x, 0 from b", "1|0 2|0"),
        ("select x from a except select x from b", "5"),
    ] {
        assert_eq!(sorted(&tables, query), rows, "{query}");
    }
}
