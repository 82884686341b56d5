//! What the shell's `help` says of each statement.

mod connect;
mod data_step;
mod macros;
mod procedures;
mod session;
mod tables;
mod upkeep;

pub use data_step::DATA_STEP_STATEMENTS;

/// The page of each statement but the [`DATA_STEP_STATEMENTS`], with those that a newcomer needs first.
pub fn statements() -> impl Iterator<Item = &'static StatementHelp> {
    [
        tables::STATEMENTS,
        procedures::STATEMENTS,
        session::STATEMENTS,
        macros::STATEMENTS,
        upkeep::STATEMENTS,
        connect::STATEMENTS,
    ]
    .into_iter()
    .flatten()
}

/// One statement's page of help.
#[derive(Clone, Copy, Debug)]
pub struct StatementHelp {
    /// The words that it starts with, in lower case.
    pub name: &'static str,
    /// What it does, in one line.
    pub summary: &'static str,
    /// Its forms. Brackets enclose what may be left out.
    pub syntax: &'static str,
    /// A program that runs by itself from the root of the repository, where `data/flights` is.
    pub example: &'static str,
}

/// An example that starts by loading the sample.
macro_rules! with_flights {
    ($statements:literal) => {
        concat!("load \"data/flights\" as flights partition=(tailnum) orderby=(departs) replace;\n", $statements)
    };
}
use with_flights;
