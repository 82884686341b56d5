//! Requests that work on numbered groups.

use std::ops::RangeInclusive;

use maser_engine::{
    Depth, Divisor, Frame, Layout, Numbering, Select, SortKey, Subset, Table, Tallies, Tally, fetch, find_column,
};
use serde::{Deserialize, Serialize};

use crate::building::{Builder, count_column, number_column};
use crate::by::{frame_of, positions_of};
use crate::census::{Census, Inquiry, Population, Usage, Weighing};
use crate::formatted::formatted_keys;
use crate::runs::{self, in_runs};
use crate::{Context, Error, Result, Variable, resolve_names, with_formatted};

/// Each row's group by the formatted values of some columns, in ascending order.
pub(crate) fn numbered(ctx: &Context, table: &Table, by: &[String]) -> Result<Numbering> {
    let (table, keys) = with_keys(ctx, table, by, &[])?;
    Ok(frame_of(ctx, &table, &keys)?.groups(ctx)?)
}

/// A table of the same rows that has `others`, and columns in which each formatted value of `by` is its lowest raw one;
/// and the names of those.
fn with_keys(ctx: &Context, table: &Table, by: &[String], others: &[String]) -> Result<(Table, Vec<String>)> {
    let keys = formatted_keys(ctx, table.source("the table"), by, &[])?;
    let variables: Vec<Variable> = others.iter().map(|name| name.as_str().into()).collect();
    let (names, spelled) = (keys.names().to_vec(), resolve_names(&variables, table.columns())?);
    Ok((if keys.has_derived() { keys.into_table(ctx, &spelled)? } else { table.clone() }, names))
}

/// The skewness and the excess kurtosis of numeric columns.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Shape {
    /// The columns whose formatted values make the groups.
    pub by: Vec<String>,
    /// The columns to analyse.
    pub columns: Vec<String>,
}

impl Shape {
    /// `_Skewness_` and `_Kurtosis_`, in the rows of a [`Summary`](crate::Summary) as that is printed.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Frame> {
        let (table, classes) = with_keys(ctx, table, &self.by, &self.columns)?;
        let population = Population::new(ctx, &table, Usage::default(), Weighing::default())?;
        let variables = self.columns.iter().map(|name| (name.clone(), Depth::Powers)).collect();
        let Census { sizes, tallies, .. } = population.count(&Inquiry { classes, variables, ..Inquiry::default() })?;
        // Without groups, a table with no rows has its row too.
        let count = if self.by.is_empty() { 1 } else { sizes.len() };
        let tally = |own: &Tallies, group: usize| if sizes.is_empty() { Tally::EMPTY } else { own.get(group) };
        let each = || (0..count).flat_map(|group| tallies.iter().map(move |own| tally(own, group)));
        let mut result = Builder::new(ctx, count * tallies.len());
        result.numbers(number_column("_Skewness_", ""), each().map(|tally| tally.skewness(Divisor::Df)).collect())?;
        result.numbers(number_column("_Kurtosis_", ""), each().map(|tally| tally.kurtosis(Divisor::Df)).collect())?;
        Ok(result.into_frame())
    }
}

/// The rows of each group, or one of them, with the group's number and size.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GroupInfo {
    /// The columns whose formatted values make the groups.
    pub by: Vec<String>,
    /// Has each of those followed by its formatted values, as `name_f`.
    pub formatted: bool,
    /// Further columns to take along.
    pub copied: Vec<String>,
    /// The order of the rows within a group. Ties keep the table's.
    pub order: Vec<SortKey>,
    /// Keeps only this row of each group, counted from 1.
    pub position: Option<usize>,
    /// Keeps the groups that have a missing value in their key.
    pub missing: bool,
    /// The numbers of rows that a group may have.
    pub sizes: RangeInclusive<usize>,
    /// Refuses more groups than this.
    pub most_groups: Option<usize>,
    /// The name of a column for the group's number, counted from 1.
    pub number_column: Option<String>,
    /// The name of a column for the group's size.
    pub size_column: Option<String>,
    /// The name of a column for the row's position in its group.
    pub position_column: Option<String>,
    /// The name of a column for the sizes of the groups so far, together.
    pub total_column: Option<String>,
}

impl GroupInfo {
    /// The key, the copied columns and the named ones, in ascending order of the key; and the number of groups.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<(Table, usize)> {
        let others = Vec::from_iter(self.copied.iter().chain(self.order.iter().map(|key| &key.column)).cloned());
        let (keyed, classes) = with_keys(ctx, table, &self.by, &others)?;
        let order = Vec::from_iter(classes.iter().map(SortKey::ascending).chain(self.order.iter().cloned()));
        let (keys, sizes) = self.groups(ctx, table, (&keyed, classes))?;
        let lacking: Vec<_> = (0..self.by.len()).filter(|_| !self.missing).map(|key| keys.missing(ctx, key)).collect();
        let is_kept =
            |&group: &usize| self.sizes.contains(&sizes[group]) && !lacking.iter().any(|key| key.value(group));
        let kept: Vec<usize> = (0..sizes.len()).filter(is_kept).collect();
        if let Some(limit) = self.most_groups.filter(|&most| kept.len() > most) {
            return Err(Error::Limit { what: "groups", limit });
        }

        // Once the rows are sorted, each group is a run of them.
        let (ends, totals) = (sums(sizes.iter().copied()), sums(kept.iter().map(|&group| sizes[group])));
        let start = |group: usize| ends[group] - sizes[group];
        let keys = keys.take(ctx, &kept.iter().map(|&group| group as u32).collect())?;
        let keys = with_formatted(ctx, &keys, if self.formatted { self.by.len() } else { 0 })?;
        let mut groups = Builder::new(ctx, kept.len());
        groups.add(&keys);
        for (figure, name) in ["\0number", "\0size", "\0total", "\0first"].into_iter().enumerate() {
            let value = |(rank, &group): (usize, &usize)| {
                [rank + 1, sizes[group], totals[rank], start(group) + 1][figure] as i64
            };
            groups.integers(count_column(name, ""), kept.iter().enumerate().map(value))?;
        }
        let (copied, own) = (positions_of(&keyed, &self.copied)?, Vec::from_iter(0..self.copied.len()));
        let sorted = if copied.is_empty() { keyed } else { fetch(ctx, &keyed, &copied, &order, 0..usize::MAX)? };
        let rows = |&group: &usize| {
            let places =
                self.position.map_or(0..sizes[group], |position| position.max(1) - 1..position.min(sizes[group]));
            places.map(move |place| start(group) + place)
        };
        let rows = Subset::listed(runs::numbered(&sorted, &own)?, kept.iter().flat_map(rows));
        let placed = in_runs(ctx, &rows, groups.into_frame())?;

        let (width, last) = (keys.columns().len(), placed.columns().len() - 1);
        let mut shown = Vec::from_iter(keys.columns().iter().map(|column| column.name.clone()).enumerate());
        shown.extend(own.iter().map(|&at| (width + 3 + at, sorted.columns()[at].name.clone())));
        let names = [&self.number_column, &self.size_column, &self.position_column, &self.total_column];
        let figures = [width, width + 1, last, width + 2].into_iter().zip(names);
        shown.extend(figures.filter_map(|(position, name)| Some((position, name.clone()?))));
        Ok((Table::build(ctx, &Select::new(placed.source("the result"), shown)?, &Layout::default())?, kept.len()))
    }

    /// The keys of all groups in ascending order, described as in `table`, and their sizes.
    fn groups(
        &self,
        ctx: &Context,
        table: &Table,
        (keyed, classes): (&Table, Vec<String>),
    ) -> Result<(Frame, Vec<usize>)> {
        let population = Population::new(ctx, keyed, Usage::default(), Weighing::default())?;
        let Census { cells, sizes, .. } = population.count(&Inquiry { classes, ..Inquiry::default() })?;
        let (values, mut keys) = (cells.keys(ctx)?, Frame::without_columns(sizes.len()));
        for (position, name) in self.by.iter().enumerate() {
            let own = &table.columns()[find_column(table.columns(), name)?];
            keys = keys.beside(&values.select(&[position]).described(|_| own.clone()));
        }
        Ok((keys, sizes.iter().map(|&size| size as usize).collect()))
    }
}

/// The sum of the numbers up to each.
fn sums(numbers: impl Iterator<Item = usize>) -> Vec<usize> {
    let add = |sum: &mut usize, number: usize| {
        *sum += number;
        Some(*sum)
    };
    numbers.scan(0, add).collect()
}
