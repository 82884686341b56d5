//! A step as typed variables and a graph of blocks.
//!
//! Much of the language is gone by here. A LAG is some retained variables, a DO loop is blocks and branches, and
//! most functions are a [`Call`]. Whatever analyses or compiles these few forms therefore covers them all.

use std::ops::RangeInclusive;
use std::sync::Arc;

use cranelift_codegen::entity::{PrimaryMap, entity_impl};
use maser_engine::{Column, Source};
use maser_functions::Format;
use maser_syntax::Span;
use maser_syntax::tree::expression::{Constant, Operator, Relation};
use maser_syntax::tree::step::{ReadKind, Values};

use crate::Opened;
use crate::callee::Callee;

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
    /// Where each iteration starts.
    pub top: BlockId,
    pub automatic: Automatic,
    /// Whether it has an INPUT statement.
    pub reads_files: bool,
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

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Number,
    Text(Length),
    /// A nested or binary column, which a step can only carry along.
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Length {
    /// So many bytes, padded with blanks.
    Fixed(u32),
    /// At most so many characters, not padded.
    Varying(u32),
    /// As long as it is.
    Free,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// The program's own, which is written unless it is dropped.
    Data,
    /// One such as `_N_` or an END= flag, which is never written.
    Automatic,
    /// The compiler's own.
    Hidden,
}

pub struct Variable {
    pub name: String,
    /// Where it first appears.
    pub span: Span,
    pub role: Role,
    /// `None` while it has only been named, as by RETAIN or LABEL.
    pub ty: Option<Type>,
    /// Whether the program gave it a length.
    pub sized: bool,
    /// Like the label, it is empty if a statement removed it, so that no input brings it back.
    pub format: Option<String>,
    pub informat: Option<String>,
    pub label: Option<String>,
    pub retained: bool,
    pub initial: Option<Constant>,
    /// The input column that it is, with its position among the columns of all inputs.
    pub column: Option<(usize, Column)>,
    pub usage: Usage,
}

/// What the step's statements do with a variable.
#[derive(Clone, Default)]
pub struct Usage {
    pub read: bool,
    /// Whether a statement reads it. `read` also holds where it is only written to a table.
    pub read_by_statement: bool,
    pub assigned: bool,
    /// Whether it is reached by address, and so cannot live in a register.
    pub addressed: bool,
    /// The statements that have it as a column.
    pub readers: Vec<ReaderId>,
    pub exactness: Exactness,
}

/// What a number may hold beyond a double.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Exactness {
    /// It may be a 64-bit integer, and so is held as the nearest double and the remainder.
    pub wide: bool,
    /// It may be a copy from a column of 64-bit integers.
    pub from_integers: bool,
    /// It may be something other than such a copy, a whole literal or missing.
    pub computed: bool,
}

impl Variable {
    pub fn is_text(&self) -> bool {
        matches!(self.ty, Some(Type::Text(_)))
    }

    /// Whether its values go from an input to the outputs without passing through the compiled code.
    pub fn is_carried(&self) -> bool {
        self.column.is_some() && !self.usage.assigned && self.initial.is_none()
    }

    /// Whether the compiled code holds its value.
    pub fn is_live(&self) -> bool {
        self.ty.is_some() && (self.usage.read || self.usage.assigned || self.usage.addressed)
    }

    /// Whether it is a column of text of no fixed length, whose values may pass any length that it was given.
    pub fn has_free_column(&self) -> bool {
        self.is_text() && self.column.as_ref().is_some_and(|(_, column)| column.length.is_none())
    }

    /// The format that it is shown in: its own, or that of its column's type.
    pub fn shown_format(&self) -> Option<&str> {
        self.format.as_deref().or_else(|| self.column.as_ref()?.1.implied_format()).filter(|name| !name.is_empty())
    }
}

pub struct Array {
    pub name: String,
    pub ty: Type,
    pub bounds: Vec<RangeInclusive<i64>>,
    /// Its elements, or none if they are temporary.
    pub variables: Vec<VariableId>,
    /// The first values of temporary elements.
    pub initial: Values,
    /// Of its temporary elements, or of any element by a subscript that is not constant.
    pub usage: Usage,
}

impl Array {
    pub fn len(&self) -> usize {
        self.bounds.iter().map(extent).product()
    }
}

pub fn extent(bounds: &RangeInclusive<i64>) -> usize {
    if bounds.is_empty() { 0 } else { (bounds.end().abs_diff(*bounds.start()) as usize).saturating_add(1) }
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

#[derive(Clone, Copy)]
pub enum Failure {
    Message(&'static str),
    Abort(Option<u8>),
    /// A subscript is outside one dimension of an array.
    Subscript(ArrayId, usize),
}

#[derive(Clone)]
pub enum Place {
    Variable(VariableId),
    Element(Element),
}

#[derive(Clone)]
pub struct Element {
    pub array: ArrayId,
    pub subscripts: Vec<Expr>,
    pub site: SiteId,
}

/// A number or text. A truth is 1 or 0.
#[derive(Clone)]
pub enum Expr {
    Number(f64),
    /// A whole number that no double holds.
    Integer(i128),
    /// Text with its trailing blanks.
    Text(Arc<str>),
    Get(Place),
    /// An element's position in its array, from 0.
    Position(Element),
    /// `+`, `-`, `*` or `/`.
    Arithmetic(Operator, Box<[Expr; 2]>, SiteId),
    /// Of two numbers or two texts.
    Compare(Relation, Box<[Expr; 2]>),
    IsMissing(Box<Expr>),
    Not(Box<Expr>),
    /// True unless one is false; those after it are not evaluated.
    All(Vec<Expr>),
    /// False unless one is true; those after it are not evaluated.
    Any(Vec<Expr>),
    /// The second if the first is true, or else the third. Only that one is evaluated.
    Choose(Box<[Expr; 3]>),
    /// Assigns the first to a variable, then gives the second.
    Let(VariableId, Box<[Expr; 2]>, SiteId),
    Inline(Inline, Vec<Expr>, SiteId),
    Call(Box<Call>),
}

/// The functions that are worth their own machine code.
#[derive(Clone, Copy)]
pub enum Inline {
    Sum,
    Min,
    Max,
    Abs,
    /// By a positive whole constant. The function takes what is not a small whole number.
    Mod(fn(f64, f64) -> f64),
    Unary(fn(f64) -> f64),
    Binary(fn(f64, f64) -> f64),
    /// Text without trailing blanks, but at least so long.
    Trim(u8),
    /// The length of that.
    Length(u8),
}

#[derive(Clone)]
pub struct Call {
    pub callee: Arc<dyn Callee>,
    pub operands: Vec<Operand>,
    pub returns_text: bool,
    pub site: SiteId,
}

/// What becomes one [`Value`](maser_functions::Value) of a call, or for an array, one for each element.
#[derive(Clone)]
pub enum Operand {
    /// Text is passed without its trailing blanks.
    Value(Expr),
    /// Text is passed with them.
    Padded(Expr),
    /// A place that the callee may assign, passed padded or not.
    Target {
        place: Place,
        padded: bool,
    },
    /// Every element, as a target if the callee `assigns`.
    Array {
        array: ArrayId,
        padded: bool,
        assigns: bool,
    },
    Omitted,
}

impl Expr {
    pub fn variable(variable: VariableId) -> Self {
        Self::Get(Place::Variable(variable))
    }

    pub fn compare(relation: Relation, left: Self, right: Self) -> Self {
        Self::Compare(relation, Box::new([left, right]))
    }

    pub fn choose(condition: Self, then: Self, otherwise: Self) -> Self {
        Self::Choose(Box::new([condition, then, otherwise]))
    }

    pub fn constant(constant: &Constant) -> Self {
        match constant {
            &Constant::Number(number) => Self::Number(number),
            &Constant::Integer(integer) => Self::Integer(integer),
            &Constant::Missing(tag) => Self::Number(maser_missing::with_tag(tag).unwrap_or(f64::NAN)),
            // To SAS, `''` is one blank.
            Constant::Text(text) => Self::Text(if text.is_empty() { " " } else { text }.into()),
        }
    }

    /// The expressions directly inside this one.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Number(_) | Self::Integer(_) | Self::Text(_) => vec![],
            Self::Get(place) => place.subscripts().iter().collect(),
            Self::Position(element) => element.subscripts.iter().collect(),
            Self::Arithmetic(_, pair, _) | Self::Compare(_, pair) | Self::Let(_, pair, _) => pair.iter().collect(),
            Self::IsMissing(inner) | Self::Not(inner) => vec![inner],
            Self::All(all) | Self::Any(all) | Self::Inline(_, all, _) => all.iter().collect(),
            Self::Choose(three) => three.iter().collect(),
            Self::Call(call) => call.operands.iter().flat_map(Operand::expressions).collect(),
        }
    }

    /// Calls `visit` with this expression and every one inside it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Self)) {
        visit(self);
        self.children().into_iter().for_each(|child| child.walk(visit));
    }

    /// The texts that it may give, if they are all constants.
    pub fn constant_texts(&self) -> Option<Vec<&str>> {
        match self {
            Self::Text(text) => Some(vec![text]),
            Self::Choose(three) => Some([three[1].constant_texts()?, three[2].constant_texts()?].concat()),
            Self::Let(_, pair, _) => pair[1].constant_texts(),
            _ => None,
        }
    }
}

impl Place {
    pub fn subscripts(&self) -> &[Expr] {
        match self {
            Self::Variable(_) => &[],
            Self::Element(element) => &element.subscripts,
        }
    }
}

impl Operand {
    pub fn expressions(&self) -> &[Expr] {
        match self {
            Self::Value(expr) | Self::Padded(expr) => std::slice::from_ref(expr),
            Self::Target { place, .. } => place.subscripts(),
            Self::Array { .. } | Self::Omitted => &[],
        }
    }

    pub fn expressions_mut(&mut self) -> &mut [Expr] {
        match self {
            Self::Value(expr) | Self::Padded(expr) => std::slice::from_mut(expr),
            Self::Target { place: Place::Element(element), .. } => &mut element.subscripts,
            Self::Target { .. } | Self::Array { .. } | Self::Omitted => &mut [],
        }
    }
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

/// A SET, MERGE or UPDATE statement.
pub struct Reader {
    pub site: SiteId,
    pub kind: ReadKind,
    pub tables: Vec<InputTable>,
    pub by: Option<By>,
    pub end: Option<VariableId>,
    pub point: Option<VariableId>,
    /// The columns of its windows, once the step's needs are known.
    pub columns: Vec<VariableId>,
    /// What each row gives the compiled code.
    pub feeds: Vec<Feed>,
}

pub struct InputTable {
    /// Its rows, with the columns and types of all the step's inputs.
    pub source: Arc<dyn Source>,
    /// The ones that it really has, in ascending order.
    pub provides: Vec<VariableId>,
    pub sorts_itself: bool,
    /// What tells that two statements read the same rows: the table's name, unless options choose or rename.
    pub identity: Option<String>,
}

pub struct By {
    pub span: Span,
    pub keys: Vec<ByKey>,
    pub not_sorted: bool,
}

pub struct ByKey {
    pub variable: VariableId,
    pub descending: bool,
    /// The format that groups it, under GROUPFORMAT.
    pub format: Option<Format>,
    pub first: VariableId,
    pub last: VariableId,
}

/// A variable that a read sets.
#[derive(Clone, Copy)]
pub struct Feed {
    pub variable: VariableId,
    pub supply: Supply,
    /// Whether some rows leave the variable as the program last set it.
    pub conditional: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Supply {
    /// The column at this position of the window.
    Column(usize),
    /// IN= of this table.
    Presence(usize),
    /// INDSNAME=
    TableName,
    /// CUROBS=
    RowNumber,
    /// Whether an UPDATE's row has had all its transactions.
    Updated,
}

/// A table that the step writes.
pub struct Output {
    /// Its variables, each with the name that RENAME statements give it.
    pub columns: Vec<(VariableId, String)>,
    /// The variables of PARTITION=, where they are plain names.
    pub key: Vec<VariableId>,
    /// For variables that several statements read, a hidden one that holds the number of the last that did.
    pub last_readers: Vec<(Vec<ReaderId>, VariableId)>,
}
