//! Blocking reads of one version of one file.

use std::io::{self, ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use bytes::Bytes;
use cap_std::fs::{Metadata, MetadataExt};
use object_store::ObjectMeta;

use super::client::ClientFile;
use super::disk::Disk;
use super::s3::Remote;
use crate::{Error, Result};

/// A file as it was when opened. Reading any later version of it is an error.
pub(crate) struct Object {
    store: Store,
    path: String,
    size: u64,
    version: String,
}

/// What other machines see of a version of a file too. Some mounts give it an inode of their own.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileIdentity {
    /// Its size and the second of its last change, or its ETag.
    pub version: String,
    /// The microseconds past that second, which are 0 on a mount that keeps none.
    pub microseconds: i64,
}

enum Store {
    Local(Disk, PathBuf, FileIdentity),
    Remote(Remote, ObjectMeta),
    Client(ClientFile),
}

impl Object {
    pub(super) fn local(disk: &Disk, path: &str, canonical: PathBuf) -> Result<Self> {
        let metadata = disk.open(&canonical).and_then(|file| Metadata::from_file(&file));
        let metadata =
            metadata.and_then(|found| if found.is_dir() { Err(ErrorKind::IsADirectory.into()) } else { Ok(found) });
        let metadata = metadata.map_err(Error::io("read", path))?;
        let version = format!("{:x}-{:x}", metadata.mtime(), metadata.len());
        let identity = FileIdentity { version, microseconds: metadata.mtime_nsec() / 1000 };
        let store = Store::Local(disk.clone(), canonical, identity);
        Ok(Self { store, path: path.to_owned(), size: metadata.len(), version: version_of(&metadata) })
    }

    pub(super) fn remote(remote: Remote, path: &str) -> Result<Self> {
        let meta = remote.head()?;
        let (size, version) = (meta.size, meta.e_tag.clone().unwrap_or_default());
        Ok(Self { store: Store::Remote(remote, meta), path: path.to_owned(), size, version })
    }

    pub(super) fn of_client(file: ClientFile, path: &str, size: u64, version: String) -> Self {
        Self { store: Store::Client(file), path: path.to_owned(), size, version }
    }

    /// Whether each read crosses a network.
    pub fn is_far(&self) -> bool {
        !matches!(self.store, Store::Local(..))
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// A text that differs for each version of the file.
    pub fn version(&self) -> &str {
        &self.version
    }

    pub fn identity(&self) -> FileIdentity {
        match &self.store {
            Store::Local(.., identity) => identity.clone(),
            Store::Remote(..) | Store::Client(_) => FileIdentity { version: self.version.clone(), microseconds: 0 },
        }
    }

    /// Reads a range that lies within the file.
    pub fn read(&self, range: Range<u64>) -> Result<Bytes> {
        Ok(self.read_ranges(&[range])?.pop().unwrap_or_default())
    }

    /// Reads ranges that lie within the file.
    pub fn read_ranges(&self, ranges: &[Range<u64>]) -> Result<Vec<Bytes>> {
        let (disk, file) = match &self.store {
            Store::Local(disk, file, _) => (disk, file),
            Store::Remote(remote, meta) => return remote.read_ranges(meta, ranges),
            Store::Client(file) => return file.read_ranges(self, ranges),
        };
        let data = read_local(disk, file, ranges);
        // The version is checked last, so that a change in the middle of the read shows too.
        match disk.metadata(file) {
            Ok(now) if version_of(&now) == self.version => data.map_err(Error::io("read", &self.path)),
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io("read", &self.path)(cause)),
            _ => Err(Error::Changed { path: self.path.clone() }),
        }
    }
}

fn version_of(metadata: &Metadata) -> String {
    let microseconds = metadata.mtime().saturating_mul(1_000_000).saturating_add(metadata.mtime_nsec() / 1000);
    format!("{:x}-{microseconds:x}-{:x}", metadata.ino(), metadata.len())
}

fn read_local(disk: &Disk, path: &Path, ranges: &[Range<u64>]) -> io::Result<Vec<Bytes>> {
    let mut file = disk.open(path)?;
    let size = file.metadata()?.len();
    let read = |range: &Range<u64>| {
        if range.start > size.min(range.end) {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        let length = range.end.min(size) - range.start;
        // Unlike a read at an offset, this fills a buffer without clearing it first.
        let mut bytes = Vec::with_capacity(length as usize);
        file.seek(SeekFrom::Start(range.start))?;
        (&file).take(length).read_to_end(&mut bytes)?;
        if bytes.len() as u64 == length { Ok(bytes.into()) } else { Err(ErrorKind::UnexpectedEof.into()) }
    };
    ranges.iter().map(read).collect()
}
