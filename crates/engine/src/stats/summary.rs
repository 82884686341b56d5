//! Counts, sums, extremes and what follows from them.

use arrow::array::ArrayRef;
use arrow::buffer::{BooleanBuffer, Buffer};
use fearless_simd::{Level, dispatch, prelude::*, u32x16};
use serde::{Deserialize, Serialize};

use super::analysis::{Analysis, ByGroup, analyze};
use super::group::{Group, Pass};
use super::groups::{Accumulation, Dense, DenseGroups, accumulate};
use super::moments::{Moments, Sums};
use super::prefetch::add_rows;
use super::side_by_side::summarize_partitions;
use super::{Grouping, Statistic, stretch};
use crate::partial::tree;
use crate::{Column, Context, Result, Table};

/// Where runs of one group are this long on average, they are summed as vectors.
const LONG_RUN: usize = 8;

/// Statistics of the numeric `columns`, or if there are none, of every numeric column that is not a group's.
///
/// The result has a row for each group and column: the group's columns, `_Column_`, and each statistic under
/// its [`Statistic::column_name`]. It is partitioned by the group's columns.
pub fn summarize(
    ctx: &Context,
    table: &Table,
    columns: &[String],
    grouping: &Grouping,
    statistics: &[Statistic],
) -> Result<Table> {
    let statistics = statistics.to_vec();
    if statistics.contains(&Statistic::Uss) {
        analyze(ctx, table, columns, grouping, Summary::<true> { statistics })
    } else {
        analyze(ctx, table, columns, grouping, Summary::<false> { statistics })
    }
}

/// The moments of some stretches together, less the sum of squares about zero.
pub(super) fn moments_of(parts: &[&[f64]]) -> Result<Moments> {
    let of_part = |part: usize| Ok(stretch::moments::<false>(parts.get(part).copied().unwrap_or_default()));
    tree::fold(0..parts.len().max(1), &of_part, &Moments::absorb)
}

#[derive(Serialize, Deserialize)]
pub(super) struct Summary<const SQUARES: bool> {
    statistics: Vec<Statistic>,
}

/// Finds moments, with the sum of squares about zero only if `SQUARES`.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Summing<const SQUARES: bool>;

impl<const SQUARES: bool> Accumulation for Summing<SQUARES> {
    const NAME: &'static str = if SQUARES { "moments and squares by group" } else { "moments by group" };
    type State = Sums;
    const EMPTY: Sums = Sums::EMPTY;
    type Known = Moments;

    fn add(states: &mut [Sums], groups: &[u32], variables: &[&[f64]]) {
        let (values, changes) = (variables[0], dispatch!(Level::new(), simd => changes(simd, groups)));
        if changes.count_set_bits() * LONG_RUN > groups.len() {
            return add_rows(states, groups, values, Sums::add);
        }
        dispatch!(Level::new(), simd => {
            let mut start = 0;
            for end in changes.set_indices().map(|row| row + 1).chain([groups.len()]) {
                states[groups[start] as usize].add_all::<_, SQUARES>(simd, values, start..end);
                start = end;
            }
        });
    }

    fn known(state: &Sums) -> Moments {
        state.moments()
    }

    fn merge(all: &mut Moments, more: Moments) {
        all.absorb(more);
    }
}

/// For each row but the last, whether the next is in another group.
#[inline(always)]
fn changes<S: Simd>(simd: S, groups: &[u32]) -> BooleanBuffer {
    let (before, after) = (groups[..groups.len() - 1].as_chunks::<16>(), groups[1..].as_chunks::<16>());
    let mut words = vec![0u16; before.0.len() + 1];
    for ((word, before), after) in words.iter_mut().zip(before.0).zip(after.0) {
        let same = u32x16::load_array_ref(simd, before).simd_eq(u32x16::load_array_ref(simd, after));
        *word = (!same.to_bitmask() as u16).to_le();
    }
    words[before.0.len()] =
        (0..before.1.len()).map(|at| u16::from(before.1[at] != after.1[at]) << at).sum::<u16>().to_le();
    BooleanBuffer::new(Buffer::from_vec(words), 0, groups.len() - 1)
}

/// The groups that have rows, among all possible ones.
fn occupied(mut all: Vec<Moments>) -> ByGroup<Moments> {
    let has_rows = |moments: &Moments| moments.present + moments.missing > 0;
    let groups = (0..).zip(&all).filter(|(_, moments)| has_rows(moments)).map(|(group, _)| group).collect();
    all.retain(has_rows);
    (groups, all)
}

impl<const SQUARES: bool> Pass for Summing<SQUARES> {
    const NAME: &'static str = if SQUARES { "moments and squares" } else { "moments" };
    type Partial = Moments;

    fn partial(&self, _: &Context, variables: &[&[f64]]) -> Result<Moments> {
        Ok(stretch::moments::<SQUARES>(variables[0]))
    }

    fn merge(&self, all: &mut Moments, more: Moments) {
        all.absorb(more);
    }
}

impl<const SQUARES: bool> Analysis for Summary<SQUARES> {
    const NAME: &'static str = if SQUARES { "moments and squares by partition" } else { "moments by partition" };

    type Cell = Moments;

    fn cells_per_group(&self) -> usize {
        1
    }

    fn columns(&self) -> Vec<Column> {
        self.statistics.iter().map(|statistic| statistic.column()).collect()
    }

    fn arrays(&self, cells: &[Moments]) -> Vec<ArrayRef> {
        self.statistics.iter().map(|statistic| statistic.array(cells)).collect()
    }

    fn overall(&self, ctx: &Context, all: &Group<'_>) -> Result<Vec<Moments>> {
        Ok(vec![all.reduce(ctx, &Summing::<SQUARES>)?])
    }

    fn by_partition(&self, variables: &[ArrayRef], starts: &[u32]) -> Vec<ArrayRef> {
        summarize_partitions::<SQUARES>(&self.statistics, variables, starts)
    }

    fn by_group(&self, ctx: &Context, slices: &[ArrayRef], groups: &DenseGroups) -> Result<ByGroup<Moments>> {
        accumulate::<Summing<SQUARES>>(ctx, groups, &[slices.to_vec()]).map(occupied)
    }

    fn by_group_on_nodes(
        &self,
        ctx: &Context,
        table: &Table,
        (groups, variables): (&[usize], &[usize]),
        dense: &DenseGroups,
    ) -> Result<Option<Vec<ByGroup<Moments>>>> {
        let passes = variables.iter().map(|&variable| vec![variable]).collect();
        let all = Dense { table, columns: groups, groups: dense }.accumulate::<Summing<SQUARES>>(ctx, passes)?;
        Ok(Some(all.into_iter().map(occupied).collect()))
    }
}
