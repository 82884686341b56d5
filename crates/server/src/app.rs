//! What all requests share.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use chrono::{SecondsFormat, Utc};
use maser_actions::Catalog;
use maser_actions::nodes::transport;
use maser_engine::{Budget, Level, Observer};
use maser_lang::{Session, Site, SiteOptions};

use crate::connect::Host;
use crate::login::Logins;
use crate::refusal::Refusal;
use crate::sessions::Sessions;
use crate::{Error, Limits, Options, Result, Transport, rest, state};

/// How much of a session's identifier the log shows: enough to tell sessions apart, and not to use one.
const LOGGED_SESSION_CHARS: usize = 8;

pub(crate) struct App {
    pub(crate) site: Site,
    pub(crate) logins: Logins,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) rest: rest::Registry,
    pub(crate) host: Option<Host>,
    pub(crate) tidy: fn(),
    pub(crate) limits: Limits,
    pub(crate) budget: Budget,
    pub(crate) is_proxied: bool,
    pub(crate) threads: usize,
    workers: Option<Arc<dyn transport::Transport>>,
    log: Arc<dyn Observer>,
}

impl App {
    pub(crate) fn new(options: &Options, logins: Logins) -> Result<Self> {
        Ok(Self {
            site: site(options)?,
            logins,
            sessions: Arc::new(Sessions::new(options.limits)),
            rest: rest::Registry::default(),
            host: options.host,
            tidy: options.tidy,
            limits: options.limits,
            budget: options.budget.clone(),
            is_proxied: matches!(options.transport, Transport::Proxied),
            threads: options.threads,
            workers: options.workers.clone(),
            log: Arc::clone(&options.log),
        })
    }

    /// A new session for a client. This blocks.
    pub(crate) fn session(&self, user: &str) -> Result<Session, Refusal> {
        self.start_session(user).map_err(|error| Refusal::unavailable(error.message()))
    }

    /// Each session has threads of its own. Rayon never preempts, so a shared pool would make short work wait.
    pub(crate) fn start_session(&self, user: &str) -> maser_lang::Result<Session> {
        let mut session = self.site.session(user, maser_engine::Context::new(self.threads, self.budget.clone())?)?;
        if let Some(workers) = &self.workers {
            session.set_context(session.context().with_workers(Arc::clone(workers)));
        }
        Ok(session)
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

/// The saved tables, and the caslibs, none of which may hold a file of the server's own.
fn site(options: &Options) -> Result<Site> {
    let key = if let Transport::Tls { key, .. } = &options.transport { Some(key) } else { None };
    let secrets = options.users.iter().chain(&options.state).chain(key).cloned().collect();
    let folders = SiteOptions { caslibs: options.caslibs.clone(), personal: None, secrets };
    if options.state.is_some() && options.workers.is_some() {
        return Err(Error::StateOnWorkers);
    }
    // This refuses whatever is wrong with the folders, before anything is written to the state's.
    let stateless = Site::new(Catalog::default(), folders.clone())?;
    let Some(folder) = &options.state else { return Ok(stateless) };
    let ctx = maser_engine::Context::new(options.threads, options.budget.clone());
    let (catalog, personal) = state::open(folder, &ctx.map_err(maser_lang::Error::from)?)?;
    Ok(Site::new(catalog, SiteOptions { personal: Some(personal), ..folders })?)
}
