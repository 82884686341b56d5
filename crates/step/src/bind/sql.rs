//! SQL's CASE, NULL and COALESCE, which take their type from their values.

use maser_syntax::Span;
use maser_syntax::tree::expression::{Argument, Case, Comparison, Constant, Expression, Relation, Term};

use super::expression::{Lets, longer};
use super::{Binder, Typed};
use crate::ir::*;
use crate::{Error, Result};

/// The missing value of a type.
pub fn null(ty: Type) -> Typed {
    Typed::constant(&if ty == Type::Number { Constant::Missing('.') } else { Constant::Text(" ".to_owned()) })
}

impl Binder<'_> {
    pub(super) fn case(&mut self, Case { subject: written, whens, otherwise }: &Case) -> Result<Typed> {
        let mut lets = Lets::default();
        let subject = written.as_ref().map(|subject| self.expression(subject)).transpose()?;
        let subject = subject.map(|subject| self.shared(subject, &mut lets));
        let mut tests = Vec::new();
        for (test, _) in whens {
            tests.push(match &subject {
                None => self.condition(test)?,
                Some(subject) => {
                    let equal = Comparison { relation: Relation::Equal, prefix: false };
                    let value = self.assuming(test, subject.ty)?;
                    written.iter().try_for_each(|written| self.check_moments(written, test, &written.span))?;
                    self.compare(equal, subject.clone(), value, &test.span)?
                }
            });
        }
        let results: Vec<&Expression> = whens.iter().map(|(_, result)| result).chain(otherwise).collect();
        let (mut results, ty) = self.of_one_type(&results, "the results of CASE")?;
        let last = results.pop_if(|_| otherwise.is_some()).unwrap_or_else(|| self.padded(null(ty), ty));
        let choose = |rest, (test, result): (Expr, Typed)| Expr::choose(test, result.expr, rest);
        let chosen = tests.into_iter().zip(results).rfold(last.expr, choose);
        Ok(Typed { expr: self.after(lets, chosen), ty })
    }

    pub(super) fn sql_coalesce(&mut self, arguments: &[Argument], span: &Span) -> Result<Typed> {
        let values =
            arguments.iter().map(|argument| if let Argument::Value(value) = argument { Some(value) } else { None });
        let values = values.collect::<Option<Vec<_>>>().filter(|values| !values.is_empty());
        let values = values.ok_or_else(|| Error::at(span, "COALESCE takes values with commas between them"))?;
        if values.len() > maser_syntax::MAX_EXPRESSION_DEPTH {
            return Err(Error::at(
                span,
                format!("COALESCE takes at most {} values", maser_syntax::MAX_EXPRESSION_DEPTH),
            ));
        }
        let (mut lets, (values, ty)) = (Lets::default(), self.of_one_type(&values, "the values of COALESCE")?);
        let values: Vec<Expr> = values.into_iter().map(|value| self.shared(value, &mut lets).expr).collect();
        let first_present = |rest, value: Expr| Expr::choose(Expr::IsMissing(Box::new(value.clone())), rest, value);
        let chosen = values.into_iter().rev().reduce(first_present).expect("there is a value");
        Ok(Typed { expr: self.after(lets, chosen), ty })
    }

    /// Values that must be all numbers or all text, and the type that holds them all.
    fn of_one_type(&mut self, expressions: &[&Expression], what: &str) -> Result<(Vec<Typed>, Type)> {
        let (mut values, mut common) = (Vec::new(), None::<Type>);
        for expression in expressions {
            let value = (!matches!(expression.value, Term::Null)).then(|| self.expression(expression)).transpose()?;
            if let Some(value) = &value {
                if common.is_some_and(|common| (common != Type::Number) != value.is_text()) {
                    return Err(Error::at(&expression.span, format!("{what} must be all numbers or all text"))
                        .with_help("PUT or INPUT converts one to the other"));
                }
                common = Some(common.map_or(value.ty, |common| longer(common, value.ty)));
            }
            values.push(value);
        }
        let ty = common.unwrap_or(Type::Number);
        Ok((values.into_iter().map(|value| self.padded(value.unwrap_or_else(|| null(ty)), ty)).collect(), ty))
    }

    /// A value with the blanks that a longer type gives it, which show when it is concatenated.
    fn padded(&mut self, value: Typed, ty: Type) -> Typed {
        let expr = match (value.expr, ty) {
            (Expr::Text(text), Type::Text(Length::Fixed(bytes))) => {
                Expr::Text(format!("{text}{}", " ".repeat((bytes as usize).saturating_sub(text.len()))).into())
            }
            (expr, Type::Text(Length::Fixed(_))) if value.ty != ty => {
                let (mut lets, variable) = (Lets::default(), self.hidden("a part of an expression", ty));
                lets.push(variable, expr);
                self.after(lets, Expr::variable(variable))
            }
            (expr, _) => expr,
        };
        Typed { expr, ty }
    }
}
