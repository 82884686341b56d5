//! Quartiles, whiskers and outliers.

use std::iter::repeat;

use arrow::datatypes::DataType;
use serde::{Deserialize, Serialize};

use super::edges::{Edges, evenly};
use super::job::{Groupwise, Subject};
use super::require_count;
use super::rows::Rows;
use crate::stats::Grouping;
use crate::stats::group::{Group, Pass, add_each};
use crate::stats::moments::Moments;
use crate::stats::percentile::Percentiles;
use crate::stats::statistic::{mean, variance};
use crate::stats::summary::{Summing, moments_of};
use crate::{Column, Context, Result, Table};

const MAX_OUTLIERS: usize = 1_000;

/// How far from the box a whisker may reach, in lengths of the box.
const REACH: f64 = 1.5;

/// A row for each group and column, with `_N_`, `_Min_`, `_WhiskerLo_`, `_Q1_`, `_Q2_`, `_Q3_`, `_WhiskerHi_`, `_Max_`,
/// `_Mean_`, `_Std_`, and the numbers of outliers, `_NOutLo_` and `_NOutHi_`.
///
/// The whiskers end at the furthest values within 1.5 interquartile ranges of the box. With an `outlier_limit` of k,
/// `OutLo1` to `OutLok` and `OutHi1` to `OutHik` follow, with each side's outliers in ascending order. For a side that
/// has more than k, they hold the counts in k equal bins between its whisker and its furthest value, and `BinLo` or
/// `BinHi` is true.
pub fn box_plots(
    ctx: &Context,
    table: &Table,
    columns: &[String],
    grouping: &Grouping,
    outlier_limit: Option<usize>,
) -> Result<Table> {
    require_count("NOUTLIERLIMIT=", outlier_limit, 1..=MAX_OUTLIERS)?;
    let boxes = Boxes { spread: Spread::new(), listed: outlier_limit.unwrap_or(0) };
    Subject::new(table, columns, grouping)?.describe(ctx, boxes).map(|(result, _)| result)
}

/// Finds the quartiles and moments of groups.
#[derive(Serialize, Deserialize)]
pub struct Spread(Percentiles);

impl Spread {
    pub fn new() -> Self {
        Self(Percentiles::new(&[25.0, 50.0, 75.0]))
    }

    pub fn of(&self, ctx: &Context, group: &Group<'_>) -> Result<([f64; 3], Moments)> {
        let mut quartiles = [f64::NAN; 3];
        if let Group::Spread(..) = group {
            quartiles.copy_from_slice(&self.0.of_group(ctx, group, None)?);
            return Ok((quartiles, group.reduce(ctx, &Summing::<false>)?));
        }
        group.with_values(ctx, |parts| {
            self.0.of_long_list(parts, &mut quartiles);
            Ok((quartiles, moments_of(parts)?))
        })
    }
}

#[derive(Serialize, Deserialize)]
pub struct Boxes {
    spread: Spread,
    /// How many outliers are listed on each side.
    listed: usize,
}

/// What lies towards one end of the values.
#[derive(Serialize, Deserialize)]
pub struct Side {
    whisker: f64,
    /// The furthest outlier that is finite, or else the quartile.
    furthest: f64,
    count: usize,
    /// The outliers, until they are too many to list.
    outliers: Vec<f64>,
}

impl Side {
    /// The side from `quartile` outwards, where `beyond(a, b)` tells whether `a` lies further out than `b`.
    fn of(values: &[f64], quartile: f64, fence: f64, listed: usize, beyond: impl Fn(f64, f64) -> bool) -> Self {
        let mut side = Self { whisker: quartile, furthest: quartile, count: 0, outliers: Vec::new() };
        for &value in values {
            if beyond(value, fence) {
                side.count += 1;
                side.furthest = if value.is_finite() && beyond(value, side.furthest) { value } else { side.furthest };
                side.outliers.extend((side.count <= listed).then_some(value));
            } else if beyond(value, side.whisker) {
                side.whisker = value;
            }
        }
        side
    }

    fn join(&mut self, other: Self, listed: usize, outer: fn(f64, f64) -> f64) {
        self.whisker = outer(self.whisker, other.whisker);
        self.furthest = outer(self.furthest, other.furthest);
        self.count += other.count;
        self.outliers.extend(other.outliers);
        self.outliers.truncate(listed);
    }
}

/// Finds both sides of a box.
#[derive(Clone, Serialize, Deserialize)]
pub struct Sides {
    q1: f64,
    q3: f64,
    listed: usize,
}

impl Pass for Sides {
    const NAME: &'static str = "sides of a box";
    type Partial = (Side, Side);

    fn partial(&self, _: &Context, variables: &[&[f64]]) -> Result<(Side, Side)> {
        let Self { q1, q3, listed } = *self;
        let reach = REACH * (q3 - q1);
        let low = Side::of(variables[0], q1, q1 - reach, listed, |a, b| a < b);
        Ok((low, Side::of(variables[0], q3, q3 + reach, listed, |a, b| a > b)))
    }

    fn merge(&self, all: &mut (Side, Side), more: (Side, Side)) {
        all.0.join(more.0, self.listed, f64::min);
        all.1.join(more.1, self.listed, f64::max);
    }
}

/// Counts one side's outliers in bins that start at its whisker.
#[derive(Clone, Serialize, Deserialize)]
pub struct OutlierBins {
    edges: Edges,
    is_low: bool,
}

impl Pass for OutlierBins {
    const NAME: &'static str = "outliers in bins";
    type Partial = Vec<f64>;

    fn partial(&self, _: &Context, variables: &[&[f64]]) -> Result<Vec<f64>> {
        let Self { ref edges, is_low } = *self;
        let (mut counts, last) = (vec![0.0; edges.bins()], edges.bins() - 1);
        let (low, high) = (edges.of_bin(0).0, edges.of_bin(last).1);
        for &value in variables[0].iter().filter(|&&value| if is_low { value < high } else { value > low }) {
            // Only an infinite value lies outside them.
            counts[edges.find(value).unwrap_or(if is_low { 0 } else { last })] += 1.0;
        }
        Ok(counts)
    }

    fn merge(&self, all: &mut Vec<f64>, more: Vec<f64>) {
        add_each(all, more);
    }
}

impl Boxes {
    /// A side's outliers, or their counts in bins.
    fn cells(&self, ctx: &Context, group: &Group<'_>, side: &Side, is_low: bool) -> Result<Vec<f64>> {
        if side.count <= self.listed {
            let mut outliers = side.outliers.clone();
            outliers.sort_by(f64::total_cmp);
            return Ok(outliers.into_iter().chain(repeat(f64::NAN)).take(self.listed).collect());
        }
        let (low, high) = match is_low {
            true => (side.furthest.min(side.whisker), side.whisker),
            false => (side.whisker, side.furthest.max(side.whisker)),
        };
        group.reduce(ctx, &OutlierBins { edges: Edges::strictly(evenly(low, high, self.listed)), is_low })
    }
}

impl Groupwise for Boxes {
    const NAME: &'static str = "boxes by partition";

    fn columns(&self) -> Vec<Column> {
        let values = ["_Min_", "_WhiskerLo_", "_Q1_", "_Q2_", "_Q3_", "_WhiskerHi_", "_Max_", "_Mean_", "_Std_"];
        let mut columns = vec![Column::new("_N_", DataType::Int64)];
        columns.extend(values.map(|name| Column::new(name, DataType::Float64)));
        columns.extend(["_NOutLo_", "_NOutHi_"].map(|name| Column::new(name, DataType::Int64)));
        if self.listed > 0 {
            for side in ["OutLo", "OutHi"] {
                columns
                    .extend((1..=self.listed).map(|number| Column::new(format!("{side}{number}"), DataType::Float64)));
            }
            columns.extend(["BinLo", "BinHi"].map(|name| Column::new(name, DataType::Boolean)));
        }
        columns
    }

    fn most_rows(&self) -> usize {
        1
    }

    fn describe(&self, ctx: &Context, variable: usize, group: &Group<'_>, rows: &mut Rows) -> Result<()> {
        let ([q1, q2, q3], moments) = self.spread.of(ctx, group)?;
        let (low, high) = group.reduce(ctx, &Sides { q1, q3, listed: self.listed })?;

        let given =
            |least: u64, value: fn(&Moments) -> f64| if moments.present < least { f64::NAN } else { value(&moments) };
        let mut cells = vec![moments.present as f64, given(1, |all| all.min), low.whisker, q1, q2, q3, high.whisker];
        cells.extend([given(1, |all| all.max), given(1, mean), given(2, variance).sqrt()]);
        cells.extend([low.count as f64, high.count as f64]);
        if self.listed > 0 {
            cells.extend(self.cells(ctx, group, &low, true)?);
            cells.extend(self.cells(ctx, group, &high, false)?);
            cells.extend([low, high].map(|side| f64::from(side.count > self.listed)));
        }
        rows.push(variable, cells);
        Ok(())
    }
}
