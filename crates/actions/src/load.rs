use std::sync::Arc;

use maser_engine::{Layout, Select, Source, Stack, Table, find_column};
use maser_storage::ReadOptions;
use serde::{Deserialize, Serialize};

use crate::formatted::{FormattedLayout, lay_out, lay_out_as_claimed};
use crate::nodes::files;
use crate::{Context, Error, Result, Variable, resolve};

/// A file that changes more often than this during one load is reported.
const MOST_READS: usize = 8;

/// KEEP=, DROP= and RENAME=, applied in that order. Columns stay in the order of the table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Selection {
    /// The columns to keep; all, if this is empty.
    pub keep: Vec<Variable>,
    /// The columns to leave out.
    pub drop: Vec<Variable>,
    /// Old and new names. All change at once, so two columns can swap.
    pub rename: Vec<(String, String)>,
}

impl Selection {
    /// The source with only the selected columns, under their new names.
    pub fn apply(&self, source: Arc<dyn Source>) -> Result<Arc<dyn Source>> {
        if *self == Self::default() {
            return Ok(source);
        }
        let columns = source.columns();
        let mut kept = vec![self.keep.is_empty(); columns.len()];
        for position in resolve(&self.keep, columns)? {
            kept[position] = true;
        }
        for variable in &self.drop {
            for position in variable.positions(columns)? {
                kept[position] = false;
            }
        }
        let positions: Vec<usize> = (0..columns.len()).filter(|&position| kept[position]).collect();
        if positions.is_empty() {
            return Err(Error::NoColumnsLeft(source.name().to_owned()));
        }

        let survivors: Vec<_> = positions.iter().map(|&position| columns[position].clone()).collect();
        let mut new_names = vec![None; survivors.len()];
        for (old, new) in &self.rename {
            if new_names[find_column(&survivors, old)?].replace(new.clone()).is_some() {
                return Err(Error::RenamedTwice(old.clone()));
            }
        }
        let names = survivors.into_iter().zip(new_names).map(|(column, new)| new.unwrap_or(column.name));
        let chosen = positions.into_iter().zip(names).collect();
        Ok(Arc::new(Select::new(source, chosen)?))
    }
}

/// Where an input's rows come from.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    /// A Parquet, CSV or SAS file, or a folder of them.
    Path(String),
    /// Rows at hand: a table, batches, or files already opened. These do not serialize.
    #[serde(skip)]
    Source(Arc<dyn Source>),
}

/// One input of a [`Load`].
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Where the rows come from.
    pub origin: Origin,
    /// The columns to read.
    #[serde(default)]
    pub selection: Selection,
    /// How to read files that do not say it themselves.
    #[serde(default)]
    pub options: ReadOptions,
}

impl Input {
    /// All columns of a file or folder.
    pub fn path(path: impl Into<String>) -> Self {
        Self { origin: Origin::Path(path.into()), selection: Selection::default(), options: ReadOptions::default() }
    }

    /// All columns of a source, such as [`Table::source`].
    pub fn source(source: Arc<dyn Source>) -> Self {
        Self { origin: Origin::Source(source), selection: Selection::default(), options: ReadOptions::default() }
    }

    /// Finds the input and its columns, without reading rows.
    pub fn open(&self, ctx: &Context) -> Result<Arc<dyn Source>> {
        self.selection.apply(match &self.origin {
            Origin::Path(path) => files::open(ctx, path, &self.options)?,
            Origin::Source(source) => Arc::clone(source),
        })
    }
}

/// Stacks inputs into one table. Columns match by name, and their types widen.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Load {
    /// The inputs, in row order.
    pub inputs: Vec<Input>,
    /// The columns to take from the stack.
    pub selection: Selection,
    /// The layout, in terms of the selected columns. With none, a sole input keeps the layout that it has or
    /// was saved with; `Some(Layout::default())` asks for an unpartitioned table. A column of the key that was
    /// given a format goes by its formatted value.
    pub layout: Option<Layout>,
}

impl Load {
    /// The stacked and selected rows, not yet read; for appending them to a table.
    pub fn open(&self, ctx: &Context) -> Result<Arc<dyn Source>> {
        let sources = self.inputs.iter().map(|input| input.open(ctx)).collect::<Result<Vec<_>>>()?;
        self.selection.apply(match sources.as_slice() {
            [] => return Err(Error::NoInput),
            [only] => Arc::clone(only),
            [first, rest @ ..] => {
                let name = format!("{} and {} more", first.name(), rest.len());
                Arc::new(Stack::new(name, sources)?)
            }
        })
    }

    /// Reads the rows and lays them out, on the workers if there are any.
    pub fn run(&self, ctx: &Context) -> Result<Table> {
        let opens_files = self.inputs.iter().any(|input| matches!(input.origin, Origin::Path(_)));
        let load = || {
            let source = self.open(ctx)?;
            let table = match &self.layout {
                Some(layout) => lay_out(ctx, Arc::clone(&source), layout, &[]),
                None => lay_out_as_claimed(ctx, Arc::clone(&source)),
            }?;
            files::remember(ctx, &table, source).map(|()| table)
        };
        reread(load, |error: &Error| opens_files && error.is_changed_file())
    }
}

/// Runs `read`, which opens files and has no other effect, and starts over a few times if it fails because a writer
/// replaced one of them.
pub fn reread<T, E>(mut read: impl FnMut() -> Result<T, E>, is_changed_file: impl Fn(&E) -> bool) -> Result<T, E> {
    for _ in 1..MOST_READS {
        match read() {
            Err(error) if is_changed_file(&error) => {}
            outcome => return outcome,
        }
    }
    read()
}

/// Lays a table's rows out again.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Partition {
    /// The new key and order.
    pub layout: Layout,
    /// Formats in place of the first key columns' own, except where they are empty.
    pub formats: Vec<String>,
    /// Leaves out the rows in which any part of the key is missing.
    pub nomiss: bool,
}

impl Partition {
    /// The table in the new layout.
    pub fn run(&self, ctx: &Context, table: &Table) -> Result<Table> {
        let partitioned = lay_out(ctx, table.source("the table"), &self.layout, &self.formats)?;
        if !self.nomiss {
            return Ok(partitioned);
        }
        let kept = partitioned.keyed().without_missing_keys(ctx)?;
        Ok(match FormattedLayout::of(&partitioned) {
            Some(formatted) => formatted.over(&kept, table.columns().len()),
            None => kept,
        })
    }
}
