//! The expressions of CASL.

use crate::parse::cursor::Cursor;
use crate::tree::Name;
use crate::tree::casl::{Expression, Item, Operator, Selector, Subscript, Term, Test, Type};
use crate::tree::expression::{Constant, Relation};
use crate::{Error, ErrorKind, Result, Span, Spanned, Token, TokenKind};

/// How deep parentheses, braces, brackets and prefix operators may nest.
const MAX_DEPTH: usize = 200;

const TESTS: [(Test, &[&str]); 9] = [
    (Test::Compare(Relation::Equal), &["==", "eq"]),
    (Test::Compare(Relation::NotEqual), &["!=", "^=", "~=", "¬=", "ne"]),
    (Test::Compare(Relation::LessOrEqual), &["<=", "le"]),
    (Test::Compare(Relation::GreaterOrEqual), &[">=", "ge"]),
    (Test::Compare(Relation::Less), &["<", "lt"]),
    (Test::Compare(Relation::Greater), &[">", "gt"]),
    (Test::In, &["in"]),
    (Test::Like, &["like"]),
    (Test::Contains, &["contains"]),
];

/// Where an expression stands, which decides what ends it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Setting {
    Alone,
    /// The value of a key, after which `name=` starts the next entry.
    Entry,
    /// Among others with only blanks between, so that `a -1` and `a (b)` are two.
    Listed,
    /// Before the slash of an action call.
    Header,
}

pub(super) struct Parser<'c, 'a> {
    pub(super) cursor: &'c mut Cursor<'a>,
    /// The functions that have been called so far.
    pub(super) called: &'c mut Vec<Name>,
    setting: Setting,
    depth: usize,
}

impl<'c, 'a> Parser<'c, 'a> {
    pub(super) fn new(cursor: &'c mut Cursor<'a>, called: &'c mut Vec<Name>) -> Self {
        Self { cursor, called, setting: Setting::Alone, depth: 0 }
    }

    pub(super) fn expression(&mut self, setting: Setting) -> Result<Expression> {
        let outer = std::mem::replace(&mut self.setting, setting);
        let expression = self.deeper(Self::disjunction);
        self.setting = outer;
        expression
    }

    fn deeper(&mut self, parse: fn(&mut Self) -> Result<Expression>) -> Result<Expression> {
        if self.depth == MAX_DEPTH {
            let message = format!("an expression of CASL is limited to {MAX_DEPTH} levels");
            return Err(Error::new(ErrorKind::Limit, self.cursor.span(), message));
        }
        self.depth += 1;
        let expression = stacker::maybe_grow(256 << 10, 2 << 20, || parse(self));
        self.depth -= 1;
        expression
    }

    fn node(&self, term: Term, start: &Span) -> Expression {
        Spanned::new(term, self.cursor.since(start))
    }

    fn disjunction(&mut self) -> Result<Expression> {
        self.logic(&["or", "|"], Term::Or, |parser| parser.logic(&["and", "&&", "&"], Term::And, Self::tests))
    }

    fn logic(
        &mut self,
        spellings: &[&str],
        term: fn(Vec<Expression>) -> Term,
        operand: fn(&mut Self) -> Result<Expression>,
    ) -> Result<Expression> {
        let (start, mut operands) = (self.cursor.span(), vec![operand(self)?]);
        while self.cursor.eat_any(spellings) {
            operands.push(operand(self)?);
        }
        Ok(if operands.len() == 1 { operands.remove(0) } else { self.node(term(operands), start) })
    }

    fn tests(&mut self) -> Result<Expression> {
        let (start, first, mut links) = (self.cursor.span(), self.concatenation()?, Vec::new());
        while let Some(test) = self.test() {
            let open = self.cursor.span();
            let operand = match matches!(test, Test::In | Test::NotIn) && self.cursor.eat_symbol('(') {
                true => self.items(')').map(|items| self.node(Term::Items(items), open))?,
                false => self.concatenation()?,
            };
            links.push((test, operand));
        }
        Ok(if links.is_empty() { first } else { self.node(Term::Tests(Box::new(first), links), start) })
    }

    fn test(&mut self) -> Option<Test> {
        if self.setting != Setting::Alone && self.at_key() {
            return None;
        }
        for (word, test) in [("in", Test::NotIn), ("like", Test::NotLike)] {
            if self.cursor.at_word("not") && self.cursor.peek_at(1).is_some_and(|next| next.is_word(word)) {
                self.cursor.skip(2);
                return Some(test);
            }
        }
        let test = TESTS.iter().find(|(_, spellings)| self.cursor.eat_any(spellings)).map(|(test, _)| *test);
        let equals = || self.setting == Setting::Alone && self.cursor.eat_symbol('=');
        test.or_else(|| { equals }().then_some(Test::Compare(Relation::Equal)))
    }

    fn concatenation(&mut self) -> Result<Expression> {
        self.operations(&[("||", Operator::Concatenate), ("!!", Operator::Concatenate)], |parser| {
            parser.operations(&[("+", Operator::Add), ("-", Operator::Subtract)], Self::product)
        })
    }

    fn product(&mut self) -> Result<Expression> {
        let operators = [("*", Operator::Multiply), ("%", Operator::Remainder), ("/", Operator::Divide)];
        self.operations(if self.setting == Setting::Header { &operators[..2] } else { &operators }, Self::prefixed)
    }

    fn operations(
        &mut self,
        operators: &[(&str, Operator)],
        operand: fn(&mut Self) -> Result<Expression>,
    ) -> Result<Expression> {
        let (start, first, mut links) = (self.cursor.span(), operand(self)?, Vec::new());
        while !self.at_signed_neighbour()
            && let Some((_, operator)) = operators.iter().find(|(spelling, _)| self.cursor.eat_any(&[spelling]))
        {
            links.push((*operator, operand(self)?));
        }
        Ok(if links.is_empty() { first } else { self.node(Term::Operations(Box::new(first), links), start) })
    }

    fn at_signed_neighbour(&self) -> bool {
        let is_sign = |token: &Token| token.spaced && (token.is_symbol('-') || token.is_symbol('+'));
        self.setting == Setting::Listed
            && self.cursor.peek().is_some_and(is_sign)
            && self.cursor.peek_at(1).is_some_and(|next| !next.spaced)
    }

    fn prefixed(&mut self) -> Result<Expression> {
        let start = self.cursor.span();
        let term = if self.cursor.eat_any(&["not", "!", "^", "~", "¬"]) {
            Term::Not(Box::new(self.deeper(Self::prefixed)?))
        } else if self.cursor.eat_symbol('-') {
            Term::Negate(Box::new(self.deeper(Self::prefixed)?))
        } else if self.cursor.eat_symbol('+') {
            return self.deeper(Self::prefixed);
        } else if let Some(cast) = self.cast() {
            Term::Cast(cast, Box::new(self.deeper(Self::prefixed)?))
        } else {
            let base = self.selection()?;
            if !self.cursor.eat_any(&["**"]) {
                return Ok(base);
            }
            Term::Operations(Box::new(base), vec![(Operator::Power, self.deeper(Self::prefixed)?)])
        };
        Ok(self.node(term, start))
    }

    fn cast(&mut self) -> Option<Type> {
        let word = self.cursor.peek_at(1).filter(|word| word.kind == TokenKind::Word)?;
        let cast = Type::named(&word.text).filter(|_| self.cursor.at_symbol('(') && self.cursor.symbol_at(2, ')'))?;
        self.cursor.skip(3);
        Some(cast)
    }

    fn selection(&mut self) -> Result<Expression> {
        let (start, whole, selectors) = (self.cursor.span(), self.operand()?, self.selectors()?);
        Ok(if selectors.is_empty() { whole } else { self.node(Term::Part(Box::new(whole), selectors), start) })
    }

    pub(super) fn selectors(&mut self) -> Result<Vec<Spanned<Selector>>> {
        let mut selectors = Vec::new();
        loop {
            let start = self.cursor.span();
            let is_joined = self.cursor.peek().is_some_and(|dot| dot.is_symbol('.'));
            let selector = match self.cursor.peek_at(1).filter(|key| is_joined && key.is_name() && !key.spaced) {
                Some(key) => self.member(key)?,
                None if self.cursor.eat_symbol('[') => self.subscripts()?,
                None => return Ok(selectors),
            };
            selectors.push(Spanned::new(selector, self.cursor.since(start)));
        }
    }

    fn member(&mut self, key: &Token) -> Result<Selector> {
        self.cursor.skip(2);
        if !(key.is_word("where") || key.is_word("compute")) || !self.cursor.eat_symbol('(') {
            return Ok(Selector::Key(key.text.clone()));
        }
        let first = self.expression(Setting::Alone)?;
        let selector = if key.is_word("where") {
            Selector::Where(first)
        } else {
            self.cursor.expect_symbol(',')?;
            Selector::Compute(first, self.expression(Setting::Alone)?)
        };
        self.cursor.expect_symbol(')').map(|()| selector)
    }

    fn subscripts(&mut self) -> Result<Selector> {
        let first = self.subscript()?;
        let selector = if self.cursor.eat_symbol(',') {
            Selector::Cells(first, self.subscript()?)
        } else {
            Selector::Index(first)
        };
        self.cursor.expect_symbol(']').map(|()| selector)
    }

    fn subscript(&mut self) -> Result<Subscript> {
        if self.cursor.eat_any(&["!", "^"]) {
            return self.expression(Setting::Alone).map(Subscript::Except);
        }
        let bound = |parser: &mut Self| {
            let is_absent = [':', ',', ']'].into_iter().any(|symbol| parser.cursor.at_symbol(symbol));
            (!is_absent).then(|| parser.expression(Setting::Alone)).transpose()
        };
        Ok(match (bound(self)?, self.cursor.eat_symbol(':')) {
            (Some(only), false) => Subscript::Only(only),
            (first, true) => Subscript::Range(first, bound(self)?),
            (None, false) => Subscript::Range(None, None),
        })
    }

    fn operand(&mut self) -> Result<Expression> {
        let start = self.cursor.span();
        let term = if self.cursor.eat_symbol('(') {
            let inner = self.expression(Setting::Alone)?;
            self.cursor.expect_symbol(')')?;
            inner.value
        } else if self.cursor.eat_symbol('{') {
            Term::Items(self.items('}')?)
        } else if self.cursor.eat_any(&["${"]) {
            Term::Items(self.names()?)
        } else if let Some(name) = self.cursor.next_if(Token::is_name) {
            self.named(name)?
        } else {
            self.literal()?
        };
        Ok(self.node(term, start))
    }

    fn named(&mut self, token: &Token) -> Result<Term> {
        let name = token.text.to_lowercase();
        let may_be_spaced = self.setting != Setting::Listed;
        if self.cursor.next_if(|open| open.is_symbol('(') && (may_be_spaced || !open.spaced)).is_none() {
            return Ok(match name.parse() {
                Ok(truth) => Term::Boolean(truth),
                Err(_) => Term::Variable(name),
            });
        }
        let mut arguments = Vec::new();
        while !self.cursor.eat_symbol(')') {
            if !arguments.is_empty() && !self.cursor.eat_symbol(',') {
                return Err(self.cursor.expected("`,` or `)`"));
            }
            let (start, may_be_format) =
                (self.cursor.span(), arguments.len() == 1 && (name == "put" || name == "input"));
            arguments.push(if self.cursor.at_symbol(',') || self.cursor.at_symbol(')') {
                Spanned::new(Term::Omitted, start.clone())
            } else if let Some(format) = may_be_format.then(|| self.format()).flatten() {
                self.node(Term::Text(format.into()), start)
            } else {
                self.expression(Setting::Alone)?
            });
        }
        let name = Name::new(name, token.span.clone());
        self.called.push(name.clone());
        Ok(Term::Call(name, arguments))
    }

    /// A format's name, such as `date9.` or `8.2`, if that is all of the last argument.
    fn format(&mut self) -> Option<String> {
        let length = self.cursor.format_length().filter(|&length| self.cursor.symbol_at(length, ')'))?;
        let text = (0..length).filter_map(|ahead| self.cursor.peek_at(ahead)).map(|token| &*token.text).collect();
        self.cursor.skip(length);
        Some(text)
    }

    fn literal(&mut self) -> Result<Term> {
        if let Some(string) = self.cursor.next_if(|token| token.kind == TokenKind::Text) {
            return Ok(Term::Text(string.text.as_str().into()));
        }
        let is_whole = self
            .cursor
            .peek()
            .is_some_and(|token| token.kind == TokenKind::Number && token.text.parse::<i64>().is_ok());
        Ok(match self.cursor.constant()?.ok_or_else(|| self.cursor.expected("a value"))? {
            Constant::Number(number) if is_whole => Term::Integer(number as i64),
            Constant::Number(number) | Constant::Moment(number, _) => Term::Double(number),
            Constant::Integer(whole) => whole.try_into().map_or(Term::Double(whole as f64), Term::Integer),
            Constant::Missing(tag) => Term::Double(maser_missing::with_tag(tag).unwrap_or(maser_missing::MISSING)),
            Constant::Text(text) => Term::Text(text.into()),
        })
    }

    /// The rest of `${a b x1-x3}`.
    fn names(&mut self) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        while !self.cursor.eat_symbol('}') {
            let Name { value: first, span } = self.cursor.name("a name or `}`")?;
            let names = if self.cursor.eat_symbol('-') {
                let last = self.cursor.name("the last name of the range")?;
                self.cursor.numbered_range(&first, &last.value, &span.to(&last.span))?
            } else {
                vec![first]
            };
            items.extend(
                names
                    .into_iter()
                    .map(|name| Item { keys: Vec::new(), value: Spanned::new(Term::Text(name.into()), span.clone()) }),
            );
            self.cursor.eat_symbol(',');
        }
        Ok(items)
    }

    /// Items up to and with a closing symbol.
    pub(super) fn items(&mut self, closer: char) -> Result<Vec<Item>> {
        let mut items = Vec::new();
        while !self.cursor.eat_symbol(closer) {
            if self.cursor.at_end() {
                return Err(self.cursor.expected(&format!("`{closer}`")));
            }
            items.push(self.item()?);
        }
        Ok(items)
    }

    /// One item, and the comma after it if there is one.
    pub(super) fn item(&mut self) -> Result<Item> {
        let mut keys = Vec::new();
        while !keys.is_empty() || self.at_key() {
            keys.extend(self.cursor.next_if(|_| true).map(|key| Name::new(key.text.clone(), key.span.clone())));
            if self.cursor.next_if(|_| true).is_some_and(|symbol| symbol.is_symbol('=')) {
                break;
            }
        }
        let value = self.expression(if keys.is_empty() { Setting::Listed } else { Setting::Entry })?;
        self.cursor.eat_symbol(',');
        Ok(Item { keys, value })
    }

    /// Whether `key=` or `outer.inner=` is next.
    pub(super) fn at_key(&self) -> bool {
        let is_key = |ahead| self.cursor.peek_at(ahead).is_some_and(|key| key.is_name() || key.kind == TokenKind::Text);
        let mut ahead = 0;
        while ahead < 2 * MAX_DEPTH && is_key(ahead) && self.cursor.symbol_at(ahead + 1, '.') {
            ahead += 2;
        }
        is_key(ahead) && self.cursor.symbol_at(ahead + 1, '=') && !self.cursor.symbol_at(ahead + 2, '=')
    }
}
