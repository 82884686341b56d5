//! Marking chosen rows as deleted, restoring them, and removing them for good.

use std::sync::Arc;

use arrow::array::{Array, AsArray, BooleanArray};
use arrow::datatypes::DataType;

use super::{Bucket, Edit, Outcome, Table};
use crate::{Column, Context, Result, find_column};

/// The column that carries the marks while rows move. No program can spell its name.
const MARKS: &str = "\0marked";

impl Edit {
    /// The table with the chosen rows marked as deleted. No array is copied.
    pub fn mark(self, ctx: &Context) -> Result<Table> {
        self.on_owners(ctx, Outcome::Mark)
            .unwrap_or_else(|| self.with_marks(self.combined(|unmarked, chosen| unmarked & &!chosen)))
    }

    /// The table with the chosen rows no longer marked. They are where they were.
    pub fn unmark(self, ctx: &Context) -> Result<Table> {
        self.on_owners(ctx, Outcome::Unmark)
            .unwrap_or_else(|| self.with_marks(self.combined(|unmarked, chosen| unmarked | chosen)))
    }

    /// The table without the chosen rows. Only the buckets that had any are copied.
    pub fn purge(mut self, ctx: &Context) -> Result<Table> {
        if let Some(purged) = self.on_owners(ctx, Outcome::Purge) {
            return purged;
        }
        self.push_marks();
        let kept = self.assembled(self.combined(|_, chosen| !chosen))?.compacted(ctx)?;
        Ok(Self::marks_from_column(ctx, &kept)?.with_derivation(self.origin.0.derivation.clone()))
    }

    /// All rows of a table, with a column that is true in the marked ones.
    pub(in crate::table) fn marks_as_column(table: &Table) -> Result<Table> {
        let mut edit = Self::for_view(table);
        edit.push_marks();
        edit.choose_all();
        edit.assembled(edit.buckets.clone())
    }

    /// The reverse of [`Self::marks_as_column`]. The column is null in rows that were added since.
    pub(in crate::table) fn marks_from_column(ctx: &Context, table: &Table) -> Result<Table> {
        let mut edit = Self::new(ctx, table)?;
        let position = find_column(&edit.columns, MARKS)?;
        for bucket in &mut edit.buckets {
            let marks = bucket.arrays()[position].as_boolean();
            let marked = marks.nulls().map_or_else(|| marks.values().clone(), |valid| marks.values() & valid.inner());
            *bucket = bucket.showing(!&marked);
        }
        edit.remove_column(position);
        edit.with_marks(edit.buckets.clone())
    }

    fn push_marks(&mut self) {
        self.columns.push(Column::new(MARKS, DataType::Boolean));
        for (old, Bucket { batch, .. }) in self.origin.stored_buckets().zip(&mut self.buckets) {
            batch.arrays.push(Arc::new(BooleanArray::new(!&old.shown_bits(), None)));
        }
    }
}
