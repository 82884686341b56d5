//! BY groups, in which the Base procedures work one after the other.

use maser_engine::{Frame, Numbering, SortKey, Table, find_column};
use serde::{Deserialize, Serialize};

use crate::runs::RUN;
use crate::spelling::shown;
use crate::{Context, Error, Result};

/// How the rows of a BY group must lie.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Placement {
    /// Together, with the groups in order. Anything else is an error.
    #[default]
    Sorted,
    /// Anywhere. The groups are put in order.
    Anywhere,
    /// Each run of equal keys is a group of its own.
    Runs,
}

/// A BY statement. Without keys, all rows are one group.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct By {
    /// The variables.
    pub keys: Vec<SortKey>,
    /// How the rows lie.
    pub placement: Placement,
}

/// A table's BY groups, numbered in BY order.
#[derive(Clone)]
pub(crate) struct ByGroups {
    pub(crate) groups: Numbering,
    /// A row for each group.
    pub(crate) keys: Frame,
}

impl By {
    /// The names of the variables.
    pub fn names(&self) -> Vec<String> {
        self.keys.iter().map(|key| key.column.clone()).collect()
    }

    pub(crate) fn groups(&self, ctx: &Context, table: &Table) -> Result<ByGroups> {
        self.groups_of(ctx, &frame_of(ctx, table, &self.names())?)
    }

    /// The groups of rows that have just the variables.
    pub(crate) fn groups_of(&self, ctx: &Context, frame: &Frame) -> Result<ByGroups> {
        let runs = Numbering::of_runs(&frame.run_starts(ctx)?);
        let keys = frame.take(ctx, runs.first_rows())?;
        if self.placement == Placement::Runs {
            return Ok(ByGroups { groups: runs, keys });
        }
        // Numbering the keys before they are ordered is the cheaper way where they are few and the runs many.
        let ascending = keys.groups(ctx)?;
        let distinct = keys.take(ctx, ascending.first_rows())?;
        let order = distinct.sorted_rows(ctx, &self.keys)?;
        let of_runs = ascending.joined(ctx, &ranks(&order));
        if self.placement == Placement::Sorted
            && let Some(run) = of_runs.of_row().windows(2).position(|pair| pair[0] > pair[1])
        {
            return Err(Error::NotSorted { by: self.to_string(), row: runs.first_rows()[run + 1] as usize + 1 });
        }
        Ok(ByGroups { groups: runs.joined(ctx, &of_runs), keys: distinct.take(ctx, &order.into())? })
    }
}

impl ByGroups {
    /// Words such as " in the BY group k=1"; none if there is no BY.
    pub(crate) fn describe(&self, ctx: &Context, group: u32) -> Result<String> {
        let key = self.keys.take(ctx, &vec![group].into())?;
        let mut words = String::new();
        for (position, column) in key.columns().iter().enumerate().filter(|(_, column)| column.name != RUN) {
            words += if words.is_empty() { " in the BY group" } else { "" };
            words += &format!(" {}={}", column.name, shown(ctx, &key.select(&[position]))?[0]);
        }
        Ok(words)
    }
}

impl std::fmt::Display for By {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let key = |key: &SortKey| format!("{}{}", if key.descending { "descending " } else { "" }, key.column);
        formatter.write_str(&self.keys.iter().map(key).collect::<Vec<_>>().join(" "))
    }
}

/// Numbers things by their place in `order`, which lists each once.
pub(crate) fn ranks(order: &[u32]) -> Numbering {
    let mut ranks = vec![0; order.len()];
    order.iter().zip(0..).for_each(|(&item, rank)| ranks[item as usize] = rank);
    Numbering::of_codes(ranks.into(), order.len())
}

/// The columns of a table that have these names.
pub(crate) fn frame_of(ctx: &Context, table: &Table, names: &[impl AsRef<str>]) -> Result<Frame> {
    Ok(Frame::of(ctx, table, &positions_of(table, names)?)?)
}

/// Where those columns are.
pub(crate) fn positions_of(table: &Table, names: &[impl AsRef<str>]) -> Result<Vec<usize>> {
    let mut positions: Vec<usize> = Vec::with_capacity(names.len());
    for name in names.iter().map(AsRef::as_ref) {
        // A long list mostly follows the table's order, and searching for each name would take quadratic time.
        let next = positions.last().map_or(0, |last| last + 1);
        let is_next = table.columns().get(next).is_some_and(|column| column.name == name);
        positions.push(if is_next { next } else { find_column(table.columns(), name)? });
    }
    Ok(positions)
}
