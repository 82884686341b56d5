//! The matrix language of PROC IML and the `iml` action. It knows nothing of Arrow or sessions, and reaches tables,
//! the listing and the memory budget through a [`Host`] and its [`Resources`].
//!
//! Statements are compiled one at a time to flat code with jumps, in which each variable is a slot. A number is held in
//! its slot, so scalar loops allocate nothing. A matrix is shared until it is changed; an operator writes over an
//! operand that nobody else holds, and freed buffers are used again.
//!
//! Each mapper of MAPREDUCE runs on a machine of its own, with its own variables, memory and random stream. What it
//! prints is handed on in thread order, so a program with a seed gives the same output on every run. With
//! [`Workers`], the mappers' compiled modules and values go there as bytes, and their results fold here.
//!
//! `interpreter` is the way in. `compile` makes `code`, which `machine` runs with the `operators` and the `library` of
//! functions, on the types of `value`. `heap` counts their memory, and `packing` carries them between nodes.

mod code;
mod compile;
mod error;
mod heap;
mod host;
mod interpreter;
mod library;
mod machine;
mod operators;
mod packing;
mod value;

pub use error::{Cause, Error, Result};
pub use host::{Address, Column, Host, Piece, Resources, Settings, Stored, Table, Values, Workers};
pub use interpreter::{Called, Interpreter, Survey, check, run};
pub use library::function_names;
pub use machine::run_mappers;
pub use maser_functions::Reservation;
