//! FREQUENCY: how often each value occurs.

use maser_engine::{Column, GroupRows, Table, Tabulation};
use serde::{Deserialize, Serialize};

use super::has_formatted_values;
use super::listing::{Listing, integers, names_array, stacked};
use crate::building::{count_column, text_column};
use crate::each_group::GroupWork;
use crate::grouped::Classified;
use crate::statistics::with_last_headings;
use crate::{Context, Picture, Report, Result, Scope};

/// One-way counts of formatted values: a row for each group, column and level, with the levels in ascending order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Frequency {
    /// The groups, and the columns; if those are empty, all numbers and text but the group columns.
    pub scope: Scope,
    /// Formats in place of the first columns' own, except where they are empty.
    pub formats: Vec<String>,
    /// Leaves out missing values, which are otherwise levels like any other.
    pub nomiss: bool,
}

impl Frequency {
    /// The group columns, `_Column_`, `_Level_`, `_Fmtvar_`, the lowest raw value as `_Numvar_` or `_Charvar_`, and
    /// `_Frequency_`.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let names = self.scope.listed(table, has_formatted_values)?;
        let grouped = self.scope.grouped(ctx, table, (&names, &self.formats), &[])?;
        let listing = Listing::of(grouped.classes.iter().map(|class| &class.column));
        let mut columns = vec![text_column("_Column_", ""), count_column("_Level_", "")];
        columns.extend(listing.columns().chain([count_column("_Frequency_", "")]));

        let of_variable = |Classified { position, column }: &Classified| {
            let (groups, variables) = (&grouped.groups, &[*position]);
            let tabulation = Tabulation { groups, variables, weight: None, skip_missing: self.nomiss };
            let levels = tabulation.levels(ctx, &grouped.table)?;
            Listed { column: column.clone(), listing: listing.clone() }.on_each_group(ctx, &levels, columns.clone())
        };
        let result = stacked(ctx, grouped.classes.iter().map(of_variable).collect::<Result<_>>()?)?;

        let title = if let [name] = &names[..] { format!("Frequencies of {name}") } else { "Frequencies".to_owned() };
        let report = grouped.report(ctx, &title, result)?;
        let mut headings = vec![(names.len() > 1).then_some("Column"), Some("Level"), Some("Formatted Value")];
        // Beside numbers, text would show a second time in a column that is mostly empty.
        headings.extend((1..listing.columns().count()).map(|at| (at == 1).then_some("Value")));
        headings.push(Some("Frequency"));
        let series = report.table.columns()[..=grouped.groups.len()].iter().map(|column| column.name.clone()).collect();
        let picture = Picture::Bars { series, label: "_Fmtvar_".to_owned(), length: "_Frequency_".to_owned() };
        Ok(with_last_headings(report, headings).drawn_as(picture))
    }
}

/// Numbers and formats a variable's levels.
#[derive(Serialize, Deserialize)]
pub(super) struct Listed {
    column: Column,
    listing: Listing,
}

impl GroupWork for Listed {
    const NAME: &'static str = "rows of FREQUENCY";

    fn make(&self, ctx: &Context, levels: GroupRows) -> Result<GroupRows> {
        let numbers = integers(levels.groups().flat_map(|group| 1..=group.len()));
        let mut arrays = vec![names_array(&self.column, levels.rows()), numbers];
        arrays.extend(self.listing.arrays(ctx, &self.column, &levels.arrays[0])?);
        arrays.push(levels.arrays[1].clone());
        Ok(GroupRows { arrays, ..levels })
    }
}
