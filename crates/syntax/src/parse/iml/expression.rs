//! Expressions of the matrix language.

use crate::parse::MAX_EXPRESSION_DEPTH;
use crate::parse::cursor::Cursor;
use crate::parse::expression::{one_deeper, too_deep};
use crate::tree::expression::Relation;
use crate::tree::iml::{Binary, Call, Elementwise, Expression, Reduction, Subscript, Term, Unary};
use crate::{Result, Span, Spanned, Token};

/// The level of the operators that bind tightest, which group to the right.
const TIGHTEST: u8 = 7;
/// The loosest level below the comparisons.
const JOINING: u8 = 4;

const fn comparison(relation: Relation) -> Binary {
    Binary::Each(Elementwise::Compare(relation))
}

/// Each operator with its level. Longer spellings come before those that they start with.
const OPERATORS: [(&str, Binary, u8); 23] = [
    ("##", Binary::Each(Elementwise::Power), TIGHTEST),
    ("**", Binary::MatrixPower, TIGHTEST),
    ("//", Binary::Above, JOINING),
    ("||", Binary::Beside, JOINING),
    ("<>", Binary::Each(Elementwise::Larger), 6),
    ("><", Binary::Each(Elementwise::Smaller), 6),
    ("*", Binary::Product, 6),
    ("#", Binary::Each(Elementwise::Multiply), 6),
    ("/", Binary::Each(Elementwise::Divide), 6),
    ("@", Binary::Kronecker, 6),
    ("+", Binary::Each(Elementwise::Add), 5),
    ("-", Binary::Each(Elementwise::Subtract), 5),
    (":", Binary::Range, JOINING),
    ("<=", comparison(Relation::LessOrEqual), 3),
    (">=", comparison(Relation::GreaterOrEqual), 3),
    ("^=", comparison(Relation::NotEqual), 3),
    ("~=", comparison(Relation::NotEqual), 3),
    ("¬=", comparison(Relation::NotEqual), 3),
    ("<", comparison(Relation::Less), 3),
    (">", comparison(Relation::Greater), 3),
    ("=", comparison(Relation::Equal), 3),
    ("&", Binary::Each(Elementwise::And), 2),
    ("|", Binary::Each(Elementwise::Or), 1),
];

const REDUCTIONS: [(&str, Reduction); 8] = [
    ("<:>", Reduction::PlaceOfMax),
    (">:<", Reduction::PlaceOfMin),
    ("<>", Reduction::Max),
    ("><", Reduction::Min),
    ("##", Reduction::SumOfSquares),
    ("#", Reduction::Product),
    ("+", Reduction::Sum),
    (":", Reduction::Mean),
];

/// An expression with the number of levels in its tree.
type Measured = (Expression, usize);

/// Reads one statement of the matrix language.
pub(super) struct Parser<'c, 'a> {
    pub(super) cursor: &'c mut Cursor<'a>,
    /// How many operands are being read, one inside the other.
    nesting: usize,
}

impl<'c, 'a> Parser<'c, 'a> {
    pub(super) fn new(cursor: &'c mut Cursor<'a>) -> Self {
        Self { cursor, nesting: 0 }
    }

    pub(super) fn expression(&mut self) -> Result<Expression> {
        Ok(self.at_level(1)?.0)
    }

    /// An expression that stops at a comparison, `&` or `|`.
    pub(super) fn value(&mut self) -> Result<Expression> {
        Ok(self.at_level(JOINING)?.0)
    }

    /// A variable or a part of one, as on the left of `=`.
    pub(super) fn target(&mut self) -> Result<Expression> {
        let name = self.cursor.name("a variable")?;
        Ok(self.suffixes((Spanned::new(Term::Variable(name.value), name.span), 1))?.0)
    }

    /// One of several operands that only blanks part, as in PRINT. It stops at a bracket that holds options.
    pub(super) fn operand(&mut self) -> Result<Expression> {
        let primary = self.primary(|parenthesis| !parenthesis.spaced)?;
        Ok(self.suffixes(primary)?.0)
    }

    /// Reads something that may hold more of its kind, within the limit on nesting.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        one_deeper(self, |parser| (&mut parser.nesting, parser.cursor.span()), read)
    }

    fn node(&self, term: Term, start: &Span, tallest: usize) -> Result<Measured> {
        let span = self.cursor.since(start);
        if tallest >= MAX_EXPRESSION_DEPTH { Err(too_deep(&span)) } else { Ok((Spanned::new(term, span), tallest + 1)) }
    }

    /// A whole expression under a node whose tallest child so far is `tallest`.
    fn child(&mut self, tallest: &mut usize) -> Result<Expression> {
        let (child, height) = self.at_level(1)?;
        *tallest = height.max(*tallest);
        Ok(child)
    }

    fn at_level(&mut self, loosest: u8) -> Result<Measured> {
        self.nested(|parser| {
            let start = parser.cursor.span();
            let mut left = parser.prefixed()?;
            while let Some(&(spelling, operator, level)) =
                OPERATORS.iter().find(|(spelling, ..)| parser.cursor.at_spelling(spelling))
                && level >= loosest
            {
                parser.cursor.skip(spelling.chars().count());
                let right = parser.at_level(TIGHTEST.min(level + 1))?;
                left = parser.node(Term::Binary(operator, Box::new([left.0, right.0])), start, left.1.max(right.1))?;
            }
            Ok(left)
        })
    }

    fn prefixed(&mut self) -> Result<Measured> {
        let start = self.cursor.span();
        let operator = if self.cursor.eat_symbol('+') {
            return self.at_level(TIGHTEST);
        } else if self.cursor.eat_symbol('-') {
            Unary::Negate
        } else if self.cursor.eat_any(&["^", "~", "¬"]) {
            Unary::Not
        } else {
            let primary = self.primary(|_| true)?;
            return self.suffixes(primary);
        };
        let (operand, height) = self.at_level(TIGHTEST)?;
        self.node(Term::Unary(operator, Box::new(operand)), start, height)
    }

    fn suffixes(&mut self, mut operand: Measured) -> Result<Measured> {
        let start = operand.0.span.clone();
        loop {
            let (inner, mut tallest) = operand;
            let term = if self.cursor.eat_symbol('`') {
                Term::Unary(Unary::Transpose, Box::new(inner))
            } else if self.cursor.eat_symbol('$') {
                let (key, height) = self.primary(|_| false)?;
                tallest = tallest.max(height);
                Term::Item(Box::new([inner, key]))
            } else if !self.at_options() && self.cursor.eat_symbol('[') {
                let mut subscripts = vec![self.subscript(&mut tallest)?];
                if self.cursor.eat_symbol(',') {
                    subscripts.push(self.subscript(&mut tallest)?);
                }
                self.cursor.expect_symbol(']')?;
                Term::Subscripted(Box::new(inner), subscripts)
            } else {
                return Ok((inner, tallest));
            };
            operand = self.node(term, &start, tallest)?;
        }
    }

    /// Whether `[name=` is next, outside any parentheses or brackets.
    pub(super) fn at_options(&self) -> bool {
        let cursor = &self.cursor;
        self.nesting == 0
            && cursor.at_symbol('[')
            && cursor.peek_at(1).is_some_and(Token::is_name)
            && cursor.symbol_at(2, '=')
    }

    fn subscript(&mut self, tallest: &mut usize) -> Result<Subscript> {
        let ends_at = |ahead| self.cursor.symbol_at(ahead, ',') || self.cursor.symbol_at(ahead, ']');
        if ends_at(0) {
            return Ok(Subscript::All);
        }
        match REDUCTIONS.iter().find(|(spelling, _)| self.cursor.at_spelling(spelling) && ends_at(spelling.len())) {
            Some((spelling, reduction)) => {
                self.cursor.skip(spelling.len());
                Ok(Subscript::Reduce(*reduction))
            }
            None => self.child(tallest).map(Subscript::At),
        }
    }

    /// `calls` says whether a parenthesis after a name opens its arguments.
    fn primary(&mut self, calls: fn(&Token) -> bool) -> Result<Measured> {
        let (start, mut tallest) = (self.cursor.span(), 0);
        let term = if let Some(literal) = self.cursor.matrix_literal()? {
            Term::Literal(literal)
        } else if self.cursor.eat_symbol('(') {
            let inner = self.child(&mut tallest)?;
            self.cursor.expect_symbol(')')?;
            return Ok((Spanned::new(inner.value, self.cursor.since(start)), tallest));
        } else if self.cursor.eat_symbol('[') {
            Term::List(self.list_items(&mut tallest)?)
        } else if self.cursor.peek_at(1).is_some_and(|next| next.is_symbol('(') && calls(next)) {
            Term::Call(self.measured_call("a value", &mut tallest)?)
        } else {
            Term::Variable(self.cursor.name("a value")?.value)
        };
        self.node(term, start, tallest)
    }

    fn list_items(&mut self, tallest: &mut usize) -> Result<Vec<(Option<Expression>, Expression)>> {
        let mut items = Vec::new();
        while !self.cursor.eat_symbol(']') {
            if !items.is_empty() && !self.cursor.eat_symbol(',') {
                return Err(self.cursor.expected("`,` or `]`"));
            }
            let mut name = None;
            if self.cursor.eat_symbol('#') {
                let (key, height) = self.at_level(JOINING)?;
                self.cursor.expect_symbol('=')?;
                (name, *tallest) = (Some(key), height.max(*tallest));
            }
            items.push((name, self.child(tallest)?));
        }
        Ok(items)
    }

    /// What follows CALL or RUN.
    pub(super) fn call(&mut self) -> Result<Call> {
        self.measured_call("the name of a module or routine", &mut 0)
    }

    fn measured_call(&mut self, what: &str, tallest: &mut usize) -> Result<Call> {
        let mut call = Call { name: self.cursor.name(what)?, arguments: Vec::new() };
        if !self.cursor.eat_symbol('(') || self.cursor.eat_symbol(')') {
            return Ok(call);
        }
        loop {
            let is_omitted = self.cursor.at_symbol(',') || self.cursor.at_symbol(')');
            call.arguments.push(if is_omitted { None } else { Some(self.child(tallest)?) });
            if !self.cursor.eat_symbol(',') {
                return self.cursor.expect_symbol(')').map(|()| call);
            }
        }
    }
}
