//! DISTINCT: how many different values there are.

use maser_engine::{Column, GroupRows, Kind, Table, Tabulation};
use serde::{Deserialize, Serialize};

use super::listing::{names_array, stacked};
use crate::building::{count_column, text_column};
use crate::each_group::GroupWork;
use crate::statistics::with_last_headings;
use crate::{Context, Report, Result, Scope};

/// Exact counts of distinct raw values: a row for each group and column.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Distinct {
    /// The groups, and the columns; if those are empty, all but nested ones and the group columns.
    pub scope: Scope,
    /// Does not count missing values, of which each kind is otherwise one value.
    pub nomiss: bool,
}

impl Distinct {
    /// The group columns, `_Column_`, the number of values as `_N_`, and that of rows that are missing as `_NMiss_`.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let names = self.scope.listed(table, |column| column.kind() != Kind::Other)?;
        let grouped = self.scope.grouped(ctx, table, (&[], &[]), &names)?;
        let columns = [text_column("_Column_", ""), count_column("_N_", ""), count_column("_NMiss_", "")];
        let of_variable = |name: &String| {
            let position = grouped.position(name)?;
            let (groups, variables) = (&grouped.groups, &[position]);
            let tabulation = Tabulation { groups, variables, weight: None, skip_missing: self.nomiss };
            let counts = tabulation.distinct(ctx, &grouped.table)?;
            Named(grouped.table.columns()[position].clone()).on_each_group(ctx, &counts, columns.to_vec())
        };
        let result = stacked(ctx, names.iter().map(of_variable).collect::<Result<_>>()?)?;
        let report = grouped.report(ctx, "Distinct values", result)?;
        Ok(with_last_headings(report, vec![Some("Column"), Some("Distinct"), Some("Missing")]))
    }
}

/// Puts a variable's name before its counts.
#[derive(Serialize, Deserialize)]
pub(super) struct Named(Column);

impl GroupWork for Named {
    const NAME: &'static str = "rows of DISTINCT";

    fn make(&self, _: &Context, mut counts: GroupRows) -> Result<GroupRows> {
        counts.arrays.insert(0, names_array(&self.0, counts.rows()));
        Ok(counts)
    }
}
