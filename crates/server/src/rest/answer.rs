//! The response to an action: how it ended, its log and its results.

use std::io::{self, Write};
use std::sync::Mutex;
use std::time::Duration;

use bytes::Bytes;
use maser_engine::{Budget, Level, Observer, Reservation};
use maser_lang::{Answer, Dictionary, Error};
use serde::Serialize;
use serde_json::json;

use super::encode::{Origin, Results};
use crate::app::App;
use crate::locked;

/// How much of an action's log is kept.
const MAX_LOG_BYTES: usize = 4 << 20;
/// An answer up to this size does not count against the memory limit, so a full server can still be tidied.
const UNCOUNTED_BYTES: usize = 1 << 20;
const STOPPED: &str = "The action stopped due to errors.";

/// Keeps an action's log for its response.
pub(super) struct Journal {
    /// The levels that the client does not want.
    muted: &'static [Level],
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    entries: Vec<LogEntry>,
    bytes: usize,
    has_warned: bool,
}

#[derive(Serialize)]
struct LogEntry {
    message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    disposition: serde_json::Value,
    log_entries: &'a [LogEntry],
    results: Results<'a>,
    changed_resources: [(); 0],
    metrics: serde_json::Value,
}

pub(super) struct Reply {
    pub(super) body: Bytes,
    /// A word for the server's log.
    pub(super) outcome: &'static str,
}

impl Journal {
    /// Takes the parameters that every action accepts out of those of one.
    pub(super) fn asked_by(parameters: &mut Dictionary) -> Self {
        let muted: &[Level] =
            match parameters.get("_messagelevel").map(|level| level.to_string().to_lowercase()).as_deref() {
                Some("none") => &[Level::Plain, Level::Note, Level::Warning, Level::Error],
                Some("error") => &[Level::Plain, Level::Note, Level::Warning],
                Some("warning") => &[Level::Plain, Level::Note],
                _ => &[],
            };
        parameters.remove("_messagelevel");
        parameters.remove("_apptag");
        Self { muted, kept: Mutex::default() }
    }

    /// An error is kept however long the log is.
    fn add_error(&self, message: &str, help: Option<&str>) {
        if !self.muted.contains(&Level::Error) {
            let lines = [format!("ERROR: {message}")].into_iter().chain(help.map(|help| format!("  help: {help}")));
            locked(&self.kept).entries.extend(lines.map(|message| LogEntry { message }));
        }
    }
}

impl Observer for Journal {
    fn log(&self, level: Level, text: &str) {
        let mut kept = locked(&self.kept);
        kept.has_warned |= level == Level::Warning;
        if self.muted.contains(&level) || kept.bytes > MAX_LOG_BYTES {
            return;
        }
        kept.bytes += text.len() + size_of::<LogEntry>();
        let message = if kept.bytes > MAX_LOG_BYTES {
            kept.has_warned = true;
            format!("WARNING: The log has passed {} MiB, and the rest of it is left out.", MAX_LOG_BYTES >> 20)
        } else {
            maser_lang::log_line(level, text)
        };
        kept.entries.push(LogEntry { message });
    }
}

impl Reply {
    pub(super) fn new(app: &App, answer: &Answer, journal: &Journal, elapsed: Duration) -> Self {
        let (set, action) = answer.action.unwrap_or_default();
        let origin = Origin { set, action, time: maser_step::now() };
        let encode = |disposition, results: &Dictionary, sink: &mut dyn Write| {
            let metrics = json!({
                "elapsedTime": elapsed.as_secs_f64(),
                "memory": app.budget.used(),
                "memoryQuota": app.budget.limit().min(i64::MAX as usize),
                "systemNodes": 1,
                "systemCores": app.threads,
            });
            let (kept, results) = (locked(&journal.kept), Results(results, origin));
            let body = Body { disposition, log_entries: &kept.entries, results, changed_resources: [], metrics };
            serde_json::to_writer(sink, &body)
        };
        let (disposition, outcome) = match &answer.error {
            Some(error) => {
                journal.add_error(&error.message(), error.help());
                (disposition_of(answer, error), if error.is_cancelled() { "cancelled" } else { "error" })
            }
            None if locked(&journal.kept).has_warned => (success("Warning"), "warning"),
            None => (success("Normal"), "ok"),
        };
        let mut buffer =
            Buffer { bytes: Vec::new(), most: app.limits.result_bytes, budget: app.budget.clone(), held: Vec::new() };
        let Err(excess) = encode(disposition, &answer.results, &mut buffer) else {
            return Self { body: Bytes::from_owner(buffer), outcome };
        };
        let (message, mut body) = (format!("the action ran, but its results cannot be sent: {excess}"), Vec::new());
        journal.add_error(&message, Some("fetch fewer rows at a time, or keep the results in a table with casOut="));
        _ = encode(failure(STOPPED, None), &Dictionary::default(), &mut body);
        Self { body: body.into(), outcome: "too-large" }
    }
}

/// swat takes any status text for a failure, so a warning has none.
fn success(severity: &str) -> serde_json::Value {
    json!({ "severity": severity, "reason": "ok", "statusCode": 0, "formattedStatus": null, "debugInfo": null })
}

/// The disposition of an action that has failed.
pub(crate) fn failure(status: &str, debug: Option<&str>) -> serde_json::Value {
    json!({ "severity": "Error", "reason": "abort", "statusCode": 1, "formattedStatus": status, "debugInfo": debug })
}

/// The texts are those of CAS, since programs compare them.
fn disposition_of(answer: &Answer, error: &Error) -> serde_json::Value {
    match error.action() {
        _ if answer.is_misspelled => failure("Error parsing action parameters.", Some("PARSE_ERROR")),
        Some(maser_actions::Error::UnknownTable { .. }) => failure("A table could not be loaded.", None),
        _ => failure(STOPPED, None),
    }
}

/// The bytes of a response, which count against the memory limit until they have been sent.
struct Buffer {
    bytes: Vec<u8>,
    most: usize,
    budget: Budget,
    held: Vec<Reservation>,
}

impl Write for Buffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let (length, capacity) = (self.bytes.len() + bytes.len(), self.bytes.capacity());
        if length > self.most {
            return Err(io::Error::other(format!("they have more than {} bytes", self.most)));
        }
        if length > capacity.max(UNCOUNTED_BYTES) {
            let wanted = (2 * length).min(self.most);
            self.held.push(self.budget.reserve(wanted - capacity).map_err(io::Error::other)?);
            self.bytes.reserve_exact(wanted - self.bytes.len());
        }
        self.bytes.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl AsRef<[u8]> for Buffer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
