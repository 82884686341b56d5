//! Short proof that two nodes see the same files.

use maser_storage::Files;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Digests of the names, sizes and modification times of some files.
#[derive(Serialize, Deserialize)]
pub(super) struct Fingerprint {
    /// With times in whole seconds.
    coarse: [u8; 32],
    /// Of the fractions of those, unless the mount keeps none.
    fractions: Option<[u8; 32]>,
}

impl Fingerprint {
    /// Of the files that are or lie at these paths.
    pub fn of(files: &Files, paths: &[String]) -> maser_storage::Result<Self> {
        let (mut coarse, mut fractions) = (Vec::new(), Vec::new());
        for path in paths {
            for (file, identity) in maser_storage::file_identities(files, path)? {
                // Nodes may spell the way to a file differently.
                let below = file.strip_prefix(path.as_str()).filter(|below| !below.is_empty());
                let name = below.or_else(|| file.rsplit('/').next()).map(str::to_owned);
                fractions.extend(identity.as_ref().map(|identity| identity.microseconds));
                coarse.push((name, identity.map(|identity| identity.version)));
            }
        }
        let has_fractions = fractions.iter().any(|&fraction| fraction != 0);
        Ok(Self { coarse: digest(&coarse), fractions: has_fractions.then(|| digest(&fractions)) })
    }

    /// Whether they are of the same files, as closely as both mounts can tell.
    pub fn matches(&self, other: &Self) -> bool {
        self.coarse == other.coarse && self.fractions.zip(other.fractions).is_none_or(|(ours, theirs)| ours == theirs)
    }
}

/// The same on every machine and with every compiler.
pub(super) fn digest(value: &impl Serialize) -> [u8; 32] {
    Sha256::digest(serde_json::to_vec(value).expect("lists of text and integers are valid JSON")).into()
}

#[cfg(test)]
mod tests {
    use std::fs::{self, File};
    use std::time::{Duration, UNIX_EPOCH};

    use super::*;

    #[test]
    fn files_are_known_by_name_size_and_time() {
        let root = tempfile::tempdir().unwrap();
        let of = |folder: &str, name: &str, text: &str, milliseconds: u64| {
            let path = root.path().join(folder).join(name);
            fs::create_dir(root.path().join(folder)).unwrap();
            fs::write(&path, text).unwrap();
            File::open(&path).unwrap().set_modified(UNIX_EPOCH + Duration::from_millis(milliseconds)).unwrap();
            Fingerprint::of(&Files::local(), &[path.display().to_string()]).unwrap()
        };
        let first = of("first", "a.csv", "x", 5_250);
        assert!(first.matches(&of("another inode", "a.csv", "x", 5_250)));
        assert!(first.matches(&of("whole seconds", "a.csv", "x", 5_000)));
        assert!(!first.matches(&of("renamed", "b.csv", "x", 5_250)));
        assert!(!first.matches(&of("longer", "a.csv", "xy", 5_250)));
        assert!(!first.matches(&of("a moment later", "a.csv", "x", 5_500)));
        assert!(!first.matches(&of("a second later", "a.csv", "x", 6_000)));
    }
}
