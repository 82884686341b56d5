//! AGGREGATE: statistics for each period of time, or for the window that ends with it.

mod method;
mod periods;

use maser_engine::kernels::take;
use maser_engine::spread::{Answer, Cargo, Delivery, Job, Kept, run_on};
use maser_engine::{Column, GroupRows, Kind, Layout, Select, SortKey, Spans, Table, find_column};
use serde::{Deserialize, Serialize};

use method::Source;
pub use method::{Method, Threshold};
pub use periods::Time;
use periods::{Calendar, Periods};

use crate::each_group::GroupWork;
use crate::grouped::{Grouped, Names};
use crate::{Context, Error, Report, Result, Scope, Variable, resolve, resolve_names};

/// The most statistics that one request may have.
const MAX_STATISTICS: usize = 10_000;

/// Statistics of each group's periods: a row for each period that has rows, in order of time.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Aggregate {
    /// The groups, and columns that get their default method. With none here or in `aggregations`, all numeric ones do.
    pub scope: Scope,
    /// What to compute.
    pub aggregations: Vec<Aggregation>,
    /// What makes the periods. Without it, each group is one.
    pub time: Option<Time>,
    /// Columns to carry along. A period shows their lowest value.
    pub keep: Vec<Variable>,
    /// Gives a row for each row, with its own time and kept values, and the statistics of its period.
    pub keep_records: bool,
}

/// Statistics that an [`Aggregate`] computes.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Aggregation {
    /// The column, or a list of them.
    pub column: Variable,
    /// The statistics; if empty, the sum of a number and the count of anything else.
    #[serde(default)]
    pub methods: Vec<Method>,
}

/// A request with its columns found. The columns that are read are the time, the kept ones and the analysed ones.
#[derive(Serialize, Deserialize)]
pub(crate) struct Plan {
    /// What makes the periods, and its column.
    time: Option<(Time, Column)>,
    keep_records: bool,
    kept: usize,
    /// The methods of each analysed column.
    methods: Vec<Vec<Method>>,
}

impl Aggregate {
    /// The group columns, the time, the kept columns, and for each statistic a column named like `price_Mean`.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let column = |name: &String| Result::<_>::Ok(&table.columns()[find_column(table.columns(), name)?]);
        let id = self.time.as_ref().map(|time| column(&time.id)).transpose()?;
        let calendar = self.time.as_ref().zip(id).map(|(time, id)| Calendar::new(ctx, time, id)).transpose()?;
        let kept = resolve_names(&self.keep, table.columns())?;
        let (analysed, methods): (Vec<&Column>, Vec<Vec<Method>>) = self.wanted(table, id)?.into_iter().unzip();

        let mut own = Vec::from_iter(calendar.as_ref().map(|calendar| calendar.column(self.keep_records)));
        own.extend(kept.iter().map(|name| column(name).cloned()).collect::<Result<Vec<_>>>()?);
        for (column, methods) in analysed.iter().zip(&methods) {
            own.extend(methods.iter().map(|method| method.column(column)).collect::<Result<Vec<_>>>()?);
        }
        let mut names = Names::default();
        let own = own.into_iter().map(|column| names.unique(column)).collect();

        let name = |column: &Column| column.name.clone();
        let read: Vec<String> =
            id.map(name).into_iter().chain(kept.clone()).chain(analysed.into_iter().map(name)).collect();
        let grouped = self.scope.grouped(ctx, table, (&[], &[]), &read)?;
        let rows = self.in_order(ctx, &grouped, &read)?;
        let time = self.time.clone().zip(id.cloned());
        let plan = Plan { time, keep_records: self.keep_records, kept: kept.len(), methods };
        let result = match rows.is_spread() && grouped.groups.is_empty() {
            true => run_on(ctx, &rows.owners()[..1], &OneGroup { plan, own }, &Cargo::table(&rows))?.into_table()?,
            false => plan.on_each_group(ctx, &rows, own)?,
        };
        grouped.report(ctx, "Aggregates", result)
    }

    /// The analysed columns with their methods. Neighbours of one column are joined, so that they share their sums.
    fn wanted<'t>(&self, table: &'t Table, id: Option<&Column>) -> Result<Vec<(&'t Column, Vec<Method>)>> {
        let mut plain = Vec::new();
        if self.aggregations.is_empty() || !self.scope.columns.is_empty() {
            let names = self.scope.listed(table, |column| column.kind() == Kind::Number && Some(column) != id)?;
            plain.extend(
                names.into_iter().map(|name| Aggregation { column: Variable::Name(name), methods: Vec::new() }),
            );
        }
        let mut wanted: Vec<(&Column, Vec<Method>)> = Vec::new();
        let mut count = 0;
        for Aggregation { column, methods } in plain.iter().chain(&self.aggregations) {
            for position in resolve(std::slice::from_ref(column), table.columns())? {
                let column = &table.columns()[position];
                let default = [if column.kind() == Kind::Number { Method::Sum } else { Method::N }];
                let methods = if methods.is_empty() { &default } else { &methods[..] };
                match wanted.last_mut() {
                    Some((last, all)) if last.name == column.name => all.extend_from_slice(methods),
                    _ => wanted.push((column, methods.to_vec())),
                }
                count += methods.len();
                if count > MAX_STATISTICS {
                    return Err(Error::Limit { what: "statistics in the result", limit: MAX_STATISTICS });
                }
            }
        }
        Ok(wanted)
    }

    /// The groups and the columns to `read`, partitioned by the groups and in order of time. A table that is laid out
    /// so already is not copied.
    fn in_order(&self, ctx: &Context, grouped: &Grouped<'_>, read: &[String]) -> Result<Table> {
        let columns = grouped.table.columns();
        let mut chosen: Vec<(usize, String)> =
            grouped.groups.iter().map(|&at| (at, columns[at].name.clone())).collect();
        let key: Vec<String> = chosen.iter().map(|(_, name)| name.clone()).collect();
        // A column may be read twice, and may also be a group's.
        let mut names = Names::of(&grouped.groups.iter().map(|&at| columns[at].clone()).collect::<Vec<_>>());
        for name in read {
            let position = grouped.position(name)?;
            chosen.push((position, names.unique(columns[position].clone()).name));
        }
        let order = Vec::from_iter(self.time.as_ref().map(|_| SortKey::ascending(&chosen[key.len()].1)));
        let source = Select::new(grouped.table.source("the table"), chosen)?;
        if !key.is_empty() {
            return Ok(Table::build(ctx, &source, &Layout { key, order })?);
        }
        let rows = Table::build(ctx, &source, &Layout::default())?;
        Ok(maser_engine::fetch(ctx, &rows, &grouped.after_groups(&rows), &order, 0..usize::MAX)?)
    }
}

impl GroupWork for Plan {
    const NAME: &'static str = "rows of AGGREGATE";

    fn make(&self, ctx: &Context, mut rows: GroupRows) -> Result<GroupRows> {
        let calendar = self.time.as_ref().map(|(time, id)| Calendar::new(ctx, time, id)).transpose()?;
        let periods = match &calendar {
            Some(calendar) => {
                rows = calendar.rows_in_range(&rows)?;
                calendar.periods(&rows)?
            }
            None => Periods::whole(&rows),
        };
        let (carried, analysed) = rows.arrays.split_at(usize::from(calendar.is_some()) + self.kept);
        let windows = Spans::new(ctx, &periods.windows);
        let numbered = periods.rows.iter().zip(0..).flat_map(|(rows, period)| rows.clone().map(move |_| period));
        let period_of_row = self.keep_records.then(|| numbered.collect());
        let mut figures = Vec::new();
        for (array, methods) in analysed.iter().zip(&self.methods) {
            let mut source = Source::new(&windows, array);
            for method in methods {
                let mut figure = source.compute(method)?;
                if let Some(periods) = &period_of_row {
                    figure = take(&figure, periods)?;
                }
                ctx.budget().claim(&figure)?;
                figures.push(figure);
            }
        }
        if self.keep_records {
            return Ok(GroupRows { starts: rows.starts.clone(), arrays: [carried, &figures].concat() });
        }
        let mut arrays = Vec::from_iter(periods.times);
        let own_rows = Spans::new(ctx, &periods.rows);
        for array in &carried[arrays.len()..] {
            arrays.push(Source::new(&own_rows, array).compute(&Method::Min)?);
        }
        arrays.extend(figures);
        Ok(GroupRows { starts: periods.starts.into(), arrays })
    }
}

/// The work on a spread table that is all one group, which meets on one worker as any other group does.
#[derive(Serialize, Deserialize)]
pub(crate) struct OneGroup {
    plan: Plan,
    own: Vec<Column>,
}

impl Job for OneGroup {
    const NAME: &'static str = "AGGREGATE without groups";
    type Reply = ();

    fn run(self, ctx: &maser_engine::Context, delivery: Delivery) -> maser_engine::Result<Answer<()>> {
        let result = self.plan.on_each_group(&Context::of_job(ctx), &delivery.tables[0], self.own)?;
        Ok(Answer::keeping(Kept::Share(result)))
    }
}
