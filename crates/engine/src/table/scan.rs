//! Reading a table bucket by bucket, with its appended rows merged in and its hidden rows left out.

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::bucket::hashes_of;
use super::merge::{join, merge};
use super::{Bucket, Table};
use crate::spread::{BY_VALUE_BYTES, Cargo, Delivery, Description, Node, Recipe};
use crate::{Batch, ClaimedLayout, Column, Context, Result, Source};

/// Some columns of a table, in numbered buckets that can be read in parallel.
#[derive(Clone, Debug)]
pub struct Scan {
    table: Table,
    columns: Vec<usize>,
}

impl Scan {
    pub(super) fn new(table: Table, columns: Vec<usize>) -> Self {
        Self { table, columns }
    }

    /// The number of buckets, some of which may be empty. Their order is the order of the rows.
    pub fn buckets(&self) -> usize {
        self.table
            .placement()
            .map_or_else(|| self.table.0.runs[0].buckets.len(), |placement| placement.map.buckets.len())
    }

    /// The number of rows in a bucket.
    pub fn bucket_rows(&self, bucket: usize) -> usize {
        if let Some(placement) = self.table.placement() {
            return placement.map.buckets[bucket].2;
        }
        let runs = &self.table.0.runs;
        let appended = runs[1..].iter().flat_map(|run| run.find(hashes_of(bucket, runs[0].bits)));
        let appended = appended.map(|(bucket, partitions)| bucket.shown_among(bucket.partitions.rows_of(&partitions)));
        runs[0].buckets[bucket].shown_rows() + appended.sum::<usize>()
    }

    /// One bucket. Nothing is copied unless rows were appended to it or are hidden, or it is on another node.
    /// Call on the context's threads.
    pub fn read(&self, bucket: usize) -> Result<Bucket> {
        if let Some(placement) = self.table.placement() {
            return placement.read(bucket, &self.columns);
        }
        match &self.table.0.runs[..] {
            [only] => only.buckets[bucket].project(&self.columns).gathered(),
            runs => self.read_hashes(hashes_of(bucket, runs[0].bits)),
        }
    }

    /// Some rows of one bucket. No others come from another node.
    pub fn read_rows(&self, bucket: usize, rows: Range<usize>) -> Result<Batch> {
        match self.table.placement() {
            Some(placement) => placement.read_rows(bucket, rows, &self.columns),
            None => Ok(self.read(bucket)?.batch.slice(rows)),
        }
    }

    /// One of `2^bits` buckets of a partitioned table. Tables with keys alike line up at any number of bits.
    pub fn read_aligned(&self, bucket: usize, bits: u32) -> Result<Bucket> {
        if bits == self.table.bucket_bits() { self.read(bucket) } else { self.read_hashes(hashes_of(bucket, bits)) }
    }

    /// What `work` makes of each bucket, in parallel and in order.
    pub fn map<T: Send>(&self, ctx: &Context, work: impl Fn(Bucket) -> Result<T> + Sync) -> Result<Vec<T>> {
        let task = |bucket: usize| {
            ctx.check()?;
            work(self.read(bucket)?)
        };
        ctx.install(|| (0..self.buckets()).into_par_iter().with_max_len(4).map(task).collect())
    }

    /// The partitions of a partitioned table that have these hashes.
    pub(super) fn read_hashes(&self, hashes: RangeInclusive<u32>) -> Result<Bucket> {
        if let Some(placement) = self.table.placement() {
            return placement.read_hashes(hashes, &self.columns);
        }
        let runs = &self.table.0.runs;
        let needed = self.with_layout_columns();
        let mut parts = Vec::new();
        for run in runs {
            let found = run.find(hashes.clone()).filter(|(_, partitions)| !partitions.is_empty());
            let found = found.map(|(bucket, partitions)| bucket.project(&needed).slice(partitions).gathered());
            let mut found = found.collect::<Result<Vec<_>>>()?;
            found.retain(|bucket| bucket.rows() > 0);
            parts.push(found);
        }
        let mut parts: Vec<Bucket> =
            parts.into_iter().filter(|part| !part.is_empty()).map(join).collect::<Result<_>>()?;
        let Some(mut merged) = parts.pop() else {
            return runs[0].buckets[0].project(&self.columns).slice(0..0).gathered();
        };

        // From the newest run, which is the smallest, so that the main run's rows are copied once.
        let layout = self.table.bound_layout().within(&needed).expect("the layout's columns are needed");
        while let Some(older) = parts.pop() {
            let columns = if parts.is_empty() { self.columns.len() } else { needed.len() };
            merged = merge(&older, &merged, &layout, columns)?;
        }
        merged.batch.arrays.truncate(self.columns.len());
        Ok(merged)
    }

    /// The scan's columns, then those of the layout that are not among them.
    fn with_layout_columns(&self) -> Vec<usize> {
        let extra = self.table.bound_layout().columns().into_iter().filter(|column| !self.columns.contains(column));
        self.columns.iter().copied().chain(extra).collect()
    }
}

/// A table as the input of another.
pub(super) struct TableSource {
    pub name: String,
    pub table: Table,
}

impl Source for TableSource {
    fn name(&self) -> &str {
        &self.name
    }

    fn columns(&self) -> &[Column] {
        self.table.columns()
    }

    fn pieces(&self) -> usize {
        self.table.scan(&[]).buckets()
    }

    fn piece_rows(&self, piece: usize) -> usize {
        self.table.scan(&[]).bucket_rows(piece)
    }

    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        let layout = self.table.layout();
        layout.is_partitioned().then(|| ClaimedLayout {
            layout: layout.clone(),
            bucket_bits: self.table.bucket_bits(),
            origin: Some(self.table.clone()),
        })
    }

    fn claimed_rule(&self) -> Option<String> {
        self.table.rule().map(|rule| rule.describe())
    }

    fn is_resident(&self) -> bool {
        true
    }

    fn is_stored(&self, _: usize) -> bool {
        true
    }

    fn describe(&self) -> Option<Description> {
        let can_go = self.table.is_spread() || self.table.bytes() <= BY_VALUE_BYTES;
        Description::new(&TableRecipe(self.name.clone()), Cargo::table(&self.table)).filter(|_| can_go)
    }

    fn home(&self, piece: usize) -> Option<Node> {
        self.table.owner(piece)
    }

    fn as_table(&self) -> Option<&Table> {
        Some(&self.table)
    }

    fn read(
        &self,
        _: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let scan = self.table.scan(columns);
        emit(if self.table.is_spread() {
            scan.read_rows(piece, 0..scan.bucket_rows(piece))?
        } else {
            scan.read(piece)?.batch
        })
    }
}

/// The source's name.
#[derive(Serialize, Deserialize)]
pub(super) struct TableRecipe(String);

impl Recipe for TableRecipe {
    const NAME: &'static str = "table";

    fn open(self, _: &Context, delivery: Delivery) -> Result<Arc<dyn Source>> {
        Ok(delivery.tables[0].source(self.0))
    }
}
