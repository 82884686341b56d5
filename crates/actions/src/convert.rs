use std::sync::Arc;

use maser_engine::{Layout, Level, Source, find_column, lay_out_aside};
use maser_storage::{
    Baseline, CsvOutput, Existing, ReadOptions, Saved, Sources, Spill, StagedCsv, Target, appended_types, inventory,
    is_csv_path,
};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Result, Selection};

/// Endings by which a destination was surely meant to be a file, of a kind that is not written.
const FILE_ENDINGS: [&str; 12] =
    ["arrow", "avro", "feather", "gz", "json", "jsonl", "orc", "pq", "txt", "xls", "xlsx", "zip"];

/// Writes files as one Parquet file or folder, partitioned and ordered, within the memory limit at any size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Convert {
    /// Files, folders and patterns.
    pub sources: Vec<String>,
    /// How they are read.
    pub options: ReadOptions,
    /// One file if it ends in `.parquet` or `.csv`, and otherwise a folder of files.
    pub dest: String,
    /// The key, by exact values, and the order. An order alone sorts the whole. With neither, a saved table keeps
    /// its layout.
    pub layout: Layout,
    /// The columns that become `column=value` folders.
    pub hive: Vec<String>,
    /// The columns to write.
    pub selection: Selection,
    /// A WHERE condition on the sources' columns, in which ISO dates stand in quotes and a null matches no comparison.
    pub filter: Option<String>,
    /// What happens if `dest` is taken.
    pub if_exists: IfExists,
}

/// What a conversion does with a destination that is taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IfExists {
    /// Fails.
    #[default]
    Refuse,
    /// Replaces what maser wrote, or what is being converted in place.
    Replace,
    /// Adds files to a saved folder, in its layout.
    Append,
}

impl Convert {
    /// Writes the destination whole, or leaves it as it was.
    pub fn run(&self, ctx: &Context) -> Result<Saved> {
        if self.dest.is_empty() {
            return Err(Error::EmptyPath);
        }
        let files = ctx.files();
        let sources = Sources::find(files, &self.sources)?;
        let is_in_place = sources.include(&self.dest)?;
        let existing = match self.if_exists {
            IfExists::Refuse => Existing::Refuse,
            IfExists::Append if is_in_place => return Err(Error::AppendedToItself(self.dest.clone())),
            IfExists::Append => Existing::Append,
            IfExists::Replace if is_in_place => Existing::ReplaceTable,
            IfExists::Replace => sources.refuse_forgotten(&self.dest).map(|()| Existing::Replace)?,
        };
        let baseline = is_in_place.then(|| Baseline::take(files, &self.dest)).transpose()?;

        let is_csv = is_csv_path(&self.dest);
        if is_csv && (existing == Existing::Append || !self.hive.is_empty()) {
            return Err(Error::NotAFolder(self.dest.clone()));
        }
        let mut options = self.options.clone();
        if existing == Existing::Append {
            options.csv.expected = appended_types(ctx, files, &self.dest)?;
        }
        let rows = match ctx.coordinates() {
            true => crate::nodes::files::open_all(ctx, &self.sources, &options)?,
            false => sources.open(ctx, &options)?,
        };
        let rows = self.selected(self.filtered(ctx, rows)?)?;
        if is_csv {
            let (staged, partitions) = self.stage_csv(ctx, &*rows, existing)?;
            return Ok(Saved { partitions, ..staged.converted_from(&sources.mark())?.based_on(baseline).commit(ctx)? });
        }
        self.warn_of_ending(ctx)?;
        let mut target = Target::new(&self.dest, existing, self.layout.clone());
        (target.hive, target.converted_from) = (self.hive.clone(), Some(sources.mark()));
        if existing != Existing::Append {
            inherit(ctx, &mut target, &sources, &*rows);
        }
        let staged = maser_storage::stage_source(ctx, files, &rows, &target)?;
        Ok(match baseline {
            Some(baseline) => staged.based_on(baseline)?.commit(ctx)?,
            None => staged.commit(ctx)?,
        })
    }

    /// The file, and the number of partitions in it.
    fn stage_csv(&self, ctx: &Context, rows: &dyn Source, existing: Existing) -> Result<(StagedCsv, usize)> {
        let output = CsvOutput { formulas: self.options.csv.formulas, ..CsvOutput::default() };
        let stage = |rows: &dyn Source| maser_storage::stage_csv(ctx, ctx.files(), rows, &self.dest, existing, output);
        if self.layout == Layout::default() {
            return Ok((stage(rows)?, 0));
        }
        let spill = Spill::near(ctx.files(), Some(&self.dest));
        let (rows, skew) = lay_out_aside(ctx, rows, &self.layout, &spill)?;
        Ok((stage(&rows)?, skew.partitions))
    }

    fn warn_of_ending(&self, ctx: &Context) -> Result<()> {
        let ending = self.dest.rsplit_once('.').map(|(_, ending)| ending.to_lowercase()).unwrap_or_default();
        if FILE_ENDINGS.contains(&&*ending) && !ctx.files().exists(&self.dest)? {
            let rule = "only a name that ends in .parquet, .csv or .tsv is one file";
            ctx.log(Level::Warning, &format!("{} will be a folder of Parquet files, as {rule}.", self.dest));
        }
        Ok(())
    }

    fn selected(&self, all: Arc<dyn Source>) -> Result<Arc<dyn Source>> {
        let chosen = self.selection.apply(Arc::clone(&all))?;
        let mut needed =
            self.layout.key.iter().chain(self.layout.order.iter().map(|sort| &sort.column)).chain(&self.hive);
        match needed.find(|name| has(&*all, name) && !has(&*chosen, name)) {
            Some(name) => Err(Error::LayoutLeftOut(name.clone())),
            None => Ok(chosen),
        }
    }

    fn filtered(&self, ctx: &Context, rows: Arc<dyn Source>) -> Result<Arc<dyn Source>> {
        let Some(text) = &self.filter else { return Ok(rows) };
        let invalid = |error: maser_syntax::Error| {
            let help = error.help().map(|help| format!("; {help}")).unwrap_or_default();
            Error::Condition { condition: text.clone(), reason: format!("{error}{help}") }
        };
        let condition = maser_syntax::parse_condition(text).map_err(invalid)?;
        maser_step::filter_as_sql(ctx, rows, condition, &ctx.step_settings()).map_err(|error| match error {
            maser_step::Error::Program(error) => invalid(error),
            maser_step::Error::Engine(error) => error.into(),
            other => Error::Condition { condition: text.clone(), reason: other.to_string() },
        })
    }
}

/// What is not asked for stays as it was saved: a sole source's key and order, and the folders of a set that is
/// converted in place.
fn inherit(ctx: &Context, target: &mut Target, sources: &Sources, rows: &dyn Source) {
    // A set that has lost files tells nothing, and what is left of it may still be converted.
    let saved = |path: &str| inventory(ctx, ctx.files(), path).unwrap_or_default();
    if target.layout == Layout::default() {
        let without_key = || {
            let Layout { key, order } = saved(sources.sole()?).layout;
            let order = order.into_iter().take_while(|sort| has(rows, &sort.column)).collect();
            key.is_empty().then_some(Layout { key, order })
        };
        target.layout = rows
            .claimed_layout()
            .map(|claim| claim.layout)
            .filter(Layout::is_partitioned)
            .or_else(without_key)
            .unwrap_or_default();
    }
    if target.hive.is_empty() && target.existing == Existing::ReplaceTable {
        target.hive = saved(&target.dest).hive.into_iter().filter(|name| has(rows, name)).collect();
    }
}

fn has(rows: &dyn Source, name: &str) -> bool {
    find_column(rows.columns(), name).is_ok()
}
