//! Writers' turns, and the one step in which a change is kept and then shown.

use std::collections::BTreeSet;
use std::sync::{MutexGuard, PoisonError};
use std::time::Duration;

use super::state::{Entry, State};
use super::{Alteration, Catalog, Key, Shared, TableName};
use crate::{Context, Error, Result};

/// How often a writer that waits for its turn looks at its cancel token.
const CANCEL_POLL: Duration = Duration::from_millis(20);

/// The sole right to change some tables, until it is dropped.
pub(super) struct Turn<'a> {
    shared: &'a Shared,
    pub(super) keys: Vec<Key>,
}

impl Catalog {
    /// Waits until no other session is writing these files, and keeps them from it until the result is dropped.
    pub fn take_files<'a>(&'a self, ctx: &Context, paths: &[&str]) -> Result<impl Drop + use<'a>> {
        let keys = BTreeSet::from_iter(paths.iter().map(|path| self.viewer.own_key("", &path.to_uppercase())));
        self.shared.await_turn(ctx, self.state(), Vec::from_iter(keys), |_| Ok(()))
    }

    /// Fails if the table is another user's, and may not be changed or dropped.
    pub fn require_changeable(&self, name: &TableName) -> Result<()> {
        let state = self.state();
        self.require_right(&state, name, &state.find(&self.viewer, name))
    }

    /// Fails if a table of this very name may not be written.
    pub fn require_writable(&self, name: &TableName) -> Result<()> {
        refuse_read_only(name)?;
        let state = self.state();
        self.require_right(&state, name, &state.locate(&self.viewer, name))
    }

    /// Every change starts here, so this is where the right to make one is checked.
    pub(super) fn take_turn(&self, ctx: &Context, names: &[TableName]) -> Result<Turn<'_>> {
        names.iter().try_for_each(refuse_read_only)?;
        let state = self.state();
        let keys = Vec::from_iter(names.iter().map(|name| state.locate(&self.viewer, name)));
        let mut distinct = BTreeSet::new();
        if let Some((repeated, _)) = names.iter().zip(&keys).find(|&(_, key)| !distinct.insert(key)) {
            return Err(Error::WrittenTwice(repeated.clone()));
        }
        self.shared.await_turn(ctx, state, keys.clone(), |state| {
            names.iter().zip(&keys).try_for_each(|(name, key)| self.require_right(state, name, key))
        })
    }

    fn require_right(&self, state: &State, name: &TableName, key: &Key) -> Result<()> {
        state
            .entries
            .get(key)
            .map_or(Ok(()), |entry| self.viewer.require_change(&entry.record, name.route.permission()))
    }
}

fn refuse_read_only(name: &TableName) -> Result<()> {
    let libref = name.route.libref().filter(|libref| libref.is_read_only);
    libref.map_or(Ok(()), |libref| Err(Error::ReadOnly(libref.name.clone())))
}

impl Shared {
    /// Takes all the keys at once or none, so writers never wait for each other in a circle. `check` runs before each
    /// try, since a table may change hands meanwhile.
    fn await_turn<'a>(
        &'a self,
        ctx: &Context,
        mut state: MutexGuard<'a, State>,
        keys: Vec<Key>,
        check: impl Fn(&State) -> Result<()>,
    ) -> Result<Turn<'a>> {
        loop {
            check(&state)?;
            if !keys.iter().any(|key| state.being_written.contains(key)) {
                state.being_written.extend(keys.iter().cloned());
                return Ok(Turn { shared: self, keys });
            }
            ctx.check()?;
            state = self.turn_ended.wait_timeout(state, CANCEL_POLL).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Removes tables without waiting for a turn. The keeper hears of one that is being written when that turn ends.
    pub(super) fn discard(&self, mut state: MutexGuard<'_, State>, keys: &[Key]) {
        keys.iter().for_each(|key| state.note_discarded(key));
        let idle = Vec::from_iter(keys.iter().filter(|&key| state.being_written.insert(key.clone())).cloned());
        let removed = Vec::from_iter(keys.iter().map(|key| state.remove(key)));
        drop(state);
        drop(removed);
        drop(Turn { shared: self, keys: idle });
    }
}

impl Turn<'_> {
    /// What each of its keys holds.
    pub(super) fn entries(&self) -> Vec<Option<Entry>> {
        let state = self.shared.lock();
        self.keys.iter().map(|key| state.entries.get(key).cloned()).collect()
    }

    /// Has the keeper make the changes durable, and then shows them all at once. Each is for the name in its position.
    pub(super) fn commit(&self, ctx: &Context, names: &[TableName], changes: &[Alteration<'_>]) -> Result<()> {
        names.iter().try_for_each(TableName::require_lease)?;
        self.keep(ctx, changes).map(|()| self.show(names, changes))
    }

    /// The first half of [`Self::commit`].
    pub(super) fn keep(&self, ctx: &Context, changes: &[Alteration<'_>]) -> Result<()> {
        if let Some(keeper) = &self.shared.keeper {
            let state = self.shared.lock();
            let lasting = Vec::from_iter(changes.iter().filter(|change| state.is_lasting(change.key())).copied());
            drop(state);
            if !lasting.is_empty() {
                keeper.keep(ctx, &lasting)?;
            }
        }
        Ok(())
    }

    /// The second half of [`Self::commit`].
    pub(super) fn show(&self, names: &[TableName], changes: &[Alteration<'_>]) {
        let mut state = self.shared.lock();
        let mut replaced = Vec::new();
        for (name, change) in names.iter().zip(changes) {
            let present = |state: &State| state.entries.get(change.key()).map(|entry| entry.table.clone());
            let next = match *change {
                // The table or its name space has gone meanwhile, and takes the change with it.
                _ if name.route.has_lapsed() || state.discarded.contains_key(change.key()) => {
                    state.note_discarded(change.key());
                    None
                }
                Alteration::Store { record, table, .. } => Some((record, table.clone())),
                Alteration::Amend(record) => present(&state).map(|table| (record, table)),
                Alteration::Remove(_) => None,
            };
            replaced.push(match next {
                Some((record, table)) => state.insert(Entry { record: record.clone(), table }),
                None => state.remove(change.key()),
            });
        }
        drop(state);
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut state = self.shared.lock();
        let gone = self.keys.iter().filter(|key| state.discarded.get(key) == Some(&true));
        if let (Some(keeper), gone @ [_, ..]) = (&self.shared.keeper, &Vec::from_iter(gone)[..]) {
            drop(state);
            gone.iter().for_each(|key| keeper.forget(key));
            state = self.shared.lock();
        }
        for key in &self.keys {
            state.discarded.remove(key);
            state.being_written.remove(key);
        }
        drop(state);
        self.shared.turn_ended.notify_all();
    }
}
