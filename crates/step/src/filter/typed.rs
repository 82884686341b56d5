//! Rewriting a condition by the types of its columns, as SQL would. To a program, all of them are plain numbers.

use arrow::array::StringArray;
use arrow::compute::cast;
use arrow::datatypes::{DataType, TimeUnit};
use maser_engine::kernels::numbers;
use maser_engine::{Column, Kind, find_column};
use maser_functions::{Formats, Temporal};
use maser_syntax::tree::expression::{Among, Argument, Constant, Expression, Operator, Term};
use maser_syntax::{Span, Spanned};

use super::deeper;
use crate::bind::temporal_of;
use crate::{Error, Result};

const DAY_SECONDS: f64 = 86_400.0;
/// The end of the year 9999, in days from 1960.
const LAST_DAY: f64 = 2_936_549.0;
const TAKE_DATES: [&str; 6] = ["year", "qtr", "month", "week", "day", "weekday"];

pub struct Types<'a> {
    pub columns: &'a [Column],
    pub formats: &'a Formats,
}

impl Types<'_> {
    /// Reads quoted dates as dates and TRUE and FALSE as booleans, and brings dates and timestamps to one unit.
    pub fn apply(&self, expression: &mut Expression) -> Result<()> {
        let mut parts = expression.value.operands_mut();
        deeper(|| parts.iter_mut().try_for_each(|part| self.apply(part)))?;
        match &mut expression.value {
            Term::Variable(name) if find_column(self.columns, name).is_err() => {
                if let Some(bit) = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(name)) {
                    expression.value = Term::Constant(Constant::Number(bit as f64));
                }
            }
            Term::Call(name, arguments) if TAKE_DATES.iter().any(|known| known.eq_ignore_ascii_case(&name.value)) => {
                if let Some(Argument::Value(moment)) = arguments.first_mut()
                    && self.temporal(moment) == Some(Temporal::DateTime)
                {
                    let name = Spanned::new("datepart".to_owned(), moment.span.clone());
                    moment.value = Term::Call(name, vec![Argument::Value(moment.clone())]);
                }
            }
            Term::In { value, among: Among::List(listed, _), .. } => {
                let (kind, is_single) = (self.temporal(value), self.is_single(value));
                listed.iter_mut().try_for_each(|Spanned { value, span }| read(value, kind, is_single, span))?;
            }
            compare @ Term::Compare(..) => self.compare(compare.operands_mut())?,
            _ => {}
        }
        Ok(())
    }

    fn compare(&self, operands: Vec<&mut Expression>) -> Result<()> {
        if operands.iter().all(|operand| matches!(operand.value, Term::Constant(_))) {
            return operands.iter().try_for_each(|operand| match &operand.value {
                Term::Constant(Constant::Text(text)) if find_column(self.columns, text).is_ok() => {
                    let remedy = format!("write the column without quotes, or as '{text}'n");
                    Err(Error::at(&operand.span, format!("in any quotes, {text} is text; {remedy}")))
                }
                _ => Ok(()),
            });
        }
        let kinds = operands.iter().filter_map(|operand| self.temporal(operand));
        let kind = kinds.max_by_key(|&kind| kind == Temporal::DateTime);
        let is_single = operands.iter().any(|operand| self.is_single(operand));
        for operand in operands {
            let (own_kind, span) = (self.temporal(operand), operand.span.clone());
            match &mut operand.value {
                Term::Constant(constant) => read(constant, kind, is_single, &span)?,
                term if kind.is_some() && is_unquoted_date(term) => return Err(needs_quotes(&span)),
                _ if (own_kind, kind) == (Some(Temporal::Date), Some(Temporal::DateTime)) => {
                    let day = Spanned::new(Term::Constant(Constant::Number(DAY_SECONDS)), span);
                    operand.value = Term::Binary(Operator::Multiply, Box::new(operand.clone()), Box::new(day));
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn column(&self, operand: &Expression) -> Option<&Column> {
        let Term::Variable(name) = &operand.value else { return None };
        Some(&self.columns[find_column(self.columns, name).ok()?]).filter(|column| column.kind() == Kind::Number)
    }

    fn is_single(&self, operand: &Expression) -> bool {
        self.column(operand).is_some_and(|column| column.data_type == DataType::Float32)
    }

    fn temporal(&self, operand: &Expression) -> Option<Temporal> {
        temporal_of(operand, |leaf| {
            let column = self.column(leaf)?;
            self.formats.format(column.implied_format().or(column.shown_format())?).ok()?.temporal()
        })
    }
}

/// Makes a constant what it is compared with: a date or time of some `kind`, or a float of single precision.
fn read(constant: &mut Constant, kind: Option<Temporal>, is_single: bool, span: &Span) -> Result<()> {
    match (&mut *constant, kind) {
        (Constant::Number(number) | Constant::Moment(number, _), None) if is_single && (*number as f32).is_finite() => {
            *number = (*number as f32).into()
        }
        // 20240131 is no count of days, and a date literal is hardly a count of seconds.
        (Constant::Number(days) | Constant::Moment(days, _), Some(Temporal::Date)) if *days > LAST_DAY => {
            return Err(needs_quotes(span));
        }
        (Constant::Number(seconds) | Constant::Moment(seconds, _), Some(Temporal::DateTime))
            if (1.0..DAY_SECONDS).contains(seconds) =>
        {
            return Err(needs_quotes(span));
        }
        (_, Some(kind)) => read_date(constant, kind, span)?,
        _ => {}
    }
    Ok(())
}

fn read_date(constant: &mut Constant, kind: Temporal, span: &Span) -> Result<()> {
    let Constant::Text(text) = constant else { return Ok(()) };
    let (data_type, unit, example) = match kind {
        Temporal::Date => (DataType::Timestamp(TimeUnit::Microsecond, None), DAY_SECONDS, "2024-01-31"),
        Temporal::DateTime => (DataType::Timestamp(TimeUnit::Microsecond, None), 1.0, "2024-01-31 18:30:00"),
        Temporal::Time => (DataType::Time64(TimeUnit::Microsecond), 1.0, "18:30:00"),
    };
    // ISO lets the seconds be left out, and Arrow does not.
    let spellings = StringArray::from(vec![text.trim().to_owned(), format!("{}:00", text.trim())]);
    let Some(seconds) = numbers(&cast(&spellings, &data_type)?).iter().copied().find(|seconds| !seconds.is_nan())
    else {
        return Err(Error::at(span, format!("'{text}' is not of the form {example}, or does not exist")));
    };
    *constant = Constant::Number(seconds / unit);
    Ok(())
}

/// Whether it is like 2024-01-31 or 1/31/2024, which would be worked out as a number.
fn is_unquoted_date(term: &Term) -> bool {
    let is_part = |part: &Expression| matches!(part.value, Term::Constant(Constant::Number(..=9999.0)));
    let Term::Binary(outer @ (Operator::Subtract | Operator::Divide), start, third) = term else { return false };
    matches!(&start.value, Term::Binary(inner, first, second) if inner == outer && is_part(first) && is_part(second))
        && is_part(third)
}

fn needs_quotes(span: &Span) -> Error {
    Error::at(span, "write the date in quotes, as in '2024-01-31'")
}
