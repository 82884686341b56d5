//! Shared in-memory tables over the CAS REST protocol.
//!
//! A [`Server`] listens, checks each request's login, and keeps its clients' sessions. `rest` translates between
//! JSON and the actions of `maser_lang`. Tokio's threads only move bytes: whatever computes, hashes or waits for a
//! disk runs elsewhere.

mod app;
pub mod connect;
mod connection;
mod error;
mod login;
mod options;
mod refusal;
mod rest;
mod routes;
mod server;
mod sessions;
mod state;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Error, Result};
pub use login::{add_user, remove_user};
pub use options::{Limits, Options, Transport};
pub use server::Server;

/// No lock here guards a change that a panic could leave half made.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
