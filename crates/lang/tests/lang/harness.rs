//! A session with a scratch folder, and what it printed.

use std::io;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use maser_actions::{Catalog, Context, Report};
use maser_engine::{Batches, Budget, Layout, Level, Observer, Table};
use maser_lang::{Error, OnError, Outcome, Session, Sink, Site};
use maser_storage::Files;
use tempfile::TempDir;

pub const FLIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/flights");

#[derive(Default)]
struct Log(Mutex<Vec<String>>);

impl Observer for Log {
    fn log(&self, level: Level, text: &str) {
        let line = if level == Level::Plain { text.to_owned() } else { format!("{level:?}: {text}") };
        self.0.lock().unwrap().push(line);
    }
}

#[derive(Default)]
pub struct Received {
    pub results: Vec<Report>,
    /// What FILE PRINT wrote.
    pub lines: Vec<String>,
    pub errors: Vec<Error>,
}

impl Sink for Received {
    fn result(&mut self, result: Report) -> io::Result<()> {
        self.results.push(result);
        Ok(())
    }

    fn text(&mut self, line: &str) -> io::Result<()> {
        self.lines.push(line.to_owned());
        Ok(())
    }

    fn error(&mut self, error: Error) -> io::Result<()> {
        self.errors.push(error);
        Ok(())
    }
}

pub struct Bench {
    pub session: Session,
    pub catalog: Arc<Catalog>,
    log: Arc<Log>,
    folder: TempDir,
}

impl Bench {
    /// A session with the librefs MEM, SRC (the flights) and OUT (an empty folder, `&out`), and the table PAY.
    pub fn new() -> Self {
        Self::with_context(|ctx| ctx)
    }

    /// As [`Self::new`], with what `adapt` makes of the usual context.
    pub fn with_context(adapt: impl FnOnce(Context) -> Context) -> Self {
        let (log, catalog) = (Arc::new(Log::default()), Arc::new(Catalog::default()));
        let engine = maser_engine::Context::new(2, Budget::new(1 << 30)).unwrap().with_observer(log.clone());
        let session = Session::new(adapt(Context::new(engine, Files::local())), Arc::clone(&catalog));
        let mut bench = Self { session, catalog, log, folder: tempfile::tempdir().unwrap() };
        bench.session.set_variable("flights", FLIGHTS).unwrap();
        bench.session.set_variable("out", bench.folder.path().to_str().unwrap()).unwrap();
        bench.run(r#"libname src "&flights" access=readonly; libname out "&out"; libname mem sasiola start;"#);
        bench.table("pay", "acct month amt | A 2 30 | B 3 25 | A 1 10 | B 1 5 | A 3 20 | B 2 .");
        bench
    }

    /// A user's session on a server, with the shared libref MEM. Its [catalog](Self::names) is not the server's.
    pub fn on(site: &Site, user: &str) -> Self {
        let log = Arc::new(Log::default());
        let engine = maser_engine::Context::new(2, Budget::new(1 << 30)).unwrap().with_observer(log.clone());
        let session = site.session(user, engine).unwrap();
        let mut bench = Self { session, catalog: Arc::default(), log, folder: tempfile::tempdir().unwrap() };
        bench.run("libname mem sasiola host='any' port=10010;");
        bench
    }

    /// Registers a table written as `names | row | row`. A column holds integers if it can, and `.` is missing.
    pub fn table(&mut self, name: &str, text: &str) {
        let rows: Vec<Vec<&str>> = text.split('|').map(|row| row.split_whitespace().collect()).collect();
        let column = |position: usize| -> ArrayRef {
            let cells = rows[1..].iter().map(|row| Some(row[position]).filter(|cell| *cell != "."));
            match cells.clone().map(|cell| cell.map(str::parse::<i64>).transpose()).collect::<Result<Int64Array, _>>() {
                Ok(numbers) => Arc::new(numbers),
                Err(_) => Arc::new(cells.collect::<StringArray>()),
            }
        };
        let batch =
            RecordBatch::try_from_iter(rows[0].iter().enumerate().map(|(at, name)| (name, column(at)))).unwrap();
        let source = Batches::new(name, batch.schema(), vec![batch]).unwrap();
        let table = Table::build(self.session.context(), &source, &Layout::default()).unwrap();
        self.session.register(name, table).unwrap();
    }

    /// Runs a whole program as `maser run` does.
    pub fn attempt(&mut self, program: &str) -> (Outcome, Received) {
        let mut received = Received::default();
        let outcome = match self.session.run("test.sas", program, OnError::Stop, &mut received) {
            Outcome::Completed => self.session.finish(OnError::Stop, &mut received),
            Outcome::Continued => {
                _ = self.session.finish(OnError::Stop, &mut received);
                Outcome::Continued
            }
            early_end => early_end,
        };
        (outcome, received)
    }

    /// Runs a program that must succeed, and returns its results as printed.
    #[track_caller]
    pub fn run(&mut self, program: &str) -> Vec<String> {
        let (outcome, received) = self.attempt(program);
        assert!(matches!(outcome, Outcome::Completed), "{outcome:?}: {}", received.errors[0]);
        self.printed(&received)
    }

    /// Runs a program that must succeed, and returns the lines of FILE PRINT with bars between them.
    #[track_caller]
    pub fn print(&mut self, program: &str) -> String {
        let (outcome, received) = self.attempt(program);
        assert!(matches!(outcome, Outcome::Completed), "{outcome:?}: {}", received.errors[0]);
        received.lines.join("|")
    }

    /// Runs a program that must stop, and returns its error as `[text at fault] message (help)`.
    #[track_caller]
    pub fn fail(&mut self, program: &str) -> String {
        let (outcome, received) = self.attempt(program);
        assert!(matches!(outcome, Outcome::Stopped), "{program}: {outcome:?}");
        assert_eq!(received.errors.len(), 1);
        let error = &received.errors[0];
        let help = error.help().map(|help| format!(" ({help})")).unwrap_or_default();
        format!("[{}] {}{help}", error.location().unwrap().text(), error.message())
    }

    /// Enters text as the shell does.
    pub fn enter(&mut self, text: &str) -> Received {
        let mut received = Received::default();
        let outcome = self.session.run("shell", text, OnError::Continue, &mut received);
        assert_eq!(matches!(outcome, Outcome::Continued), !received.errors.is_empty(), "{outcome:?}");
        received
    }

    pub fn printed(&self, received: &Received) -> Vec<String> {
        received.results.iter().map(|report| self.text_of(&report.ordered(self.session.context()).unwrap())).collect()
    }

    /// A table's contents, written as [`Self::table`] takes them.
    #[track_caller]
    pub fn show(&self, name: &str) -> String {
        self.text_of(&self.session.table(name).unwrap())
    }

    fn text_of(&self, table: &Table) -> String {
        let mut rows = vec![table.columns().iter().map(|column| column.name.clone()).collect::<Vec<_>>().join(" ")];
        let options = FormatOptions::new().with_null(".");
        for batch in table.to_batches(self.session.context()).unwrap() {
            let columns: Vec<_> =
                batch.columns().iter().map(|array| ArrayFormatter::try_new(array, &options).unwrap()).collect();
            let row = |row| columns.iter().map(|column| column.value(row).to_string()).collect::<Vec<_>>().join(" ");
            rows.extend((0..batch.num_rows()).map(row));
        }
        rows.join(" | ")
    }

    /// The names of all tables in memory.
    pub fn names(&self) -> String {
        self.catalog.tables().iter().map(|(name, _)| name.to_string()).collect::<Vec<_>>().join(" ")
    }

    /// What the log has gained since the last call.
    pub fn log(&self) -> Vec<String> {
        std::mem::take(&mut self.log.0.lock().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The names in the scratch folder.
    pub fn files(&self) -> String {
        let entries = std::fs::read_dir(self.folder.path()).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names.join(" ")
    }
}

#[track_caller]
pub fn assert_starts(found: &str, expected: &str) {
    assert!(found.starts_with(expected), "\n   found: {found}\nexpected: {expected}...");
}
