//! Deleting a table. On a disk that is one step, and creates nothing, so it works when the disk is full.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use maser_engine::Context;

use super::Files;
use super::client::{Job, Step};
use super::disk::Disk;
use super::exchange::prune;
use super::s3::Lease;
use super::turn::{lock_folder, parent};
use crate::{Error, Result};

/// The sole right, among maser's writers, to remove a file or folder.
pub(crate) struct Removal<'a> {
    path: &'a str,
    right: Right,
}

enum Right {
    /// With the lock on the parent folder.
    Local(Disk, PathBuf, File),
    Remote(Lease),
    Client(Job),
}

impl Files {
    /// Waits until no writer is publishing at `path`.
    pub(crate) fn removal<'a>(&self, ctx: &Context, path: &'a str) -> Result<Removal<'a>> {
        if let Some(client) = self.client(path) {
            return Ok(Removal { path, right: Right::Client(client.removal(path)?) });
        }
        if let Some(remote) = self.remote(path)? {
            return Ok(Removal { path, right: Right::Remote(remote.lease(ctx)?) });
        }
        let target = self.resolve(path)?;
        let lock = lock_folder(ctx, &self.disk, parent(&target), Error::io("lock", path))?;
        Ok(Removal { path, right: Right::Local(self.disk.clone(), target, lock) })
    }
}

impl Removal<'_> {
    /// Removes a file, or a link but not what it leads to.
    pub fn remove_file(self) -> Result<()> {
        match &self.right {
            Right::Remote(lease) => lease.remove(&[String::new()]),
            Right::Client(job) => job.take(vec![Step::RemoveFile]).map(drop),
            Right::Local(disk, file, lock) => {
                disk.remove_file(file).and_then(|()| lock.sync_all()).map_err(Error::io("delete", self.path))
            }
        }
    }

    /// Removes these files of a folder, and the folder too if that empties it.
    pub fn remove_from_folder(self, names: &[String]) -> Result<()> {
        match &self.right {
            Right::Remote(lease) => lease.remove(names),
            Right::Client(job) => job.take(vec![Step::RemoveFromFolder(names.to_vec())]).map(drop),
            Right::Local(disk, folder, lock) => {
                remove_unseen(disk, folder, names, lock).map_err(Error::io("delete", self.path))
            }
        }
    }
}

/// Meanwhile the folder has a hidden name, so that neither a reader nor a crash finds only some of the files.
fn remove_unseen(disk: &Disk, folder: &Path, names: &[String], lock: &File) -> io::Result<()> {
    let hidden = disk.make_unique(parent(folder), (".maser-deleted-", ""), |hidden| disk.rename(folder, hidden))?;
    let removed = (lock.sync_all())
        .and_then(|()| names.iter().try_for_each(|name| disk.remove_file(&hidden.join(name))))
        .map(|()| prune(disk, &hidden, names))
        .and_then(|()| disk.remove_empty_folder(&hidden));
    let Err(cause) = removed else { return Ok(()) };
    disk.rename(&hidden, folder)?;
    if cause.kind() == ErrorKind::DirectoryNotEmpty { lock.sync_all() } else { Err(cause) }
}
