use maser_engine::{Table, same_name};
use maser_storage::{CsvOutput, Existing, Formulas, Library, Saved, WriteId, is_csv_path, stage_csv};
use serde::{Deserialize, Serialize};

use crate::{Context, Error, Input, Result};

/// Writes a table, with its layout, as Parquet, or its rows as CSV.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Save {
    /// The folder that gets the file `TABLE.parquet`, or with `fullpath` the destination itself.
    pub path: String,
    /// Takes `path` as it is: one file if it ends in `.parquet`, and otherwise a folder of files.
    pub fullpath: bool,
    /// Writes CSV, to `TABLE.csv` in the folder. With `fullpath`, a name that ends in `.csv` or `.tsv` says so too.
    pub csv: bool,
    /// For CSV, what becomes of text that a spreadsheet would run.
    pub formulas: Formulas,
    /// Replaces what maser saved there before.
    pub replace: bool,
}

impl Save {
    /// Where a table of this name (without its tag) is written. In a folder, that is where a library looks for it,
    /// so that a name never comes to mean two files.
    pub fn destination(&self, ctx: &Context, name: &str) -> Result<String> {
        if self.path.is_empty() {
            Err(Error::EmptyPath)
        } else if self.fullpath {
            Ok(self.path.clone())
        } else if name.contains(std::path::is_separator) {
            Err(Error::NotAFileName(name.to_owned()))
        } else if self.csv {
            Ok(format!("{}/{}.csv", self.path.trim_end_matches('/'), name.to_lowercase()))
        } else if let Ok(library) = Library::open(ctx.files(), &self.path) {
            let destination = library.write_path(&name.to_lowercase())?;
            let is_namesake = same_name(self.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default(), name);
            if is_namesake && !ctx.files().exists(&destination)? && !library.members()?.is_empty() {
                return Err(Error::InsideNamesake(self.path.clone()));
            }
            Ok(destination)
        } else {
            Ok(format!("{}/{}.parquet", self.path.trim_end_matches('/'), name.to_lowercase()))
        }
    }

    /// Writes the table to its [`destination`](Self::destination), whole or not at all.
    pub fn run(&self, ctx: &Context, name: &str, table: &Table) -> Result<Saved> {
        let existing = if self.replace { Existing::Replace } else { Existing::Refuse };
        let destination = self.destination(ctx, name)?;
        if self.csv || is_csv_path(&destination) {
            let output = CsvOutput { formulas: self.formulas, ..CsvOutput::default() };
            return Ok(stage_csv(ctx, ctx.files(), &*table.source(name), &destination, existing, output)?.commit(ctx)?);
        }
        let id = WriteId::random();
        let saved = maser_storage::stage(ctx, ctx.files(), table, &destination, existing)?.commit_as(ctx, &id)?;
        // The save is done, whether or not the table can be rebuilt from it. The id is looked at last, so that it
        // shows if another writer's files were opened.
        if table.is_spread()
            && let Ok(rows) = Input::path(destination.clone()).open(&ctx.with_engine(ctx.quiet()))
            && id.is_alone_at(ctx.files(), &destination).unwrap_or(false)
        {
            _ = crate::nodes::files::remember(ctx, table, rows);
        }
        Ok(saved)
    }
}
