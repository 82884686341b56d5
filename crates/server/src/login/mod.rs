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
/// How long a password that was right is checked again apart from the guesses, and so in spite of them.
const FAMILIAR_FOR: Duration = Duration::from_secs(24 * 3600);
/// Of passwords that are not familiar. Each takes 19 MiB and a core.
const HASHES_AT_ONCE: usize = 2;
/// How many of those may wait.
const MAX_WAITING: usize = 512;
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
    waiting: Semaphore,
    familiar_hasher: Arc<Semaphore>,
    memory: Mutex<Memory>,
}

#[derive(Default)]
struct Memory {
    verified: HashMap<Arc<str>, (Digest, Instant)>,
    throttle: Throttle,
}

impl Memory {
    fn has_verified(&self, user: &str, digest: &Digest, within: Duration) -> bool {
        self.verified.get(user).is_some_and(|(own, since)| since.elapsed() < within && own.ct_eq(digest).into())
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
            waiting: Semaphore::new(MAX_WAITING),
            familiar_hasher: Arc::new(Semaphore::new(1)),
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
        if password.len() > users::MAX_PASSWORD_BYTES {
            return Err(unauthorized("the password is longer than any can be"));
        }
        let digest: Digest = Sha256::new().chain_update(self.0.key).chain_update(&password).finalize().into();
        let guesser = Guesser::new(caller.address, Arc::clone(&user), caller.session_owner.as_ref() == Some(&user));
        // A password that is not familiar needs a place in the queue.
        let place = {
            // The name's throttle comes first, or the memory would answer guesses as fast as they came.
            let mut memory = locked(&self.0.memory);
            memory.throttle.require_allowance(&guesser)?;
            if memory.has_verified(&user, &digest, REMEMBERED_FOR) {
                return Ok(Login { user });
            }
            memory.throttle.begin(&guesser, digest);
            if memory.has_verified(&user, &digest, FAMILIAR_FOR) {
                None
            } else {
                memory.throttle.charge_address(&guesser)?;
                let is_full = |_| Refusal::unavailable("too many logins are waiting; try again in a few seconds");
                Some(self.0.waiting.try_acquire().map_err(is_full)?)
            }
        };
        let is_familiar = place.is_none();
        let hashers = if is_familiar { &self.0.familiar_hasher } else { &self.0.hashers };
        let hasher = Arc::clone(hashers).acquire_owned().await.map_err(|_| Refusal::fault())?;
        drop(place);

        let (shared, login) = (Arc::clone(&self.0), Login { user: Arc::clone(&user) });
        let is_right = tokio::task::spawn_blocking(move || {
            let _hasher = hasher;
            let is_known = locked(&shared.memory).has_verified(&user, &digest, REMEMBERED_FOR);
            let is_right = is_known || shared.verifies(&user, &password)?;
            let mut memory = locked(&shared.memory);
            memory.throttle.end(&guesser, is_right);
            if is_right && !is_familiar {
                memory.throttle.refund_address(&guesser);
            }
            if is_right && !is_known {
                memory.verified.retain(|_, (_, since)| since.elapsed() < FAMILIAR_FOR);
                memory.verified.insert(user, (digest, Instant::now()));
            } else if !is_right && memory.has_verified(&user, &digest, FAMILIAR_FOR) {
                memory.verified.remove(&user);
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

#[cfg(test)]
mod tests {
    use std::net::Ipv4Addr;

    use super::*;

    const HOME: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

    fn status(logins: &Logins, user: &str, password: &str) -> u16 {
        let header = HeaderValue::try_from(format!("Bearer {user}:{password}")).unwrap();
        let check = logins.check(Some(&header), Caller { address: HOME, session_owner: None });
        let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(check).map_or_else(|refusal| refusal.status.as_u16(), |_| 200)
    }

    #[test]
    fn an_address_has_one_allowance_for_all_names() {
        let mut throttle = Throttle::default();
        let guesser = |address, number: usize| Guesser::new(address, format!("user{number}").into(), false);
        let admitted = (0..1000).filter(|&number| throttle.charge_address(&guesser(HOME, number)).is_ok()).count();
        assert!((200..1000).contains(&admitted), "{admitted}");
        assert!(throttle.charge_address(&guesser(Ipv4Addr::new(127, 0, 0, 2).into(), 0)).is_ok());
    }

    #[test]
    fn a_verified_user_goes_on_while_the_queue_is_full() {
        let (logins, password) = Logins::new(None).unwrap();
        let password = password.unwrap();
        assert_eq!(status(&logins, "ann", &password), 200);
        locked(&logins.0.memory).verified.values_mut().for_each(|(_, since)| *since -= REMEMBERED_FOR);
        let _places = logins.0.waiting.try_acquire_many(MAX_WAITING as u32).unwrap();
        assert_eq!((status(&logins, "bob", "guess"), status(&logins, "ann", &password)), (503, 200));
        assert_eq!(status(&logins, "bob", &"x".repeat(users::MAX_PASSWORD_BYTES + 1)), 401);
    }
}
