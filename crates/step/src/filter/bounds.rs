//! Telling from the bounds on a piece's values that none of its rows can pass a condition.

use arrow::array::AsArray;
use arrow::compute::cast;
use arrow::datatypes::DataType;
use maser_engine::kernels::{numbers, trimmed};
use maser_engine::{Source, ValueRange, find_column};
use maser_syntax::tree::expression::{Among, Constant, Expression, Relation, Term};

use super::{Missing, deeper};

/// One piece of a source.
pub struct Piece<'a> {
    pub source: &'a dyn Source,
    pub number: usize,
    pub missing: Missing,
}

/// Where a column's values may lie, next to a constant.
struct Sides {
    below: bool,
    at: bool,
    above: bool,
}

impl Piece<'_> {
    /// False only if no row can pass.
    pub fn may_pass(&self, condition: &Expression) -> bool {
        deeper(|| match &condition.value {
            Term::And(all) => all.iter().all(|part| self.may_pass(part)),
            Term::Or(any) => any.iter().any(|part| self.may_pass(part)),
            Term::Compare(first, rest) => {
                let lefts = std::iter::once(&**first).chain(rest.iter().map(|(_, operand)| operand));
                lefts.zip(rest).all(|(left, (how, right))| how.prefix || self.may_hold(left, how.relation, right))
            }
            Term::In { value, prefix: false, among: Among::List(listed, ranges) } if ranges.is_empty() => {
                let Some(range) = self.range(value) else { return true };
                listed.iter().any(|constant| self.sides(&range, &constant.value).is_none_or(|sides| sides.at))
            }
            _ => true,
        })
    }

    fn may_hold(&self, left: &Expression, relation: Relation, right: &Expression) -> bool {
        let sides = match (&left.value, &right.value) {
            (_, Term::Constant(constant)) => self.range(left).and_then(|range| self.sides(&range, constant)),
            (Term::Constant(constant), _) => (self.range(right).and_then(|range| self.sides(&range, constant)))
                .map(|Sides { below, at, above }| Sides { below: above, at, above: below }),
            _ => None,
        };
        sides.is_none_or(|Sides { below, at, above }| match relation {
            Relation::Equal => at,
            Relation::NotEqual => true,
            Relation::Less | Relation::LessOrEqual => below || at,
            Relation::Greater | Relation::GreaterOrEqual => above || at,
        })
    }

    fn range(&self, operand: &Expression) -> Option<ValueRange> {
        let Term::Variable(name) = &operand.value else { return None };
        let range = self.source.value_range(self.number, find_column(self.source.columns(), name).ok()?)?;
        (range.lowest.is_valid(0) && range.highest.is_valid(0)).then_some(range)
    }

    /// A bound that equals the constant as a double counts as `at`, which covers whatever rounding has hidden.
    fn sides(&self, range: &ValueRange, constant: &Constant) -> Option<Sides> {
        let ValueRange { lowest, highest, may_be_null } = range;
        let (all_below, all_above) = match (constant, lowest.data_type().is_string()) {
            (Constant::Text(text), true) => {
                // Blanks and control characters are where padding and plain bytes disagree.
                let text =
                    Some(trimmed(text)).filter(|text| !text.is_empty() && !text.iter().any(u8::is_ascii_control))?;
                let (lowest, highest) = (cast(lowest, &DataType::Binary).ok()?, cast(highest, &DataType::Binary).ok()?);
                let [lowest, highest] = [&lowest, &highest].map(|bound| bound.as_binary::<i32>().value(0));
                (highest < text, lowest > text && !lowest.starts_with(text))
            }
            (&Constant::Number(number) | &Constant::Moment(number, _), false) => {
                (numbers(highest)[0] < number, numbers(lowest)[0] > number)
            }
            (&Constant::Integer(whole), false) => {
                (numbers(highest)[0] < whole as f64, numbers(lowest)[0] > whole as f64)
            }
            _ => return None,
        };
        let may_be_lowest = self.missing == Missing::Lowest && (*may_be_null || lowest.data_type().is_floating());
        Some(Sides { below: !all_above || may_be_lowest, at: !all_below && !all_above, above: !all_below })
    }
}
