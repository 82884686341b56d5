//! A private file on this machine, for a copy of something that cannot be read where and as it is.

use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError, Weak};

use tempfile::TempPath;

use super::disk::Disk;
use super::hideout::Hideout;
use super::{Files, Object};
use crate::{Error, Result};

/// The environment variable that names the folder for large temporary files.
const FOLDER_VARIABLE: &str = "MASER_SPILL_DIR";

/// An owner-only file that goes when this is dropped. It holds no descriptor, so there can be thousands.
pub(crate) struct Scratch {
    path: TempPath,
    _folder: Arc<Hideout>,
}

/// The folder that scratch files share while there are any. If the process is killed, the next one removes it.
#[derive(Debug, Default)]
pub(super) struct ScratchFolder(Mutex<Weak<Hideout>>);

/// The folder that the user has named for large temporary files.
pub(crate) fn chosen_folder() -> Option<PathBuf> {
    std::env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

impl Files {
    /// Where a file lies on this machine, unless it is remote, or opening it by its path would pass by a confinement.
    pub(crate) fn local_path(&self, path: &str) -> Result<Option<PathBuf>> {
        Ok(Some(self.canonical(path)?).filter(|canonical| canonical.is_absolute() && self.is_own_disk()))
    }
}

impl Scratch {
    pub fn new(files: &Files) -> Result<Self> {
        let place = chosen_folder().unwrap_or_else(std::env::temp_dir);
        let place_name = place.to_string_lossy();
        let failed = Error::io("make a temporary file in", &place_name);
        let mut shared = files.scratch.0.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = shared
            .upgrade()
            .map_or_else(|| Hideout::create(&Disk::default(), &place).map(Arc::new), Ok)
            .map_err(&failed)?;
        *shared = Arc::downgrade(&folder);
        let path = tempfile::NamedTempFile::new_in(folder.path()).map_err(failed)?.into_temp_path();
        Ok(Self { path, _folder: folder })
    }

    pub fn path(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    /// Adds bytes at the end.
    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        let path = self.path();
        let file = OpenOptions::new().append(true).open(&path);
        file.and_then(|mut file| file.write_all(bytes)).map_err(Error::io("write", &path))
    }

    /// What has been written so far.
    pub fn object(&self) -> Result<Object> {
        Object::local(&Disk::default(), &self.path(), self.path.to_path_buf())
    }
}
