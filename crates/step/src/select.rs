//! SQL's select list, as a step that assigns each of its values.

use std::collections::HashMap;
use std::sync::Arc;

use maser_engine::{Column, Context, Kind, Level, Select, Source, Subset};
use maser_syntax::tree::expression::{Expression, Term};
use maser_syntax::tree::step::{Action, Attributes, Declaration, Header, Length, Read, ReadKind, Step};
use maser_syntax::tree::{Input, TableList, Variables};
use maser_syntax::{Span, Spanned};

use crate::bind::Dialect;
use crate::filter::compare_digits;
use crate::run::run_in;
use crate::{Host, Opened, Result, Settings};

/// What [`select`] needs of the session that runs a query.
pub trait Session {
    /// Writes to the log.
    fn log(&self, level: Level, text: &str);

    /// The session as SYMGET, EXIST and their kin see it.
    fn functions(&mut self) -> &mut dyn maser_functions::Host;
}

/// One column that [`select`] gives.
#[derive(Clone, Debug)]
pub struct Selected {
    /// Its name.
    pub name: String,
    /// Its value, in which columns are spelled exactly as the source has them.
    pub value: Expression,
    /// Its length, if it is text and is not to have the value's own.
    pub length: Option<u32>,
}

/// A column for each of `selected`, with a row for each row of `source`. As in SQL, numbers and text never convert to
/// each other. A value that is only a column keeps its type, format and label.
pub fn select(
    ctx: &Context,
    source: Arc<dyn Source>,
    selected: &[Selected],
    settings: &Settings,
    session: &mut dyn Session,
) -> Result<Arc<dyn Source>> {
    let mut selected = selected.to_vec();
    let source = compare_digits(source, selected.iter_mut().map(|item| &mut item.value));
    let by_name: HashMap<&str, &Column> = source.columns().iter().map(|column| (&*column.name, column)).collect();
    let origin = |item: &Selected| match &item.value.value {
        Term::Variable(name) => by_name.get(name.as_str()).copied(),
        _ => None,
    };
    let mut run = |source, assigned: &[Selected], carried: Vec<&str>| match assigned.first() {
        None => Ok(source),
        Some(first) => {
            let (step, mut host) = (step(assigned, carried, &first.value.span), Given { source, session });
            run_in(Dialect::Sql, ctx, &step, settings, &mut host).map(|mut outputs| outputs.remove(0))
        }
    };
    let (mut assigned, mut carried, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for item in &selected {
        let mut own = Selected { name: format!("\0{}", names.len()), length: None, ..item.clone() };
        // Only binding the value tells whether it is text.
        let no_rows = || Arc::new(Subset::range(Arc::clone(&source), 0..0));
        if item.length.is_some()
            && run(no_rows(), std::slice::from_ref(&own), vec![])?.columns()[0].kind() == Kind::Text
        {
            own.length = item.length;
        }
        match origin(item).filter(|_| own.length.is_none()) {
            Some(column) => {
                names.push(column.name.clone());
                carried.push(column.name.as_str());
            }
            None => {
                names.push(own.name.clone());
                assigned.push(own);
            }
        }
    }
    let rows = run(Arc::clone(&source), &assigned, carried)?;
    let positions: HashMap<&str, usize> = rows.columns().iter().map(|column| &*column.name).zip(0..).collect();
    let described = |(item, name): (&Selected, &String)| {
        let position = positions[name.as_str()];
        let own = &rows.columns()[position];
        (position, Column { name: item.name.clone(), length: own.length, ..origin(item).unwrap_or(own).clone() })
    };
    Ok(Arc::new(Select::described(Arc::clone(&rows), selected.iter().zip(&names).map(described).collect())?))
}

fn step(assigned: &[Selected], carried: Vec<&str>, span: &Span) -> Step {
    let named = |name: &str| Spanned::new(Variables::Named(name.to_owned()), span.clone());
    let input = Input { tables: Spanned::new(TableList::Named(vec![]), span.clone()), options: Default::default() };
    let (end, nobs, point, table_name, current_row) = Default::default();
    let read = Read { kind: ReadKind::Set, inputs: vec![input], end, nobs, point, table_name, current_row };
    let mut body = vec![Spanned::new(Action::Read(Box::new(read)), span.clone())];
    for Selected { name, value, length } in assigned {
        let sized = |length| Attributes { length: Some(Length::Fixed(length)), ..Attributes::default() };
        let declaration = length.map(|length| Declaration::Attributes(vec![(vec![named(name)], sized(length))]));
        let assignment = Action::Assign(Spanned::new(Term::Variable(name.clone()), value.span.clone()), value.clone());
        let actions = declaration.map(Action::Declare).into_iter().chain([assignment]);
        body.extend(actions.map(|action| Spanned::new(action, value.span.clone())));
    }
    let kept = carried.into_iter().chain(assigned.iter().map(|item| &*item.name)).map(named).collect();
    body.push(Spanned::new(Action::Declare(Declaration::Keep(kept)), span.clone()));
    Step { header: Spanned::new(Header::default(), span.clone()), body, data_lines: None }
}

struct Given<'a> {
    source: Arc<dyn Source>,
    session: &'a mut dyn Session,
}

impl Host for Given<'_> {
    fn open(&mut self, _: &Input, _: &[Expression]) -> Result<Vec<Opened>> {
        Ok(vec![Opened { source: self.source.clone(), total_rows: self.source.rows(), sorts_itself: false }])
    }

    fn log(&mut self, level: Level, text: &str) {
        self.session.log(level, text);
    }

    fn functions(&mut self) -> Option<&mut dyn maser_functions::Host> {
        Some(self.session.functions())
    }
}
