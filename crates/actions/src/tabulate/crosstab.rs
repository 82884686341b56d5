//! CROSSTAB: one variable's levels down, and another's across.

use arrow::buffer::ScalarBuffer;
use arrow::datatypes::DataType;
use maser_engine::partial::whole_result;
use maser_engine::{Column, Frame, Numbering, Statistic, Table, Tabulation};
use serde::{Deserialize, Serialize};

use super::independence::{Axis, CountTables};
use crate::building::{Builder, repeated};
use crate::classes::picked;
use crate::grouped::{Classified, Grouped, Names};
use crate::spelling::shown;
use crate::statistics::each_once;
use crate::{Context, Error, Report, Result, Scope, resolve_names};

/// The most levels that a [`CrossTab`] may have across.
pub const MAX_CROSSTAB_COLUMNS: usize = 10_000;

/// A one-way or two-way table of formatted values for each group, with tests and measures of association.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CrossTab {
    /// The groups, and as its columns the row variable and any column variable.
    pub scope: Scope,
    /// Formats in place of those variables' own, except where they are empty.
    pub formats: Vec<String>,
    /// A numeric column whose `statistics` fill the cells, in place of counts.
    pub weight: Option<String>,
    /// The statistics of the weight, each of which makes a table; the sum, if this is empty.
    pub statistics: Vec<Statistic>,
    /// Leaves out the rows in which either variable is missing.
    pub nomiss: bool,
    /// Gives every group a row for each level that any group has.
    pub across_by: bool,
    /// Adds chi-square tests. They are of the weight's sums if those make a table, and otherwise of the counts.
    pub chisq: bool,
    /// Adds measures of association, of the same figures.
    pub measures: bool,
}

/// The cells that have rows, group by group.
struct Cells {
    /// The groups, the variables, the count, and the weight's statistics.
    frame: Frame,
    groups: Numbering,
    /// A row for each group.
    keys: Frame,
    /// For each variable, the levels that any group has, and their values.
    axes: Vec<(Numbering, Frame)>,
}

impl CrossTab {
    /// A report for each table, then that of the tests, then that of the measures.
    ///
    /// A table has the group columns, the row variable, and a column for each level of the column variable, which is
    /// named and labelled by that level.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Vec<Report>> {
        let each = self.scope.columns.iter().map(|item| resolve_names(std::slice::from_ref(item), table.columns()));
        let names = each.collect::<Result<Vec<_>>>()?.concat();
        let statistics = &each_once(self.checked_statistics(names.len())?)[..];
        let grouped = self.scope.grouped(ctx, table, (&names, &self.formats), self.weight.as_slice())?;
        let cells = self.count(ctx, &grouped, statistics)?;
        let (count, subject) = (grouped.groups.len() + names.len(), names.join(" by "));

        let mut reports = Vec::new();
        let mut add = |name: &str, title: String, built| {
            grouped.built_report(ctx, &title, built).map(|report| reports.push(report.named(name)))
        };
        match &self.weight {
            None => add("CrossTab", format!("Table of {subject}"), self.spread(ctx, &cells, count)?)?,
            Some(weight) => {
                for (figure, statistic) in (count + 1..).zip(statistics) {
                    add(
                        "CrossTab",
                        format!("{} of {weight} in {subject}", statistic.name()),
                        self.spread(ctx, &cells, figure)?,
                    )?;
                }
            }
        }
        if self.chisq || self.measures {
            let sums = statistics.iter().position(|statistic| *statistic == Statistic::Sum);
            let counts = cells.frame.numbers(ctx, sums.map_or(count, |at| count + 1 + at))?;
            if let Some(weight) = self.weight.as_ref().filter(|_| counts.iter().any(|&count| count < 0.0)) {
                return Err(Error::Unfit(format!(
                    "the weight `{weight}` has a negative sum in a cell, so there is no test"
                )));
            }
            let mut axes = cells.axes.iter().map(|(levels, values)| Axis { of_cell: levels.of_row(), values });
            let (rows, columns) = (axes.next().expect("there is a row variable"), axes.next());
            let tables =
                CountTables { keys: &cells.keys, starts: &cells.groups.starts(), rows, columns, counts: &counts };
            if self.chisq {
                add("ChiSq", format!("Chi-square tests of {subject}"), tables.tests(ctx)?)?;
            }
            if self.measures {
                add("Measures", format!("Measures of association of {subject}"), tables.measures(ctx)?)?;
            }
        }
        Ok(reports)
    }

    fn checked_statistics(&self, variables: usize) -> Result<&[Statistic]> {
        let unfit = |reason: &str| Err(Error::Unfit(reason.to_owned()));
        match (variables, &self.weight, &self.statistics[..]) {
            (0 | 3.., ..) => unfit("a crosstab has a row variable, and at most one column variable"),
            (1, ..) if self.measures => unfit("measures of association need a column variable"),
            (_, None, [_, ..]) => unfit("the statistics of a crosstab are those of its weight, which is not given"),
            (_, Some(_), []) => Ok(&[Statistic::Sum]),
            (_, _, statistics) => Ok(statistics),
        }
    }

    fn count(&self, ctx: &Context, grouped: &Grouped<'_>, statistics: &[Statistic]) -> Result<Cells> {
        let variables: Vec<usize> = grouped.classes.iter().map(|class| class.position).collect();
        let weight = self.weight.as_ref().map(|name| grouped.position(name)).transpose()?;
        let weight = weight.map(|position| (position, statistics));
        let tabulation =
            Tabulation { groups: &grouped.groups, variables: &variables, weight, skip_missing: self.nomiss };
        let levels = tabulation.levels(ctx, &grouped.table)?;
        let frame = whole_result(ctx, &levels)?;
        let keys = frame.select(&(0..grouped.groups.len()).collect::<Vec<_>>());
        let groups = Numbering::of_runs(&keys.run_starts(ctx)?);
        let axis = |(position, class): (usize, &Classified)| {
            let values = frame.select(&[position]).described(|_| class.column.clone());
            let levels = values.groups(ctx)?;
            let values = values.take(ctx, levels.first_rows())?;
            Ok((levels, values))
        };
        let axes = (grouped.groups.len()..).zip(&grouped.classes).map(axis).collect::<Result<_>>()?;
        Ok(Cells { keys: keys.take(ctx, groups.first_rows())?, frame, groups, axes })
    }

    /// The table of one of the cells' figures.
    fn spread<'c>(&self, ctx: &'c Context, cells: &Cells, figure: usize) -> Result<Builder<'c>> {
        let ((rows, row_values), across) = (&cells.axes[0], cells.axes.get(1));
        let width = across.map_or(1, |(levels, _)| levels.count());
        if width > MAX_CROSSTAB_COLUMNS {
            return Err(Error::Limit { what: "levels across the table", limit: MAX_CROSSTAB_COLUMNS });
        }
        let (groups, levels) = (cells.groups.of_row(), rows.of_row());
        let room = |lines: usize| ctx.budget().reserve(lines.saturating_mul((width + 1) * size_of::<f64>()));
        let (line_of_cell, (line_groups, line_levels)): (ScalarBuffer<u32>, _) = if self.across_by {
            drop(room(cells.groups.count() * rows.count())?);
            let lines = repeated(cells.groups.count(), rows.count())?;
            (groups.iter().zip(levels).map(|(group, level)| group * rows.count() as u32 + level).collect(), lines)
        } else {
            let runs = Frame::of_numbers(groups.len(), &[groups.clone(), levels.clone()]).run_starts(ctx)?;
            let lines = Numbering::of_runs(&runs);
            (lines.of_row().clone(), (picked(groups, lines.first_rows()), picked(levels, lines.first_rows())))
        };

        let _memory = room(line_groups.len())?;
        let model = &cells.frame.columns()[figure];
        let mut figures =
            vec![vec![if model.data_type == DataType::Int64 { 0.0 } else { f64::NAN }; line_groups.len()]; width];
        for (cell, &value) in cells.frame.numbers(ctx, figure)?.iter().enumerate() {
            let column = across.map_or(0, |(levels, _)| levels.of_row()[cell] as usize);
            figures[column][line_of_cell[cell] as usize] = value;
        }

        let mut table = Builder::new(ctx, line_groups.len());
        let mut names = Names::of(cells.keys.columns());
        table.take(&cells.keys, &line_groups)?;
        let row_column = names.unique(row_values.columns()[0].clone());
        table.take(&row_values.clone().described(|_| row_column.clone()), &line_levels)?;
        let columns = match across {
            Some((_, values)) => shown(ctx, values)?.into_iter().map(|level| level_column(level, model)).collect(),
            None => vec![Column { label: Some(model.name.trim_matches('_').to_owned()), ..model.clone() }],
        };
        for (column, figures) in columns.into_iter().zip(figures) {
            table.numbers(names.unique(column), figures)?;
        }
        Ok(table)
    }
}

fn level_column(level: String, model: &Column) -> Column {
    let name = if matches!(level.as_str(), "" | ".") { "Missing".to_owned() } else { level.clone() };
    Column { name, label: Some(level).filter(|level| !level.is_empty()), ..model.clone() }
}
