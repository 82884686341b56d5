//! Telling the files of one save from those of any other.

use std::hash::{BuildHasher, RandomState};
use std::time::SystemTime;

use super::baseline::table_files;
use crate::read::{Content, Footer};
use crate::{Files, Result};

/// What the footers of one save share. See [`Staged::commit_as`](super::Staged::commit_as).
#[derive(Debug)]
pub struct WriteId(pub(super) String);

impl WriteId {
    /// Sixteen hexadecimal digits, from the standard library's randomly keyed hash.
    pub fn random() -> Self {
        Self(format!("{:016x}", RandomState::new().hash_one(SystemTime::now())))
    }

    /// Whether this save's files are at `path`, and no other data.
    pub fn is_alone_at(&self, files: &Files, path: &str) -> Result<bool> {
        let is_own = |footer: &Footer| footer.stamp.as_ref().is_some_and(|stamp| stamp.write == self.0);
        let mut is_found = false;
        for file in table_files(files, path)? {
            match Footer::read(files, &file)? {
                Content::Parquet(footer) if footer.is_original() && is_own(&footer) => is_found = true,
                Content::Unknown => {}
                Content::Parquet(_) | Content::Other(_) => return Ok(false),
            }
        }
        Ok(is_found)
    }
}
