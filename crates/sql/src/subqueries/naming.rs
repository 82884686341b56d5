//! Names for the subqueries in FROM that have none.
//!
//! DataFusion 55 drops a select list that is spelled like the one directly beneath it, so that
//! `select x + 1 as x from (select x + 1 as x from ...)` would add 1 only once. A name keeps the two apart.

use std::convert::Infallible;
use std::ops::ControlFlow;

use datafusion::sql::sqlparser::ast::{Ident, Statement, TableAlias, TableFactor, VisitMut, VisitorMut};

pub(crate) fn name_subqueries(statement: &mut Statement) {
    let ControlFlow::Continue(()) = statement.visit(&mut Namer { named: 0 });
}

struct Namer {
    named: usize,
}

impl VisitorMut for Namer {
    type Break = Infallible;

    fn pre_visit_table_factor(&mut self, factor: &mut TableFactor) -> ControlFlow<Infallible> {
        if let TableFactor::Derived { alias: alias @ None, .. } = factor {
            self.named += 1;
            let name = Ident::new(format!("_subquery{}", self.named));
            *alias = Some(TableAlias { explicit: false, name, columns: Vec::new(), at: None });
        }
        ControlFlow::Continue(())
    }
}
