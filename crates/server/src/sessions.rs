//! Counting the sessions of every kind against the limits, and ending them when the server stops.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use axum::http::StatusCode;
use maser_engine::CancelToken;
use tokio::sync::watch;

use crate::refusal::Refusal;
use crate::{Limits, locked};

pub(crate) struct Sessions {
    limits: Limits,
    state: Mutex<State>,
    count: watch::Sender<usize>,
}

#[derive(Default)]
struct State {
    seats: HashMap<u64, (Arc<str>, CancelToken)>,
    admitted: u64,
    is_closed: bool,
}

/// The right to have one session, until this is dropped.
pub(crate) struct Seat {
    sessions: Arc<Sessions>,
    number: u64,
    cancel: CancelToken,
}

impl Sessions {
    pub(crate) fn new(limits: Limits) -> Self {
        Self { limits, state: Mutex::default(), count: watch::Sender::new(0) }
    }

    pub(crate) fn admit(self: &Arc<Self>, user: &str) -> Result<Seat, Refusal> {
        let (mut state, Limits { sessions, sessions_per_user, .. }) = (locked(&self.state), self.limits);
        if state.is_closed {
            return Err(Refusal::unavailable("the server is stopping"));
        }
        if state.seats.values().filter(|(own, _)| &**own == user).count() >= sessions_per_user {
            let details = format!(
                "a user can have at most {sessions_per_user} sessions; end those that have done their work, which \
                 swat does with terminate() and not with close()"
            );
            return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, details));
        }
        if state.seats.len() >= sessions {
            return Err(Refusal::unavailable(format!("the server can have at most {sessions} sessions")));
        }
        state.admitted += 1;
        let (number, cancel) = (state.admitted, CancelToken::default());
        state.seats.insert(number, (user.into(), cancel.clone()));
        self.count.send_replace(state.seats.len());
        Ok(Seat { sessions: Arc::clone(self), number, cancel })
    }

    /// Admits nobody any more, and cancels the token of every seat.
    pub(crate) fn close(&self) {
        let mut state = locked(&self.state);
        state.is_closed = true;
        state.seats.values().for_each(|(_, cancel)| cancel.cancel());
    }

    /// Waits until every seat has been dropped.
    pub(crate) async fn vacated(&self) {
        _ = self.count.subscribe().wait_for(|&count| count == 0).await;
    }
}

impl Seat {
    /// Is cancelled when the server stops.
    pub(crate) fn cancel_token(&self) -> &CancelToken {
        &self.cancel
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut state = locked(&self.sessions.state);
        state.seats.remove(&self.number);
        self.sessions.count.send_replace(state.seats.len());
    }
}
