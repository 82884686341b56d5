//! Making columns from filled lanes.

use arrow::array::ArrayRef;
use arrow::buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use cranelift_codegen::entity::EntityRef;
use maser_engine::Column;
use maser_engine::kernels::{doubles, from_codes};

use crate::Result;
use crate::frame::{Carrier, Lane, OutputColumn, OutputPlan};
use crate::read::{NO_ROW, Window, is_identity, pick};

pub enum LaneValues {
    Numbers(Vec<f64>),
    Codes(Vec<u16>),
    Rows(Vec<u32>),
}

pub struct Assembly<'a> {
    lanes: Vec<LaneValues>,
    /// For each lane of row numbers: those, whether they are all the window's rows, and whether none is absent.
    rows: Vec<Option<(ScalarBuffer<u32>, bool, bool)>>,
    windows: &'a [Option<&'a Window>],
    pub remainders: Vec<(usize, ArrayRef)>,
}

impl<'a> Assembly<'a> {
    pub fn new(mut lanes: Vec<LaneValues>, plan: &OutputPlan, windows: &'a [Option<&'a Window>]) -> Self {
        let rows = |(values, lane): (&mut LaneValues, &Lane)| {
            let (LaneValues::Rows(rows), Lane::Row(reader)) = (values, lane) else { return None };
            let is_whole = is_identity(rows, windows[reader.index()].map_or(0, |window| window.batch.rows));
            let are_present = is_whole || !rows.contains(&NO_ROW);
            Some((std::mem::take(rows).into(), is_whole, are_present))
        };
        Self { rows: lanes.iter_mut().zip(&plan.lanes).map(rows).collect(), lanes, windows, remainders: Vec::new() }
    }

    fn numbers(&mut self, lane: usize) -> &mut Vec<f64> {
        let LaneValues::Numbers(values) = &mut self.lanes[lane] else { unreachable!("the lane holds numbers") };
        values
    }

    pub fn column(&mut self, position: usize, column: &Column, from: &OutputColumn) -> Result<ArrayRef> {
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
                let source = &sources[0];
                match (self.windows[source.reader.index()], self.rows_of(source)) {
                    (Some(window), (_, true, _)) => Ok(window.batch.arrays[source.column].clone()),
                    (Some(window), (rows, _, true)) => window.take(source.column, rows),
                    (_, (rows, ..)) => pick(column, self.array(source).into_iter().collect(), rows),
                }
            }
            OutputColumn::Carried { ref sources, last_reader: Some(lane) } => self.last_read(column, sources, lane),
            OutputColumn::Text(_) | OutputColumn::Shared(_) => unreachable!("the column has no lane"),
        }
    }

    fn array(&self, source: &Carrier) -> Option<ArrayRef> {
        self.windows[source.reader.index()].map(|window| window.batch.arrays[source.column].clone())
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
