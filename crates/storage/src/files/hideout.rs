//! The hidden folder in which a write is staged, and the clearing of those that killed writers left.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};

use super::disk::Disk;

/// Starts every name that maser hides its work under.
pub(super) const PREFIX: &str = ".maser-";
const SUFFIX: &str = ".tmp";
/// A file that is locked while its writer lives. It is made first and removed last.
const IN_USE: &str = "in-use";
/// Its name until it is locked.
const STARTING: &str = "starting";
const ATTEMPTS: usize = 100;

/// An owner-only folder that goes, with all in it, when this is dropped.
pub(super) struct Hideout {
    disk: Disk,
    path: PathBuf,
    in_use: Option<File>,
}

impl Hideout {
    pub fn create(disk: &Disk, place: &Path) -> io::Result<Self> {
        remove_abandoned(disk, place);
        // Until its marker is locked, another writer may take the folder for litter.
        let was_cleared =
            |result: &io::Result<Self>| matches!(result, Err(cause) if cause.kind() == ErrorKind::NotFound);
        let mut attempts = (0..ATTEMPTS).map(|_| Self::try_create(disk, place));
        attempts.find(|result| !was_cleared(result)).unwrap_or_else(|| Err(ErrorKind::NotFound.into()))
    }

    fn try_create(disk: &Disk, place: &Path) -> io::Result<Self> {
        let path = disk.make_unique(place, (PREFIX, SUFFIX), |path| disk.create_folder(path, Mode::RWXU))?;
        let mut hideout = Self { disk: disk.clone(), path, in_use: None };
        let starting = hideout.path.join(STARTING);
        hideout.in_use.insert(disk.open_with(&starting, OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL)?).lock()?;
        disk.rename(&starting, &hideout.path.join(IN_USE))?;
        Ok(hideout)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Hideout {
    fn drop(&mut self) {
        // It closes before the folder goes, as NFS cannot remove an open file.
        self.in_use = None;
        let _ = clear(&self.disk, &self.path);
    }
}

/// One that cannot be cleared does no harm.
fn remove_abandoned(disk: &Disk, place: &Path) {
    for entry in disk.entries(place).into_iter().flatten().flatten() {
        let has_name =
            entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX) && name.ends_with(SUFFIX));
        if !has_name || !entry.metadata().is_ok_and(|metadata| metadata.is_dir()) {
            continue;
        }
        let folder = place.join(entry.file_name());
        let marker = disk.open_with(&folder.join(IN_USE), OFlags::RDWR);
        match marker.map(|marker| marker.try_lock().is_ok()) {
            Ok(true) => drop(clear(disk, &folder)),
            Ok(false) => {}
            Err(_) => {
                let _ = disk.remove_file(&folder.join(STARTING));
                let _ = disk.remove_empty_folder(&folder);
            }
        }
    }
}

/// The marker goes last, so that what a kill leaves is still known to be abandoned.
fn clear(disk: &Disk, folder: &Path) -> io::Result<()> {
    for entry in disk.entries(folder)?.flatten().filter(|entry| entry.file_name() != IN_USE) {
        // Another writer may be clearing the same folder.
        let path = folder.join(entry.file_name());
        let _ = disk.remove_file(&path).or_else(|_| disk.remove_folder(&path));
    }
    disk.remove_folder(folder)
}
