//! WHERE, as a step that writes the number of each row that passes.

mod bounds;
mod decimals;
mod derived;
mod marks;
mod sql;
mod typed;
mod workers;

use std::sync::Arc;

use maser_engine::spread::Registry;
use maser_engine::{Context, Level, Source, Subset};
use maser_functions::Effect;
use maser_syntax::Spanned;
use maser_syntax::tree::expression::{Expression, Term};
use maser_syntax::tree::step::{Action, Declaration, Header, Read, ReadKind, Step};
use maser_syntax::tree::{Input, TableList, Variables};

use self::bounds::Piece;
pub(crate) use self::decimals::compare_digits;
pub use self::marks::{mentions, passing_bits};
use self::sql::NullFlags;
use crate::{Host, Opened, Result, Settings};

pub(crate) fn register(registry: &mut Registry) {
    registry.job::<workers::Test>();
    registry.recipe::<derived::Aspects>();
}

/// How a missing value compares.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Missing {
    Lowest,
    Unknown,
}

/// The rows of `source` for which `condition` holds. Only its own columns are read now, and not those of a piece whose
/// bounds rule it out. No others ever are of a piece in which no row passes.
pub fn filter(
    ctx: &Context,
    source: Arc<dyn Source>,
    condition: &Expression,
    settings: &Settings,
) -> Result<Arc<dyn Source>> {
    let source = possible_pieces(source, condition, Missing::Lowest);
    passing(ctx, Arc::clone(&source), source, condition, settings)
}

/// As [`filter`], but quoted ISO dates are compared as dates, and a null matches no comparison.
pub fn filter_as_sql(
    ctx: &Context,
    source: Arc<dyn Source>,
    mut condition: Expression,
    settings: &Settings,
) -> Result<Arc<dyn Source>> {
    typed::Types { columns: source.columns(), formats: &settings.formats }.apply(&mut condition)?;
    let source = possible_pieces(source, &condition, Missing::Unknown);
    let mut flagged = NullFlags(derived::Derived::new(Arc::clone(&source)));
    let condition = flagged.known(&condition, true);
    passing(ctx, source, flagged.0.into_source(), &condition, settings)
}

fn possible_pieces(source: Arc<dyn Source>, condition: &Expression, missing: Missing) -> Arc<dyn Source> {
    let is_stateless = is_stateless(condition);
    let may_pass = |&number: &usize| !is_stateless || Piece { source: &*source, number, missing }.may_pass(condition);
    let pieces: Vec<usize> = (0..source.pieces()).filter(may_pass).collect();
    if pieces.len() == source.pieces() { source } else { Arc::new(Subset::of_pieces(source, &pieces)) }
}

/// The rows of `source` for which `condition` holds in `tested`, which has the same rows.
fn passing(
    ctx: &Context,
    source: Arc<dyn Source>,
    tested: Arc<dyn Source>,
    condition: &Expression,
    settings: &Settings,
) -> Result<Arc<dyn Source>> {
    let (bits, mut end) = (passing_bits(ctx, tested, condition, settings)?, 0);
    let rows = bits.iter().flat_map(|bits| {
        let start = end;
        end += bits.len();
        bits.set_indices().map(move |row| start + row)
    });
    Ok(Arc::new(Subset::listed(source, rows)))
}

/// Whether a row's outcome is sure not to depend on the rows before it, as it does with a random number.
pub fn is_stateless(condition: &Expression) -> bool {
    let mut pending = vec![condition];
    while let Some(part) = pending.pop() {
        if let Term::Call(name, _) = &part.value
            && maser_functions::function(&name.value.to_lowercase())
                .is_some_and(|function| function.effect_with(&[true]) != Effect::Pure)
        {
            return false;
        }
        pending.extend(part.value.operands());
    }
    true
}

/// Runs one level of a pass over an expression, with stack enough to clone what is left of it.
fn deeper<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(1 << 20, 8 << 20, level)
}

fn numbering_step(condition: &Expression) -> Step {
    let span = &condition.span;
    let name = |name: &str| Spanned::new(name.to_owned(), span.clone());
    let input = Input { tables: Spanned::new(TableList::Named(vec![]), span.clone()), options: Default::default() };
    let read = Read {
        kind: ReadKind::Set,
        inputs: vec![input],
        end: None,
        nobs: None,
        point: None,
        table_name: None,
        current_row: Some(name("\0row")),
    };
    let variable = |name: &str| Spanned::new(Term::Variable(name.to_owned()), span.clone());
    let body = [
        Action::Read(Box::new(read)),
        Action::Subset(condition.clone()),
        Action::Assign(variable("\0kept"), variable("\0row")),
        Action::Declare(Declaration::Keep(vec![Spanned::new(Variables::Named("\0kept".to_owned()), span.clone())])),
    ];
    let body = body.map(|action| Spanned::new(action, span.clone())).into();
    Step { header: Spanned::new(Header::default(), span.clone()), body, data_lines: None }
}

struct OneTable<'a>(&'a Context, Arc<dyn Source>);

impl Host for OneTable<'_> {
    fn open(&mut self, _: &Input, _: &[Expression]) -> Result<Vec<Opened>> {
        Ok(vec![Opened { source: self.1.clone(), total_rows: self.1.rows(), sorts_itself: false }])
    }

    fn log(&mut self, level: Level, text: &str) {
        self.0.log(level, text);
    }

    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host> {
        None
    }
}
