//! Sessions that run SAS programs on maser.
//!
//! A [`Session`] pulls statements from `maser_syntax` one at a time and translates them to the requests of
//! `maser_actions`; it computes nothing itself. Results and errors reach a [`Sink`] as they happen, while notes
//! and `%put` go to the context's log.

mod cas;
mod check;
mod completion;
mod connect;
mod data_step;
mod decode;
mod error;
mod filename;
mod headings;
mod help;
mod host;
mod iml;
mod imstat;
mod libname;
mod macros;
mod ods;
mod options;
mod proc_sql;
mod procedures;
mod servers;
mod session;
mod sink;
mod site;
mod sql;
mod step;
mod step_help;
mod step_host;
mod tables;
mod upkeep_help;
mod variables;
mod work;
mod workspace;

pub use cas::{Answer, CasSession, Dictionary, List, ResultTable, Value, type_name};
pub use check::{Finding, Program, Subject, check};
pub use connect::CONNECT_STATEMENTS;
pub use decode::decode_program;
pub use error::{Error, ErrorKind, Location, Result};
pub use headings::Headings;
pub use help::{STATEMENTS, StatementHelp};
pub use maser_syntax::is_complete;
pub use session::Session;
pub use sink::{OnError, Outcome, Sink, log_line};
pub use site::{Site, SiteOptions};
pub use step_help::DATA_STEP_STATEMENTS;
pub use upkeep_help::UPKEEP_STATEMENTS;

/// All that a worker must know to serve sessions.
pub fn registry() -> maser_engine::spread::Registry {
    let mut registry = maser_actions::nodes::registry();
    registry.job::<iml::Map>();
    #[cfg(feature = "sql")]
    maser_sql::register(&mut registry);
    registry
}
