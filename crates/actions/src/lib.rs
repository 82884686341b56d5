//! The catalog of tables and the typed requests that act on it.
//!
//! Each operation is one serializable request with one `run`. Every front end (a procedure, the Rust API)
//! only translates to these. Requests run on [`Table`](maser_engine::Table) snapshots and return tables, never
//! text; the [`Catalog`] gives the snapshots names.

mod aggregate;
mod append;
mod building;
mod by;
mod catalog;
mod census;
mod classes;
mod contents;
mod context;
mod convert;
mod dictionary;
mod distribution;
mod each_group;
mod error;
mod fetch;
mod formatted;
mod freq;
mod group_info;
mod grouped;
mod info;
mod inspect;
mod load;
mod md_summary;
mod means;
pub mod nodes;
mod print;
mod report;
mod rules;
mod runs;
mod sample;
mod save;
mod sort;
mod spelling;
mod statistics;
mod tabulate;
mod transpose;
mod upkeep;
mod values;
mod variables;

pub use aggregate::{Aggregate, Aggregation, Method, Threshold, Time};
pub use append::Conform;
pub use by::{By, Placement};
pub use catalog::{Alteration, Catalog, Keeper, Key, Lifetime, PendingUpdate, Permission, Record, TableName, Times};
pub use classes::LevelOrder;
pub use contents::{Contents, Member};
pub use context::Context;
pub use convert::{Convert, IfExists};
pub use dictionary::Dictionary;
pub use distribution::{BoxPlot, Correlation, Density, Histogram};
pub use error::{Error, Result};
pub use fetch::Fetch;
pub use formatted::{given_format, has_formatted_key, stated_layout};
pub use freq::{Crossing, Figure, Freq, MissingLevels};
pub use group_info::{GroupInfo, Shape};
pub use info::{ColumnInfo, DistributionInfo, NumRows, PartitionInfo, ServerInfo, TableInfo, notice};
pub use inspect::{Inspect, InspectedColumn, Inspection};
pub use load::{Input, Load, Origin, Partition, Selection, reread};
pub use md_summary::{GroupSet, MdSummary};
pub use means::{Class, MAX_CLASSES, MAX_TYPES, Means, MeansOutput, Measure, OutputColumn};
pub use print::Print;
pub use report::{Formatting, Picture, Report, Results};
pub use rules::Rules;
pub use sample::RandomSample;
pub use save::Save;
pub use sort::{Keep, Sort, Sorted};
pub use spelling::{shown, with_formatted};
pub use statistics::{Groups, Percentile, Scope, Summary};
pub use tabulate::{CrossTab, Distinct, Frequency, GroupBy, MAX_CROSSTAB_COLUMNS, Ranking, TopK, Weight};
pub use transpose::{MAX_TRANSPOSED_COLUMNS, Transpose};
pub use upkeep::{
    Balance, Change, Changed, Code, Compute, CreateTable, DeleteRows, Deletion, Dimension, DropColumn, Formula,
    MAX_CHANGES, NewColumn, Schema, Score, Set, Temporary, Update, Where, computed_columns,
};
pub use values::Values;
pub use variables::{Variable, resolve, resolve_names};
