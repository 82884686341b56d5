//! Statistics of numeric columns: overall, by partition, or by any groups.

mod analysis;
mod association;
mod contingency;
mod distribution;
mod each_group;
mod formula;
mod group;
mod groups;
mod levels;
mod moments;
mod network;
mod percentile;
pub(crate) mod prefetch;
mod ranked;
mod result;
mod select;
mod side_by_side;
mod spans;
mod statistic;
mod stretch;
mod summary;
mod tally;

use std::sync::Arc;

use arrow::array::Int64Array;
use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

pub use association::Association;
pub use contingency::{Contingency, Test};
pub use distribution::{Binning, Kernel, Smoothing, box_plots, correlations, densities, histograms};
pub use each_group::{GroupRows, map_groups};
pub use formula::Formula;
pub use groups::{Classification, Distinct, SlicedSample};
pub(crate) use groups::{DenseGroups, cut};
pub use levels::{Ends, Picked, RankedBy, Tabulation};
pub use percentile::percentiles;
pub use ranked::Arranged;
pub use spans::{Choice, Spans, fold_spans};
pub use statistic::Statistic;
pub use summary::summarize;
pub use tally::{Depth, Divisor, Sample, Tallies, Tally, TallySpans, t_quantile};

use crate::partial::Task;
use crate::spread::Registry;
use crate::{Column, Context, Result, Table};

/// Makes the statistics known to a worker.
pub(crate) fn register(registry: &mut Registry) {
    distribution::register(registry);
    levels::register(registry);
    registry.task::<Sizes>();
    registry.task::<analysis::Job<percentile::Percentiles>>();
    registry.task::<analysis::Job<summary::Summary<false>>>();
    registry.task::<analysis::Job<summary::Summary<true>>>();
    registry.question::<group::Sweep<group::Between>>();
    registry.question::<group::Sweep<summary::Summing<false>>>();
    registry.question::<group::Sweep<summary::Summing<true>>>();
    registry.question::<groups::Occurring>();
    registry.question::<select::Narrowing>();
    registry.question::<groups::Accumulate<summary::Summing<false>>>();
    registry.question::<groups::Accumulate<summary::Summing<true>>>();
}

/// Which rows go together in a statistic.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Grouping {
    /// All of them.
    #[default]
    All,
    /// Those of one partition, whatever the table's order columns are.
    Partitions,
    /// Those with equal values in these columns. Missing is a value like any other.
    By(Vec<String>),
}

/// The key of each partition and its row count, `_Rows_`, partitioned like the table.
pub fn partition_sizes(ctx: &Context, table: &Table) -> Result<Table> {
    table.key_columns()?;
    Sizes.result(ctx, table)
}

#[derive(Serialize, Deserialize)]
struct Sizes;

impl Task for Sizes {
    const NAME: &'static str = "partition sizes";
    type Remarks = ();

    fn run(&self, ctx: &Context, table: &Table) -> Result<(Table, ())> {
        let key = table.key_columns()?;
        let columns = result::result_columns(table, key, [Column::new("_Rows_", DataType::Int64)]);
        let buckets = table.scan(key).map(ctx, |bucket| {
            let mut arrays = bucket.arrays().iter().map(|key| bucket.first_values(key)).collect::<Result<Vec<_>>>()?;
            arrays.push(Arc::new(Int64Array::from_iter_values(bucket.partitions().map(|rows| rows.len() as i64))));
            result::result_bucket(ctx, &bucket, arrays, 1)
        })?;
        Ok((result::partitioned_alike(ctx, table, columns, buckets)?, ()))
    }
}
