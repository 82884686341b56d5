//! Which files of a folder may hold its table's rows, and in what order.

use std::collections::HashSet;

use crate::files::{Entry, EntryKind, Files, join, split};
use crate::format::Format;
use crate::read::{Content, Footer};
use crate::stamp::is_part_name;
use crate::versions::Versions;
use crate::{Error, Result};

/// The files in a folder and its sub-folders that are not hidden, in natural order.
pub(crate) fn walk(files: &Files, folder: &str) -> Result<Vec<String>> {
    if let Some(client) = files.client(folder) {
        return client.walk(folder);
    }
    let mut found = Vec::new();
    let mut visited = HashSet::new();
    let mut pending = vec![(folder.to_owned(), EntryKind::Folder)];
    while let Some((path, kind)) = pending.pop() {
        match kind {
            EntryKind::File => found.push(path),
            EntryKind::Dangling if Format::of_name(&path).is_some() => return Err(files.not_found(&path)),
            EntryKind::Dangling | EntryKind::Special => {}
            EntryKind::Folder => {
                if !visited.insert(files.canonical(&path)?) {
                    return Err(Error::unsupported(&path, "a symbolic link leads to this folder a second time"));
                }
                let mut entries = files.list(&path)?;
                entries.iter().try_for_each(|entry| refuse_special_layout(&path, entry))?;
                entries.retain(|entry| !is_hidden(&entry.name) || is_hive_folder(entry));
                entries.sort_by_cached_key(|entry| natural_key(&entry.name));
                pending.extend(entries.iter().rev().map(|entry| (join(&path, &entry.name), entry.kind)));
            }
        }
    }
    Ok(found)
}

/// Whether a folder is a table: it holds a file named as Parquet at some depth, or its first file is Parquet.
pub(crate) fn holds_parquet(files: &Files, folder: &str) -> bool {
    if let Some(client) = files.client(folder) {
        return client.holds_parquet(folder);
    }
    let mut first_file = None;
    let mut visited = HashSet::new();
    let mut pending = vec![folder.to_owned()];
    while let Some(path) = pending.pop() {
        if !files.canonical(&path).is_ok_and(|canonical| visited.insert(canonical)) {
            continue;
        }
        let mut entries = files.list(&path).unwrap_or_default();
        entries.retain(|entry| !is_hidden(&entry.name) || is_hive_folder(entry));
        entries.sort_by(|a, b| a.name.cmp(&b.name));
        for entry in entries {
            match entry.kind {
                EntryKind::Folder => pending.push(join(&path, &entry.name)),
                _ if Format::of_name(&entry.name) == Some(Format::Parquet) => return true,
                EntryKind::File if first_file.is_none() => first_file = Some(join(&path, &entry.name)),
                _ => {}
            }
        }
    }
    first_file.is_some_and(|path| matches!(Footer::read(files, &path), Ok(Content::Parquet(_))))
}

/// The files that replacing or deleting the table in a folder would remove.
#[derive(Default)]
pub(crate) struct OwnFiles {
    pub footers: Vec<Footer>,
    /// The names of saved parts whose footers are lost.
    damaged: Vec<String>,
}

impl OwnFiles {
    /// It is an error if the folder also holds data in sub-folders or in other formats.
    pub fn of(files: &Files, folder: &str) -> Result<Self> {
        let mut own = Self::default();
        for path in walk(files, folder)? {
            let (parent, name) = split(&path);
            let is_at_top = parent == folder.trim_end_matches('/');
            match Footer::read(files, &path) {
                Ok(Content::Parquet(footer)) if footer.folder() == folder.trim_end_matches('/') => {
                    own.footers.push(*footer)
                }
                Ok(Content::Unknown) => {}
                Ok(_) => return Err(Error::protected(folder, format!("it holds other data, such as {path}"))),
                Err(Error::Damaged { .. }) if is_at_top && is_part_name(name) => own.damaged.push(name.to_owned()),
                Err(error) => return Err(error),
            }
        }
        Ok(own)
    }

    pub fn names(&self) -> Vec<String> {
        self.footers.iter().map(|footer| footer.name().to_owned()).chain(self.damaged.iter().cloned()).collect()
    }

    /// The files that no complete write has replaced.
    pub fn current(&self) -> Vec<&Footer> {
        let replaced = Versions::of(&self.footers).replaced(&self.footers);
        self.footers.iter().zip(replaced).filter(|(_, gone)| !gone).map(|(footer, _)| footer).collect()
    }
}

/// Refuses files that look like several tables: in one table, the widest file has the columns of all the others,
/// and no file was saved as a table of its own.
pub(crate) fn require_one_table(folder: &str, footers: &[&Footer]) -> Result<()> {
    let stands_alone = footers.iter().find(|footer| footer.is_original() && footer.part().is_none());
    if let Some(table) = stands_alone.filter(|_| footers.len() > 1) {
        return Err(Error::protected(folder, format!("it holds several tables, such as {}", table.name())));
    }
    let names = |footer: &Footer| footer.column_names().map(str::to_lowercase).collect::<HashSet<_>>();
    let Some(widest) = footers.iter().max_by_key(|footer| footer.column_names().count()) else { return Ok(()) };
    let all = names(widest);
    match footers.iter().find(|footer| !names(footer).is_subset(&all)) {
        Some(other) => {
            Err(Error::protected(folder, format!("{} and {} look like different tables", other.name(), widest.name())))
        }
        None => Ok(()),
    }
}

/// Whether writers mean this name to be passed over, as with `_SUCCESS` and `.part-0.crc`.
pub(crate) fn is_hidden(name: &str) -> bool {
    name.starts_with(['.', '_'])
}

/// A sort key in which runs of digits compare as numbers, so that `part-2` comes before `part-10`.
pub fn natural_key(name: &str) -> impl Ord + use<> {
    let mut key = Vec::new();
    for run in name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            let digits = &run[run.iter().take_while(|&&digit| digit == b'0').count()..];
            key.push(b'0');
            key.extend(digits.len().to_be_bytes());
            key.extend(digits);
        } else {
            key.extend(run);
        }
    }
    (key, name.to_owned())
}

fn is_hive_folder(entry: &Entry) -> bool {
    entry.kind == EntryKind::Folder && !entry.name.starts_with('.') && entry.name.contains('=')
}

/// Refuses the layouts whose files, simply stacked, are not the table.
fn refuse_special_layout(folder: &str, entry: &Entry) -> Result<()> {
    let name = &*entry.name;
    if matches!(name, "_delta_log" | ".hoodie") || name.ends_with(".metadata.json") {
        let reason = "Delta, Hudi and Iceberg tables are not supported, and their files may include deleted rows";
        return Err(Error::unsupported(folder, reason));
    }
    Ok(())
}
