//! Expressions, of the DATA step, of WHERE and of PROC SQL.

use maser_functions::Temporal;

use super::proc_sql::SqlTerm;
use super::{Name, Variables};
use crate::Spanned;

/// An expression with its place.
pub type Expression = Spanned<Term>;

/// What an expression computes.
#[derive(Clone, Debug)]
pub enum Term {
    /// A literal.
    Constant(Constant),
    /// A variable.
    Variable(String),
    /// `first.name`
    First(String),
    /// `last.name`
    Last(String),
    /// `array[i, j]` or `array{i, j}`. With parentheses it is a [`Term::Call`], as only the step knows its arrays.
    Element(Name, Vec<Expression>),
    /// `name(arguments)`
    Call(Name, Vec<Argument>),
    /// `object.method(arguments)` or `object.attribute`
    Member(Box<Member>),
    /// `not x`
    Not(Box<Expression>),
    /// `-x`
    Negate(Box<Expression>),
    /// Two numbers and an operator.
    Binary(Operator, Box<Expression>, Box<Expression>),
    /// `a < b <= c`: each operand is compared with the one before it, and all comparisons must hold.
    Compare(Box<Expression>, Vec<(Comparison, Expression)>),
    /// `x in (...)`, or with `prefix`, `x in: (...)`.
    In {
        /// What is looked for.
        value: Box<Expression>,
        /// Whether text is compared only as far as the shorter goes.
        prefix: bool,
        /// Where it is looked for.
        among: Among,
    },
    /// `a and b and c`
    And(Vec<Expression>),
    /// `a or b or c`
    Or(Vec<Expression>),
    /// `a || b || c`
    Concat(Vec<Expression>),
    /// WHERE's `value like pattern`. The other operators that only WHERE has are parsed into their equivalents.
    Like {
        /// What is matched.
        value: Box<Expression>,
        /// Text in which `%` stands for any characters and `_` for one.
        pattern: Box<Expression>,
        /// The character that makes the next one plain.
        escape: Option<char>,
    },
    /// SQL's `case ... end`.
    Case(Box<Case>),
    /// SQL's `null`: the missing value of whichever type is wanted.
    Null,
    /// An operand that has a meaning only within its query.
    Sql(Box<SqlTerm>),
}

/// Lists the operands of a term, by shared or by mutable reference.
macro_rules! operands {
    ($term:expr, $iter:ident $(, $mutable:tt)?) => {
        match $term {
            Term::Call(_, arguments) => (arguments.$iter())
                .filter_map(|argument| if let Argument::Value(value) = argument { Some(value) } else { None })
                .collect(),
            Term::Not(value) | Term::Negate(value) | Term::In { value, .. } => vec![value],
            Term::Binary(_, left, right) | Term::Like { value: left, pattern: right, .. } => vec![left, right],
            Term::Compare(first, rest) => {
                [&$($mutable)? **first].into_iter().chain(rest.$iter().map(|(_, operand)| operand)).collect()
            }
            Term::And(parts) | Term::Or(parts) | Term::Concat(parts) => parts.$iter().collect(),
            Term::Case(case) => {
                let Case { subject, whens, otherwise } = &$($mutable)? **case;
                let whens = whens.$iter().flat_map(|(test, result)| [test, result]);
                subject.$iter().chain(whens).chain(otherwise).collect()
            }
            _ => Vec::new(),
        }
    };
}

impl Term {
    /// The expressions directly inside a term of WHERE or a CASE.
    pub fn operands(&self) -> Vec<&Expression> {
        operands!(self, iter)
    }

    /// As [`Self::operands`], to be changed.
    pub fn operands_mut(&mut self) -> Vec<&mut Expression> {
        operands!(self, iter_mut, mut)
    }
}

/// `case [subject] when ... then ... [else ...] end`
#[derive(Clone, Debug)]
pub struct Case {
    /// What each WHEN is compared with; with none, they are conditions.
    pub subject: Option<Expression>,
    /// Each WHEN, with its result.
    pub whens: Vec<(Expression, Expression)>,
    /// ELSE; without it, the result is missing.
    pub otherwise: Option<Expression>,
}

/// A literal.
#[derive(Clone, Debug, PartialEq)]
pub enum Constant {
    /// A number.
    Number(f64),
    /// A date, time or datetime, whose value is just its number.
    Moment(f64, Temporal),
    /// A whole number that fits 64 bits, signed or not, and that no double holds exactly.
    Integer(i128),
    /// A missing value by its tag: `.`, `_` or an upper-case letter.
    Missing(char),
    /// Text. As in SAS, `''` is one blank.
    Text(String),
}

/// An operator on two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    /// `+`
    Add,
    /// `-`
    Subtract,
    /// `*`
    Multiply,
    /// `/`
    Divide,
    /// `**`
    Power,
    /// `><` or MIN, to which missing is lowest.
    Lesser,
    /// `<>` or MAX.
    Greater,
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// What must hold.
    pub relation: Relation,
    /// Whether a colon follows, so that text is compared only as far as the shorter goes.
    pub prefix: bool,
}

/// How two values compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Relation {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Relation {
    /// Whether it holds between two values that are in this order.
    #[inline]
    pub fn holds(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

/// The right side of IN.
#[derive(Clone, Debug)]
pub enum Among {
    /// Literals, and ranges of whole numbers such as `5:8`.
    List(Vec<Spanned<Constant>>, Vec<std::ops::RangeInclusive<i64>>),
    /// An array's elements.
    Array(Name),
}

/// One argument of a function or CALL routine.
#[derive(Clone, Debug)]
pub enum Argument {
    /// An expression.
    Value(Expression),
    /// Nothing between two commas.
    Omitted,
    /// `of x1-x3 a[*]`
    Of(Vec<Spanned<Listed>>),
    /// The second argument of PUT or INPUT.
    Format(FormatName, Modifier),
}

/// One item of a list after OF.
#[derive(Clone, Debug)]
pub enum Listed {
    /// Variables.
    Variables(Variables),
    /// `array[*]`
    Array(String),
}

/// A format or informat as written, such as `date9.`, `$char20.` or `8.2`.
pub type FormatName = Spanned<String>;

/// What may stand beside the format of a PUT or INPUT function.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Modifier {
    /// Nothing.
    #[default]
    None,
    /// `?`: invalid data is not noted.
    Quiet,
    /// `??`: nor does it set `_ERROR_`.
    Silent,
    /// `-l`
    Left,
    /// `-c`
    Centre,
    /// `-r`
    Right,
}

/// A method call or attribute of a hash object or iterator.
#[derive(Clone, Debug)]
pub struct Member {
    /// The object.
    pub object: Name,
    /// The method or attribute.
    pub name: Name,
    /// Each argument with its tag, as in `key: id`; `None` for an attribute.
    pub arguments: Option<Vec<(Option<Name>, Expression)>>,
}
