//! Tables whose key is derived from their columns, by a rule that the engine does not know.

use std::any::Any;
use std::sync::Arc;

use super::{Snapshot, Table};
use crate::{Context, Layout, Result, Source};

/// How a table's key follows from its columns.
pub trait KeyRule: Any + Send + Sync {
    /// Does the work of [`Table::append`] for a table that has this rule.
    fn append(&self, ctx: &Context, table: &Table, rows: Arc<dyn Source>) -> Result<Table>;

    /// The key and the order, by the columns that are in sight.
    fn stated_layout(&self) -> &Layout;

    /// Reads rows into a table that has this rule.
    fn lay_out(&self, ctx: &Context, rows: Arc<dyn Source>) -> Result<Table>;

    /// The rule as JSON, which a save keeps and [`Source::claimed_rule`] gives back.
    fn describe(&self) -> String;
}

impl Table {
    /// This table under the rule that gave it its key, with only its first `shown` columns in sight.
    ///
    /// If that hides a column, the result passes for unpartitioned, so nothing can take the derived key for a
    /// column's own. [`keyed`](Self::keyed) gives this table back.
    pub fn under_rule(&self, rule: Arc<dyn KeyRule>, shown: usize) -> Self {
        Self(Arc::new(Snapshot {
            columns: self.columns()[..shown].to_vec(),
            layout: if shown == self.columns().len() { self.layout().clone() } else { Layout::default() },
            bound: self.0.bound.clone(),
            runs: self.0.runs.clone(),
            spread: self.0.spread.clone(),
            rule: Some((rule, self.clone())),
            marked: 0,
            derivation: None,
        }))
    }

    /// The rule that gave the table its key, if one did.
    pub fn rule(&self) -> Option<&dyn KeyRule> {
        self.0.rule.as_ref().map(|(rule, _)| rule.as_ref())
    }

    /// The table with any derived key in sight, as its last columns.
    pub fn keyed(&self) -> &Self {
        self.0.rule.as_ref().map_or(self, |(_, keyed)| keyed)
    }
}
