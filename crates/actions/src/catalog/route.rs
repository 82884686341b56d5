//! The part of a table's name that is no part of its identity.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Weak;

use super::Permission;

/// How a table's name was reached. Names that differ only in this are one name.
#[derive(Clone, Debug, Default)]
pub(super) struct Route(Option<Box<Way>>);

#[derive(Clone, Debug, Default)]
pub(super) struct Way {
    /// To a WORK library.
    pub(super) libref: Option<Libref>,
    /// To a caslib.
    pub(super) leases: Option<Leases>,
    pub(super) permission: Option<Permission>,
    pub(super) ends_lifetime: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Libref {
    pub(super) name: String,
    pub(super) is_read_only: bool,
}

/// Each lasts as long as that scope of a caslib.
#[derive(Clone, Debug)]
pub(super) struct Leases {
    pub(super) own: Weak<()>,
    pub(super) global: Weak<()>,
}

impl Route {
    pub(super) fn with(self, change: impl FnOnce(&mut Way)) -> Self {
        let mut way = self.0.unwrap_or_default();
        change(&mut way);
        Self(Some(way))
    }

    pub(super) fn libref(&self) -> Option<&Libref> {
        self.0.as_ref()?.libref.as_ref()
    }

    pub(super) fn permission(&self) -> Option<Permission> {
        self.0.as_ref()?.permission
    }

    pub(super) fn ends_lifetime(&self) -> bool {
        self.0.as_ref().is_some_and(|way| way.ends_lifetime)
    }

    /// The route to the global scope of the same caslib.
    pub(super) fn global(&self) -> Self {
        self.clone().with(|way| way.leases.iter_mut().for_each(|leases| leases.own = leases.global.clone()))
    }

    pub(super) fn has_lapsed(&self) -> bool {
        self.0.as_ref().and_then(|way| way.leases.as_ref()).is_some_and(|leases| leases.own.strong_count() == 0)
    }
}

impl PartialEq for Route {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Route {}

impl PartialOrd for Route {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Route {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl Hash for Route {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}
