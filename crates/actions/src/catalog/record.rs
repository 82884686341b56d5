//! What the catalog knows of a table, besides its rows.

use std::fmt;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use super::{Permission, TableName};

/// Where a table is held. Each user has a space apart, so no name that one user spells leads to another's own table.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    /// `None` in the space that all share.
    pub(super) user: Option<String>,
    pub(super) tag: String,
    pub(super) name: String,
}

impl Key {
    pub(super) fn table_name(&self) -> TableName {
        TableName::new(&self.tag, &self.name)
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.tag, self.name)?;
        self.user.iter().try_for_each(|user| write!(f, " of {user}"))
    }
}

/// How long a table stays in the catalog.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lifetime {
    /// The time, counted from now.
    pub duration: Duration,
    /// Whether each read or change of the table starts that time again.
    #[serde(default)]
    pub from_last_use: bool,
}

/// When things happened to the table of a name, as SAS datetimes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Times {
    /// When the name was first written.
    pub created: f64,
    /// When it was last written.
    pub changed: f64,
    /// When it was last read or written.
    pub used: f64,
}

/// A table's place, owner, PERM=, times and lifetime.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// Where the table is held.
    pub key: Key,
    /// Its creator; `None` without a server.
    pub(super) owner: Option<String>,
    pub(super) permission: Permission,
    pub(super) times: Times,
    /// With the moment from which it counts.
    pub(super) lifetime: Option<(Lifetime, SystemTime)>,
}

impl Record {
    pub(super) fn new(key: Key, owner: Option<&str>) -> Self {
        let now = maser_step::now();
        let times = Times { created: now, changed: now, used: now };
        Self { key, owner: owner.map(str::to_owned), permission: Permission::default(), times, lifetime: None }
    }

    pub(super) fn note_change(&mut self) {
        self.times.changed = maser_step::now();
        self.note_use();
    }

    pub(super) fn note_use(&mut self) {
        self.times.used = maser_step::now();
        if let Some((Lifetime { from_last_use: true, .. }, since)) = &mut self.lifetime {
            *since = SystemTime::now();
        }
    }

    pub(super) fn has_expired(&self) -> bool {
        self.lifetime.is_some_and(|(lifetime, since)| since.elapsed().unwrap_or_default() >= lifetime.duration)
    }
}
