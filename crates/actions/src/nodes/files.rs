//! Files that workers open for themselves.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use maser_engine::spread::{Cargo, Delivery, Description, Recipe};
use maser_engine::{Batch, ClaimedLayout, Column, Source, Table, ValueRange};
use maser_storage::{Files, ReadOptions, Sources};
use serde::{Deserialize, Serialize};

use crate::{Context, Result};

/// A file or folder as the coordinator found it.
#[derive(Serialize, Deserialize)]
pub(crate) struct FilesRecipe {
    paths: Paths,
    /// The coordinator's working directory.
    folder: Option<PathBuf>,
    options: ReadOptions,
    /// Digests of the files' versions, and of the columns and pieces that they give.
    versions: u64,
    shape: u64,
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

    fn versions(&self, files: &Files) -> maser_storage::Result<u64> {
        match self {
            Self::One(path) => versions(files, path),
            Self::Patterns(patterns) => {
                let each = Sources::find(files, patterns)?;
                each.paths().iter().map(|path| versions(files, path)).collect::<Result<Vec<_>, _>>().map(digest)
            }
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
    let versions = (ctx.coordinates() && paths.may_be_shared(ctx.files())).then(|| paths.versions(ctx.files()));
    let rows = paths.open(ctx, options)?;
    let Some(versions) = versions.transpose()? else { return Ok(rows) };
    let folder = std::env::current_dir().ok();
    let recipe = FilesRecipe { paths, folder, options: options.clone(), versions, shape: shape(&*rows) };
    Ok(Arc::new(SharedFiles { rows, recipe }))
}

/// Lets a spread table be rebuilt from the rows that it was made of, if those are only files.
pub(crate) fn remember(ctx: &Context, table: &Table, rows: Arc<dyn Source>) -> Result<()> {
    if table.is_spread() && rows.describe().is_some_and(|rows| rows.reads_only::<FilesRecipe>()) {
        table.set_origin(ctx, rows)?;
    }
    Ok(())
}

fn versions(files: &Files, path: &str) -> maser_storage::Result<u64> {
    let versions = maser_storage::file_versions(files, path)?;
    Ok(digest(Vec::from_iter(versions.iter().map(|(file, version)| (file.strip_prefix(path), version)))))
}

fn shape(rows: &dyn Source) -> u64 {
    let columns = Vec::from_iter(rows.columns().iter().map(|column| (&column.name, &column.data_type)));
    digest((columns, Vec::from_iter((0..rows.pieces()).map(|piece| rows.piece_rows(piece)))))
}

/// The same on all nodes, since those are of one version.
fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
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
        if paths.versions(ctx.files())? != self.versions || rows.as_ref().is_ok_and(|rows| shape(&**rows) != self.shape)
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
