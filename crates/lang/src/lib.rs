//! Sessions that run SAS programs on maser.
//!
//! A [`Session`] pulls statements from `maser_syntax` one at a time and translates them to the requests of
//! `maser_actions`; it computes nothing itself. Results and errors reach a [`Sink`] as they happen, while notes
//! and `%put` go to the context's log.
//!
//! - `session` reads the statements, and keeps the step that is open.
//! - `workspace` is all that lasts from step to step. Each module adds its own statements to it as methods.
//! - `data_step`, `imstat`, `procedures`, `proc_sql`, `fedsql`, `iml`, `cas`, `connect` and `macros` each serve one
//!   part of the language.
//! - They share `libraries` (librefs and filerefs), `tables` (reading and writing), `variables` and `output`.
//! - `check` surveys programs without running them, `help` is the shell's text, and `site` makes a server's sessions.

mod cas;
mod check;
mod connect;
mod data_step;
mod decode;
mod error;
mod fedsql;
mod help;
mod iml;
mod imstat;
mod libraries;
mod macros;
mod output;
mod proc_sql;
mod procedures;
mod session;
mod site;
mod spelling;
mod tables;
mod threads;
mod variables;
mod workspace;

pub use cas::{Answer, CasSession, Dictionary, List, ResultTable, Value, type_name};
pub use check::{Finding, Program, Subject, check};
pub use decode::decode_program;
pub use error::{Error, ErrorKind, Location, Result};
pub use help::{DATA_STEP_STATEMENTS, StatementHelp, statements};
pub use maser_step::is_intrinsic;
pub use maser_syntax::is_complete;
pub use output::{Headings, OnError, Outcome, Sink, log_line};
pub use session::Session;
pub use site::{Site, SiteOptions};
pub use spelling::counted;

/// All that a worker must know to serve sessions.
pub fn registry() -> maser_engine::spread::Registry {
    let mut registry = maser_actions::nodes::registry();
    registry.job::<iml::Map>();
    #[cfg(feature = "sql")]
    maser_sql::register(&mut registry);
    registry
}
