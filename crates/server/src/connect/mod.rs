//! The connections of `maser --connect`: a WebSocket that carries messages between a client and its session.
//!
//! What the messages mean is up to the [`Host`] and its client, so this crate need know nothing of terminals.

mod address;
mod dial;
mod host;
mod line;
mod trust;

pub use address::Address;
pub use dial::{Connection, DialError};
pub(crate) use host::routes;
pub use host::{Guest, Host, Journal};
pub use line::{MAX_MESSAGE_BYTES, Receiver, Sender};

const PATH: &str = "/connect";
/// The header in which each side names the [version](Host::version) of its messages.
const VERSION_HEADER: &str = "maser-version";
