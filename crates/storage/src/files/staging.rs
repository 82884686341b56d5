//! Writing files out of sight.

use std::fs::Permissions;
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use cap_std::fs::MetadataExt;

use super::disk::{Disk, OPEN_MODE};
use super::hideout::Hideout;
use super::s3::Remote;
use super::staged::StagedFile;
use super::turn::parent;
use super::{Files, is_remote};
use crate::{Error, Result};

const NEW_FOLDER: &str = "table";

/// A hidden, owner-only folder on the destination's file system, or for S3 among the temporary files.
/// Dropping it removes all that was not published.
pub(crate) struct Staging {
    pub(super) dest: String,
    pub(super) target: Target,
    pub(super) disk: Disk,
    folder: Hideout,
    /// The mode that the umask gives a new folder here.
    pub(super) usual_mode: u32,
}

#[derive(Clone)]
pub(super) enum Target {
    /// Free of links and `..`.
    Local(PathBuf),
    Remote(Remote),
}

impl Files {
    pub(super) fn stage_here(&self, dest: &str) -> Result<Staging> {
        if let Some(remote) = self.remote(dest)? {
            let place = std::env::temp_dir();
            let staging = Staging::create(&Disk::default(), dest, Target::Remote(remote), &place);
            return staging.map_err(Error::io("stage an upload in", &place.to_string_lossy()));
        }
        let failed = Error::io("write", dest);
        let (existing, target) = locate(&self.disk, &self.resolve(dest)?).map_err(&failed)?;
        let create = |place: &Path| Staging::create(&self.disk, dest, Target::Local(target.clone()), place);
        if existing != target {
            return create(&existing).map_err(failed);
        }
        let beside = create(parent(&target));
        if self.disk.is_folder(&target) && !beside.as_ref().is_ok_and(|staging| staging.reaches(&target)) {
            // A mount point, or a folder whose parent is not ours to write.
            return create(&target).map_err(failed);
        }
        beside.map_err(failed)
    }
}

impl Staging {
    fn create(disk: &Disk, dest: &str, target: Target, place: &Path) -> io::Result<Self> {
        let folder = Hideout::create(disk, place)?;
        let new_folder = folder.path().join(NEW_FOLDER);
        disk.create_folder(&new_folder, OPEN_MODE)?;
        let usual_mode = disk.metadata(&new_folder)?.mode();
        disk.open(&new_folder)?.set_permissions(Permissions::from_mode(usual_mode & !0o077))?;
        Ok(Self { dest: dest.to_owned(), target, disk: disk.clone(), folder, usual_mode })
    }

    /// Whether a file can be renamed from here into a folder. Only trying shows a bind mount, and Linux reports that
    /// before it looks for the file, so the trial needs none.
    fn reaches(&self, folder: &Path) -> bool {
        let device = |path: &Path| self.disk.metadata(path).ok().map(|metadata| metadata.dev());
        let trial = self.disk.rename(&self.folder.path().join("absent"), &folder.join("absent"));
        device(folder) == device(self.folder.path())
            && !trial.is_err_and(|cause| cause.kind() == ErrorKind::CrossesDevices)
    }

    /// The file with this number, which is made at its first write. Its name does not end in `.parquet`, so no
    /// pattern takes it for data.
    pub fn file(&self, number: usize) -> StagedFile {
        StagedFile::new(self.disk.clone(), self.folder.path().join(format!("{number}.tmp")))
    }

    /// Fills the next file with the destination's bytes, and then those of the file with this number.
    pub(super) fn after_old(&self, files: &Files, number: usize) -> Result<()> {
        let (failed, mut both) = (Error::io("write", &self.dest), self.file(number + 1));
        let into = both.open().map_err(&failed)?;
        let copied = if is_remote(&self.dest) {
            io::copy(&mut files.stream(&self.dest)?, into)
        } else {
            self.disk.open(&files.resolve(&self.dest)?).and_then(|mut old| io::copy(&mut old, into))
        };
        copied.and_then(|_| io::copy(&mut self.disk.open(&self.file(number).close()?)?, into)).map(drop).map_err(failed)
    }

    /// An empty folder in which the destination can be put together.
    pub(super) fn new_folder(&self) -> PathBuf {
        self.folder.path().join(NEW_FOLDER)
    }

    /// Where the old file with this number awaits its end.
    pub(super) fn bin(&self, number: usize) -> PathBuf {
        self.folder.path().join(format!("old-{number}.tmp"))
    }
}

/// The deepest part of `path` that exists, and the whole of it, both free of links and `..`.
fn locate(disk: &Disk, path: &Path) -> io::Result<(PathBuf, PathBuf)> {
    let mut target = PathBuf::new();
    for step in path.components() {
        if step == Component::ParentDir {
            target.pop();
            continue;
        }
        target.push(step);
        if disk.is_link(&target) {
            target = disk.canonical(&target)?;
        }
    }
    let existing = target.ancestors().find(|ancestor| disk.exists(ancestor)).unwrap_or(&target);
    Ok((existing.to_owned(), target))
}
