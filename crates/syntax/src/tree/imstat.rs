//! The statements of PROC IMSTAT.

use super::{DataSet, Input, Name, OrderKey, TableName, TableOptions, Variables};
use crate::{Span, Spanned};

/// A statement that sets the active table or works on it.
#[derive(Clone, Debug)]
pub enum Imstat {
    /// `load sources as name options;`
    Load(Load),
    /// `table name;`, or `table;` to close the active table.
    Table(Option<DataSet>),
    /// `partition variables / options;`
    Partition(Partition),
    /// SUMMARY, or another statement that computes statistics.
    Analysis(Analysis),
    /// `fetch variables / options;`
    Fetch(Fetch),
    /// `numrows;`
    NumRows,
    /// `tableinfo / host= port=;`
    TableInfo(super::procedure::Address),
    /// `columninfo;`
    ColumnInfo,
    /// `partitioninfo;`
    PartitionInfo,
    /// `promote name / tag= perm=;`
    Promote {
        /// The lasting name.
        table: Spanned<TableName>,
        /// TAG=
        tag: Option<Name>,
        /// PERM=, as a file mode.
        mode: Option<u16>,
    },
    /// `droptable name;`, or `droptable;` for the active table.
    DropTable(Option<DataSet>),
    /// `save path="..." options;`
    Save(Save),
    /// WHERE, UPDATE, SCORE and the others that look after tables.
    Upkeep(Box<super::Upkeep>),
    /// STORE, REPLAY or FREE.
    Recall(Box<super::Recall>),
}

/// A LOAD statement.
#[derive(Clone, Debug)]
pub struct Load {
    /// What to stack; never empty.
    pub inputs: Vec<Input>,
    /// The name after AS.
    pub table: Option<Spanned<TableName>>,
    /// The options of the new table.
    pub options: TableOptions,
}

/// ORDERBY= together with DESCENDING=.
#[derive(Clone, Debug, Default)]
pub struct Ordering {
    /// ORDERBY=
    pub keys: Vec<OrderKey>,
    /// DESCENDING=, which picks from the keys.
    pub descending: Vec<Spanned<Variables>>,
}

/// A PARTITION statement.
#[derive(Clone, Debug)]
pub struct Partition {
    /// The key; never empty.
    pub key: Vec<Spanned<Variables>>,
    /// The order within each partition.
    pub ordering: Ordering,
    /// FORMATS=, by position. An empty one leaves its variable's own format.
    pub formats: Vec<Spanned<String>>,
    /// NOMISS: rows with a missing key are left out.
    pub no_missing: Option<Span>,
}

/// A statement that computes statistics.
#[derive(Clone, Debug)]
pub struct Analysis {
    /// What to compute.
    pub measure: Measure,
    /// The variables; none asks for the statement's default.
    pub variables: Vec<Spanned<Variables>>,
    /// What to compute it for.
    pub groups: Groups,
    /// FORMATS=, by position. An empty one leaves its variable's own format.
    pub formats: Vec<Spanned<String>>,
    /// TEMPTABLE: the result becomes a temporary table and is not shown.
    pub temporary: bool,
    /// DESCENDING: groups are shown highest first.
    pub descending: bool,
    /// GROUPBYLIMIT=
    pub group_limit: Option<usize>,
    /// SUMMARY's AGGREGATE=: the statistics that order its rows.
    pub order_by: Vec<Name>,
}

impl Analysis {
    /// The statement with no options.
    pub(crate) fn new(variables: Vec<Spanned<Variables>>, measure: Measure) -> Self {
        Self {
            measure,
            variables,
            groups: Groups::All,
            formats: Vec::new(),
            temporary: false,
            descending: false,
            group_limit: None,
            order_by: Vec::new(),
        }
    }
}

/// What an [`Analysis`] computes. An empty list asks for the default.
#[derive(Clone, Debug)]
pub enum Measure {
    /// FREQUENCY, DISTINCT, TOPK, GROUPBY or CROSSTAB.
    Counts(super::Counting, Box<super::CountingOptions>),
    /// MDSUMMARY.
    Sets {
        /// The sets; never empty.
        sets: Vec<super::GroupSet>,
        /// STATS=
        statistics: Vec<Name>,
    },
    /// AGGREGATE, which has its own list of variables.
    Periods(Box<super::Aggregate>),
    /// SUMMARY, with its STATS=.
    Statistics(Vec<Name>),
    /// PERCENTILE, with its VALUES=, each from 0 to 100.
    Percentiles(Vec<f64>),
    /// CORR, HISTOGRAM, BOXPLOT or KDE.
    Distribution(super::Distribution),
}

/// The groups of an [`Analysis`].
#[derive(Clone, Debug)]
pub enum Groups {
    /// The whole table.
    All,
    /// GROUPBY=
    By(Vec<Spanned<Variables>>),
    /// PARTITION
    Partitions(Span),
    /// PARTITION=key, with a value for each key variable.
    Partition(Spanned<Vec<Key>>),
}

/// A literal value of a key variable. Dates and times have become SAS's numbers.
#[derive(Clone, Debug, PartialEq)]
pub enum Key {
    /// `.`
    Missing,
    /// A whole number, kept exact.
    Integer(i64),
    /// Any other number, with all its digits.
    Decimal(String),
    /// A quoted string.
    Text(String),
}

/// A FETCH statement.
#[derive(Clone, Debug, Default)]
pub struct Fetch {
    /// The variables; none means all.
    pub variables: Vec<Spanned<Variables>>,
    /// FROM=, counted from 1.
    pub from: Option<usize>,
    /// TO=, inclusive, and not less than FROM=.
    pub to: Option<usize>,
    /// The order in which rows are counted.
    pub ordering: Ordering,
    /// FORMAT: values are shown formatted.
    pub format: bool,
    /// FORMATS=, by position. An empty one leaves its variable's own format.
    pub formats: Vec<Spanned<String>>,
    /// OUT=
    pub out: Option<DataSet>,
}

/// A SAVE statement.
#[derive(Clone, Debug)]
pub struct Save {
    /// PATH=
    pub path: Spanned<String>,
    /// FULLPATH: the path names the data, not the folder to put it in.
    pub full_path: bool,
    /// CSV
    pub csv: bool,
    /// FORMULAS=
    pub formulas: Option<Spanned<String>>,
    /// REPLACE
    pub replace: bool,
}
