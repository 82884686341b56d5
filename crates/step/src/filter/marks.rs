//! The rows that pass a condition, as bits.

use std::sync::Arc;

use arrow::array::{AsArray, BooleanBufferBuilder};
use arrow::buffer::{BooleanBuffer, ScalarBuffer};
use arrow::datatypes::Float64Type;
use maser_engine::{Context, Source, Subset, same_name};
use maser_syntax::tree::expression::{Expression, Term};
use maser_syntax::tree::step::Step;
use rayon::prelude::*;

use super::workers::test_on_workers;
use super::{OneTable, compare_digits, is_stateless, numbering_step};
use crate::bind::{Dialect, bind};
use crate::notes::Notes;
use crate::run::{Bound, COMPILER_STACK};
use crate::{Result, Settings};

/// The step runs on about this many rows at a time, after which a bit for each is all that is kept.
const WAVE_ROWS: usize = 1 << 22;

/// For each piece of `source`, a bit for each row, which is set if `condition` holds. Only its own columns are read.
pub fn passing_bits(
    ctx: &Context,
    source: Arc<dyn Source>,
    condition: &Expression,
    settings: &Settings,
) -> Result<Vec<BooleanBuffer>> {
    stacker::grow(COMPILER_STACK, || {
        let mut condition = condition.clone();
        let source = compare_digits(source, [&mut condition]);
        let (step, is_stateless) = (numbering_step(&condition), is_stateless(&condition));
        let mut host = OneTable(ctx, Arc::clone(&source));
        let program = bind(Some(ctx), &step, Dialect::Where, settings, &mut host)?;
        let remote = if is_stateless { test_on_workers(ctx, &*source, &step, settings)? } else { None };
        let (bits, notes) = remote.map_or_else(|| test_in_waves(ctx, source, &step, settings, is_stateless), Ok)?;
        notes.log(&program, &mut host);
        Ok(bits)
    })
}

/// The bits of each piece, and the notes of all. Call with [`COMPILER_STACK`].
pub(super) fn test_in_waves(
    ctx: &Context,
    source: Arc<dyn Source>,
    step: &Step,
    settings: &Settings,
    is_stateless: bool,
) -> Result<(Vec<BooleanBuffer>, Notes)> {
    let wave_rows = if is_stateless { WAVE_ROWS } else { usize::MAX };
    let (mut bits, mut notes, quiet) = (Vec::with_capacity(source.pieces()), Notes::default(), ctx.quiet());
    // A source with no pieces has a wave too, in which a faulty condition is found.
    loop {
        let (mut pieces, mut starts) = (Vec::new(), vec![0]);
        for piece in bits.len()..source.pieces() {
            if starts[pieces.len()] >= wave_rows {
                break;
            }
            starts.push(starts[pieces.len()] + source.piece_rows(piece));
            pieces.push(piece);
        }
        let mut host = OneTable(&quiet, Arc::new(Subset::of_pieces(Arc::clone(&source), &pieces)));
        let program = &bind(Some(ctx), step, Dialect::Where, settings, &mut host)?;
        let (mut outputs, noted) = Bound { ctx, step, dialect: Dialect::Where, settings, program }.run(&mut host)?;
        notes.merge(noted);
        let (kept, mut numbers) = (outputs.remove(0), Vec::new());
        for piece in 0..kept.pieces() {
            kept.read(ctx, piece, &[0], &mut |batch| {
                numbers
                    .extend((batch.rows > 0).then(|| batch.arrays[0].as_primitive::<Float64Type>().values().clone()));
                Ok(())
            })?;
        }
        ctx.install(|| bits.par_extend(starts.par_windows(2).map(|ends| bits_of(&numbers, ends[0], ends[1]))));
        if bits.len() == source.pieces() {
            return Ok((bits, notes));
        }
    }
}

/// A bit for each row from `start` to `end`, given ascending lists of the rows that pass, counted from 1.
fn bits_of(numbers: &[ScalarBuffer<f64>], start: usize, end: usize) -> BooleanBuffer {
    let mut bits = BooleanBufferBuilder::new(end - start);
    bits.advance(end - start);
    let bytes = bits.as_slice_mut();
    let first = numbers.partition_point(|list| list[list.len() - 1] <= start as f64);
    for list in numbers[first..].iter().take_while(|list| list[0] <= end as f64) {
        let [from, to] = [start, end].map(|row| list.partition_point(|&number| number <= row as f64));
        for row in list[from..to].iter().map(|&number| number as i64 as usize - 1 - start) {
            bytes[row / 8] |= 1 << (row % 8);
        }
    }
    bits.finish()
}

/// Whether a condition names this variable.
pub fn mentions(condition: &Expression, variable: &str) -> bool {
    let mut pending = vec![condition];
    while let Some(part) = pending.pop() {
        if matches!(&part.value, Term::Variable(name) if same_name(name, variable)) {
            return true;
        }
        pending.extend(part.value.operands());
    }
    false
}
