//! SAS's functions, CALL routines, formats and informats, each written once for the DATA step, the macro
//! language and the procedures. This crate knows nothing of Arrow or of generated code.
//!
//! - A [`Function`] describes itself, and its body is given a [`Call`]. `registry` finds one by name.
//! - The families are `text`, `patterns`, `numbers`, `dates`, `choice`, `convert`, `session` and `tables`. Each file
//!   starts with the table of its functions, and a new file's table goes in `registry`.
//! - State lies in a [`Site`] or an [`Environment`], and the session is reached through a [`Host`].
//! - `formats` has SAS's own formats and informats and those of PROC FORMAT, which [`Formats`] finds by name.

mod aside;
mod binary;
mod call;
mod choice;
mod convert;
mod dates;
mod environment;
mod formats;
mod function;
mod host;
mod numbers;
mod patterns;
mod registry;
mod session;
mod site;
mod tables;
mod text;
mod value;

pub use aside::{Reservation, Supervisor, Unfinished, aside};
pub use binary::fit_to_length;
pub use call::{Call, Fault, MAX_TEXT_BYTES};
pub use dates::interval::Interval;
pub use environment::Environment;
pub use formats::{Format, FormatError, Formats, Informat, Invalid, Temporal, definition, read_standard, write_best};
pub use function::{Body, Effect, Function, Param, Returns, Width};
pub use host::{ColumnInfo, Host, Scope, TableInfo};
pub use numbers::finite;
pub use numbers::random::fill_random;
pub use numbers::statistics::percentile;
pub use registry::{function, functions, is_known_but_unsupported, routine, routines};
pub use site::Site;
pub use value::Value;
