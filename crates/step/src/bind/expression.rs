//! Operators, and conversions between numbers and text.

use std::sync::Arc;

use maser_engine::Level;
use maser_functions::Value;
use maser_syntax::tree::expression::{Among, Comparison, Constant, Expression, Modifier, Operator, Relation, Term};
use maser_syntax::{Span, Spanned};

use super::moments::is_no_number;
use super::variables::MAX_LENGTH;
use super::{Binder, Dialect, Typed};
use crate::builtins::{self, ComparePrefix, Concat, InSet, NumberToText, Read};
use crate::callee::Callee;
use crate::ir::*;
use crate::{Error, Result};

/// Up to so many values of IN are compared one by one.
const SHORT_LIST: usize = 8;

/// The width of a number that is used as text.
const NUMBER_WIDTH: u32 = 12;

/// The type of a new variable that first appears where text is needed.
pub const ASSUMED_TEXT: Type = Type::Text(Length::Fixed(200));

/// Assignments to hidden variables, which come before an expression that reads them.
#[derive(Default)]
pub struct Lets(Vec<(VariableId, Expr)>);

impl Lets {
    pub fn push(&mut self, variable: VariableId, value: Expr) {
        self.0.push((variable, value));
    }
}

impl Binder<'_> {
    pub fn expression(&mut self, expression: &Expression) -> Result<Typed> {
        self.assuming(expression, Type::Number)
    }

    /// An expression that has the type `assumed` if it is a new variable.
    pub fn assuming(&mut self, Expression { value, span }: &Expression, assumed: Type) -> Result<Typed> {
        Ok(match value {
            Term::Constant(constant) => Typed::constant(constant),
            Term::Variable(_) | Term::First(_) | Term::Last(_) | Term::Element(..) => {
                let place = self.place_of(value, span, Some(assumed))?.expect("these are places");
                self.get(place, span)?
            }
            Term::Call(name, arguments) => match self.place_of(value, span, None)? {
                Some(element) => self.get(element, span)?,
                None if self.dialect.is_query() && name.value.eq_ignore_ascii_case("coalesce") => {
                    self.sql_coalesce(arguments, span)?
                }
                None => self.function(name, arguments, span)?,
            },
            Term::Member(member) => Typed::number(self.method(member, false)?),
            Term::Not(inner) => Typed::number(Expr::Not(Box::new(self.condition(inner)?))),
            Term::Negate(inner) => Typed::number(match self.number(inner)? {
                Expr::Integer(integer) => Expr::Integer(-integer),
                inner => self.arithmetic(Operator::Subtract, Expr::Number(0.0), inner, span),
            }),
            Term::Binary(operator, left, right) => self.binary(*operator, left, right, span)?,
            Term::Compare(first, rest) => Typed::number(self.comparisons(first, rest, span)?),
            Term::In { value, prefix, among } => Typed::number(self.membership(value, *prefix, among, span)?),
            Term::And(all) => Typed::number(self.connective(all, Expr::All)?),
            Term::Or(all) => Typed::number(self.connective(all, Expr::Any)?),
            Term::Concat(parts) => self.concatenation(parts, span)?,
            Term::Case(case) => self.case(case)?,
            Term::Null => super::sql::null(assumed),
            Term::Sql(_) => return Err(Error::at(span, "this has a meaning only in a query")),
            Term::Like { value, pattern, escape } => {
                let mut operands =
                    vec![Operand::Value(self.text(value)?.expr), Operand::Value(self.text(pattern)?.expr)];
                operands.extend(escape.map(|escape| Operand::Value(Expr::Text(escape.to_string().into()))));
                Typed::number(self.library_call("like", operands, span))
            }
        })
    }

    pub fn number(&mut self, expression: &Expression) -> Result<Expr> {
        let value = self.expression(expression)?;
        self.convert_to_number(value, &expression.span)
    }

    pub fn text(&mut self, expression: &Expression) -> Result<Typed> {
        let value = self.assuming(expression, ASSUMED_TEXT)?;
        self.convert_to_text(value, &expression.span)
    }

    /// A number that is true unless it is 0 or missing.
    pub fn condition(&mut self, expression: &Expression) -> Result<Expr> {
        match self.expression(expression)? {
            value if value.is_text() && self.dialect.is_query() => {
                Ok(Expr::Not(Box::new(Expr::IsMissing(Box::new(value.expr)))))
            }
            value => self.convert_to_number(value, &expression.span),
        }
    }

    pub fn convert_to_number(&mut self, value: Typed, span: &Span) -> Result<Expr> {
        if !value.is_text() {
            return Ok(value.expr);
        }
        // Clients that generate such code do not show its log, where a step would tell of the invalid number.
        if let (Dialect::Rows, Expr::Text(text)) = (self.dialect, &value.expr)
            && is_no_number(text)
        {
            return Err(Error::at(span, format!("the text '{text}' is used as a number, and is not one"))
                .with_help("a date is written as '15jan2013'd"));
        }
        self.note_conversion("Text is converted to a number", span)?;
        Ok(self.call(Read(None, Modifier::None), vec![Operand::Value(value.expr)], false, span))
    }

    pub fn convert_to_text(&mut self, value: Typed, span: &Span) -> Result<Typed> {
        if value.is_text() {
            return Ok(value);
        }
        self.note_conversion("A number is converted to text", span)?;
        // A 64-bit integer is written in full, which may take more than the usual width.
        let is_long = matches!(&value.expr, Expr::Get(Place::Variable(id)) if super::exactness::is_integer_column(&self.program.variables[*id]));
        let length = if is_long { Length::Free } else { Length::Fixed(NUMBER_WIDTH) };
        Ok(Typed::text(
            self.call(NumberToText(NUMBER_WIDTH as usize), vec![Operand::Value(value.expr)], true, span),
            length,
        ))
    }

    pub(super) fn note_conversion(&mut self, what: &str, span: &Span) -> Result<()> {
        if self.dialect.is_query() {
            return Err(self.mixed_types(span).with_help("PUT or INPUT converts one to the other"));
        }
        self.remark(Level::Note, span, format!("{what} on line {}.", span.line()));
        Ok(())
    }

    pub(super) fn mixed_types(&self, span: &Span) -> Error {
        let language = if self.dialect == Dialect::Sql { "SQL" } else { "WHERE" };
        Error::at(span, format!("{language} cannot mix numbers and text"))
    }

    pub fn call(
        &mut self,
        callee: impl Callee + 'static,
        mut operands: Vec<Operand>,
        returns_text: bool,
        span: &Span,
    ) -> Expr {
        self.shield(operands.iter_mut().flat_map(Operand::expressions_mut));
        Expr::Call(Box::new(Call { callee: Arc::new(callee), operands, returns_text, site: self.site(span) }))
    }

    pub(super) fn arithmetic(&mut self, operator: Operator, left: Expr, right: Expr, span: &Span) -> Expr {
        let folded = match (operator, &left, &right) {
            (Operator::Add, Expr::Number(a), Expr::Number(b)) => a + b,
            (Operator::Subtract, Expr::Number(a), Expr::Number(b)) => a - b,
            (Operator::Multiply, Expr::Number(a), Expr::Number(b)) => a * b,
            (Operator::Divide, Expr::Number(a), Expr::Number(b)) => a / b,
            _ => f64::NAN,
        };
        if folded.is_finite() {
            Expr::Number(folded)
        } else {
            Expr::Arithmetic(operator, Box::new([left, right]), self.site(span))
        }
    }

    fn binary(&mut self, operator: Operator, left: &Expression, right: &Expression, span: &Span) -> Result<Typed> {
        let mut lets = Lets::default();
        if let Operator::Lesser | Operator::Greater = operator {
            let (a, b) = (self.expression(left)?, self.expression(right)?);
            let [a, b] = self.alike(a, b, span)?.map(|value| self.shared(value, &mut lets));
            let relation = if operator == Operator::Lesser { Relation::Less } else { Relation::Greater };
            let chosen = Expr::choose(Expr::compare(relation, b.expr.clone(), a.expr.clone()), b.expr, a.expr);
            return Ok(Typed { expr: self.after(lets, chosen), ty: longer(a.ty, b.ty) });
        }
        Ok(Typed::number(match (operator, self.number(left)?, self.number(right)?) {
            (Operator::Power, base, Expr::Number(2.0)) => {
                let base = self.shared(Typed::number(base), &mut lets).expr;
                let square = self.arithmetic(Operator::Multiply, base.clone(), base, span);
                self.after(lets, square)
            }
            (Operator::Power, base, exponent) => {
                Expr::Inline(Inline::Binary(builtins::power), vec![base, exponent], self.inlined_site("**", span))
            }
            (_, left, right) => self.arithmetic(operator, left, right, span),
        }))
    }

    /// A value that may be read many times: itself if that is free, or else a hidden variable that `lets` assigns.
    pub fn shared(&mut self, value: Typed, lets: &mut Lets) -> Typed {
        if let Expr::Number(_) | Expr::Integer(_) | Expr::Text(_) | Expr::Get(Place::Variable(_)) = value.expr {
            return value;
        }
        let ty = if value.is_text() { Type::Text(Length::Free) } else { Type::Number };
        let variable = self.hidden("a part of an expression", ty);
        lets.push(variable, value.expr);
        Typed { expr: Expr::variable(variable), ty: value.ty }
    }

    /// `value`, after the assignments of `lets`.
    pub fn after(&mut self, lets: Lets, value: Expr) -> Expr {
        let site = self.site(&self.step.header.span);
        lets.0.into_iter().rfold(value, |value, (variable, first)| Expr::Let(variable, Box::new([first, value]), site))
    }

    /// Two values in one type: numbers, unless both are text.
    fn alike(&mut self, a: Typed, b: Typed, span: &Span) -> Result<[Typed; 2]> {
        if a.is_text() == b.is_text() {
            return Ok([a, b]);
        }
        Ok([Typed::number(self.convert_to_number(a, span)?), Typed::number(self.convert_to_number(b, span)?)])
    }

    pub(super) fn compare(
        &mut self,
        Comparison { relation, prefix }: Comparison,
        a: Typed,
        b: Typed,
        span: &Span,
    ) -> Result<Expr> {
        let [mut a, mut b] = self.alike(a, b, span)?;
        if !prefix || !a.is_text() {
            self.shield([&mut a.expr, &mut b.expr].into_iter());
            return Ok(Expr::compare(relation, a.expr, b.expr));
        }
        // A column of no fixed length stands in for one that SAS would have padded.
        let endless = [&a, &b].map(|side| {
            matches!(side.expr, Expr::Get(_)) && side.ty == Type::Text(Length::Free) && !self.is_hidden(&side.expr)
        });
        let ordering =
            self.call(ComparePrefix { endless }, vec![Operand::Padded(a.expr), Operand::Padded(b.expr)], false, span);
        Ok(Expr::compare(relation, ordering, Expr::Number(0.0)))
    }

    fn is_hidden(&self, expr: &Expr) -> bool {
        matches!(expr, Expr::Get(Place::Variable(id)) if self.program.variables[*id].role == Role::Hidden)
    }

    fn comparisons(&mut self, first: &Expression, rest: &[(Comparison, Expression)], span: &Span) -> Result<Expr> {
        let assumed = match &rest[0].1.value {
            Term::Constant(constant) => Typed::constant(constant).ty,
            _ => Type::Number,
        };
        let mut operands = vec![self.assuming(first, assumed)?];
        let mut before = first;
        for (_, operand) in rest {
            operands.push(self.assuming(operand, operands[0].ty)?);
            self.check_moments(std::mem::replace(&mut before, operand), operand, span)?;
        }
        let mut lets = Lets::default();
        if rest.len() > 1 {
            operands = operands.into_iter().map(|operand| self.shared(operand, &mut lets)).collect();
        }
        let mut all = Vec::new();
        for (pair, (comparison, _)) in operands.windows(2).zip(rest) {
            all.push(self.compare(*comparison, pair[0].clone(), pair[1].clone(), span)?);
        }
        Ok(self.after(lets, if all.len() == 1 { all.remove(0) } else { Expr::All(all) }))
    }

    /// AND or OR. They stop at the first operand that decides, but a LAG moves its queue wherever it stands.
    fn connective(&mut self, operands: &[Expression], join: fn(Vec<Expr>) -> Expr) -> Result<Expr> {
        let (mut lets, mut all) = (Lets::default(), Vec::new());
        for operand in operands {
            let condition = self.evaluated_anyway(&mut lets, |binder| binder.condition(operand).map(Typed::number))?;
            all.push(condition.expr);
        }
        Ok(self.after(lets, join(all)))
    }

    /// Binds an operand that may be skipped. If it has state, `lets` evaluates it first.
    pub(super) fn evaluated_anyway(
        &mut self,
        lets: &mut Lets,
        bind: impl FnOnce(&mut Self) -> Result<Typed>,
    ) -> Result<Typed> {
        let before = self.stateful;
        let value = bind(self)?;
        Ok(if self.stateful == before { value } else { self.shared(value, lets) })
    }

    fn membership(&mut self, value: &Expression, prefix: bool, among: &Among, span: &Span) -> Result<Expr> {
        let (constants, ranges) = match among {
            Among::List(constants, ranges) => (constants, ranges),
            Among::Array(_) if prefix => return Err(Error::unsupported(span, "IN: with an array")),
            Among::Array(name) => {
                let array = self.array_named(name)?;
                let wanted =
                    if self.element_type(array) == Type::Number { self.number(value)? } else { self.text(value)?.expr };
                let operands = vec![Operand::Value(wanted), self.whole_array(array, false, false)];
                return Ok(self.call(builtins::Among, operands, false, span));
            }
        };
        let listed = constants.first().map_or(Type::Number, |constant| Typed::constant(&constant.value).ty);
        if let Some(odd) =
            constants.iter().find(|constant| Typed::constant(&constant.value).is_text() != (listed != Type::Number))
        {
            return Err(Error::at(&odd.span, "the values after IN must be all numbers or all text"));
        }
        let mut lets = Lets::default();
        let mut wanted = self.assuming(value, listed)?;
        if self.temporal(value).is_some() {
            for Spanned { value: constant, span: own } in constants {
                self.check_moments(value, &Spanned::new(Term::Constant(constant.clone()), own.clone()), span)?;
            }
        }
        if listed == Type::Number {
            wanted = Typed::number(self.convert_to_number(wanted, span)?);
        }
        let wanted = self.shared(wanted, &mut lets);

        let mut any = Vec::new();
        if constants.len() > SHORT_LIST && !prefix && wanted.is_text() == (listed != Type::Number) {
            let mut set = InSet::default();
            constants.iter().for_each(|constant| set.insert(constant_value(&constant.value)));
            any.push(self.call(set, vec![Operand::Value(wanted.expr.clone())], false, span));
        } else {
            for constant in constants {
                let equal = Comparison { relation: Relation::Equal, prefix };
                any.push(self.compare(equal, wanted.clone(), Typed::constant(&constant.value), span)?);
            }
        }
        for range in ranges {
            let number = self.convert_to_number(wanted.clone(), span)?;
            let whole = Expr::Inline(Inline::Unary(f64::trunc), vec![number.clone()], self.site(span));
            let tests = [
                (Relation::GreaterOrEqual, Expr::Number(*range.start() as f64)),
                (Relation::LessOrEqual, Expr::Number(*range.end() as f64)),
                (Relation::Equal, whole),
            ];
            any.push(Expr::All(tests.map(|(relation, bound)| Expr::compare(relation, number.clone(), bound)).into()));
        }
        Ok(self.after(lets, Expr::Any(any)))
    }

    fn concatenation(&mut self, parts: &[Expression], span: &Span) -> Result<Typed> {
        let (mut operands, mut length) = (Vec::new(), Length::Fixed(0));
        for part in parts {
            let part = self.text(part)?;
            length = match (length, part.ty) {
                (Length::Fixed(a), Type::Text(Length::Fixed(b))) => Length::Fixed((a + b).min(MAX_LENGTH)),
                _ => Length::Free,
            };
            operands.push(Operand::Padded(part.expr));
        }
        Ok(Typed::text(self.call(Concat, operands, true, span), length))
    }
}

impl Typed {
    pub fn constant(constant: &Constant) -> Self {
        match Expr::constant(constant) {
            Expr::Text(text) => {
                Self::text(Expr::Text(text.clone()), Length::Fixed(text.len().min(u32::MAX as usize / 2) as u32))
            }
            number => Self::number(number),
        }
    }
}

pub fn constant_value(constant: &Constant) -> Value<'_> {
    match constant {
        &Constant::Number(number) | &Constant::Moment(number, _) => Value::Number(number),
        &Constant::Integer(integer) => Value::Integer(integer),
        &Constant::Missing(tag) => Value::Number(maser_missing::with_tag(tag).unwrap_or(f64::NAN)),
        Constant::Text(text) => Value::Text(text),
    }
}

/// The type that holds the values of two alike.
pub fn longer(a: Type, b: Type) -> Type {
    match (a, b) {
        (Type::Text(Length::Fixed(a)), Type::Text(Length::Fixed(b))) => Type::Text(Length::Fixed(a.max(b))),
        (Type::Text(_), _) => Type::Text(Length::Free),
        (other, _) => other,
    }
}
