//! Operators and their precedence.

use super::MAX_EXPRESSION_DEPTH;
use super::cursor::Cursor;
use super::proc_sql::QueryState;
use crate::tree::expression::{Among, Comparison, Constant, Expression, Operator, Relation, Term};
use crate::{Error, ErrorKind, Result, Span, Spanned, Token, TokenKind};

/// More stack than one level of the grammar takes in a debug build.
pub(super) const RED_ZONE: usize = 128 << 10;
pub(super) const STACK_SEGMENT: usize = 2 << 20;

const NOT_SIGNS: [&str; 4] = ["not", "^", "~", "¬"];
const CONCATENATIONS: [&str; 3] = ["||", "!!", "¦¦"];

/// Longer spellings come before those that they start with.
const RELATIONS: [(Relation, &[&str]); 6] = [
    (Relation::LessOrEqual, &["<=", "=<", "le", "ng"]),
    (Relation::GreaterOrEqual, &[">=", "=>", "ge", "nl"]),
    (Relation::Equal, &["=", "eq"]),
    (Relation::NotEqual, &["ne"]),
    (Relation::Less, &["<", "lt"]),
    (Relation::Greater, &[">", "gt"]),
];

/// WHERE has more operators than the DATA step, and reads `<>` and NOT as SQL does.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Step,
    Where,
    /// WHERE's operators, with CASE, subqueries and summary functions.
    Sql,
}

/// An expression with the number of levels in its tree.
#[derive(Clone)]
pub(super) struct Measured {
    pub(super) expression: Expression,
    pub(super) height: usize,
}

impl Measured {
    /// Gives up the expression to a parent, whose tallest child so far is `tallest`.
    pub(super) fn under(self, tallest: &mut usize) -> Expression {
        *tallest = self.height.max(*tallest);
        self.expression
    }
}

/// Reads one expression.
pub(super) struct Parser<'c, 'a> {
    pub(super) cursor: &'c mut Cursor<'a>,
    pub(super) dialect: Dialect,
    /// How many operands are being read, one inside the other.
    nesting: usize,
    /// How many operators have copied their operands.
    pub(super) copies: usize,
    pub(super) query: QueryState,
}

impl<'a> Cursor<'a> {
    /// An expression of the DATA step.
    pub(super) fn expression(&mut self) -> Result<Expression> {
        Ok(self.parser(Dialect::Step).disjunction()?.expression)
    }

    /// An expression of WHERE.
    pub(super) fn condition(&mut self) -> Result<Expression> {
        Ok(self.parser(Dialect::Where).disjunction()?.expression)
    }

    /// One operand, with no operator before or after it.
    pub(super) fn operand(&mut self) -> Result<Expression> {
        Ok(self.parser(Dialect::Step).operand()?.expression)
    }

    pub(super) fn parser<'c>(&'c mut self, dialect: Dialect) -> Parser<'c, 'a> {
        Parser { cursor: self, dialect, nesting: 0, copies: 0, query: QueryState::default() }
    }

    /// Whether the token so far ahead is a word that stands between two operands.
    pub(super) fn is_infix_word(&self, ahead: usize) -> bool {
        let words = ["and", "or", "eq", "ne", "lt", "le", "gt", "ge", "in", "then"];
        self.peek_at(ahead).is_some_and(|token| words.iter().any(|word| token.is_word(word)))
    }
}

impl Parser<'_, '_> {
    /// A tree node that began at `start`, above children of at most `tallest` levels.
    pub(super) fn node(&self, term: Term, start: &Span, tallest: usize) -> Result<Measured> {
        let span = self.cursor.since(start);
        if tallest >= MAX_EXPRESSION_DEPTH {
            return Err(too_deep(self.cursor.span()));
        }
        Ok(Measured { expression: Spanned::new(term, span), height: tallest + 1 })
    }

    /// Every recursion of the grammar passes through here.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        one_deeper(self, |parser| (&mut parser.nesting, parser.cursor.span()), read)
    }

    pub(super) fn disjunction(&mut self) -> Result<Measured> {
        self.series(&["or", "|", "!", "¦"], Self::conjunction, Term::Or)
    }

    fn conjunction(&mut self) -> Result<Measured> {
        self.series(&["and", "&"], Self::negation, Term::And)
    }

    fn negation(&mut self) -> Result<Measured> {
        let start = self.cursor.span();
        if self.dialect != Dialect::Step && self.eat_prefix_not() {
            let operand = self.nested(Self::negation)?;
            return self.negated(operand, start);
        }
        self.comparison()
    }

    fn comparison(&mut self) -> Result<Measured> {
        let (start, copies) = (self.cursor.span(), self.copies);
        let mut left = self.concatenation()?;
        loop {
            let (mut links, mut tallest) = (Vec::new(), left.height);
            while let Some(comparison) = self.comparison_operator() {
                if links.is_empty() && self.at_quantifier() {
                    return self.quantified(left, comparison.relation, start);
                }
                links.push((comparison, self.concatenation()?.under(&mut tallest)));
            }
            if !links.is_empty() {
                left = self.node(Term::Compare(Box::new(left.expression), links), start, tallest)?;
            }
            let before = self.cursor.position();
            let is_negated = self.cursor.eat_any(&NOT_SIGNS);
            left = if self.cursor.eat_word("in") {
                self.membership(left, start)?
            } else if self.cursor.eat_word("notin") {
                let membership = self.membership(left, start)?;
                self.negated(membership, start)?
            } else if let Some(relation) = self.truncating_operator() {
                self.truncated(left, relation, start)?
            } else if let Some(operator) = self.where_operator()? {
                self.where_operation(operator, left, start, copies)?
            } else {
                self.cursor.rewind(before);
                return Ok(left);
            };
            if is_negated {
                left = self.negated(left, start)?;
            }
        }
    }

    fn comparison_operator(&mut self) -> Option<Comparison> {
        let before = self.cursor.position();
        let is_negated = self.cursor.eat_any(&NOT_SIGNS);
        let relation = if self.dialect != Dialect::Step && self.cursor.eat_any(&["<>"]) {
            Some(Relation::NotEqual)
        } else if self.cursor.at_spelling("=*") {
            None
        } else {
            RELATIONS.iter().find(|(_, spellings)| self.cursor.eat_any(spellings)).map(|(relation, _)| *relation)
        };
        let Some(relation) = relation else {
            self.cursor.rewind(before);
            return None;
        };
        let relation = if is_negated { opposite(relation) } else { relation };
        Some(Comparison { relation, prefix: self.cursor.eat_symbol(':') })
    }

    /// What follows IN.
    fn membership(&mut self, value: Measured, start: &Span) -> Result<Measured> {
        if self.at_subquery(0) {
            return self.any(value, Relation::Equal, start);
        }
        let prefix = self.cursor.eat_symbol(':');
        let among = if self.cursor.eat_symbol('(') {
            let (mut constants, mut ranges) = (Vec::new(), Vec::new());
            self.cursor.parenthesized(|cursor| {
                let first = cursor.signed_constant()?;
                match cursor.range_from(&first)? {
                    Some(range) => ranges.push(range),
                    None => constants.push(first),
                }
                Ok(())
            })?;
            Among::List(constants, ranges)
        } else {
            Among::Array(self.cursor.name("a list in parentheses, or an array")?)
        };
        self.node(Term::In { value: Box::new(value.expression), prefix, among }, start, value.height)
    }

    pub(super) fn concatenation(&mut self) -> Result<Measured> {
        self.series(&CONCATENATIONS, Self::sum, Term::Concat)
    }

    fn sum(&mut self) -> Result<Measured> {
        self.chain([('+', Operator::Add), ('-', Operator::Subtract)], Self::product)
    }

    fn product(&mut self) -> Result<Measured> {
        self.chain([('*', Operator::Multiply), ('/', Operator::Divide)], Self::factor)
    }

    /// The prefix operators, `**`, MIN and MAX, which bind alike and group from the right.
    fn factor(&mut self) -> Result<Measured> {
        let start = self.cursor.span();
        if self.cursor.eat_symbol('+') {
            return self.nested(Self::factor);
        }
        if self.cursor.eat_symbol('-') {
            let Measured { expression, height } = self.nested(Self::factor)?;
            return match &expression.value {
                Term::Constant(constant) if let Some(negative) = super::literal::negative(constant) => {
                    self.node(Term::Constant(negative), start, 0)
                }
                _ => self.node(Term::Negate(Box::new(expression)), start, height),
            };
        }
        if self.eat_prefix_not() {
            let operand = self.nested(Self::factor)?;
            return self.negated(operand, start);
        }
        let left = self.operand()?;
        let operator = if self.cursor.eat_any(&["**"]) {
            Operator::Power
        } else if self.cursor.eat_any(&["><", "min"]) {
            Operator::Lesser
        } else if self.cursor.eat_word("max") || (self.dialect == Dialect::Step && self.cursor.eat_any(&["<>"])) {
            Operator::Greater
        } else {
            return Ok(left);
        };
        let right = self.nested(Self::factor)?;
        self.binary(operator, left, right, start)
    }

    /// NOT is a variable where no operand follows it.
    fn eat_prefix_not(&mut self) -> bool {
        let starts_operand = |token: &Token| token.kind != TokenKind::Symbol || "(+-.^~¬".contains(token.text.as_str());
        let is_variable = self.cursor.at_word("not")
            && (!self.cursor.peek_at(1).is_some_and(starts_operand)
                || self.cursor.peek_at(1).is_some_and(|token| token.is_word("then")));
        !is_variable && self.cursor.eat_any(&NOT_SIGNS)
    }

    pub(super) fn negated(&self, operand: Measured, start: &Span) -> Result<Measured> {
        self.node(Term::Not(Box::new(operand.expression)), start, operand.height)
    }

    pub(super) fn constant(&self, constant: Constant, start: &Span) -> Expression {
        Spanned::new(Term::Constant(constant), self.cursor.since(start))
    }

    fn binary(&self, operator: Operator, left: Measured, right: Measured, start: &Span) -> Result<Measured> {
        let tallest = left.height.max(right.height);
        self.node(Term::Binary(operator, Box::new(left.expression), Box::new(right.expression)), start, tallest)
    }

    /// Operands that group from the left.
    fn chain(
        &mut self,
        operators: [(char, Operator); 2],
        operand: fn(&mut Self) -> Result<Measured>,
    ) -> Result<Measured> {
        let start = self.cursor.span();
        let mut left = operand(self)?;
        while let Some((_, operator)) = operators.into_iter().find(|(symbol, _)| self.cursor.eat_symbol(*symbol)) {
            let right = operand(self)?;
            left = self.binary(operator, left, right, start)?;
        }
        Ok(left)
    }

    /// Operands that one node holds, however many they are.
    fn series(
        &mut self,
        spellings: &[&str],
        operand: fn(&mut Self) -> Result<Measured>,
        term: fn(Vec<Expression>) -> Term,
    ) -> Result<Measured> {
        let start = self.cursor.span();
        let first = operand(self)?;
        if !self.cursor.eat_any(spellings) {
            return Ok(first);
        }
        let mut tallest = 0;
        let mut operands = vec![first.under(&mut tallest)];
        loop {
            operands.push(operand(self)?.under(&mut tallest));
            if !self.cursor.eat_any(spellings) {
                return self.node(term(operands), start, tallest);
            }
        }
    }
}

pub(super) fn opposite(relation: Relation) -> Relation {
    match relation {
        Relation::Equal => Relation::NotEqual,
        Relation::NotEqual => Relation::Equal,
        Relation::Less => Relation::GreaterOrEqual,
        Relation::LessOrEqual => Relation::Greater,
        Relation::Greater => Relation::LessOrEqual,
        Relation::GreaterOrEqual => Relation::Less,
    }
}

/// Has a parser read one level further in, on enough stack. `place` gives its count of levels, and where it is.
pub(super) fn one_deeper<P, T>(
    parser: &mut P,
    place: impl Fn(&mut P) -> (&mut usize, &Span),
    read: impl FnOnce(&mut P) -> Result<T>,
) -> Result<T> {
    let (levels, span) = place(parser);
    if *levels >= MAX_EXPRESSION_DEPTH {
        return Err(too_deep(span));
    }
    *levels += 1;
    let result = stacker::maybe_grow(RED_ZONE, STACK_SEGMENT, || read(parser));
    *place(parser).0 -= 1;
    result
}

pub(super) fn too_deep(span: &Span) -> Error {
    Error::new(ErrorKind::Limit, span, format!("an expression is limited to {MAX_EXPRESSION_DEPTH} levels"))
        .with_help("each operator of a chain such as a + b + c is a level; split the expression, or use SUM")
}
