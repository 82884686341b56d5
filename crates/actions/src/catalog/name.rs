//! The names by which programs know tables.

use std::fmt;
use std::sync::Weak;

use super::Permission;
use super::route::{Leases, Libref, Route};
use crate::{Error, Result};

/// Parts WORK from its number in a tag. No program can spell such a tag by accident.
pub(super) const WORK_NUMBER: char = '\u{1f}';

/// A table's name space (its tag) and name. Letter case does not matter: both are held in upper case.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TableName {
    tag: String,
    name: String,
    pub(super) route: Route,
}

impl TableName {
    /// What every session calls its own library, and the tag of the first such library.
    pub const WORK: &str = "WORK";

    /// The scope of a caslib's tables that every session sees.
    pub const GLOBAL: &str = "GLOBAL";

    /// The table `name` of a caslib, in the scope of one session or in [`Self::GLOBAL`].
    pub fn in_caslib(caslib: &str, scope: &str, name: &str) -> Self {
        Self::new(&format!("{caslib}({scope})"), name)
    }

    /// Its caslib, if it is in one.
    pub fn caslib(&self) -> Option<&str> {
        Some(self.tag.strip_suffix(')')?.split_once('(')?.0)
    }

    /// The global table of its name and caslib, if it is in one.
    pub fn global(&self) -> Option<Self> {
        Some(Self { route: self.route.global(), ..Self::in_caslib(self.caslib()?, Self::GLOBAL, &self.name) })
    }

    /// The table `name` in the name space `tag`.
    pub fn new(tag: &str, name: &str) -> Self {
        Self { tag: tag.to_uppercase(), name: name.to_uppercase(), route: Route::default() }
    }

    /// Whether it is in the WORK library of some session.
    pub fn is_work(&self) -> bool {
        self.tag.strip_prefix(Self::WORK).is_some_and(|rest| rest.is_empty() || rest.starts_with(WORK_NUMBER))
    }

    /// The same name, reached by a libref, which messages then show. If that is read-only, nothing changes the table.
    #[must_use]
    pub fn through(self, libref: &str, is_read_only: bool) -> Self {
        let libref = Some(Libref { name: libref.to_uppercase(), is_read_only });
        Self { route: self.route.with(|way| way.libref = libref), ..self }
    }

    /// The same name in a caslib, which can be written only while `own` lives, and its global one while `global` does.
    /// So a slow writer leaves nothing in a later session or caslib of the same name.
    #[must_use]
    pub fn leased(self, own: Weak<()>, global: Weak<()>) -> Self {
        Self { route: self.route.with(|way| way.leases = Some(Leases { own, global })), ..self }
    }

    /// The same name, under which a table that is written gets this PERM=, if there is one.
    #[must_use]
    pub fn permitting(self, permission: Option<Permission>) -> Self {
        Self { route: self.route.with(|way| way.permission = permission), ..self }
    }

    /// The same name, under which a table that is written does not take over the lifetime of the one that it replaces.
    #[must_use]
    pub fn without_lifetime(self) -> Self {
        Self { route: self.route.with(|way| way.ends_lifetime = true), ..self }
    }

    /// Fails if its [lease](Self::leased) has ended.
    pub fn require_lease(&self) -> Result<()> {
        if self.route.has_lapsed() { Err(Error::Lapsed(self.clone())) } else { Ok(()) }
    }

    /// Another table of the same name space, reached in the same way.
    pub(super) fn beside(&self, name: &str) -> Self {
        Self { name: name.to_owned(), ..self.clone() }
    }

    /// Whether it is in the scope of one CAS session or in a WORK library, and so ends with a session.
    pub(super) fn is_of_session(&self) -> bool {
        self.is_work() || self.global().is_some_and(|global| global.tag != self.tag)
    }

    /// What messages call the name space.
    pub fn library(&self) -> &str {
        match self.route.libref() {
            Some(libref) => &libref.name,
            None if self.is_work() => Self::WORK,
            None => &self.tag,
        }
    }

    /// The name space.
    pub fn tag(&self) -> &str {
        &self.tag
    }

    /// The name within the name space.
    pub fn name(&self) -> &str {
        &self.name
    }
}

impl fmt::Display for TableName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.library(), self.name)
    }
}
