//! From a source's rows to buckets.
//!
//! - [`intake`] reads a source into batches in stored form.
//! - [`shuffle`] sends each row to its bucket by way of [`scatter`], and [`arrange`] groups and sorts inside one.
//! - [`adopt`] takes rows that are already laid out as they are, and [`inherit`] those that share a table's keys.
//! - [`spread`] does all that on workers.

mod adopt;
pub mod arrange;
mod inherit;
pub mod intake;
pub mod scatter;
pub mod shuffle;
pub mod spread;

use crate::column::value_type;
use crate::layout::BoundLayout;
use crate::source::Batches;
use crate::table::Run;
use crate::{ClaimedLayout, Context, Level, Result, Source};

/// The rows that one thread handles at a time, so that a column of them stays in its cache.
pub const MORSEL_ROWS: usize = 1 << 16;

/// The most rows in a bucket of average size.
const BUCKET_ROWS: usize = 1 << 16;

/// How many bits of the hash pick a bucket in a table of this size.
pub fn bucket_bits(rows: usize) -> u32 {
    rows.div_ceil(BUCKET_ROWS).next_power_of_two().ilog2()
}

/// Reads all of `source` and lays it out. Call on the context's threads.
pub fn lay_out(ctx: &Context, source: &dyn Source, layout: &BoundLayout) -> Result<Run> {
    if !source.is_resident() {
        ctx.budget().check_room(least_bytes(source, source.rows()))?;
    }
    if layout.key.is_empty() {
        let batches = intake::read_whole(ctx, source)?;
        return Ok(Run::unpartitioned(intake::coalesce(ctx, batches.into_iter().flat_map(intake::split).collect())?));
    }
    let Some(bits) = claimed_bits(source, layout) else { return shuffle::shuffle(ctx, source, layout) };
    let batches = intake::read_whole(ctx, source)?;
    let origin = source.claimed_layout().and_then(|claim| claim.origin);
    if let Some(run) = adopt::inherit_or_adopt(ctx, origin.as_ref(), &batches, layout, bits)? {
        return Ok(run);
    }
    note_disorder(ctx, source);
    shuffle::shuffle(ctx, &Batches::of(source.name(), source.columns().to_vec(), batches), layout)
}

fn note_disorder(ctx: &Context, source: &dyn Source) {
    let note = format!("The rows of {} are not in their saved order, so they are laid out afresh.", source.name());
    ctx.log(Level::Note, &note);
}

/// A lower bound on the size of so many of a source's rows in memory, by which a hopeless load is refused before it starts.
fn least_bytes(source: &dyn Source, rows: usize) -> usize {
    let width = |column: &crate::Column| value_type(&column.data_type).primitive_width().unwrap_or(0);
    source.columns().iter().map(width).sum::<usize>().saturating_mul(rows)
}

/// The bucket bits to adopt a source with, if it has rows and claims to be laid out as wanted.
fn claimed_bits(source: &dyn Source, wanted: &BoundLayout) -> Option<u32> {
    let claim = source.claimed_layout().filter(|claim| claim.bucket_bits != ClaimedLayout::IN_RUNS)?;
    let claimed = claim.layout.bind(source.columns()).ok()?;
    let rows = source.rows();
    let sensible = bucket_bits(rows).saturating_sub(1)..=rows.checked_ilog2()?;
    let bits = if sensible.contains(&claim.bucket_bits) { claim.bucket_bits } else { bucket_bits(rows) };
    (claimed.key == wanted.key && claimed.order.starts_with(&wanted.order)).then_some(bits)
}
