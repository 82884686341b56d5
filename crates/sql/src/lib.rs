//! SQL over maser's tables, on DataFusion.
//!
//! A [`Query`] names its tables, an [`Engine`] is given them, and running its [`Plan`] yields [`Rows`]. A dialect
//! may change the query or the plan between those steps. PROC SQL is in [`sas`].
//!
//! The parts of a plan that can be worked out a bucket at a time become a *flow*: filters, projections, and the
//! groups, windows and joins that go by a table's key. DataFusion sees a flow as a source whose partitioning is
//! unknown, and does the rest. It is never told of our hash, since it would take that for its own.
//! In a cluster, the workers run the `parts` of a plan in which each partition stands alone.

mod arrays;
mod dates;
mod engine;
mod error;
mod exec;
mod flow;
mod functions;
mod lineage;
mod memory;
mod names;
mod not_in;
mod optimizer;
mod overflow;
mod parts;
mod pieces;
mod provider;
mod query;
mod rows;
pub mod sas;
mod subqueries;
mod sum;
mod text;
mod threads;
mod using;

pub use datafusion;

pub use engine::{Engine, Plan, register};
pub use error::{Error, Result};
pub use functions::Surroundings;
pub use provider::{Input, Provider};
pub use query::{MAX_EXPRESSION_DEPTH, MAX_FORM_NESTING, MAX_NESTING, MAX_RELATIONS, MAX_TOKENS, Query, TableName};
pub use rows::Rows;
