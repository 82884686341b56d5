//! `--connect`: a session on a server that looks and acts like a local one.
//!
//! The server runs the same [`Runner`](crate::session::Runner) as a local command does, and lays results out for the
//! client's screen. So the bytes are the same, and only what is shown crosses the network.

mod client;
mod guest;
mod host;
mod login;
mod protocol;

pub use self::client::Client;
pub use self::host::HOST;
