//! Programs run in a session, on small tables and on the flights sample.
//! The figures for flights were computed with DuckDB.

mod cas;
mod cases;
mod check;
mod connect;
mod data_step;
mod endless;
mod errors;
mod fedsql;
mod formats;
mod fuzzed;
mod harness;
mod hash;
mod histories;
mod iml;
mod imstat;
mod input;
mod lasr;
mod late_cancels;
mod libraries;
mod limits;
mod macros;
mod nodes;
mod on_workers;
mod options;
mod output;
mod partials;
#[cfg(feature = "sql")]
mod proc_sql;
mod procedures;
mod shell;
mod site;
mod spread;
mod statistics;
mod step;
mod upkeep;
