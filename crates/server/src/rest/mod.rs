//! The CAS REST protocol, as swat speaks it.

mod answer;
mod body;
mod decode;
mod encode;
mod session;
mod table;

use std::sync::Arc;
use std::time::Instant;

pub(crate) use answer::failure;
use answer::{Journal, Reply};
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, Request, State};
use axum::http::{Method, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use axum::{Extension, Router};
use body::Incoming;
pub(crate) use body::{MAX_HEADER_PARAMETER_BYTES, discard};
use maser_lang::CasSession;
use serde_json::json;
use session::Open;
pub(crate) use session::{Registry, end_idle_sessions};
use uuid::Uuid;

use crate::app::App;
use crate::login::Login;
use crate::refusal::Refusal;

type Reached<T> = Result<Path<T>, PathRejection>;

pub(crate) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/cas/sessions", put(open).post(open))
        .route("/cas/sessions/{id}", get(status).delete(end))
        .route("/cas/sessions/{id}/actions/{action}", post(act).put(act))
}

async fn open(State(app): State<Arc<App>>, Extension(Login { user }): Extension<Login>) -> Result<Response, Refusal> {
    let (seat, id, started) = (app.sessions.admit(&user)?, Uuid::new_v4().to_string(), Instant::now());
    blocking(move || {
        let program = app.session(&user)?;
        let threads = maser_engine::Context::clone(program.context());
        let cas = CasSession::open(program, &id, app.limits.idle);
        let cas = cas.map_err(|error| Refusal::unavailable(error.message()))?;
        app.log_action(&user, &id, "open", "ok", started.elapsed());
        let answer = json_response(json!({ "session": id }).to_string());
        app.rest.add(Open::new(id, user, cas, threads, seat));
        Ok(answer)
    })
    .await
}

async fn status(
    State(app): State<Arc<App>>,
    Extension(login): Extension<Login>,
    id: Reached<String>,
) -> Result<Response, Refusal> {
    let session = app.rest.find(&login.user, &parts(id)?)?;
    Ok(json_response(json!({ "uuid": session.id, "isIdle": session.is_idle() }).to_string()))
}

async fn end(
    State(app): State<Arc<App>>,
    Extension(login): Extension<Login>,
    id: Reached<String>,
) -> Result<Response, Refusal> {
    let session = app.rest.find(&login.user, &parts(id)?)?;
    app.rest.end(&session);
    app.log_action(&session.user, &session.id, "end", "ok", session.age());
    blocking(move || Ok(json_response(json!({ "uuid": session.id }).to_string()))).await
}

/// POST sends an action's parameters. PUT sends a file, with the parameters in a header.
async fn act(
    State(app): State<Arc<App>>,
    Extension(login): Extension<Login>,
    path: Reached<(String, String)>,
    request: Request,
) -> Response {
    let (is_upload, started) = (request.method() == Method::PUT, Instant::now());
    let incoming = Incoming::new(request, app.limits.patience);
    run(&app, &login, path, incoming, is_upload).await.unwrap_or_else(|refusal| {
        app.log_action(&login.user, "-", "-", &format!("refused-{}", refusal.status.as_u16()), started.elapsed());
        refusal.of_upload(is_upload).into_response()
    })
}

async fn run(
    app: &Arc<App>,
    login: &Login,
    path: Reached<(String, String)>,
    incoming: Incoming,
    is_upload: bool,
) -> Result<Response, Refusal> {
    let (id, action) = parts(path)?;
    let session = app.rest.find(&login.user, &id)?;
    // The end of a session does not wait behind an endless step.
    if ["session.endsession", "endsession"].iter().any(|name| action.eq_ignore_ascii_case(name)) {
        session.cancel_action();
    }
    // Bodies are read in turn too, so that no session holds more than one.
    let (turn, _cancelled_if_the_client_leaves) = session.take_turn().await?;
    let sent = if is_upload { incoming.upload(app).await? } else { incoming.parameters(app).await? };

    let app = Arc::clone(app);
    blocking(move || {
        let (started, mut parameters) = (Instant::now(), decode::parameters(&sent.json)?);
        let journal = Arc::new(Journal::asked_by(&mut parameters));
        let upload = sent.file.as_ref().map(|file| file.path());
        let answer = session.cas.call(&action, &parameters, upload, turn.cancel.clone(), journal.clone());
        if session.cas.has_ended() {
            app.rest.end(&session);
        }
        let name = answer.action.map_or("unknown".to_owned(), |(set, action)| format!("{set}.{action}"));
        let Reply { body, outcome } = Reply::new(&app, &answer, &journal, started.elapsed());
        app.log_action(&session.user, &session.id, &name, outcome, started.elapsed());
        drop(answer);
        session.on_its_threads(app.tidy);
        (app.tidy)();
        drop(turn);
        Ok(json_response(body))
    })
    .await
}

fn parts<T>(path: Reached<T>) -> Result<T, Refusal> {
    path.map(|Path(parts)| parts).map_err(|_| Refusal::bad_request("the path is not UTF-8"))
}

fn json_response(body: impl IntoResponse) -> Response {
    ([(header::CONTENT_TYPE, "application/json")], body).into_response()
}

async fn blocking(work: impl FnOnce() -> Result<Response, Refusal> + Send + 'static) -> Result<Response, Refusal> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Refusal::fault())?
}
