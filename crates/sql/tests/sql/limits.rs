//! Memory, cancels, deep queries, and statements that are not queries.

use std::sync::Arc;

use maser_engine::{Batch, Budget, Column, Context, Error as EngineError, Source};
use maser_sql::{Error, Input, MAX_EXPRESSION_DEPTH, MAX_FORM_NESTING, MAX_NESTING, MAX_RELATIONS, MAX_TOKENS};

use crate::{Database, context, integers, layout, source, table};

fn numbers(ctx: &Context, rows: i64) -> Database {
    let columns = vec![("k", integers((0..rows).map(|row| row % 4))), ("n", integers(0..rows))];
    Database::of(ctx, [("t", table(ctx, columns, &layout("k", ""), 0))])
}

#[test]
fn a_query_draws_on_the_budget_and_gives_it_back() {
    let ctx = Context::new(2, Budget::new(4 << 20)).unwrap();
    let database = numbers(&ctx, 4000);
    let used = ctx.budget().used();
    for query in [
        "select a.n, b.n from t a, t b",
        "select a.n, b.n from t a join t b using (k)",
        "select count(distinct a.n * 4000 + b.n) from t a, t b",
        "select a.n * b.n as product from t a, t b order by product",
    ] {
        assert!(matches!(database.run(query), Err(Error::Engine(EngineError::OutOfMemory { .. }))), "{query}");
        assert_eq!(ctx.budget().used(), used, "{query}");
    }
    assert_eq!(database.rows("select count(distinct n) from t"), ["4000"]);
}

/// A source that cancels whoever has read it.
struct Cancelling {
    source: Arc<dyn Source>,
}

impl Source for Cancelling {
    maser_engine::same_pieces_as!(source);

    fn columns(&self) -> &[Column] {
        self.source.columns()
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> maser_engine::Result<()>,
    ) -> maser_engine::Result<()> {
        self.source.read(ctx, piece, columns, emit).map(|()| ctx.cancel_token().cancel())
    }
}

#[test]
fn a_cancel_ends_an_endless_query() {
    let input = Input::Source(Arc::new(Cancelling { source: source(vec![("n", integers([1]))]) }));
    let database = Database { ctx: context(), tables: vec![("t", input)] };
    for query in [
        "with recursive r as (select n from t union all select n from r) select count(*) from r",
        "select sum(value * n) from t, generate_series(1, 1000000000000000)",
    ] {
        database.ctx.cancel_token().reset();
        assert!(matches!(database.run(query), Err(Error::Engine(EngineError::Cancelled))), "{query}");
    }
}

#[test]
fn deep_queries_run_up_to_their_limits() {
    let database = numbers(&context(), 2);
    let nested = |open: &str, inner: &str, close: &str, levels: usize| {
        format!("{}{inner}{}", open.repeat(levels), close.repeat(levels))
    };
    let parentheses = |levels| format!("select {} from t where n = 1", nested("abs(", "n", ")", levels));
    let subqueries = |levels| nested("select * from (", "select n from t where n = 1", ")", levels);
    let chain = |levels: usize| format!("select n from t where n = 1{}", " and n < 2".repeat(levels - 2));
    for query in [parentheses(MAX_NESTING), subqueries(MAX_NESTING), chain(MAX_EXPRESSION_DEPTH)] {
        assert_eq!(database.rows(&query), ["1"]);
    }
    let doubled: String = (1..40)
        .map(|level| format!(", w{level} as (select * from w{0} union all select * from w{0})", level - 1))
        .collect();
    for query in [
        parentheses(MAX_NESTING + 1),
        subqueries(10_000),
        chain(MAX_EXPRESSION_DEPTH + 1),
        chain(20_000),
        format!("select {}", nested("cast(", "n n n", " as int)", 40)),
        format!("select {}", nested("coalesce(", "1", ", 2)", MAX_FORM_NESTING + 1)),
        format!("select {}", nested("trim(", "'a'", ")", MAX_FORM_NESTING + 1)),
        format!("select {}", nested("substring(", "'a'", " from 1)", MAX_FORM_NESTING + 1)),
        format!("select {}", nested("not (", "true", ")", MAX_FORM_NESTING + 1)),
        format!("select 1{}", ",1".repeat(MAX_TOKENS / 2)),
        format!("select {}1", "- ".repeat(10_000)),
        format!("select 1{}", " union select 1".repeat(MAX_RELATIONS)),
        format!("with w0 as (select 1){doubled} select * from w39"),
    ] {
        assert!(database.error(&query).contains("limited to"), "{}", &query[..50]);
    }
}

#[test]
fn only_queries_run() {
    let database = numbers(&context(), 2);
    for statement in [
        "copy t to 'x.csv'",
        "create external table x stored as parquet location 'x'",
        "insert into t values (1, 1)",
        "set a = 1",
    ] {
        assert_eq!(database.error(statement), "expected a query: SELECT, WITH or VALUES");
    }
    assert_eq!(database.error("explain copy t to 'x.csv'"), "EXPLAIN takes a query and no options");
    assert_eq!(database.error("select * from 'x.parquet'"), "SQL names a table as NAME or LIBRARY.NAME");
    assert!(database.error("select * from t tablesample (1 percent)").starts_with("TABLESAMPLE is not supported"));
    assert_eq!(database.error("select * into u from t"), "SELECT INTO is not supported; use CREATE TABLE AS");
}

#[test]
fn long_text_draws_on_the_budget_before_it_is_made() {
    let ctx = Context::new(2, Budget::new(4 << 20)).unwrap();
    let database = numbers(&ctx, 100);
    let (used, text) = (ctx.budget().used(), "cast(n as varchar)");
    let doubled = |double: &str| {
        let first = format!("select {text} as s from t");
        (0..20).fold(first, |inner, _| format!("select {double} as s from ({inner})"))
    };
    for query in [
        format!("select rpad({text}, 1000000000) as s from t"),
        format!("select lpad({text}, 1000000000, 'ab') as s from t"),
        format!("select repeat({text}, 1000000000) as s from t"),
        format!("select replace(rpad({text}, 1000), ' ', repeat('x', 1000)) as s from t"),
        format!("select regexp_replace(rpad({text}, 1000), ' ', repeat('x', 1000), 'g') as s from t"),
        doubled("s || s"),
        doubled("concat(s, s)"),
    ] {
        let result = database.run(&format!("select max(length(s)) from ({query})"));
        assert!(matches!(result, Err(Error::Engine(EngineError::OutOfMemory { .. }))), "{query}");
        assert_eq!(ctx.budget().used(), used, "{query}");
    }
    assert!(database.error("select rpad('x', 1000000000)").contains("limited to 16 MiB"));
    assert_eq!(database.rows(&format!("select lpad({text}, 3, '0') || 'a' || 'b' from t where n = 7")), ["007ab"]);
}

#[test]
fn shifts_are_refused_since_they_would_wrap() {
    for query in ["select n << 64 from t", "select n >> 64 from t"] {
        assert!(numbers(&context(), 2).error(query).contains("is not supported"), "{query}");
    }
}

#[test]
fn each_of_several_equal_select_lists_counts() {
    let database = numbers(&context(), 10);
    for between in ["@", "select n from (@)", "select * from (@) where n > 0"] {
        let add = |inner: String, _| between.replace('@', &format!("select n + 1 as n from ({inner})"));
        let query = (0..4).fold("select n from t where n = 7".to_owned(), add);
        assert_eq!(database.rows(&query), ["11"], "{query}");
    }
}
