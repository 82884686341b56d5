//! The sessions that clients have opened, in which actions take turns.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::StatusCode;
use maser_engine::{CancelToken, Context};
use maser_lang::CasSession;
use tokio::sync::OwnedMutexGuard;

use crate::app::App;
use crate::locked;
use crate::refusal::Refusal;
use crate::sessions::Seat;

/// How often idle sessions are looked for.
const SWEEP: Duration = Duration::from_millis(250);

/// The open sessions, by identifier.
#[derive(Default)]
pub(crate) struct Registry(Mutex<HashMap<String, Arc<Open>>>);

pub(super) struct Open {
    pub(super) id: String,
    pub(super) user: Arc<str>,
    pub(super) cas: CasSession,
    threads: Context,
    opened: Instant,
    turn: Arc<tokio::sync::Mutex<()>>,
    activity: Arc<Mutex<Activity>>,
    /// Last, so that it counts until the tables are gone.
    seat: Seat,
}

struct Activity {
    /// When the last action ended.
    last: Instant,
    /// The token of the last action to begin.
    cancel: CancelToken,
}

/// The sole right to run an action in a session.
pub(super) struct Turn {
    pub(super) cancel: CancelToken,
    activity: Arc<Mutex<Activity>>,
    _guard: OwnedMutexGuard<()>,
}

/// Cancels an action when it is dropped, as a request is when its client hangs up.
pub(super) struct Interest(CancelToken);

impl Drop for Turn {
    fn drop(&mut self) {
        locked(&self.activity).last = Instant::now();
    }
}

impl Drop for Interest {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Open {
    pub(super) fn new(id: String, user: Arc<str>, cas: CasSession, threads: Context, seat: Seat) -> Self {
        let opened = Instant::now();
        let activity = Arc::new(Mutex::new(Activity { last: opened, cancel: CancelToken::default() }));
        Self { id, user, cas, threads, opened, turn: Arc::default(), activity, seat }
    }

    pub(super) async fn take_turn(&self) -> Result<(Turn, Interest), Refusal> {
        let (_guard, cancel) = (Arc::clone(&self.turn).lock_owned().await, CancelToken::default());
        locked(&self.activity).cancel = cancel.clone();
        if self.seat.cancel_token().is_cancelled() {
            return Err(unknown());
        }
        Ok((Turn { cancel: cancel.clone(), activity: Arc::clone(&self.activity), _guard }, Interest(cancel)))
    }

    /// Does not wait for it.
    pub(super) fn on_its_threads(&self, work: fn()) {
        self.threads.install(|| rayon::spawn_broadcast(move |_| work()));
    }

    pub(super) fn cancel_action(&self) {
        locked(&self.activity).cancel.cancel();
    }

    pub(super) fn is_idle(&self) -> bool {
        self.turn.try_lock().is_ok()
    }

    pub(super) fn age(&self) -> Duration {
        self.opened.elapsed()
    }

    /// Cancels its action, and all that wait for their turn.
    fn close(&self) {
        self.seat.cancel_token().cancel();
        self.cancel_action();
    }

    fn has_timed_out(&self) -> bool {
        self.is_idle() && locked(&self.activity).last.elapsed() >= self.cas.timeout()
    }
}

impl Registry {
    pub(super) fn add(&self, session: Open) {
        locked(&self.0).insert(session.id.clone(), Arc::new(session));
    }

    /// Another user's session is as unknown as one that never was.
    pub(super) fn find(&self, user: &str, id: &str) -> Result<Arc<Open>, Refusal> {
        let session = locked(&self.0).get(&id.to_ascii_lowercase()).filter(|session| &*session.user == user).cloned();
        let session = session.ok_or_else(unknown)?;
        locked(&session.activity).last = Instant::now();
        Ok(session)
    }

    /// The user of the session that a request's path names.
    pub(crate) fn owner_at(&self, path: &str) -> Option<Arc<str>> {
        let id = path.strip_prefix("/cas/sessions/")?.split('/').next()?;
        locked(&self.0).get(id).map(|session| Arc::clone(&session.user))
    }

    /// Its tables go with the last reference to it.
    pub(super) fn end(&self, session: &Open) {
        session.close();
        locked(&self.0).remove(&session.id);
    }

    pub(crate) fn end_all(&self) {
        let all = std::mem::take(&mut *locked(&self.0));
        all.values().for_each(|session| session.close());
        tokio::task::spawn_blocking(move || drop(all));
    }
}

fn unknown() -> Refusal {
    Refusal::new(StatusCode::NOT_FOUND, "there is no such session; it may have ended, or been idle for too long")
}

/// Ends each session that has been idle for its time, for as long as the server runs.
pub(crate) async fn end_idle_sessions(app: Arc<App>) {
    loop {
        tokio::time::sleep(SWEEP).await;
        let idle = Vec::from_iter(locked(&app.rest.0).extract_if(|_, session| session.has_timed_out()));
        for (_, session) in idle {
            session.close();
            app.log_action(&session.user, &session.id, "end", "idle", session.age());
            tokio::task::spawn_blocking(move || drop(session));
        }
    }
}
