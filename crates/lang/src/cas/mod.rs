//! CAS: sessions, caslibs, actions and CASL.
//!
//! A [`Session`] runs actions in turn, on a thread and a pool of its own. `actions` is the one table of them: values
//! go in, named results come out, and each only translates to the requests of `maser_actions`. `casl` is one caller
//! of that table. An action works in a [`Workspace`](crate::workspace::Workspace) of its own, whose librefs are the
//! session's caslibs, so it reads and writes tables with the same code as any step.

mod actions;
mod casl;
mod jobs;
mod places;
mod remote;
mod server;
mod serving;
mod session;
mod sharing;
mod statements;
mod value;

use std::collections::BTreeMap;
use std::sync::Arc;

pub(crate) use casl::{Procedure, faults};
use jobs::Jobs;
pub use remote::{Answer, CasSession};
pub(crate) use server::Server;
pub(crate) use session::Session;
pub(crate) use sharing::{Seat, SharedCaslibs};
pub use value::{Dictionary, List, ResultTable, Value, type_name};

use crate::{Error, Result};

/// A program's side of CAS: the sessions that it has started, and the jobs that it has not waited for.
#[derive(Default)]
pub(crate) struct Client {
    pub(crate) server: Arc<Server>,
    /// By name in upper case.
    sessions: BTreeMap<String, Arc<Session>>,
    current: Option<String>,
    jobs: Jobs,
    /// The session whose action this program is, if it is one.
    served: Option<Arc<Session>>,
    /// How many actions lie around this program.
    depth: usize,
}

impl Client {
    /// A program's side of a server, with no sessions yet.
    pub(crate) fn of(server: Arc<Server>) -> Self {
        Self { server, ..Self::default() }
    }

    /// The name of the session that is meant where none is named.
    pub(crate) fn current(&self) -> Option<&str> {
        self.current.as_deref()
    }

    /// Whether this is the workspace of an action.
    pub(crate) fn is_serving(&self) -> bool {
        self.served.is_some()
    }

    /// A session that has been started, or the current one.
    pub(crate) fn session(&self, name: Option<&str>) -> Result<Arc<Session>> {
        let help = "a CAS statement starts one, as in `cas mine;`";
        let name = name.or(self.current()).ok_or_else(|| Error::program("there is no CAS session").with_help(help))?;
        let session = self.sessions.get(&name.to_uppercase()).filter(|session| !session.has_ended());
        session.cloned().ok_or_else(|| {
            let live = self.sessions.values().filter(|session| !session.has_ended());
            Error::program(format!("there is no CAS session {}", name.to_uppercase()))
                .suggesting(name, live.map(|session| session.name.as_str()))
                .with_help(help)
        })
    }

    fn start(&mut self, name: &str) -> Result<Arc<Session>> {
        let session = Arc::new(Session::start(&self.server, name)?);
        self.sessions.insert(session.name.clone(), Arc::clone(&session));
        Ok(session)
    }

    fn serves(&self, session: &Arc<Session>) -> bool {
        self.served.as_ref().is_some_and(|served| Arc::ptr_eq(served, session))
    }
}
