//! Expressions, and the places that they read and assign.

use std::sync::Arc;

use maser_syntax::tree::expression::{Constant, Operator, Relation};

use super::{ArrayId, SiteId, VariableId};
use crate::callee::Callee;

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
    /// If an argument of these two is a constant that is not missing, one such comes first.
    Min,
    Max,
    Abs,
    /// By this constant, which is not 0. The function takes what is not a small whole number.
    Mod(fn(f64, f64) -> f64, u32),
    Unary(fn(f64) -> f64),
    /// One that gives whole numbers.
    Rounding(fn(f64) -> f64),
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
            &Constant::Number(number) | &Constant::Moment(number, _) => Self::Number(number),
            &Constant::Integer(integer) => Self::Integer(integer),
            &Constant::Missing(tag) => Self::Number(maser_missing::with_tag(tag).unwrap_or(f64::NAN)),
            // To SAS, `''` is one blank.
            Constant::Text(text) => Self::Text(if text.is_empty() { " " } else { text }.into()),
        }
    }

    /// Whether it is a numeric constant, and not missing.
    pub fn is_plain_number(&self) -> bool {
        matches!(self, Self::Number(number) if !number.is_nan())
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
