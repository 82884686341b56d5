//! Who a request is from.
//!
//! A password is checked with Argon2id, which is slow by design, and then remembered for a minute as a digest under a
//! key that only this process has.

mod throttle;
mod users;

use std::collections::HashMap;
use std::net::IpAddr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use axum::http::{HeaderValue, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest as _, Sha256};
use subtle::ConstantTimeEq;
use throttle::{Guesser, Throttle};
use tokio::sync::Semaphore;
pub(crate) use users::canonical;
pub use users::{add_user, remove_user};
use uuid::Uuid;

use crate::refusal::Refusal;
use crate::{Result, locked};

/// So also how long a changed password or a removed user still works.
const REMEMBERED_FOR: Duration = Duration::from_secs(60);
/// Each takes 19 MiB and a core.
const HASHES_AT_ONCE: usize = 2;
/// The user of a bearer token that is the server's random password.
const TOKEN_USER: &str = "maser";

type Digest = [u8; 32];

/// The user whom a request has proved to be from.
#[derive(Clone, Debug)]
pub(crate) struct Login {
    /// In lower case.
    pub(crate) user: Arc<str>,
}

/// What is known of a request before its password is checked.
pub(crate) struct Caller {
    pub(crate) address: IpAddr,
    /// The user of the session that it names, whose identifier no stranger has.
    pub(crate) session_owner: Option<Arc<str>>,
}

pub(crate) struct Logins(Arc<Shared>);

struct Shared {
    /// Read at each check, so that a change needs no restart.
    users: Option<PathBuf>,
    /// The hash of a random password. Without a file it is everybody's. With one, an unknown user's password is checked
    /// against it, which takes as long as a known user's.
    random_hash: String,
    key: Uuid,
    hashers: Arc<Semaphore>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    verified: HashMap<Arc<str>, (Digest, Instant)>,
    throttle: Throttle,
}

impl Memory {
    fn knows(&self, user: &str, digest: &Digest) -> bool {
        self.verified.get(user).is_some_and(|(own, since)| since.elapsed() < REMEMBERED_FOR && own.ct_eq(digest).into())
    }
}

impl Logins {
    /// Also gives the password, if there is no file of users.
    pub(crate) fn new(users: Option<&Path>) -> Result<(Self, Option<String>)> {
        users.map(users::require_some).transpose()?;
        let password = Uuid::new_v4().simple().to_string();
        let shared = Shared {
            users: users.map(Path::to_owned),
            random_hash: users::hash(&password)?,
            key: Uuid::new_v4(),
            hashers: Arc::new(Semaphore::new(HASHES_AT_ONCE)),
            memory: Mutex::default(),
        };
        Ok((Self(Arc::new(shared)), users.is_none().then_some(password)))
    }

    pub(crate) async fn check(&self, authorization: Option<&HeaderValue>, caller: Caller) -> Result<Login, Refusal> {
        let unauthorized = |details| Refusal::new(StatusCode::UNAUTHORIZED, details);
        let (name, password) = authorization
            .and_then(credentials)
            .ok_or_else(|| unauthorized("every request needs a user's name and password"))?;
        let user: Arc<str> =
            canonical(&name).map_err(|error| Refusal::new(StatusCode::UNAUTHORIZED, error.to_string()))?.into();
        let digest: Digest = Sha256::new().chain_update(self.0.key).chain_update(&password).finalize().into();
        let guesser = Guesser::new(caller.address, Arc::clone(&user), caller.session_owner.as_ref() == Some(&user));
        {
            // The throttle comes first, or the memory would answer guesses as fast as they came.
            let mut memory = locked(&self.0.memory);
            memory.throttle.require_allowance(&guesser)?;
            if memory.knows(&user, &digest) {
                return Ok(Login { user });
            }
            memory.throttle.begin(&guesser, digest);
        }

        let hasher = Arc::clone(&self.0.hashers).acquire_owned().await.map_err(|_| Refusal::fault())?;
        let (shared, login) = (Arc::clone(&self.0), Login { user: Arc::clone(&user) });
        let is_right = tokio::task::spawn_blocking(move || {
            let _hasher = hasher;
            let is_known = locked(&shared.memory).knows(&user, &digest);
            let is_right = is_known || shared.verifies(&user, &password)?;
            let mut memory = locked(&shared.memory);
            memory.throttle.end(&guesser, is_right);
            if is_right && !is_known {
                memory.verified.retain(|_, (_, since)| since.elapsed() < REMEMBERED_FOR);
                memory.verified.insert(user, (digest, Instant::now()));
            }
            Ok::<_, Refusal>(is_right)
        });
        match is_right.await.map_err(|_| Refusal::fault())?? {
            true => Ok(login),
            false => Err(unauthorized("the user's name or the password is wrong")),
        }
    }
}

impl Shared {
    fn verifies(&self, user: &str, password: &str) -> Result<bool, Refusal> {
        let Some(path) = &self.users else { return Ok(users::verifies(&self.random_hash, password)) };
        let hashes = users::read(path).map_err(|_| Refusal::unavailable("the server cannot read its file of users"))?;
        let hash = hashes.get(user);
        Ok(users::verifies(hash.unwrap_or(&self.random_hash), password) && hash.is_some())
    }
}

/// A name and a password. A bearer token is `NAME:PASSWORD`, or the server's random password alone.
fn credentials(authorization: &HeaderValue) -> Option<(String, String)> {
    let (scheme, rest) = str::from_utf8(authorization.as_bytes()).ok()?.split_once(' ')?;
    let owned = |(name, password): (&str, &str)| (name.to_owned(), password.to_owned());
    match scheme.to_ascii_lowercase().as_str() {
        "basic" => String::from_utf8(BASE64_STANDARD.decode(rest.trim()).ok()?).ok()?.split_once(':').map(owned),
        "bearer" => Some(owned(rest.trim().split_once(':').unwrap_or((TOKEN_USER, rest.trim())))),
        _ => None,
    }
}
