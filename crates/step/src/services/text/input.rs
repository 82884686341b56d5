//! The INPUT statement.

use std::collections::BTreeSet;
use std::ops::Range;

use maser_engine::same_name;
use maser_functions::{Informat, Value, read_standard};
use maser_missing::MISSING;
use maser_syntax::Span;
use maser_syntax::tree::expression::Modifier;
use maser_syntax::tree::io::Hold;

use super::delimiter::unquote;
use super::infile::Opened;
use super::reader::Halt;
use super::{Amount, Move, PerVariable, iteration};
use crate::builtins::{shown, text};
use crate::callee::{Assignments, Callee, Interruption, Invocation};
use crate::ir::SiteId;
use crate::notes::Notes;
use crate::services::number;

/// A stretch of an INPUT statement. A new one starts wherever a pointer or subscript may depend on what was just read.
///
/// Its first operand is the count of iterations.
#[derive(Default)]
pub struct Input {
    pub steps: Vec<InputStep>,
    /// If it starts the statement, the highest `#n` in that.
    pub begins: Option<usize>,
    /// If it ends the statement, what becomes of the line.
    pub ends: Option<Hold>,
    pub data_lines: Option<Span>,
    /// The operand of `_INFILE_`, if the step uses that.
    pub line: Option<usize>,
    /// Where the operands start through which files report.
    pub reported: usize,
    /// The letters of the MISSING statement.
    pub missing_tags: BTreeSet<char>,
}

pub enum InputStep {
    Move(Move),
    /// `@'text'`, with the operand that holds the text.
    Search(usize),
    Field(InputField),
    Named(Vec<InputField>),
}

pub struct InputField {
    pub target: usize,
    pub is_text: bool,
    pub reading: Reading,
    /// The name and informat.
    pub variable: PerVariable<(String, Option<Informat>)>,
    pub modifier: Modifier,
}

/// How far a field reaches.
#[derive(Clone, Copy)]
pub enum Reading {
    /// To a delimiter.
    Listed { takes_single: bool, keeps_quotes: bool },
    /// So many columns, from the given one or from the pointer.
    Fixed { start: Option<usize>, columns: usize },
    /// As many columns as an operand says, up to a limit.
    Varying { operand: usize, most: usize },
}

impl Callee for Input {
    fn call(&self, call: &mut Invocation<'_, '_>) -> Result<f64, Interruption> {
        let (world, iteration) = (&mut *call.world, iteration(call.args));
        let file = world.services.infiles.current(iteration, self.data_lines.as_ref())?;
        let mut run = Run {
            input: self,
            file,
            operands: call.args,
            assignments: call.assignments,
            scratch: call.out,
            notes: &mut world.notes,
            error_raised: &mut world.error_raised,
            site: call.site,
            has_values: self.begins.is_none(),
        };
        let outcome = run.steps(iteration);
        let reader = &mut run.file.reader;
        let flows = std::mem::take(&mut reader.flows);
        if run.has_values && flows > 0 {
            run.notes.add(run.site, "INPUT went on past a short record", || None);
        }
        for _ in 0..std::mem::take(&mut reader.cuts) {
            run.notes.add(run.site, "A line that LRECL= cut", || None);
        }
        match outcome {
            Ok(()) => run.file.report(self.reported, run.assignments).map(|()| 0.0),
            Err(Halt::EndOfFile) => {
                if run.has_values {
                    run.notes.add(run.site, "INPUT met the end of the file", || {
                        Some(format!("the row that reaches {} is lost", run.file.place()))
                    });
                }
                Err(Interruption::EndOfInput)
            }
            Err(Halt::ShortLine) => Err(Interruption::Fatal(format!(
                "{} ends before INPUT does, and INFILE says STOPOVER",
                run.file.place()
            ))),
            Err(Halt::Failed(message)) => Err(run.file.failure(message)),
        }
    }

    fn forces_order(&self) -> Option<&str> {
        Some("INPUT")
    }
}

/// One call of [`Input`].
struct Run<'a> {
    input: &'a Input,
    file: &'a mut Opened,
    operands: &'a [Value<'a>],
    assignments: &'a mut Assignments,
    scratch: &'a mut String,
    notes: &'a mut Notes,
    error_raised: &'a mut bool,
    site: SiteId,
    /// Whether the statement has begun on its values, which the end of the file would lose.
    has_values: bool,
}

impl Run<'_> {
    fn steps(&mut self, iteration: u64) -> Result<(), Halt> {
        let (input, reader) = (self.input, &mut self.file.reader);
        if let Some(group) = input.begins {
            if let Some(line) = input.line.filter(|_| reader.is_held(iteration)) {
                reader.replace_line(text(&self.operands[line]));
            }
            reader.begin(iteration, group)?;
        }
        for step in &input.steps {
            match step {
                InputStep::Move(motion) => self.motion(*motion)?,
                InputStep::Search(operand) => self.file.reader.go_past(text(&self.operands[*operand]))?,
                InputStep::Field(field) => self.field(field)?,
                InputStep::Named(fields) => self.named(fields)?,
            }
        }
        if let Some(hold) = input.ends {
            self.file.reader.end(iteration, hold)?;
        }
        if let Some(line) = input.line {
            self.assignments.set(line, Value::Text(self.file.reader.line()));
        }
        Ok(())
    }

    fn motion(&mut self, motion: Move) -> Result<(), Halt> {
        let reader = &mut self.file.reader;
        let place = |amount: Amount, from| amount.after(from, self.operands);
        match motion {
            Move::Column(column) => reader.go_to_column(place(column, 0)?),
            Move::Skip(columns) => reader.go_to_column(place(columns, reader.column())?),
            Move::Line(line) => reader.go_to_line(place(line, 0)?)?,
            Move::NextLine => reader.next_line()?,
        }
        Ok(())
    }

    #[inline]
    fn field(&mut self, field: &InputField) -> Result<(), Halt> {
        let reader = &mut self.file.reader;
        self.has_values |= !matches!(field.reading, Reading::Listed { .. });
        let (range, is_quoted) = match field.reading {
            Reading::Listed { takes_single, keeps_quotes } => {
                let value = reader.listed(takes_single)?;
                if !self.has_values {
                    // Looking for the first value in later lines is how `@@` and blank lines work, and no surprise.
                    (self.has_values, reader.flows) = (true, 0);
                }
                (value.range, value.is_quoted && !keeps_quotes)
            }
            Reading::Fixed { start, columns } => {
                start.into_iter().for_each(|start| reader.go_to_column(start));
                (reader.fixed(columns)?, false)
            }
            Reading::Varying { operand, most } => {
                (reader.fixed(most.min(number(self.operands[operand]) as usize))?, false)
            }
        };
        self.convert(field, range, is_quoted);
        Ok(())
    }

    fn named(&mut self, fields: &[InputField]) -> Result<(), Halt> {
        while let Some([name, value]) = self.file.reader.named()? {
            let written = self.file.reader.line()[name.clone()].trim_end();
            let is_meant = |field: &&InputField| same_name(&field.variable.get(self.operands).0, written);
            match fields.iter().find(is_meant).filter(|_| value.start > 0) {
                Some(field) => self.convert(field, value, false),
                None => self.invalid("named input", name, Modifier::None),
            }
        }
        Ok(())
    }

    /// Gives a field's target the value that lies at `range` of the line.
    #[inline]
    fn convert(&mut self, field: &InputField, range: Range<usize>, is_quoted: bool) {
        let (name, informat) = field.variable.get(self.operands);
        let (mut written, unquoted) = (&self.file.reader.line()[range.clone()], &mut self.file.unquoted);
        if is_quoted {
            written = unquote(written, unquoted);
        }
        self.scratch.clear();
        let value = match (field.is_text, informat) {
            (true, None) => {
                Ok(Value::Text(Some(written.trim_matches(' ')).filter(|text| *text != ".").unwrap_or_default()))
            }
            (true, Some(informat)) => informat.read_text(written, self.scratch).map(|()| Value::Text(self.scratch)),
            (false, None) => read_standard(written).map(Value::Number),
            (false, Some(informat)) => informat.read_number(written).map(Value::Number),
        };
        let special = || {
            let tag = written.trim_matches(' ').parse::<char>().ok().filter(|_| !field.is_text)?.to_ascii_uppercase();
            maser_missing::with_tag(tag).filter(|_| self.input.missing_tags.contains(&tag)).map(Value::Number)
        };
        match value.ok().or_else(special) {
            Some(value) => self.assignments.set(field.target, value),
            None => {
                self.assignments
                    .set(field.target, if field.is_text { Value::Text("") } else { Value::Number(MISSING) });
                self.invalid(name, range, field.modifier);
            }
        }
        self.scratch.clear();
    }

    #[cold]
    fn invalid(&mut self, name: &str, range: Range<usize>, modifier: Modifier) {
        *self.error_raised |= modifier != Modifier::Silent;
        if modifier == Modifier::None {
            self.notes.add(self.site, "Invalid data", || {
                let reader = &self.file.reader;
                let (first, last) = (reader.column_of(range.start), reader.column_of(range.end) - 1);
                let written = shown(Value::Text(&reader.line()[range]));
                Some(format!("{written} for {name} in {}, columns {first}-{last}", self.file.place()))
            });
        }
    }
}
