//! The FILE statement, and the files that a step writes.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use maser_engine::Level;
use maser_functions::Value;
use maser_syntax::tree::io::{Destination, Overflow};

use super::writer::Writer;
use super::{Opening, Reports, Slot, iteration};
use crate::Host;
use crate::builtins::text;
use crate::callee::{Assignments, Callee, Interruption, Invocation, Reach};
use crate::services::{FileMode, host, outside};

const LOG: Slot = 0;

#[derive(Default)]
enum Sink {
    #[default]
    Log,
    Print,
    File {
        /// The host's number for it.
        number: usize,
        path: String,
        terminator: &'static str,
        encoding: &'static Encoding,
    },
}

impl Sink {
    fn write(&self, line: &str, host: &mut dyn Host) -> Result<(), Interruption> {
        match self {
            Self::Log => host.log(Level::Plain, line),
            Self::Print => host.print(line)?,
            Self::File { number, path, terminator, encoding } => {
                for part in [line, terminator] {
                    let (bytes, _, is_lossy) = encoding.encode(part);
                    if is_lossy {
                        let message = format!("{} cannot hold a line for {path}: {line:?}", encoding.name());
                        return Err(Interruption::Fatal(message));
                    }
                    outside(host).write_file(*number, &bytes).map_err(Interruption::Fatal)?;
                }
            }
        }
        Ok(())
    }
}

/// A file that is being written.
#[derive(Default)]
pub(super) struct Opened {
    pub(super) writer: Writer,
    sink: Sink,
    reports: Reports,
}

impl Opened {
    /// Writes the line out.
    pub(super) fn release(&mut self, host: &mut dyn Host) -> Result<(), Interruption> {
        self.writer.release(|line| self.sink.write(line, host))
    }

    /// Writes the line out if anything is in it.
    pub(super) fn release_begun(&mut self, host: &mut dyn Host) -> Result<(), Interruption> {
        if self.writer.is_empty() { Ok(()) } else { self.release(host) }
    }

    /// Sets the variables of COLUMN= and FILENAME=, whose operands begin at `first`.
    pub(super) fn report(&self, first: usize, assignments: &mut Assignments) {
        if let Some(column) = self.reports.column {
            assignments.set(first + column, Value::Number(self.writer.column() as f64));
        }
        if let (Some(name), Sink::File { path, .. }) = (self.reports.name, &self.sink) {
            assignments.set(first + name, Value::Text(path));
        }
    }
}

/// The files that a step writes.
#[derive(Default)]
pub struct Files {
    slots: Vec<Opened>,
    current: Slot,
    /// The iteration in which FILE last ran.
    chosen_in: u64,
    /// Where a value is formatted.
    scratch: String,
}

impl Files {
    /// The file that PUT writes, or with `None`, the log. Each iteration starts with the log.
    #[inline]
    pub(super) fn current(&mut self, iteration: Option<u64>) -> (&mut Opened, &mut String) {
        let slot = if iteration == Some(self.chosen_in) { self.current } else { LOG };
        if slot >= self.slots.len() {
            self.slots.resize_with(slot + 1, Opened::default);
        }
        (&mut self.slots[slot], &mut self.scratch)
    }

    pub fn finish(&mut self, host: &mut dyn Host) -> Result<(), Interruption> {
        self.slots.iter_mut().try_for_each(|file| file.release_begun(host))
    }
}

/// The FILE statement.
pub struct File {
    pub destination: Destination,
    pub opening: Opening,
}

impl File {
    /// Whether FILE can write in this encoding.
    pub fn can_write(encoding: &'static Encoding) -> bool {
        encoding != UTF_16LE && encoding != UTF_16BE
    }
}

impl Callee for File {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Result<f64, Interruption> {
        let Opening { slot, options, encoding, delimiter, path, reported, reports } = &self.opening;
        let (files, host) = (&mut call.world.services.files, host(&mut call.world.host));
        (files.current, files.chosen_in) = (*slot, iteration(call.args));
        let (opened, _) = files.current(Some(files.chosen_in));
        let wanted = path.map(|operand| text(&call.args[operand]).trim_start());
        match (&self.destination, &opened.sink) {
            (Destination::Log, _) => {}
            (Destination::Print, _) => opened.sink = Sink::Print,
            (_, Sink::File { path, .. }) if wanted.is_none_or(|wanted| wanted == path) => {}
            (Destination::File(file), _) => {
                opened.release_begun(host)?;
                let path = wanted.map_or_else(|| outside(host).path(file), |path| Ok(path.to_owned()))?;
                let mode = match wanted {
                    _ if options.append => FileMode::Append,
                    Some(_) => FileMode::StartOver,
                    None => FileMode::Replace,
                };
                let number = outside(host).create_file(&path, mode).map_err(Interruption::Fatal)?;
                let (terminator, encoding) = (options.terminator.unwrap_or("\n"), encoding.unwrap_or(UTF_8));
                opened.sink = Sink::File { number, path, terminator, encoding };
            }
        }
        let style = &mut opened.writer.style;
        style.delimiter.update(
            delimiter.map(|operand| text(&call.args[operand])),
            options.whole_delimiter,
            options.dsd,
        );
        if options.overflow != Overflow::Flow {
            style.overflow = options.overflow;
        }
        style.pad |= options.pad;
        style.line_length = options.line_length.or(style.line_length);
        opened.reports = reports.or(opened.reports);
        opened.report(*reported, call.assignments);
        Ok(0.0)
    }

    fn forces_order(&self) -> Option<&str> {
        Some("FILE")
    }

    fn reach(&self) -> Reach {
        if matches!(self.destination, Destination::File(_)) { Reach::Session } else { Reach::Lines }
    }
}
