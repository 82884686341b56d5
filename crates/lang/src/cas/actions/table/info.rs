//! Actions that describe tables in memory.

use arrow::datatypes::DataType;
use maser_functions::Formats;

use maser_actions::{Contents, Context, Scope, Summary, TableName, Times};
use maser_engine::spread::Holding;
use maser_engine::{Column, Frame, Statistic, Table};
use maser_missing::MISSING;

use crate::Result;
use crate::cas::actions::input::{CASLIB, INPUTS, NAME, TABLE, variables};
use crate::cas::actions::{Action, Call, Kind, Parameter, Role};
use crate::cas::value::{COUNT, NUMBER, ResultTable, TEXT, Value, type_name};

pub(super) const TABLE_EXISTS: Action = Action {
    name: "tableExists",
    summary: "Gives 1 for a table of the session, 2 for a global one, and 0 if there is none.",
    parameters: &[NAME, CASLIB],
    run: |call| {
        let (name, catalog) = (call.table_name(&call.arguments)?, &call.workspace.catalog);
        let scope: i64 = if catalog.holds(&name) { 1 } else { 2 * i64::from(catalog.contains(&name)) };
        call.give("exists", scope);
        Ok(())
    },
};

pub(super) const TABLE_INFO: Action = Action {
    name: "tableInfo",
    summary: "Lists the tables of a caslib, or one of them.",
    parameters: &[
        Parameter::new("name", Kind::Text).alias("table").role(Role::TableName),
        CASLIB,
        Parameter::new("quiet", Kind::Flag),
        Parameter::new("wildIgnore", Kind::Flag),
    ],
    run: table_info,
};

pub(super) const TABLE_DETAILS: Action = Action {
    name: "tableDetails",
    summary: "Tells how a table lies in memory.",
    parameters: &[
        NAME,
        CASLIB,
        Parameter::new("level", Kind::Choice("sum node block partition")),
        Parameter::inert("perNode"),
        Parameter::inert("showMem"),
    ],
    run: table_details,
};

pub(super) const COLUMN_INFO: Action = Action {
    name: "columnInfo",
    summary: "Lists the columns of a table.",
    parameters: &[TABLE, INPUTS],
    run: column_info,
};

pub(super) const RECORD_COUNT: Action = Action {
    name: "recordCount",
    summary: "Counts the rows of a table, as a table.",
    parameters: &[TABLE],
    run: |call| {
        let rows = [[Value::from(call.input()?.table.rows())]];
        ResultTable::of_rows("RecordCount", "Record Count", &[("N", COUNT)], rows).map(|table| call.give_table(table))
    },
};

pub(in crate::cas) const NUM_ROWS: Action = Action {
    name: "numRows",
    summary: "Counts the rows of a table.",
    parameters: &[TABLE],
    run: |call| call.input().map(|input| call.give("numrows", input.table.rows())),
};

fn table_info(call: &mut Call<'_>) -> Result<()> {
    let (arguments, catalog) = (call.arguments.clone(), std::sync::Arc::clone(&call.workspace.catalog));
    let wanted = call.session.table_name(arguments.text("caslib"), arguments.text("name").unwrap_or("%"))?;
    let is_pattern =
        arguments.text("name").is_none() || (wanted.name().contains('%') && arguments.flag("wildIgnore") != Some(true));
    let global = wanted.global().unwrap_or_else(|| wanted.clone());
    let mut tables = catalog.tables();
    tables.retain(|(name, _)| [wanted.tag(), global.tag()].contains(&name.tag()));
    tables.sort_by_cached_key(|(name, _)| (name.name().to_owned(), name.tag() == global.tag()));
    let mut rows = Vec::new();
    for (name, table) in &tables {
        if name.name() == wanted.name() || is_pattern && call.workspace.is_like(name.name(), wanted.name())? {
            call.workspace.recover_or_warn(name, table)?;
            rows.push(described(name, table, catalog.times(name), catalog.owner(name)));
        }
    }
    if rows.is_empty() && !is_pattern && !arguments.is_set("quiet") {
        call.workspace.listed(&wanted)?;
    }
    let caslib = wanted.caslib().unwrap_or_default();
    if rows.is_empty() {
        call.workspace.note(&format!("The caslib {caslib} has no such tables."));
        return Ok(());
    }
    let title = format!("Table Information for Caslib {caslib}");
    ResultTable::of_rows("TableInfo", &title, TABLE_COLUMNS, rows).map(|table| call.give_table(table))
}

const TABLE_COLUMNS: &[(&str, DataType)] = &[
    ("Name", TEXT),
    ("Rows", COUNT),
    ("Columns", COUNT),
    ("IndexedColumns", COUNT),
    ("Encoding", TEXT),
    ("CreateTimeFormatted", TEXT),
    ("ModTimeFormatted", TEXT),
    ("AccessTimeFormatted", TEXT),
    ("JavaCharSet", TEXT),
    ("CreateTime", NUMBER),
    ("ModTime", NUMBER),
    ("AccessTime", NUMBER),
    ("Global", COUNT),
    ("Repeated", COUNT),
    ("View", COUNT),
    ("MultiPart", COUNT),
    ("Compressed", COUNT),
    ("Creator", TEXT),
];

/// No table is indexed, repeated, a view, in several parts or compressed.
fn described(name: &TableName, table: &Table, times: Option<Times>, owner: Option<String>) -> Vec<Value> {
    let times = times.map_or([MISSING; 3], |Times { created, changed, used }| [created, changed, used]);
    let mut row = vec![name.name().into(), table.rows().into(), table.columns().len().into(), Value::Integer(0)];
    row.push("utf-8".into());
    row.extend(times.map(|time| iso_text(time).into()));
    row.push("UTF8".into());
    row.extend(times.map(Value::Double));
    row.extend([i64::from(name.global().as_ref() == Some(name)), 0, 0, 0, 0].map(Value::Integer));
    row.push(owner.unwrap_or_default().into());
    row
}

/// Blank for a time that is missing.
fn iso_text(datetime: f64) -> String {
    let mut text = String::new();
    if let Ok(format) = Formats::default().format("E8601DT19.")
        && !datetime.is_nan()
    {
        format.write(maser_functions::Value::Number(datetime.floor()), &mut text);
    }
    text
}

fn table_details(call: &mut Call<'_>) -> Result<()> {
    let (name, ctx) = (call.table_name(&call.arguments)?, call.ctx());
    let (table, level) = (call.workspace.stored(&name)?, call.arguments.text("level").unwrap_or("sum"));
    let host = gethostname::gethostname().to_string_lossy().into_owned();
    let node = |bucket: usize| table.owner(bucket).map_or_else(|| host.clone(), |node| node.to_string());
    let scan = table.scan(&[]);
    let blocks = || (0..scan.buckets()).filter(|&bucket| scan.bucket_rows(bucket) > 0);
    // Blocks share dictionaries, so only the whole has a size.
    let parts: Vec<(String, usize, usize, Value)> = match level {
        "block" => blocks().map(|bucket| (node(bucket), 1, scan.bucket_rows(bucket), Value::Nothing)).collect(),
        "partition" if table.is_spread() && maser_actions::stated_layout(&table).is_partitioned() => {
            let sizes = scan.map(ctx, |bucket| Ok(Vec::from_iter(bucket.partitions().map(|rows| rows.len()))))?;
            let of_bucket = |(bucket, sizes): (usize, Vec<usize>)| {
                sizes.into_iter().map(move |rows| (node(bucket), 1, rows, Value::Nothing))
            };
            sizes.into_iter().enumerate().flat_map(of_bucket).collect()
        }
        "partition" | "node" if table.is_spread() => {
            let part = |Holding { node, rows, bytes, .. }| {
                let blocks = blocks().filter(|&bucket| table.owner(bucket).as_ref() == Some(&node)).count();
                (node.to_string(), blocks, rows, bytes.into())
            };
            table.holdings().into_iter().map(part).collect()
        }
        "partition" => {
            let sizes = maser_actions::PartitionInfo.run(ctx, &table)?.ordered(ctx)?;
            let sizes = Frame::of(ctx, &sizes, &[sizes.columns().len() - 1])?.numbers(ctx, 0)?;
            sizes.iter().map(|&rows| (host.clone(), 1, rows as usize, Value::Nothing)).collect()
        }
        _ => {
            let node = if level == "sum" { "ALL" } else { &host };
            vec![(node.to_owned(), blocks().count(), table.rows(), table.bytes().into())]
        }
    };
    let names = "Blocks Active Rows IndexSize DataSize VardataSize CompressedSize CompressionRatio Mapped MappedMemory \
        Unmapped UnmappedMemory Allocated AllocatedMemory";
    let row = |(node, blocks, rows, bytes): (String, usize, usize, Value)| {
        let figure = |name| match name {
            "Blocks" | "Active" | "Allocated" => blocks.into(),
            "Rows" => rows.into(),
            "DataSize" | "AllocatedMemory" => bytes.clone(),
            _ => Value::Integer(0),
        };
        Vec::from_iter([node.as_str().into()].into_iter().chain(names.split_whitespace().map(figure)))
    };
    let _cells = ctx.budget().reserve(parts.len() * 16 * size_of::<Value>())?;
    let columns =
        Vec::from_iter([("Node", TEXT)].into_iter().chain(names.split_whitespace().map(|name| (name, COUNT))));
    let title = format!("Detail Information for {} in Caslib {}", name.name(), name.caslib().unwrap_or_default());
    ResultTable::of_rows("TableDetails", &title, &columns, parts.into_iter().map(row))
        .map(|table| call.give_table(table))
}

/// The integer columns among these that have a missing value. CAS's integers have none, so its clients would pass over
/// such a column when they fill or drop missing values.
fn integers_with_gaps(ctx: &Context, table: &Table, positions: &[usize]) -> Result<Vec<usize>> {
    let integers = Vec::from_iter(positions.iter().copied().filter(|&at| type_name(&table.columns()[at]) == "int64"));
    if integers.is_empty() {
        return Ok(integers);
    }
    let names = Vec::from_iter(integers.iter().map(|&at| table.columns()[at].name.clone()));
    let scope = Scope { columns: variables(&names), ..Scope::default() };
    let counts = Summary { scope, stats: vec![Statistic::NMiss], ..Summary::default() }.run(ctx, table)?.table;
    let counts = Frame::of(ctx, &counts, &[counts.columns().len() - 1])?.numbers(ctx, 0)?;
    Ok(integers.into_iter().zip(counts.iter()).filter(|(_, gaps)| **gaps > 0.0).map(|(at, _)| at).collect())
}

fn column_info(call: &mut Call<'_>) -> Result<()> {
    let mut input = call.input()?;
    let listed = input.columns(call.ctx(), &call.arguments, "inputs")?;
    let all = input.table.columns();
    let positions = match listed.is_empty() {
        true => Vec::from_iter(0..all.len()),
        false => maser_actions::resolve(&variables(&listed), all)?,
    };
    let with_gaps = integers_with_gaps(call.ctx(), &input.table, &positions)?;
    let row = |(position, number): (usize, i64)| -> [Value; 9] {
        let column: &Column = &all[position];
        let (format, width, decimals) = Contents::format_parts(column);
        let is_text = column.kind() == maser_engine::Kind::Text;
        let length = column.length.map_or(if is_text { MISSING } else { 8.0 }, f64::from);
        let shown_length = if width > 0.0 {
            width
        } else if is_text {
            length
        } else {
            12.0
        };
        let (name, label) = (column.name.as_str().into(), column.label.as_deref().unwrap_or_default().into());
        [
            name,
            label,
            number.into(),
            if with_gaps.contains(&position) { "double" } else { type_name(column) }.into(),
            length.into(),
            shown_length.into(),
            format.into(),
            width.into(),
            decimals.into(),
        ]
    };
    let columns = [
        ("Column", TEXT),
        ("Label", TEXT),
        ("ID", COUNT),
        ("Type", TEXT),
        ("RawLength", COUNT),
        ("FormattedLength", COUNT),
        ("Format", TEXT),
        ("NFL", COUNT),
        ("NFD", COUNT),
    ];
    let title = format!("Column Information for {}", input.name.name());
    ResultTable::of_rows("ColumnInfo", &title, &columns, positions.into_iter().zip(1..).map(row))
        .map(|table| call.give_table(table))
}
