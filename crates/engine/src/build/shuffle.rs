//! Laying out rows that come in any order, in two passes that each stay in the cache.
//!
//! The first [sorts each morsel by bucket](super::scatter). The second gathers a bucket's stretch of every morsel,
//! and groups and sorts it. That goes a region of buckets and a column at a time, so that the table mostly grows
//! into memory that the morsels have just given up.

use std::ops::Range;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::ScalarBuffer;
use rayon::prelude::*;

use super::arrange::{Arrangement, SCRATCH_BYTES_PER_ROW, arrange};
use super::scatter::{Scattered, Scatterer};
use super::{bucket_bits, intake};
use crate::arrays::dictionary::unify;
use crate::arrays::gather::{Strands, join_slices, take, take_all};
use crate::arrays::sort::require_sortable;
use crate::arrays::text::Text;
use crate::layout::BoundLayout;
use crate::table::{Bucket, Run};
use crate::{Batch, Context, Progress, Result, Source, parallel};

/// With more buckets than this a morsel's stretches get too short to copy fast. Larger tables are laid
/// out in these buckets, and then cut finer.
pub const MAX_SCATTER_BITS: u32 = 10;

/// Smaller regions would cut a morsel into more arrays than their memory is worth.
const REGION_BUCKETS: usize = 64;

/// The parts that all morsels have of some consecutive buckets.
struct Region {
    /// By column, and then by morsel.
    columns: Vec<Vec<ArrayRef>>,
    hashes: Vec<ScalarBuffer<u32>>,
    starts: Vec<ScalarBuffer<u32>>,
}

pub fn shuffle(ctx: &Context, source: &dyn Source, layout: &BoundLayout) -> Result<Run> {
    let bits = bucket_bits(source.rows()).min(MAX_SCATTER_BITS);
    Run::partitioned(bits, shuffle_range(ctx, source, layout, 0, bits)?).cut_finer(ctx)
}

/// Lays out rows whose hashes agree in their top `shared` bits, in buckets that the next `bits` pick.
pub fn shuffle_range(
    ctx: &Context,
    source: &dyn Source,
    layout: &BoundLayout,
    shared: u32,
    bits: u32,
) -> Result<Vec<Bucket>> {
    let bits = bits.min(MAX_SCATTER_BITS);
    let regions = parallel::ranges(0..1 << bits, REGION_BUCKETS).collect();
    let scatterer = Scatterer::new(source.columns().len(), &layout.key, shared, bits, regions).keeping(source.rows());
    let claimed = |part: Scattered| intake::claimed(ctx, part.into_batch()).map(Scattered::from_batch);
    let scatter = |morsel: Batch| scatterer.scatter(morsel)?.into_iter().map(claimed).collect::<Result<Vec<_>>>();
    let mut morsels = intake::read(ctx, source, true, scatter)?;
    if morsels.is_empty() {
        morsels.push(scatter(intake::empty_batch(source.columns())?)?);
    }
    drop(scatterer);
    gather(ctx, morsels, layout, shared + bits)
}

/// The buckets of some morsels, of which there is at least one, each in its parts by region. The hashes in a bucket
/// agree in their top `bits`.
pub fn gather(ctx: &Context, morsels: Vec<Vec<Scattered>>, layout: &BoundLayout, bits: u32) -> Result<Vec<Bucket>> {
    let progress = ctx.progress("partitioning", morsels.iter().flatten().map(|part| part.hashes.len()).sum());
    let of_region = |region| gather_region(ctx, region, layout, bits, &progress);
    Ok(parallel::try_map_in_order(by_region(ctx, morsels)?, of_region)?.into_iter().flatten().collect())
}

/// Also gives each text column one form in all regions.
fn by_region(ctx: &Context, morsels: Vec<Vec<Scattered>>) -> Result<Vec<Region>> {
    let (count, width) = (morsels[0].len(), morsels[0][0].arrays.len());
    let empty = |_| Region { columns: vec![Vec::new(); width], hashes: Vec::new(), starts: Vec::new() };
    let (mut regions, mut columns) = (Vec::from_iter((0..count).map(empty)), vec![Vec::new(); width]);
    for (part, region) in morsels.into_iter().flatten().zip((0..count).cycle()) {
        columns.iter_mut().zip(part.arrays).for_each(|(column, array)| column.push(array));
        regions[region].hashes.push(part.hashes);
        regions[region].starts.push(part.starts);
    }
    for (column, mut arrays) in columns.into_iter().enumerate() {
        if Text::of(&arrays[0]).is_some() {
            unify(&mut arrays)?;
            ctx.budget().claim_all(&arrays)?;
        }
        for (array, region) in arrays.into_iter().zip((0..count).cycle()) {
            regions[region].columns[column].push(array);
        }
    }
    Ok(regions)
}

fn gather_region(
    ctx: &Context,
    Region { mut columns, hashes, starts }: Region,
    layout: &BoundLayout,
    bits: u32,
    progress: &Progress,
) -> Result<Vec<Bucket>> {
    let (width, buckets) = (columns.len(), starts[0].len() - 1);
    let stretches = |bucket: usize| -> Vec<Range<usize>> {
        starts.iter().map(|starts| starts[bucket] as usize..starts[bucket + 1] as usize).collect()
    };
    let mut strands = |column: usize| Strands::new(std::mem::take(&mut columns[column]));
    let advance = |rows: usize, columns: usize| progress.advance(rows * columns / width);

    let sort_columns = layout.columns();
    let sort_layout = layout.within(&sort_columns).expect("these are the layout's own columns");
    let sort_strands: Vec<Strands> = sort_columns.iter().copied().map(&mut strands).collect::<Result<_>>()?;
    let arrange_bucket = |bucket: usize| {
        ctx.check()?;
        let stretches = stretches(bucket);
        let rows = stretches.iter().map(Range::len).sum();
        require_sortable(rows)?;
        let _scratch = ctx.budget().reserve(rows * SCRATCH_BYTES_PER_ROW)?;
        let hashes: Vec<&[u32]> = hashes.iter().zip(&stretches).map(|(all, rows)| &all[rows.clone()]).collect();
        let arrays: Vec<ArrayRef> = sort_strands.iter().map(|column| column.join(&stretches)).collect::<Result<_>>()?;
        let Arrangement { rows: order, partitions, key } = arrange(&join_slices(&hashes), bits, &arrays, &sort_layout)?;
        let arrays = [key, take_all(&arrays[layout.key.len()..], &order)?].concat();
        let bucket = Bucket::new(Batch { rows, arrays }, partitions).keeping_keys(&sort_layout.key)?.claimed(ctx)?;
        ctx.budget().claim(&UInt32Array::new(order.clone(), None))?;
        advance(rows, sort_columns.len());
        Ok((bucket, order))
    };
    let (sorted, orders): (Vec<Bucket>, Vec<ScalarBuffer<u32>>) =
        (0..buckets).into_par_iter().with_max_len(8).map(arrange_bucket).collect::<Result<_>>()?;
    drop((sort_strands, hashes));

    let mut arrays = vec![Vec::with_capacity(width); sorted.len()];
    for column in 0..width {
        if let Some(done) = sort_columns.iter().position(|&other| other == column) {
            arrays.iter_mut().zip(&sorted).for_each(|(arrays, bucket)| arrays.push(bucket.arrays()[done].clone()));
            continue;
        }
        let strands = strands(column)?;
        arrays.par_iter_mut().zip(&orders).enumerate().with_max_len(8).try_for_each(|(bucket, (arrays, order))| {
            ctx.check()?;
            let array = take(&strands.join(&stretches(bucket))?, order)?;
            ctx.budget().claim(&array)?;
            arrays.push(array);
            advance(order.len(), 1);
            Result::<()>::Ok(())
        })?;
    }
    Ok(sorted.into_iter().zip(arrays).map(|(bucket, arrays)| bucket.with_arrays(arrays)).collect())
}
