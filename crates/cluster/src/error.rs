use std::io;
use std::path::PathBuf;

/// The result of starting a worker or reaching a cluster.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a worker could not start, or a cluster could not be reached.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message shows what its fields are")]
pub enum Error {
    #[error("the cluster has no secret; set MASER_CLUSTER_TOKEN to the same long random text on every node")]
    NoSecret,

    #[error("`{0}` is not an address; one is HOST:PORT, such as 127.0.0.1:7070")]
    Address(String),

    #[error(
        "{0} is not on loopback, where the secret and the rows would travel in the clear; use TLS (--cluster-ca, and \
         on workers --tls-cert and --tls-key), or say that the network is private (--private-network)"
    )]
    Exposed(String),

    #[error("cannot use {} for TLS: {reason}", path.display())]
    TlsFile { path: PathBuf, reason: String },

    #[error("with TLS, a worker needs its own certificate and key, and the certificate that signed the others'")]
    HalfTls,

    #[error("cannot set up TLS: {0}")]
    Tls(String),

    #[error("cannot listen on {address}: {cause}")]
    Listen { address: String, cause: io::Error },

    #[error("no worker is named")]
    NoWorkers,

    #[error("cannot use worker {address}: {reason}")]
    Unreachable { address: String, reason: String },

    #[error("one worker is named twice, as {first} and as {second}")]
    NamedTwice { first: String, second: String },

    #[error("cannot start the network's threads: {0}")]
    Threads(io::Error),
}

/// The innermost cause, since the layers above it only say that there was one.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    root.downcast_ref::<tonic::Status>().map_or_else(|| root.to_string(), |status| status.message().to_owned())
}
