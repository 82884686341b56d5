//! Files that workers open for themselves.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use maser_engine::spread::{Cargo, Delivery, Description, Recipe};
use maser_engine::{Batch, ClaimedLayout, Column, Source, Table, ValueRange};
use maser_storage::{Files, ReadOptions, Sources};
use serde::{Deserialize, Serialize};

use super::fingerprint::{Fingerprint, digest};
use crate::{Context, Result};

/// A file or folder as the coordinator found it.
#[derive(Serialize, Deserialize)]
pub(crate) struct FilesRecipe {
    paths: Paths,
    /// The coordinator's working directory.
    folder: Option<PathBuf>,
    options: ReadOptions,
    fingerprint: Fingerprint,
    /// A digest of the columns and pieces that the files give.
    shape: [u8; 32],
}

#[derive(Serialize, Deserialize)]
enum Paths {
    /// A file or folder.
    One(String),
    /// As [`Sources::find`] takes them.
    Patterns(Vec<String>),
}

impl Paths {
    /// The same from another working directory.
    fn seen_from(&self, folder: Option<&Path>) -> Self {
        let full = |path: &String| match folder.filter(|_| !path.contains("://")) {
            Some(folder) => folder.join(path).to_string_lossy().into_owned(),
            None => path.clone(),
        };
        match self {
            Self::One(path) => Self::One(full(path)),
            Self::Patterns(patterns) => Self::Patterns(patterns.iter().map(full).collect()),
        }
    }

    fn may_be_shared(&self, files: &Files) -> bool {
        match self {
            Self::One(path) => files.may_be_shared(path),
            Self::Patterns(patterns) => patterns.iter().all(|pattern| files.may_be_shared(pattern)),
        }
    }

    fn open(&self, ctx: &Context, options: &ReadOptions) -> maser_storage::Result<Arc<dyn Source>> {
        match self {
            Self::One(path) => maser_storage::open_with(ctx, ctx.files(), path, options),
            Self::Patterns(patterns) => Sources::find(ctx.files(), patterns)?.open(ctx, options),
        }
    }

    fn fingerprint(&self, files: &Files) -> maser_storage::Result<Fingerprint> {
        match self {
            Self::One(path) => Fingerprint::of(files, std::slice::from_ref(path)),
            Self::Patterns(patterns) => Fingerprint::of(files, Sources::find(files, patterns)?.paths()),
        }
    }

    fn into_name(self) -> String {
        match self {
            Self::One(path) => path,
            Self::Patterns(patterns) => patterns.join(", "),
        }
    }
}

/// The rows of files, with the way to open them again.
struct SharedFiles {
    rows: Arc<dyn Source>,
    recipe: FilesRecipe,
}

/// Opens a file or folder, so that the context's workers can too. What only this machine has is read here.
pub(crate) fn open(ctx: &Context, path: &str, options: &ReadOptions) -> Result<Arc<dyn Source>> {
    share(ctx, Paths::One(path.to_owned()), options)
}

/// Likewise for the sources of a conversion.
pub(crate) fn open_all(ctx: &Context, patterns: &[String], options: &ReadOptions) -> Result<Arc<dyn Source>> {
    share(ctx, Paths::Patterns(patterns.to_vec()), options)
}

fn share(ctx: &Context, paths: Paths, options: &ReadOptions) -> Result<Arc<dyn Source>> {
    // Taken first, so that a change while the files are opened shows too.
    let fingerprint = (ctx.coordinates() && paths.may_be_shared(ctx.files())).then(|| paths.fingerprint(ctx.files()));
    let rows = paths.open(ctx, options)?;
    let Some(fingerprint) = fingerprint.transpose()? else { return Ok(rows) };
    let folder = std::env::current_dir().ok();
    let recipe = FilesRecipe { paths, folder, options: options.clone(), fingerprint, shape: shape(&*rows) };
    Ok(Arc::new(SharedFiles { rows, recipe }))
}

/// Lets a spread table be rebuilt from the rows that it was made of, if those are only files.
pub(crate) fn remember(ctx: &Context, table: &Table, rows: Arc<dyn Source>) -> Result<()> {
    if table.is_spread() && rows.describe().is_some_and(|rows| rows.reads_only::<FilesRecipe>()) {
        table.add_origin(ctx, rows)?;
    }
    Ok(())
}

fn shape(rows: &dyn Source) -> [u8; 32] {
    let columns = Vec::from_iter(rows.columns().iter().map(|column| (&column.name, column.data_type.to_string())));
    digest(&(columns, Vec::from_iter((0..rows.pieces()).map(|piece| rows.piece_rows(piece)))))
}

impl Recipe for FilesRecipe {
    const NAME: &'static str = "files";

    fn open(self, ctx: &maser_engine::Context, _: Delivery) -> maser_engine::Result<Arc<dyn Source>> {
        let ctx = Context::of_job(ctx);
        // Messages name a file as the program does, where that leads to it.
        let folder = self.folder.filter(|folder| std::env::current_dir().ok().as_ref() != Some(folder));
        let paths = self.paths.seen_from(folder.as_deref());
        // The coordinator has noted all that there is to say of the files.
        let rows = paths.open(&ctx.with_engine(ctx.quiet()), &self.options);
        if !paths.fingerprint(ctx.files())?.matches(&self.fingerprint)
            || rows.as_ref().is_ok_and(|rows| shape(&**rows) != self.shape)
        {
            let node = ctx.node().map(ToString::to_string).unwrap_or_default();
            return Err(maser_storage::Error::Differs { path: self.paths.into_name(), node }.into());
        }
        Ok(rows?)
    }
}

impl Source for SharedFiles {
    maser_engine::same_pieces_as!(rows);

    fn columns(&self) -> &[Column] {
        self.rows.columns()
    }

    fn claimed_layout(&self) -> Option<ClaimedLayout> {
        self.rows.claimed_layout()
    }

    fn claimed_rule(&self) -> Option<String> {
        self.rows.claimed_rule()
    }

    fn is_stored(&self, column: usize) -> bool {
        self.rows.is_stored(column)
    }

    fn value_range(&self, piece: usize, column: usize) -> Option<ValueRange> {
        self.rows.value_range(piece, column)
    }

    fn describe(&self) -> Option<Description> {
        Description::new(&self.recipe, Cargo::default())
    }

    fn read(
        &self,
        ctx: &maser_engine::Context,
        piece: usize,
        columns: &[usize],
        emit: &mut dyn FnMut(Batch) -> maser_engine::Result<()>,
    ) -> maser_engine::Result<()> {
        self.rows.read(ctx, piece, columns, emit)
    }
}
