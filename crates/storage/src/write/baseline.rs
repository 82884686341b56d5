//! Noticing that another writer changed a table while its next contents were being worked out.

use crate::files::{EntryKind, FileIdentity, Files};
use crate::{Error, Result, folder};

/// The versions of a table's files at one moment, which may be before it exists.
///
/// Take it before reading a table that is to be written back, and hand it to
/// [`Staged::based_on`](super::Staged::based_on), so that no other writer's rows are lost.
#[derive(Debug)]
pub struct Baseline {
    files: Files,
    path: String,
    versions: Vec<(String, Option<String>)>,
}

impl Baseline {
    /// Notes what is at the path now. No rows are read.
    pub fn take(files: &Files, path: &str) -> Result<Self> {
        Ok(Self { files: files.clone(), path: path.to_owned(), versions: file_versions(files, path)? })
    }

    pub(crate) fn require_unchanged(&self) -> Result<()> {
        if file_versions(&self.files, &self.path)? != self.versions {
            return Err(Error::Overtaken { path: self.path.clone() });
        }
        Ok(())
    }
}

/// Each file that is or lies at `path`.
pub(super) fn table_files(files: &Files, path: &str) -> Result<Vec<String>> {
    Ok(match files.kind(path)? {
        Some(EntryKind::File) => vec![path.to_owned()],
        Some(EntryKind::Folder) => folder::walk(files, path)?,
        _ => Vec::new(),
    })
}

fn file_versions(files: &Files, path: &str) -> Result<Vec<(String, Option<String>)>> {
    let with_version = |path: String| {
        let version = files.object(&path).ok().map(|object| object.version().to_owned());
        (path, version)
    };
    Ok(table_files(files, path)?.into_iter().map(with_version).collect())
}

/// Each file that is or lies at `path`, with its identity if it can be opened.
pub fn file_identities(files: &Files, path: &str) -> Result<Vec<(String, Option<FileIdentity>)>> {
    let with_identity = |path: String| {
        let identity = files.object(&path).ok().map(|object| object.identity());
        (path, identity)
    };
    Ok(table_files(files, path)?.into_iter().map(with_identity).collect())
}
