//! Who may see, read and change a table.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::{Key, Record, TableName};
use crate::{Error, Result};

/// What PERM= lets users other than its creator do with a shared table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Permission {
    /// Neither read it nor see it in a listing.
    None,
    /// Read it.
    #[default]
    Read,
    /// Read, change, replace and drop it.
    Write,
}

impl Permission {
    /// What a file mode such as `0o644` gives to others. A change shows what a table holds, so it takes reading too.
    pub fn of_mode(mode: u16) -> Self {
        match mode & 0o6 {
            0o6 => Self::Write,
            0o4 => Self::Read,
            _ => Self::None,
        }
    }
}

/// For whom a catalog acts.
#[derive(Default)]
pub(super) struct Viewer {
    /// `None` without a server, where there is one space and anything may be done.
    pub(super) user: Option<String>,
    /// The caslibs whose global tables all users share, in upper case.
    pub(super) shared_caslibs: BTreeSet<String>,
}

impl Viewer {
    /// Where a table of this name is held, unless it is temporary.
    pub(super) fn key(&self, name: &TableName) -> Key {
        let is_own = name.is_of_session() || name.caslib().is_some_and(|caslib| !self.shared_caslibs.contains(caslib));
        let key = self.own_key(name.tag(), name.name());
        if is_own { key } else { Key { user: None, ..key } }
    }

    /// A place in the viewer's own space.
    pub(super) fn own_key(&self, tag: &str, name: &str) -> Key {
        Key { user: self.user.clone(), tag: tag.to_owned(), name: name.to_owned() }
    }

    /// Whether listings and suggestions may name the table.
    pub(super) fn sees(&self, record: &Record) -> bool {
        let key = &record.key;
        key.user == self.user || (key.user.is_none() && self.may_read(record) && self.key(&key.table_name()) == *key)
    }

    pub(super) fn require_read(&self, record: &Record) -> Result<()> {
        if self.may_read(record) { Ok(()) } else { Err(denied(record, "read it")) }
    }

    /// `stated` is the PERM= that the change would give the table.
    pub(super) fn require_change(&self, record: &Record, stated: Option<Permission>) -> Result<()> {
        match record.permission {
            _ if self.owns(record) => Ok(()),
            Permission::Write if stated.is_none_or(|stated| stated == Permission::Write) => Ok(()),
            Permission::Write => Err(denied(record, "give it another PERM=")),
            Permission::Read | Permission::None => Err(denied(record, "change, replace or drop it")),
        }
    }

    fn may_read(&self, record: &Record) -> bool {
        self.owns(record) || record.permission != Permission::None
    }

    fn owns(&self, record: &Record) -> bool {
        self.user.is_none() || record.owner == self.user
    }
}

fn denied(record: &Record, wanted: &'static str) -> Error {
    let owner = record.owner.clone().unwrap_or_else(|| "the server".to_owned());
    Error::Denied { name: record.key.table_name(), owner, wanted }
}
