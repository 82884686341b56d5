//! Who may call a node, and over what.

use std::fmt;
use std::path::Path;

use http::{HeaderMap, HeaderValue};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use tonic::transport::{Certificate, Identity};
use tonic::{Request, Status};

use crate::{Error, Result};

const SECRET_HEADER: &str = "maser-secret";
const VERSION_HEADER: &str = "maser-version";
/// Builds of one release may differ, so the protocol has a number too. Raise it with any change to what nodes send each
/// other or must work out alike: requests and replies, the packing of syntax trees, key hashes, buckets and merges.
const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), " with protocol 3");

/// A cluster's secret, and how its traffic is protected. By default only loopback may be used.
#[derive(Clone)]
pub struct Security {
    /// The secret's digest in hex, so that any secret fits a header and all have one length.
    proof: HeaderValue,
    pub(crate) authority: Option<Certificate>,
    pub(crate) identity: Option<Identity>,
    private_network: bool,
}

impl Security {
    /// With the secret that all nodes share.
    pub fn new(secret: impl AsRef<[u8]>) -> Result<Self> {
        // A secret that comes from a file often ends in a line break on only some nodes.
        let secret = secret.as_ref().trim_ascii();
        if secret.is_empty() {
            return Err(Error::NoSecret);
        }
        let digest: String = Sha256::digest(secret).iter().map(|byte| format!("{byte:02x}")).collect();
        let mut proof = HeaderValue::try_from(digest).expect("hex digits are a valid header");
        proof.set_sensitive(true);
        Ok(Self { proof, authority: None, identity: None, private_network: false })
    }

    /// With the secret in `MASER_CLUSTER_TOKEN`.
    pub fn from_env() -> Result<Self> {
        Self::new(std::env::var_os("MASER_CLUSTER_TOKEN").unwrap_or_default().as_encoded_bytes())
    }

    /// Calls workers over TLS, and trusts only those whose certificates are signed by one in this PEM file.
    pub fn trusting(self, authority: impl AsRef<Path>) -> Result<Self> {
        Ok(Self { authority: Some(Certificate::from_pem(read_pem::<CertificateDer>(authority.as_ref())?)), ..self })
    }

    /// For a worker: serves TLS, with the certificate chain and the key in these PEM files.
    pub fn serving(self, certificate: impl AsRef<Path>, key: impl AsRef<Path>) -> Result<Self> {
        let certificate = read_pem::<CertificateDer>(certificate.as_ref())?;
        Ok(Self { identity: Some(Identity::from_pem(certificate, read_pem::<PrivateKeyDer>(key.as_ref())?)), ..self })
    }

    /// Allows traffic without TLS off loopback, since nobody else can read or join the network.
    pub fn on_private_network(self) -> Self {
        Self { private_network: true, ..self }
    }

    pub(crate) fn allow(&self, address: &str, is_loopback: bool) -> Result<()> {
        let is_safe = is_loopback || self.authority.is_some() || self.private_network;
        if is_safe { Ok(()) } else { Err(Error::Exposed(address.to_owned())) }
    }

    /// Adds what every call must carry.
    pub(crate) fn sign(&self, headers: &mut HeaderMap) {
        headers.insert(SECRET_HEADER, self.proof.clone());
        headers.insert(VERSION_HEADER, HeaderValue::from_static(VERSION));
    }

    /// Lets a call in if it is signed alike. A caller without the secret does not learn the version.
    pub(crate) fn admit(&self, call: Request<()>) -> Result<Request<()>, Status> {
        let header = |name| call.metadata().get(name).map_or(&[][..], |value| value.as_bytes());
        if !bool::from(header(SECRET_HEADER).ct_eq(self.proof.as_bytes())) {
            return Err(Status::unauthenticated("it has another secret (MASER_CLUSTER_TOKEN)"));
        }
        match String::from_utf8_lossy(header(VERSION_HEADER)).as_ref() {
            VERSION => {}
            other => return Err(Status::failed_precondition(format!("it runs maser {VERSION}, and not {other}"))),
        }
        Ok(call)
    }
}

impl fmt::Debug for Security {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Security").field("tls", &self.authority.is_some()).finish_non_exhaustive()
    }
}

/// A PEM file that holds a `T`. TLS itself would take a file without one for an empty list.
fn read_pem<T: PemObject>(path: &Path) -> Result<Vec<u8>> {
    let unusable = |reason: String| Error::TlsFile { path: path.to_owned(), reason };
    let pem = std::fs::read(path).map_err(|cause| unusable(cause.to_string()))?;
    T::from_pem_slice(&pem).map_err(|cause| unusable(format!("it is not the right kind of PEM file ({cause})")))?;
    Ok(pem)
}

#[cfg(test)]
mod tests {
    use tonic::metadata::MetadataMap;

    use super::*;

    #[test]
    fn a_call_of_another_version_is_refused() {
        let security = Security::new("a secret").unwrap();
        let admit =
            |headers| security.admit(Request::from_parts(MetadataMap::from_headers(headers), <_>::default(), ()));
        let mut headers = HeaderMap::new();
        Security::new("a secret\n").unwrap().sign(&mut headers);
        assert!(admit(headers.clone()).is_ok());
        for other in ["0.0.1 with protocol 1", concat!(env!("CARGO_PKG_VERSION"), " with protocol 0")] {
            headers.insert(VERSION_HEADER, HeaderValue::from_static(other));
            let refusal = admit(headers.clone()).unwrap_err();
            assert_eq!(refusal.message(), format!("it runs maser {VERSION}, and not {other}"));
        }
    }
}
