//! Moving staged files into place, one writer at a time.

use std::collections::HashSet;
use std::fs::{File, Permissions, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use maser_engine::{Context, Level};
use rustix::fs::Mode;

use super::disk::Disk;
use super::exchange::{exchange, make_parents, prune, rescue_latecomers, sync_folders};
use super::s3::Lease;
use super::staged::StagedFile;
use super::staging::{Staging, Target};
use crate::{Error, Result};

const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// The [turn](super::writing::Turn) of a writer in this process.
pub(crate) struct Turn<'a> {
    staging: &'a Staging,
    ctx: Context,
    right: Right<'a>,
}

enum Right<'a> {
    Local { target: &'a Path, _lock: File },
    Remote(Lease),
}

impl Staging {
    /// Makes the destination's parent folders, and waits until no other writer is publishing in them.
    pub fn take_turn(&self, ctx: &Context) -> Result<Turn<'_>> {
        let right = match &self.target {
            Target::Remote(remote) => Right::Remote(remote.lease(ctx)?),
            Target::Local(target) => {
                let failed = Error::io("write", &self.dest);
                create_folders(&self.disk, parent(target)).map_err(&failed)?;
                Right::Local { target, _lock: lock_folder(ctx, &self.disk, parent(target), failed)? }
            }
        };
        Ok(Turn { staging: self, ctx: ctx.clone(), right })
    }
}

impl Turn<'_> {
    /// Makes `file` the destination, unless something is there by now.
    pub fn create_file(self, file: StagedFile) -> Result<()> {
        self.publish(vec![(String::new(), file)], &[], |disk, target, files| {
            disk.rename_to_free(&files[0].1, target)?;
            disk.sync_folder(parent(target))
        })
    }

    /// Puts `file` in the place of the destination, in one step.
    pub fn replace_file(self, file: StagedFile) -> Result<()> {
        self.publish(vec![(String::new(), file)], &[String::new()], |disk, target, files| {
            disk.rename(&files[0].1, target)?;
            disk.sync_folder(parent(target))
        })
    }

    /// Makes the destination a new folder of these files. On a disk that is one step.
    pub fn create_folder(self, files: Vec<(String, StagedFile)>) -> Result<()> {
        self.publish(files, &[], |disk, target, files| {
            let folder = self.staging.new_folder();
            disk.open(&folder)?.set_permissions(Permissions::from_mode(self.staging.usual_mode))?;
            move_in(disk, &folder, files)?;
            disk.rename(&folder, target)?;
            disk.sync_folder(parent(target))
        })
    }

    /// Puts the new files in the destination folder, and takes the old ones out. Where that cannot be one step, no
    /// old file goes before all the new ones are there, and their footers tell a reader which to take.
    pub fn refill_folder(self, files: Vec<(String, StagedFile)>, old: &[String]) -> Result<()> {
        let warn = |what: &str, cause: io::Error| {
            self.ctx.log(Level::Warning, &format!("In {}, {what} could not be moved: {cause}.", self.staging.dest));
        };
        self.publish(files, old, |disk, target, files| {
            let new: HashSet<&String> = files.iter().map(|(name, _)| name).collect();
            let outgoing: Vec<&String> = old.iter().filter(|name| !new.contains(name)).collect();
            let twin = self.staging.new_folder();
            // NFS, a mount point and a folder that another user owns, among others, allow no exchange.
            if files.len() + outgoing.len() > 1 && exchange(disk, target, &twin, files, old).is_ok() {
                if let Err(cause) = rescue_latecomers(disk, &twin, target, old) {
                    // Left in the staging folder, the file would be deleted with that.
                    let kept = disk.make_unique(parent(target), (".maser-kept-", ""), |path| {
                        disk.create_folder(path, Mode::RWXU)
                    })?;
                    disk.rename(&twin, &kept)?;
                    warn(&format!("another program's file, which is now in {},", kept.display()), cause);
                }
                return disk.sync_folder(parent(target));
            }
            move_in(disk, target, files)?;
            // Renaming is much quicker than deleting, so other tools see both versions for a shorter time.
            for (number, name) in outgoing.iter().enumerate() {
                disk.rename(&target.join(name), &self.staging.bin(number))
                    .unwrap_or_else(|cause| warn(&format!("the old file {name}"), cause));
            }
            prune(disk, target, outgoing);
            disk.sync_folder(target)
        })
    }

    /// Uploads the files, or else seals them and lets `moves` put them at the target.
    /// An empty name stands for the destination itself.
    fn publish(
        &self,
        files: Vec<(String, StagedFile)>,
        old: &[String],
        moves: impl FnOnce(&Disk, &Path, &[(String, PathBuf)]) -> io::Result<()>,
    ) -> Result<()> {
        let Staging { dest, disk, .. } = self.staging;
        let failed = |cause: io::Error| match cause.kind() {
            ErrorKind::AlreadyExists | ErrorKind::DirectoryNotEmpty => Error::Exists { path: dest.clone() },
            _ => Error::io("write", dest)(cause),
        };
        match &self.right {
            Right::Remote(lease) => lease.publish(&self.ctx, &finished(files, StagedFile::close).map_err(failed)?, old),
            Right::Local { target, .. } => {
                let model =
                    old.first().map(|name| if name.is_empty() { target.to_path_buf() } else { target.join(name) });
                let model = model.map(|model| disk.metadata(&model)).transpose().map_err(failed)?;
                let sealed = finished(files, |file| file.seal(model.as_ref(), self.staging.usual_mode));
                sealed.and_then(|files| moves(disk, target, &files)).map_err(failed)
            }
        }
    }
}

fn finished(
    files: Vec<(String, StagedFile)>,
    finish: impl Fn(StagedFile) -> io::Result<PathBuf>,
) -> io::Result<Vec<(String, PathBuf)>> {
    files.into_iter().map(|(name, file)| Ok((name, finish(file)?))).collect()
}

/// Moves all the files into a folder, or none.
fn move_in(disk: &Disk, folder: &Path, files: &[(String, PathBuf)]) -> io::Result<()> {
    let mut folders = HashSet::from([folder.to_owned()]);
    for (moved, (name, staged)) in files.iter().enumerate() {
        if let Err(cause) =
            make_parents(disk, folder, name, &mut folders).and_then(|()| disk.rename(staged, &folder.join(name)))
        {
            files[..moved].iter().try_for_each(|(name, _)| disk.remove_file(&folder.join(name)))?;
            prune(disk, folder, files[..=moved].iter().map(|(name, _)| name));
            return Err(cause);
        }
    }
    sync_folders(disk, &folders)
}

/// Waits for the lock that maser's writers hold while they change a folder's entries.
pub(super) fn lock_folder(
    ctx: &Context,
    disk: &Disk,
    folder: &Path,
    failed: impl Fn(io::Error) -> Error,
) -> Result<File> {
    let lock = disk.open(folder).map_err(&failed)?;
    let start = Instant::now();
    loop {
        match lock.try_lock() {
            Ok(()) => return Ok(lock),
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            Err(TryLockError::WouldBlock) if start.elapsed() > LONGEST_WAIT => {
                return Err(failed(io::Error::new(ErrorKind::TimedOut, "another process keeps its folder locked")));
            }
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(2)),
        }
        ctx.check()?;
    }
}

pub(super) fn parent(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn create_folders(disk: &Disk, folder: &Path) -> io::Result<()> {
    let missing = disk.create_folders(folder)?;
    folder.ancestors().skip(1).take(missing).try_for_each(|holder| disk.sync_folder(holder))
}
