//! Exact percentiles, by SAS's definition 5.

use std::ops::RangeInclusive;

use arrow::array::ArrayRef;
use arrow::buffer::ScalarBuffer;
use arrow::datatypes::DataType;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::Grouping;
use super::analysis::{Analysis, ByGroup, analyze, interleaved};
use super::group::Group;
use super::groups::DenseGroups;
use super::network::{LANES, MAX_LENGTH, ShortLists};
use super::select::Selection;
use crate::arrays::doubles;
use crate::arrays::numbers::numbers;
use crate::{Column, Context, Error, Result, Table};

/// Percentiles of the numeric `columns`, or if there are none, of every numeric column that is not a group's.
///
/// Of `n` sorted values, the `p`th percentile is the first one past `n * p / 100` of them, or where that is a
/// whole number, halfway between the values on either side. The result has a row for each group, column and
/// percent: the group's columns, `_Column_`, `_Pctl_` and `_Value_`. It is partitioned by the group's columns.
pub fn percentiles(
    ctx: &Context,
    table: &Table,
    columns: &[String],
    grouping: &Grouping,
    percents: &[f64],
) -> Result<Table> {
    let percents = if percents.is_empty() { &[25.0, 50.0, 75.0] } else { percents };
    require_percents(percents)?;
    analyze(ctx, table, columns, grouping, Percentiles::new(percents))
}

pub(super) fn require_percents(percents: &[f64]) -> Result<()> {
    match percents.iter().find(|percent| !(0.0..=100.0).contains(*percent)) {
        Some(&percent) => Err(Error::Percent(percent)),
        None => Ok(()),
    }
}

/// The two ranks, from 0, that a percentile of at least one value lies halfway between. They may be the same.
pub(super) fn ranks(present: usize, percent: f64) -> [usize; 2] {
    let position = present as f64 * percent / 100.0;
    // A percent such as 2.2 is not quite that as a double.
    let whole = (position - position.round()).abs() <= 4.0 * f64::EPSILON * position;
    let above = if whole { position.round() } else { position.floor() } as usize;
    [if whole { above.saturating_sub(1) } else { above }, above].map(|rank| rank.min(present - 1))
}

pub(super) fn halfway([low, high]: [f64; 2]) -> f64 {
    // Adding zero turns -0 into 0, between which sorts do not choose alike.
    low.midpoint(high) + 0.0
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(from = "Vec<f64>", into = "Vec<f64>")]
pub(super) struct Percentiles {
    percents: Vec<f64>,
    /// The ranks of each percent in lists of 1 to [`MAX_LENGTH`] values.
    short_ranks: Vec<Vec<[usize; 2]>>,
}

impl From<Vec<f64>> for Percentiles {
    fn from(percents: Vec<f64>) -> Self {
        let of_count = |present: usize| percents.iter().map(|&percent| ranks(present, percent)).collect();
        Self { short_ranks: (1..=MAX_LENGTH).map(of_count).collect(), percents }
    }
}

impl From<Percentiles> for Vec<f64> {
    fn from(percentiles: Percentiles) -> Self {
        percentiles.percents
    }
}

impl Percentiles {
    pub(super) fn new(percents: &[f64]) -> Self {
        percents.to_vec().into()
    }

    fn ranks(&self, present: usize) -> impl Iterator<Item = [usize; 2]> {
        self.percents.iter().filter(move |_| present > 0).map(move |&percent| ranks(present, percent))
    }

    fn read(&self, selection: &Selection, cells: &mut [f64]) {
        for (cell, ranks) in cells.iter_mut().zip(self.ranks(selection.present)) {
            *cell = halfway(ranks.map(|rank| selection.at(rank)));
        }
    }

    pub(super) fn of_long_list(&self, slices: &[&[f64]], cells: &mut [f64]) {
        self.read(&Selection::new(slices, |present| self.ranks(present).flatten().collect()), cells);
    }

    /// Those of a group's first variable, or of its values within some bounds.
    pub(super) fn of_group(
        &self,
        ctx: &Context,
        group: &Group<'_>,
        bounds: Option<RangeInclusive<f64>>,
    ) -> Result<Vec<f64>> {
        let mut cells = vec![f64::NAN; self.percents.len()];
        if let Group::Spread(table, variables) = group {
            let bounds = bounds.unwrap_or(f64::NEG_INFINITY..=f64::INFINITY);
            let ranks = |present| self.ranks(present).flatten().collect();
            self.read(&Selection::on_nodes(ctx, table, variables[0], bounds, ranks)?, &mut cells);
            return Ok(cells);
        }
        group.with_values(ctx, |parts| {
            let values = || parts.iter().flat_map(|part| part.iter().copied());
            match bounds.filter(|bounds| values().any(|value| !value.is_nan() && !bounds.contains(&value))) {
                None => self.of_long_list(parts, &mut cells),
                Some(bounds) => {
                    let _copy = ctx.budget().reserve(parts.iter().map(|part| size_of_val(*part)).sum())?;
                    self.of_long_list(&[&Vec::from_iter(values().filter(|value| bounds.contains(value)))], &mut cells);
                }
            }
            Ok(cells)
        })
    }

    pub(super) fn of_lists<'a>(&self, lists: impl ExactSizeIterator<Item = &'a [f64]>) -> Vec<f64> {
        let mut cells = vec![f64::NAN; lists.len() * self.percents.len()];
        let (mut sorter, mut short, mut short_cells) = (ShortLists::new(), Vec::new(), Vec::<&mut [f64]>::new());
        let mut lists = lists.zip(cells.chunks_mut(self.percents.len())).peekable();
        while let Some((list, cells)) = lists.next() {
            if list.len() > MAX_LENGTH {
                self.of_long_list(&[list], cells);
            } else {
                short.push(list);
                short_cells.push(cells);
            }
            if short.len() == LANES || lists.peek().is_none() {
                sorter.sort(&short);
                short.clear();
                for (lane, cells) in short_cells.drain(..).enumerate().filter(|&(lane, _)| sorter.present(lane) > 0) {
                    for (cell, ranks) in cells.iter_mut().zip(&self.short_ranks[sorter.present(lane) - 1]) {
                        *cell = halfway(ranks.map(|rank| sorter.at(lane, rank)));
                    }
                }
            }
        }
        cells
    }
}

/// A variable's slices as doubles, and the room to select from them.
pub(super) fn read_numbers(ctx: &Context, slices: &[ArrayRef]) -> Result<(Vec<ScalarBuffer<f64>>, crate::Reservation)> {
    let copies = if slices.iter().all(|array| array.data_type() == &DataType::Float64) { 1 } else { 2 };
    let scratch = ctx.budget().reserve(copies * 8 * slices.iter().map(|array| array.len()).sum::<usize>())?;
    Ok((slices.par_iter().map(|array| ctx.check().map(|()| numbers(array))).collect::<Result<_>>()?, scratch))
}

impl Analysis for Percentiles {
    const NAME: &'static str = "percentiles by partition";

    type Cell = f64;

    fn cells_per_group(&self) -> usize {
        self.percents.len()
    }

    fn columns(&self) -> Vec<Column> {
        ["_Pctl_", "_Value_"].map(|name| Column::new(name, DataType::Float64)).into()
    }

    fn arrays(&self, cells: &[f64]) -> Vec<ArrayRef> {
        vec![doubles(self.percents.repeat(cells.len() / self.percents.len())), doubles(cells.to_vec())]
    }

    fn overall(&self, ctx: &Context, all: &Group<'_>) -> Result<Vec<f64>> {
        self.of_group(ctx, all, None)
    }

    fn by_partition(&self, variables: &[ArrayRef], starts: &[u32]) -> Vec<ArrayRef> {
        let of_variable = |array: &ArrayRef| {
            let values = numbers(array);
            self.of_lists(starts.windows(2).map(|pair| &values[pair[0] as usize..pair[1] as usize]))
        };
        self.arrays(&interleaved(variables.iter().map(of_variable).collect(), self.percents.len()))
    }

    fn by_group(&self, ctx: &Context, slices: &[ArrayRef], groups: &DenseGroups) -> Result<ByGroup<f64>> {
        let _scratch =
            ctx.budget().reserve(size_of::<f64>() * slices.iter().map(|array| array.len()).sum::<usize>())?;
        let (grouped, starts) = groups.gather(slices);

        let list = |&group: &u32| &grouped[starts[group as usize]..starts[group as usize + 1]];
        let occupied: Vec<u32> = (0..groups.count() as u32).filter(|group| !list(group).is_empty()).collect();
        let _cells = ctx.budget().reserve(2 * size_of::<f64>() * occupied.len() * self.percents.len())?;
        let tasks = occupied.par_chunks(occupied.len().div_ceil(64 * ctx.threads()));
        let cells =
            tasks.map(|task| ctx.check().map(|()| self.of_lists(task.iter().map(list)))).collect::<Result<Vec<_>>>()?;
        Ok((occupied, cells.concat()))
    }
}
