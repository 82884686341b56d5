//! The batches that a step has written, in memory or set aside on disk, and the source that they make.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, UInt64Array};
use arrow::datatypes::{DataType, Float64Type};
use maser_engine::kernels::{claimed, to_temporal};
use maser_engine::{Batch, ClaimedLayout, Column, Context, Overflow, Result, Source, Spilled};

/// Rows of an output, in which every assigned number is a double.
pub struct Written {
    held: Held,
    /// The positions of the columns that have remainders. Those are the batch's last arrays.
    wide: Vec<usize>,
}

enum Held {
    InMemory(Batch),
    Aside(Arc<dyn Overflow>, Spilled),
}

impl Written {
    pub fn new(
        ctx: &Context,
        mut batch: Batch,
        remainders: Vec<(usize, ArrayRef)>,
        overflow: Option<&(Arc<dyn Overflow>, usize)>,
    ) -> Result<Self> {
        let (wide, remainders): (Vec<usize>, Vec<ArrayRef>) = remainders.into_iter().unzip();
        batch.arrays.extend(remainders);
        let held = match overflow.filter(|(_, bytes)| ctx.budget().used() > *bytes) {
            Some((overflow, _)) => Held::Aside(overflow.clone(), overflow.push(&batch)?),
            None => Held::InMemory(claimed(ctx, batch)?),
        };
        Ok(Self { held, wide })
    }

    pub fn rows(&self) -> usize {
        match &self.held {
            Held::InMemory(batch) => batch.rows,
            Held::Aside(_, spilled) => spilled.rows,
        }
    }

    fn batch(&self) -> Result<Batch> {
        match &self.held {
            Held::InMemory(batch) => Ok(batch.clone()),
            Held::Aside(overflow, spilled) => overflow.read(*spilled),
        }
    }

    /// Whether a column has integers that no double holds.
    pub fn has_remainders(&self, position: usize) -> bool {
        self.wide.contains(&position)
    }

    /// Whether a type holds every value of a column of doubles exactly.
    pub fn fits(&self, position: usize, data_type: &DataType) -> Result<bool> {
        Ok(self.converted(&self.batch()?, position, data_type).is_some())
    }

    fn converted(&self, batch: &Batch, position: usize, to: &DataType) -> Option<ArrayRef> {
        converted(&batch.arrays[position], self.remainders(batch, position), to)
    }

    fn remainders<'a>(&self, batch: &'a Batch, position: usize) -> Option<&'a ArrayRef> {
        let number = self.wide.iter().position(|&wide| wide == position)?;
        Some(&batch.arrays[batch.arrays.len() - self.wide.len() + number])
    }

    /// The rows, and after their own columns the remainders of those at `positions`, or else some of `zeros`.
    pub fn with_remainders(&self, positions: &[usize], zeros: &ArrayRef) -> Result<Batch> {
        let batch = self.batch()?;
        let own = batch.arrays[..batch.arrays.len() - self.wide.len()].iter().cloned();
        let more = |&at: &usize| self.remainders(&batch, at).cloned().unwrap_or_else(|| zeros.slice(0, batch.rows));
        Ok(Batch { rows: batch.rows, arrays: own.chain(positions.iter().map(more)).collect() })
    }
}

/// Doubles, with any remainders, in a type of whole numbers, dates or times; `None` if that would change one.
pub fn converted(values: &ArrayRef, remainders: Option<&ArrayRef>, to: &DataType) -> Option<ArrayRef> {
    fn narrowed<T: TryFrom<i128>>(value: Option<Option<i128>>) -> Option<Option<T>> {
        value?.map(T::try_from).transpose().ok()
    }
    let values = values.as_primitive::<Float64Type>().values();
    let remainders = remainders.map(|all| all.as_primitive::<Float64Type>().values());
    let integer = |(row, &value): (usize, &f64)| match value.is_nan() {
        true => (!maser_missing::is_special(value)).then_some(None),
        false => (value.fract() == 0.0)
            .then(|| Some((value as i128).saturating_add(remainders.map_or(0, |all| all[row] as i128)))),
    };
    let integers = values.iter().enumerate().map(integer);
    match to {
        DataType::Int64 => Some(Arc::new(integers.map(narrowed::<i64>).collect::<Option<Int64Array>>()?)),
        DataType::UInt64 => Some(Arc::new(integers.map(narrowed::<u64>).collect::<Option<UInt64Array>>()?)),
        _ => to_temporal(values, to),
    }
}

/// What messages call an output before it has its name.
pub const OUTPUT: &str = "the step's output";

/// All that a step wrote to one output.
pub struct StepOutput {
    pub columns: Vec<Column>,
    /// The columns that were written as doubles, and whose types [fit](Written::fits) them.
    pub retyped: Vec<usize>,
    pub written: Vec<Written>,
    pub claim: Option<ClaimedLayout>,
}

impl Source for StepOutput {
    fn name(&self) -> &str {
        OUTPUT
    }

    fn columns(&self) -> &[Column] {
        &self.columns
    }

    fn pieces(&self) -> usize {
        self.written.len()
    }

    fn piece_rows(&self, piece: usize) -> usize {
        self.written[piece].rows()
    }

    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        self.claim.clone()
    }

    fn is_resident(&self) -> bool {
        self.written.iter().all(|written| matches!(written.held, Held::InMemory(_)))
    }

    fn is_stored(&self, _: usize) -> bool {
        self.is_resident()
    }

    fn read(
        &self,
        _: &Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> Result<()>,
    ) -> Result<()> {
        let (written, batch) = (&self.written[piece], self.written[piece].batch()?);
        let array = |&column: &usize| match self.retyped.binary_search(&column) {
            Ok(_) => written.converted(&batch, column, &self.columns[column].data_type).expect("the type fits"),
            Err(_) => batch.arrays[column].clone(),
        };
        emit(Batch { rows: batch.rows, arrays: columns.iter().map(array).collect() })
    }
}
