//! This machine's file system: all of it, or the part that a confinement allows.
//!
//! Each call finds a folder's descriptor and a name in it, and then acts on those. That is the only difference between
//! confined and ordinary access.

use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata, ReadDir};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags};
use rustix::io::Errno;

use super::confinement::{Confinement, LastLink, outside};

/// Calls like those of `std::fs`, for absolute paths.
#[derive(Clone, Debug, Default)]
pub(super) struct Disk(pub(super) Option<Arc<Confinement>>);

/// A name in a folder that is open, or else a whole path.
struct Spot {
    folder: Option<Dir>,
    name: PathBuf,
}

impl Spot {
    fn folder(&self) -> BorrowedFd<'_> {
        self.folder.as_ref().map_or(CWD, Dir::as_fd)
    }
}

impl Disk {
    fn spot(&self, path: &Path, last: LastLink) -> io::Result<Spot> {
        let Some(confinement) = &self.0 else { return Ok(Spot { folder: None, name: path.to_owned() }) };
        confinement.open_parent(path, last).map(|(folder, name)| Spot { folder: Some(folder), name })
    }

    /// A file that this creates is owner-only. It does not wait for the other end of a pipe.
    pub fn open_with(&self, path: &Path, flags: OFlags) -> io::Result<File> {
        let spot = self.spot(path, LastLink::Follow)?;
        let mut flags = flags | OFlags::CLOEXEC | OFlags::NONBLOCK;
        flags.set(OFlags::NOFOLLOW, spot.folder.is_some());
        Ok(rustix::fs::openat(spot.folder(), &spot.name, flags, Mode::RUSR | Mode::WUSR)?.into())
    }

    /// Opens a file or folder for reading.
    pub fn open(&self, path: &Path) -> io::Result<File> {
        self.open_with(path, OFlags::RDONLY)
    }

    pub fn metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.inspect(path, LastLink::Follow)
    }

    pub fn link_metadata(&self, path: &Path) -> io::Result<Metadata> {
        self.inspect(path, LastLink::Keep)
    }

    fn inspect(&self, path: &Path, last: LastLink) -> io::Result<Metadata> {
        match (self.spot(path, last)?, last) {
            (Spot { folder: Some(folder), name }, _) => folder.symlink_metadata(name),
            (_, LastLink::Follow) => fs::metadata(path).map(Metadata::from_just_metadata),
            (_, LastLink::Keep) => fs::symlink_metadata(path).map(Metadata::from_just_metadata),
        }
    }

    pub fn exists(&self, path: &Path) -> bool {
        self.metadata(path).is_ok()
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        self.metadata(path).is_ok_and(|metadata| metadata.is_dir())
    }

    pub fn is_link(&self, path: &Path) -> bool {
        self.link_metadata(path).is_ok_and(|metadata| metadata.is_symlink())
    }

    pub fn canonical(&self, path: &Path) -> io::Result<PathBuf> {
        let Some(confinement) = &self.0 else { return path.canonicalize() };
        let reached = confinement.follow(path, LastLink::Follow)?.ok_or_else(outside)?;
        self.metadata(&reached).map(|_| reached)
    }

    pub fn entries(&self, folder: &Path) -> io::Result<ReadDir> {
        Dir::from_std_file(self.open_with(folder, OFlags::RDONLY | OFlags::DIRECTORY)?).entries()
    }

    /// The umask is taken from `mode`.
    pub fn create_folder(&self, path: &Path, mode: Mode) -> io::Result<()> {
        let spot = self.spot(path, LastLink::Keep)?;
        Ok(rustix::fs::mkdirat(spot.folder(), &spot.name, mode)?)
    }

    /// Makes a folder with all those that lead to it, and says how many were missing.
    pub fn create_folders(&self, path: &Path) -> io::Result<usize> {
        let missing = Vec::from_iter(path.ancestors().take_while(|ancestor| !self.is_folder(ancestor)));
        for folder in missing.iter().rev() {
            // Another writer may come first.
            self.create_folder(folder, OPEN_MODE).or_else(|cause| self.is_folder(folder).then_some(()).ok_or(cause))?;
        }
        Ok(missing.len())
    }

    /// Calls `make` with new names in `place` until it finds one free, and gives that.
    pub fn make_unique(
        &self,
        place: &Path,
        (prefix, suffix): (&str, &str),
        make: impl FnMut(&Path) -> io::Result<()>,
    ) -> io::Result<PathBuf> {
        let made = tempfile::Builder::new().prefix(prefix).suffix(suffix).disable_cleanup(true).make_in(place, make);
        // The name would mean nothing to the user, so an error goes without it.
        made.map(|made| made.path().to_owned()).map_err(|cause| cause.kind().into())
    }

    pub fn rename(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.between(from, to, |from, to| rustix::fs::renameat(from.folder(), &from.name, to.folder(), &to.name))
    }

    /// Makes two paths trade places in one step.
    pub fn exchange(&self, one: &Path, other: &Path) -> io::Result<()> {
        self.between(one, other, |one, other| rename_with(one, other, RenameFlags::EXCHANGE))
    }

    /// Gives a file a name that must be free. It may keep its old one too.
    pub fn rename_to_free(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.between(from, to, |from, to| match rename_with(from, to, RenameFlags::NOREPLACE) {
            // NFS cannot rename in this way, and a link is as safe.
            Err(Errno::INVAL | Errno::NOSYS) => link(from, to),
            renamed => renamed,
        })
    }

    pub fn hard_link(&self, from: &Path, to: &Path) -> io::Result<()> {
        self.between(from, to, link)
    }

    fn between(&self, from: &Path, to: &Path, act: impl Fn(&Spot, &Spot) -> Result<(), Errno>) -> io::Result<()> {
        Ok(act(&self.spot(from, LastLink::Keep)?, &self.spot(to, LastLink::Keep)?)?)
    }

    pub fn remove_file(&self, path: &Path) -> io::Result<()> {
        self.unlink(path, AtFlags::empty())
    }

    pub fn remove_empty_folder(&self, path: &Path) -> io::Result<()> {
        self.unlink(path, AtFlags::REMOVEDIR)
    }

    fn unlink(&self, path: &Path, flags: AtFlags) -> io::Result<()> {
        let spot = self.spot(path, LastLink::Keep)?;
        Ok(rustix::fs::unlinkat(spot.folder(), &spot.name, flags)?)
    }

    pub fn remove_folder(&self, path: &Path) -> io::Result<()> {
        match self.spot(path, LastLink::Keep)? {
            Spot { folder: Some(folder), name } => folder.remove_dir_all(name),
            Spot { folder: None, name } => fs::remove_dir_all(name),
        }
    }

    pub fn sync_folder(&self, folder: &Path) -> io::Result<()> {
        self.open(folder)?.sync_all()
    }
}

/// The mode of a folder that is as open as the umask allows.
pub(super) const OPEN_MODE: Mode = Mode::RWXU.union(Mode::RWXG).union(Mode::RWXO);

fn rename_with(from: &Spot, to: &Spot, flags: RenameFlags) -> Result<(), Errno> {
    rustix::fs::renameat_with(from.folder(), &from.name, to.folder(), &to.name, flags)
}

fn link(from: &Spot, to: &Spot) -> Result<(), Errno> {
    rustix::fs::linkat(from.folder(), &from.name, to.folder(), &to.name, AtFlags::empty())
}
