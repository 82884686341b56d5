//! The folders that a server opens to its users.

use std::fs::DirBuilder;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};

use super::{Confinement, Files, TemporaryFolder};
use crate::{Error, Result};

/// The caslibs' folders, which all users share, and the private ones of each user.
pub struct ServerFolders {
    /// Each as it was given, and free of links, as the other paths here are.
    shared: Vec<(PathBuf, PathBuf)>,
    personal: PathBuf,
    temporary: PathBuf,
    _own: TemporaryFolder,
}

impl ServerFolders {
    /// Refuses a shared folder that overlaps one of `secrets`, or the users' private folders. The personal ones are made
    /// in `personal`, or else among the temporary ones, which go when this is dropped.
    pub fn new(shared: &[PathBuf], personal: Option<&Path>, secrets: &[PathBuf]) -> Result<Self> {
        let own = Files::local().temporary_folder()?;
        let temporary = private_folder(&Path::new(&own.path()).join("temporary"))?;
        let personal =
            private_folder(&personal.map_or_else(|| Path::new(&own.path()).join("personal"), Path::to_owned))?;
        let mut hidden = vec![(temporary.clone(), "where users' temporary files go; TMPDIR names another place")];
        hidden.push((personal.clone(), "which holds the users' personal caslibs"));
        for secret in secrets {
            let mut spellings = vec![future_canonical(secret)?];
            // Whoever could replace a link to a secret would choose what the next start reads.
            let whole = absolute(secret)?;
            for link in whole.ancestors().filter(|step| step.is_symlink()) {
                spellings.push(canonical(link.parent().unwrap_or(link))?.join(link.file_name().unwrap_or_default()));
            }
            hidden.extend(spellings.into_iter().map(|path| (path, "which is the server's own")));
        }
        let shared = shared.iter().map(|folder| shared_folder(folder, &hidden)).collect::<Result<_>>()?;
        Ok(Self { shared, personal, temporary, _own: own })
    }

    /// The shared folders without links, in the order in which they were given.
    pub fn shared(&self) -> impl Iterator<Item = &Path> {
        self.shared.iter().map(|(_, resolved)| resolved.as_path())
    }

    /// Makes a user's private folders, and gives the personal one with all that the user may reach.
    pub fn admit(&self, user: &str) -> Result<(PathBuf, Confinement)> {
        if user.is_empty() {
            return Err(Error::unsupported("\"\"", "a user needs a name"));
        }
        let name = utf8_percent_encode(user, NON_ALPHANUMERIC).to_string();
        let personal = private_folder(&self.personal.join(&name))?;
        let temporary = private_folder(&self.temporary.join(name))?;
        Ok((personal.clone(), Confinement::new(self.shared.clone(), personal, temporary)))
    }
}

fn shared_folder(folder: &Path, hidden: &[(PathBuf, &str)]) -> Result<(PathBuf, PathBuf)> {
    let (resolved, shown) = (canonical(folder)?, folder.to_string_lossy());
    if !resolved.is_dir() || resolved.to_str().is_none() {
        return Err(Error::unsupported(&shown, "a caslib must be a folder, with a path in UTF-8"));
    }
    // The secrets come last, and are what an operator most needs to hear of.
    match hidden.iter().rfind(|(path, _)| path.starts_with(&resolved) || resolved.starts_with(path)) {
        None => Ok((absolute(folder)?, resolved)),
        Some((path, what)) => {
            let relation = if path.starts_with(&resolved) { "contain" } else { "lie in" };
            Err(Error::unsupported(&shown, format!("a caslib may not {relation} {}, {what}", path.display())))
        }
    }
}

fn private_folder(path: &Path) -> Result<PathBuf> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).map_err(Error::io("make", &path.to_string_lossy()))?;
    canonical(path)
}

fn absolute(path: &Path) -> Result<PathBuf> {
    std::path::absolute(path).map_err(Error::io("find", &path.to_string_lossy()))
}

fn canonical(path: &Path) -> Result<PathBuf> {
    path.canonicalize().map_err(Error::io("open", &path.to_string_lossy()))
}

/// As [`canonical`], for a path whose last steps may be yet to be made.
fn future_canonical(path: &Path) -> Result<PathBuf> {
    let whole = absolute(path)?;
    let present = whole.ancestors().find(|step| step.exists()).unwrap_or(&whole);
    let mut resolved = canonical(present)?;
    resolved.extend(whole.components().skip(present.components().count()));
    Ok(resolved)
}
