//! PROC PRINT: a table's rows, and their totals.

use maser_engine::kernels::require_sortable;
use maser_engine::{Column, Frame, Numbering, Sample, Table, Tally, fetch};
use serde::{Deserialize, Serialize};

use crate::building::{Builder, count_column, number_column};
use crate::by::{ByGroups, frame_of, positions_of};
use crate::{By, Context, Report, Result};

const COUNT: &str = "_N_";

/// Lists every row of a table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Print {
    /// The BY groups, which come one after the other.
    pub by: By,
    /// The columns, in order.
    pub columns: Vec<String>,
    /// The one among them that numbers the rows, which is always headed by its label.
    pub numbers: Option<String>,
    /// Whether a column is headed by its label, if it has one.
    pub labels: bool,
    /// A character of the labels that stands for a blank.
    pub split: Option<char>,
    /// The columns whose totals are wanted, for each BY group and for all rows.
    pub sums: Vec<String>,
    /// Whether the totals include the number of rows.
    pub count: bool,
}

impl Print {
    /// The rows, then the totals of the BY groups, then those of all rows.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Vec<Report>> {
        let by = (!self.by.keys.is_empty()).then(|| self.by.groups(ctx, table)).transpose()?;
        let rows = match by.as_ref().filter(|by| !by.groups.of_row().is_sorted()) {
            Some(by) => {
                frame_of(ctx, table, &self.columns)?.take(ctx, &by.groups.rows_by_group(ctx)?.into())?.into_table()?
            }
            None => fetch(ctx, table, &positions_of(table, &self.columns)?, &[], 0..usize::MAX)?,
        };
        let mut reports = vec![self.report("Rows", rows, self.numbers.as_deref())];
        if (self.count || !self.sums.is_empty()) && table.rows() > 0 {
            if let Some(by) = &by {
                reports.push(self.report("Group totals", self.totals(ctx, table, by)?, Some(COUNT)));
            }
            require_sortable(table.rows())?;
            let all =
                ByGroups { groups: Numbering::of_runs(&[0, table.rows() as u32]), keys: Frame::without_columns(1) };
            reports.push(self.report("Totals", self.totals(ctx, table, &all)?, Some(COUNT)));
        }
        Ok(reports)
    }

    fn totals(&self, ctx: &Context, table: &Table, ByGroups { groups, keys }: &ByGroups) -> Result<Table> {
        let mut totals = Builder::new(ctx, groups.count());
        totals.add(keys);
        if self.count {
            totals.integers(count_column(COUNT, "N"), groups.sizes().iter().map(|&size| size.into()))?;
        }
        for name in &self.sums {
            let frame = frame_of(ctx, table, &[name])?;
            let tallies =
                Sample { values: &frame.numbers(ctx, 0)?, frequencies: None, weights: None }.tallies(ctx, groups)?;
            let Column { name, format, label, .. } = frame.columns()[0].clone();
            totals.numbers(
                Column { format, label, ..number_column(name, "") },
                tallies.iter().map(Tally::sum).collect(),
            )?;
        }
        Ok(totals.into_frame().into_table()?)
    }

    /// `added` names a column that is not the table's own.
    fn report(&self, title: &str, rows: Table, added: Option<&str>) -> Report {
        let heading = |column: &Column| match (&column.label, self.split) {
            (Some(label), _) if added == Some(&column.name) => label.clone(),
            (Some(label), Some(split)) => label.replace(split, " "),
            (Some(label), None) if self.labels => label.clone(),
            _ => column.name.clone(),
        };
        let headings = rows.columns().iter().map(|column| Some(heading(column))).collect();
        Report { headings, ..Report::new(title, rows) }
    }
}
