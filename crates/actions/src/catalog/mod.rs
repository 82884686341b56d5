//! Named tables, as one user sees them.

mod changes;
mod keeper;
mod name;
mod record;
mod rights;
mod route;
mod state;
mod temporary;
mod turn;
mod update;

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use maser_engine::Table;

pub use self::keeper::{Alteration, Keeper};
pub use self::name::TableName;
use self::name::WORK_NUMBER;
pub use self::record::{Key, Lifetime, Record, Times};
pub use self::rights::Permission;
use self::rights::Viewer;
use self::state::{Entry, State};
pub use self::update::PendingUpdate;
use crate::Result;

/// Named tables, which sessions share behind an `Arc`.
///
/// Readers get a snapshot at once, whatever writers are doing. Writers to one name take turns, and a change
/// shows only when it has succeeded. On a server each user has [a view](Self::for_user), which enforces all rights.
#[derive(Default)]
pub struct Catalog {
    shared: Arc<Shared>,
    viewer: Viewer,
}

/// What all views of a catalog have in common.
#[derive(Default)]
struct Shared {
    /// Held only to look up or swap a snapshot, never while one is built, kept or freed.
    state: Mutex<State>,
    turn_ended: Condvar,
    keeper: Option<Arc<dyn Keeper>>,
}

impl Catalog {
    /// A catalog that tells `keeper` of each change to a lasting table, and starts with those that it had kept.
    pub fn kept_by(keeper: Arc<dyn Keeper>, restored: Vec<(Record, Table)>) -> Self {
        let mut state = State::default();
        for (mut record, table) in restored {
            // Reads are not kept, so a time that counts from the last use starts again.
            record.note_use();
            state.insert(Entry { record, table });
        }
        let shared = Shared { state: Mutex::new(state), turn_ended: Condvar::new(), keeper: Some(keeper) };
        Self { shared: Arc::new(shared), viewer: Viewer::default() }
    }

    /// The same tables as a user of a server has them. SASIOLA tables, and the global ones of `shared_caslibs`, are
    /// shared as their PERM= says. All others are that user's alone.
    pub fn for_user<'a>(&self, user: &str, shared_caslibs: impl IntoIterator<Item = &'a str>) -> Self {
        let shared_caslibs = shared_caslibs.into_iter().map(str::to_uppercase).collect();
        Self { shared: Arc::clone(&self.shared), viewer: Viewer { user: Some(user.to_owned()), shared_caslibs } }
    }

    /// The user whose view this is, on a server.
    pub fn user(&self) -> Option<&str> {
        self.viewer.user.as_deref()
    }

    /// A tag for a session's WORK library, which no other session has.
    pub fn new_work_tag(&self) -> String {
        let mut state = self.state();
        state.work_libraries_made += 1;
        match state.work_libraries_made {
            1 => TableName::WORK.to_owned(),
            number => format!("{}{WORK_NUMBER}{number}", TableName::WORK),
        }
    }

    /// The table as it is now.
    pub fn get(&self, name: &TableName) -> Result<Table> {
        let mut state = self.state();
        let key = state.find(&self.viewer, name);
        let Some(entry) = state.entries.get_mut(&key) else { return Err(state.unknown(&self.viewer, name)) };
        self.viewer.require_read(&entry.record)?;
        entry.record.note_use();
        Ok(entry.table.clone())
    }

    /// Whether the table exists. A shared one takes up its name even for those who may not read it.
    pub fn contains(&self, name: &TableName) -> bool {
        let state = self.state();
        state.entries.contains_key(&state.find(&self.viewer, name))
    }

    /// Whether the table exists under this very name, and not only as a global one that the name leads to.
    pub fn holds(&self, name: &TableName) -> bool {
        let state = self.state();
        state.entries.contains_key(&state.locate(&self.viewer, name))
    }

    /// The name of the table that is read, changed in place or dropped under this one.
    pub fn visible(&self, name: &TableName) -> TableName {
        self.state().visible(&self.viewer, name)
    }

    /// The times of a table that was written under this very name. Asking is no use of the table.
    pub fn times(&self, name: &TableName) -> Option<Times> {
        self.record(name).map(|record| record.times)
    }

    /// The user who created the table of this very name, on a server.
    pub fn owner(&self, name: &TableName) -> Option<String> {
        self.record(name)?.owner
    }

    /// What PERM= of the table of this very name allows.
    pub fn permission(&self, name: &TableName) -> Option<Permission> {
        self.record(name).map(|record| record.permission)
    }

    /// Every table that may be read, in order of tag and name.
    pub fn tables(&self) -> Vec<(TableName, Table)> {
        let named = |entry: &Entry| (entry.record.key.table_name(), entry.table.clone());
        let mut tables = Vec::from_iter(self.state().seen(&self.viewer).map(named));
        tables.sort_by(|(a, _), (b, _)| a.cmp(b));
        tables
    }

    /// The names of the tables in one name space that may be read, in order.
    pub fn names(&self, tag: &str) -> Vec<TableName> {
        let (tag, state) = (tag.to_uppercase(), self.state());
        let keys = state.seen(&self.viewer).map(|entry| &entry.record.key);
        let mut names = Vec::from_iter(keys.filter(|key| key.tag == tag).map(Key::table_name));
        names.sort();
        names
    }

    fn record(&self, name: &TableName) -> Option<Record> {
        let state = self.state();
        let entry = state.entries.get(&state.locate(&self.viewer, name))?;
        self.viewer.sees(&entry.record).then(|| entry.record.clone())
    }

    /// The state, without the tables whose time is up.
    fn state(&self) -> MutexGuard<'_, State> {
        loop {
            let state = self.shared.lock();
            let expired = state.expired();
            if expired.is_empty() {
                return state;
            }
            self.shared.discard(state, &expired);
        }
    }
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
