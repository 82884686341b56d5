//! A range of a table's rows, in its own order or in another.

mod spread;

use std::ops::Range;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use rayon::prelude::*;

pub(crate) use self::spread::register;
use crate::arrays::changes::run_starts;
use crate::arrays::gather::{concat, take, take_all};
use crate::arrays::ordinals::Ordinals;
use crate::arrays::sort::{lowest_rows, require_sortable, sorted_rows};
use crate::arrays::text::Text;
use crate::build::arrange::SCRATCH_BYTES_PER_ROW;
use crate::build::intake;
use crate::column::require_distinct_names;
use crate::layout::{BoundLayout, BoundSortKey, bind_order};
use crate::table::Run;
use crate::{Batch, Column, Context, Result, SortKey, Table, parallel};

/// Runs of equal rows are sorted in place of the rows if they are at least this long on average.
const SHORTEST_RUN: usize = 3;

/// The given columns and rows of a table, unpartitioned, after a stable sort by `order` if that is not empty.
///
/// The range is clamped to the table, so that `0..usize::MAX` sorts all of it. Many rows of a spread table stay on
/// the workers.
pub fn fetch(ctx: &Context, table: &Table, columns: &[usize], order: &[SortKey], rows: Range<usize>) -> Result<Table> {
    let descriptors: Vec<Column> = columns.iter().map(|&column| table.columns()[column].clone()).collect();
    require_distinct_names(&descriptors, "the result")?;
    let order = bind_order(order, table.columns())?;
    let rows = rows.start..rows.end.min(table.rows());
    if table.is_spread()
        && ctx.coordinates()
        && let Some(fetched) = spread::fetch(ctx, table, columns, &order, rows.clone())?
    {
        return Ok(fetched);
    }
    let batches = ctx.install(|| {
        let batches = match (rows.is_empty(), order.is_empty()) {
            (true, _) => Vec::new(),
            (false, true) => in_table_order(ctx, table, columns, rows)?,
            (false, false) => in_order(ctx, table, 0..table.scan(&[]).buckets(), columns, &order, rows)?,
        };
        intake::coalesce(ctx, batches.into_iter().flat_map(intake::split).collect())
    })?;
    Ok(Table::of_runs(descriptors, BoundLayout::default(), vec![Arc::new(Run::unpartitioned(batches))]))
}

/// The buckets that have some of these rows, each with its own numbers for them.
fn locate(table: &Table, rows: &Range<usize>) -> Vec<(usize, Range<usize>)> {
    let scan = table.scan(&[]);
    let (mut wanted, mut start) = (Vec::new(), 0);
    for bucket in 0..scan.buckets() {
        let end = start + scan.bucket_rows(bucket);
        if rows.start.max(start) < rows.end.min(end) {
            wanted.push((bucket, rows.start.max(start) - start..rows.end.min(end) - start));
        }
        start = end;
    }
    wanted
}

fn in_table_order(ctx: &Context, table: &Table, columns: &[usize], rows: Range<usize>) -> Result<Vec<Batch>> {
    let scan = table.scan(columns);
    let read = |(bucket, rows): (usize, Range<usize>)| {
        ctx.check()?;
        intake::claimed(ctx, scan.read_rows(bucket, rows)?)
    };
    locate(table, &rows).into_par_iter().map(read).collect()
}

/// A range of the sorted rows of some buckets, which is not empty and lies within those.
fn in_order(
    ctx: &Context,
    table: &Table,
    buckets: Range<usize>,
    columns: &[usize],
    order: &[BoundSortKey],
    rows: Range<usize>,
) -> Result<Vec<Batch>> {
    let order = without_implied(order, table.bound_layout());
    let scanned: Vec<usize> = columns.iter().copied().chain(order.iter().map(|sort| sort.column)).collect();
    let descending: Vec<bool> = order.iter().map(|sort| sort.descending).collect();

    // No row past a bucket's own first `rows.end` can be among the table's.
    let scan = table.scan(&scanned);
    let candidates = parallel::try_map_in_order(buckets.collect(), |bucket| {
        ctx.check()?;
        let bucket = scan.read(bucket)?;
        if bucket.rows() <= 2 * rows.end {
            return intake::claimed(ctx, bucket.batch);
        }
        require_sortable(bucket.rows())?;
        let lowest = lowest_rows(&Ordinals::of_sort(&bucket.arrays()[columns.len()..], &descending)?, rows.end);
        intake::claimed(ctx, Batch { rows: rows.end, arrays: take_all(bucket.arrays(), &lowest.into())? })
    })?;
    require_sortable(candidates.iter().map(|batch| batch.rows).sum())?;
    let mut by_column = vec![Vec::new(); scanned.len()];
    for batch in candidates {
        by_column.iter_mut().zip(batch.arrays).for_each(|(column, array)| column.push(array));
    }
    let sort_columns = by_column.split_off(columns.len());
    ctx.budget().check_room(by_column.iter().map(|arrays| least_width(&arrays[0]) * rows.len()).sum())?;

    let sorted = ScalarBuffer::from(sort(ctx, sort_columns, &descending)?);
    let _sorted = ctx.budget().reserve(sorted.inner().len())?;
    gather(ctx, by_column, &sorted.slice(rows.start, rows.len()))
}

/// The order without the columns after a partition key that only repeat how each partition is ordered anyway.
fn without_implied<'a>(order: &'a [BoundSortKey], layout: &BoundLayout) -> &'a [BoundSortKey] {
    let Some((first, rest)) = order.split_at_checked(layout.key.len()) else { return order };
    let is_key = !first.is_empty() && layout.key.iter().all(|&column| first.iter().any(|sort| sort.column == column));
    if is_key && layout.order.starts_with(rest) { first } else { order }
}

/// The numbers of the rows in sorted order. Where equal rows lie together, only the first of each run is sorted.
fn sort(ctx: &Context, columns: Vec<Vec<ArrayRef>>, descending: &[bool]) -> Result<Vec<u32>> {
    let arrays: Vec<ArrayRef> = columns.into_iter().map(|column| joined(ctx, column)).collect::<Result<_>>()?;
    let rows = arrays[0].len();
    let search = ctx.budget().reserve(rows * size_of::<u64>())?;
    let starts = Some(run_starts(&arrays)?).filter(|starts| starts.len() * SHORTEST_RUN <= rows);
    drop(search);
    let Some(starts) = starts.map(ScalarBuffer::from) else {
        let _scratch = ctx.budget().reserve(rows * SCRATCH_BYTES_PER_ROW)?;
        let ordinals = Ordinals::of_sort(&arrays, descending)?;
        drop(arrays);
        ctx.check()?;
        return Ok(sorted_rows(&ordinals));
    };
    let _scratch = ctx.budget().reserve(starts.len() * SCRATCH_BYTES_PER_ROW + rows * size_of::<u32>())?;
    let firsts = take_all(&arrays, &starts.slice(0, starts.len() - 1))?;
    drop(arrays);
    let runs = sorted_rows(&Ordinals::of_sort(&firsts, descending)?);
    let mut sorted = Vec::with_capacity(rows);
    parallel::map(&runs, |run| starts[run as usize]..starts[run as usize + 1])
        .into_iter()
        .for_each(|run| sorted.extend(run));
    Ok(sorted)
}

/// The given rows of the columns. One column at a time is joined, so the peak is the result plus one column.
fn gather(ctx: &Context, columns: Vec<Vec<ArrayRef>>, rows: &ScalarBuffer<u32>) -> Result<Vec<Batch>> {
    let mut batches = intake::split(Batch { rows: rows.len(), arrays: Vec::new() });
    let morsel_rows = batches[0].rows;
    for column in columns {
        let whole = joined(ctx, column)?;
        batches.par_iter_mut().enumerate().try_for_each(|(morsel, batch)| {
            ctx.check()?;
            let taken = take(&whole, &rows.slice(morsel * morsel_rows, batch.rows))?;
            ctx.budget().claim(&taken).map(|()| batch.arrays.push(taken))
        })?;
    }
    Ok(batches)
}

/// A column's arrays as one, if the budget has room for the copy.
fn joined(ctx: &Context, arrays: Vec<ArrayRef>) -> Result<ArrayRef> {
    ctx.check()?;
    if arrays.len() > 1 {
        ctx.budget().check_room(arrays.iter().map(|array| least_width(array) * array.len()).sum())?;
    }
    let whole = concat(arrays)?;
    ctx.budget().claim(&whole).map(|()| whole)
}

/// The bytes that a row of a stored array takes at least.
fn least_width(array: &ArrayRef) -> usize {
    match Text::of(array) {
        Some(Text::Dictionary { .. }) => size_of::<u16>(),
        Some(Text::Views(_)) => size_of::<u128>(),
        None => array.data_type().primitive_width().unwrap_or(0),
    }
}
