//! Compiled statements.

use std::collections::HashMap;

use maser_syntax::Span;
use maser_syntax::tree::Name;
use maser_syntax::tree::iml::{Binary, Choice, Literal, Rows, Subscript, TableName, Unary};

use crate::library::Native;

/// A variable's number in its scope.
pub(crate) type Slot = usize;
/// The number of a place to jump to.
pub(crate) type Label = usize;

/// The variables of a module or of the main program.
#[derive(Default)]
pub(crate) struct Scope {
    /// Each slot's name as it was first spelled. Those that hold a loop's limit and step have none.
    pub(crate) names: Vec<String>,
    /// By name in upper case.
    pub(crate) slots: HashMap<String, Slot>,
}

impl Scope {
    pub(crate) fn slot(&mut self, name: &str) -> Slot {
        *self.slots.entry(name.to_uppercase()).or_insert_with(|| {
            self.names.push(name.to_owned());
            self.names.len() - 1
        })
    }

    /// A slot that no name reaches.
    pub(crate) fn hidden_slot(&mut self) -> Slot {
        self.names.push(String::new());
        self.names.len() - 1
    }
}

/// Statements in a row.
#[derive(Default)]
pub(crate) struct Code {
    pub(crate) operations: Vec<(Operation, Span)>,
    /// For each label, the operation that it stands before.
    pub(crate) labels: Vec<usize>,
}

#[derive(Default)]
pub(crate) struct Module {
    pub(crate) code: Code,
    /// `None` if it shares the main program's variables.
    pub(crate) scope: Option<Scope>,
    /// For each of the first slots, whether a call may leave it out, and its value then.
    pub(crate) parameters: Vec<(bool, Option<Node>)>,
    /// The slots of the main program that the slots after the parameters stand for.
    pub(crate) globals: Vec<Slot>,
    /// The numbers of the routines that it calls.
    pub(crate) calls: Vec<usize>,
}

/// What a name means when it is called. A module comes first.
pub(crate) struct Routine {
    /// In upper case.
    pub(crate) name: String,
    pub(crate) module: Option<Module>,
    /// What it is in an expression.
    pub(crate) function: Option<Native>,
    /// What it is after CALL or RUN.
    pub(crate) subroutine: Option<Native>,
    /// The code of the function, if it takes one number or two and depends on nothing else.
    pub(crate) body: Option<maser_functions::Body>,
}

impl Routine {
    /// What a name in upper case means until a module has it.
    pub(crate) fn named(name: String) -> Self {
        let (function, subroutine) = (crate::library::function(&name), crate::library::subroutine(&name));
        let body = maser_functions::function(&name)
            .map(|base| base.body)
            .filter(|body| !matches!(body, maser_functions::Body::General(_)));
        Self { name, module: None, function, subroutine, body }
    }
}

pub(crate) enum Operation {
    Set(Slot, Node),
    /// Assigns to a part of a variable: the keys of list items, then perhaps subscripts.
    SetPart(Slot, Vec<Node>, Vec<Subscript<Node>>, Node),
    Call(Call),
    RunMain(usize),
    Jump(Label),
    JumpUnless(Node, Label),
    /// Sets a counter from its first value, last value and step, and jumps if there is to be no pass.
    Begin(Counter, Box<[Node; 3]>, Label),
    /// Advances a counter, and jumps if there is to be another pass.
    Next(Counter, Label),
    /// Notes that the IF with this number was false, for an ELSE that has not been read yet.
    NoteFalse(usize),
    JumpUnlessNoted(usize, Label),
    Link(Label),
    Return(Option<Node>),
    Stop(Option<Node>),
    Abort(Option<Node>),
    Free(Vec<Slot>),
    FreeAllBut(Vec<Slot>),
    Print(Vec<Vec<Shown>>),
    Table(Box<TableOperation>),
}

/// The slots of a counted loop.
#[derive(Clone, Copy)]
pub(crate) struct Counter {
    pub(crate) variable: Slot,
    pub(crate) last: Slot,
    pub(crate) step: Slot,
}

pub(crate) struct Node {
    pub(crate) kind: Kind,
    /// Whether it may be arithmetic on single numbers. Such a node has no effects, and few levels under it.
    pub(crate) is_plain: bool,
    pub(crate) span: Span,
}

#[repr(u8)]
pub(crate) enum Kind {
    Number(f64),
    Variable(Slot),
    /// Any other constant, with its number among those that a machine keeps.
    Literal(usize, Box<Literal>),
    List(Vec<(Option<Node>, Node)>),
    Unary(Unary, Box<Node>),
    Binary(Binary, Box<[Node; 2]>),
    Subscripted(Box<Node>, Vec<Subscript<Node>>),
    Item(Box<[Node; 2]>),
    Call(Call),
    IsSkipped(Slot),
    /// A node so far down that the stack may have to grow first.
    Deep(Box<Node>),
}

pub(crate) struct Call {
    /// Its number among the routines.
    pub(crate) routine: usize,
    pub(crate) arguments: Vec<Option<Node>>,
}

/// A matrix, with the options that name its parts.
pub(crate) struct Shown {
    pub(crate) value: Node,
    /// The variable's name, or the expression as it was written; `None` for a constant.
    pub(crate) name: Option<String>,
    pub(crate) columns: Option<Node>,
    pub(crate) rows: Option<Node>,
    pub(crate) label: Option<Node>,
    pub(crate) format: Option<Node>,
}

/// The variables that READ INTO sets.
pub(crate) struct Destination {
    pub(crate) matrix: Slot,
    pub(crate) column_names: Option<Slot>,
    /// With the column that it is read from, which has its name.
    pub(crate) row_names: Option<(Slot, Name)>,
}

pub(crate) enum TableOperation {
    Use(TableName<Node>, Choice<Node>, Option<Slot>),
    SetIn(TableName<Node>),
    SetOut(TableName<Node>),
    Read(Rows<Node>, Choice<Node>, Option<Destination>),
    Create(TableName<Node>, Option<Shown>, Option<Node>),
    Append(Option<Shown>, Option<Node>),
    Close(Vec<TableName<Node>>),
    CloseAll,
}
