//! The compiled DATA step. Expected values are model-derived from SAS's documentation.

mod abreast;
mod combining;
mod expressions;
mod failures;
mod language;
mod memory;
mod one_row_each;
mod parallel;
mod pitfalls;
mod schedules;
mod shortcuts;
mod slips;
mod streaming;

use arrow::array::{AsArray, RecordBatch};
use arrow::compute::{cast, concat_batches};
use arrow::datatypes::{DataType, Float64Type};
use fastrand::Rng;

use crate::harness::Bench;

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

impl Bench {
    fn batch(&self, name: &str) -> RecordBatch {
        let table = self.session.table(name).unwrap();
        concat_batches(&table.schema(), &table.to_batches(self.session.context()).unwrap()).unwrap()
    }

    fn numbers(&self, table: &str, column: &str) -> Vec<Option<f64>> {
        cast(&self.batch(table)[column], &DataType::Float64).unwrap().as_primitive::<Float64Type>().iter().collect()
    }

    /// Runs a program, and gives the table T with whole numbers shown as such.
    #[track_caller]
    fn t_after(&mut self, program: &str) -> String {
        self.run(program);
        format!("{} ", self.show("t")).replace(".0 ", " ").trim_end().to_owned()
    }

    /// Runs a program, and gives what the log says of how its last step ran.
    #[track_caller]
    fn schedule_of(&mut self, program: &str) -> String {
        self.run(program);
        let said = self
            .log()
            .into_iter()
            .rev()
            .find_map(|line| Some(line.strip_prefix("Note: The DATA step runs ")?.to_owned()));
        said.expect("the log says how the step ran")
    }
}
