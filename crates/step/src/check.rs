//! Compiling a step without its tables, to see whether it could run.

use std::sync::Arc;

use arrow::datatypes::DataType;
use maser_engine::{Batches, Column, Level, same_name};
use maser_syntax::ErrorKind;
use maser_syntax::tree::expression::Expression;
use maser_syntax::tree::step::{Action, Step};
use maser_syntax::tree::{Input, Variables};

use crate::bind::{Dialect, bind, flatten};
use crate::run::COMPILER_STACK;
use crate::{Error, Host, Opened, Result, Settings};

/// The first fault that the step has whatever its tables hold.
pub fn check(step: &Step, settings: &Settings) -> Option<maser_syntax::Error> {
    let mut host = StandIn::new(by_columns(step));
    let Err(Error::Program(fault)) =
        stacker::grow(COMPILER_STACK, || bind(None, step, Dialect::Step, settings, &mut host).map(drop))
    else {
        return None;
    };
    (!host.was_asked || matches!(fault.kind(), ErrorKind::Unsupported | ErrorKind::Arguments)).then_some(fault)
}

/// The variables that BY statements name, without which the compiler would not get far.
fn by_columns(step: &Step) -> Vec<Column> {
    let (mut statements, mut columns) = (Vec::new(), Vec::<Column>::new());
    flatten(&step.body, &mut statements);
    for statement in statements {
        let Action::By(by) = &statement.value else { continue };
        for key in &by.keys {
            if let Variables::Named(name) = &key.variables.value
                && !columns.iter().any(|column| same_name(&column.name, name))
            {
                columns.push(Column::new(name, DataType::Float64));
            }
        }
    }
    columns
}

/// Gives an empty table for any that is asked for.
pub(crate) struct StandIn {
    columns: Vec<Column>,
    was_asked: bool,
}

impl StandIn {
    pub fn new(columns: Vec<Column>) -> Self {
        Self { columns, was_asked: false }
    }
}

impl Host for StandIn {
    fn open(&mut self, _: &Input, _: &[Expression]) -> Result<Vec<Opened>> {
        self.was_asked = true;
        let source = Arc::new(Batches::of("a table", self.columns.clone(), []));
        Ok(vec![Opened { source, total_rows: 0, sorts_itself: false }])
    }

    fn log(&mut self, _: Level, _: &str) {}

    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host> {
        None
    }
}
