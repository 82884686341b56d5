//! Saving a source of any size in a layout.

use std::sync::Arc;

use maser_engine::kernels::bucket_bits;
use maser_engine::spread::is_spread;
use maser_engine::{Context, Layout, Level, Skew, Source, Table, find_column, likely_bytes, stream};

use super::destination::Destination;
use super::parts::Parts;
use super::schema::SavedSchema;
use super::survey::{Survey, Surveyed};
use super::writer::{Portion, Writer};
use super::{Existing, FILE_BYTES, Staged, append, encodings, nodes};
use crate::files::Staging;
use crate::hive::{self, WithFolders};
use crate::stamp::Contents;
use crate::{Error, Files, Result, Spill};

/// Where and how [`stage_source`] saves.
#[derive(Clone, Debug)]
pub struct Target {
    /// One file if it ends in `.parquet`, and otherwise a folder of files.
    pub dest: String,
    /// What to do if that is taken.
    pub existing: Existing,
    /// The key and the order. An order without a key sorts the whole.
    pub layout: Layout,
    /// The columns that become `column=value` folders.
    pub hive: Vec<String>,
    /// The [mark](crate::Sources::mark) of what is being converted, by which a later run knows its own output.
    pub converted_from: Option<String>,
}

impl Target {
    /// With no `column=value` folders.
    pub fn new(dest: impl Into<String>, existing: Existing, layout: Layout) -> Self {
        Self { dest: dest.into(), existing, layout, hive: Vec::new(), converted_from: None }
    }
}

/// Does what [`stage`](super::stage) does, for rows that need not fit in memory. Keys are exact values.
///
/// Rows that keep their order stream through. Others are laid out in memory if they fit, and otherwise by way of a
/// [`Spill`]. The rows and their order are the same either way. The source may be read more than once.
///
/// Where there are workers, they lay out and encode all but a sort without a key, if it fits in their memory.
pub fn stage_source(ctx: &Context, files: &Files, source: &Arc<dyn Source>, target: &Target) -> Result<Staged> {
    ctx.install(|| {
        let (target, source, fitted) = append::conform(ctx, files, target, source)?;
        let mut staged = laid_out(ctx, files, source, &target)?;
        (staged.contents.converted_from, staged.fitted) = (target.converted_from, fitted);
        Ok(staged)
    })
}

fn laid_out(ctx: &Context, files: &Files, source: Arc<dyn Source>, target: &Target) -> Result<Staged> {
    let destination = || Destination::new(files, &target.dest, target.existing);
    let is_for_workers = is_spread(&*source) || ctx.coordinates() && !source.is_resident();
    if is_for_workers && source.rows() > 0 && (target.layout.is_partitioned() || target.layout.order.is_empty()) {
        match on_workers(ctx, &source, target, destination()?) {
            Err(Error::Engine(maser_engine::Error::Remote { is_out_of_memory: true, .. })) => {
                let text =
                    format!("The workers have no room for {}, so its rows pass through this process.", target.dest);
                ctx.log(Level::Note, &text);
                return streamed(ctx, source, target, destination()?);
            }
            outcome => return outcome,
        }
    }
    let is_table = target.layout.is_partitioned() || target.layout.order.is_empty() && source.is_resident();
    if is_table && target.hive.is_empty() && (source.is_resident() || likely_bytes(&*source) < ctx.budget().free()) {
        let table = Table::build(ctx, &*source, &target.layout).map_err(Error::from);
        match table.and_then(|table| Staged::new(ctx, &table, destination()?, FILE_BYTES)) {
            Err(Error::Engine(maser_engine::Error::OutOfMemory { .. })) => {}
            outcome => return outcome,
        }
    }
    streamed(ctx, source, target, destination()?)
}

fn on_workers(ctx: &Context, source: &Arc<dyn Source>, target: &Target, destination: Destination) -> Result<Staged> {
    let hive = hive::columns(ctx, source.columns(), &target.hive, &destination.path, destination.is_folder())?;
    let table = Table::build_on_workers(ctx, &**source, &target.layout)?;
    if hive.is_empty() {
        return Staged::new(ctx, &table, destination, FILE_BYTES);
    }
    let (layout, rows) = (table.layout().clone(), table.rows());
    let kept = (0..table.columns().len()).filter(|&column| hive.iter().all(|level| level.position != column)).collect();
    let (table, folders, skew) = nodes::by_folder(ctx, table, &hive)?;
    let (staging, parts) = nodes::write(ctx, &table, (kept, &folders), &destination, FILE_BYTES)?;
    Ok(Staged {
        destination,
        parts,
        staging,
        contents: contents(layout, hive, rows, skew),
        rows,
        baseline: None,
        fitted: None,
    })
}

fn contents(layout: Layout, hive: Vec<hive::Level>, rows: usize, skew: Skew) -> Contents {
    let is_partitioned = layout.is_partitioned();
    Contents {
        bucket_bits: if is_partitioned { bucket_bits(rows) } else { 0 },
        skew: is_partitioned.then_some(skew),
        layout,
        hive,
        ..Contents::default()
    }
}

fn streamed(ctx: &Context, source: Arc<dyn Source>, target: &Target, destination: Destination) -> Result<Staged> {
    let (columns, rows) = (source.columns(), source.rows());
    let hive = hive::columns(ctx, columns, &target.hive, &destination.path, destination.is_folder())?;
    let mut layout = target.layout.clone();
    for name in layout.key.iter_mut().chain(layout.order.iter_mut().map(|sort| &mut sort.column)) {
        name.clone_from(&columns[find_column(columns, name)?].name);
    }
    // With no rows there are no folders, so the one file keeps every column.
    let kept = (0..columns.len()).filter(|&column| rows == 0 || hive.iter().all(|level| level.position != column));
    let with_folders = WithFolders::new(Arc::clone(&source), &hive);
    let pass = Pass {
        ctx,
        source: if hive.is_empty() { &*source } else { &with_folders },
        layout: &layout,
        section: (!hive.is_empty()).then_some(columns.len()),
        kept: kept.collect(),
        destination: &destination,
    };

    let survey = Survey::new(pass.source.columns());
    let (staging, parts, skew) = loop {
        let staging = destination.stage(ctx)?;
        match pass.run(&staging, &survey)? {
            Some((parts, skew)) => break (staging, parts, skew),
            None => survey.read(ctx, pass.source)?,
        }
    };
    let contents = contents(layout, hive, rows, skew);
    Ok(Staged { destination, parts, staging, contents, rows, baseline: None, fitted: None })
}

/// One attempt to write all rows.
struct Pass<'a> {
    ctx: &'a Context,
    source: &'a dyn Source,
    layout: &'a Layout,
    /// The column that holds each row's folders.
    section: Option<usize>,
    /// The columns that go into the files.
    kept: Vec<usize>,
    destination: &'a Destination,
}

impl Pass<'_> {
    /// Types are chosen by the rows read so far, which spares nearly every table a second reading. `None` if a later
    /// row needs others.
    fn run(&self, staging: &Staging, survey: &Survey) -> Result<Option<(Parts, Skew)>> {
        let Self { ctx, source, destination, .. } = *self;
        let dest = &*destination.path;
        let schema = || SavedSchema::new(source.columns(), &self.kept, survey, dest);
        let file_bytes = destination.file_bytes(FILE_BYTES);
        let start = |first: &Portion| {
            let schema = schema()?;
            let choice = encodings::choose(ctx, first, &schema, dest)?;
            Writer::new(ctx, dest, staging, schema, &choice, file_bytes, source.rows())
        };
        // Columns that Parquet cannot hold are refused before any row is read.
        schema()?;
        let (mut started, mut is_outgrown) = (None::<Writer>, false);
        let spill = Spill::near(&destination.files, Some(dest));
        let skew = stream(ctx, &Surveyed { source, survey }, self.layout, self.section, &spill, &mut |batches| {
            let portion = Portion::Batches(hive::split(batches, self.section)?);
            let writer = match &mut started {
                Some(writer) => writer,
                none => none.insert(start(&portion)?),
            };
            is_outgrown = schema()?.arrow != writer.schema.arrow;
            if is_outgrown { Err(maser_engine::Error::Cancelled) } else { Ok(writer.write(&portion)?) }
        });
        if is_outgrown {
            return Ok(None);
        }
        let skew = skew?;
        Ok(Some((started.map_or_else(|| start(&Portion::Batches(Vec::new())), Ok)?.finish()?, skew)))
    }
}
