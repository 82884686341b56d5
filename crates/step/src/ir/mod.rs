//! A step as typed variables and a graph of blocks.
//!
//! Much of the language is gone by here. A LAG is some retained variables, a DO loop is blocks and branches, and
//! most functions are a [`Call`]. Whatever analyses or compiles these few forms therefore covers them all.

mod expr;
mod tables;
mod variables;

use std::collections::HashMap;

use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use maser_syntax::Span;

pub use expr::*;
pub use tables::*;
pub use variables::*;

use crate::Opened;

macro_rules! ids {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);
        entity_impl!($name);
    )*};
}

ids!(VariableId, ArrayId, BlockId, ReaderId, OutputId, SiteId);

/// The key of a column's metadata that holds its informat.
pub const INFORMAT: &str = "maser.informat";

pub struct Program {
    pub variables: PrimaryMap<VariableId, Variable>,
    pub arrays: PrimaryMap<ArrayId, Array>,
    pub blocks: PrimaryMap<BlockId, Block>,
    pub readers: PrimaryMap<ReaderId, Reader>,
    pub outputs: PrimaryMap<OutputId, Output>,
    /// The places that a note or an error may point at.
    pub sites: PrimaryMap<SiteId, Span>,
    /// The function or operator of each site at which one is compiled in place.
    pub inlined: HashMap<SiteId, &'static str>,
    /// Where each iteration starts.
    pub top: BlockId,
    pub automatic: Automatic,
    /// Whether it has an INPUT statement.
    pub reads_files: bool,
    /// Whether it keeps [`Automatic::iterations`] up.
    pub counts_iterations: bool,
    /// What the host gave for each item of the read statements.
    pub opened: Vec<Vec<Opened>>,
}

/// The variables that the runtime sets.
#[derive(Clone, Copy)]
pub struct Automatic {
    /// The iterations so far, which `_N_` is set from.
    pub iterations: VariableId,
    pub error: VariableId,
    pub thread: VariableId,
    pub threads: VariableId,
}

#[derive(Default)]
pub struct Block {
    pub statements: Vec<Statement>,
    pub exit: Exit,
    /// Whether a loop may come back here, so that it must look for a cancel.
    pub polls: bool,
}

pub enum Statement {
    /// Text is fitted to the place, and the site notes it if that cuts it.
    Assign(Place, Expr, SiteId),
    Evaluate(Expr),
    Output(OutputId),
}

#[derive(Default)]
pub enum Exit {
    Jump(BlockId),
    Branch(Expr, BlockId, BlockId),
    /// Reads a row and goes on, or ends the step if there is none.
    Read(ReaderId, BlockId),
    /// The end of a step that reads nothing.
    #[default]
    End,
    /// Ends the step before its input does; the text says what does so.
    Stop(&'static str),
    Fail(SiteId, Failure),
}

impl Exit {
    /// The blocks that it may go on in.
    pub fn successors(&self) -> Vec<BlockId> {
        match *self {
            Self::Jump(next) | Self::Read(_, next) => vec![next],
            Self::Branch(_, then, otherwise) => vec![then, otherwise],
            Self::End | Self::Stop(_) | Self::Fail(..) => vec![],
        }
    }
}

#[derive(Clone, Copy)]
pub enum Failure {
    Message(&'static str),
    Abort(Option<u8>),
    /// A subscript is outside one dimension of an array.
    Subscript(ArrayId, usize),
}

impl Program {
    /// Calls `visit` with every expression of the step.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Expr)) {
        for block in self.blocks.values() {
            for statement in &block.statements {
                match statement {
                    Statement::Assign(place, value, _) => {
                        place.subscripts().iter().chain([value]).for_each(|expr| expr.walk(visit))
                    }
                    Statement::Evaluate(expr) => expr.walk(visit),
                    Statement::Output(_) => {}
                }
            }
            if let Exit::Branch(condition, ..) = &block.exit {
                condition.walk(visit);
            }
        }
    }

    /// Every assignment but those that calls make.
    pub fn assignments(&self) -> Vec<(Place, &Expr)> {
        let statements = self.blocks.values().flat_map(|block| &block.statements);
        let mut all: Vec<(Place, &Expr)> = statements
            .filter_map(|statement| match statement {
                Statement::Assign(place, value, _) => Some((place.clone(), value)),
                _ => None,
            })
            .collect();
        self.walk(&mut |expr| {
            if let Expr::Let(variable, pair, _) = expr {
                all.push((Place::Variable(*variable), &pair[0]));
            }
        });
        all
    }

    /// Whether it reads `_THREADID_` or `_NTHREADS_`.
    pub fn asks_about_threads(&self) -> bool {
        [self.automatic.thread, self.automatic.threads].iter().any(|&id| self.variables[id].usage.read)
    }

    /// The rows of all the tables that it reads.
    pub fn input_rows(&self) -> usize {
        self.readers.values().flat_map(|reader| &reader.tables).map(|table| table.source.rows()).sum()
    }

    pub fn usage(&self, place: &Place) -> &Usage {
        match place {
            Place::Variable(variable) => &self.variables[*variable].usage,
            Place::Element(element) => &self.arrays[element.array].usage,
        }
    }

    pub fn is_text(&self, place: &Place) -> bool {
        match place {
            Place::Variable(variable) => self.variables[*variable].is_text(),
            Place::Element(element) => self.arrays[element.array].ty != Type::Number,
        }
    }
}
