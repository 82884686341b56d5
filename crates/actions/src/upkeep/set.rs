//! Appending tables to a table.

use std::sync::Arc;

use maser_engine::{Edit, Layout, Source, Stack, Table, same_name};
use serde::{Deserialize, Serialize};

use super::compute::Computed;
use super::rows::remove_temporary_columns;
use super::{Changed, Where};
use crate::{Context, Error, Result, stated_layout};

/// Appends the rows of other tables. Columns match by name.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Set {
    /// Which of their rows, in terms of the table's own columns.
    pub rows: Where,
    /// Also removes the table's own rows that do not pass, marked or not.
    pub where_with_all: bool,
    /// Leaves the table with no key or order. Otherwise a source that has a key must have the table's.
    pub no_partition: bool,
}

impl Set {
    /// The table with the rows of `sources`, each of which has a name for messages.
    pub fn run(&self, ctx: &Context, table: &Table, sources: &[(String, Table)]) -> Result<Changed> {
        if !self.no_partition {
            sources.iter().try_for_each(|(name, source)| require_same_key(table, name, source))?;
        }
        let added = self.added(ctx, table, sources)?;
        let mut table = table.clone();
        if self.where_with_all && !self.rows.conditions.is_empty() {
            let mut edit = Edit::new(ctx, &table)?;
            edit.choose_all();
            self.rows.choose(ctx, &mut edit)?;
            remove_temporary_columns(&mut edit, &table);
            edit.choose_others();
            table = edit.purge(ctx)?;
        }
        if self.no_partition {
            table =
                table.rearranged(ctx, |whole| Table::build(ctx, &*whole.source("the table"), &Layout::default()))?;
        }
        Ok(Changed { rows: added.rows(), table: table.append(ctx, added)? })
    }

    fn added(&self, ctx: &Context, table: &Table, sources: &[(String, Table)]) -> Result<Arc<dyn Source>> {
        let name = sources.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(" or ");
        let all = Arc::new(Stack::new(&name, sources.iter().map(|(name, table)| table.source(name)).collect())?);
        table.refuse_new_columns(&*all)?;
        let computed = Computed::of(table);
        if self.rows.conditions.is_empty() {
            return computed.left_out_of(all);
        }
        let completed = computed.completed(ctx, table, all)?;
        let mut edit = Edit::for_view(&completed);
        self.rows.choose(ctx, &mut edit)?;
        remove_temporary_columns(&mut edit, &completed);
        computed.left_out_of(edit.view(ctx)?.source(name))
    }
}

fn require_same_key(table: &Table, name: &str, source: &Table) -> Result<()> {
    let [own, theirs] = [table, source].map(|table| &stated_layout(table).key);
    let agree = own.len() == theirs.len() && own.iter().zip(theirs).all(|(a, b)| same_name(a, b));
    if agree || own.is_empty() || theirs.is_empty() {
        return Ok(());
    }
    Err(Error::OtherKey { table: name.to_owned(), key: theirs.join(" "), wanted: own.join(" ") })
}
