//! The folders to which a remote program is held, and the following of a path within them.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};

use cap_std::fs::Dir;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use serde::{Deserialize, Serialize};

/// The system's own limits on a path, which also bound the work of following one.
const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;

/// The only folders that a [confined](super::Files::confined) program reaches. [`ServerFolders`](super::ServerFolders)
/// gives one for each user.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Confinement {
    /// Free of links, each before those inside it.
    roots: Vec<PathBuf>,
    /// The paths by which folders were given, each with the root that it leads to.
    aliases: Vec<(PathBuf, PathBuf)>,
    /// The root in which temporary folders are made.
    pub(super) temporary: PathBuf,
}

/// What becomes of a symbolic link that is the last step of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum LastLink {
    Follow,
    Keep,
}

impl Confinement {
    pub(super) fn new(aliases: Vec<(PathBuf, PathBuf)>, personal: PathBuf, temporary: PathBuf) -> Self {
        let mut roots = Vec::from_iter(aliases.iter().map(|(_, root)| root.clone()));
        roots.extend([personal, temporary.clone()]);
        roots.sort();
        Self { roots, aliases, temporary }
    }

    /// Whether a path is spelled as one in a [temporary folder](super::Files::temporary_folder).
    pub fn is_temporary(&self, path: &str) -> bool {
        Path::new(path).starts_with(&self.temporary)
    }

    /// The path without links and `..`, or `None` if it leaves the folders on the way. Nothing outside is looked at, so
    /// the answer tells nothing of what is there.
    pub(super) fn follow(&self, path: &Path, last: LastLink) -> io::Result<Option<PathBuf>> {
        if !path.is_absolute() {
            return Ok(None);
        }
        if path.as_os_str().len() > MAX_PATH_BYTES {
            return Err(Errno::NAMETOOLONG.into());
        }
        let steps = |path: &Path| {
            let by_root = self.aliases.iter().find_map(|(alias, root)| Some(root.join(path.strip_prefix(alias).ok()?)));
            Vec::from_iter(by_root.as_deref().unwrap_or(path).iter().rev().map(OsString::from))
        };
        let (mut reached, mut pending, mut links) = (PathBuf::new(), steps(path), 0);
        while let Some(step) = pending.pop() {
            match Path::new(&step).components().next() {
                Some(Component::ParentDir) => _ = reached.pop(),
                Some(Component::CurDir) | None => {}
                Some(_) => reached.push(step),
            }
            let Some((root, below)) = self.split(&reached) else {
                if self.roots.iter().any(|root| root.starts_with(&reached)) {
                    continue;
                }
                return Ok(None);
            };
            if (last == LastLink::Follow || !pending.is_empty())
                && let Ok(target) = open_root(root).and_then(|root| root.read_link_contents(below))
            {
                links += 1;
                if links > MAX_LINKS {
                    return Err(Errno::LOOP.into());
                }
                reached.pop();
                pending.extend(steps(&target));
            }
        }
        Ok(self.split(&reached).is_some().then_some(reached))
    }

    /// The folder that holds a path, and its name there. The folder is opened beneath its root, so a link that is
    /// planted after the path was followed cannot lead out either.
    pub(super) fn open_parent(&self, path: &Path, last: LastLink) -> io::Result<(Dir, PathBuf)> {
        let reached = self.follow(path, last)?.ok_or_else(outside)?;
        let (root, below) = self.split(&reached).ok_or_else(outside)?;
        let root = open_root(root)?;
        Ok(match below.parent().zip(below.file_name()) {
            Some((parent, name)) => (root.open_dir(Path::new(".").join(parent))?, name.into()),
            None => (root, ".".into()),
        })
    }

    /// The outermost of the folders that holds a path, and the path from there.
    pub(super) fn split<'a>(&'a self, path: &'a Path) -> Option<(&'a Path, &'a Path)> {
        self.roots.iter().find_map(|root| Some((root.as_path(), path.strip_prefix(root).ok()?)))
    }
}

/// No descriptor is kept, since a folder whose table is replaced becomes another folder.
fn open_root(root: &Path) -> io::Result<Dir> {
    let flags = OFlags::RDONLY | OFlags::DIRECTORY | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(rustix::fs::open(root, flags, Mode::empty())?.into())
}

pub(super) fn outside() -> io::Error {
    io::Error::new(ErrorKind::PermissionDenied, "that would reach outside the server's caslibs")
}
