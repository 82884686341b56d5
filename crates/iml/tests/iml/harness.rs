//! A host with a memory limit and no tables.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use maser_functions::{Value, write_best};
use maser_iml::{Address, Error, Host, Interpreter, Reservation, Resources, Result, Settings, Stored, Table, Values};
use maser_syntax::tree::iml::Cells;
use maser_syntax::{Macros, Reader, Source};

pub struct Limits {
    pub bytes: usize,
    pub used: Arc<AtomicUsize>,
    /// How many more looks for a cancel find none.
    pub patience: AtomicUsize,
}

struct Held(usize, Arc<AtomicUsize>);

impl Drop for Held {
    fn drop(&mut self) {
        self.1.fetch_sub(self.0, Relaxed);
    }
}

impl Resources for Limits {
    fn reserve(&self, bytes: usize) -> Result<Reservation> {
        let fits = |used: usize| used.checked_add(bytes).filter(|total| *total <= self.bytes);
        self.used.fetch_update(Relaxed, Relaxed, fits).map_err(|_| Error::host("out of memory"))?;
        Ok(Box::new(Held(bytes, Arc::clone(&self.used))))
    }

    fn is_cancelled(&self) -> bool {
        self.patience.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(1)).is_err()
    }

    fn now(&self) -> f64 {
        0.0
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self { bytes: 64 << 20, used: Arc::default(), patience: usize::MAX.into() }
    }
}

/// Tables as `1 2, 3 4`, lines, warnings and errors.
#[derive(Default)]
struct Printed(Vec<String>);

fn cell(values: &Values, row: usize) -> String {
    let mut text = String::new();
    match values {
        // Rounding hides the last bits of a decomposition.
        Values::Own(Cells::Numbers(numbers)) if numbers[row].abs() < 1e-12 => text.push('0'),
        Values::Own(Cells::Numbers(numbers)) => write_best(Value::Number(numbers[row]), 8, &mut text),
        Values::Own(Cells::Texts(texts)) => text.push_str(&texts[row].replace(' ', "_")),
        Values::Copied(..) => unreachable!("this host has no tables"),
    }
    text
}

impl Host for Printed {
    fn print(&mut self, table: Table) -> Result<()> {
        let row = |row| table.columns.iter().map(|column| cell(&column.values, row)).collect::<Vec<_>>().join(" ");
        self.print_line(&(0..table.rows).map(row).collect::<Vec<_>>().join(", "))
    }

    fn print_line(&mut self, line: &str) -> Result<()> {
        self.0.push(line.to_owned());
        Ok(())
    }

    fn warn(&mut self, text: &str) {
        self.0.push(format!("WARNING {text}"));
    }

    fn log_error(&mut self, error: Error) {
        let place = error.span().map(|span| format!(" {} [{}]", span.line(), span.text()));
        self.0.push(format!("ERROR{} {error}", place.unwrap_or_default()));
    }

    fn open(&mut self, _: &Address) -> Result<Arc<dyn Stored>> {
        Err(Error::host("no tables"))
    }

    fn write(&mut self, _: &Address, _: Table) -> Result<()> {
        Err(Error::host("no tables"))
    }

    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host> {
        None
    }
}

/// Runs a program as the action does, and gives what it printed with bars between. It must give back all its memory.
pub fn run_with(threads: usize, limits: Limits, program: &str) -> String {
    let (used, mut host) = (Arc::clone(&limits.used), Printed::default());
    let settings = Settings { threads, system_threads: 256, formats: Arc::default(), resources: Arc::new(limits) };
    if let Err(error) = maser_iml::run(Reader::new(Source::new("test", program)), &settings, &mut host) {
        host.log_error(error);
    }
    assert_eq!(used.load(Relaxed), 0, "{program}");
    host.0.join(" | ")
}

pub fn run_on(threads: usize, program: &str) -> String {
    run_with(threads, Limits::default(), program)
}

pub fn run(program: &str) -> String {
    run_on(4, program)
}

/// Runs a program as the shell does: a statement at a time, going on after errors. Each semicolon shows as one.
pub fn enter(program: &str) -> String {
    let settings =
        Settings { threads: 1, system_threads: 1, formats: Arc::default(), resources: Arc::new(Limits::default()) };
    let (mut interpreter, mut host) = (Interpreter::new(&settings), Printed::default());
    let (mut reader, mut macros) = (Reader::new(Source::new("test", program)), Macros::default());
    while let Some(statement) = reader.statement(&mut macros) {
        if let Err(error) = interpreter.statement(&statement.unwrap(), &settings, &mut host) {
            host.log_error(error);
        }
        host.0.push(";".to_owned());
    }
    host.0.concat()
}

/// Checks each line of `program => output`. Output that ends in `...` need only start so.
#[track_caller]
pub fn check(cases: &str, run: impl Fn(&str) -> String) {
    let cases =
        cases.lines().map(str::trim).filter(|line| !line.is_empty()).map(|line| line.split_once(" => ").unwrap());
    let wrong = cases.filter_map(|(program, expected)| {
        let found = run(program);
        let holds = expected.strip_suffix("...").map_or(found == expected, |start| found.starts_with(start));
        (!holds).then(|| format!("{program}\n     found: {found}\n  expected: {expected}\n"))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "\n{wrong}");
}
