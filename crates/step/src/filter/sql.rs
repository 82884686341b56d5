//! Rewriting a condition so that, as in SQL, a null matches no comparison.

use std::sync::Arc;

use arrow::array::{ArrayRef, BooleanArray};
use arrow::datatypes::DataType;
use maser_engine::spread::{Cargo, Delivery, Description, Recipe};
use maser_engine::{Batch, Column, Context, Kind, Source, find_column};
use maser_syntax::Spanned;
use maser_syntax::tree::expression::{Argument, Constant, Expression, Term};
use serde::{Deserialize, Serialize};

use super::deeper;

/// A source with one more column for some of its text columns, which tells a null from the blank that programs
/// take it for.
pub struct NullFlags {
    source: Arc<dyn Source>,
    columns: Vec<Column>,
    flagged: Vec<usize>,
}

impl NullFlags {
    pub fn new(source: Arc<dyn Source>) -> Self {
        Self { columns: source.columns().to_vec(), source, flagged: Vec::new() }
    }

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
                Term::Variable(name) => tests.push(match find_column(self.source.columns(), name) {
                    Ok(column) if self.columns[column].data_type == DataType::Null => return None,
                    Ok(column) if self.columns[column].kind() == Kind::Text => Term::Variable(self.flag(column)),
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

    fn flag(&mut self, column: usize) -> String {
        let name = format!("\0null{column}");
        if !self.flagged.contains(&column) {
            self.flagged.push(column);
            self.columns.push(Column::new(&name, DataType::Boolean));
        }
        name
    }
}

/// The columns that a [`NullFlags`] has flags for.
#[derive(Serialize, Deserialize)]
pub struct Flagged(Vec<usize>);

impl Recipe for Flagged {
    const NAME: &'static str = "null flags";

    fn open(self, _: &Context, mut delivery: Delivery) -> maser_engine::Result<Arc<dyn Source>> {
        let mut flags = NullFlags::new(delivery.sources.remove(0));
        self.0.into_iter().for_each(|column| _ = flags.flag(column));
        Ok(Arc::new(flags))
    }
}

impl Source for NullFlags {
    maser_engine::same_pieces_as!(source);

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn describe(&self) -> Option<Description> {
        Description::new(&Flagged(self.flagged.clone()), Cargo::source(self.source.describe()?))
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> maser_engine::Result<()>,
    ) -> maser_engine::Result<()> {
        let own = self.source.columns().len();
        let read: Vec<usize> =
            columns.iter().map(|&column| column.checked_sub(own).map_or(column, |flag| self.flagged[flag])).collect();
        self.source.read(ctx, piece, &read, &mut |mut batch| {
            for (array, _) in batch.arrays.iter_mut().zip(columns).filter(|&(_, &column)| column >= own) {
                let flags: BooleanArray = arrow::compute::is_null(array)?;
                *array = Arc::new(flags) as ArrayRef;
            }
            emit(batch)
        })
    }
}
