//! The DATA step and its expressions, compiled to machine code.
//!
//! A step goes through five stages:
//!
//! 1. `bind` gives every name a variable and a type, and turns the statements into the blocks of `ir`.
//! 2. `analysis` tries to prove that no state crosses rows, or none crosses BY groups, and so picks a schedule.
//! 3. `codegen` compiles the blocks with Cranelift. If `straight` can rid a parallel step of its branches, that form
//!    is compiled too, and runs several stretches of rows at once.
//! 4. `read` turns each SET, MERGE or UPDATE into *windows*: stretches of rows that are already stacked or merged,
//!    so that the compiled code only steps through arrays.
//! 5. `run` runs the code once for each task. A column that the step does not assign never passes through it:
//!    the code records row numbers, and the column is gathered afterwards, or shared if no row is left out.
//!
//! INPUT, PUT and hash objects are `services`: Rust code with state of its own, which the compiled code calls.
//! In a cluster, `nodes` has each worker do stages 1, 3 and 5 for the tasks whose rows it holds.
//! The session is reached only through a [`Host`].

mod analysis;
mod bind;
mod builtins;
mod callee;
mod check;
mod clock;
mod code;
mod codegen;
mod error;
mod filter;
mod frame;
mod host;
mod ir;
mod nodes;
mod notes;
mod read;
mod run;
mod select;
mod services;
mod straight;

pub use bind::is_intrinsic;
pub use callee::supervisor;
pub use check::check;
pub use clock::now;
pub use code::{Outline, Outlined, Routine, Scoring};
pub use error::{Error, Result};
pub use filter::{filter, filter_as_sql, is_stateless, mentions, passing_bits};
pub use host::{Host, Opened, Seat, Settings, Warned};
pub use ir::INFORMAT;
pub use nodes::register;
pub use run::run;
pub use select::{Selected, Session, select};
pub use services::{FileMode, Outside};
