//! A worker's server.

mod flight;
mod peers;
mod seats;

use std::fmt;
use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use maser_actions::nodes::transport::{Handler, Node, Peers};
use maser_engine::Context;
use tonic::service::InterceptorLayer;
use tonic::transport::server::TcpIncoming;
use tonic::transport::{Server, ServerTlsConfig};

pub(crate) use self::flight::{CONFIRM, JOIN, Welcome};
pub(crate) use self::seats::Seats;
use crate::dial::{CONNECTION_WINDOW, FRAME_BYTES, PATIENCE, STREAM_WINDOW};
use crate::error::root_cause;
use crate::runtime::Runtime;
use crate::{Error, Result, Security, plan};

/// A coordinator's machine is probed this often, and given up after so many probes. Its kernel answers them, so a
/// coordinator that is only suspended keeps its tables.
const PROBE_INTERVAL: Duration = Duration::from_secs(10);
const PROBES: u32 = 5;
/// How long cancelled work has to remove its temporary files.
const GRACE: Duration = Duration::from_secs(5);

/// Serves coordinators until it is dropped.
pub struct Worker {
    address: SocketAddr,
    runtime: Runtime,
}

impl Worker {
    /// Listens on `address`, and gives each coordinator a handler of its own. Comings and goings are noted in the log
    /// of `ctx`, whose thread count also decides how many threads move bytes.
    pub fn start(
        address: &str,
        security: &Security,
        ctx: &Context,
        new_handler: impl Fn(Node, Arc<dyn Peers>) -> maser_actions::Result<Arc<dyn Handler>> + Send + Sync + 'static,
    ) -> Result<Self> {
        if security.identity.is_some() != security.authority.is_some() {
            return Err(Error::HalfTls);
        }
        let server = server(security)?;
        let cannot_listen = |cause| Error::Listen { address: address.to_owned(), cause };
        let choices: Vec<SocketAddr> = address.to_socket_addrs().map_err(cannot_listen)?.collect();
        security.allow(address, choices.iter().all(|choice| choice.ip().is_loopback()))?;
        let listener = TcpListener::bind(&choices[..]).map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;

        let runtime = Runtime::start(ctx.threads().div_ceil(2))?;
        let inside = runtime.handle.enter();
        listener.set_nonblocking(true).map_err(cannot_listen)?;
        // The server's own TCP settings do not apply to a listener that it is handed.
        let incoming = TcpIncoming::from(tokio::net::TcpListener::from_std(listener).map_err(cannot_listen)?)
            .with_nodelay(Some(true))
            .with_keepalive(Some(PROBE_INTERVAL))
            .with_keepalive_interval(Some(PROBE_INTERVAL))
            .with_keepalive_retries(Some(PROBES));
        let seats = Arc::new(Seats::new(security.clone(), ctx.observer(), Box::new(new_handler)));
        let security = security.clone();
        let services = server
            .layer(InterceptorLayer::new(move |call| security.admit(call)))
            .add_service(plan::task_runner(seats.clone()).into_worker_server())
            .add_service(FlightServiceServer::new(flight::Service::new(seats)));
        tokio::spawn(services.serve_with_incoming(incoming));
        drop(inside);
        Ok(Self { address, runtime })
    }

    /// Where it listens, with the port that the system chose for port 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Cancels the running work, and waits a few seconds for it to end. Dropping does not wait.
    pub fn stop(self) {
        self.runtime.stop(GRACE);
    }
}

impl fmt::Debug for Worker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Worker").field(&self.address).finish()
    }
}

fn server(security: &Security) -> Result<Server> {
    let server = Server::builder()
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .max_frame_size(FRAME_BYTES)
        // A cancelled statement resets many requests at once, which the defaults take for an attack.
        .http2_max_pending_accept_reset_streams(Some(u16::MAX.into()))
        .http2_max_local_error_reset_streams(None);
    let Some(identity) = &security.identity else { return Ok(server) };
    let tls = ServerTlsConfig::new().identity(identity.clone()).timeout(PATIENCE);
    server.tls_config(tls).map_err(|cause| Error::Tls(root_cause(&cause)))
}
