//! Which steps get a formula. Their results cannot show it, since those are the same either way.

use arrow::datatypes::DataType;
use maser_engine::Column;
use maser_syntax::tree::Statement;
use maser_syntax::{Macros, Reader, Scope, Source, Spanned, StepBuilder, parse};

use super::straighten;
use crate::Settings;
use crate::analysis::schedule;
use crate::bind::{Dialect, bind};
use crate::check::StandIn;
use crate::frame::FrameLayout;

fn has_formula(body: &str) -> bool {
    let mut reader = Reader::new(Source::new("test", format!("data t; set h; by k; {body}")));
    let mut statements = std::iter::from_fn(|| reader.statement(&mut Macros::default())).map(Result::unwrap);
    let first = statements.next().unwrap();
    let Ok(Statement::Data(header)) = parse(&first, Scope::Open) else { panic!("it starts with DATA") };
    let mut builder = StepBuilder::new(Spanned::new(header, first.span()));
    for tokens in statements {
        let Ok(Statement::Step(clauses)) = parse(&tokens, Scope::DataStep) else { panic!("{body}") };
        builder.push(clauses).unwrap();
    }
    let settings = Settings {
        formats: Default::default(),
        now: 0.0,
        missing_tags: Default::default(),
        warned: Default::default(),
    };
    let mut host = StandIn::new(["k", "x", "y"].map(|name| Column::new(name, DataType::Float64)).into());
    let program = bind(None, &builder.finish().unwrap(), Dialect::Step, &settings, &mut host).unwrap();
    straighten(&program, &FrameLayout::new(&program), &schedule(&program)).is_some()
}

#[test]
fn numeric_steps_by_rows_and_by_groups_have_one() {
    for body in [
        "z = x / y; if z > 1;",
        "retain z; if first.k then z = 0; z = max(0, z * 0.9 + x - y); if last.k then output;",
        "change = dif(x); if first.k then do; change = .; total = 0; end; total + y;",
        "length band $ 4; if x > 0 then band = 'high'; else band = 'low';",
    ] {
        assert!(has_formula(body), "{body}");
    }
}

#[test]
fn steps_that_count_rows_loop_or_run_in_order_have_none() {
    for body in ["z = _n_;", "do i = 1 to x; z = i; end;", "total + x;"] {
        assert!(!has_formula(body), "{body}");
    }
}
