//! The DATA statement and the statements inside its step.

use super::Mention;
use super::cursor::{Cursor, closer};
use super::expression::Dialect;
use super::{Scope, refusal};
use crate::tree::expression::{Expression, Term};
use crate::tree::io::{Class, Object, Tagged};
use crate::tree::step::{Action, Clause, Control, Header, Progression, Read, ReadKind, Test};
use crate::tree::{Input, TableList, TableName, TableOptions};
use crate::vocabulary::{self, DATA_LINES, words};
use crate::{Error, Result, Span, Spanned, Token, TokenKind};

/// Keywords that an expression or a pointer control follows, so that they never start a sum statement.
const BEFORE_SIGNS: [&str; 5] = ["if", "where", "put", "putlog", "input"];

impl Cursor<'_> {
    pub(super) fn data_statement(&mut self) -> Result<Header> {
        let mut header = Header::default();
        while !self.at_end() && !self.at_symbol('/') {
            // Read as a table, this slip would make `data a set b;` write to b.
            if self.at_word("set") && self.peek_at(1).is_some_and(|token| !token.is_symbol('.')) {
                return Err(self.expected("a table").with_help("is a semicolon missing before SET?"));
            }
            header.outputs.push(self.data_set()?);
        }
        self.slash_options(&vocabulary::DATA, |cursor, name, span| {
            match name {
                "single=" if cursor.eat_word("noinput") => header.single = None,
                "single=" if cursor.eat_word("yes") => header.single = Some(true),
                "single=" if cursor.eat_word("no") => header.single = Some(false),
                "single=" => return Err(cursor.expected("YES, NO or NOINPUT")),
                "threads=" => header.threads = Some(Spanned::new(cursor.count()?, cursor.since(span))),
                _ => header.session = Some(cursor.loose_value()?),
            }
            Ok(())
        })?;
        Ok(header)
    }

    /// Whether the statement starts with a variable, an object or a label, whatever word that is.
    pub(super) fn at_computation(&self) -> bool {
        let (Some(first), Some(second)) = (self.peek().filter(|token| token.is_name()), self.peek_at(1)) else {
            return false;
        };
        let takes_sign = BEFORE_SIGNS.iter().any(|word| first.is_word(word));
        match second.text.as_str() {
            _ if second.kind != TokenKind::Symbol => false,
            "=" | "[" | "{" | ":" => true,
            "+" => !takes_sign,
            "." => !second.spaced && !first.is_word("if"),
            "(" if first.is_word("if") || first.is_word("where") => false,
            "(" => self
                .after_group(1)
                .is_some_and(|after| self.symbol_at(after, '=') || (self.symbol_at(after, '+') && !takes_sign)),
            _ => false,
        }
    }

    /// A whole statement of the step: any clauses that lead up to another statement, and then that one.
    pub(super) fn clauses(&mut self) -> Result<Vec<Spanned<Clause>>> {
        let mut clauses = Vec::new();
        loop {
            let start = self.span();
            let clause = self.clause()?;
            let leads_on = matches!(
                clause,
                Clause::Label(_) | Clause::Then(_) | Clause::Else | Clause::When(_) | Clause::Otherwise
            );
            let span = if leads_on { self.since(start) } else { start.to(self.span()) };
            clauses.push(Spanned::new(clause, span));
            if !leads_on {
                return self.expect_end().map(|()| clauses);
            }
        }
    }

    fn clause(&mut self) -> Result<Clause> {
        if self.at_end() || self.at_symbol('*') {
            while self.next_if(|_| true).is_some() {}
            return Ok(Clause::Nothing);
        }
        if let Some(label) = self.name_before(':') {
            return Ok(Clause::Label(label));
        }
        if self.at_computation() {
            return self.computation().map(Clause::Action);
        }
        let first = self.next_if(Token::is_name).ok_or_else(|| self.expected("a statement"))?;
        let keyword = if first.kind == TokenKind::Word { first.text.to_ascii_lowercase() } else { String::new() };
        Ok(match keyword.as_str() {
            "if" => {
                let condition = self.expression()?;
                if self.eat_word("then") {
                    Clause::Then(condition)
                } else if self.at_end() {
                    Clause::Action(Action::Subset(condition))
                } else {
                    return Err(self.expected("an operator, THEN or a semicolon"));
                }
            }
            "else" => Clause::Else,
            "do" => Clause::Do(self.control()?),
            "end" => Clause::End,
            "select" => Clause::Select((!self.at_end()).then(|| self.enclosed()).transpose()?),
            "when" => Clause::When(self.when_values()?),
            "otherwise" | "other" => Clause::Otherwise,
            keyword if words(DATA_LINES).any(|word| word == keyword) => Clause::DataLines(
                self.data_lines().ok_or_else(|| Error::invalid(&first.span, "DATALINES must stand alone"))?.clone(),
            ),
            keyword => match self.action(keyword, &first.span)? {
                Some(action) => Clause::Action(action),
                None => return Err(refusal(first, keyword, Scope::DataStep)),
            },
        })
    }

    /// An assignment, a sum statement or a method call.
    fn computation(&mut self) -> Result<Action> {
        let target = self.operand()?;
        match target.value {
            Term::Member(member) if member.arguments.is_some() => Ok(Action::Method(member)),
            Term::Member(_) => Err(self.expected("`(`")),
            _ if self.eat_symbol('+') => Ok(Action::Sum(target, self.expression()?)),
            _ => {
                self.expect_symbol('=')?;
                match target.value {
                    Term::Variable(name) if self.peek_at(1).is_some_and(Token::is_name) && self.eat_word("_new_") => {
                        let (name, class) = (Spanned::new(name, target.span), self.class()?);
                        let arguments = Some(self.constructor_arguments()?.unwrap_or_default());
                        Ok(Action::Object(Box::new(Object { name, class, declares: false, arguments })))
                    }
                    _ => Ok(Action::Assign(target, self.expression()?)),
                }
            }
        }
    }

    /// The rest of the statement that `keyword` begins, or `None` if the DATA step has no such statement.
    fn action(&mut self, keyword: &str, span: &Span) -> Result<Option<Action>> {
        Ok(Some(match keyword {
            "set" | "merge" | "update" => Action::Read(Box::new(self.read(keyword, span)?)),
            "by" => Action::By(self.by_statement()?),
            "where" => self.where_statement().map(|(condition, adds)| Action::Where(condition, adds))?,
            "output" => Action::Output(self.items_to_end(Self::data_set)?),
            "call" => {
                let routine = self.name("a routine")?;
                self.mentions.push(Mention::Routine(routine.clone()));
                let arguments = self.eat_symbol('(').then(|| self.parser(Dialect::Step).arguments(&routine, &mut 0));
                Action::Call(routine, arguments.transpose()?.unwrap_or_default())
            }
            "go" if !self.eat_word("to") => return Err(self.expected("TO")),
            "go" | "goto" => Action::GoTo(self.name("a label")?),
            "link" => Action::Link(self.name("a label")?),
            "return" => Action::Return,
            "delete" => Action::Delete,
            "stop" => Action::Stop,
            "leave" => Action::Leave,
            "continue" => Action::Continue,
            "abort" => self.abort()?,
            "declare" | "dcl" => self.objects()?,
            _ => match self.declaration(keyword)? {
                Some(declaration) => Action::Declare(declaration),
                None => return Ok(self.io_statement(keyword)?.map(|statement| Action::Io(Box::new(statement)))),
            },
        }))
    }

    fn abort(&mut self) -> Result<Action> {
        while self.eat_any(&["abend", "return", "cancel", "file"]) {}
        let status =
            self.at_kind(TokenKind::Number).then(|| self.whole_number(0..=255, "an exit status")).transpose()?;
        self.eat_word("nolist");
        Ok(Action::Abort(status.map(|status| status as u8)))
    }

    fn enclosed(&mut self) -> Result<Expression> {
        self.expect_symbol('(')?;
        let expression = self.expression()?;
        self.expect_symbol(')')?;
        Ok(expression)
    }

    fn when_values(&mut self) -> Result<Vec<Expression>> {
        let mut values = Vec::new();
        self.expect_symbol('(')?;
        self.parenthesized(|cursor| cursor.expression().map(|value| values.push(value)))?;
        Ok(values)
    }

    /// What follows DO; `None` for a plain group.
    fn control(&mut self) -> Result<Option<Control>> {
        if let Some(index) = self.name_before('=') {
            let mut progressions = vec![self.progression()?];
            while self.eat_symbol(',') {
                progressions.push(self.progression()?);
            }
            return Ok(Some(Control::Index(index, progressions)));
        }
        if self.eat_word("over") {
            return Ok(Some(Control::Over(self.name("an array")?)));
        }
        if self.peek_at(1).and_then(closer).is_some() && !self.at_word("while") && !self.at_word("until") {
            return Err(Error::unsupported(self.span(), "an array's element as the index of a loop"));
        }
        match self.test()? {
            None if !self.at_end() => Err(self.expected("an index and `=`, WHILE, UNTIL, OVER or a semicolon")),
            test => Ok(test.map(Control::Test)),
        }
    }

    fn progression(&mut self) -> Result<Progression> {
        let (start, mut stop, mut step) = (self.expression()?, None, None);
        loop {
            if stop.is_none() && self.eat_word("to") {
                stop = Some(self.expression()?);
            } else if step.is_none() && self.eat_word("by") {
                step = Some(self.expression()?);
            } else {
                return Ok(Progression { start, stop, step, test: self.test()? });
            }
        }
    }

    fn test(&mut self) -> Result<Option<Test>> {
        Ok(if self.eat_word("while") {
            Some(Test::While(self.enclosed()?))
        } else if self.eat_word("until") {
            Some(Test::Until(self.enclosed()?))
        } else {
            None
        })
    }

    fn read(&mut self, keyword: &str, span: &Span) -> Result<Read> {
        let (kind, options) = match keyword {
            "set" => (ReadKind::Set, vocabulary::SET),
            "merge" => (ReadKind::Merge, vocabulary::MERGE),
            _ => (ReadKind::Update(true), vocabulary::UPDATE),
        };
        let mut read =
            Read { kind, inputs: Vec::new(), end: None, nobs: None, point: None, table_name: None, current_row: None };
        let hinted = |error: Error, inputs: &[Input]| match inputs.iter().skip(1).find_map(Input::semicolon_hint) {
            Some(hint) => Error::invalid(error.span(), error.to_string()).with_help(hint),
            None => error,
        };
        while !self.at_end() && !self.at_assignment() {
            let input = self.input().map_err(|error| hinted(error, &read.inputs))?;
            read.inputs.push(input);
        }
        if read.inputs.is_empty() && kind == ReadKind::Set {
            let tables = Spanned::new(TableList::Named(vec![TableName::Last]), span.to(self.span()));
            read.inputs.push(Input { tables, options: TableOptions::default() });
        } else if read.inputs.is_empty() {
            return Err(self.expected("a table"));
        }
        let is_one = |input: &Input| matches!(&input.tables.value, TableList::Named(tables) if tables.len() == 1);
        if keyword == "update" && !(read.inputs.len() == 2 && read.inputs.iter().all(is_one)) {
            let error = Error::invalid(&self.since(span), "UPDATE takes two tables: the master and the transactions");
            return Err(hinted(error, &read.inputs));
        }
        self.options(&options, |cursor, name, _| {
            match name {
                "updatemode=" if cursor.eat_word("missingcheck") => read.kind = ReadKind::Update(true),
                "updatemode=" if cursor.eat_word("nomissingcheck") => read.kind = ReadKind::Update(false),
                "updatemode=" => return Err(cursor.expected("MISSINGCHECK or NOMISSINGCHECK")),
                "end=" => read.end = Some(cursor.name("a variable")?),
                "nobs=" => read.nobs = Some(cursor.name("a variable")?),
                "point=" => read.point = Some(cursor.name("a variable")?),
                "indsname=" => read.table_name = Some(cursor.name("a variable")?),
                _ => read.current_row = Some(cursor.name("a variable")?),
            }
            Ok(())
        })
        .map_err(|error| hinted(error, &read.inputs))?;
        Ok(read)
    }

    /// What follows DECLARE.
    fn objects(&mut self) -> Result<Action> {
        let (class, mut objects) = (self.class()?, Vec::new());
        loop {
            let name = self.name("the object's name")?;
            let (arguments, span) = (self.constructor_arguments()?, self.since(&name.span));
            let object = Action::Object(Box::new(Object { name, class, declares: true, arguments }));
            if self.at_end() && objects.is_empty() {
                return Ok(object);
            }
            objects.push(Spanned::new(object, span));
            if !self.eat_symbol(',') {
                return Ok(Action::Group(objects));
            }
        }
    }

    fn class(&mut self) -> Result<Class> {
        if self.eat_any(&["hash", "associativearray"]) {
            Ok(Class::Hash)
        } else if self.eat_word("hiter") {
            Ok(Class::Iterator)
        } else if ["javaobj", "odsout", "logger", "appender"].iter().any(|word| self.at_word(word)) {
            Err(Error::unsupported(self.span(), format!("the {} object", self.span().text().to_uppercase())))
        } else {
            Err(self.expected("HASH or HITER"))
        }
    }

    fn constructor_arguments(&mut self) -> Result<Option<Tagged>> {
        self.eat_symbol('(').then(|| self.parser(Dialect::Step).tagged_arguments(&mut 0)).transpose()
    }
}
