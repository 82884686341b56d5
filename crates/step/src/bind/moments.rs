//! Dates, times and datetimes are all plain numbers, so one compares with another without a fault. The log tells.

use maser_functions::Temporal;
use maser_syntax::Span;
use maser_syntax::tree::expression::{Constant, Expression, Operator, Term};

use super::Binder;
use crate::Result;

/// Whether an expression is a date, a time or a datetime. `of_leaf` knows that of what is neither a call nor a shift.
pub fn temporal_of(
    mut operand: &Expression,
    of_leaf: impl FnOnce(&Expression) -> Option<Temporal>,
) -> Option<Temporal> {
    // A number of days or seconds later, it is of the same kind.
    while let Term::Binary(Operator::Add | Operator::Subtract, start, shift) = &operand.value
        && let Term::Constant(shift) = &shift.value
        && !matches!(shift, Constant::Moment(_, Temporal::Date | Temporal::DateTime))
    {
        operand = start;
    }
    let Term::Call(name, _) = &operand.value else { return of_leaf(operand) };
    match &*name.value.to_lowercase() {
        "today" | "date" | "datepart" | "mdy" => Some(Temporal::Date),
        "datetime" | "dhms" => Some(Temporal::DateTime),
        "time" | "timepart" | "hms" => Some(Temporal::Time),
        _ => None,
    }
}

impl Binder<'_> {
    /// Warns if two bound operands of the comparison at `span` count different things, or one is a date in quotes.
    pub(super) fn check_moments(&mut self, a: &Expression, b: &Expression, span: &Span) -> Result<()> {
        // The message is about a variable, if there is one.
        let rank = |operand: &Expression| match operand.value {
            Term::Variable(_) => 2,
            Term::Constant(_) => 0,
            _ => 1,
        };
        let (subject, other) = if rank(b) > rank(a) { (b, a) } else { (a, b) };
        let Some(kind) = self.temporal(subject) else { return Ok(()) };
        let name = match &subject.value {
            // PROC SQL has put numbers in the place of its columns' names.
            Term::Variable(name) if !name.starts_with('#') => name.as_str(),
            _ => subject.span.text(),
        };
        let (noun, example) = described(kind);
        let remedy = format!("a {noun} literal, such as {example}");
        let clash = match (&other.value, self.temporal(other)) {
            (Term::Constant(Constant::Text(_)), _) if self.dialect.is_query() => {
                return Err(self.mixed_types(span).with_help(format!("{name} is a {noun}, so write {remedy}")));
            }
            (Term::Constant(Constant::Text(text)), _) if is_no_number(text) => {
                format!("text that is no number. Write {remedy}")
            }
            (_, Some(other)) if other != kind => {
                let part = match (kind, other) {
                    (Temporal::DateTime, Temporal::Date) => format!("DATEPART({name}), or "),
                    (Temporal::DateTime, Temporal::Time) => format!("TIMEPART({name}), or "),
                    (Temporal::Date, Temporal::DateTime) => "DATEPART of the datetime, or ".to_owned(),
                    (Temporal::Time, Temporal::DateTime) => "TIMEPART of the datetime, or ".to_owned(),
                    _ => String::new(),
                };
                format!("a {}, which is counted differently. Write {part}{remedy}", described(other).0)
            }
            _ => return Ok(()),
        };
        self.clashes.insert((span.range().start, format!("the {noun} {name} with {clash}")), span.clone());
        Ok(())
    }

    pub(super) fn temporal(&self, operand: &Expression) -> Option<Temporal> {
        if matches!(&operand.value, Term::Call(name, _) if self.arrays.contains_key(&name.value.to_lowercase())) {
            return None;
        }
        temporal_of(operand, |leaf| match &leaf.value {
            Term::Constant(Constant::Moment(_, kind)) => Some(*kind),
            Term::Variable(name) => {
                let variable = &self.program.variables[*self.names.get(&name.to_lowercase())?];
                let format = match &variable.column {
                    // After `t = datepart(t)`, a column's type and format no longer tell.
                    Some(_) if variable.usage.assigned => None,
                    Some((_, column)) => column.implied_format().or(variable.shown_format()),
                    None => variable.shown_format(),
                };
                self.settings.formats.format(format.filter(|_| !variable.is_text())?).ok()?.temporal()
            }
            _ => None,
        })
    }
}

/// Whether text is neither a number nor a missing value.
pub(super) fn is_no_number(text: &str) -> bool {
    !matches!(text.trim(), "" | ".") && text.trim().parse::<f64>().is_err()
}

/// What a kind is called, and a literal of it.
fn described(kind: Temporal) -> (&'static str, &'static str) {
    match kind {
        Temporal::Date => ("date", "'31jan2024'd"),
        Temporal::Time => ("time", "'13:30't"),
        Temporal::DateTime => ("datetime", "'31jan2024:13:30'dt"),
    }
}
