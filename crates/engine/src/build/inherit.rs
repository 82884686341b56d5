//! Taking over a table's partitions for rows that still have its very key arrays, which need no check.

use std::sync::Arc;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::ScalarBuffer;

use crate::layout::BoundLayout;
use crate::table::{Bucket, Partitions, Run};
use crate::{Batch, Context, Result, Table};

/// The `batches` in the partitions of `origin`, if their key and order are that table's arrays.
pub fn with_all_rows(origin: &Table, batches: &[Batch], layout: &BoundLayout) -> Option<Run> {
    let theirs = origin.bound_layout();
    let same_directions = layout.order.iter().zip(&theirs.order).all(|(a, b)| a.descending == b.descending);
    if layout.key.len() != theirs.key.len() || layout.order.len() > theirs.order.len() || !same_directions {
        return None;
    }
    let pairs: Vec<(usize, usize)> = layout.columns().into_iter().zip(theirs.columns()).collect();
    bucket_by_bucket(origin, batches, |bucket, batch| {
        let is_shared = |&(ours, theirs): &(usize, usize)| are_one(&batch.arrays[ours], &bucket.arrays()[theirs]);
        pairs.iter().all(is_shared).then(|| bucket.with_arrays(batch.arrays.clone()))
    })
}

/// The `batches` as one row for each partition of `origin`, if their key is what that table keeps of its own.
pub fn with_a_row_each(ctx: &Context, origin: &Table, batches: &[Batch], layout: &BoundLayout) -> Result<Option<Run>> {
    let (key, their_key) = (&layout.key, &origin.bound_layout().key);
    let mut counting = ScalarBuffer::<u32>::from(Vec::new());
    let run = bucket_by_bucket(origin, batches, |bucket, batch| {
        let is_kept = |(&ours, &theirs): (&usize, &usize)| {
            bucket.kept_key(&bucket.arrays()[theirs]).is_some_and(|kept| are_one(&batch.arrays[ours], kept))
        };
        (key.len() == their_key.len() && key.iter().zip(their_key).all(is_kept)).then(|| {
            // All buckets have their starts in one array.
            if counting.is_empty() {
                counting = (0..=batches.iter().map(|batch| batch.rows as u32).max().unwrap_or(0)).collect();
            }
            let partitions = Partitions { starts: counting.slice(0, batch.rows + 1), hashes: bucket.hashes().clone() };
            Bucket::new(batch.clone(), partitions)
        })
    });
    ctx.budget().claim(&UInt32Array::new(counting, None)).map(|()| run)
}

/// What `inherit` makes of each bucket of `origin` that has rows and the next of the `batches`.
fn bucket_by_bucket(
    origin: &Table,
    batches: &[Batch],
    mut inherit: impl FnMut(&Bucket, &Batch) -> Option<Bucket>,
) -> Option<Run> {
    let (run, model, mut batches) = (origin.settled_run()?, batches.first()?, batches.iter());
    let of_bucket = |bucket: &Bucket| match bucket.rows() {
        0 => Some(bucket.with_arrays(model.slice(0..0).arrays)),
        _ => inherit(bucket, batches.next()?),
    };
    let buckets = run.buckets.iter().map(of_bucket).collect::<Option<_>>()?;
    batches.next().is_none().then(|| Run::partitioned(run.bits, buckets))
}

fn are_one(a: &ArrayRef, b: &ArrayRef) -> bool {
    Arc::ptr_eq(a, b) || a.to_data().ptr_eq(&b.to_data())
}
