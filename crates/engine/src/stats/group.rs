//! The values of one group, in parts that threads and nodes share.

use std::ops::{AddAssign, Range};

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::percentile::read_numbers;
use crate::arrays::numbers::numbers;
use crate::build::MORSEL_ROWS;
use crate::partial::{Asked, Branches, Parcel, Question, Slices, ask, is_on_nodes, slices, tree};
use crate::{Context, Result, Table};

/// One look at all values of a group, a part at a time.
pub trait Pass: Clone + Serialize + DeserializeOwned + Sync {
    /// What the nodes know it by.
    const NAME: &'static str;

    type Partial: Serialize + DeserializeOwned + Send;

    /// What is found in one part, given each variable's values there.
    fn partial(&self, ctx: &Context, variables: &[&[f64]]) -> Result<Self::Partial>;

    /// Takes in what was found in the rows that follow.
    fn merge(&self, all: &mut Self::Partial, more: Self::Partial);

    /// The bytes of a partial result, if they may be too many to go uncounted.
    fn partial_bytes(&self) -> usize {
        0
    }
}

/// The rows of one group, of one variable or several.
pub enum Group<'a> {
    /// Adjacent rows of each variable's values.
    Stretch(&'a [ScalarBuffer<f64>], Range<usize>),
    /// All of each variable's slices.
    Whole(Vec<Vec<ArrayRef>>),
    /// These columns of all rows of a table that is on other nodes.
    Spread(&'a Table, Vec<usize>),
}

impl<'a> Group<'a> {
    /// All rows of these variables.
    pub fn whole(ctx: &Context, table: &'a Table, variables: &[usize]) -> Result<Self> {
        Ok(match is_on_nodes(table) {
            true => Self::Spread(table, variables.to_vec()),
            false => Self::Whole(slices(ctx, table, variables)?),
        })
    }

    /// All rows of each of these variables on its own.
    pub fn each_whole(ctx: &Context, table: &'a Table, variables: &[usize]) -> Result<Vec<Self>> {
        Ok(match is_on_nodes(table) {
            true => variables.iter().map(|&variable| Self::Spread(table, vec![variable])).collect(),
            false => slices(ctx, table, variables)?.into_iter().map(|slices| Self::Whole(vec![slices])).collect(),
        })
    }

    /// What a pass finds in all the parts. The data alone decides where those are cut, and there is always one.
    pub fn reduce<P: Pass>(&self, ctx: &Context, pass: &P) -> Result<P::Partial> {
        let branches = match self {
            Self::Stretch(variables, rows) => {
                let of_part = |part: usize| {
                    ctx.check()?;
                    let start = rows.start + part * MORSEL_ROWS;
                    let rows = start..rows.end.min(start + MORSEL_ROWS);
                    pass.partial(ctx, &variables.iter().map(|values| &values[rows.clone()]).collect::<Vec<_>>())
                };
                match rows.len().div_ceil(MORSEL_ROWS) {
                    0 | 1 => return of_part(0),
                    parts => branches(ctx, pass, parts, 0..parts, of_part)?,
                }
            }
            Self::Whole(variables) => {
                let parts = variables[0].len().max(1);
                branches(ctx, pass, parts, 0..parts, |slice| of_slice(ctx, pass, variables, slice))?
            }
            Self::Spread(table, variables) => {
                let question = Sweep { variables: variables.clone(), pass: pass.clone() };
                let answers = ask(ctx, table, Slices::of(table).buckets(), &question, &[])?;
                answers.into_iter().flat_map(|answer| answer.head).collect()
            }
        };
        Ok(tree::graft(branches, &|all, more| pass.merge(all, more)).expect("there is always a part"))
    }

    /// Calls `work` with all values of the first variable at once, and room to select from them.
    pub fn with_values<T>(&self, ctx: &Context, work: impl FnOnce(&[&[f64]]) -> Result<T>) -> Result<T> {
        ctx.check()?;
        match self {
            Self::Stretch(variables, rows) => work(&[&variables[0][rows.clone()]]),
            Self::Whole(variables) => {
                let (values, _scratch) = read_numbers(ctx, &variables[0])?;
                work(&values.iter().map(|values| &values[..]).collect::<Vec<_>>())
            }
            Self::Spread(..) => unreachable!("the values of a spread table stay on its nodes"),
        }
    }

    /// The extent of the first variable's values between two bounds.
    pub fn extent(&self, ctx: &Context, min: Option<f64>, max: Option<f64>) -> Result<Extent> {
        self.reduce(ctx, &Between(min.unwrap_or(f64::MIN), max.unwrap_or(f64::MAX)))
    }
}

fn branches<P: Pass>(
    ctx: &Context,
    pass: &P,
    all: usize,
    own: Range<usize>,
    of_part: impl Fn(usize) -> Result<P::Partial> + Sync,
) -> Result<Branches<P::Partial>> {
    let _scratch = ctx.budget().reserve(tree::most_held(own.len(), ctx.threads()) * pass.partial_bytes())?;
    tree::branches(all, own, &of_part, &|all, more| pass.merge(all, more))
}

fn of_slice<P: Pass>(ctx: &Context, pass: &P, variables: &[Vec<ArrayRef>], slice: usize) -> Result<P::Partial> {
    ctx.check()?;
    let values: Vec<_> = variables.iter().map(|slices| slices.get(slice).map(|slice| numbers(slice))).collect();
    pass.partial(ctx, &values.iter().map(|values| values.as_deref().unwrap_or_default()).collect::<Vec<_>>())
}

/// What a pass finds in some slices of a table.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sweep<P> {
    variables: Vec<usize>,
    pass: P,
}

impl<P: Pass> Question for Sweep<P> {
    const NAME: &'static str = P::NAME;
    type Answer = Branches<P::Partial>;

    fn answer(&self, ctx: &Context, Asked { table, parts, .. }: Asked<'_>) -> Result<Parcel<Self::Answer>> {
        let slices = Slices::of(table);
        let own = slices.by_column(ctx, &self.variables, parts.clone())?;
        let of_part = |slice: usize| of_slice(ctx, &self.pass, &own, slice - parts.start);
        branches(ctx, &self.pass, slices.all().len(), parts.clone(), of_part).map(Parcel::of)
    }
}

/// Merges partial results that are lists of counts or sums.
pub fn add_each<T: AddAssign>(all: &mut [T], more: Vec<T>) {
    all.iter_mut().zip(more).for_each(|(all, more)| *all += more);
}

/// Where some finite values lie.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extent {
    pub count: usize,
    pub low: f64,
    pub high: f64,
    /// Whether they are all whole numbers.
    pub is_whole: bool,
}

impl Extent {
    #[inline]
    fn join(&mut self, other: Self) {
        self.count += other.count;
        self.low = if other.low < self.low { other.low } else { self.low };
        self.high = if other.high > self.high { other.high } else { self.high };
        self.is_whole &= other.is_whole;
    }
}

/// Finds the extent of the values from one bound to another.
#[derive(Clone, Serialize, Deserialize)]
pub struct Between(f64, f64);

impl Pass for Between {
    const NAME: &'static str = "extent";
    type Partial = Extent;

    fn partial(&self, _: &Context, variables: &[&[f64]]) -> Result<Extent> {
        let bounds = self.0..=self.1;
        let mut extent = Extent { count: 0, low: f64::INFINITY, high: f64::NEG_INFINITY, is_whole: true };
        for &value in variables[0].iter().filter(|value| bounds.contains(*value)) {
            extent.join(Extent { count: 1, low: value, high: value, is_whole: value as i64 as f64 == value });
        }
        Ok(extent)
    }

    fn merge(&self, all: &mut Extent, more: Extent) {
        all.join(more);
    }
}
