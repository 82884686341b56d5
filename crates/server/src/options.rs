//! What an operator chooses.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use maser_actions::nodes::transport;
use maser_engine::{Budget, Observer};

use crate::connect::Host;

/// How a [`Server`](crate::Server) runs. The default listens on 127.0.0.1:8777 with a random password, and logs nothing.
pub struct Options {
    /// Port 0 takes any free one.
    pub listen: SocketAddr,
    /// What protects the connections.
    pub transport: Transport,
    /// The file of users. Without it there is one random password, for any name.
    pub users: Option<PathBuf>,
    /// The names and folders of the only files that clients reach.
    pub caslibs: Vec<(String, PathBuf)>,
    /// Where shared tables are saved as they change.
    pub state: Option<PathBuf>,
    /// Where tables are kept, if not in this process.
    pub workers: Option<Arc<dyn transport::Transport>>,
    /// How many threads each session has.
    pub threads: usize,
    /// The memory that all sessions share.
    pub budget: Budget,
    /// What clients may ask for.
    pub limits: Limits,
    /// What serves `maser --connect`. Without it the server speaks only REST.
    pub host: Option<Host>,
    /// Runs on each thread that has served an action, so that an allocator can take back what idle threads hold.
    pub tidy: fn(),
    /// Receives a line for each action and each refusal.
    pub log: Arc<dyn Observer>,
}

/// What keeps passwords and tables from others on the network.
#[derive(Clone, Debug)]
pub enum Transport {
    /// Nothing leaves the machine.
    Loopback,
    /// The server speaks TLS.
    Tls {
        /// The certificate chain, in PEM.
        certificate: PathBuf,
        /// Its private key, in PEM.
        key: PathBuf,
    },
    /// A proxy provides TLS, and appends each client's address to `X-Forwarded-For`.
    Proxied,
}

/// What clients may ask for. Past a limit they get an error at once.
#[derive(Clone, Copy, Debug)]
pub struct Limits {
    /// How long a session may be idle, unless its client sets another time.
    pub idle: Duration,
    /// The most sessions in all.
    pub sessions: usize,
    /// The most sessions of one user.
    pub sessions_per_user: usize,
    /// The most open connections.
    pub connections: usize,
    /// How long a connection that has logged in is kept without a request.
    pub kept_alive: Duration,
    /// The most bytes in the parameters of an action.
    pub body_bytes: usize,
    /// The most bytes in an uploaded file.
    pub upload_bytes: usize,
    /// The most bytes in the results of an action, as JSON.
    pub result_bytes: usize,
    /// How long a client may take over its first request's head, or stall while it sends a body or reads an answer.
    pub patience: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            listen: (Ipv4Addr::LOCALHOST, 8777).into(),
            transport: Transport::Loopback,
            users: None,
            caslibs: Vec::new(),
            state: None,
            workers: None,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            budget: Budget::default(),
            limits: Limits::default(),
            host: None,
            tidy: || (),
            log: Arc::new(Unlogged),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            idle: Duration::from_secs(3600),
            sessions: 512,
            sessions_per_user: 256,
            connections: 2048,
            kept_alive: Duration::from_secs(600),
            body_bytes: 16 << 20,
            upload_bytes: 4 << 30,
            result_bytes: 256 << 20,
            patience: Duration::from_secs(30),
        }
    }
}

struct Unlogged;

impl Observer for Unlogged {}
