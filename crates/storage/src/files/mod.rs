//! File access. No other module touches the file system.

mod client;
mod confinement;
mod disk;
mod exchange;
mod hideout;
mod object;
mod removal;
mod s3;
mod scratch;
mod server_folders;
mod signature;
mod staged;
mod staging;
mod turn;
mod whole;
mod writing;

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use maser_engine::{Context, nearest};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::client::Client;
pub use self::client::{ClientLink, FileService};
pub use self::confinement::Confinement;
use self::confinement::LastLink;
use self::disk::Disk;
pub use self::object::FileIdentity;
pub(crate) use self::object::Object;
use self::s3::{Buckets, Remote};
use self::scratch::ScratchFolder;
pub(crate) use self::scratch::{Scratch, chosen_folder};
pub use self::server_folders::ServerFolders;
pub use self::whole::{Draft, TemporaryFolder};
pub(crate) use self::writing::{StagedFile, Staging};
use crate::{Error, Result};

/// The door through which every path is opened.
///
/// It is cheap to make and to clone, and owns no threads until an `s3://` path is used. Its calls block, and are safe
/// inside a Tokio runtime.
#[derive(Clone, Debug)]
pub struct Files {
    disk: Disk,
    buckets: Arc<Buckets>,
    scratch: Arc<ScratchFolder>,
    client: Option<Arc<Client>>,
}

/// What a path names, after following symbolic links.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum EntryKind {
    File,
    Folder,
    /// A symbolic link that leads nowhere.
    Dangling,
    /// A pipe, socket or device.
    Special,
}

/// One name in a folder.
#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub name: String,
    pub kind: EntryKind,
}

impl Files {
    /// Access to this machine's files. Relative paths start at the working directory, and `~/` at the home folder.
    /// `s3://` paths are reached as the process's AWS variables say.
    pub fn local() -> Self {
        Self { disk: Disk::default(), buckets: Arc::default(), scratch: Arc::default(), client: None }
    }

    /// As [`Files::local`], with these AWS variables in place of all the process's own.
    pub fn with_aws_variables<'a>(variables: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
        Self { buckets: Arc::new(Buckets::with_variables(variables)), ..Self::local() }
    }

    /// Access to the folders of a confinement and nothing else, by absolute paths. S3 is out of reach.
    pub fn confined(confinement: Confinement) -> Self {
        Self { disk: Disk(Some(Arc::new(confinement))), ..Self::local() }
    }

    /// What it is confined to, if anything.
    pub fn confinement(&self) -> Option<&Confinement> {
        self.disk.0.as_deref()
    }

    /// Whether paths outside S3 mean to it what they mean to this process.
    fn is_own_disk(&self) -> bool {
        self.confinement().is_none() && self.client.is_none()
    }

    /// `None` if the path is for this machine's disk.
    fn remote(&self, path: &str) -> Result<Option<Remote>> {
        if self.confinement().is_some() { Ok(None) } else { self.buckets.locate(path) }
    }

    fn resolve(&self, path: &str) -> Result<PathBuf> {
        if let Some(confinement) = self.confinement() {
            // The disk holds to the confinement by itself. This gives the clearer error, and hides writes under way.
            let reached = confinement.follow(Path::new(path), LastLink::Follow).map_err(Error::io("open", path))?;
            let is_hidden = |step: &OsStr| step.as_encoded_bytes().starts_with(hideout::PREFIX.as_bytes());
            return match reached.as_deref().and_then(|reached| confinement.split(reached)) {
                Some((_, below)) if !below.iter().any(is_hidden) => Ok(path.into()),
                Some(_) => Err(Error::unsupported(path, "names that start with .maser- are the server's own")),
                None => Err(Error::Outside { path: path.to_owned() }),
            };
        }
        if let Some(scheme) = url_scheme(path) {
            return Err(Error::unsupported(path, format!("{scheme}:// paths are not supported; only s3:// ones are")));
        }
        if path.starts_with("s3:/") {
            return Err(Error::unsupported(path, "a path in S3 starts with s3://, with two slashes"));
        }
        if path.is_empty() {
            return Err(Error::unsupported("\"\"", "a path cannot be empty"));
        }
        match path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/')) {
            Some(rest) => std::env::home_dir()
                .map(|home| home.join(rest.trim_start_matches('/')))
                .ok_or_else(|| Error::unsupported(path, "the home folder is not known")),
            None => std::path::absolute(path).map_err(Error::io("find", path)),
        }
    }

    /// The one spelling of an existing path, free of links and `..`.
    pub(crate) fn canonical(&self, path: &str) -> Result<PathBuf> {
        if let Some(client) = self.client(path) {
            return client.canonical(path).map(PathBuf::from);
        }
        if let Some(remote) = self.remote(path)? {
            return Ok(remote.canonical().into());
        }
        self.disk.canonical(&self.resolve(path)?).map_err(|cause| match cause.kind() {
            ErrorKind::NotFound => self.not_found(path),
            _ => Error::io("open", path)(cause),
        })
    }

    /// A local folder that can be written to, on the disk that `path` is or will be on. A confined program has none.
    pub(crate) fn folder_near(&self, path: &str) -> Option<PathBuf> {
        let resolved = self.resolve(path).ok().filter(|_| self.is_own_disk())?;
        let nearest = resolved.ancestors().find(|ancestor| ancestor.is_dir())?;
        tempfile::tempfile_in(nearest).is_ok().then(|| nearest.to_owned())
    }

    /// What is at the path, if anything.
    pub(crate) fn kind(&self, path: &str) -> Result<Option<EntryKind>> {
        if let Some(client) = self.client(path) {
            return client.kind(path);
        }
        if let Some(remote) = self.remote(path)? {
            return remote.kind();
        }
        kind_at(&self.disk, &self.resolve(path)?).map_err(Error::io("open", path))
    }

    /// The entries of a folder, in no particular order.
    pub(crate) fn list(&self, folder: &str) -> Result<Vec<Entry>> {
        if let Some(client) = self.client(folder) {
            return client.list(folder);
        }
        if let Some(remote) = self.remote(folder)? {
            return remote.list();
        }
        let resolved = self.resolve(folder)?;
        let list = || {
            let mut entries = Vec::new();
            for entry in self.disk.entries(&resolved)? {
                let entry = entry?;
                let followed = || kind_at(&self.disk, &resolved.join(entry.file_name())).ok().flatten();
                let kind = match kind_of(entry.file_type()?) {
                    // A link, or an entry of a file system that lists no types.
                    EntryKind::Special => followed().unwrap_or(EntryKind::Dangling),
                    direct => direct,
                };
                entries.push(Entry { name: entry.file_name().to_string_lossy().into_owned(), kind });
            }
            Ok(entries)
        };
        list().map_err(Error::io("list", folder))
    }

    /// Opens a file for reading, without keeping a descriptor.
    pub(crate) fn object(&self, path: &str) -> Result<Object> {
        if let Some(client) = self.client(path) {
            return client.object(path);
        }
        match self.remote(path)? {
            Some(remote) => Object::remote(remote, path),
            None => Object::local(&self.disk, path, self.canonical(path)?),
        }
    }

    /// Opens many files of one folder, side by side.
    pub(crate) fn objects(&self, ctx: &Context, paths: &[String]) -> Result<Vec<Result<Object>>> {
        if let Some(client) = paths.first().and_then(|path| self.client(path)) {
            return client.objects(paths);
        }
        Ok(paths.par_iter().map(|path| ctx.check().map_err(Error::from).and_then(|()| self.object(path))).collect())
    }

    pub(crate) fn is_link(&self, path: &str) -> Result<bool> {
        if let Some(client) = self.client(path) {
            return client.is_link(path);
        }
        Ok(!is_remote(path) && self.disk.is_link(&self.resolve(path)?))
    }

    /// The error for a missing path, with a near name for its first missing step.
    pub(crate) fn not_found(&self, path: &str) -> Error {
        if let Some(pattern) = path.find('*') {
            let folder = split(&path[..pattern]).0;
            return Error::unsupported(
                path,
                format!("a path is not a pattern; the folder {folder} stands for all its files"),
            );
        }
        Error::NotFound { path: path.to_owned(), suggestion: self.near_path(Path::new(path)) }
    }

    fn near_path(&self, path: &Path) -> Option<String> {
        let (missing, entries) = path.ancestors().find_map(|step| {
            let parent = step.parent()?.to_str()?;
            Some((step, self.list(if parent.is_empty() { "." } else { parent }).ok()?))
        })?;
        let wanted = missing.file_name()?.to_str()?;
        let mut names: Vec<&str> =
            entries.iter().filter(|entry| entry.kind != EntryKind::Dangling).map(|entry| &*entry.name).collect();
        names.sort_unstable();
        let same_stem = names.iter().copied().find(|name| Path::new(name).file_stem() == missing.file_stem());
        let near = same_stem.or_else(|| nearest(wanted, names))?;
        let mut suggestion = missing.with_file_name(near);
        suggestion.extend(path.strip_prefix(missing).ok()?);
        (near != wanted).then(|| suggestion.to_string_lossy().into_owned())
    }
}

/// Whether the path is in S3, where a folder needs no making.
pub(crate) fn is_remote(path: &str) -> bool {
    s3::bucket_and_key(path).is_some()
}

/// The path of `name` inside `folder`.
pub(crate) fn join(folder: &str, name: &str) -> String {
    format!("{}/{name}", folder.trim_end_matches('/'))
}

/// A path's folder and last name.
pub(crate) fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or((".", path))
}

fn url_scheme(path: &str) -> Option<&str> {
    let (scheme, _) = path.split_once("://")?;
    let is_scheme = !scheme.is_empty() && scheme.chars().all(|c| c.is_ascii_alphanumeric() || "+-".contains(c));
    is_scheme.then_some(scheme)
}

fn kind_at(disk: &Disk, path: &Path) -> io::Result<Option<EntryKind>> {
    match disk.metadata(path) {
        Ok(metadata) => Ok(Some(kind_of(metadata.file_type()))),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(disk.is_link(path).then_some(EntryKind::Dangling)),
        Err(cause) => Err(cause),
    }
}

fn kind_of(file_type: cap_std::fs::FileType) -> EntryKind {
    match (file_type.is_file(), file_type.is_dir()) {
        (true, _) => EntryKind::File,
        (_, true) => EntryKind::Folder,
        _ => EntryKind::Special,
    }
}
