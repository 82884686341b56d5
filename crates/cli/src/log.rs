//! Standard error: the log, and the progress bar beneath it.

use std::io::{self, IsTerminal, Write};
use std::panic::Location;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use console::style;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use maser_engine::{Level, Observer};

use crate::output::harmless;

/// Work that ends sooner shows no bar.
const PATIENCE: Duration = Duration::from_millis(400);

pub struct Log {
    on_terminal: bool,
    work: Mutex<Work>,
}

#[derive(Default)]
struct Work {
    started: Option<Instant>,
    bar: Option<ProgressBar>,
}

impl Log {
    pub fn new() -> Self {
        Self { on_terminal: io::stderr().is_terminal(), work: Mutex::default() }
    }

    pub fn error(&self, text: &str) {
        self.log(Level::Error, text);
    }

    /// Writes finished text and a line end in one call. A log that cannot be written does not stop the work.
    pub fn write_line(&self, mut text: String) {
        text.push('\n');
        let write = || drop(io::stderr().write_all(text.as_bytes()));
        match &self.work().bar {
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn work(&self) -> MutexGuard<'_, Work> {
        self.work.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Observer for Log {
    fn log(&self, level: Level, text: &str) {
        let prefix = match level {
            Level::Note => style("NOTE: ").cyan(),
            Level::Warning => style("WARNING: ").yellow().bold(),
            Level::Error => style("ERROR: ").red().bold(),
            Level::Plain => style(""),
        };
        let text = match self.on_terminal {
            true => text.split('\n').map(harmless).collect::<Vec<_>>().join("\n"),
            false => text.to_owned(),
        };
        self.write_line(format!("{}{text}", prefix.for_stderr()));
    }

    fn progress(&self, task: &str, done: usize, total: usize) {
        if !self.on_terminal {
            return;
        }
        let mut work = self.work();
        if work.started.get_or_insert_with(Instant::now).elapsed() < PATIENCE {
            return;
        }
        let bar = work.bar.get_or_insert_with(new_bar);
        bar.update(|state| {
            state.set_len(total as u64);
            state.set_pos(done as u64);
        });
        bar.set_message(harmless(task).into_owned());
    }

    fn progress_ended(&self) {
        *self.work() = Work::default();
    }
}

fn new_bar() -> ProgressBar {
    let style = ProgressStyle::with_template("[{bar:30.cyan}] {percent:>3}% {wide_msg}").expect("a valid template");
    ProgressBar::no_length().with_style(style.progress_chars("=> ")).with_finish(ProgressFinish::AndClear)
}

/// For a process that serves others. A panic's message may quote their data, so only its place is logged.
pub fn hide_panic_messages() {
    std::panic::set_hook(Box::new(|panic| drop(io::stderr().write_all(fault_line(panic.location()).as_bytes()))));
}

fn fault_line(place: Option<&Location<'_>>) -> String {
    format!("ERROR: a fault in maser itself{}\n", place.map(|place| format!(", at {place}")).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::*;

    /// The hook is the whole process's, so the test runs itself in another.
    #[test]
    fn a_panic_logs_its_place_and_not_its_message() {
        const MESSAGE: &str = "MASER_TEST_PANIC";
        if let Ok(message) = std::env::var(MESSAGE) {
            hide_panic_messages();
            assert!(std::panic::catch_unwind(|| assert!(message.is_empty(), "{message}")).is_err());
            return;
        }
        let mut again = Command::new(std::env::current_exe().unwrap());
        let output = again.args(["a_panic_logs_its_place", "--nocapture"]).env(MESSAGE, "salary").output().unwrap();
        let log = String::from_utf8(output.stderr).unwrap();
        assert!(log.contains(file!()) && !log.contains("salary"), "{log}");
    }
}
