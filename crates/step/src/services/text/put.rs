//! PUT, PUTLOG and ERROR.

use std::fmt::Write;

use maser_functions::{Format, Value, write_best};
use maser_syntax::tree::expression::Modifier;
use maser_syntax::tree::io::Hold;

use super::delimiter::quote;
use super::file::Opened;
use super::reader::MAX_LINE_POINTER;
use super::writer::Room;
use super::{Move, PerVariable, iteration};
use crate::Host;
use crate::builtins::align;
use crate::callee::{Callee, Interruption, Invocation, Reach};
use crate::services::{host, number};

/// The width of a number that has no format.
const BEST_WIDTH: usize = 12;

/// A statement that writes a line. Its first operand is the count of iterations.
pub struct Put {
    pub steps: Vec<PutStep>,
    pub hold: Hold,
    /// Whether it writes to the log, whatever FILE says.
    pub to_log: bool,
    /// Whether it sets `_ERROR_`.
    pub raises_error: bool,
    /// Where the operands start through which files report.
    pub reported: usize,
}

pub enum PutStep {
    Move(Move),
    Page,
    Text(usize, String),
    Field(PutField),
}

pub struct PutField {
    pub value: usize,
    pub variable: PerVariable<Shown>,
    pub named: bool,
    pub writing: Writing,
    pub alignment: Modifier,
}

/// How a variable is shown.
pub struct Shown {
    pub name: String,
    /// For a temporary array, whose elements have no names, the number of its first.
    pub first_element: Option<i64>,
    pub format: Option<Format>,
}

/// How much room a value takes.
#[derive(Clone, Copy)]
pub enum Writing {
    /// What it needs, and a delimiter.
    Listed { always_quoted: bool },
    /// All that its format writes, or without one, all of its text.
    Formatted,
    /// So many columns from the given one.
    Columns { start: usize, columns: usize },
    /// As many bytes of its text as an operand says, up to a limit.
    Varying { operand: usize, most: usize },
}

impl Callee for Put {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Result<f64, Interruption> {
        let world = &mut *call.world;
        let (file, scratch) = world.services.files.current((!self.to_log).then(|| iteration(call.args)));
        let mut run =
            Run { file, host: host(&mut world.host), operands: call.args, missing: world.env.formats.missing() };
        for step in &self.steps {
            match step {
                PutStep::Move(motion) => run.motion(*motion)?,
                PutStep::Page => run.file.release_begun(run.host)?,
                PutStep::Text(times, text) => (0..*times).try_for_each(|_| run.write(text).map(drop))?,
                PutStep::Field(field) => run.field(field, scratch, call.out)?,
            }
        }
        if self.hold == Hold::None {
            if !matches!(self.steps.last(), Some(PutStep::Page)) {
                run.file.release(run.host)?;
            }
            run.file.writer.line_index = 0;
        }
        run.file.report(self.reported, call.assignments);
        world.error_raised |= self.raises_error;
        call.out.clear();
        Ok(0.0)
    }

    fn forces_order(&self) -> Option<&str> {
        Some("PUT")
    }

    fn reach(&self) -> Reach {
        Reach::Lines
    }
}

/// One call of [`Put`].
struct Run<'a> {
    file: &'a mut Opened,
    host: &'a mut dyn Host,
    operands: &'a [Value<'a>],
    /// What the plain missing value is written as.
    missing: char,
}

impl Run<'_> {
    fn motion(&mut self, motion: Move) -> Result<(), Interruption> {
        let writer = &mut self.file.writer;
        match motion {
            Move::Column(column) => writer.go_to_column(column.after(0, self.operands).map_err(Interruption::Fatal)?),
            Move::Skip(columns) => {
                writer.go_to_column(columns.after(writer.column(), self.operands).map_err(Interruption::Fatal)?)
            }
            Move::NextLine => self.file.release(self.host)?,
            Move::Line(line) => {
                let index = line.after(0, self.operands).map_err(Interruption::Fatal)? - 1;
                if !(writer.line_index..MAX_LINE_POINTER).contains(&index) {
                    let message = format!("PUT cannot go back to an earlier line, or past line {MAX_LINE_POINTER}");
                    return Err(Interruption::Fatal(message));
                }
                writer.go_to_column(1);
                (writer.line_index..index).try_for_each(|_| self.file.release(self.host))?;
            }
        }
        Ok(())
    }

    /// Returns whether the line had room.
    #[inline]
    fn write(&mut self, text: &str) -> Result<bool, Interruption> {
        match self.file.writer.room(text.len()).map_err(Interruption::Fatal)? {
            Room::Here => {}
            Room::OnNextLine => self.file.release(self.host)?,
            Room::Nowhere => return Ok(false),
        }
        self.file.writer.write(text);
        Ok(true)
    }

    /// `formatted` and `item` are scratch space.
    fn field(&mut self, field: &PutField, formatted: &mut String, item: &mut String) -> Result<(), Interruption> {
        let (value, shown) = (self.operands[field.value], field.variable.get(self.operands));
        formatted.clear();
        match (&shown.format, value, field.writing) {
            (Some(format), ..) => format.write(value, formatted),
            (None, Value::Text(text), _) => formatted.push_str(text),
            (None, ..) if is_plain_missing(value) => formatted.push(self.missing),
            (None, ..) => write_best(value, BEST_WIDTH, formatted),
        }
        match field.writing {
            Writing::Listed { always_quoted } => {
                item.clear();
                if field.named {
                    self.name(field, shown, item);
                }
                self.listed(formatted.trim_matches(' '), is_plain_missing(value), always_quoted, item);
                if self.write(item)? {
                    self.file.writer.separate();
                }
                return Ok(());
            }
            Writing::Formatted => {}
            Writing::Columns { start, columns } => {
                self.file.writer.go_to_column(start);
                fit(formatted, columns);
                align(formatted, if let Value::Text(_) = value { Modifier::Left } else { Modifier::Right });
            }
            Writing::Varying { operand, most } => fit(formatted, most.min(number(self.operands[operand]) as usize)),
        }
        align(formatted, field.alignment);
        self.write(formatted).map(drop)
    }

    fn name(&self, field: &PutField, shown: &Shown, item: &mut String) {
        item.push_str(&shown.name);
        if let (Some(first), Some(position)) = (shown.first_element, field.variable.position) {
            _ = write!(item, "[{}]", first + number(self.operands[position]) as i64);
        }
        item.push('=');
    }

    fn listed(&self, value: &str, is_missing: bool, always_quoted: bool, item: &mut String) {
        let delimiter = &self.file.writer.style.delimiter;
        if !delimiter.is_sensitive {
            item.push_str(if value.is_empty() { " " } else { value });
        } else if is_missing && value.chars().eq([self.missing]) {
        } else if always_quoted || delimiter.find(value, 0).is_some() || value.contains(['"', '\n', '\r']) {
            quote(value, item);
        } else {
            item.push_str(value);
        }
    }
}

fn is_plain_missing(value: Value<'_>) -> bool {
    matches!(value, Value::Number(number) if number.is_nan() && !maser_missing::is_special(number))
}

/// Cuts or pads text to so many bytes.
fn fit(text: &mut String, bytes: usize) {
    text.truncate(text.floor_char_boundary(bytes));
    text.extend(std::iter::repeat_n(' ', bytes - text.len()));
}
