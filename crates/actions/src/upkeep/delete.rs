//! Marking, restoring and removing rows.

use maser_engine::{Edit, Table};
use serde::{Deserialize, Serialize};

use super::rows::remove_temporary_columns;
use super::{Changed, Where};
use crate::{Context, Result};

/// What [`DeleteRows`] does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Deletion {
    /// Marks the rows that match, or with no condition all. No reader sees them any more, and no array is copied.
    #[default]
    Mark,
    /// Removes the rows that match, marked or not. With no condition it removes only those that are marked.
    Purge,
    /// Removes the marked rows that match, or with no condition all of them.
    PurgeMarked,
    /// Restores the marked rows that match, or with no condition all of them.
    Undelete,
}

/// Deletes rows, or restores them.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct DeleteRows {
    /// The rows.
    pub rows: Where,
    /// What becomes of them.
    pub deletion: Deletion,
}

impl DeleteRows {
    /// The table's next snapshot, in the same layout.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Changed> {
        let mut edit = Edit::new(ctx, table)?;
        match self.deletion {
            Deletion::Mark => {}
            Deletion::Purge if !self.rows.conditions.is_empty() => edit.choose_all(),
            Deletion::Purge | Deletion::PurgeMarked | Deletion::Undelete => edit.choose_marked(),
        }
        self.rows.choose(ctx, &mut edit)?;
        remove_temporary_columns(&mut edit, table);
        let rows = edit.rows(ctx)?;
        let table = match self.deletion {
            _ if rows == 0 => table.clone(),
            Deletion::Mark => edit.mark(ctx)?,
            Deletion::Purge | Deletion::PurgeMarked => edit.purge(ctx)?,
            Deletion::Undelete => edit.unmark(ctx)?,
        };
        Ok(Changed { table, rows })
    }
}
