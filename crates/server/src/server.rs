//! Starting and stopping.

use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use axum_server::Handle;
use axum_server::tls_rustls::{RustlsAcceptor, RustlsConfig};
use hyper_util::rt::TokioTimer;
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;
use tokio::time::timeout;

use crate::app::App;
use crate::connection::Acceptor;
use crate::login::Logins;
use crate::{Error, Options, Result, Transport, rest, routes};

/// Above the limit on an upload's parameters, so that their refusal is one that swat can show.
const MAX_HEAD_BYTES: usize = 2 * rest::MAX_HEADER_PARAMETER_BYTES;
/// How long a stop waits for actions to finish, and then again for them to notice a cancel.
const GRACE: Duration = Duration::from_secs(3);
/// How often tables whose lifetime is over are looked for.
const EXPIRY_SWEEP: Duration = Duration::from_secs(10);
/// These threads only move bytes.
const NETWORK_THREADS: usize = 2;
/// Results are written by recursion, as deep as a program can nest them.
const STACK_BYTES: usize = 8 << 20;

/// A running server. Dropping it stops it.
pub struct Server {
    app: Arc<App>,
    url: String,
    address: SocketAddr,
    password: Option<String>,
    handle: Handle<SocketAddr>,
    running: Option<(Runtime, JoinHandle<std::io::Result<()>>)>,
}

impl Server {
    /// Loads the saved tables, and then answers on threads of its own.
    pub fn start(options: Options) -> Result<Self> {
        let Options { listen, limits, .. } = options;
        if matches!(options.transport, Transport::Loopback) && !listen.ip().to_canonical().is_loopback() {
            return Err(Error::Exposed(listen));
        }
        let failed = |error| Error::Listen(listen, error);
        let (logins, password) = Logins::new(options.users.as_deref())?;
        let runtime = tokio::runtime::Builder::new_multi_thread()
            .worker_threads(NETWORK_THREADS)
            // Each session may wait on one, and a short action must still find another.
            .max_blocking_threads(limits.sessions.min(1 << 20) * 2 + 16)
            .thread_name("maser-server")
            .thread_stack_size(STACK_BYTES)
            .enable_all()
            .build()
            .map_err(failed)?;
        let tls = match &options.transport {
            Transport::Tls { certificate, key } => {
                Some(runtime.block_on(RustlsConfig::from_pem_file(certificate, key)).map_err(Error::Tls)?)
            }
            Transport::Loopback | Transport::Proxied => None,
        };
        let app = Arc::new(App::new(&options, logins)?);
        let listener = TcpListener::bind(listen).map_err(failed)?;
        let (address, handle) = (listener.local_addr().map_err(failed)?, Handle::new());
        let url = format!("{}://{address}", if tls.is_some() { "https" } else { "http" });

        let entered = runtime.enter();
        let server = axum_server::from_tcp(listener).map_err(failed)?;
        let mut server = server.handle(handle.clone()).first_request_timeout(limits.patience);
        let http = server.http_builder();
        http.http1().timer(TokioTimer::new()).header_read_timeout(limits.kept_alive).max_buf_size(MAX_HEAD_BYTES);
        http.http2().max_header_list_size(MAX_HEAD_BYTES as u32);
        let service = routes::router(&app).into_make_service_with_connect_info::<SocketAddr>();
        let acceptor = Acceptor::new(&limits);
        let serving = match tls {
            Some(tls) => tokio::spawn(server.acceptor(RustlsAcceptor::new(tls).acceptor(acceptor)).serve(service)),
            None => tokio::spawn(server.acceptor(acceptor).serve(service)),
        };
        tokio::spawn(rest::end_idle_sessions(Arc::clone(&app)));
        tokio::spawn(drop_expired_tables(Arc::clone(&app)));
        drop(entered);
        Ok(Self { app, url, address, password, handle, running: Some((runtime, serving)) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Its address with its scheme, such as `http://127.0.0.1:8777`.
    pub fn url(&self) -> &str {
        &self.url
    }

    /// The random password, if there is no file of users.
    pub fn password(&self) -> Option<&str> {
        self.password.as_deref()
    }

    /// A session in this process with the rights of a user, such as one that loads tables for the clients.
    pub fn session(&self, user: &str) -> Result<maser_lang::Session> {
        Ok(self.app.start_session(&crate::login::canonical(user)?)?)
    }

    /// Takes no more requests, gives running actions a moment to finish, and cancels the rest, which changes nothing.
    pub fn stop(self) {
        drop(self);
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        let Some((runtime, mut serving)) = self.running.take() else { return };
        self.handle.graceful_shutdown(None);
        runtime.block_on(async {
            let has_answered = timeout(GRACE, &mut serving).await.is_ok();
            self.app.sessions.close();
            self.app.rest.end_all();
            let ended = async {
                if !has_answered {
                    _ = serving.await;
                }
                self.app.sessions.vacated().await;
            };
            _ = timeout(GRACE, ended).await;
        });
        runtime.shutdown_timeout(GRACE);
        self.app.log(format_args!("stopped"));
    }
}

/// The catalog drops them whenever it is used, which on a quiet server may be days later.
async fn drop_expired_tables(app: Arc<App>) {
    loop {
        tokio::time::sleep(EXPIRY_SWEEP).await;
        let app = Arc::clone(&app);
        _ = tokio::task::spawn_blocking(move || drop(app.site.catalog().tables())).await;
    }
}
