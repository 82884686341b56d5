//! `maser convert`.

use std::time::Instant;

use maser_actions::{Context, Convert, Error, IfExists, Selection};
use maser_engine::{Layout, Level, SortKey};
use maser_lang::counted;

use crate::Fatal;
use crate::args::{Limits, Reading};
use crate::output::wording::size;

#[derive(clap::Args)]
pub struct Args {
    /// Files, folders and patterns, whose rows are stacked
    #[arg(required = true, value_name = "SOURCE")]
    sources: Vec<String>,
    /// One file if it ends in .parquet or .csv, and otherwise a folder of Parquet files
    dest: String,
    /// Groups the rows by these columns, and makes no folders
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    partition: Vec<String>,
    /// Orders each partition's rows, or without --partition all rows
    #[arg(long, value_name = "C,D:desc", value_delimiter = ',', value_parser = sort_key)]
    orderby: Vec<SortKey>,
    /// Makes column=value folders of these columns
    #[arg(long, value_name = "COLUMN", value_delimiter = ',')]
    hive: Vec<String>,
    /// Writes only these columns
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    keep: Vec<String>,
    /// Leaves these columns out
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    drop: Vec<String>,
    /// Writes only the rows that pass, as in "day >= '2024-01-01' and amount < 0"; a null matches no comparison
    #[arg(long = "where", value_name = "CONDITION", allow_hyphen_values = true)]
    filter: Option<String>,
    /// Replaces what maser wrote at DEST, or what is being converted in place
    #[arg(long)]
    replace: bool,
    /// Adds the rows to a saved folder, in its layout, without rewriting it
    #[arg(long, conflicts_with = "replace")]
    append: bool,
    #[command(flatten)]
    pub limits: Limits,
    #[command(flatten)]
    reading: Reading,
}

pub fn run(args: Args, ctx: &Context) -> Result<(), Fatal> {
    let variables = |names: &[String]| names.iter().map(|name| name.as_str().into()).collect();
    let request = Convert {
        sources: args.sources,
        options: args.reading.options(),
        dest: args.dest,
        layout: Layout { key: args.partition, order: args.orderby },
        hive: args.hive,
        selection: Selection { keep: variables(&args.keep), drop: variables(&args.drop), rename: Vec::new() },
        filter: args.filter,
        if_exists: match (args.replace, args.append) {
            (true, _) => IfExists::Replace,
            (_, true) => IfExists::Append,
            _ => IfExists::Refuse,
        },
    };
    let (start, dest) = (Instant::now(), &request.dest);
    crate::signals::cancel_on_signals(ctx.cancel_token())?;
    let saved = request.run(ctx).map_err(|error| match error {
        Error::Storage(maser_storage::Error::Exists { path }) => {
            format!("{path} already exists; use --replace to overwrite it, or --append to add to a folder")
        }
        error if error.is_cancelled() => format!("cancelled; {dest} is as it was"),
        error => error.to_string(),
    })?;

    let (verb, rows) = (if args.append { "Appended" } else { "Wrote" }, counted(saved.rows, "row"));
    let partitions =
        if saved.partitions > 0 { format!(" in {}", counted(saved.partitions, "partition")) } else { String::new() };
    let (size, files, seconds) = (size(saved.bytes), counted(saved.files, "file"), start.elapsed().as_secs_f64());
    ctx.log(Level::Note, &format!("{verb} {rows}{partitions} to {dest}: {size} in {files}, in {seconds:.2} s."));
    Ok(())
}

fn sort_key(text: &str) -> Result<SortKey, &'static str> {
    let Some((column, direction)) = text.rsplit_once(':') else { return Ok(SortKey::ascending(text)) };
    match &*direction.to_lowercase() {
        "asc" | "ascending" => Ok(SortKey::ascending(column)),
        "desc" | "descending" => Ok(SortKey::descending(column)),
        _ => Err("expected COLUMN, COLUMN:asc or COLUMN:desc"),
    }
}
