//! Arrow tables in memory, partitioned by a key and ordered within each partition.
//!
//! [`Table::build`] reads a [`Source`] and lays its rows out. The top bits of a key's hash pick its
//! [`Bucket`]; inside a bucket, partitions lie in (hash, key) order and each partition's rows are
//! adjacent and sorted. Work by partition, such as [`summarize`], is then a loop over slices.
//!
//! Every result has the same bits at any thread count and on any instruction set. This crate knows
//! nothing of files, SAS syntax or async.

mod arrays;
mod budget;
mod build;
mod column;
mod context;
mod error;
mod fetch;
mod frame;
mod layout;
mod names;
mod parallel;
pub mod partial;
mod source;
pub mod spread;
mod stats;
mod stream;
mod table;

pub use budget::{Budget, Reservation};
pub use column::{Column, Kind, find_column};
pub use context::{CancelToken, Context, Level, MAX_THREADS, Observer, Progress};
pub use error::{Error, Result};
pub use fetch::fetch;
pub use frame::{Frame, Numbering, Sliced};
pub use layout::{Layout, SortKey};
pub use names::{did_you_mean, nearest, same_name};
pub use source::{Abreast, Batch, Batches, ClaimedLayout, Numbered, Select, Source, Stack, Subset, ValueRange};
pub use stats::{
    Arranged, Divisor, Grouping, Sample, Statistic, Tally, TallySpans, partition_sizes, percentiles, summarize,
    t_quantile,
};
pub use stats::{
    Association, Choice, Contingency, Ends, GroupRows, Picked, RankedBy, Spans, Tabulation, Test, map_groups,
};
pub use stats::{Binning, Kernel, Smoothing, box_plots, correlations, densities, histograms};
pub use stats::{Classification, Depth, Distinct, Formula, SlicedSample, Tallies};
pub use stream::{Overflow, Skew, Spilled, lay_out_aside, likely_bytes, stream};
pub use table::{Bucket, BucketImage, Derivation, Edit, Image, KeyRule, KeyValue, Scan, Table};

/// The engine's building blocks, for code that works on a bucket's arrays. They take arrays in the form that
/// [`Bucket::arrays`] describes, in which a null double also holds a NaN. Call them on the context's threads.
pub mod kernels {
    pub use crate::arrays::changes::run_starts;
    pub use crate::arrays::dictionary::from_codes;
    pub use crate::arrays::gather::{concat, take, take_all};
    pub use crate::arrays::hash::hash_key;
    pub use crate::arrays::index::{KeyIndex, digits, exact_numbers, exact_scale, has_long_decimals};
    pub use crate::arrays::nested::stored_type;
    pub use crate::arrays::numbers::{decimals, exactly_as, has_long_integers, numbers, to_temporal, whole_number};
    pub use crate::arrays::ordinals::Ordinals;
    pub use crate::arrays::sort::{require_sortable, sorted_rows};
    pub use crate::arrays::text::{Text, look_up, trimmed};
    pub use crate::arrays::{doubles, missing_rows, null_rows, raw_values};
    pub use crate::build::bucket_bits;
    pub use crate::build::intake::{Intake, claimed, join};
    pub use crate::column::value_type;
    pub use crate::parallel::{try_map_in_order, try_map_tasks};
    pub use crate::stats::fold_spans;
    pub use crate::table::Partitions;
}
