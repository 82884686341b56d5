//! Rewriting a condition so that, as in SQL, a null matches no comparison.

use arrow::datatypes::DataType;
use maser_engine::{Kind, find_column};
use maser_syntax::Spanned;
use maser_syntax::tree::expression::{Argument, Constant, Expression, Term};

use super::deeper;
use super::derived::{Aspect, Derived};

/// Rewrites conditions, and adds to a source a column for each text column whose nulls they must tell from blanks.
pub struct NullFlags(pub Derived);

impl NullFlags {
    /// A condition that holds just where `condition` is known to be `wanted`.
    pub fn known(&mut self, condition: &Expression, wanted: bool) -> Expression {
        let at = |term: Term| Spanned::new(term, condition.span.clone());
        deeper(|| match &condition.value {
            Term::Not(part) => self.known(part, !wanted),
            Term::And(parts) | Term::Or(parts) => {
                let parts = parts.iter().map(|part| self.known(part, wanted)).collect();
                at(if matches!(condition.value, Term::And(_)) == wanted { Term::And(parts) } else { Term::Or(parts) })
            }
            term => {
                let compared = match term {
                    Term::Compare(..) | Term::In { .. } | Term::Like { .. } => condition.value.operands(),
                    _ => vec![condition],
                };
                let is_missing = |operand: &&Expression| matches!(operand.value, Term::Constant(Constant::Missing(_)));
                let asks_for_missing = compared.iter().any(is_missing);
                let tests = compared.into_iter().filter(|_| !asks_for_missing).map(|operand| self.null_tests(operand));
                let Some(nulls) = tests.collect::<Option<Vec<_>>>() else {
                    return at(Term::Constant(Constant::Number(0.0)));
                };
                let mut all =
                    Vec::from_iter(nulls.into_iter().flatten().map(|is_null| at(Term::Not(Box::new(at(is_null))))));
                all.push(if wanted { condition.clone() } else { at(Term::Not(Box::new(condition.clone()))) });
                if all.len() == 1 { all.remove(0) } else { at(Term::And(all)) }
            }
        })
    }

    /// Tests, of which one holds if the operand is null: as it is if a column in it is, except under a function that
    /// is there to handle nulls. `None` if it always is, by a column that has no values and so no type to compare in.
    fn null_tests(&mut self, operand: &Expression) -> Option<Vec<Term>> {
        const TAKE_NULLS: &str = "missing coalesce coalescec nmiss cmiss n sum mean min max ifn ifc cat cats catt catx";
        let (mut tests, mut pending) = (Vec::new(), vec![operand]);
        while let Some(part) = pending.pop() {
            match &part.value {
                Term::Call(name, _) if TAKE_NULLS.split(' ').any(|known| name.value.eq_ignore_ascii_case(known)) => {}
                Term::Variable(name) => tests.push(match find_column(self.0.own_columns(), name) {
                    Ok(column) if self.0.own_columns()[column].data_type == DataType::Null => return None,
                    Ok(column) if self.0.own_columns()[column].kind() == Kind::Text => {
                        Term::Variable(self.0.name_of(column, Aspect::IsNull))
                    }
                    _ => Term::Call(
                        Spanned::new("missing".to_owned(), part.span.clone()),
                        vec![Argument::Value(part.clone())],
                    ),
                }),
                _ => pending.extend(part.value.operands()),
            }
        }
        Some(tests)
    }
}
