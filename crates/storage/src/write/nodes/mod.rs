//! Saving a table that is on other nodes.
//!
//! They survey and encode their own rows, in the row groups that one process would make. Only this node writes files,
//! so a save commits as any other does, and may go wherever this node can write.

mod folders;
mod questions;
mod relay;

use maser_engine::partial::ask;
use maser_engine::spread::Registry;
use maser_engine::{Context, Table};

pub(super) use self::folders::by_folder;
use self::questions::{Choose, Encode, Form, Look};
use super::destination::Destination;
use super::parts::Parts;
use super::plan;
use super::survey::Survey;
use super::writer::Writer;
use crate::Result;
use crate::files::Staging;

/// Makes the work of a save known to a worker.
pub fn register(registry: &mut Registry) {
    registry.question::<Look>();
    registry.question::<Choose>();
    registry.question::<Encode>();
    registry.job::<folders::Divide>();
    registry.recipe::<super::narrowed::Narrowing>();
}

/// Writes the `kept` columns of a spread table, each bucket in its own of the `folders` if there are any.
pub(super) fn write(
    ctx: &Context,
    table: &Table,
    (kept, folders): (Vec<usize>, &[String]),
    destination: &Destination,
    file_bytes: usize,
) -> Result<(Staging, Parts)> {
    let (dest, scan, survey) = (&*destination.path, table.scan(&[]), Survey::new(table.columns()));
    let mut buckets = Vec::from_iter(0..scan.buckets());
    ask(ctx, table, &buckets, &Look, &[])?.iter().for_each(|answer| survey.learn(&answer.head));
    let form = Form { dest: dest.to_owned(), kept, findings: survey.findings() };
    let schema = form.schema(table)?;
    let choice = ask(ctx, table, &[scan.buckets() / 2], &Choose(form.clone()), &[])?.remove(0).head;

    let folder = |bucket: usize| folders.get(bucket).map_or("", String::as_str);
    buckets.sort_by_key(|&bucket| folder(bucket));
    let groups = plan::in_folders(&buckets, folder, |bucket| scan.bucket_rows(bucket), choice.row_bytes);
    let staging = destination.stage(ctx)?;
    let mut writer =
        Writer::new(ctx, dest, &staging, schema, &choice, destination.file_bytes(file_bytes), table.rows())?;
    let encode = Encode { form, choice, groups: Vec::new() };
    relay::run(ctx, table, (&encode, &groups), destination, |group, encoded| {
        writer.append(folder(group.segments[0].bucket), encoded)
    })?;
    let parts = writer.finish()?;
    Ok((staging, parts))
}
