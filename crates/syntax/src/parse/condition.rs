//! The WHERE statement, and the operators that only WHERE has.

use super::cursor::Cursor;
use super::expression::{Dialect, Measured, Parser};
use crate::tree::expression::{Argument, Comparison, Constant, Expression, Relation, Term};
use crate::{Error, ErrorKind, Result, Span, Spanned};

#[derive(Clone, Copy)]
pub(super) enum WhereOperator {
    Between,
    Contains,
    Like,
    Is,
    SoundsLike,
}

const OPERATORS: [(WhereOperator, &[&str]); 5] = [
    (WhereOperator::Between, &["between"]),
    (WhereOperator::Contains, &["contains", "?"]),
    (WhereOperator::Like, &["like"]),
    (WhereOperator::Is, &["is"]),
    (WhereOperator::SoundsLike, &["=*"]),
];

impl Cursor<'_> {
    /// What follows the word WHERE, and whether it adds to the condition before it. A bare WHERE always holds.
    pub(super) fn where_statement(&mut self) -> Result<(Expression, bool)> {
        if self.at_end() {
            return Ok((Spanned::new(Term::Constant(Constant::Number(1.0)), self.span().clone()), false));
        }
        let adds = self.where_adds();
        Ok((self.condition()?, adds))
    }

    /// Consumes SAME AND or ALSO, if that is next.
    pub(super) fn where_adds(&mut self) -> bool {
        let before = self.position();
        let adds = self.eat_word("same") && self.eat_any(&["and", "&"]);
        if !adds {
            self.rewind(before);
        }
        let starts_condition = self.peek_at(1).is_some_and(|next| !"=<>".contains(next.text.as_str()));
        adds || (starts_condition && !self.is_infix_word(1) && self.eat_word("also"))
    }
}

impl Parser<'_, '_> {
    pub(super) fn where_operator(&mut self) -> Result<Option<WhereOperator>> {
        let start = self.cursor.span();
        let operator = OPERATORS.iter().find(|(_, spellings)| self.cursor.eat_any(spellings));
        if operator.is_some() && self.dialect == Dialect::Step {
            let span = self.cursor.since(start);
            return Err(Error::invalid(&span, format!("{} is an operator of WHERE alone", span.text().to_uppercase()))
                .with_help("elsewhere, use a comparison or a function such as MISSING, FIND or PRXMATCH"));
        }
        Ok(operator.map(|(operator, _)| *operator))
    }

    /// What follows the operator. `copies` is the count of them from before `value` was read.
    pub(super) fn where_operation(
        &mut self,
        operator: WhereOperator,
        value: Measured,
        start: &Span,
        copies: usize,
    ) -> Result<Measured> {
        match operator {
            WhereOperator::Between => self.between(value, start, copies),
            WhereOperator::Like => self.like(value, start),
            WhereOperator::Contains => {
                let arguments = [value, self.concatenation()?];
                let position = self.call("index", arguments, start)?;
                let zero = self.constant(Constant::Number(0.0), start);
                let links = vec![(exactly(Relation::Greater), zero)];
                self.node(Term::Compare(Box::new(position.expression), links), start, position.height)
            }
            WhereOperator::Is => {
                let is_negated = self.cursor.eat_word("not");
                if !self.cursor.eat_any(&["missing", "null"]) {
                    return Err(self.cursor.expected("MISSING or NULL"));
                }
                let test = self.call("missing", [value], start)?;
                if is_negated { self.negated(test, start) } else { Ok(test) }
            }
            WhereOperator::SoundsLike => {
                let (other, mut tallest) = (self.concatenation()?, 0);
                let left = self.call("soundex", [value], start)?.under(&mut tallest);
                let right = self.call("soundex", [other], start)?.under(&mut tallest);
                self.node(Term::Compare(Box::new(left), vec![(exactly(Relation::Equal), right)]), start, tallest)
            }
        }
    }

    /// The bounds may come in either order.
    fn between(&mut self, value: Measured, start: &Span, copies: usize) -> Result<Measured> {
        let first = self.concatenation()?;
        if !self.cursor.eat_any(&["and", "&"]) {
            return Err(self.cursor.expected("AND"));
        }
        let second = self.concatenation()?;
        if let (
            Term::Constant(Constant::Number(a) | Constant::Moment(a, _)),
            Term::Constant(Constant::Number(b) | Constant::Moment(b, _)),
        ) = (&first.expression.value, &second.expression.value)
        {
            return self.ascending(if a <= b { [first, value, second] } else { [second, value, first] }, start);
        }
        // Copies of copies would grow without bound.
        if self.copies > copies {
            let message = "the operands of BETWEEN cannot hold another BETWEEN";
            return Err(Error::new(ErrorKind::Limit, &self.cursor.since(start), message));
        }
        self.copies += 1;
        let mut tallest = 0;
        let up = self.ascending([first.clone(), value.clone(), second.clone()], start)?.under(&mut tallest);
        let down = self.ascending([second, value, first], start)?.under(&mut tallest);
        self.node(Term::Or(vec![up, down]), start, tallest)
    }

    fn ascending(&self, operands: [Measured; 3], start: &Span) -> Result<Measured> {
        let mut tallest = 0;
        let [low, value, high] = operands.map(|operand| operand.under(&mut tallest));
        let at_most = exactly(Relation::LessOrEqual);
        self.node(Term::Compare(Box::new(low), vec![(at_most, value), (at_most, high)]), start, tallest)
    }

    fn like(&mut self, value: Measured, start: &Span) -> Result<Measured> {
        let mut tallest = value.height;
        let pattern = Box::new(self.concatenation()?.under(&mut tallest));
        let mut escape = None;
        if self.cursor.eat_word("escape") {
            let text = self.cursor.string("a quoted character")?;
            let character = text.value.parse();
            escape = Some(character.map_err(|_| Error::invalid(&text.span, "ESCAPE takes one character"))?);
        }
        self.node(Term::Like { value: Box::new(value.expression), pattern, escape }, start, tallest)
    }

    pub(super) fn call<const N: usize>(
        &self,
        function: &str,
        arguments: [Measured; N],
        start: &Span,
    ) -> Result<Measured> {
        let mut tallest = 0;
        let arguments = arguments.map(|argument| Argument::Value(argument.under(&mut tallest)));
        let name = Spanned::new(function.to_owned(), self.cursor.since(start));
        self.node(Term::Call(name, arguments.into()), start, tallest)
    }
}

fn exactly(relation: Relation) -> Comparison {
    Comparison { relation, prefix: false }
}
