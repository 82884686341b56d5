//! One output's lanes, and the batches that are made of them.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder};
use cranelift_codegen::entity::EntityRef;
use maser_engine::Batch;

use super::assembly::{Assembly, LaneValues};
use super::cursor::Cursor;
use super::machine::Executable;
use super::shape::Shape;
use super::written::Written;
use crate::Result;
use crate::frame::{Frame, Lane, OutputColumn, OutputPlan, reading, writing};
use crate::ir::OutputId;

/// The rows of a batch where no window suggests another size, and the most values in its lanes.
const BATCH_ROWS: usize = 1 << 16;
const BATCH_VALUES: usize = 1 << 23;

/// Past so much text a batch is ended early, so that the budget gets to see it.
const BATCH_TEXT_BYTES: usize = 32 << 20;

pub struct Writer<'a> {
    executable: &'a Executable<'a>,
    shape: &'a Shape,
    plan: &'a OutputPlan,
    base: usize,
    /// Empty vectors, into whose spare capacity the compiled code writes.
    lanes: Vec<LaneValues>,
    /// The row of the window that was current when the lanes got their first.
    first_row: usize,
    texts: Vec<StringViewBuilder>,
    text_bytes: usize,
    written: Vec<Written>,
}

impl<'a> Writer<'a> {
    pub fn new(executable: &'a Executable<'a>, output: OutputId) -> Self {
        let ((base, plan), shape) = (&executable.layout.outputs[output], &executable.shapes[output.index()]);
        let texts = plan.texts.iter().map(|_| StringViewBuilder::new()).collect();
        Self {
            executable,
            shape,
            plan,
            base: *base,
            lanes: Vec::new(),
            first_row: 0,
            texts,
            text_bytes: 0,
            written: Vec::new(),
        }
    }

    pub fn finish(self) -> Vec<Written> {
        self.written
    }

    /// Gives the compiled code empty lanes: at first for a window's rows, so that one batch can share its columns.
    pub fn make_room(&mut self, frame: &Frame<'_>, cursors: &[Cursor<'_>]) -> Result<()> {
        let usual = BATCH_ROWS.min(BATCH_VALUES / (self.shape.columns.len() + 1)).max(16);
        let window = cursors.iter().filter_map(|cursor| cursor.current.as_ref()).map(|window| window.batch.rows).max();
        let capacity = window.filter(|_| frame.word(self.base + writing::CAPACITY) == 0).unwrap_or(usual);
        self.flush(frame, cursors)?;
        let first_reader = self.executable.layout.readers.values().next();
        self.first_row = first_reader.map_or(0, |base| frame.word(base + reading::ROW) as usize);
        drop(self.executable.ctx.budget().reserve(8 * capacity * self.plan.lanes.len())?);
        for (word, lane) in (self.base + writing::LANES..).zip(&self.plan.lanes) {
            self.lanes.push(match lane {
                Lane::Number(_) | Lane::Remainder(_) => LaneValues::Numbers(lane_at(frame, word, capacity)),
                Lane::Code(_) => LaneValues::Codes(lane_at(frame, word, capacity)),
                Lane::Row(_) => LaneValues::Rows(lane_at(frame, word, capacity)),
            });
        }
        frame.set_word(self.base + writing::CAPACITY, capacity as u64);
        Ok(())
    }

    /// Starts the lanes with some rows of the window. `bits` gives the values of each lane but that of row numbers.
    pub fn fill<I: Iterator<Item = u64>>(&mut self, frame: &Frame<'_>, rows: &[u32], bits: impl Fn(usize) -> I) {
        let mut number = 0;
        for lane in &mut self.lanes {
            match lane {
                LaneValues::Numbers(values) => fill_room(values, bits(number).map(f64::from_bits)),
                LaneValues::Codes(values) => fill_room(values, bits(number).map(|code| code as u16)),
                LaneValues::Rows(values) => fill_room(values, rows.iter().copied()),
            }
            number += usize::from(!matches!(lane, LaneValues::Rows(_)));
        }
        frame.set_word(self.base + writing::ROWS, rows.len() as u64);
    }

    /// Copies out the text of the row that was just written. Blank is stored as null.
    pub fn write_texts(&mut self, frame: &Frame<'_>, cursors: &[Cursor<'_>]) -> Result<()> {
        for (builder, cell) in self.texts.iter_mut().zip(&self.shape.text_cells) {
            // SAFETY: the text is copied before anything else happens.
            let (text, _) = unsafe { frame.text(*cell) };
            builder.append_option(Some(text).filter(|text| !text.is_empty()));
            self.text_bytes += text.len();
        }
        if self.text_bytes > BATCH_TEXT_BYTES { self.flush(frame, cursors) } else { Ok(()) }
    }

    /// Makes a batch of what the lanes hold, and leaves the compiled code with no room.
    pub fn flush(&mut self, frame: &Frame<'_>, cursors: &[Cursor<'_>]) -> Result<()> {
        let rows = frame.word(self.base + writing::ROWS) as usize;
        [writing::ROWS, writing::CAPACITY].into_iter().for_each(|word| frame.set_word(self.base + word, 0));
        let mut lanes = std::mem::take(&mut self.lanes);
        if rows == 0 {
            return Ok(());
        }
        for lane in &mut lanes {
            // SAFETY: the compiled code stores a value in every lane for each row that it counts, up to the capacity.
            unsafe {
                match lane {
                    LaneValues::Numbers(values) => settle(values, rows),
                    LaneValues::Codes(values) => settle(values, rows),
                    LaneValues::Rows(values) => values.set_len(rows),
                }
            }
        }
        self.text_bytes = 0;
        let texts: Vec<ArrayRef> =
            self.texts.iter_mut().map(|builder| Arc::new(builder.finish()) as ArrayRef).collect();
        let windows: Vec<_> = cursors.iter().map(|cursor| cursor.current.as_ref()).collect();
        let (ctx, shape, plan, first_row) = (self.executable.ctx, self.shape, self.plan, self.first_row);
        let written = ctx.install(|| {
            let mut assembly = Assembly::new(lanes, plan, &windows);
            let arrays =
                shape.columns.iter().zip(&plan.columns).enumerate().map(|(position, (column, from))| match from {
                    OutputColumn::Text(text) => Ok(shape.text_intakes[*text]
                        .store(Batch { rows, arrays: vec![texts[*text].clone()] })?
                        .arrays
                        .remove(0)),
                    OutputColumn::Shared(column) => {
                        let array = &windows[0].expect("a row was read").batch.arrays[*column];
                        Ok(if rows == array.len() { array.clone() } else { array.slice(first_row, rows) })
                    }
                    _ => assembly.column(position, column, from),
                });
            let batch = Batch { rows, arrays: arrays.collect::<Result<_>>()? };
            Result::<_>::Ok(Written::new(ctx, batch, assembly.remainders, shape.overflow.as_ref())?)
        })?;
        self.written.push(written);
        Ok(())
    }
}

fn lane_at<T>(frame: &Frame<'_>, word: usize, capacity: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(capacity);
    frame.set_address(word, values.as_mut_ptr());
    values
}

/// Writes to a lane as the compiled code does.
fn fill_room<T>(lane: &mut Vec<T>, values: impl Iterator<Item = T>) {
    lane.spare_capacity_mut().iter_mut().zip(values).for_each(|(room, value)| _ = room.write(value));
}

/// Takes the first `rows` values as written, and gives back the rest of the room if that is much.
///
/// # Safety
/// They must have been written.
unsafe fn settle<T: Copy>(values: &mut Vec<T>, rows: usize) {
    // SAFETY: as the caller vouches.
    unsafe { values.set_len(rows) };
    if rows < values.capacity() / 8 * 7 {
        *values = values.clone();
    }
}
