//! A table taken apart into the arrays that it holds, and put together again without moving a row.
//!
//! A snapshot shares what it did not touch with the one before it. So whoever stores images can tell what a change
//! has made by the addresses of the arrays alone.

use std::sync::Arc;

use arrow::buffer::{BooleanBuffer, ScalarBuffer};

use super::{Bucket, Derivation, KeyRule, Partitions, Run, Table};
use crate::{Batch, Column, Context, Layout, Result};

/// All of a table but its key's rule and its computed columns' code.
#[derive(Clone, Debug)]
pub struct Image {
    /// With any derived key, as its last columns.
    pub columns: Vec<Column>,
    /// How many of the columns are in sight.
    pub shown_columns: usize,
    /// By those columns.
    pub layout: Layout,
    /// The bucket bits and the buckets of the main run, and then of each run of appended rows.
    pub runs: Vec<(u32, Vec<BucketImage>)>,
    /// How many of the hidden rows are marked as deleted.
    pub marked_rows: usize,
}

/// A bucket as it is stored.
#[derive(Clone, Debug)]
pub struct BucketImage {
    /// Its rows, hidden ones too.
    pub batch: Batch,
    /// If it has partitions: the first row of each followed by the end of the last, and the hash of each.
    pub partitions: Option<[ScalarBuffer<u32>; 2]>,
    /// The rows that are shown, if any is hidden.
    pub shown: Option<BooleanBuffer>,
}

impl Table {
    /// The arrays of a table in this process's memory. Nothing is copied.
    ///
    /// # Panics
    /// If the table is spread.
    pub fn image(&self) -> Image {
        assert!(!self.is_spread(), "the buckets of a spread table are in its shares");
        let bucket = |bucket: &Bucket| {
            let Partitions { starts, hashes } = bucket.partitions.clone();
            let partitions = (!hashes.is_empty()).then_some([starts, hashes]);
            BucketImage { batch: bucket.batch.clone(), partitions, shown: bucket.shown.clone() }
        };
        Image {
            columns: self.keyed().columns().to_vec(),
            shown_columns: self.columns().len(),
            layout: self.keyed().layout().clone(),
            runs: self.0.runs.iter().map(|run| (run.bits, run.buckets.iter().map(bucket).collect())).collect(),
            marked_rows: self.marked_rows(),
        }
    }

    /// The table that [gave](Self::image) an image. The image is trusted, so a stored one needs checksums.
    pub fn of_image(
        ctx: &Context,
        image: Image,
        rule: Option<Arc<dyn KeyRule>>,
        derivation: Option<Arc<dyn Derivation>>,
    ) -> Result<Self> {
        let bound = image.layout.bind(&image.columns)?;
        let bucket = |BucketImage { batch, partitions, shown }| {
            let partitions = partitions.map_or_else(Partitions::none, |[starts, hashes]| Partitions { starts, hashes });
            Bucket { shown, ..Bucket::new(batch, partitions) }.keeping_keys(&bound.key)?.claimed(ctx)
        };
        let run = |(bits, buckets): (u32, Vec<BucketImage>)| {
            Ok(Arc::new(Run::of(bits, buckets.into_iter().map(bucket).collect::<Result<_>>()?)))
        };
        let runs = image.runs.into_iter().map(run).collect::<Result<_>>()?;
        let keyed = Self::of_runs(image.columns, bound, runs);
        let table = rule.map_or(keyed.clone(), |rule| keyed.under_rule(rule, image.shown_columns));
        Ok(table.kept_up(image.marked_rows, derivation))
    }
}
