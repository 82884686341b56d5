//! What a table keeps beside its rows, through appends and new layouts: marked rows and computed columns.

use std::any::Any;
use std::sync::Arc;

use super::spread::Reshape;
use super::{Edit, Table};
use crate::{Context, Error, Result, Source};

/// How some of a table's columns follow from its others, by code that the engine does not know.
///
/// Their values are stored like any others, so readers need not know of them.
pub trait Derivation: Any + Send + Sync {
    /// Rows that are about to be appended to `table`, with the values of those columns.
    fn complete(&self, ctx: &Context, table: &Table, rows: Arc<dyn Source>) -> Result<Arc<dyn Source>>;
}

impl Table {
    /// How its computed columns are computed, if it has any.
    pub fn derivation(&self) -> Option<&dyn Derivation> {
        self.0.derivation.as_deref()
    }

    /// The same rows, with another account of their computed columns.
    pub fn with_derivation(&self, derivation: Option<Arc<dyn Derivation>>) -> Self {
        self.kept_up(self.0.marked, derivation)
    }

    /// What `change` makes of the table, with marked rows still marked and computed columns still computed.
    ///
    /// `change` may move and add rows, and must keep every column. It sees the marked rows too, and if there are
    /// any, one more column that tells them apart.
    pub fn rearranged<E: From<Error>>(
        &self,
        ctx: &Context,
        change: impl FnOnce(&Self) -> Result<Self, E>,
    ) -> Result<Self, E> {
        let changed = match self.0.marked {
            0 => change(&self.compacted(ctx)?.with_derivation(None))?,
            _ => change(&self.marks_as_column(ctx)?.with_derivation(None))?.marks_from_column(ctx)?,
        };
        Ok(changed.with_derivation(self.0.derivation.clone()))
    }

    pub(super) fn marks_as_column(&self, ctx: &Context) -> Result<Self> {
        if self.is_spread() { self.reshaped(ctx, Reshape::MarksAsColumn) } else { Edit::marks_as_column(self) }
    }

    pub(super) fn marks_from_column(&self, ctx: &Context) -> Result<Self> {
        if self.is_spread() { self.reshaped(ctx, Reshape::MarksFromColumn) } else { Edit::marks_from_column(ctx, self) }
    }
}
