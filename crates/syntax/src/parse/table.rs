//! Names of tables, lists of them, and data set options.

use super::cursor::Cursor;
use crate::tree::expression::Constant;
use crate::tree::{Code, DataSet, Input, TableList, TableName, TableOptions};
use crate::vocabulary::{self, Options};
use crate::{Error, Result, Span, Spanned, TokenKind};

impl Cursor<'_> {
    /// Whether a table is next, and not an option.
    pub(super) fn at_table(&self) -> bool {
        self.peek().is_some_and(|token| token.is_name() || token.kind == TokenKind::Text) && !self.at_assignment()
    }

    pub(super) fn table_name(&mut self) -> Result<Spanned<TableName>> {
        let start = self.span();
        let table = if self.at_kind(TokenKind::Text) {
            TableName::Path(self.string("a path")?.value)
        } else if self.eat_word("_last_") {
            TableName::Last
        } else if self.eat_word("_null_") {
            TableName::Null
        } else {
            let first = self.name("a table")?.value;
            if self.eat_symbol('.') {
                TableName::Member { library: Some(first), name: self.name("a table's name after the period")?.value }
            } else {
                TableName::Member { library: None, name: first }
            }
        };
        Ok(Spanned::new(table, self.since(start)))
    }

    pub(super) fn data_set(&mut self) -> Result<DataSet> {
        Ok(DataSet { table: self.table_name()?, options: self.data_set_options()? })
    }

    /// As [`Self::data_set`], for a table that is to be active, and so may declare temporary columns.
    pub(super) fn active_data_set(&mut self) -> Result<DataSet> {
        Ok(DataSet { table: self.table_name()?, options: self.any_data_set_options()? })
    }

    /// A table, a range or a prefix, with its options.
    pub(super) fn input(&mut self) -> Result<Input> {
        let Spanned { value: first, span: start } = self.table_name()?;
        let tables = match first {
            TableName::Member { library, name } if self.eat_symbol(':') => TableList::Prefix { library, prefix: name },
            TableName::Member { library, name } if self.eat_symbol('-') => self.table_range(library, &name, &start)?,
            table => TableList::Named(vec![table]),
        };
        Ok(Input { tables: Spanned::new(tables, self.since(&start)), options: self.data_set_options()? })
    }

    fn table_range(&mut self, library: Option<String>, first: &str, start: &Span) -> Result<TableList> {
        let last = self.table_name()?.value;
        let span = self.since(start);
        let TableName::Member { library: last_library, name: last } = last else {
            return Err(Error::invalid(&span, "a range of tables must end in a table's name"));
        };
        let library = match (library, last_library) {
            (library, None) => library,
            (Some(library), Some(other)) if library.eq_ignore_ascii_case(&other) => Some(library),
            _ => return Err(Error::invalid(&span, "a range of tables must stay within one library")),
        };
        let names = self.numbered_range(first, &last, &span)?;
        Ok(TableList::Named(
            names.into_iter().map(|name| TableName::Member { library: library.clone(), name }).collect(),
        ))
    }

    pub(super) fn data_set_options(&mut self) -> Result<TableOptions> {
        self.any_data_set_options().and_then(|options| refuse_temporary(&options).map(|()| options))
    }

    fn any_data_set_options(&mut self) -> Result<TableOptions> {
        if !self.eat_symbol('(') {
            return Ok(TableOptions::default());
        }
        let options = self.table_options(&vocabulary::DATA_SET, &[])?;
        self.expect_symbol(')')?;
        Ok(options)
    }

    /// The value of an option that says how to read a file. TYPES= and MISSING= take lists.
    pub(super) fn reading_option(&mut self, name: &'static str, options: &mut TableOptions) -> Result<()> {
        let mut value = |cursor: &mut Self| cursor.file_option_value().map(|value| options.reading.push((name, value)));
        if matches!(name, "types" | "missing") { self.one_or_several(value) } else { value(self) }
    }

    /// A word, a number or a text constant, such as `'09'x`.
    pub(super) fn file_option_value(&mut self) -> Result<Spanned<String>> {
        let (start, position) = (self.span(), self.position());
        if let Ok(Some(Constant::Text(text))) = self.constant() {
            return Ok(Spanned::new(text, self.since(start)));
        }
        self.rewind(position);
        self.loose_value()
    }

    /// The value of PERM=: three octal digits, or nine letters as `ls -l` shows them.
    pub(super) fn file_mode(&mut self) -> Result<u16> {
        let Spanned { value, span } = self.loose_value()?;
        let digits = value.strip_prefix('0').filter(|rest| rest.len() == 3).unwrap_or(&value);
        let bit = |mode: u16, (given, letter): (u8, u8)| {
            (given == b'-' || given.eq_ignore_ascii_case(&letter)).then_some(mode << 1 | u16::from(given != b'-'))
        };
        let mode = match value.strip_prefix('-').filter(|rest| rest.len() == 9).unwrap_or(digits) {
            digits if digits.len() == 3 && !digits.starts_with('+') => u16::from_str_radix(digits, 8).ok(),
            letters if letters.len() == 9 => letters.bytes().zip(*b"rwxrwxrwx").try_fold(0, bit),
            _ => None,
        };
        mode.ok_or_else(|| Error::invalid(&span, "PERM= is a file mode, such as 644 or \"rw-r--r--\""))
    }

    /// Data set options, without their parentheses. KEEP= and DROP= end at any of `stop_words`.
    pub(super) fn table_options(&mut self, vocabulary: &Options, stop_words: &[&str]) -> Result<TableOptions> {
        let mut options = TableOptions::default();
        let mut order_span = None;
        self.options(vocabulary, |cursor, name, span| {
            match name {
                "keep=" => options.keep = cursor.some_variables(stop_words)?,
                "drop=" => options.drop = cursor.some_variables(stop_words)?,
                "rename=" => {
                    cursor.one_or_several(|cursor| cursor.rename_item().map(|item| options.rename.extend(item)))?;
                }
                "partition=" => options.partition = cursor.variable_value()?,
                "orderby=" => (options.order, order_span) = (cursor.order_keys()?, Some(span.clone())),
                "replace" => options.replace = Some(Spanned::new(cursor.switch()?, cursor.since(span))),
                "append" if cursor.at_symbol('=') && cursor.peek_at(1).is_some_and(|value| value.is_word("force")) => {
                    cursor.skip(2);
                    (options.append, options.forces_append) = (Some(cursor.since(span)), true);
                }
                "append" => options.append = cursor.switch()?.then(|| cursor.since(span)),
                "promote" => options.promote = cursor.switch()?.then(|| cursor.since(span)),
                "where=" => {
                    cursor.expect_symbol('(')?;
                    options.filter.push(cursor.condition()?);
                    cursor.expect_symbol(')')?;
                }
                "firstobs=" => options.first_row = Some(Spanned::new(cursor.row_number(1)?, cursor.since(span))),
                "obs=" => options.last_row = Some(Spanned::new(cursor.row_number(0)?, cursor.since(span))),
                "in=" => options.present = Some(cursor.name("a variable")?),
                "perm=" => options.mode = Some(cursor.file_mode()?),
                "tag=" => options.tag = Some(cursor.loose_value()?),
                "tempnames=" | "tempexpress=" | "array=" => cursor.temporary_option(name, &mut options.temporary)?,
                _ => cursor.reading_option(name.trim_end_matches('='), &mut options)?,
            }
            Ok(())
        })?;
        if let Some(span) = order_span.filter(|_| options.partition.is_empty()) {
            return Err(Error::invalid(
                &span,
                "ORDERBY= orders the rows within each partition, so it needs PARTITION=",
            ));
        }
        if let (Some(span), Some(Spanned { value: true, .. })) = (&options.append, &options.replace) {
            return Err(Error::invalid(span, "APPEND and REPLACE exclude each other"));
        }
        Ok(options)
    }
}

/// Refuses temporary columns on a table that is not being made active.
pub(super) fn refuse_temporary(options: &TableOptions) -> Result<()> {
    let span = match (options.temporary.names.first(), &options.temporary.code) {
        (Some((name, _)), _) => &name.span,
        (None, Some(Code::Quoted(code))) => &code.span,
        (None, Some(Code::File(file))) => &file.span,
        (None, None) => return Ok(()),
    };
    Err(Error::invalid(span, "temporary columns belong on the table of TABLE, or of DATA= in PROC IMSTAT"))
}
