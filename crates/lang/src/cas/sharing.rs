//! The caslibs that a server's operator has given to all users, and the threads that one user may have.

use std::collections::BTreeMap;
use std::sync::Arc;

use maser_actions::Context;
use maser_engine::MAX_THREADS;

use super::server::{Caslib, MAX_SESSIONS, PERSONAL_CASLIB, PUBLIC_CASLIB, Server, require_fit_name};
use crate::{Error, Result};

/// How many pools of threads a user may have, however large they are.
const LEAST_POOL_LIMIT: usize = 64;

/// The folder of each, by name in upper case.
pub(crate) struct SharedCaslibs(BTreeMap<String, Option<String>>);

/// Counts a pool of threads against its user's limit, until it is dropped.
pub(crate) struct Seat {
    _share: Arc<()>,
}

impl SharedCaslibs {
    /// These caslibs, and PUBLIC in any case.
    pub(crate) fn new(folders: impl IntoIterator<Item = (String, String)>) -> Result<Self> {
        let mut caslibs = BTreeMap::from([(PUBLIC_CASLIB.to_owned(), None)]);
        for (name, folder) in folders {
            let name = name.trim().to_uppercase();
            require_fit_name(&name)?;
            if name == PERSONAL_CASLIB {
                return Err(Error::program(format!("{name} is each user's own caslib, so it cannot be a shared one")));
            }
            if let Some(Some(_)) = caslibs.insert(name.clone(), Some(folder)) {
                return Err(Error::program(format!("the caslib {name} is given twice")));
            }
        }
        Ok(Self(caslibs))
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    /// A user's own sessions and caslibs, which start as these and the personal one.
    pub(crate) fn server_of(&self, user: &str, personal_folder: String, is_lasting: bool) -> Server {
        let lifetime = if is_lasting { "" } else { ", whose files go when the server stops" };
        let personal = Caslib {
            name: PERSONAL_CASLIB.to_owned(),
            folder: Some(personal_folder),
            description: format!("The personal caslib of {user}{lifetime}"),
            ..Caslib::default()
        };
        let shared = self.0.iter().map(|(name, folder)| Caslib {
            name: name.clone(),
            folder: folder.clone(),
            ..Caslib::default()
        });
        Server::of_user(user, shared.chain([personal]))
    }
}

impl Server {
    /// A pool as large as the caller's. Rayon never preempts, so work that shared a pool would not overlap.
    pub(crate) fn start_pool(&self, caller: &Context) -> Result<(maser_engine::Context, Seat)> {
        let seat = Seat { _share: Arc::clone(&self.pools) };
        let limit = (MAX_THREADS / caller.threads()).clamp(LEAST_POOL_LIMIT, MAX_SESSIONS);
        // The server holds one share itself.
        if self.user.is_some() && Arc::strong_count(&self.pools) - 1 > limit {
            return Err(Error::program(format!("a user can have at most {limit} CAS sessions and tasks at work"))
                .with_help("end those that have done their work"));
        }
        Ok((maser_engine::Context::new(caller.threads(), caller.budget().clone())?, seat))
    }
}
