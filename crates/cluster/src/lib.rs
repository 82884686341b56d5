//! Carries requests between a coordinator and its workers.
//!
//! A [`Cluster`] is the coordinator's side. Each of its calls is one stage of a `datafusion-distributed` plan, with a
//! task pinned to each worker that is asked. Rows go from node to node by Arrow Flight, on the same port.
//!
//! A [`Worker`] gives each coordinator a *seat*: a handler of its own, which lasts while that coordinator keeps a
//! stream open. A seat's number is the node's incarnation, so a worker that has lost its tables cannot be mistaken for
//! one that has them.
//!
//! This crate knows nothing of what the requests mean.

mod coordinator;
mod dial;
mod error;
mod frames;
mod plan;
mod runtime;
mod security;
mod worker;

pub use coordinator::Cluster;
pub use error::{Error, Result};
pub use security::Security;
pub use worker::Worker;
