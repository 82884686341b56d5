//! Replacing a folder's files in one step: a twin of the folder is made out of sight, and the two trade places.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt as _, fchown};
use std::path::{Path, PathBuf};

use cap_std::fs::{Metadata, MetadataExt};
use rustix::fs::{XattrFlags, fgetxattr, flistxattr, fremovexattr, fsetxattr};

use super::disk::{Disk, OPEN_MODE};

/// The most that Linux allows for an extended attribute, and for the list of their names.
const ATTRIBUTE_BYTES: usize = 64 << 10;

/// Makes `folder` hold the `new` files in place of the `old`, with all else as it was. `twin` must be empty, and
/// afterwards is the old folder. After an error, `folder` is untouched.
pub(super) fn exchange(
    disk: &Disk,
    folder: &Path,
    twin: &Path,
    new: &[(String, PathBuf)],
    old: &[String],
) -> io::Result<()> {
    let is_in_use = std::env::current_dir().is_ok_and(|working| working.starts_with(folder));
    if is_in_use || twin.starts_with(folder) {
        return Err(ErrorKind::ResourceBusy.into());
    }
    let left_out: HashSet<&Path> = old.iter().map(Path::new).collect();
    let mut folders = HashSet::from([twin.to_owned()]);
    copy_access(&disk.open(folder)?, &disk.open(twin)?)?;
    walk(disk, folder, |name, metadata| {
        let (from, to) = (folder.join(name), twin.join(name));
        if metadata.is_dir() {
            disk.create_folder(&to, OPEN_MODE)?;
            copy_access(&disk.open(&from)?, &disk.open(&to)?)?;
            folders.insert(to);
        } else if disk.is_folder(&from) {
            // The table's files may lie behind this link, where the exchange does not reach.
            return Err(ErrorKind::Unsupported.into());
        } else if !left_out.contains(name) {
            disk.hard_link(&from, &to)?;
        }
        Ok(())
    })?;
    for (name, staged) in new {
        make_parents(disk, twin, name, &mut folders)?;
        disk.hard_link(staged, &twin.join(name))?;
    }
    prune(disk, twin, old);
    sync_folders(disk, &folders)?;
    disk.exchange(twin, folder)
}

/// Moves across the files that other programs put in the old folder while its twin was being made.
pub(super) fn rescue_latecomers(disk: &Disk, old_folder: &Path, folder: &Path, old: &[String]) -> io::Result<()> {
    let left_out: HashSet<&Path> = old.iter().map(Path::new).collect();
    walk(disk, old_folder, |name, metadata| {
        if metadata.is_dir() || left_out.contains(name) {
            return Ok(());
        }
        let to = folder.join(name);
        let is_newer = |now: &Metadata| (now.mtime(), now.mtime_nsec()) > (metadata.mtime(), metadata.mtime_nsec());
        if disk.link_metadata(&to).is_ok_and(|now| now.ino() == metadata.ino() || is_newer(&now)) {
            return Ok(());
        }
        disk.create_folders(to.parent().unwrap_or(folder))?;
        disk.rename(&old_folder.join(name), &to)
    })
}

/// Makes the sub-folders in a file's name, and adds them to `folders`.
pub(super) fn make_parents(disk: &Disk, root: &Path, name: &str, folders: &mut HashSet<PathBuf>) -> io::Result<()> {
    folders.extend(parents(name).map(|parent| root.join(parent)));
    parents(name).next().map_or(Ok(()), |parent| disk.create_folders(&root.join(parent)).map(drop))
}

/// Removes the sub-folders that held only these files.
pub(super) fn prune<'a>(disk: &Disk, root: &Path, removed: impl IntoIterator<Item = &'a String>) {
    for name in removed {
        let _ = parents(name).try_for_each(|parent| disk.remove_empty_folder(&root.join(parent)));
    }
}

/// Syncs those of the folders that were not pruned.
pub(super) fn sync_folders(disk: &Disk, folders: &HashSet<PathBuf>) -> io::Result<()> {
    folders.iter().filter(|folder| disk.exists(folder)).try_for_each(|folder| disk.sync_folder(folder))
}

/// The deepest comes first.
fn parents(name: &str) -> impl Iterator<Item = &str> {
    name.rmatch_indices('/').map(|(end, _)| &name[..end])
}

/// Visits all under `root` by its path from there, a folder before its contents. Links are not followed.
fn walk(disk: &Disk, root: &Path, mut visit: impl FnMut(&Path, &Metadata) -> io::Result<()>) -> io::Result<()> {
    let mut pending = vec![PathBuf::new()];
    while let Some(folder) = pending.pop() {
        for entry in disk.entries(&root.join(&folder))? {
            let entry = entry?;
            let (name, metadata) = (folder.join(entry.file_name()), entry.metadata()?);
            visit(&name, &metadata)?;
            if metadata.is_dir() {
                pending.push(name);
            }
        }
    }
    Ok(())
}

/// Gives a folder another's owner, group, mode and extended attributes, among which are its access lists.
fn copy_access(from: &File, to: &File) -> io::Result<()> {
    let model = from.metadata()?;
    // A mount point cannot be copied, and a folder that is not writable could not be emptied afterwards.
    if model.dev() != to.metadata()?.dev() || model.mode() & 0o700 != 0o700 {
        return Err(ErrorKind::Unsupported.into());
    }
    fchown(to, Some(model.uid()), Some(model.gid()))?;
    let wanted = attribute_names(from)?;
    for inherited in attribute_names(to)?.iter().filter(|name| !wanted.contains(name)) {
        fremovexattr(to, &inherited[..])?;
    }
    for name in wanted {
        let mut value = vec![0; ATTRIBUTE_BYTES];
        let length = fgetxattr(from, &name[..], &mut value[..])?;
        fsetxattr(to, &name[..], &value[..length], XattrFlags::empty())?;
    }
    to.set_permissions(model.permissions())
}

fn attribute_names(folder: &File) -> io::Result<Vec<Vec<u8>>> {
    let mut list = vec![0_u8; ATTRIBUTE_BYTES];
    let length = flistxattr(folder, &mut list[..])?;
    Ok(list[..length].split(|&byte| byte == 0).filter(|name| !name.is_empty()).map(<[u8]>::to_vec).collect())
}
