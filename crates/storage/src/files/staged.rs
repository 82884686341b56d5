//! One file that is being written out of sight.

use std::fs::{File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::thread::{self, JoinHandle};

use cap_std::fs::{Metadata, MetadataExt};
use rustix::fs::OFlags;

use super::disk::Disk;

/// This much is handed to the disk at a time while writing goes on, so that the last sync has little to wait for.
const SYNC_BYTES: usize = 16 << 20;

/// A file being written. It holds descriptors only between a write and the next [`StagedFile::sync`].
pub(crate) struct StagedFile {
    disk: Disk,
    path: PathBuf,
    open: Option<File>,
    /// The sync that was last started, and the bytes written since.
    syncing: Option<JoinHandle<io::Result<()>>>,
    unsynced: usize,
}

impl StagedFile {
    pub(super) fn new(disk: Disk, path: PathBuf) -> Self {
        Self { disk, path, open: None, syncing: None, unsynced: 0 }
    }

    /// Puts what was written on the disk, and gives up the descriptor.
    pub fn sync(&mut self) -> io::Result<()> {
        self.await_sync()?;
        self.open.take().map_or(Ok(()), |file| file.sync_data())
    }

    pub(super) fn open(&mut self) -> io::Result<&mut File> {
        let file = match self.open.take() {
            Some(file) => file,
            None => self.disk.open_with(&self.path, OFlags::WRONLY | OFlags::CREATE | OFlags::APPEND)?,
        };
        Ok(self.open.insert(file))
    }

    /// Gives up the descriptor, and tells where the file is.
    pub(super) fn close(mut self) -> io::Result<PathBuf> {
        self.await_sync()?;
        self.open()?;
        Ok(self.path)
    }

    /// Syncs the file with the permissions of the one that it replaces, or else the usual ones.
    pub(super) fn seal(mut self, old: Option<&Metadata>, usual_mode: u32) -> io::Result<PathBuf> {
        self.await_sync()?;
        let file = self.open()?;
        if let Some(old) = old {
            // Only root may give a file away, and only a group's members may give it to that group.
            let _ = std::os::unix::fs::fchown(&*file, None, Some(old.gid()));
            let _ = std::os::unix::fs::fchown(&*file, Some(old.uid()), None);
        }
        file.set_permissions(Permissions::from_mode(old.map_or(usual_mode & 0o666, Metadata::mode)))?;
        file.sync_all()?;
        Ok(self.path)
    }

    /// The system reports a failed write to one sync only, so the outcome of each must be taken.
    fn await_sync(&mut self) -> io::Result<()> {
        self.syncing.take().map_or(Ok(()), |sync| sync.join().expect("a sync does not panic"))
    }
}

impl Write for StagedFile {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.unsynced >= SYNC_BYTES && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.await_sync()?;
            let file = self.open()?.try_clone()?;
            self.syncing = Some(thread::Builder::new().spawn(move || file.sync_data())?);
            self.unsynced = 0;
        }
        self.open()?.write(bytes).inspect(|written| self.unsynced += written)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
