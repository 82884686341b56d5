//! The output tables and reports, in the shapes that SAS gives them.

use maser_engine::{Column, Frame, Level, Numbering, Table, same_name};

use super::analysis::{Analysis, Summary};
use super::{MeansOutput, Measure};
use crate::building::{Builder, count_column, interleaved, number_column, repeated, text_column};
use crate::classes::picked;
use crate::{Report, Result};

/// The length that SAS gives `_STAT_`.
const STAT_LENGTH: u32 = 8;

impl Analysis<'_> {
    pub(super) fn output(&self, output: &MeansOutput, summaries: &[&Summary]) -> Result<Table> {
        let by: Vec<u32> = summaries.iter().flat_map(|summary| summary.groups.by.iter().copied()).collect();
        let groups = self.group_columns(output, summaries, &by)?;
        // The groups lie type by type, and the table has every type of one BY group together.
        let order = Numbering::of_codes(by.into(), self.census.by_keys.rows()).rows_by_group(self.ctx)?;
        let in_order = |values: Vec<f64>| order.iter().map(|&group| values[group as usize]).collect::<Vec<f64>>();
        let is_default = output.columns.is_empty() && !self.request.variables.is_empty();
        let defaults = self.request.default_measures();
        let (group, place) = repeated(order.len(), if is_default { defaults.len() } else { 1 })?;

        // A summary of a summary has variables named _TYPE_ and _FREQ_, which give way to the new ones.
        let is_free = |name: &str| {
            let is_taken = groups.columns().iter().any(|column| same_name(&column.name, name));
            if is_taken {
                self.ctx.log(
                    Level::Warning,
                    &format!("A statistic is left out, as the output already has a column {name}."),
                );
            }
            !is_taken
        };
        let mut table = Builder::new(self.ctx, group.len());
        table.take(&groups, &picked(&order, &group))?;
        if is_default {
            let column = Column { length: Some(STAT_LENGTH), ..text_column("_STAT_", "") };
            table.choices(column, defaults.iter().map(|(_, name)| name), &place)?;
            for variable in self.request.variables.iter().filter(|name| is_free(name)) {
                let values = defaults.iter().map(|(measure, _)| self.values(summaries, variable, *measure, 0.0));
                let values = values.map(|values| values.map(in_order)).collect::<Result<Vec<_>>>()?;
                let column = inherited(self.column(variable)?, Measure::Mean, variable, output);
                table.numbers(column, interleaved(&values.iter().map(Vec::as_slice).collect::<Vec<_>>()))?;
            }
        }
        let tail = self.request.tail(output.columns.iter().map(|column| column.measure));
        for wanted in output.columns.iter().filter(|column| is_free(&column.name)) {
            let column = inherited(self.column(&wanted.variable)?, wanted.measure, &wanted.name, output);
            table.numbers(column, in_order(self.values(summaries, &wanted.variable, wanted.measure, tail)?))?;
        }
        Ok(table.into_frame().into_table()?)
    }

    /// The columns that tell the groups of all `summaries` apart, up to `_FREQ_`.
    fn group_columns(&self, output: &MeansOutput, summaries: &[&Summary], by: &[u32]) -> Result<Frame> {
        let (ctx, request) = (self.ctx, self.request);
        let mut columns = Builder::new(ctx, by.len());
        columns.take(&self.census.by_keys, &by.to_vec().into())?;
        for (class, levels) in self.levels.iter().enumerate() {
            let mut rows = Vec::with_capacity(by.len());
            for Summary { kind, groups, .. } in summaries {
                match request.is_in(class, *kind) {
                    true => {
                        rows.extend(&groups.levels[(0..class).filter(|&other| request.is_in(other, *kind)).count()])
                    }
                    false => rows.resize(rows.len() + groups.count(), levels.values.rows() as u32),
                }
            }
            columns.take(&levels.values.with_missing_row(ctx)?, &rows.into())?;
        }
        let ids = summaries.iter().flat_map(|summary| summary.ids.iter().copied());
        columns.take(&self.census.ids.with_missing_row(ctx)?, &ids.collect())?;

        let of_type =
            || summaries.iter().zip(0..).flat_map(|(summary, at)| std::iter::repeat_n(at, summary.groups.count()));
        let kinds = || of_type().map(|at: u32| summaries[at as usize].kind);
        if output.ways {
            columns.integers(count_column("_WAY_", ""), kinds().map(|kind| kind.count_ones().into()))?;
        }
        if request.type_as_text {
            let width = request.classes.len().max(1);
            let digits = summaries.iter().map(|summary| format!("{:0width$b}", summary.kind));
            let column = Column { length: Some(width as u32), ..text_column("_TYPE_", "") };
            columns.choices(column, digits, &of_type().collect())?;
        } else {
            columns.integers(count_column("_TYPE_", ""), kinds().map(|kind| kind as i64))?;
        }
        if output.levels {
            let runs = summaries.iter().flat_map(|summary| summary.groups.by.chunk_by(|a, b| a == b));
            columns.integers(count_column("_LEVEL_", ""), runs.flat_map(|run| 1..=run.len() as i64))?;
        }
        let sizes = summaries.iter().flat_map(|summary| summary.sizes.iter().copied());
        columns.numbers(count_column("_FREQ_", ""), sizes.collect())?;
        Ok(columns.into_frame())
    }

    /// A row for each group and variable.
    pub(super) fn report(&self, summary: &Summary) -> Result<Report> {
        let request = self.request;
        let variables = request.variables.iter().map(|name| self.column(name)).collect::<Result<Vec<_>>>()?;
        let (group, variable) = repeated(summary.groups.count(), variables.len().max(1))?;
        let mut report = Builder::new(self.ctx, group.len());
        report.take(&self.census.by_keys, &picked(&summary.groups.by, &group))?;
        let active = self.levels.iter().enumerate().filter(|(class, _)| request.is_in(*class, summary.kind));
        for ((_, levels), of_group) in active.zip(&summary.groups.levels) {
            report.take(&levels.values, &picked(of_group, &group))?;
        }
        if variables.is_empty() || !(request.classes.is_empty() || request.hide_sizes) {
            let sizes = group.iter().map(|&group| summary.sizes[group as usize]);
            report.numbers(count_column("_NObs_", "N Obs"), sizes.collect())?;
        }
        if variables.is_empty() {
            return Ok(report.into_report("Summary statistics")?.named("Summary"));
        }
        report.choices(text_column("_Column_", "Variable"), variables.iter().map(|column| &column.name), &variable)?;
        if variables.iter().any(|column| column.label.is_some()) {
            let labels = variables.iter().map(|column| column.label.as_deref().unwrap_or_default());
            report.choices(text_column("_Label_", "Label"), labels, &variable)?;
        }
        let tail = request.tail(request.reported.iter().copied());
        for &measure in &request.reported {
            let values = request.variables.iter().map(|variable| self.values(&[summary], variable, measure, tail));
            let values = values.collect::<Result<Vec<_>>>()?;
            let (name, heading) = (format!("_{}_", measure.name()), measure.heading());
            let column = match measure.is_count() {
                true => count_column(name, &heading),
                false => {
                    Column { format: request.decimals.map(|d| format!("32.{d}")), ..number_column(name, &heading) }
                }
            };
            report.numbers(column, interleaved(&values.iter().map(Vec::as_slice).collect::<Vec<_>>()))?;
        }
        Ok(report.into_report("Summary statistics")?.named("Summary"))
    }
}

/// The column for a statistic, which takes after its variable.
fn inherited(variable: &Column, measure: Measure, name: &str, output: &MeansOutput) -> Column {
    let mut column = if measure.is_count() { count_column(name, "") } else { number_column(name, "") };
    if !output.no_inherit {
        column.label = variable.label.clone();
        column.format = variable.shown_format().filter(|_| measure.keeps_format()).map(str::to_owned);
    }
    if output.auto_label {
        column.label = Some(format!("{}_{}", variable.label.as_ref().unwrap_or(&variable.name), measure.name()));
    }
    column
}
