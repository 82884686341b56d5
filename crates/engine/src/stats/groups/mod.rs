//! Numbering groups, where they are few enough for their states to sit in an array.
//!
//! Each column's distinct values get the codes 0, 1, 2..., and a row's group is its codes read as the
//! digits of one number. No key is hashed or compared unless a column's values lie far apart.
//! The values that occur alone decide the numbers, and whether there are too many.

mod domain;

use std::ops::Range;

use arrow::array::{ArrayRef, UInt32Array};
use arrow::buffer::ScalarBuffer;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::arrays::gather::take;
use crate::arrays::numbers::numbers;
use crate::partial::{Asked, Parcel, Question, Slices, ask};
use crate::{Context, Result, Table, parallel};
use domain::Domain;

/// A thread needs this many rows for each possible group to repay setting up and merging its states.
const ROWS_PER_GROUP: usize = 16;

/// Below this many groups the states cost nothing, however few rows there are.
const FEW_GROUPS: usize = 1 << 10;
const MAX_GROUPS: usize = 1 << 22;

/// The possible groups of some columns' slices, numbered in ascending order of their values.
pub struct DenseGroups {
    domains: Vec<Domain>,
    count: usize,
    /// Each slice's groups, where they are needed more than once.
    kept: Vec<ScalarBuffer<u32>>,
}

impl DenseGroups {
    /// Numbers the groups of `columns`, each given in the same slices, for as many `uses` of [`Self::of_slice`].
    /// `None` if there may be too many.
    pub fn find(ctx: &Context, columns: Vec<Vec<ArrayRef>>, uses: usize) -> Result<Option<Self>> {
        let rows = columns[0].iter().map(|array| array.len()).sum();
        Self::among(ctx, columns, rows)?.map(|groups| groups.kept_for(ctx, uses)).transpose()
    }

    /// For slices of a table whose groups are known to be few enough.
    pub fn of_share(ctx: &Context, columns: Vec<Vec<ArrayRef>>) -> Result<Option<Self>> {
        Self::among(ctx, columns, usize::MAX)
    }

    /// For values that come from a table of so many rows.
    fn among(ctx: &Context, columns: Vec<Vec<ArrayRef>>, rows: usize) -> Result<Option<Self>> {
        let limit = (rows / ROWS_PER_GROUP).clamp(FEW_GROUPS, MAX_GROUPS);
        let mut groups = Self { domains: Vec::new(), count: 1, kept: Vec::new() };
        for slices in columns {
            ctx.check()?;
            let Some(domain) = Domain::find(slices, rows, limit / groups.count)? else { return Ok(None) };
            groups.count *= domain.values.len();
            groups.domains.push(domain);
        }
        Ok(Some(groups))
    }

    fn kept_for(mut self, ctx: &Context, uses: usize) -> Result<Self> {
        if uses > 1 {
            let keep = |slice: usize| {
                let codes = self.of_slice(slice);
                ctx.budget().claim(&UInt32Array::new(codes.clone(), None)).map(|()| codes)
            };
            self.kept = (0..self.slices()).into_par_iter().map(keep).collect::<Result<_>>()?;
        }
        Ok(self)
    }

    /// The groups that [`Self::find`] would give for columns of a spread table, with none of its slices.
    pub fn of_nodes(ctx: &Context, table: &Table, columns: &[usize]) -> Result<Option<Self>> {
        let answers = ask(ctx, table, Slices::of(table).buckets(), &Occurring { columns: columns.to_vec() }, &[])?;
        if !answers.iter().all(|answer| answer.head) {
            return Ok(None);
        }
        let of_column = |column: usize| answers.iter().map(|answer| answer.arrays[column].clone()).collect();
        Self::among(ctx, (0..columns.len()).map(of_column).collect(), table.rows())
    }

    /// Each column's distinct values.
    pub fn values(&self) -> Vec<ArrayRef> {
        self.domains.iter().map(|domain| domain.values.clone()).collect()
    }

    /// Numbers some slices of a table as the groups of all of it are, given the [`Self::values`] of those.
    pub fn within(ctx: &Context, values: &[ArrayRef], mut columns: Vec<Vec<ArrayRef>>, uses: usize) -> Result<Self> {
        columns.iter_mut().zip(values).for_each(|(slices, values)| slices.push(values.clone()));
        let mut groups = Self::of_share(ctx, columns)?.expect("all the values were few enough");
        for (domain, values) in groups.domains.iter_mut().zip(values) {
            domain.slices.pop();
            domain.values = values.clone();
        }
        groups.kept_for(ctx, uses)
    }

    /// The number of possible groups, some of which may have no rows.
    pub fn count(&self) -> usize {
        self.count
    }

    fn slices(&self) -> usize {
        self.domains[0].slices.len()
    }

    /// Consecutive slices of a table that share one set of states. The data alone decides them.
    pub fn spans(&self, rows: usize, slices: usize) -> Vec<Range<usize>> {
        let spans = (1usize << (rows / (ROWS_PER_GROUP * self.count)).max(2).ilog2()).min(slices);
        (0..spans).map(|span| span * slices / spans..(span + 1) * slices / spans).collect()
    }

    /// The group of each row of a slice.
    pub fn of_slice(&self, slice: usize) -> ScalarBuffer<u32> {
        if let Some(kept) = self.kept.get(slice) {
            return kept.clone();
        }
        let mut groups = self.domains[0].codes(slice);
        for domain in &self.domains[1..] {
            let radix = domain.values.len() as u32;
            groups.iter_mut().zip(domain.codes(slice)).for_each(|(group, code)| *group = *group * radix + code);
        }
        groups.into()
    }

    /// A numeric column's values group after group, and where each group starts, followed by the end.
    pub fn gather(&self, slices: &[ArrayRef]) -> (Vec<f64>, Vec<usize>) {
        let spans = self.spans(slices.iter().map(|array| array.len()).sum(), slices.len());
        let of_slice = |slice: usize| {
            let (groups, values) = (self.of_slice(slice), numbers(&slices[slice]));
            (0..values.len()).map(move |row| (groups[row] as usize, values[row]))
        };
        parallel::distribute(spans.len(), self.count, |span| spans[span].clone().flat_map(of_slice))
    }

    /// Each column's stored values for these groups.
    pub fn keys(&self, groups: &[u32]) -> Result<Vec<ArrayRef>> {
        let mut place = self.count as u32;
        let key = |domain: &Domain| {
            let radix = domain.values.len() as u32;
            place /= radix;
            take(&domain.values, &groups.iter().map(|group| group / place % radix).collect())
        };
        self.domains.iter().map(key).collect()
    }
}

/// Whether the values of some columns in some slices are few enough to number, and if so, the values.
#[derive(Clone, Serialize, Deserialize)]
pub struct Occurring {
    columns: Vec<usize>,
}

impl Question for Occurring {
    const NAME: &'static str = "occurring values";
    type Answer = bool;

    fn answer(&self, ctx: &Context, Asked { table, parts, .. }: Asked<'_>) -> Result<Parcel<bool>> {
        let groups = DenseGroups::among(ctx, Slices::of(table).by_column(ctx, &self.columns, parts)?, table.rows())?;
        Ok(Parcel { head: groups.is_some(), arrays: groups.map(|groups| groups.values()).unwrap_or_default() })
    }
}
