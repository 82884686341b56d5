//! The files of a state folder: the manifest, and segments that never change once they are written.

use std::collections::BTreeSet;
use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io::{self, BufWriter, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use arrow::buffer::{Buffer, MutableBuffer};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// The manifest's first line is these words, the version and the checksum of the rest.
const SIGNATURE: &str = "maser-state";
const VERSION: &str = "1";
const MANIFEST: &str = "manifest";
const NEXT_MANIFEST: &str = "manifest.next";
/// Space that is given up on a full disk, so that tables can still be dropped.
const RESERVE: &str = "manifest.reserve";
const RESERVE_BYTES: usize = 1 << 18;
const SEGMENTS: &str = "tables";
const SEGMENT_EXTENSION: &str = ".segment";
const PERSONAL: &str = "personal";
const WRITE_BUFFER_BYTES: usize = 1 << 20;

/// A segment's number, an offset and a length in it, and the CRC-32 of those bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Part(pub(super) u64, u64, pub(super) u64, u32);

pub(super) struct Folder {
    path: PathBuf,
    /// The folder itself, whose lock keeps a second server out.
    handle: File,
    next_segment: AtomicU64,
}

/// A segment that is removed again unless it is kept.
pub(super) struct Draft {
    pub(super) number: u64,
    pub(super) length: u64,
    path: Option<PathBuf>,
    writer: BufWriter<File>,
}

pub(super) fn damaged(what: impl std::fmt::Display) -> io::Error {
    io::Error::new(ErrorKind::InvalidData, format!("{what}; nothing was changed, so restore the folder from a backup"))
}

impl Folder {
    /// Also gives what the manifest holds.
    pub(super) fn open<T: Default + Serialize + DeserializeOwned>(path: &Path) -> io::Result<(Self, T)> {
        make_folder(path)?;
        let handle = File::open(path)?;
        handle.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => io::Error::other("another server is using this state folder"),
            TryLockError::Error(error) => error,
        })?;
        let folder = Self { path: fs::canonicalize(path)?, handle, next_segment: AtomicU64::new(1) };
        let contents = match fs::read(folder.path.join(MANIFEST)) {
            Ok(manifest) => parse(&manifest)?,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            Err(_) if folder.path.join(SEGMENTS).exists() => {
                return Err(damaged(format!("there is a folder `{SEGMENTS}` but no file `{MANIFEST}`")));
            }
            Err(_) => folder.publish(&T::default(), false).map(|()| T::default())?,
        };
        [SEGMENTS, PERSONAL].iter().try_for_each(|name| make_folder(&folder.path.join(name)))?;
        Ok((folder, contents))
    }

    /// Where the users' personal caslibs have their files.
    pub(super) fn personal(&self) -> PathBuf {
        self.path.join(PERSONAL)
    }

    /// Removes the segments that a crash has left behind. Call it before the first draft.
    pub(super) fn keep_only(&self, wanted: &BTreeSet<u64>) -> io::Result<()> {
        // A crash may have come between the last manifest's rename and its sync.
        self.handle.sync_all()?;
        for entry in fs::read_dir(self.path.join(SEGMENTS))? {
            let entry = entry?;
            let number = entry.file_name().to_str().and_then(|name| name.strip_suffix(SEGMENT_EXTENSION)?.parse().ok());
            if number.is_some_and(|number| !wanted.contains(&number)) {
                fs::remove_file(entry.path())?;
            }
        }
        self.next_segment.store(wanted.last().map_or(1, |last| last + 1), Ordering::Relaxed);
        Ok(())
    }

    /// What cannot be removed now goes at the next start.
    pub(super) fn remove(&self, segments: &BTreeSet<u64>) {
        segments.iter().for_each(|&number| _ = fs::remove_file(self.path.join(segment_name(number))));
    }

    pub(super) fn draft(&self) -> io::Result<Draft> {
        let number = self.next_segment.fetch_add(1, Ordering::Relaxed);
        let path = self.path.join(segment_name(number));
        let writer = BufWriter::with_capacity(WRITE_BUFFER_BYTES, create(&path)?);
        Ok(Draft { number, length: 0, path: Some(path), writer })
    }

    /// Makes a draft durable, with its name.
    pub(super) fn sync(&self, draft: &mut Draft) -> io::Result<()> {
        draft.writer.flush()?;
        draft.writer.get_ref().sync_all()?;
        File::open(self.path.join(SEGMENTS))?.sync_all()
    }

    pub(super) fn length_of(&self, segment: u64) -> io::Result<u64> {
        Ok(fs::metadata(self.path.join(segment_name(segment)))?.len())
    }

    pub(super) fn read(&self, Part(segment, offset, length, checksum): Part) -> io::Result<Buffer> {
        let (name, mut bytes) = (segment_name(segment), MutableBuffer::from_len_zeroed(length as usize));
        match File::open(self.path.join(&name)).and_then(|file| file.read_exact_at(&mut bytes, offset)) {
            Ok(()) if crc32fast::hash(&bytes) == checksum => Ok(bytes.into()),
            Ok(()) => Err(damaged(format!("{name} is damaged"))),
            Err(error) if error.kind() == ErrorKind::NotFound => Err(damaged(format!("{name} is missing"))),
            Err(error) if error.kind() == ErrorKind::UnexpectedEof => Err(damaged(format!("{name} is cut short"))),
            Err(error) => Err(io::Error::new(error.kind(), format!("{name}: {error}"))),
        }
    }

    /// Replaces the manifest, durably.
    pub(super) fn publish(&self, contents: &impl Serialize, may_use_reserve: bool) -> io::Result<()> {
        let (json, next, reserve) =
            (serde_json::to_vec(contents)?, self.path.join(NEXT_MANIFEST), self.path.join(RESERVE));
        let manifest = [format!("{SIGNATURE} {VERSION} {:08x}\n", crc32fast::hash(&json)).as_bytes(), &json].concat();
        let write = || create(&next).and_then(|mut file| file.write_all(&manifest).and_then(|()| file.sync_all()));
        write().or_else(|error| match may_use_reserve && fs::remove_file(&reserve).is_ok() {
            true => write(),
            false => Err(error),
        })?;
        fs::rename(&next, self.path.join(MANIFEST))?;
        self.handle.sync_all()?;
        if !fs::metadata(&reserve).is_ok_and(|reserve| reserve.len() >= manifest.len().max(RESERVE_BYTES) as u64) {
            // If there is no room for it now, a later change tries again.
            _ = create(&reserve)
                .and_then(|mut file| file.write_all(&vec![0xff; RESERVE_BYTES.max(2 * manifest.len())]));
        }
        Ok(())
    }
}

impl Draft {
    pub(super) fn add(&mut self, bytes: &[u8]) -> io::Result<Part> {
        let part = Part(self.number, self.length, bytes.len() as u64, crc32fast::hash(bytes));
        self.writer.write_all(bytes)?;
        self.length += bytes.len() as u64;
        Ok(part)
    }

    pub(super) fn keep(mut self) {
        self.path = None;
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        self.path.iter().for_each(|path| _ = fs::remove_file(path));
    }
}

fn parse<T: DeserializeOwned>(manifest: &[u8]) -> io::Result<T> {
    let (head, json) = str::from_utf8(manifest).ok().and_then(|text| text.split_once('\n')).unwrap_or_default();
    match Vec::from_iter(head.split(' '))[..] {
        [SIGNATURE, VERSION, checksum] if checksum == format!("{:08x}", crc32fast::hash(json.as_bytes())) => {
            serde_json::from_str(json).map_err(|error| damaged(format!("`{MANIFEST}` cannot be read ({error})")))
        }
        [SIGNATURE, version, ..] if version != VERSION => {
            Err(io::Error::other(format!("the state has format {version:.20}, and this maser reads format {VERSION}")))
        }
        _ => Err(damaged(format!("`{MANIFEST}` is damaged"))),
    }
}

fn segment_name(number: u64) -> String {
    format!("{SEGMENTS}/{number}{SEGMENT_EXTENSION}")
}

fn create(path: &Path) -> io::Result<File> {
    OpenOptions::new().write(true).create(true).truncate(true).mode(0o600).open(path)
}

/// Makes a folder and those around it, owner-only and durably.
fn make_folder(path: &Path) -> io::Result<()> {
    let path = std::path::absolute(path)?;
    let missing = path.ancestors().take_while(|folder| !folder.exists()).count();
    DirBuilder::new().recursive(true).mode(0o700).create(&path)?;
    path.ancestors().skip(1).take(missing).try_for_each(|folder| File::open(folder)?.sync_all())
}
