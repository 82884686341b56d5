//! What all requests share.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use maser_actions::Catalog;
use maser_engine::{Budget, Level, Observer};
use maser_lang::Session;

use crate::login::Logins;
use crate::refusal::Refusal;
use crate::sessions::Sessions;
use crate::{Limits, Options, Result, Transport, rest};

/// How much of a session's identifier the log shows: enough to tell sessions apart, and not to use one.
const LOGGED_SESSION_CHARS: usize = 8;

pub(crate) struct App {
    catalog: Arc<Catalog>,
    pub(crate) logins: Logins,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) rest: rest::Registry,
    pub(crate) limits: Limits,
    pub(crate) budget: Budget,
    pub(crate) is_proxied: bool,
    pub(crate) threads: usize,
    log: Arc<dyn Observer>,
}

impl App {
    pub(crate) fn new(options: &Options, logins: Logins) -> Result<Self> {
        Ok(Self {
            catalog: Arc::default(),
            logins,
            sessions: Arc::new(Sessions::new(options.limits)),
            rest: rest::Registry::default(),
            limits: options.limits,
            budget: options.budget.clone(),
            is_proxied: matches!(options.transport, Transport::Proxied),
            threads: options.threads,
            log: Arc::clone(&options.log),
        })
    }

    /// A new session of a user, with threads of its own. This blocks.
    pub(crate) fn session(&self, _user: &str) -> Result<Session, Refusal> {
        let engine = maser_engine::Context::new(self.threads, self.budget.clone()).map_err(Refusal::unavailable)?;
        Ok(Session::new(maser_actions::Context::new(engine, maser_storage::Files::local()), Arc::clone(&self.catalog)))
    }

    /// Logs that an action or a program has ended. `name` and `outcome` are the server's own words, never a client's.
    pub(crate) fn log_action(&self, user: &str, session: &str, name: &str, outcome: &str, elapsed: Duration) {
        let (session, seconds) = (session.get(..LOGGED_SESSION_CHARS).unwrap_or(session), elapsed.as_secs_f64());
        self.log(format_args!("user={user} session={session} action={name} outcome={outcome} seconds={seconds:.3}"));
    }

    pub(crate) fn log(&self, line: fmt::Arguments<'_>) {
        self.log.log(Level::Plain, &format!("{} {line}", Utc::now().to_rfc3339_opts(SecondsFormat::Millis, true)));
    }
}
