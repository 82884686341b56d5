//! How programs name tables and their variables.

use super::Name;
use super::expression::Expression;
use crate::{Span, Spanned};

/// One table, as a program names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TableName {
    /// `lib.name`, or `name` alone.
    Member {
        /// The libref, if one is given.
        library: Option<String>,
        /// The name within the library.
        name: String,
    },
    /// A quoted path.
    Path(String),
    /// `_last_`, the table that was written most recently.
    Last,
    /// `_null_`, no table.
    Null,
}

/// A table with its data set options.
#[derive(Clone, Debug)]
pub struct DataSet {
    /// The table.
    pub table: Spanned<TableName>,
    /// What stands in parentheses after it.
    pub options: TableOptions,
}

/// One item of a list of tables, with the options that apply to each table in it.
#[derive(Clone, Debug)]
pub struct Input {
    /// The tables.
    pub tables: Spanned<TableList>,
    /// What stands in parentheses after them.
    pub options: TableOptions,
}

/// Tables that are named together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum TableList {
    /// One table, or every table of a range such as `m01-m12`.
    Named(Vec<TableName>),
    /// `lib.m:`, the tables whose names start alike.
    Prefix {
        /// The libref, if one is given.
        library: Option<String>,
        /// What the names start with.
        prefix: String,
    },
}

/// Data set options. An empty list is an option that was not given.
#[derive(Clone, Debug, Default)]
pub struct TableOptions {
    /// KEEP=
    pub keep: Vec<Spanned<Variables>>,
    /// DROP=
    pub drop: Vec<Spanned<Variables>>,
    /// RENAME=
    pub rename: Vec<Rename>,
    /// PARTITION=
    pub partition: Vec<Spanned<Variables>>,
    /// ORDERBY=, which is only given with PARTITION=.
    pub order: Vec<OrderKey>,
    /// REPLACE=
    pub replace: Option<Spanned<bool>>,
    /// APPEND=YES
    pub append: Option<Span>,
    /// APPEND=FORCE, which leaves out the columns that do not fit.
    pub forces_append: bool,
    /// PROMOTE=YES
    pub promote: Option<Span>,
    /// PERM=, as a file mode.
    pub mode: Option<u16>,
    /// TAG=, or on a CAS table, CASLIB=.
    pub tag: Option<Name>,
    /// WHERE=; all must hold.
    pub filter: Vec<Expression>,
    /// FIRSTOBS=, counted from 1.
    pub first_row: Option<Spanned<usize>>,
    /// OBS=, where MAX is `usize::MAX`.
    pub last_row: Option<Spanned<usize>>,
    /// IN=
    pub present: Option<Name>,
    /// DELIMITER=, ENCODING= and the others that say how to read a file: each one's name in lower case, and its value.
    pub reading: Vec<(&'static str, Spanned<String>)>,
    /// TEMPNAMES=, TEMPEXPRESS= and ARRAY=, which only an active table has.
    pub temporary: super::Temporary,
}

/// One item of a variable list. A numbered range, `x1-x3`, has been spelled out as its names.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Variables {
    /// One variable.
    Named(String),
    /// `x:`
    Prefix(String),
    /// `a--c`, by position.
    Between(String, String),
    /// `a-numeric-c`
    NumericBetween(String, String),
    /// `a-character-c`
    CharacterBetween(String, String),
    /// `_all_`
    All,
    /// `_numeric_`
    Numeric,
    /// `_character_`
    Character,
}

/// `old=new`
#[derive(Clone, Debug)]
pub struct Rename {
    /// The variable's present name.
    pub old: Name,
    /// The name that it gets.
    pub new: Name,
}

/// One item of ORDERBY=.
#[derive(Clone, Debug)]
pub struct OrderKey {
    /// The variables to order by.
    pub variables: Spanned<Variables>,
    /// Whether DESCENDING stands before them.
    pub descending: bool,
}

impl Input {
    /// A hint for a fault of SET, MERGE or UPDATE, if this table's name may be the start of the next statement.
    pub fn semicolon_hint(&self) -> Option<String> {
        let TableList::Named(tables) = &self.tables.value else { return None };
        let [TableName::Member { library: None, name }] = &tables[..] else { return None };
        let mut keywords = crate::vocabulary::STEP_STATEMENTS.split_whitespace().chain(["run", "proc"]);
        let keyword = keywords.find(|keyword| keyword.eq_ignore_ascii_case(name))?;
        Some(format!("is a semicolon missing before {}?", keyword.to_uppercase()))
    }
}
