//! Finding the rows of two sides whose keys are equal as SAS sees them, and pairing them.

use std::iter::repeat;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, Decimal256Array, Int64Array};
use arrow::datatypes::DataType;
use maser_engine::kernels::{
    KeyIndex, concat, digits, exact_numbers, exact_scale, has_long_integers, require_sortable, value_type,
};
use maser_engine::{Column, Context, Frame, Kind, Numbering, Reservation};
use maser_step::{Error, Result};
use maser_syntax::Span;
use rayon::prelude::*;

use super::columns::{require_same_kind, single};
use super::invalid;
use super::rows::{NO_ROW, Picks, groups};

/// So many rows are looked up by one thread at a time.
const TASK_ROWS: usize = 1 << 16;

/// Fails unless the values of two columns can be [keys](Keys::add).
pub fn require_comparable(a: &Column, b: &Column, span: &Span) -> Result<()> {
    require_same_kind(a, b, "the two sides of this comparison", span)?;
    let [a_type, b_type] = [a, b].map(|column| value_type(&column.data_type));
    if a.kind() == Kind::Other || (a.kind() == Kind::Binary && a_type != b_type) {
        return Err(invalid(span, format!("values of the types {a_type} and {b_type} cannot be compared")));
    }
    Ok(())
}

/// Whether equal [keys](Keys::add) of two columns are sure to have the same hash. A long decimal that is not of
/// [long integers](has_long_integers) is hashed by its digits, but meets a double as its own nearest one.
pub fn hash_alike(a: &Column, b: &Column) -> bool {
    use DataType::{Decimal64, Decimal128, Decimal256};
    let is_rounded = |data_type: &DataType| match *data_type {
        Decimal64(digits, scale) | Decimal128(digits, scale) | Decimal256(digits, scale) => {
            i32::from(digits) - i32::from(scale) > f64::DIGITS as i32 && !has_long_integers(data_type)
        }
        _ => false,
    };
    let [a, b] = [a, b].map(|column| value_type(&column.data_type));
    a == b || exact_scale(&[a, b]).is_some() || !is_rounded(a) && !is_rounded(b)
}

/// The keys of two sides, in the same types.
pub struct Keys([Frame; 2]);

impl Keys {
    /// No keys yet, for sides with so many rows.
    pub fn new(left: usize, right: usize) -> Self {
        Self([left, right].map(Frame::without_columns))
    }

    /// Adds a column of each side, which are [comparable](require_comparable).
    pub fn add(&mut self, ctx: &Context, left: &Frame, right: &Frame) -> Result<()> {
        let [a, b] = [left, right].map(|side| value_type(&side.columns()[0].data_type));
        let is_alike = a == b && !a.is_floating() && !a.is_null() || left.columns()[0].kind() == Kind::Text;
        let is_wide = [a, b].into_iter().any(has_long_integers);
        for (keys, side) in self.0.iter_mut().zip([left, right]) {
            let parts = match exact_scale(&[a, b]) {
                _ if is_alike => vec![side.clone()],
                Some(scale) => vec![as_digits(ctx, side, scale)?],
                None => as_integers(ctx, side, is_wide)?,
            };
            for part in parts {
                let name = format!("key{}", keys.columns().len());
                *keys = keys.clone().beside(&part.described(|column| Column::new(&name, column.data_type)));
            }
        }
        Ok(())
    }

    /// The keys of the left rows, then those of the right.
    pub fn stacked(&self, ctx: &Context) -> Result<Frame> {
        let [left, right] = &self.0;
        let mut both = Frame::without_columns(left.rows() + right.rows());
        for (position, column) in left.columns().iter().enumerate() {
            let values = ctx.install(|| concat(vec![left.array(position).clone(), right.array(position).clone()]))?;
            both.push(ctx, column.clone(), values)?;
        }
        Ok(both)
    }

    /// The groups of right rows with equal keys, and for each left row its group or [`NO_ROW`].
    pub fn matches(&self, ctx: &Context) -> Result<(Numbering, Picks)> {
        let [left, right] = &self.0;
        let groups = groups(ctx, right)?;
        if left.columns().is_empty() || left.rows() == 0 || right.rows() == 0 {
            return Ok((groups, vec![if right.rows() == 0 { NO_ROW } else { 0 }; left.rows()].into()));
        }
        let distinct = right.take(ctx, groups.first_rows())?;
        Ok((groups, look_up(ctx, left, &distinct)?.into()))
    }

    /// Each left row with each right row that has its key.
    pub fn candidates(&self, ctx: &Context) -> Result<Candidates> {
        let (groups, group_of) = self.matches(ctx)?;
        Ok(Candidates { starts: groups.starts(), members: groups.rows_by_group(ctx)?, group_of })
    }
}

fn as_digits(ctx: &Context, column: &Frame, scale: i8) -> Result<Frame> {
    let values = Decimal256Array::from(digits(column.array(0), scale));
    single(ctx, Column::new("", values.data_type().clone()), Arc::new(values))
}

/// A column's [`exact_numbers`]. Their second part is needed only if one side `is_wide`.
fn as_integers(ctx: &Context, column: &Frame, is_wide: bool) -> Result<Vec<Frame>> {
    let (nearest, beyond): (Vec<i64>, Vec<i64>) = ctx.install(|| exact_numbers(column.array(0)).unzip());
    let part = |values: Vec<i64>| single(ctx, Column::new("", DataType::Int64), Arc::new(Int64Array::from(values)));
    [nearest].into_iter().chain(is_wide.then_some(beyond)).map(part).collect()
}

/// For each row of `wanted`, the row of `distinct` that equals it, or [`NO_ROW`].
fn look_up(ctx: &Context, wanted: &Frame, distinct: &Frame) -> Result<Vec<u32>> {
    let columns = || 0..distinct.columns().len();
    let _room = ctx.budget().reserve(distinct.rows() * columns().len() * KeyIndex::BYTES_PER_VALUE)?;
    let key = Vec::from_iter(columns().map(|column| (distinct.array(column), wanted.array(column).data_type())));
    let index = ctx.install(|| KeyIndex::new(&key));
    let index = index.map_err(|_| Error::Internal("two groups have one key".to_owned()))?;
    let mut found = vec![NO_ROW; wanted.rows()];
    let task = |(task, found): (usize, &mut [u32])| {
        let key: Vec<ArrayRef> =
            columns().map(|column| wanted.array(column).slice(task * TASK_ROWS, found.len())).collect();
        ctx.check().map(|()| found.copy_from_slice(&index.rows(&key, NO_ROW)))
    };
    ctx.install(|| found.par_chunks_mut(TASK_ROWS).enumerate().try_for_each(task))?;
    Ok(found)
}

/// The pairs of rows that have equal keys, in the order of the left rows and then of the right ones.
pub struct Candidates {
    /// Where each group of right rows starts among `members`.
    starts: Vec<u32>,
    members: Vec<u32>,
    group_of: Picks,
}

impl Candidates {
    fn members_of(&self, group: u32) -> &[u32] {
        match group {
            NO_ROW => &[],
            group => &self.members[self.starts[group as usize] as usize..self.starts[group as usize + 1] as usize],
        }
    }

    pub fn count(&self) -> usize {
        self.group_of.iter().map(|&group| self.members_of(group).len()).fold(0, usize::saturating_add)
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, u32)> {
        (0..).zip(&self.group_of).flat_map(|(row, &group)| repeat(row).zip(self.members_of(group).iter().copied()))
    }
}

/// The row of each side, for each row of a join.
#[derive(Default)]
pub struct Pairs {
    pub left: Vec<u32>,
    pub right: Vec<u32>,
    pub memory: Vec<Reservation>,
}

impl Pairs {
    /// The first `count` of some pairs.
    pub fn of(ctx: &Context, count: usize, pairs: impl Iterator<Item = (u32, u32)>) -> Result<Self> {
        let mut own = Self::default();
        own.add(ctx, count, pairs).map(|()| own)
    }

    /// Adds the first `count` of some pairs.
    pub fn add(&mut self, ctx: &Context, count: usize, pairs: impl Iterator<Item = (u32, u32)>) -> Result<()> {
        require_sortable(self.left.len().saturating_add(count))?;
        let spare = self.left.capacity() - self.left.len();
        if count > spare {
            // Growing by a share keeps the copying linear, and the budget is charged for all of it.
            let room = count.max(self.left.len() / 8);
            self.memory.push(ctx.budget().reserve((room - spare) * 2 * size_of::<u32>())?);
            self.left.reserve_exact(room);
            self.right.reserve_exact(room);
        }
        pairs.take(count).for_each(|(left, right)| {
            self.left.push(left);
            self.right.push(right);
        });
        Ok(())
    }

    pub fn get(&self, pair: u32) -> (u32, u32) {
        (self.left[pair as usize], self.right[pair as usize])
    }

    /// Adds the rows without a partner, of those sides that an outer join `keeps`.
    pub fn add_lone_rows(&mut self, ctx: &Context, keeps: [bool; 2], [lefts, rights]: [usize; 2]) -> Result<()> {
        let lone = |paired: &[u32], count: usize, is_kept: bool| {
            let mut is_lone = vec![is_kept; count];
            paired.iter().for_each(|&row| is_lone[row as usize] = false);
            (0..count as u32).filter(|&row| is_lone[row as usize]).collect::<Vec<u32>>()
        };
        let (left, right) = (lone(&self.left, lefts, keeps[0]), lone(&self.right, rights, keeps[1]));
        let count = left.len() + right.len();
        self.add(ctx, count, left.into_iter().zip(repeat(NO_ROW)).chain(repeat(NO_ROW).zip(right)))
    }

    /// The row that decides each pair's place in a join, among those of the left side followed by those of the right.
    pub fn leading_rows(&self, keeps: [bool; 2], [lefts, rights]: [usize; 2]) -> Result<Picks> {
        require_sortable(lefts + rights)?;
        let leading = |(&left, &right): (&u32, &u32)| {
            if left == NO_ROW || keeps == [false, true] { lefts as u32 + right } else { left }
        };
        Ok(self.left.iter().zip(&self.right).map(leading).collect())
    }
}
