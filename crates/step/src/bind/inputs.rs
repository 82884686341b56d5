//! Opening the tables that a step reads, before its statements are bound.

use std::sync::Arc;

use maser_engine::spread::{Cargo, Delivery, Description, Recipe};
use maser_engine::{Batch, ClaimedLayout, Column, Context, Source, Stack, find_column};
use maser_syntax::tree::Input;
use maser_syntax::tree::expression::Expression;
use maser_syntax::tree::step::{Action, Block, By, Read};
use maser_syntax::{Span, Spanned};
use serde::{Deserialize, Serialize};

use crate::{Error, Host, Opened, Result, Seat};

/// A step's read statements, in the order of the text.
pub struct Inputs<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The columns of all tables, each in the one type that holds its values in all of them.
    pub columns: Vec<Column>,
    /// What the host gave for each item.
    pub opened: Vec<Vec<Opened>>,
    pub seat: Option<Seat>,
}

pub struct Statement<'a> {
    pub read: &'a Read,
    pub by: Option<(&'a By, &'a Span)>,
    conditions: Vec<Expression>,
    pub tables: Vec<Table<'a>>,
}

pub struct Table<'a> {
    pub written: &'a Input,
    pub opened: Opened,
    /// The same rows in [`Inputs::columns`].
    pub widened: Arc<dyn Source>,
}

impl<'a> Inputs<'a> {
    pub fn open(step: &'a maser_syntax::tree::step::Step, host: &mut dyn Host) -> Result<Self> {
        let (mut statements, mut by_item) = (find_statements(&step.body)?, Vec::new());
        for statement in &mut statements {
            for written in &statement.read.inputs {
                let opened = host.open(written, &statement.conditions)?;
                by_item.push(opened.clone());
                statement.tables.extend(opened.into_iter().map(|opened| Table {
                    written,
                    widened: opened.source.clone(),
                    opened,
                }));
            }
        }
        let mut tables: Vec<&mut Table> = statements.iter_mut().flat_map(|statement| &mut statement.tables).collect();
        let all = Stack::new("the step's inputs", tables.iter().map(|table| table.widened.clone()).collect());
        let all = Arc::new(all.map_err(|error| locate_clash(error, &tables))?);
        let mut first_piece = 0;
        // A sole table has every column in its own type.
        let several = tables.len() > 1;
        for table in tables.iter_mut().filter(|_| several) {
            let own = table.widened.clone();
            table.widened = Arc::new(Widened { all: all.clone(), first_piece, own });
            first_piece += table.widened.pieces();
        }
        Ok(Self { columns: all.columns().to_vec(), statements, opened: by_item, seat: host.seat() })
    }
}

fn locate_clash(error: maser_engine::Error, tables: &[&mut Table<'_>]) -> Error {
    let maser_engine::Error::TypeClash { second, .. } = &error else { return error.into() };
    match tables.iter().rfind(|table| table.opened.source.name() == second) {
        Some(table) => Error::at(&table.written.tables.span, error.to_string())
            .with_help("DROP= or RENAME= on an input settles it"),
        None => error.into(),
    }
}

/// The read statements, each with the BY and WHERE that follow it. Those before any belong to the first.
fn find_statements(body: &Block) -> Result<Vec<Statement<'_>>> {
    let mut all = Vec::new();
    flatten(body, &mut all);
    let reads =
        all.iter().filter_map(|statement| if let Action::Read(read) = &statement.value { Some(&**read) } else { None });
    let mut statements: Vec<Statement> =
        reads.map(|read| Statement { read, by: None, conditions: vec![], tables: vec![] }).collect();
    let mut passed = 0usize;
    for Spanned { value: action, span } in all {
        let keyword = match action {
            Action::Read(_) => {
                passed += 1;
                continue;
            }
            Action::By(_) => "BY",
            Action::Where(..) => "WHERE",
            _ => continue,
        };
        let alone = || Error::at(span, format!("{keyword} needs a SET, MERGE or UPDATE statement"));
        let statement = statements.get_mut(passed.saturating_sub(1)).ok_or_else(alone)?;
        match action {
            Action::By(_) if statement.by.is_some() => {
                return Err(Error::at(span, "a SET, MERGE or UPDATE takes only one BY"));
            }
            Action::By(by) => statement.by = Some((by, span)),
            Action::Where(condition, true) => statement.conditions.push(condition.clone()),
            Action::Where(condition, false) => statement.conditions = vec![condition.clone()],
            _ => {}
        }
    }
    Ok(statements)
}

/// Adds a block's statements to `all`, each before those inside it.
pub fn flatten<'a>(block: &'a Block, all: &mut Vec<&'a Spanned<Action>>) {
    for statement in block {
        all.push(statement);
        let inner: Vec<&Block> = match &statement.value {
            Action::If(branches, otherwise) => branches.iter().map(|(_, block)| block).chain([otherwise]).collect(),
            Action::Group(block) => vec![block],
            Action::Loop(repeated) => vec![&repeated.body],
            Action::Select(select) => select.whens.iter().map(|(_, block)| block).chain(&select.otherwise).collect(),
            _ => vec![],
        };
        inner.into_iter().for_each(|block| flatten(block, all));
    }
}

/// How a worker makes a [`Widened`] of the stack and the input.
#[derive(Serialize, Deserialize)]
pub struct Widening {
    first_piece: usize,
}

impl Recipe for Widening {
    const NAME: &'static str = "step input";

    fn open(self, _: &Context, Delivery { sources, .. }: Delivery) -> maser_engine::Result<Arc<dyn Source>> {
        Ok(Arc::new(Widened { all: sources[0].clone(), first_piece: self.first_piece, own: sources[1].clone() }))
    }
}

/// One input's pieces of the stack of all.
struct Widened {
    all: Arc<dyn Source>,
    first_piece: usize,
    own: Arc<dyn Source>,
}

impl Source for Widened {
    maser_engine::same_pieces_as!(own);

    fn columns(&self) -> &[Column] {
        self.all.columns()
    }

    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        self.own.claimed_layout()
    }

    fn describe(&self) -> Option<Description> {
        let sources = vec![self.all.describe()?, self.own.describe()?];
        Description::new(&Widening { first_piece: self.first_piece }, Cargo { sources, ..Cargo::default() })
    }

    fn stored_columns(&self, columns: &[usize]) -> Option<(&maser_engine::Table, Vec<usize>)> {
        let (all, own) = (self.all.columns(), self.own.columns());
        let position = |&column: &usize| {
            find_column(own, &all[column].name).ok().filter(|&at| own[at].data_type == all[column].data_type)
        };
        self.own.stored_columns(&columns.iter().map(position).collect::<Option<Vec<_>>>()?)
    }

    fn is_resident(&self) -> bool {
        self.own.is_resident()
    }

    fn is_stored(&self, column: usize) -> bool {
        self.all.is_stored(column)
    }

    fn read(
        &self,
        ctx: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> maser_engine::Result<()>,
    ) -> maser_engine::Result<()> {
        self.all.read(ctx, self.first_piece + piece, columns, emit)
    }
}
