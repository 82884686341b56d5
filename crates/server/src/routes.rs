//! The endpoints, and the gate that every request passes.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::{ConnectInfo, Request, State};
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum_server::ConnectionShutdown;

use crate::app::App;
use crate::login::Caller;
use crate::refusal::Refusal;
use crate::{connect, rest};

pub(crate) fn router(app: &Arc<App>) -> Router {
    rest::routes()
        .merge(connect::routes())
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "sessions are at /cas/sessions"))
        .method_not_allowed_fallback(async || Refusal::new(StatusCode::METHOD_NOT_ALLOWED, "no such method here"))
        .layer(from_fn_with_state(Arc::clone(app), gate))
        .with_state(Arc::clone(app))
}

/// Lets a request through with its [`Login`](crate::login::Login). Only the question of health needs none.
async fn gate(
    State(app): State<Arc<App>>,
    ConnectInfo(peer): ConnectInfo<SocketAddr>,
    mut request: Request,
    next: Next,
) -> Response {
    let (method, path, headers) = (request.method(), request.uri().path(), request.headers());
    if path == "/health" && [Method::GET, Method::HEAD].contains(method) {
        return last_answer(&request, ([(header::CONTENT_TYPE, "application/json")], r#"{"status":"ok"}"#));
    }
    let address = forwarded_for(headers).filter(|_| app.is_proxied).unwrap_or(peer.ip());
    let is_upload = method == Method::PUT && path.contains("/actions/");
    let login = if is_from_a_page(headers) {
        Err(Refusal::new(StatusCode::FORBIDDEN, "the server takes no requests from web pages"))
    } else {
        let caller = Caller { address, session_owner: app.rest.owner_at(path) };
        app.logins.check(headers.get(header::AUTHORIZATION), caller).await
    };
    match login {
        Ok(login) => {
            request.extensions_mut().insert(login);
            next.run(request).await
        }
        Err(refusal) => {
            // The name stays out of the log, since people type passwords in its place.
            app.log(format_args!("address={address} refused={}", refusal.status.as_u16()));
            let answer = last_answer(&request, refusal.of_upload(is_upload));
            rest::discard(request.into_body().into_data_stream(), app.limits.patience);
            answer
        }
    }
}

/// Browsers say where a request comes from, and no page can keep them from it.
fn is_from_a_page(headers: &HeaderMap) -> bool {
    headers.contains_key(header::ORIGIN) || headers.get("sec-fetch-site").is_some_and(|site| site != "none")
}

/// The last address is the one that the proxy added. The client may have made up the others.
fn forwarded_for(headers: &HeaderMap) -> Option<IpAddr> {
    headers.get_all("x-forwarded-for").iter().next_back()?.to_str().ok()?.rsplit(',').next()?.trim().parse().ok()
}

/// Nobody keeps a connection without a login.
fn last_answer(request: &Request, answer: impl IntoResponse) -> Response {
    request.extensions().get::<ConnectionShutdown>().into_iter().for_each(ConnectionShutdown::graceful_shutdown);
    ([(header::CONNECTION, HeaderValue::from_static("close"))], answer).into_response()
}
