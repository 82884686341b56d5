//! The statements of PROC SQL, and its options.

use crate::parse::cursor::Cursor;
use crate::parse::expression::{Dialect, Parser};
use crate::tree::expression::{Expression, Term};
use crate::tree::proc_sql::{Change, Chosen, ProcSql, SqlOptions, SqlStatement};
use crate::tree::{DataSet, Name};
use crate::vocabulary::Options;
use crate::{Error, Result, Span, Spanned};

pub(in crate::parse) const OPTIONS: Options = Options {
    owner: "PROC SQL",
    built: "print noprint number nonumber exec noexec remerge noremerge nowarn inobs= outobs=",
    aliases: "",
    inert: "_method _tree buffersize constdatetime double errorstop feedback flow ipassthru magic noconstdatetime \
        nodouble noerrorstop nofeedback noflow noipassthru noprompt nosortmsg nostimer nothreads nowarnrecurs reduceput \
        reduceputobs reduceputvalues sortmsg stimer threads ubufsize undo_policy warnrecurs",
    later: "dquote exitcode loops prompt sortseq",
};

impl Cursor<'_> {
    /// The options of the PROC or RESET statement.
    pub(in crate::parse) fn sql_options(&mut self, options: &mut SqlOptions) -> Result<()> {
        self.options(&OPTIONS, |cursor, name, _| {
            let is_on = !name.starts_with("no");
            match name.trim_start_matches("no") {
                "print" => options.prints = is_on,
                "number" => options.numbers_rows = is_on,
                "exec" => options.executes = is_on,
                "remerge" => options.remerges = is_on,
                "warn" => options.warns = is_on,
                "inobs=" => options.rows_in = cursor.row_number(0)?,
                _ => options.rows_out = cursor.row_number(0)?,
            }
            Ok(())
        })
    }

    /// What follows the first word of a statement.
    pub(in crate::parse) fn sql_statement(&mut self, keyword: &str, start: &Span, sql: &mut ProcSql) -> Result<()> {
        if keyword == "reset" {
            return self.sql_options(&mut sql.options);
        }
        let statement = self.parser(Dialect::Sql).statement(keyword)?;
        // Straight after a table, LIMIT has been read as its alias.
        let follows_limit = self.consumed_since(0).last().is_some_and(|token| token.is_word("limit"));
        if self.at_word("limit") || (follows_limit && !self.at_end()) {
            return Err(self
                .expected("a semicolon")
                .with_help("PROC SQL has no LIMIT; its option OUTOBS= limits rows"));
        }
        self.expect_end()?;
        sql.pending = Some(Spanned::new(statement, self.since(start)));
        Ok(())
    }
}

impl<'a> Parser<'_, 'a> {
    fn statement(&mut self, keyword: &str) -> Result<SqlStatement> {
        Ok(match keyword {
            "select" => {
                self.cursor.rewind(0);
                let mut receivers = Vec::new();
                SqlStatement::Select(self.query(Some(&mut receivers))?, receivers)
            }
            "validate" => SqlStatement::Validate(self.query(None)?),
            "create" | "drop" if self.cursor.eat_word("index") => {
                while self.cursor.next_if(|_| true).is_some() {}
                SqlStatement::Index
            }
            "create" => self.create()?,
            "drop" => SqlStatement::Drop(self.tables(Cursor::input)?),
            "describe" => SqlStatement::Describe(self.tables(Cursor::data_set)?),
            "insert" => SqlStatement::Change(self.target("into")?, self.insertion()?),
            "alter" => SqlStatement::Change(self.target("table")?, Change::Alter(self.alterations()?)),
            "delete" => {
                // Programs often write `delete * from`.
                self.cursor.eat_symbol('*');
                let (table, alias) = (self.target("from")?, self.alias()?);
                SqlStatement::Change(table, Change::Delete(Chosen { alias, filter: self.clause("where")? }))
            }
            _ => {
                let (table, alias, mut assignments) = (self.cursor.data_set()?, self.alias()?, Vec::new());
                while assignments.is_empty() || self.cursor.at_word("set") {
                    assignments.extend(self.assignments()?);
                }
                let rows = Chosen { alias, filter: self.clause("where")? };
                SqlStatement::Change(table, Change::Update(rows, assignments))
            }
        })
    }

    /// The word TABLE, in whose place SAS allows others.
    fn table_word(&mut self) -> Result<()> {
        if self.cursor.at_word("view") {
            return Err(Error::unsupported(self.cursor.span(), "a view").with_help("CREATE TABLE keeps a query's rows"));
        }
        if self.cursor.at_word("unique") {
            return Err(Error::unsupported(self.cursor.span(), "a unique index"));
        }
        self.expect_word("table")
    }

    fn create(&mut self) -> Result<SqlStatement> {
        self.table_word()?;
        let table = self.table_before_columns()?;
        if self.cursor.eat_word("like") {
            return Ok(SqlStatement::CreateLike(table, Box::new(self.cursor.data_set()?)));
        }
        if self.cursor.eat_word("as") {
            return Ok(SqlStatement::CreateAs(table, self.query(None)?));
        }
        if !self.cursor.eat_symbol('(') {
            return Err(self.cursor.expected("AS, LIKE or columns in parentheses"));
        }
        let columns = self.commas(Self::definition)?;
        self.cursor.expect_symbol(')').map(|()| SqlStatement::Create(table, columns))
    }

    fn target(&mut self, word: &str) -> Result<DataSet> {
        self.expect_word(word)?;
        self.table_before_columns()
    }

    /// A table after which parentheses may hold its options, or else columns or a query.
    fn table_before_columns(&mut self) -> Result<DataSet> {
        let before = self.cursor.position();
        let table = self.cursor.table_name()?;
        let after_parentheses = self.cursor.after_group(0).and_then(|end| self.cursor.peek_at(end));
        if self.cursor.symbol_at(2, '=') || after_parentheses.is_some_and(|token| token.is_word("as")) {
            self.cursor.rewind(before);
            return self.cursor.data_set();
        }
        Ok(DataSet { table, options: Default::default() })
    }

    /// The tables of DROP or DESCRIBE.
    fn tables<T>(&mut self, table: fn(&mut Cursor<'a>) -> Result<T>) -> Result<Vec<T>> {
        self.table_word()?;
        self.commas(|parser| {
            parser.cursor.eat_word("table");
            table(parser.cursor)
        })
    }

    fn insertion(&mut self) -> Result<Change> {
        let (columns, mut rows) = (self.column_names()?, Vec::new());
        while self.cursor.at_word("values") || self.cursor.at_word("set") {
            let start = self.cursor.span();
            let (columns, values) = match self.cursor.eat_word("values") {
                true => (columns.clone(), self.values()?),
                false => self.assignments()?.into_iter().unzip(),
            };
            rows.push((columns, Spanned::new(values, self.cursor.since(start))));
        }
        Ok(if rows.is_empty() { Change::InsertQuery(columns, self.query(None)?) } else { Change::InsertValues(rows) })
    }

    /// Literals in parentheses, with or without commas.
    fn values(&mut self) -> Result<Vec<Expression>> {
        let mut values = Vec::new();
        self.cursor.expect_symbol('(')?;
        self.cursor.parenthesized(|cursor| {
            let start = cursor.span();
            let term =
                if cursor.eat_word("null") { Term::Null } else { Term::Constant(cursor.signed_constant()?.value) };
            values.push(Spanned::new(term, cursor.since(start)));
            Ok(())
        })?;
        Ok(values)
    }

    /// `set name = value, name = value`
    fn assignments(&mut self) -> Result<Vec<(Name, Expression)>> {
        self.expect_word("set")?;
        self.commas(|parser| {
            let mut name = parser.cursor.name("a column")?;
            if parser.cursor.eat_symbol('.') {
                name = parser.cursor.name("a column after the period")?;
            }
            parser.cursor.expect_symbol('=')?;
            Ok((name, parser.value()?))
        })
    }
}
