//! The hook by which a server keeps lasting tables through a restart.

use maser_engine::Table;

use super::{Key, Record};
use crate::{Context, Result};

/// Is told of each change to a table that outlives its session: one of a SASIOLA library, or a promoted one.
///
/// No two calls about one key overlap.
pub trait Keeper: Send + Sync {
    /// Makes all of the changes durable, or none. They show only afterwards, and not at all if this fails.
    ///
    /// The context is the writer's, whose file access may be confined.
    fn keep(&self, ctx: &Context, changes: &[Alteration<'_>]) -> Result<()>;

    /// Removes a table that has gone already, because its lifetime ran out or its caslib was dropped.
    fn forget(&self, key: &Key);
}

/// One part of a change. A table that gets a new name is removed and stored.
#[derive(Clone, Copy)]
pub enum Alteration<'a> {
    /// A key gets new rows.
    Store {
        /// All that is known of the table.
        record: &'a Record,
        /// Its rows.
        table: &'a Table,
        /// What the key held before.
        old: Option<&'a Table>,
    },
    /// A table keeps its rows, and gets this record.
    Amend(&'a Record),
    /// A table is dropped.
    Remove(&'a Key),
}

impl Alteration<'_> {
    /// The table that it is about.
    pub fn key(&self) -> &Key {
        match self {
            Self::Store { record, .. } | Self::Amend(record) => &record.key,
            Self::Remove(key) => key,
        }
    }
}
