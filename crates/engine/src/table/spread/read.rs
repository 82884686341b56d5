//! Reading a spread table's buckets, wherever they are.

use std::ops::{Range, RangeInclusive};

use serde::{Deserialize, Serialize};

use super::{Placement, Slot};
use crate::spread::{Answer, Delivery, Job, Key, Node, errand, errand_reply, garbled};
use crate::table::bucket::hashes_of;
use crate::table::merge::join;
use crate::table::{Bucket, Partitions, Table, bucket_of};
use crate::{Batch, CancelToken, Context, Result};

/// Some columns of some rows of a stored share.
#[derive(Serialize, Deserialize)]
pub struct Fetch {
    key: Key,
    columns: Vec<usize>,
    wanted: Wanted,
}

#[derive(Serialize, Deserialize)]
enum Wanted {
    Bucket(usize),
    /// Without their partitions.
    Rows(usize, Range<usize>),
    Hashes(RangeInclusive<u32>),
}

impl Fetch {
    fn read(&self, stored: &Table) -> Result<Bucket> {
        let scan = stored.scan(&self.columns);
        match &self.wanted {
            Wanted::Bucket(bucket) => scan.read(*bucket),
            Wanted::Rows(bucket, rows) => Ok(Bucket::new(scan.read_rows(*bucket, rows.clone())?, Partitions::none())),
            Wanted::Hashes(hashes) => scan.read_hashes(hashes.clone()),
        }
    }
}

impl Job for Fetch {
    const NAME: &'static str = "fetch";
    /// The number of rows.
    type Reply = usize;

    fn run(self, ctx: &Context, _: Delivery) -> Result<Answer<usize>> {
        let stored = ctx.host()?.stored(self.key)?;
        let bucket = ctx.install(|| self.read(&stored))?;
        Ok(Answer { reply: bucket.rows(), arrays: bucket.into_arrays(), kept: Vec::new() })
    }
}

impl Placement {
    pub fn read(&self, bucket: usize, columns: &[usize]) -> Result<Bucket> {
        let Slot(_, stored, rows) = self.map.buckets[bucket];
        let found = self.fetch(self.map.owner(bucket), columns, Wanted::Bucket(stored))?;
        if found.rows() == rows { Ok(found) } else { Err(garbled("a bucket has other rows than its table says")) }
    }

    pub fn read_rows(&self, bucket: usize, rows: Range<usize>, columns: &[usize]) -> Result<Batch> {
        Ok(self.fetch(self.map.owner(bucket), columns, Wanted::Rows(self.map.buckets[bucket].1, rows))?.batch)
    }

    /// Asks only the nodes that own these hashes.
    pub fn read_hashes(&self, hashes: RangeInclusive<u32>, columns: &[usize]) -> Result<Bucket> {
        let (bits, mut parts) = (self.map.bits, Vec::new());
        let (mut first, last) = (bucket_of(*hashes.start(), bits), bucket_of(*hashes.end(), bits));
        for slots in self.map.buckets[first..=last].chunk_by(|a, b| a.0 == b.0) {
            let (start, end) = (*hashes_of(first, bits).start(), *hashes_of(first + slots.len() - 1, bits).end());
            let own = start.max(*hashes.start())..=end.min(*hashes.end());
            parts.push(self.fetch(self.map.owner(first), columns, Wanted::Hashes(own))?);
            first += slots.len();
        }
        join(parts)
    }

    fn fetch(&self, owner: &Node, columns: &[usize], wanted: Wanted) -> Result<Bucket> {
        let request = Fetch { key: self.map.key, columns: columns.to_vec(), wanted };
        if let Some(host) = self.host.as_ref().filter(|host| host.node() == owner) {
            return request.read(&host.stored(self.map.key)?);
        }
        // A bucket takes a moment, and scans look for a cancel between buckets.
        let pending = self.network.send(owner, errand(&request, Vec::new())?, &CancelToken::default())?;
        let (rows, arrays) = errand_reply::<Fetch>(pending()?)?;
        Bucket::from_arrays(rows, arrays)
    }
}

#[derive(Serialize, Deserialize)]
pub struct CountPartitions;

impl Job for CountPartitions {
    const NAME: &'static str = "count partitions";
    type Reply = usize;

    fn run(self, ctx: &Context, delivery: Delivery) -> Result<Answer<usize>> {
        delivery.tables[0].share()?.partition_count(ctx).map(Answer::of)
    }
}

impl Table {
    /// The number of partitions in each of the [holdings](Self::holdings) of a spread table.
    pub fn partitions_by_owner(&self, ctx: &Context) -> Result<Vec<usize>> {
        if let Some(known) = self.holdings().into_iter().map(|holding| holding.partitions).collect() {
            return Ok(known);
        }
        Ok(self.run(ctx, &CountPartitions)?.replies.into_iter().map(|(count, _)| count).collect())
    }
}
