//! Work on other machines.

pub mod transport;
