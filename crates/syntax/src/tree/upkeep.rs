//! The statements of PROC IMSTAT that change tables, join and score them, and keep results.

use super::procedure::Address;
use super::step::{Length, VariableList};
use super::{Code, DataSet, Formula, Groups, Imstat, Name, OrderKey, TableName, Temporary};
use crate::{Span, Spanned};

/// A statement of PROC IMSTAT, with the options that many statements share.
#[derive(Clone, Debug)]
pub struct ImstatStatement {
    /// Its first word, in lower case.
    pub keyword: String,
    /// What it does.
    pub action: Imstat,
    /// SAVE=: the name under which its result is kept.
    pub save: Option<Name>,
    /// SETSIZE: the size of its result is logged in place of that.
    pub set_size: bool,
    /// NOPRINT: its result is not shown.
    pub no_print: bool,
    /// TEMPNAMES= and TEMPEXPRESS=
    pub temporary: Temporary,
}

/// A statement that looks after tables.
#[derive(Clone, Debug)]
pub enum Upkeep {
    /// `where condition;`, or `where;` to clear it.
    Where {
        /// The condition.
        condition: Option<Formula>,
        /// Whether it adds to the present one, by SAME AND or ALSO.
        adds: bool,
    },
    /// `compute name code;`
    Compute(Name, Code),
    /// `dropcolumn names;`
    DropColumn(Vec<Name>),
    /// `update name=value ... / code=;` or `update data=table;`
    Update(Update),
    /// `deleterows / options;`
    DeleteRows(Deletion),
    /// `set tables / options;`
    Set(Set),
    /// `createtable name columns / options;`
    CreateTable(CreateTable),
    /// `schema dimensions;`
    Schema(Vec<Dimension>),
    /// `score options;`
    Score(Score),
    /// `balance;`
    Balance,
    /// `distributioninfo;`
    DistributionInfo,
    /// `serverinfo;`
    ServerInfo(Address),
    /// `serverterm;`
    ServerTerm(Address),
    /// `purgetemptables;`
    PurgeTempTables(Address),
    /// `lifetime seconds / mode=;`
    Lifetime {
        /// How long the table lasts.
        seconds: usize,
        /// MODE=LASTUSE: each use starts that time again.
        from_last_use: bool,
    },
}

/// A table that is named as the server knows it: without a libref, it has TAG= or the tag of the active table.
#[derive(Clone, Debug)]
pub struct ServerTable {
    /// The name.
    pub table: Spanned<TableName>,
    /// TAG=
    pub tag: Option<Name>,
}

/// An UPDATE statement. It has values, DATA= or CODE=.
#[derive(Clone, Debug, Default)]
pub struct Update {
    /// Each column with its new value.
    pub values: Vec<(Name, Formula)>,
    /// DATA=
    pub data: Option<DataSet>,
    /// CODE=
    pub code: Option<Code>,
}

/// What DELETEROWS does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Deletion {
    /// Marks rows.
    Mark,
    /// PURGE
    Purge,
    /// UNDELETE
    Undelete,
}

/// A SET statement of PROC IMSTAT.
#[derive(Clone, Debug, Default)]
pub struct Set {
    /// The tables to append; never empty.
    pub tables: Vec<ServerTable>,
    /// DROP: they are dropped afterwards.
    pub drop: bool,
    /// NOPARTITION
    pub no_partition: bool,
    /// WHEREWITHALL
    pub where_with_all: bool,
}

/// A CREATETABLE statement.
#[derive(Clone, Debug)]
pub struct CreateTable {
    /// The new table.
    pub table: ServerTable,
    /// Its columns, each with its length if it is text; never empty.
    pub columns: Vec<(Name, Option<Length>)>,
    /// PARTITION=
    pub key: VariableList,
    /// ORDERBY=
    pub order: Vec<OrderKey>,
    /// PERM=, as a file mode.
    pub mode: Option<u16>,
    /// HOST= and PORT=
    pub address: Address,
}

/// One table that SCHEMA joins.
#[derive(Clone, Debug)]
pub struct Dimension {
    /// The table.
    pub table: ServerTable,
    /// Each column of the active table with the one of this that it must equal; never empty.
    pub keys: Vec<(Name, Name)>,
    /// PREFIX=
    pub prefix: Option<String>,
    /// The columns to bring; none means all but the key.
    pub variables: VariableList,
}

/// A SCORE statement.
#[derive(Clone, Debug)]
pub struct Score {
    /// CODE=
    pub code: Code,
    /// KEEP=
    pub keep: VariableList,
    /// DROP=
    pub drop: VariableList,
    /// SYMBOLS=
    pub symbols: VariableList,
    /// PARTITION, with or without a key; never GROUPBY=.
    pub groups: Groups,
    /// DSRETAIN: only what RETAIN names keeps its value.
    pub step_retain: bool,
    /// HASHDATA, each name with its tag, as it was written.
    pub lookups: Vec<Name>,
    /// TEMPTABLE
    pub temporary: bool,
    /// OUT=
    pub out: Option<DataSet>,
}

/// A statement about results that SAVE= has kept.
#[derive(Clone, Debug)]
pub enum Recall {
    /// `store result[k](rows, columns) = variable;`
    Store(Box<Store>),
    /// `replay results;`, or with none, all of them.
    Replay(Vec<Name>),
    /// `free results macro=variables;`
    Free {
        /// The results; `None` for `_all_`.
        results: Option<Vec<Name>>,
        /// MACRO=
        variables: Vec<Name>,
    },
}

/// A STORE statement.
#[derive(Clone, Debug)]
pub struct Store {
    /// The saved result.
    pub result: Name,
    /// Which of its tables, counted from 1.
    pub table: usize,
    /// The rows, among those that pass `condition`.
    pub rows: Vec<Pick>,
    /// WHERE=
    pub condition: Option<Formula>,
    /// The columns, among those that are shown.
    pub columns: Vec<Pick>,
    /// Where the rows and columns are named.
    pub cells: Span,
    /// The macro variable.
    pub variable: Name,
    /// SEPARATOR=
    pub separator: String,
    /// NODUPS
    pub distinct: bool,
}

/// Rows or columns of a result.
#[derive(Clone, Debug)]
pub enum Pick {
    /// `n`, or `n to m`, counted from 1.
    Range(usize, usize),
    /// `_last_`
    Last,
    /// `_all_`
    All,
    /// A column by its name or heading.
    Named(String),
}

/// An ODS statement that decides where results go.
#[derive(Clone, Debug)]
pub enum Ods {
    /// `ods output name=table ...;`
    Output(Vec<(Name, DataSet)>),
    /// `ods output close;`
    CloseOutput,
    /// `ods select names;`: only these results are shown. With none it is SELECT NONE or EXCLUDE ALL.
    Select(Vec<Name>),
    /// `ods exclude names;`: all other results are shown. With none it is SELECT ALL or EXCLUDE NONE.
    Exclude(Vec<Name>),
    /// `ods listing;`, or with `false`, `ods listing close;`
    Listing(bool),
    /// `ods trace on;`, or with `false`, `ods trace off;`
    Trace(bool),
}

/// PROC FCMP, as far as it writes code to a file.
#[derive(Clone, Debug)]
pub struct Fcmp {
    /// OUTFILE=
    pub file: Spanned<super::FileRef>,
    /// Its statements, each on a line.
    pub text: String,
}
