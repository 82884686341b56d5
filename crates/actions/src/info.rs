//! Actions that describe tables.

use std::sync::Arc;

use arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use maser_engine::spread::{self, Node, Status};
use maser_engine::{Batches, Kind, Layout, Table};
use serde::{Deserialize, Serialize};

use crate::formatted::GroupColumns;
use crate::{Catalog, Context, Report, Result, TableName, stated_layout};

/// Counts a table's rows.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct NumRows;

impl NumRows {
    /// One row, with the count in `_Rows_`.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let count = small_table(ctx, [("_Rows_", counts([Some(table.rows())]))])?;
        Ok(with_rows_heading(Report::new("Number of rows", count)))
    }
}

/// Lists tables with their sizes and layouts.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct TableInfo;

impl TableInfo {
    /// A row for each table.
    pub fn run(&self, ctx: &Context, tables: &[(TableName, Table)]) -> Result<Report> {
        let each = || tables.iter().map(|(_, table)| table);
        let partitions = each()
            .map(|table| stated_layout(table).is_partitioned().then(|| table.partition_count(ctx)).transpose())
            .collect::<maser_engine::Result<Vec<_>>>()?;
        let columns = [
            ("Table", texts(tables.iter().map(|(name, _)| Some(name.to_string())))),
            ("Rows", counts(each().map(|table| Some(table.rows())))),
            ("Columns", counts(each().map(|table| Some(table.columns().len())))),
            ("Bytes", counts(each().map(|table| Some(table.bytes())))),
            ("Partitions", counts(partitions)),
            ("Key", texts(each().map(|table| joined(table.keyed().layout().key.clone())))),
            ("Order", texts(each().map(|table| order_text(stated_layout(table))))),
        ];
        Ok(Report::new("Table information", small_table(ctx, columns)?))
    }
}

/// Lists a table's columns.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ColumnInfo;

impl ColumnInfo {
    /// A row for each column: its number, name, type in programs, length, format, label and Arrow type.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let each = || table.columns().iter();
        let columns = [
            ("Id", counts((1..=each().len()).map(Some))),
            ("Column", texts(each().map(|column| Some(&column.name)))),
            ("Type", texts(each().map(|column| Some(kind_name(column.kind()))))),
            ("Length", counts(each().map(|column| column.length.map(|length| length as usize)))),
            ("Format", texts(each().map(|column| column.format.as_ref()))),
            ("Label", texts(each().map(|column| column.label.as_ref()))),
            ("Storage", texts(each().map(|column| Some(column.data_type.to_string())))),
        ];
        Ok(Report::new("Column information", small_table(ctx, columns)?))
    }
}

/// Lists a table's partitions.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PartitionInfo;

impl PartitionInfo {
    /// The key and `_Rows_` of each partition. An unpartitioned table gives one row, with no key.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let sizes = match stated_layout(table).is_partitioned() {
            true => {
                GroupColumns::of_partitions(table)?.show(ctx, maser_engine::partition_sizes(ctx, table.keyed())?)?
            }
            false => NumRows.run(ctx, table)?.table,
        };
        Ok(with_rows_heading(Report::new("Partition information", sizes).in_group_order(false)))
    }
}

/// Tells where a table's rows are.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct DistributionInfo;

impl DistributionInfo {
    /// A row for each node, with its partitions, its rows, and its rows that are marked as deleted. Node 0 is
    /// this process, and the workers that are alive count from 1.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Report> {
        let is_partitioned = stated_layout(table).is_partitioned();
        // Each has its number, partitions, rows and marked rows.
        let mut nodes = Vec::new();
        if table.is_spread() {
            let held: Vec<_> = table.holdings().into_iter().zip(table.partitions_by_owner(ctx)?).collect();
            for (number, node) in (1..).zip(ctx.workers()?) {
                let own = held.iter().find(|(holding, _)| holding.node == node);
                nodes.push(
                    own.map_or([number, 0, 0, 0], |(own, partitions)| [number, *partitions, own.rows, own.marked]),
                );
            }
        } else {
            nodes.push([0, table.partition_count(ctx)?, table.rows(), table.marked_rows()]);
        }
        let figures = |figure: usize| nodes.iter().map(move |node| Some(node[figure]));
        let columns = [
            ("Node", counts(figures(0))),
            ("Partitions", counts(figures(1).map(|count| count.filter(|_| is_partitioned)))),
            ("Records", counts(figures(2))),
            ("Marked", counts(figures(3))),
        ];
        Ok(Report::new("Distribution information", small_table(ctx, columns)?))
    }
}

/// Describes the process that holds the catalog, and each of its workers.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct ServerInfo;

impl ServerInfo {
    /// A row for each property, with its value as text.
    pub fn run(&self, ctx: &Context, catalog: &Catalog) -> Result<Report> {
        let tables = catalog.tables();
        let temporary = tables.iter().filter(|(name, _)| catalog.is_temporary(name)).count();
        let workers = ctx.workers()?;
        let properties = [
            ("Version", env!("CARGO_PKG_VERSION").to_owned()),
            ("Nodes", (1 + workers.len()).to_string()),
            ("Threads", ctx.threads().to_string()),
            ("Memory Limit", ctx.budget().limit().to_string()),
            ("Memory Used", ctx.budget().used().to_string()),
            ("Tables", (tables.len() - temporary).to_string()),
            ("Temporary Tables", temporary.to_string()),
        ];
        let statuses = if workers.is_empty() { Vec::new() } else { spread::statuses(ctx, &workers)? };
        let of_worker = |(number, (node, status)): (usize, (&Node, Status))| {
            let Status { threads, memory_limit, memory_used } = status;
            let figures = [("Threads", threads), ("Memory Limit", memory_limit), ("Memory Used", memory_used)];
            let figures = figures.map(|(name, figure)| (format!("Node {number} {name}"), figure.to_string()));
            [(format!("Node {number} Address"), node.to_string())].into_iter().chain(figures)
        };
        let of_workers: Vec<_> = (1..).zip(workers.iter().zip(statuses)).flat_map(of_worker).collect();
        let of_workers = of_workers.iter().map(|(name, value)| (name.as_str(), value.clone()));
        notice(ctx, "Server information", &Vec::from_iter(properties.into_iter().chain(of_workers)))
    }
}

/// A report with the columns `Name` and `Value`, and a row for each of these properties.
pub fn notice(ctx: &Context, title: &str, properties: &[(&str, String)]) -> Result<Report> {
    let columns = [
        ("Name", texts(properties.iter().map(|(name, _)| Some(name)))),
        ("Value", texts(properties.iter().map(|(_, value)| Some(value)))),
    ];
    Ok(Report::new(title, small_table(ctx, columns)?))
}

fn with_rows_heading(mut report: Report) -> Report {
    report.headings.pop();
    report.headings.push(Some("Rows".to_owned()));
    report
}

/// What programs call a column's type.
pub(crate) fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Number => "Num",
        Kind::Text => "Char",
        Kind::Binary => "Binary",
        Kind::Other => "Other",
    }
}

pub(crate) fn order_text(layout: &Layout) -> Option<String> {
    let keys = layout.order.iter().map(|key| match key.descending {
        true => format!("descending {}", key.column),
        false => key.column.clone(),
    });
    joined(keys.collect())
}

fn joined(words: Vec<String>) -> Option<String> {
    (!words.is_empty()).then(|| words.join(" "))
}

fn counts(values: impl IntoIterator<Item = Option<usize>>) -> ArrayRef {
    Arc::new(values.into_iter().map(|count| count.map(|count| count as i64)).collect::<Int64Array>())
}

fn texts(values: impl Iterator<Item = Option<impl AsRef<str>>>) -> ArrayRef {
    Arc::new(values.collect::<StringArray>())
}

fn small_table<const N: usize>(ctx: &Context, columns: [(&str, ArrayRef); N]) -> Result<Table> {
    let batch = RecordBatch::try_from_iter(columns)?;
    Ok(Table::build(ctx, &Batches::new("the result", batch.schema(), vec![batch])?, &Layout::default())?)
}
