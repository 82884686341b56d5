//! Pearson correlations, each of the rows in which both of its variables are present.

use arrow::datatypes::DataType;
use fearless_simd::{Level, dispatch, f64x8, prelude::*};
use serde::{Deserialize, Serialize};

use super::job::{Groupwise, Subject};
use super::rows::Rows;
use crate::stats::Grouping;
use crate::stats::group::{Group, Pass};
use crate::stats::moments::{LANES, load_partly, total};
use crate::{Column, Context, Result, Table, parallel};

/// So many rows of each variable stay in the cache while every pair is summed.
const BLOCK_ROWS: usize = 1 << 11;

/// A row for each group and column, with a column for each column in turn: the square table of their correlations.
///
/// A correlation is missing if either variable is constant in the rows that have both.
pub fn correlations(ctx: &Context, table: &Table, columns: &[String], grouping: &Grouping) -> Result<Table> {
    let subject = Subject::new(table, columns, grouping)?;
    subject.describe(ctx, Correlation { names: subject.names() }).map(|(result, _)| result)
}

#[derive(Serialize, Deserialize)]
pub struct Correlation {
    names: Vec<String>,
}

/// Where the pair of two variables is in a list of each variable with those up to itself.
fn place(a: usize, b: usize) -> usize {
    a.max(b) * (a.max(b) + 1) / 2 + a.min(b)
}

impl Groupwise for Correlation {
    const NAME: &'static str = "correlations by partition";

    const IS_JOINT: bool = true;

    fn columns(&self) -> Vec<Column> {
        self.names.iter().map(|name| Column::new(name, DataType::Float64)).collect()
    }

    fn most_rows(&self) -> usize {
        1
    }

    fn describe(&self, ctx: &Context, _: usize, group: &Group<'_>, rows: &mut Rows) -> Result<()> {
        let count = self.names.len();
        let pairs = group.reduce(ctx, &Pairs { variables: count })?;
        (0..count).for_each(|a| rows.push(a, (0..count).map(|b| pairs[place(a, b)].correlation())));
        Ok(())
    }
}

/// Sums every pair of so many variables.
#[derive(Clone, Serialize, Deserialize)]
pub struct Pairs {
    variables: usize,
}

impl Pass for Pairs {
    const NAME: &'static str = "pairs";
    type Partial = Vec<Pair>;

    fn partial(&self, ctx: &Context, variables: &[&[f64]]) -> Result<Vec<Pair>> {
        let mut pairs = vec![Pair::default(); place(self.variables, 0)];
        for block in parallel::ranges(0..variables[0].len(), BLOCK_ROWS) {
            for (a, x) in variables.iter().enumerate() {
                ctx.check()?;
                dispatch!(Level::new(), simd => for (pair, y) in pairs[place(a, 0)..].iter_mut().zip(&variables[..=a]) {
                    pair.merge(Pair::of(simd, &x[block.clone()], &y[block.clone()]));
                });
            }
        }
        Ok(pairs)
    }

    fn merge(&self, all: &mut Vec<Pair>, more: Vec<Pair>) {
        all.iter_mut().zip(more).for_each(|(all, more)| all.merge(more));
    }

    fn partial_bytes(&self) -> usize {
        place(self.variables, 0) * size_of::<Pair>()
    }
}

/// What is known of two variables in the rows that have both.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Pair {
    count: f64,
    /// Each mean is `origin + offset`, in two parts so that near means can be subtracted exactly.
    origins: [f64; 2],
    offsets: [f64; 2],
    /// The sums of squares and of products about the means.
    squares: [f64; 2],
    products: f64,
}

impl Pair {
    /// Sums about the first complete row, so that nothing cancels, and a constant's squares are exactly 0.
    #[inline(always)]
    fn of<S: Simd>(simd: S, x: &[f64], y: &[f64]) -> Self {
        let Some((&first_x, &first_y)) = x.iter().zip(y).find(|(x, y)| !x.is_nan() && !y.is_nan()) else {
            return Self::default();
        };
        let zero = f64x8::splat(simd, 0.0);
        let mut lanes =
            Lanes { origins: [first_x, first_y], missing: 0, sums: [zero; 2], squares: [zero; 2], products: zero };
        let last = (x.len() - 1) / LANES * LANES;
        for (x, y) in x[..last].as_chunks::<LANES>().0.iter().zip(y[..last].as_chunks::<LANES>().0) {
            lanes.add(f64x8::load_array_ref(simd, x), f64x8::load_array_ref(simd, y));
        }
        lanes.add(load_partly(simd, &x[last..], x.len() - last), load_partly(simd, &y[last..], y.len() - last));

        let count = f64::from((last + LANES) as u32 - lanes.missing);
        let sums = [total(lanes.sums[0]), total(lanes.sums[1])];
        let offsets = [sums[0] / count, sums[1] / count];
        Self {
            count,
            origins: lanes.origins,
            offsets,
            squares: [total(lanes.squares[0]) - sums[0] * offsets[0], total(lanes.squares[1]) - sums[1] * offsets[1]],
            products: total(lanes.products) - sums[0] * offsets[1],
        }
    }

    /// Adds other rows, by Chan, Golub and LeVeque's update.
    fn merge(&mut self, other: Self) {
        if self.count == 0.0 {
            *self = other;
        } else if other.count > 0.0 {
            let gaps = [0, 1].map(|at| (other.origins[at] - self.origins[at]) + (other.offsets[at] - self.offsets[at]));
            let steps = gaps.map(|gap| gap * (other.count / (self.count + other.count)));
            for at in [0, 1] {
                self.offsets[at] += steps[at];
                self.squares[at] += other.squares[at] + gaps[at] * steps[at] * self.count;
            }
            self.products += other.products + gaps[0] * steps[1] * self.count;
            self.count += other.count;
        }
    }

    /// NaN also where the squares are too large or too small for a double.
    fn correlation(&self) -> f64 {
        let [x, y] = self.squares;
        if !(x.is_normal() && y.is_normal()) {
            return f64::NAN;
        }
        // One root makes a variable's correlation with itself exactly 1.
        let scale = match x * y {
            both if both.is_normal() => both.sqrt(),
            _ => x * (y.sqrt() / x.sqrt()),
        };
        (self.products / scale).clamp(-1.0, 1.0)
    }
}

struct Lanes<S: Simd> {
    origins: [f64; 2],
    missing: u32,
    sums: [f64x8<S>; 2],
    squares: [f64x8<S>; 2],
    products: f64x8<S>,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn add(&mut self, x: f64x8<S>, y: f64x8<S>) {
        let (missing, zero) = (x.is_nan() | y.is_nan(), f64x8::splat(x.simd, 0.0));
        self.missing += missing.to_bitmask().count_ones();
        let (x, y) = (missing.select(zero, x - self.origins[0]), missing.select(zero, y - self.origins[1]));
        self.sums[0] += x;
        self.sums[1] += y;
        self.squares[0] += x * x;
        self.squares[1] += y * y;
        self.products += x * y;
    }
}
