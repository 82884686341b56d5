//! One output's lanes, and the batches that are made of them.

use std::sync::Arc;

use arrow::array::{ArrayRef, StringViewBuilder};
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow::datatypes::DataType;
use cranelift_codegen::entity::EntityRef;
use maser_engine::kernels::{Intake, doubles, from_codes, take};
use maser_engine::{Batch, Column, Overflow};

use super::cursor::Cursor;
use super::machine::Executable;
use super::written::Written;
use crate::Result;
use crate::analysis::Schedule;
use crate::frame::{Carrier, Frame, FrameLayout, Lane, OutputColumn, OutputPlan, reading, writing};
use crate::ir::{INFORMAT, Length, OutputId, Program, Type, VariableId};
use crate::read::{NO_ROW, column_of, is_identity, pick};

/// The rows of a batch where no window suggests another size, and the most values in its lanes.
const BATCH_ROWS: usize = 1 << 16;
const BATCH_VALUES: usize = 1 << 23;

/// Past so much text a batch is ended early, so that the budget gets to see it.
const BATCH_TEXT_BYTES: usize = 32 << 20;

/// The columns of an output's batches.
pub struct Shape {
    /// The output's own, then `sorted_by` BY columns.
    pub columns: Vec<Column>,
    /// How many BY variables the rows must be sorted by at the end, since they were written in hash order.
    pub sorted_by: usize,
    /// Where its rows go once so many bytes of memory are in use, if they are bound for a file or for workers.
    pub overflow: Option<(Arc<dyn Overflow>, usize)>,
    /// For each text variable that is copied out, its cell and what stores its batches.
    text_cells: Vec<usize>,
    text_intakes: Vec<Intake>,
}

impl Shape {
    /// That of each output.
    pub fn all(program: &Program, layout: &FrameLayout, schedule: &Schedule) -> Vec<Self> {
        program.outputs.keys().map(|output| Self::new(program, layout, output, schedule)).collect()
    }

    fn new(program: &Program, layout: &FrameLayout, output: OutputId, schedule: &Schedule) -> Self {
        let text_cells: Vec<usize> =
            layout.outputs[output].1.texts.iter().map(|variable| layout.slots[variable].word).collect();
        let text_intakes = text_cells.iter().map(|_| Intake::new(&[Column::new("", DataType::Utf8)])).collect();
        let output = &program.outputs[output];
        let keys = program
            .readers
            .values()
            .take(1)
            .flat_map(|reader| &reader.by)
            .flat_map(|by| &by.keys)
            .map(|key| key.variable);
        let keys: Vec<VariableId> =
            keys.take(if let Schedule::ByPartitions(key) = schedule { *key } else { 0 }).collect();
        // Where each partition of the output comes from one group, the order of the groups cannot show.
        let is_hidden = keys.iter().all(|key| output.key.contains(key) && program.variables[*key].is_carried());
        let sorting = keys
            .iter()
            .filter(|_| !is_hidden)
            .map(|&key| Column { name: format!("\0{}", key.index()), ..column_of(program, key).1.clone() });
        let columns: Vec<Column> =
            output.columns.iter().map(|(id, name)| describe(program, *id, name)).chain(sorting).collect();
        Self { sorted_by: columns.len() - output.columns.len(), overflow: None, text_cells, text_intakes, columns }
    }
}

/// The column that a variable is written as. An assigned number is a double until all its values are known.
pub fn describe(program: &Program, id: VariableId, name: &str) -> Column {
    let variable = &program.variables[id];
    let mut column = match &variable.column {
        Some((_, column)) if variable.is_carried() => column.clone(),
        _ => Column::new(name, if variable.is_text() { DataType::Utf8 } else { DataType::Float64 }),
    };
    column.name = name.to_owned();
    column.metadata.extend(variable.informat.clone().map(|informat| (INFORMAT.to_owned(), informat)));
    if let Some(Type::Text(length)) = variable.ty.filter(|_| !variable.has_free_column()) {
        column.length = if let Length::Fixed(bytes) = length { Some(bytes) } else { None };
    }
    [column.format, column.label] =
        [&variable.format, &variable.label].map(|given| given.clone().filter(|given| !given.is_empty()));
    column
}

enum LaneValues {
    Numbers(Vec<f64>),
    Codes(Vec<u16>),
    Rows(Vec<u32>),
}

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
        let windows: Vec<Option<&Batch>> =
            cursors.iter().map(|cursor| cursor.current.as_ref().map(|window| &window.batch)).collect();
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
                        let array = &windows[0].expect("a row was read").arrays[*column];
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

/// Makes columns from filled lanes.
struct Assembly<'a> {
    lanes: Vec<LaneValues>,
    /// For each lane of row numbers: those, whether they are all the window's rows, and whether none is absent.
    rows: Vec<Option<(ScalarBuffer<u32>, bool, bool)>>,
    windows: &'a [Option<&'a Batch>],
    remainders: Vec<(usize, ArrayRef)>,
}

impl<'a> Assembly<'a> {
    fn new(mut lanes: Vec<LaneValues>, plan: &OutputPlan, windows: &'a [Option<&'a Batch>]) -> Self {
        let rows = |(values, lane): (&mut LaneValues, &Lane)| {
            let (LaneValues::Rows(rows), Lane::Row(reader)) = (values, lane) else { return None };
            let is_whole = is_identity(rows, windows[reader.index()].map_or(0, |window| window.rows));
            let are_present = is_whole || !rows.contains(&NO_ROW);
            Some((std::mem::take(rows).into(), is_whole, are_present))
        };
        Self { rows: lanes.iter_mut().zip(&plan.lanes).map(rows).collect(), lanes, windows, remainders: Vec::new() }
    }

    fn numbers(&mut self, lane: usize) -> &mut Vec<f64> {
        let LaneValues::Numbers(values) = &mut self.lanes[lane] else { unreachable!("the lane holds numbers") };
        values
    }

    fn column(&mut self, position: usize, column: &Column, from: &OutputColumn) -> Result<ArrayRef> {
        match *from {
            OutputColumn::Number { lane, remainder } => {
                let remainders = remainder.map(|lane| std::mem::take(self.numbers(lane)));
                self.remainders.extend(
                    remainders
                        .filter(|all| all.iter().any(|&remainder| remainder != 0.0))
                        .map(|all| (position, doubles(all))),
                );
                Ok(doubles(std::mem::take(self.numbers(lane))))
            }
            OutputColumn::Coded { lane, ref entries } => {
                let LaneValues::Codes(codes) = &mut self.lanes[lane] else { unreachable!("the lane holds codes") };
                let nulls = codes
                    .contains(&0)
                    .then(|| NullBuffer::new(BooleanBuffer::collect_bool(codes.len(), |row| codes[row] != 0)));
                Ok(from_codes(std::mem::take(codes), nulls, entries.clone()))
            }
            OutputColumn::Carried { ref sources, last_reader: None } => {
                match (self.array(&sources[0]), self.rows_of(&sources[0])) {
                    (Some(array), (_, true, _)) => Ok(array),
                    (Some(array), (rows, _, true)) => Ok(take(&array, rows)?),
                    (array, (rows, ..)) => pick(column, array.into_iter().collect(), rows),
                }
            }
            OutputColumn::Carried { ref sources, last_reader: Some(lane) } => self.last_read(column, sources, lane),
            OutputColumn::Text(_) | OutputColumn::Shared(_) => unreachable!("the column has no lane"),
        }
    }

    fn array(&self, source: &Carrier) -> Option<ArrayRef> {
        self.windows[source.reader.index()].map(|window| window.arrays[source.column].clone())
    }

    fn rows_of(&self, source: &Carrier) -> &(ScalarBuffer<u32>, bool, bool) {
        self.rows[source.row_lane].as_ref().expect("the lane holds row numbers")
    }

    /// A column that several statements read, each row from the one that read last.
    fn last_read(&mut self, column: &Column, sources: &[Carrier], lane: usize) -> Result<ArrayRef> {
        let last = self.numbers(lane).clone();
        let is_used = |number: usize| last.contains(&(number as f64));
        let arrays: Vec<Option<ArrayRef>> =
            sources.iter().enumerate().map(|(number, source)| self.array(source).filter(|_| is_used(number))).collect();
        let offsets: Vec<u32> = arrays
            .iter()
            .scan(0, |end, array| {
                Some(std::mem::replace(end, *end + array.as_ref().map_or(0, |array| array.len() as u32)))
            })
            .collect();
        let pick_of = |(row, &number): (usize, &f64)| match number.is_nan() {
            true => NO_ROW,
            false => self.rows_of(&sources[number as usize]).0[row].saturating_add(offsets[number as usize]),
        };
        pick(column, arrays.into_iter().flatten().collect(), &last.iter().enumerate().map(pick_of).collect())
    }
}
