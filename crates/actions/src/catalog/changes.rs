//! Writing, renaming and dropping tables.

use std::time::SystemTime;

use maser_engine::Table;

use super::state::Entry;
use super::{Alteration, Catalog, Key, Lifetime, Record, TableName};
use crate::{Context, Error, Result};

impl Catalog {
    /// Stores what `build` makes, in place of any table of that name.
    ///
    /// No other writer changes the name meanwhile, so `build` may read the table that it replaces.
    pub fn replace<E: From<Error>>(
        &self,
        ctx: &Context,
        name: &TableName,
        build: impl FnOnce() -> Result<Table, E>,
    ) -> Result<Table, E> {
        Ok(self.update_all(ctx, std::slice::from_ref(name), |_| build().map(|table| vec![table]))?.remove(0))
    }

    /// Waits for the name's turn, then stores what `change` makes of the present table, if there is one.
    pub fn update<E: From<Error>>(
        &self,
        ctx: &Context,
        name: &TableName,
        change: impl FnOnce(Option<Table>) -> Result<Table, E>,
    ) -> Result<Table, E> {
        let one = |mut old: Vec<Option<Table>>| change(old.remove(0)).map(|table| vec![table]);
        Ok(self.update_all(ctx, &[self.visible(name)], one)?.remove(0))
    }

    /// Like [`update`](Self::update) for several names, which change together or not at all. A table that is replaced
    /// keeps its owner, and its PERM= unless the name [states another](TableName::permitting).
    ///
    /// # Panics
    /// If `change` does not return one table for each name.
    pub fn update_all<E: From<Error>>(
        &self,
        ctx: &Context,
        names: &[TableName],
        change: impl FnOnce(Vec<Option<Table>>) -> Result<Vec<Table>, E>,
    ) -> Result<Vec<Table>, E> {
        let update = self.begin_update(ctx, names)?;
        let new = change(update.tables())?;
        update.commit(ctx, &new, || Ok::<_, Error>(()))?;
        Ok(new)
    }

    /// Moves what `change` makes of a table to a name that is free, with its lifetime and times. The table is read in
    /// the turn of both names, so no other writer's change is lost.
    pub fn rename_with<E: From<Error>>(
        &self,
        ctx: &Context,
        old: &TableName,
        name: &TableName,
        change: impl FnOnce(Table) -> Result<Table, E>,
    ) -> Result<Table, E> {
        let names = [old.clone().permitting(name.route.permission()), name.clone()];
        let turn = self.take_turn(ctx, &names)?;
        if self.holds(name) {
            return Err(Error::TableExists(name.clone()).into());
        }
        let before = self.state().entry(&self.viewer, old)?.clone();
        let table = change(before.table.clone())?;

        let record = self.next_record(name, &turn.keys[1], Some(&before));
        let changes =
            [Alteration::Remove(&turn.keys[0]), Alteration::Store { record: &record, table: &table, old: None }];
        turn.commit(ctx, &names, &changes)?;
        Ok(table)
    }

    /// Moves a table to a name that is free, with its marked rows, computed columns and lifetime. No rows are copied.
    pub fn rename(&self, ctx: &Context, old: &TableName, name: &TableName) -> Result<Table> {
        if self.contains(name) {
            return Err(Error::TableExists(name.clone()));
        }
        self.rename_with(ctx, &self.visible(old), name, Ok)
    }

    /// Has a table dropped once its lifetime is over, or with `None`, never. Its memory is freed when the catalog is
    /// next used.
    pub fn set_lifetime(&self, ctx: &Context, name: &TableName, lifetime: Option<Lifetime>) -> Result<()> {
        let names = [self.visible(name)];
        let present = || self.state().entry(&self.viewer, &names[0]).map(|entry| entry.record.clone());
        if lifetime.is_none() && present()?.lifetime.is_none() {
            return Ok(());
        }
        let turn = self.take_turn(ctx, &names)?;
        let record = Record { lifetime: lifetime.map(|lifetime| (lifetime, SystemTime::now())), ..present()? };
        turn.commit(ctx, &names, &[Alteration::Amend(&record)])
    }

    /// Removes a table. Snapshots of it stay valid.
    pub fn drop_table(&self, ctx: &Context, name: &TableName) -> Result<()> {
        self.drop_after(ctx, std::slice::from_ref(name), || Ok(()))
    }

    /// Removes all of these tables, once `work` has succeeded, or none. No other writer changes them meanwhile, so `work`
    /// may read them. A cancel ends only a wait for another writer.
    pub fn drop_after<T, E: From<Error>>(
        &self,
        ctx: &Context,
        names: &[TableName],
        work: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        let names = Vec::from_iter(names.iter().map(|name| self.visible(name)));
        let turn = self.take_turn(ctx, &names)?;
        let outcome = work()?;
        names.iter().try_for_each(|name| self.state().entry(&self.viewer, name).map(drop))?;
        turn.commit(ctx, &names, &Vec::from_iter(turn.keys.iter().map(Alteration::Remove)))?;
        Ok(outcome)
    }

    /// Stores what `build` makes in place of an existing table, and removes the `others` in the same change. No other
    /// writer changes any of them meanwhile, so `build` may read them all.
    pub fn absorb<E: From<Error>>(
        &self,
        ctx: &Context,
        name: &TableName,
        others: &[TableName],
        build: impl FnOnce() -> Result<Table, E>,
    ) -> Result<Table, E> {
        let names = Vec::from_iter(std::iter::once(name).chain(others).map(|name| self.visible(name)));
        let turn = self.take_turn(ctx, &names)?;
        let table = build()?;
        ctx.check().map_err(Error::from)?;

        let before = self.state().entry(&self.viewer, &names[0])?.clone();
        let record = self.next_record(&names[0], &turn.keys[0], Some(&before));
        let stored = Alteration::Store { record: &record, table: &table, old: Some(&before.table) };
        let removed = turn.keys[1..].iter().map(Alteration::Remove);
        turn.commit(ctx, &names, &Vec::from_iter(std::iter::once(stored).chain(removed)))?;
        Ok(table)
    }

    /// Removes every table of a name space, and says how many there were.
    pub fn drop_tag(&self, ctx: &Context, tag: &str) -> Result<usize> {
        let mut dropped = 0;
        for name in self.names(tag) {
            match self.drop_table(ctx, &name) {
                Ok(()) => dropped += 1,
                Err(Error::UnknownTable { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(dropped)
    }

    /// Removes every table of a name space that is the user's alone, and says how many there were. This is clean-up:
    /// it neither waits nor can be cancelled.
    pub fn discard_tag(&self, tag: &str) -> usize {
        let (first, state) = (self.viewer.own_key(tag, ""), self.state());
        let following = state.entries.range(&first..).map(|(key, _)| key);
        let keys = Vec::from_iter(following.take_while(|key| key.user == first.user && key.tag == tag).cloned());
        self.shared.discard(state, &keys);
        keys.len()
    }

    /// The record of what is being written at `key`, as the successor of `old`.
    pub(super) fn next_record(&self, name: &TableName, key: &Key, old: Option<&Entry>) -> Record {
        let mut record = match old {
            Some(old) => Record { key: key.clone(), ..old.record.clone() },
            None => Record::new(key.clone(), self.user()),
        };
        record.owner = key.user.clone().or(record.owner);
        record.permission = name.route.permission().unwrap_or(record.permission);
        record.lifetime = record.lifetime.filter(|_| !name.route.ends_lifetime());
        record.note_change();
        record
    }
}
