//! Comparing long decimals with all their digits, where compiled code would see only their nearest doubles.
//!
//! Each operand of such a comparison is replaced by text that sorts as its value does.

use std::sync::Arc;

use arrow::array::StringViewArray;
use arrow::datatypes::{DataType, i256};
use maser_engine::kernels::{digits, exact_scale, has_long_decimals, value_type};
use maser_engine::spread::{Cargo, Delivery, Description, Recipe};
use maser_engine::{Batch, Column, Context, Source, find_column};
use maser_syntax::Spanned;
use maser_syntax::tree::expression::{Among, Constant, Expression, Term};
use serde::{Deserialize, Serialize};

use super::deeper;

/// Rewrites the comparisons of a long decimal with columns of integers or decimals, and with numbers that are written
/// out. Gives the source with the columns that they then need.
pub fn compare_digits<'e>(
    source: Arc<dyn Source>,
    expressions: impl IntoIterator<Item = &'e mut Expression>,
) -> Arc<dyn Source> {
    if !source.columns().iter().any(|column| has_long_decimals(value_type(&column.data_type))) {
        return source;
    }
    let mut rows = WithDigits::new(source);
    expressions.into_iter().for_each(|expression| rows.rewrite(expression));
    if rows.spelled.is_empty() { rows.source } else { Arc::new(rows) }
}

/// A source with more columns, each of which spells one of its own at some scale.
struct WithDigits {
    source: Arc<dyn Source>,
    columns: Vec<Column>,
    spelled: Vec<(usize, i8)>,
}

/// An operand whose digits are known.
#[derive(Clone, Copy)]
enum Exact {
    Column(usize),
    /// With its scale.
    Number(i128, i8),
    Missing,
}

impl WithDigits {
    fn new(source: Arc<dyn Source>) -> Self {
        Self { columns: source.columns().to_vec(), source, spelled: Vec::new() }
    }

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
                Exact::Column(column) => types.push(value_type(&self.columns[column].data_type)),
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
        let (mut numbers, constant) = (numbers.into_iter(), |digits| Term::Constant(Constant::Text(text(digits))));
        let term = |operand: &Exact| match *operand {
            Exact::Column(column) => Some(Term::Variable(self.column(column, scale))),
            Exact::Number(..) => numbers.next().map(constant),
            Exact::Missing => Some(constant(i256::MIN)),
        };
        operands.iter().map(term).collect()
    }

    fn exact(&self, operand: &Expression) -> Option<Exact> {
        match &operand.value {
            Term::Variable(name) => find_column(self.source.columns(), name).ok().map(Exact::Column),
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

    fn column(&mut self, column: usize, scale: i8) -> String {
        let name = format!("\0digits{column}.{scale}");
        if !self.spelled.contains(&(column, scale)) {
            self.spelled.push((column, scale));
            self.columns.push(Column::new(&name, DataType::Utf8View));
        }
        name
    }
}

/// A letter for every four bits, with the sign's turned over so that negative numbers come first.
fn text(digits: i256) -> String {
    let mut bytes = digits.to_be_bytes();
    bytes[0] ^= 0x80;
    bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|bits| char::from(b'a' + bits)).collect()
}

/// The columns that a [`WithDigits`] spells, each with its scale.
#[derive(Serialize, Deserialize)]
pub struct Spelled(Vec<(usize, i8)>);

impl Recipe for Spelled {
    const NAME: &'static str = "digits";

    fn open(self, _: &Context, mut delivery: Delivery) -> maser_engine::Result<Arc<dyn Source>> {
        let mut rows = WithDigits::new(delivery.sources.remove(0));
        self.0.into_iter().for_each(|(column, scale)| _ = rows.column(column, scale));
        Ok(Arc::new(rows))
    }
}

impl Source for WithDigits {
    maser_engine::same_pieces_as!(source);

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn is_resident(&self) -> bool {
        self.source.is_resident()
    }

    fn describe(&self) -> Option<Description> {
        Description::new(&Spelled(self.spelled.clone()), Cargo::source(self.source.describe()?))
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> maser_engine::Result<()>,
    ) -> maser_engine::Result<()> {
        let spelled = |column: usize| column.checked_sub(self.source.columns().len()).map(|own| self.spelled[own]);
        let read = Vec::from_iter(columns.iter().map(|&column| spelled(column).map_or(column, |(own, _)| own)));
        self.source.read(ctx, piece, &read, &mut |mut batch| {
            for (array, &column) in batch.arrays.iter_mut().zip(columns) {
                let Some((_, scale)) = spelled(column) else { continue };
                let plain = arrow::compute::cast(array, value_type(array.data_type()))?;
                *array = Arc::new(StringViewArray::from_iter_values(digits(&plain, scale).into_iter().map(text)));
            }
            emit(batch)
        })
    }
}
