//! PUT, PUTLOG and ERROR.

use maser_engine::same_name;
use maser_syntax::tree::Variables;
use maser_syntax::tree::io::{Control, Field, Item, Items, Target};
use maser_syntax::{Span, Spanned};

use super::Binder;
use super::text_io::{Direction, INPUT_LINE, Operands, Unit};
use crate::ir::*;
use crate::services::text::{Put, PutField, PutStep, Shown, Writing};
use crate::{Error, Result};

/// The widest format for numbers.
const WIDEST_NUMBER: usize = 32;
/// The automatic variables that `_ALL_` leaves out, or writes last.
const LEFT_OUT: [&str; 6] = ["_threadid_", "_nthreads_", "_hostname_", "_rankid_", "_nranks_", INPUT_LINE];
const LAST: [&str; 2] = ["_error_", "_n_"];

impl Binder<'_> {
    pub(super) fn put_statement(
        &mut self,
        Items { items, hold }: &Items,
        to_log: bool,
        raises_error: bool,
        span: &Span,
    ) -> Result<()> {
        let (mut steps, mut operands) = (Vec::new(), self.first_operands(span)?);
        let named = Field { named: true, ..Field::default() };
        for item in items {
            let units = if is_bare_all(item) { self.everything(&named, &item.span) } else { self.units(&item.value)? };
            for unit in units {
                steps.push(match unit {
                    Unit::Control(Control::Page) => PutStep::Page,
                    Unit::Control(Control::Text(times, text)) => PutStep::Text(*times, text.clone()),
                    Unit::Control(control) => {
                        let not_a_column =
                            |_| Error::at(&item.span, "PUT moves to a column by its number, and this is text");
                        PutStep::Move(self.motion(control, &mut operands)?.map_err(not_a_column)?)
                    }
                    Unit::Value(place, field, span) => {
                        PutStep::Field(self.put_field(place, field, &mut operands, span)?)
                    }
                });
            }
        }
        let reported = self.reported(Direction::Out, &mut operands)?;
        self.evaluate(Put { steps, hold: *hold, to_log, raises_error, reported }, operands, span);
        Ok(())
    }

    /// What `_ALL_` stands for: every variable of the step, those that come later and the automatic ones too.
    fn everything<'t>(&self, field: &'t Field, span: &'t Span) -> Vec<Unit<'t>> {
        let is_shown = |variable: &Variable| {
            let is_special = LEFT_OUT.iter().chain(&LAST).any(|name| same_name(name, &variable.name));
            variable.role != Role::Hidden && variable.ty.is_some_and(|ty| ty != Type::Opaque) && !is_special
        };
        let variables = &self.program.variables;
        let mut shown: Vec<_> = variables.keys().filter(|&id| is_shown(&variables[id])).collect();
        shown.sort_by_key(|&id| variables[id].name.contains('.') && variables[id].role == Role::Automatic);
        shown.extend(LAST.map(|name| self.names[name]));
        shown.into_iter().map(|id| Unit::Value(Place::Variable(id), field, span)).collect()
    }

    fn put_field(&mut self, place: Place, field: &Field, operands: &mut Operands, span: &Span) -> Result<PutField> {
        let varying = field.length.as_ref().map(|length| self.varying(length, field, operands)).transpose()?;
        let says_text = field.text || field.format.as_ref().is_some_and(|name| name.value.starts_with('$'));
        let is_text =
            self.field_is_text(&place, if says_text { Type::Text(Length::Fixed(8)) } else { Type::Number }, span)?;
        let written = match (&field.format, field.columns) {
            _ if varying.is_some() => None,
            (Some(name), _) => Some(name.clone()),
            (None, Some((first, last))) if !is_text => {
                let width = (last - first + 1).min(WIDEST_NUMBER);
                let name =
                    if field.decimals > 0 { format!("{width}.{}", field.decimals) } else { format!("best{width}.") };
                Some(Spanned::new(name, span.clone()))
            }
            (None, _) => None,
        };
        let format = written.as_ref().map(|name| self.format_for(name, is_text)).transpose()?;
        if let (Some(name), true) = (&written, format.as_ref().is_some_and(|format| format.is_text() != is_text)) {
            return Err(Error::at(
                &name.span,
                format!("`{}` is for numbers, and `{}` is text", name.value, span.text()),
            ));
        }
        let is_line = matches!(place, Place::Variable(id) if same_name(&self.program.variables[id].name, INPUT_LINE));
        let writing = match (varying, field.columns) {
            (Some((operand, most)), _) => Writing::Varying { operand, most },
            (_, Some((start, last))) if !field.named => Writing::Columns { start, columns: last - start + 1 },
            _ if (format.is_some() || is_line) && !(field.listed || field.quoted || field.named) => Writing::Formatted,
            _ => Writing::Listed { always_quoted: field.quoted },
        };
        let variable = self.per_variable(&place, operands, |id, name| {
            let format = match (id, &format, writing) {
                (Some(id), None, Writing::Listed { .. }) => self.variable_format(id, span)?,
                _ => format.clone(),
            };
            let first_element = match (&place, id) {
                (Place::Element(element), None) => Some(*self.program.arrays[element.array].bounds[0].start()),
                _ => None,
            };
            Ok(Shown { name: name.to_owned(), first_element, format })
        })?;
        let value = self.get(place, span)?.expr;
        let value =
            operands.add(if let Writing::Formatted = writing { Operand::Padded(value) } else { Operand::Value(value) });
        Ok(PutField { value, variable, named: field.named, writing, alignment: field.modifier })
    }
}

/// Whether this is `_ALL_` outside parentheses.
fn is_bare_all(item: &Spanned<Item>) -> bool {
    let Item::Values(targets, _) = &item.value else { return false };
    matches!(&targets[..], [Spanned { value: Target::Variables(Variables::All), span }] if span.range().start == item.span.range().start)
}
