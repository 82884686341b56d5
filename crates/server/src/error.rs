//! Why a server cannot start, or its users cannot be changed.

use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// The result of starting a server or changing its users.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address is not loopback, and nothing provides TLS.
    #[error(
        "passwords and tables would cross the network to {0} unencrypted; give --tls-cert and --tls-key, or \
         --behind-proxy if a proxy provides TLS"
    )]
    Exposed(SocketAddr),
    /// The address is in use, or not this machine's.
    #[error("cannot listen on {0}: {1}")]
    Listen(SocketAddr, io::Error),
    /// The certificate or its key is unreadable, or they do not belong together.
    #[error("cannot use the TLS certificate and key: {0}")]
    Tls(io::Error),
    /// A file or folder cannot be read or written, or holds what it should not.
    #[error("{}: {reason}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// A state folder holds only tables of the server's own memory.
    #[error("--state cannot keep tables that lie on --workers; save them to a caslib instead")]
    StateOnWorkers,
    /// A user's name or password is not allowed.
    #[error("{0}")]
    User(String),
    /// The caslibs, threads or memory cannot be had as they were asked for.
    #[error("{}", .0.message())]
    Setup(#[from] maser_lang::Error),
}

impl Error {
    pub(crate) fn file(path: &Path, reason: impl ToString) -> Self {
        Self::File { path: path.to_owned(), reason: reason.to_string() }
    }
}
