//! The statements of PROC IMSTAT that look after tables.

use super::cursor::Cursor;
use super::options::built_name;
use crate::tree::procedure::Address;
use crate::tree::{CreateTable, Deletion, Dimension, Groups, Score, ServerTable, Set, Update, Upkeep};
use crate::vocabulary::{Options, upkeep as vocabulary};
use crate::{Error, Result, Span, Spanned, Token, TokenKind, Tokens};

/// The options of SCORE that take no value, and so could be mistaken for a name in the list before them.
const SCORE_SWITCHES: [&str; 6] = ["partition", "temptable", "dsretain", "noautoretain", "hashdata", "hash"];

impl Cursor<'_> {
    /// The rest of the statement that `keyword` begins, or `None` if it is no such statement.
    pub(super) fn upkeep_statement(&mut self, keyword: &str, span: &Span) -> Result<Option<Upkeep>> {
        Ok(Some(match keyword {
            "where" => self.imstat_where()?,
            "compute" => Upkeep::Compute(self.name("a name for the column")?, self.code()?),
            "dropcolumn" => {
                let mut names = self.name_or_range()?;
                names.extend(self.items_to_end(Self::name_or_range)?.concat());
                Upkeep::DropColumn(names)
            }
            "update" => Upkeep::Update(self.update(span)?),
            "deleterows" => Upkeep::DeleteRows(self.deletion()?),
            "set" => Upkeep::Set(self.imstat_set()?),
            "createtable" => Upkeep::CreateTable(self.create_table()?),
            "schema" => Upkeep::Schema(self.schema()?),
            "score" => Upkeep::Score(self.score(span)?),
            "balance" => self.plain(&Options::none("BALANCE"), Upkeep::Balance)?,
            "distributioninfo" => self.plain(&Options::none("DISTRIBUTIONINFO"), Upkeep::DistributionInfo)?,
            "serverinfo" => Upkeep::ServerInfo(self.server(&vocabulary::SERVERINFO)?),
            "serverterm" => Upkeep::ServerTerm(self.server(&vocabulary::SERVERTERM)?),
            "purgetemptables" => Upkeep::PurgeTempTables(self.server(&vocabulary::PURGETEMPTABLES)?),
            "lifetime" => self.lifetime()?,
            _ => return Ok(None),
        }))
    }

    fn imstat_where(&mut self) -> Result<Upkeep> {
        if self.at_end() {
            return Ok(Upkeep::Where { condition: None, adds: false });
        }
        let adds = self.where_adds();
        Ok(Upkeep::Where { condition: Some(self.formula(Self::condition)?), adds })
    }

    /// How many tokens lie before the options of UPDATE. Any other slash divides.
    pub(super) fn before_update_options(&self) -> usize {
        let is_option = |token: &Token, has_value: bool| {
            let name = built_name(&vocabulary::UPDATE, token).or(built_name(&Options::shared("update"), token));
            name.is_some_and(|name| name.ends_with('=') == has_value)
        };
        self.before_slash(|slash| {
            self.peek_at(slash + 1).is_none_or(|next| is_option(next, self.symbol_at(slash + 2, '=')))
        })
    }

    fn update(&mut self, keyword: &Span) -> Result<Update> {
        let mut update = Update::default();
        if self.at_word("data") && self.symbol_at(1, '=') && self.peek_at(2).is_some_and(Token::is_name) {
            self.skip(2);
            update.data = Some(self.data_set()?);
        } else {
            let start = self.position();
            self.skip(self.before_update_options());
            let values =
                Tokens { tokens: self.consumed_since(start).to_vec(), end: self.span().clone(), data_lines: None };
            update.values = self.apart(&values, |cursor| {
                cursor.items_to_end(|cursor| {
                    let column = cursor.name("a column")?;
                    cursor.expect_symbol('=')?;
                    let value = cursor.formula(Cursor::expression)?;
                    cursor.eat_symbol(',');
                    Ok((column, value))
                })
            })?;
        }
        self.slash_options(&vocabulary::UPDATE, |cursor, _code, _| cursor.code().map(|code| update.code = Some(code)))?;
        if update.values.is_empty() && update.data.is_none() && update.code.is_none() {
            return Err(Error::invalid(keyword, "UPDATE needs column=value, DATA= or CODE="));
        }
        Ok(update)
    }

    fn deletion(&mut self) -> Result<Deletion> {
        let mut deletion = Deletion::Mark;
        self.slash_options(&vocabulary::DELETEROWS, |_, name, span| {
            if deletion != Deletion::Mark {
                return Err(Error::invalid(span, "PURGE and UNDELETE exclude each other"));
            }
            deletion = if name == "purge" { Deletion::Purge } else { Deletion::Undelete };
            Ok(())
        })?;
        Ok(deletion)
    }

    fn imstat_set(&mut self) -> Result<Set> {
        let mut set = Set::default();
        while set.tables.is_empty() || self.at_table() {
            let mut table = ServerTable { table: self.table_name()?, tag: None };
            if self.eat_symbol('(') {
                self.options(&vocabulary::SET_TABLE, |cursor, _tag, _| {
                    cursor.loose_value().map(|tag| table.tag = Some(tag))
                })?;
                self.expect_symbol(')')?;
            }
            set.tables.push(table);
        }
        self.slash_options(&vocabulary::SET, |_, name, _| {
            *match name {
                "drop" => &mut set.drop,
                "nopartition" => &mut set.no_partition,
                _ => &mut set.where_with_all,
            } = true;
            Ok(())
        })?;
        Ok(set)
    }

    fn create_table(&mut self) -> Result<CreateTable> {
        let table = ServerTable { table: self.table_name()?, tag: None };
        let mut columns = Vec::new();
        while columns.is_empty() || (self.peek().is_some_and(Token::is_name) && !self.at_assignment()) {
            columns.extend(self.declared_names(true)?);
        }
        let mut create =
            CreateTable { table, columns, key: Vec::new(), order: Vec::new(), mode: None, address: Address::default() };
        self.slash_options(&vocabulary::CREATETABLE, |cursor, name, span| match name {
            "partition=" => cursor.variable_value().map(|key| create.key = key),
            "orderby=" => cursor.order_keys().map(|order| create.order = order),
            "perm=" => cursor.file_mode().map(|mode| create.mode = Some(mode)),
            "tag=" => cursor.loose_value().map(|tag| create.table.tag = Some(tag)),
            _ => cursor.address(name, span, &mut create.address),
        })?;
        Ok(create)
    }

    fn schema(&mut self) -> Result<Vec<Dimension>> {
        let mut dimensions = Vec::new();
        while dimensions.is_empty() || self.at_table() {
            dimensions.push(self.dimension()?);
        }
        // A view and a table give the same rows.
        self.slash_options(&vocabulary::SCHEMA, |cursor, _mode, _| cursor.either("view", "table").map(drop))?;
        Ok(dimensions)
    }

    /// `table(fact=own ... / options, variables)`
    fn dimension(&mut self) -> Result<Dimension> {
        let table = ServerTable { table: self.table_name()?, tag: None };
        let mut dimension = Dimension { table, keys: Vec::new(), prefix: None, variables: Vec::new() };
        self.expect_symbol('(')?;
        while dimension.keys.is_empty() || self.at_assignment() {
            let fact = self.name("a key column of the active table")?;
            self.expect_symbol('=')?;
            dimension.keys.push((fact, self.name("a key column of the dimension")?));
            self.eat_any(&[",", "and"]);
        }
        self.eat_symbol('/');
        while self.at_assignment() {
            let option = self.option_name(&vocabulary::DIMENSION)?;
            self.skip(1);
            let value = match self.next_if(|token| token.kind == TokenKind::Text) {
                Some(token) => Spanned::new(token.text.clone(), token.span.clone()),
                None => self.tagged_name()?,
            };
            if option.value == "tag=" {
                dimension.table.tag = Some(value)
            } else {
                dimension.prefix = Some(value.value)
            }
        }
        self.eat_symbol(',');
        dimension.variables = self.variables_until(&[])?;
        self.expect_symbol(')').map(|()| dimension)
    }

    fn score(&mut self, keyword: &Span) -> Result<Score> {
        let (mut code, mut out, mut groups, mut lookups) = (None, None, Groups::All, Vec::new());
        let [mut keep, mut drop, mut symbols] = Default::default();
        let (mut step_retain, mut temporary) = (false, false);
        self.eat_symbol('/');
        self.options(&vocabulary::SCORE, |cursor, name, span| {
            match name {
                "code=" => code = Some(cursor.code()?),
                "keep=" => keep = cursor.some_variables(&SCORE_SWITCHES)?,
                "drop=" => drop = cursor.some_variables(&SCORE_SWITCHES)?,
                "symbols=" => symbols = cursor.some_variables(&SCORE_SWITCHES)?,
                "partition" => groups = cursor.partition_groups(span)?,
                "dsretain" => step_retain = true,
                "temptable" => temporary = true,
                "out=" => out = Some(cursor.data_set()?),
                _ => {
                    cursor.eat_symbol('=');
                    cursor.one_or_several(|cursor| cursor.tagged_name().map(|name| lookups.push(name)))?;
                }
            }
            match temporary && out.is_some() {
                true => Err(Error::invalid(span, "TEMPTABLE and OUT= exclude each other")),
                false => Ok(()),
            }
        })?;
        let code = code.ok_or_else(|| Error::invalid(keyword, "SCORE needs CODE= and a fileref"))?;
        Ok(Score { code, keep, drop, symbols, groups, step_retain, lookups, temporary, out })
    }

    /// A table's name after any parts of a tag, in quotes or not.
    fn tagged_name(&mut self) -> Result<Spanned<String>> {
        if self.at_kind(TokenKind::Text) {
            return self.string("a table");
        }
        let mut name = self.name("a table")?;
        while self.eat_symbol('.') {
            name.value = format!("{}.{}", name.value, self.name("a table's name after the period")?.value);
        }
        Ok(Spanned::new(name.value, self.since(&name.span)))
    }

    pub(super) fn server(&mut self, options: &Options) -> Result<Address> {
        let mut address = Address::default();
        self.eat_symbol('/');
        self.options(options, |cursor, name, span| cursor.address(name, span, &mut address))?;
        Ok(address)
    }

    fn lifetime(&mut self) -> Result<Upkeep> {
        let (seconds, mut from_last_use) = (self.count()?, false);
        self.eat_symbol('/');
        self.options(&vocabulary::LIFETIME, |cursor, _mode, _| {
            cursor.either("lastuse", "absolute").map(|is_first| from_last_use = is_first)
        })?;
        Ok(Upkeep::Lifetime { seconds, from_last_use })
    }

    /// One of two words. Says whether it is the first.
    fn either(&mut self, first: &str, second: &str) -> Result<bool> {
        let is_first = self.at_word(first);
        match self.eat_any(&[first, second]) {
            true => Ok(is_first),
            false => Err(self.expected(&format!("{} or {}", first.to_uppercase(), second.to_uppercase()))),
        }
    }
}
