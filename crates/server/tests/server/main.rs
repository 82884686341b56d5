//! Servers on loopback, as their clients see them.

mod harness;
mod limits;
mod logins;
mod protocol;
mod sessions;
mod state;
