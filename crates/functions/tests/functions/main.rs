//! Tests of functions and CALL routines.

mod allocation;
mod caller;
mod catalog;
mod long_calls;
mod odd_arguments;
mod random;
mod values;
