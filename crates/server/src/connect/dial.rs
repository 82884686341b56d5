//! The client's end: reaching a server, and saying why that failed.

use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::Duration;

use axum::http::{HeaderValue, StatusCode, header};
use base64::prelude::{BASE64_STANDARD, Engine};
use bytes::Bytes;
use rustls::CertificateError;
use tokio::net::TcpStream;
use tokio::time::timeout;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::handshake::client::{Request, Response};
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Error, Message};
use tokio_tungstenite::{Connector, MaybeTlsStream, WebSocketStream, client_async_tls_with_config};

use super::{Address, MAX_MESSAGE_BYTES, Receiver, Sender, VERSION_HEADER, line, trust};

/// How long a server may take to let a client in, and how long it may then be silent.
const PATIENCE: Duration = Duration::from_secs(20);
/// More than a server sends before it waits for its client. So the socket is read even while a pager holds up the
/// output, and the server does not take the client for gone.
const INBOX_MESSAGES: usize = 1 << 20;

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Why there is no connection.
#[derive(Debug, thiserror::Error)]
#[error("cannot connect to {address}: {reason}")]
pub struct DialError {
    address: String,
    reason: String,
}

/// A client's connection to a new session of its own.
pub struct Connection {
    /// To the server.
    pub sender: Sender,
    /// From the server.
    pub receiver: Receiver,
}

impl Connection {
    /// Logs in, with the [version](super::Host::version) of the client's messages. For https, `authorities` is a PEM
    /// file of the certificates to trust in place of the system's. No redirection is followed.
    pub fn open(
        address: &Address,
        (user, password): (&str, &str),
        authorities: Option<&Path>,
        version: &'static str,
    ) -> Result<Self, DialError> {
        let failed = |reason: String| DialError { address: address.to_string(), reason };
        let connector = match address.is_encrypted() {
            true => Connector::Rustls(trust::configuration(authorities).map_err(failed)?),
            false => Connector::Plain,
        };
        let request = request(address, user, password, version).map_err(|cause| failed(cause.to_string()))?;
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let runtime = runtime.map_err(|cause| failed(cause.to_string()))?;
        let socket = match runtime.block_on(async { timeout(PATIENCE, handshake(address, request, connector)).await }) {
            Ok(socket) => socket.map_err(|error| failed(explain(error, address, user, version)))?,
            Err(_) => return Err(failed(format!("there was no answer in {} seconds", PATIENCE.as_secs()))),
        };
        let (sender, receiver, pump) = line::open(INBOX_MESSAGES);
        let carry = move || runtime.block_on(pump.run(socket, contents, || PATIENCE));
        let thread = std::thread::Builder::new().name("maser-connect".to_owned());
        thread.spawn(carry).map_err(|cause| failed(cause.to_string()))?;
        Ok(Self { sender, receiver })
    }
}

fn request(address: &Address, user: &str, password: &str, version: &'static str) -> Result<Request, Error> {
    let mut request = address.socket_url().into_client_request()?;
    let mut login = HeaderValue::try_from(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}"))))?;
    login.set_sensitive(true);
    request.headers_mut().insert(header::AUTHORIZATION, login);
    request.headers_mut().insert(VERSION_HEADER, HeaderValue::from_static(version));
    Ok(request)
}

async fn handshake(address: &Address, request: Request, connector: Connector) -> Result<Socket, Error> {
    let stream = TcpStream::connect(address.host_and_port()).await?;
    if address.is_loopback() && !stream.peer_addr()?.ip().to_canonical().is_loopback() {
        return Err(io::Error::other("the name localhost leads to another machine").into());
    }
    stream.set_nodelay(true)?;
    let most = Some(MAX_MESSAGE_BYTES);
    let limits = WebSocketConfig::default().max_message_size(most).max_frame_size(most);
    Ok(client_async_tls_with_config(request, stream, Some(limits), Some(connector)).await?.0)
}

fn explain(error: Error, address: &Address, user: &str, version: &str) -> String {
    let other_scheme = if address.is_encrypted() { "http" } else { "https" };
    let strange = format!("what answers there is not a maser server, or needs {other_scheme}://");
    match error {
        Error::Http(response) => refusal(&response, user, version),
        Error::Io(cause) => match cause.get_ref().and_then(|inner| inner.downcast_ref()) {
            Some(rustls::Error::InvalidCertificate(
                CertificateError::UnknownIssuer | CertificateError::BadSignature | CertificateError::Other(_),
            )) => "its certificate is not trusted; name it, or its issuer's, with --ca".to_owned(),
            Some(rustls::Error::InvalidMessage(_)) => strange,
            Some(fault) => fault.to_string(),
            None if cause.kind() == ErrorKind::ConnectionRefused => {
                format!("nothing listens on port {}; is `maser serve` running?", address.host_and_port().1)
            }
            None if [ErrorKind::UnexpectedEof, ErrorKind::ConnectionReset].contains(&cause.kind()) => strange,
            None => cause.to_string(),
        },
        _ => strange,
    }
}

fn refusal(response: &Response, user: &str, version: &str) -> String {
    let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok());
    if let Some(theirs) = header(VERSION_HEADER) {
        return format!("the server is maser {theirs} and this is maser {version}; both must be the same");
    }
    let body = response.body().as_deref().and_then(|body| serde_json::from_slice::<serde_json::Value>(body).ok());
    match (response.status(), body.as_ref().and_then(|body| body["details"].as_str())) {
        (StatusCode::UNAUTHORIZED, Some(details)) => format!("the login as {user} was refused: {details}"),
        (StatusCode::NOT_FOUND, Some(_)) => "the server has nothing at this path".to_owned(),
        (_, Some(details)) => details.to_owned(),
        (status, None) => match header("location") {
            Some(location) => format!("it answers {status}, and points to {location}"),
            None => format!("it answers {status}; is it a maser server, and does any proxy let WebSockets through?"),
        },
    }
}

fn contents(frame: Result<Message, Error>) -> io::Result<Bytes> {
    let ended = |reason: &str| Err(io::Error::new(ErrorKind::ConnectionAborted, reason));
    match frame {
        Ok(Message::Binary(message)) => Ok(message),
        Ok(Message::Close(Some(farewell))) if !farewell.reason.is_empty() => ended(&farewell.reason),
        Ok(Message::Close(_)) | Err(_) => ended("the server or the network went down"),
        Ok(_) => Ok(Bytes::new()),
    }
}
