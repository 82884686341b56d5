//! Slowing down whoever guesses passwords, for seconds and not for good, so that a stranger locks nobody out.

use std::collections::HashMap;
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::http::StatusCode;

use super::Digest;
use crate::refusal::Refusal;

/// How many wrong passwords may come at once.
const BURST: u32 = 10;
/// How long it takes for one of them to be forgotten.
const PENALTY: Duration = Duration::from_secs(3);
/// The same two for all names from one address, which many users may share.
const ADDRESS_BURST: u32 = 200;
const ADDRESS_PENALTY: Duration = Duration::from_millis(250);
/// An IPv6 host chooses the lower half of its address.
const NETWORK_MASK: u128 = u128::MAX << 64;

/// Whose failures count together.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Guesser {
    network: IpAddr,
    user: Arc<str>,
    /// Open sessions count apart, so they go on whatever a stranger at the same address does.
    has_session: bool,
}

#[derive(Default)]
pub(super) struct Throttle {
    names: HashMap<Guesser, Debt>,
    /// When the failures of each [`Guesser::address`] will have been forgotten.
    addresses: HashMap<(IpAddr, bool), Instant>,
}

struct Debt {
    /// When all failures will have been forgotten.
    ends: Instant,
    /// The password that is being checked. Many clients may send it at once, and that is one guess.
    pending: Option<Digest>,
}

impl Guesser {
    pub(super) fn new(address: IpAddr, user: Arc<str>, has_session: bool) -> Self {
        let network = match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() & NETWORK_MASK).into(),
            address => address,
        };
        Self { network, user, has_session }
    }

    fn address(&self) -> (IpAddr, bool) {
        (self.network, self.has_session)
    }
}

impl Throttle {
    pub(super) fn require_allowance(&self, guesser: &Guesser) -> Result<(), Refusal> {
        if self.names.get(guesser).is_none_or(|debt| debt.ends <= Instant::now() + PENALTY * (BURST - 1)) {
            return Ok(());
        }
        Err(too_many())
    }

    /// Counts a hash against the guesser's address, whatever the name, if that has any allowance left.
    pub(super) fn charge_address(&mut self, guesser: &Guesser) -> Result<(), Refusal> {
        let now = Instant::now();
        if self.addresses.len() == self.addresses.capacity() {
            self.addresses.retain(|_, ends| *ends > now);
        }
        let ends = self.addresses.entry(guesser.address()).or_insert(now);
        if *ends > now + ADDRESS_PENALTY * (ADDRESS_BURST - 1) {
            return Err(too_many());
        }
        *ends = now.max(*ends) + ADDRESS_PENALTY;
        Ok(())
    }

    /// Takes back one charge only, so that a right password does not pay for wrong ones.
    pub(super) fn refund_address(&mut self, guesser: &Guesser) {
        self.addresses.entry(guesser.address()).and_modify(|ends| *ends -= ADDRESS_PENALTY);
    }

    /// A guess counts from its start, since its client need not wait for the answer.
    pub(super) fn begin(&mut self, guesser: &Guesser, password: Digest) {
        let now = Instant::now();
        if self.names.len() == self.names.capacity() {
            self.names.retain(|_, debt| debt.ends > now);
        }
        let debt = self.names.entry(guesser.clone()).or_insert(Debt { ends: now, pending: None });
        if debt.pending.replace(password) != Some(password) {
            debt.ends = debt.ends.max(now) + PENALTY;
        }
    }

    pub(super) fn end(&mut self, guesser: &Guesser, was_right: bool) {
        if was_right {
            self.names.remove(guesser);
        } else if let Some(debt) = self.names.get_mut(guesser) {
            debt.pending = None;
        }
    }
}

fn too_many() -> Refusal {
    let details = format!("too many failed logins; try again in {} seconds", PENALTY.as_secs());
    Refusal::new(StatusCode::TOO_MANY_REQUESTS, details)
}
