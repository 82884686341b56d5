//! Comparing long decimals with all their digits, where compiled code would see only their nearest doubles.
//!
//! Each operand of such a comparison is replaced by text that sorts as its value does.

use std::sync::Arc;

use arrow::datatypes::i256;
use maser_engine::kernels::{exact_scale, has_long_decimals, value_type};
use maser_engine::{Source, find_column};
use maser_syntax::Spanned;
use maser_syntax::tree::expression::{Among, Constant, Expression, Term};

use super::deeper;
use super::derived::{Aspect, Derived, sortable_text};

/// Rewrites the comparisons of a long decimal with columns of integers or decimals, and with numbers that are written
/// out. Gives the source with the columns that they then need.
pub fn compare_digits<'e>(
    source: Arc<dyn Source>,
    expressions: impl IntoIterator<Item = &'e mut Expression>,
) -> Arc<dyn Source> {
    if !source.columns().iter().any(|column| has_long_decimals(value_type(&column.data_type))) {
        return source;
    }
    let mut rows = WithDigits(Derived::new(source));
    expressions.into_iter().for_each(|expression| rows.rewrite(expression));
    rows.0.into_source()
}

/// Rewrites comparisons, and adds the columns that they need to a source.
struct WithDigits(Derived);

/// An operand whose digits are known.
#[derive(Clone, Copy)]
enum Exact {
    Column(usize),
    /// With its scale.
    Number(i128, i8),
    Missing,
}

impl WithDigits {
    fn rewrite(&mut self, Spanned { value: term, span }: &mut Expression) {
        match term {
            // Of the links of a chain, only some may be exact.
            Term::Compare(first, rest)
                if rest.len() > 1 && rest.iter().rev().skip(1).all(|link| self.exact(&link.1).is_some()) =>
            {
                let lefts = [&**first].into_iter().chain(rest.iter().map(|(_, operand)| operand));
                let links =
                    lefts.zip(&*rest).map(|(left, link)| Term::Compare(Box::new(left.clone()), vec![link.clone()]));
                *term = Term::And(links.map(|link| Spanned::new(link, span.clone())).collect());
            }
            Term::Compare(first, rest) if rest.iter().all(|(how, _)| !how.prefix) => {
                self.spell([&mut **first].into_iter().chain(rest.iter_mut().map(|(_, operand)| operand)).collect());
            }
            Term::Case(case) if case.subject.is_some() => {
                self.spell(case.subject.iter_mut().chain(case.whens.iter_mut().map(|(test, _)| test)).collect());
            }
            Term::In { value, prefix: false, among: Among::List(listed, ranges) } if ranges.is_empty() => {
                let as_operand =
                    |item: &Spanned<Constant>| Spanned::new(Term::Constant(item.value.clone()), item.span.clone());
                let mut operands = Vec::from_iter(listed.iter().map(as_operand));
                self.spell([&mut **value].into_iter().chain(&mut operands).collect());
                for (item, operand) in listed.iter_mut().zip(operands) {
                    if let Term::Constant(constant) = operand.value {
                        item.value = constant;
                    }
                }
            }
            _ => {}
        }
        deeper(|| term.operands_mut().into_iter().for_each(|operand| self.rewrite(operand)));
    }

    fn spell(&mut self, operands: Vec<&mut Expression>) {
        let exact: Option<Vec<Exact>> = operands.iter().map(|operand| self.exact(operand)).collect();
        let Some(terms) = exact.and_then(|exact| self.spellings(&exact)) else { return };
        operands.into_iter().zip(terms).for_each(|(operand, term)| operand.value = term);
    }

    /// `None` if they are to be compared as doubles.
    fn spellings(&mut self, operands: &[Exact]) -> Option<Vec<Term>> {
        let (mut types, mut numbers) = (Vec::new(), Vec::new());
        for &operand in operands {
            match operand {
                Exact::Column(column) => types.push(value_type(&self.0.own_columns()[column].data_type)),
                Exact::Number(digits, scale) => numbers.push((digits, scale)),
                Exact::Missing => {}
            }
        }
        let scale = numbers.iter().map(|&(_, scale)| scale).fold(exact_scale(&types)?, i8::max);
        let scaled = |&(digits, own): &(i128, i8)| {
            i256::from_i128(10).checked_pow(scale.abs_diff(own).into())?.checked_mul(i256::from_i128(digits))
        };
        let numbers: Vec<i256> = numbers.iter().map(scaled).collect::<Option<_>>()?;
        // No neighbour of a short number has the same double.
        let is_short = |number: &i256| number.wrapping_abs() < i256::from_i128(10_i128.pow(f64::DIGITS));
        if types.len() == 1 && numbers.iter().all(is_short) {
            return None;
        }
        let (mut numbers, constant) =
            (numbers.into_iter(), |digits| Term::Constant(Constant::Text(sortable_text(digits))));
        let term = |operand: &Exact| match *operand {
            Exact::Column(column) => Some(Term::Variable(self.0.name_of(column, Aspect::Digits(scale)))),
            Exact::Number(..) => numbers.next().map(constant),
            Exact::Missing => Some(constant(i256::MIN)),
        };
        operands.iter().map(term).collect()
    }

    fn exact(&self, operand: &Expression) -> Option<Exact> {
        match &operand.value {
            Term::Variable(name) => find_column(self.0.own_columns(), name).ok().map(Exact::Column),
            Term::Constant(Constant::Missing('.')) => Some(Exact::Missing),
            &Term::Constant(Constant::Integer(whole)) => Some(Exact::Number(whole, 0)),
            &Term::Constant(Constant::Number(nearest)) => {
                let written = operand.span.text().trim_start_matches(['-', '+', ' ']);
                let (whole, fraction) = written.split_once('.').unwrap_or((written, ""));
                let (digits, scale) =
                    (format!("{whole}{fraction}").parse::<i128>().ok()?, fraction.len().try_into().ok()?);
                (written.parse() == Ok(nearest.abs())).then(|| Exact::Number(digits * nearest.signum() as i128, scale))
            }
            _ => None,
        }
    }
}
