//! The server's end: a session for each connection, which ends with it.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use axum::extract::State;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use bytes::Bytes;
use maser_engine::CancelToken;
use maser_lang::Session;
use tokio::time::{sleep, timeout};
use uuid::Uuid;

use super::line::{self, Pump};
use super::{MAX_MESSAGE_BYTES, PATH, Receiver, Sender, VERSION_HEADER};
use crate::app::App;
use crate::login::Login;
use crate::refusal::Refusal;

/// As much as a local program has on the main thread.
const STACK_BYTES: usize = 8 << 20;
const INBOX_MESSAGES: usize = 2;
const LOOK_FOR_STOP: Duration = Duration::from_millis(250);
const FAREWELL: Duration = Duration::from_secs(1);

/// What serves the clients of `maser --connect`.
#[derive(Clone, Copy)]
pub struct Host {
    /// The version of its messages. A client must name the same.
    pub version: &'static str,
    /// Serves one client, on a thread of its own. It must end the session's work once the connection ends.
    pub serve: fn(Guest),
}

/// A client who has logged in.
pub struct Guest {
    /// A new session of the client's user.
    pub session: Session,
    /// To the client.
    pub sender: Sender,
    /// From the client.
    pub receiver: Receiver,
    /// For each piece of work.
    pub journal: Journal,
}

/// Tells the server when a guest's session is at work.
pub struct Journal {
    app: Arc<App>,
    user: Arc<str>,
    session: String,
    is_busy: Arc<AtomicBool>,
}

impl Journal {
    /// Does the work, and logs its name with the word that `outcome` has for how it ended.
    pub fn record<T>(&self, name: &'static str, work: impl FnOnce() -> T, outcome: impl Fn(&T) -> &'static str) -> T {
        let started = Instant::now();
        self.is_busy.store(true, Ordering::Relaxed);
        let result = work();
        self.is_busy.store(false, Ordering::Relaxed);
        self.app.log_action(&self.user, &self.session, name, outcome(&result), started.elapsed());
        result
    }
}

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new().route(PATH, get(connect))
}

async fn connect(
    State(app): State<Arc<App>>,
    Extension(Login { user }): Extension<Login>,
    headers: HeaderMap,
    upgrade: WebSocketUpgrade,
) -> Result<Response, Refusal> {
    let host = app.host.ok_or_else(|| Refusal::new(StatusCode::NOT_IMPLEMENTED, "this server runs no programs"))?;
    if headers.get(VERSION_HEADER).is_none_or(|version| version != host.version) {
        let refusal = Refusal::new(StatusCode::CONFLICT, "the client and the server are of different versions");
        return Ok(([(VERSION_HEADER, host.version)], refusal).into_response());
    }
    let seat = app.sessions.admit(&user)?;
    let (opener, owner) = (Arc::clone(&app), Arc::clone(&user));
    let session = tokio::task::spawn_blocking(move || opener.session(&owner)).await.map_err(|_| Refusal::fault())??;

    let (stop, is_busy, limits) = (seat.cancel_token().clone(), Arc::<AtomicBool>::default(), app.limits);
    let journal = Journal { app, user, session: Uuid::new_v4().to_string(), is_busy: Arc::clone(&is_busy) };
    let (sender, receiver, pump) = line::open(INBOX_MESSAGES);
    let seat = Arc::new(seat);
    let seat_of_work = Arc::clone(&seat);
    let work = move || {
        journal.record("connect", || (), |()| "ok");
        (host.serve)(Guest { session, sender, receiver, journal });
        drop(seat_of_work);
    };
    let thread = std::thread::Builder::new().name("maser-connect".to_owned()).stack_size(STACK_BYTES);
    thread.spawn(work).map_err(Refusal::unavailable)?;

    // A suspended shell or a sleeping laptop costs little, but a step that nobody waits for holds up others.
    let patience =
        move || if is_busy.load(Ordering::Relaxed) { limits.patience } else { limits.patience.max(limits.idle) };
    let upgrade = upgrade.max_message_size(MAX_MESSAGE_BYTES).max_frame_size(MAX_MESSAGE_BYTES);
    Ok(upgrade.on_upgrade(async move |socket| {
        carry(socket, pump, patience, stop).await;
        drop(seat);
    }))
}

async fn carry(mut socket: WebSocket, pump: Pump, patience: impl Fn() -> Duration, stop: CancelToken) {
    let stopped = async {
        while !stop.is_cancelled() {
            sleep(LOOK_FOR_STOP).await;
        }
    };
    let reason = tokio::select! {
        ending = pump.run(&mut socket, contents, patience) => match ending {
            io::ErrorKind::TimedOut => "the server heard nothing from this client for too long",
            _ => "the server ended the session",
        },
        () = stopped => "the server was stopped",
    };
    let farewell = Message::Close(Some(CloseFrame { code: close_code::AWAY, reason: reason.into() }));
    _ = timeout(FAREWELL, socket.send(farewell)).await;
}

fn contents(frame: Result<Message, axum::Error>) -> io::Result<Bytes> {
    match frame.map_err(io::Error::other)? {
        Message::Binary(message) => Ok(message),
        Message::Ping(_) | Message::Pong(_) => Ok(Bytes::new()),
        Message::Text(_) | Message::Close(_) => Err(io::ErrorKind::ConnectionAborted.into()),
    }
}
