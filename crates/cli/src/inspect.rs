//! `maser inspect`.

use bytesize::ByteSize;
use console::{Alignment, measure_text_width, pad_str};
use indicatif::HumanCount;
use maser_actions::{Context, Inspect, InspectedColumn, Inspection};
use maser_engine::SortKey;
use maser_lang::counted;

use crate::Fatal;
use crate::args::{Limits, Reading};
use crate::output::wording::size;
use crate::output::{harmless, print};

#[derive(clap::Args)]
pub struct Args {
    /// A file or a folder
    path: String,
    /// How the description is printed [default: table]
    #[arg(long, value_name = "FORMAT", value_enum, ignore_case = true)]
    pub output: Option<Format>,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    reading: Reading,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    /// Aligned, for people
    Table,
    /// One object on one line
    Json,
}

pub fn run(args: Args, ctx: &Context) -> Result<(), Fatal> {
    let found = Inspect { path: args.path, options: args.reading.options() }.run(ctx)?;
    let text = match args.output {
        Some(Format::Json) => serde_json::to_string(&found)? + "\n",
        _ => format!("{}\n{}", aligned(&overview(&found)), aligned(&columns(&found.columns))),
    };
    Ok(print(&text).map_err(|cause| format!("cannot print the result: {cause}"))?)
}

fn overview(found: &Inspection) -> Vec<[String; 2]> {
    let count = |count: usize| HumanCount(count as u64).to_string();
    let list = |names: &[String]| (!names.is_empty()).then(|| names.join(", "));
    let direction = |sort: &SortKey| format!("{}{}", sort.column, if sort.descending { ":desc" } else { "" });
    let largest = found.largest_partition.zip(found.skew);
    let lines = [
        ("Path", Some(found.path.clone())),
        ("Rows", Some(count(found.rows))),
        ("Columns", Some(count(found.columns.len()))),
        ("Size", Some(size(found.bytes))),
        ("Files", Some(count(found.files))),
        ("Row groups", (found.row_groups > 0).then(|| count(found.row_groups))),
        ("Folders", list(&found.hive)),
        ("Appends", (found.appends > 0).then(|| count(found.appends))),
        ("Key", list(&found.key).or(Some("none".to_owned()))),
        ("Order", list(&found.order.iter().map(direction).collect::<Vec<_>>()).or(Some("none".to_owned()))),
        ("Partitions", found.partitions.map(count)),
        (
            "Skew",
            largest.map(|(rows, skew)| format!("the largest has {}, {skew:.1} times the mean", counted(rows, "row"))),
        ),
    ];
    lines.into_iter().filter_map(|(name, value)| Some([name.to_owned(), value?])).collect()
}

fn columns(columns: &[InspectedColumn]) -> Vec<[String; 5]> {
    let line = |column: &InspectedColumn| {
        let InspectedColumn { name, data_type, bytes, format, label, .. } = column.clone();
        let size = bytes.map(|bytes| ByteSize(bytes).to_string());
        [name, data_type, size.unwrap_or_default(), format.unwrap_or_default(), label.unwrap_or_default()]
    };
    [["Column", "Type", "Size", "Format", "Label"].map(str::to_owned)]
        .into_iter()
        .chain(columns.iter().map(line))
        .collect()
}

fn aligned<const CELLS: usize>(lines: &[[String; CELLS]]) -> String {
    let widths: [usize; CELLS] = std::array::from_fn(|at| {
        lines.iter().map(|cells| measure_text_width(&harmless(&cells[at]))).max().unwrap_or(0)
    });
    let pad = |(cell, width): (&String, usize)| pad_str(&harmless(cell), width + 2, Alignment::Left, None).into_owned();
    lines
        .iter()
        .map(|cells| cells.iter().zip(widths).map(pad).collect::<String>().trim_end().to_owned() + "\n")
        .collect()
}
