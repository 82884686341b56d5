//! The levels of CLASS and TABLES variables, and their combinations.
//!
//! The rows are visited once, to number their *cells*: the distinct combinations of a BY group and raw values. Formats,
//! orders and coarser groupings are then worked out on the cells, which are usually few.

use arrow::buffer::ScalarBuffer;
use maser_engine::kernels::require_sortable;
use maser_engine::{Frame, Numbering};
use serde::{Deserialize, Serialize};

use crate::by::ranks;
use crate::spelling::{group_key, spelled};
use crate::{Context, Result};

/// The order of a variable's levels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LevelOrder {
    /// By value.
    #[default]
    Internal,
    /// By formatted value.
    Formatted,
    /// By first appearance.
    Data,
    /// The most frequent first.
    Freq,
}

/// How one variable's levels are ordered.
#[derive(Clone, Copy)]
pub(crate) struct Ordering {
    pub(crate) order: LevelOrder,
    pub(crate) reversed: bool,
    pub(crate) missing_first: bool,
}

pub(crate) struct Cells {
    pub(crate) of_rows: Numbering,
    /// Each cell's BY group, in ascending order.
    pub(crate) by: ScalarBuffer<u32>,
    /// Each cell's raw values.
    pub(crate) values: Frame,
}

/// One variable's levels. Each BY group has its own, and they are numbered through, in order.
pub(crate) struct Levels {
    of_cell: ScalarBuffer<u32>,
    /// Each level's BY group.
    pub(crate) by: Vec<u32>,
    /// Each level's lowest raw value.
    pub(crate) values: Frame,
}

/// Combinations of a BY group and some variables' levels, in order.
pub(crate) struct Combinations {
    /// The combinations that have rows, as groups of cells.
    pub(crate) occupied: Numbering,
    /// The place of each of those among all combinations.
    pub(crate) places: Vec<u32>,
    /// Each combination's BY group.
    pub(crate) by: ScalarBuffer<u32>,
    /// For each variable, each combination's level.
    pub(crate) levels: Vec<ScalarBuffer<u32>>,
}

/// The items at these places.
pub(crate) fn picked(items: &[u32], places: &[u32]) -> ScalarBuffer<u32> {
    places.iter().map(|&place| items[place as usize]).collect()
}

impl Cells {
    pub(crate) fn find(ctx: &Context, by: &Numbering, variables: &Frame) -> Result<Self> {
        let of_rows = match (by.count(), variables.columns()) {
            (_, []) => by.clone(),
            (1, _) => variables.groups(ctx)?,
            _ => Frame::of_numbers(by.of_row().len(), &[by.of_row().clone()]).beside(variables).groups(ctx)?,
        };
        let values = variables.take(ctx, of_rows.first_rows())?;
        Ok(Self { by: picked(by.of_row(), of_rows.first_rows()), values, of_rows })
    }

    fn count(&self) -> usize {
        self.of_rows.count()
    }

    /// The levels of a variable: its formatted values, if it was given a format. `counts` has each cell's frequency.
    pub(crate) fn levels(&self, ctx: &Context, variable: usize, ordering: Ordering, counts: &[f64]) -> Result<Levels> {
        let in_by_groups = |by: &ScalarBuffer<u32>, values: &Frame| {
            Frame::of_numbers(by.len(), std::slice::from_ref(by)).beside(values).groups(ctx)
        };
        let column = self.values.select(&[variable]);
        let mut of_cells = in_by_groups(&self.by, &column)?;
        let (mut by, mut values) = (picked(&self.by, of_cells.first_rows()), column.take(ctx, of_cells.first_rows())?);
        if let Some(key) = group_key(ctx, &values)? {
            // The values ascend, so the first of those that share a key is their lowest.
            let merged = in_by_groups(&by, &key)?;
            let mut order: Vec<u32> = (0..merged.count() as u32).collect();
            order.sort_unstable_by_key(|&level| merged.first_rows()[level as usize]);
            let merged = merged.joined(ctx, &ranks(&order));
            (by, values) = (picked(&by, merged.first_rows()), values.take(ctx, merged.first_rows())?);
            of_cells = of_cells.joined(ctx, &merged);
        }

        let keys = self.sort_keys(ctx, ordering.order, &of_cells, &values, counts)?;
        let missing = values.missing(ctx, 0);
        let mut order: Vec<u32> = (0..by.len() as u32).collect();
        order.sort_by(|&a, &b| {
            let (a, b) = (a as usize, b as usize);
            let group = |level: usize| (by[level], ordering.missing_first && !missing.value(level));
            let within = keys[a].total_cmp(&keys[b]);
            group(a).cmp(&group(b)).then(if ordering.reversed { within.reverse() } else { within })
        });
        Ok(Levels {
            of_cell: picked(ranks(&order).of_row(), of_cells.of_row()),
            by: by.to_vec(),
            values: values.take(ctx, &order.into())?,
        })
    }

    /// For levels that lie in order of their values, numbers that ascend in another order.
    fn sort_keys(
        &self,
        ctx: &Context,
        order: LevelOrder,
        levels: &Numbering,
        values: &Frame,
        counts: &[f64],
    ) -> Result<Vec<f64>> {
        let cells = levels.of_row().iter().map(|&level| level as usize);
        Ok(match order {
            LevelOrder::Internal => (0..levels.count()).map(|level| level as f64).collect(),
            LevelOrder::Formatted => spelled(ctx, values)?.groups(ctx)?.of_row().iter().map(|&at| at.into()).collect(),
            LevelOrder::Data => {
                let mut firsts = vec![f64::INFINITY; levels.count()];
                for (level, &row) in cells.zip(self.of_rows.first_rows()) {
                    firsts[level] = firsts[level].min(row.into());
                }
                firsts
            }
            LevelOrder::Freq => {
                let mut totals = vec![0.0; levels.count()];
                cells.zip(counts).for_each(|(level, count)| totals[level] -= count);
                totals
            }
        })
    }

    /// The combinations of these variables' levels that have rows, or if `complete`, all within each BY group.
    pub(crate) fn combinations(&self, ctx: &Context, variables: &[&Levels], complete: bool) -> Result<Combinations> {
        // A level's number already tells its BY group.
        let parts: Vec<_> = match variables {
            [] => vec![self.by.clone()],
            _ => variables.iter().map(|levels| levels.of_cell.clone()).collect(),
        };
        let occupied = Frame::of_numbers(self.count(), &parts).groups(ctx)?;
        let combinations = Combinations {
            places: (0..occupied.count() as u32).collect(),
            by: picked(&self.by, occupied.first_rows()),
            levels: variables.iter().map(|levels| picked(&levels.of_cell, occupied.first_rows())).collect(),
            occupied,
        };
        if complete { combinations.completed(ctx, variables) } else { Ok(combinations) }
    }
}

impl Combinations {
    pub(crate) fn count(&self) -> usize {
        self.by.len()
    }

    /// A value for each combination, from those of the occupied ones.
    pub(crate) fn spread<T: Copy>(&self, occupied: impl IntoIterator<Item = T>, for_empty: T) -> Vec<T> {
        let mut all = vec![for_empty; self.count()];
        self.places.iter().zip(occupied).for_each(|(&place, value)| all[place as usize] = value);
        all
    }

    /// For each combination, what `join` gathers from its cells' values.
    pub(crate) fn gather<T: Copy>(&self, cells: &[T], empty: T, join: impl Fn(&mut T, &T)) -> Vec<T> {
        let mut all = vec![empty; self.count()];
        for (&occupied, value) in self.occupied.of_row().iter().zip(cells) {
            join(&mut all[self.places[occupied as usize] as usize], value);
        }
        all
    }

    fn completed(self, ctx: &Context, variables: &[&Levels]) -> Result<Self> {
        let levels_of = |levels: &Levels, group: u32| {
            levels.by.partition_point(|&by| by < group) as u32..levels.by.partition_point(|&by| by <= group) as u32
        };
        let groups = || self.by.chunk_by(|a, b| a == b);
        let size = |group: u32| variables.iter().map(|of| levels_of(of, group).len()).fold(1, usize::saturating_mul);
        let total = groups().map(|members| size(members[0])).fold(0, usize::saturating_add);
        require_sortable(total)?;
        let _scratch = ctx.budget().reserve(total * (variables.len() + 4) * size_of::<f64>())?;

        let (mut by, mut levels) = (Vec::with_capacity(total), vec![Vec::with_capacity(total); variables.len()]);
        let (mut places, mut first) = (vec![0; self.count()], 0);
        for members in groups() {
            let (group, occupied) = (members[0], first..first + members.len());
            let (size, mut stride) = (size(group) as u32, size(group) as u32);
            places[occupied.clone()].fill(by.len() as u32);
            for ((variable, all), own) in variables.iter().zip(&mut levels).zip(&self.levels) {
                let range = levels_of(variable, group);
                stride /= range.len() as u32;
                all.extend((0..size).map(|place| range.start + place / stride % range.len() as u32));
                occupied.clone().for_each(|at| places[at] += (own[at] - range.start) * stride);
            }
            by.resize(by.len() + size as usize, group);
            first = occupied.end;
        }
        Ok(Self {
            occupied: self.occupied,
            places,
            by: by.into(),
            levels: levels.into_iter().map(Into::into).collect(),
        })
    }
}
