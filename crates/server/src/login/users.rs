//! The file of users: a line of `NAME:HASH` for each, with an Argon2id hash in the PHC string format.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use argon2::{ARGON2ID_IDENT, Argon2, PasswordHash, PasswordHasher, PasswordVerifier};
use tempfile::NamedTempFile;

use crate::{Error, Result};

const MAX_NAME_BYTES: usize = 64;
pub(super) const MAX_PASSWORD_BYTES: usize = 1024;
/// The bits of a file's mode that let anyone read it, or its group or anyone write it.
const EXPOSED_MODE: u32 = 0o026;

/// Adds a user to a file, which is made if need be, or changes the user's password. Says whether the user is new.
pub fn add_user(path: &Path, name: &str, password: &str) -> Result<bool> {
    let name = canonical(name)?;
    if !(1..=MAX_PASSWORD_BYTES).contains(&password.len()) {
        return Err(Error::User(format!("a password must have from 1 to {MAX_PASSWORD_BYTES} bytes")));
    }
    let hash = hash(password)?;
    change(path, |users| Ok(users.insert(name, hash).is_none()))
}

/// Removes a user from a file.
pub fn remove_user(path: &Path, name: &str) -> Result<()> {
    let name = canonical(name)?;
    change(path, |users| users.remove(&name).map(drop).ok_or_else(|| Error::file(path, format!("no user {name}"))))
}

/// Names match in any letter case, as those of caslibs do. They are safe in a log line and as the name of a folder.
pub(crate) fn canonical(name: &str) -> Result<String> {
    let is_plain = |character: char| character.is_ascii_alphanumeric() || "._-@".contains(character);
    if (1..=MAX_NAME_BYTES).contains(&name.len()) && name.chars().all(is_plain) && !name.starts_with(['.', '-']) {
        return Ok(name.to_ascii_lowercase());
    }
    Err(Error::User(format!(
        "a user's name has 1 to {MAX_NAME_BYTES} letters, digits and any of `._-@`, and starts with neither `.` nor `-`"
    )))
}

pub(super) fn hash(password: &str) -> Result<String> {
    let hash = Argon2::default().hash_password(password.as_bytes());
    hash.map(|hash| hash.to_string()).map_err(|error| Error::User(format!("cannot hash the password: {error}")))
}

pub(super) fn verifies(hash: &str, password: &str) -> bool {
    Argon2::default().verify_password(password.as_bytes(), hash).is_ok()
}

/// Fails unless the file names a user, and is kept from others.
pub(super) fn require_some(path: &Path) -> Result<()> {
    if read(path)?.is_empty() {
        return Err(Error::file(path, "there is no user in it; `maser user add` adds one"));
    }
    if fs::metadata(path).map_err(|error| Error::file(path, error))?.permissions().mode() & EXPOSED_MODE != 0 {
        return Err(Error::file(path, "others can read or change this file of users; `chmod 600` keeps it from them"));
    }
    Ok(())
}

/// The hash of each user. No error shows a line, which may hold a password by mistake.
pub(super) fn read(path: &Path) -> Result<BTreeMap<String, String>> {
    let (text, mut users) = (fs::read_to_string(path).map_err(|error| Error::file(path, error))?, BTreeMap::new());
    for (line, number) in text.lines().map(str::trim).zip(1..).filter(|(line, _)| !line.is_empty()) {
        let is_argon2id = |hash: &str| PasswordHash::new(hash).is_ok_and(|hash| hash.algorithm == ARGON2ID_IDENT);
        let entry = line.split_once(':').filter(|(_, hash)| is_argon2id(hash));
        let Some((Ok(name), hash)) = entry.map(|(name, hash)| (canonical(name), hash)) else {
            return Err(Error::file(path, format!("line {number} is not a name, a colon and an Argon2id hash")));
        };
        if users.insert(name, hash.to_owned()).is_some() {
            return Err(Error::file(path, format!("line {number} names a user for the second time")));
        }
    }
    Ok(users)
}

/// Replaces the file whole, so that a server never reads half of it. A lock on its folder makes changes take turns.
fn change<T>(path: &Path, edit: impl FnOnce(&mut BTreeMap<String, String>) -> Result<T>) -> Result<T> {
    let failed = |error: io::Error| Error::file(path, error);
    let target = if path.exists() { fs::canonicalize(path) } else { std::path::absolute(path) }.map_err(failed)?;
    let folder = target.parent().unwrap_or(&target);
    let turn = File::open(folder).and_then(|turn| turn.lock().map(|()| turn)).map_err(failed)?;
    let mut users = if path.exists() { read(path)? } else { BTreeMap::new() };
    let result = edit(&mut users)?;
    let write = || {
        let mut file = NamedTempFile::new_in(folder)?;
        users.iter().try_for_each(|(name, hash)| writeln!(file, "{name}:{hash}"))?;
        if let Ok(old) = fs::metadata(&target) {
            file.as_file().set_permissions(old.permissions())?;
        }
        file.as_file().sync_all()?;
        file.persist(&target)?;
        turn.sync_all()
    };
    write().map(|()| result).map_err(failed)
}
