//! GROUPBY: the combinations of values that occur.

use maser_engine::kernels::take_all;
use maser_engine::{Column, Ends, GroupRows, Kind, Table, Tabulation};
use serde::{Deserialize, Serialize};

use super::{Ranking, Weight};
use crate::each_group::GroupWork;
use crate::grouped::Names;
use crate::statistics::with_last_headings;
use crate::{Context, Report, Result, Scope};

/// A row for each distinct combination of some columns' formatted values, with its count or its score.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct GroupBy {
    /// The groups within which combinations are ranked, and the columns; if those are empty, all but nested ones, the
    /// weight and the group columns. Its `descending` also puts the highest combination first.
    pub scope: Scope,
    /// Formats in place of the first columns' own, except where they are empty.
    pub formats: Vec<String>,
    /// The order of the combinations. A weight also gives them their score.
    pub order: Ranking,
    /// The score, where the order is not by a weight.
    pub weight: Option<Weight>,
    /// Keeps only so many combinations in each group, from the start of the order.
    pub limit: Option<usize>,
    /// Leaves out the combinations that have a missing value.
    pub nomiss: bool,
}

impl GroupBy {
    /// The group columns, the columns, `_Frequency_`, and with a weight `_Score_`.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let weight = if let Ranking::Weight(weight) = &self.order { Some(weight) } else { self.weight.as_ref() };
        let others = Vec::from_iter(weight.map(|weight| weight.column.clone()));
        let is_weight = |column: &Column| others.iter().any(|name| maser_engine::same_name(name, &column.name));
        let names = self.scope.listed(table, |column| column.kind() != Kind::Other && !is_weight(column))?;
        let grouped = self.scope.grouped(ctx, table, (&names, &self.formats), &others)?;
        let (positions, variables): (Vec<usize>, Vec<&Column>) =
            grouped.classes.iter().map(|class| (class.position, &class.column)).unzip();

        let weight = weight.map(|weight| weight.bound(&grouped)).transpose()?;
        let tabulation =
            Tabulation { groups: &grouped.groups, variables: &positions, weight, skip_missing: self.nomiss };
        let wanted = self.limit.unwrap_or(usize::MAX);
        let [top, bottom] = if self.scope.descending { [wanted, 0] } else { [0, wanted] };
        let levels = match self.order.by().filter(|_| self.limit.is_some()) {
            Some(by) => tabulation.candidates(ctx, &grouped.table, Ends { by, top, bottom })?,
            None => tabulation.levels(ctx, &grouped.table)?,
        };

        let figures = levels.columns()[grouped.groups.len() + variables.len()..].iter().zip(["_Frequency_", "_Score_"]);
        let figures: Vec<Column> = figures.map(|(figure, name)| Column::new(name, figure.data_type.clone())).collect();
        let mut taken = Names::of(&figures);
        let columns = variables.iter().map(|&column| taken.unique(column.clone())).chain(figures).collect();
        let variables = variables.into_iter().cloned().collect();
        let result = Ordered { order: self.order.clone(), variables, ends: [top, bottom] }
            .on_each_group(ctx, &levels, columns)?;
        let headings = [Some("Frequency")].into_iter().chain(weight.map(|_| Some("Score"))).collect();
        Ok(with_last_headings(grouped.report(ctx, "Groups", result)?, headings))
    }
}

/// Keeps so many of each group's highest and lowest combinations, in their order.
#[derive(Serialize, Deserialize)]
pub(super) struct Ordered {
    order: Ranking,
    variables: Vec<Column>,
    ends: [usize; 2],
}

impl GroupWork for Ordered {
    const NAME: &'static str = "rows of GROUPBY";

    fn make(&self, ctx: &Context, levels: GroupRows) -> Result<GroupRows> {
        let picked = self.order.pick(ctx, &levels, &Vec::from_iter(&self.variables), self.ends)?;
        Ok(GroupRows { starts: picked.starts.into(), arrays: take_all(&levels.arrays, &picked.rows.into())? })
    }
}
