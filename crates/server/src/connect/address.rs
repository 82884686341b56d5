//! Where a server is.

use std::fmt;
use std::str::FromStr;

use url::{Host, Position, Url};

use super::PATH;

const USUAL_PORT: u16 = 8777;

/// A server's URL. Without a scheme it is http on this machine and https elsewhere, by default on port 8777.
#[derive(Clone, Debug)]
pub struct Address(Url);

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // The text is not repeated in these messages, as it may hold a password.
        let parse = |text: &str| {
            Url::parse(text).map_err(|cause| format!("expected a URL such as http://localhost:{USUAL_PORT} ({cause})"))
        };
        let url = if text.contains("://") {
            parse(text)?
        } else {
            // A scheme with no usual port shows whether one was given.
            let has_port = parse(&format!("maser://{text}"))?.port().is_some();
            let plain = Self(parse(&format!("http://{text}"))?);
            let mut url = if plain.is_loopback() { plain.0 } else { parse(&format!("https://{text}"))? };
            if !has_port {
                _ = url.set_port(Some(USUAL_PORT));
            }
            url
        };
        if !["http", "https"].contains(&url.scheme()) {
            return Err("the URL must start with http:// or https://".to_owned());
        }
        if !url.username().is_empty() || url.password().is_some() {
            return Err("the URL cannot hold a login; use --user, and MASER_PASSWORD or the prompt".to_owned());
        }
        if url.query().is_some() || url.fragment().is_some() {
            return Err("the URL cannot have a query or a fragment".to_owned());
        }
        Ok(Self(url))
    }
}

impl Address {
    /// Whether the connection uses TLS.
    pub fn is_encrypted(&self) -> bool {
        self.0.scheme() == "https"
    }

    /// Whether it names this machine, without trusting a name server.
    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Domain(name)) => name == "localhost",
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.to_canonical().is_loopback(),
            None => false,
        }
    }

    pub(super) fn host_and_port(&self) -> (&str, u16) {
        let host = self.0.host_str().unwrap_or_default().trim_matches(['[', ']']);
        (host, self.0.port_or_known_default().unwrap_or(USUAL_PORT))
    }

    /// The URL's own path is kept, for a proxy that has the server beneath one.
    pub(super) fn socket_url(&self) -> String {
        let scheme = if self.is_encrypted() { "wss" } else { "ws" };
        format!("{scheme}://{}{PATH}", self.0[Position::BeforeHost..].trim_end_matches('/'))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.0.as_str().trim_end_matches('/'))
    }
}

#[cfg(test)]
mod tests {
    use super::Address;

    #[test]
    fn a_bare_host_is_encrypted_unless_it_is_this_machine() {
        let socket = |text: &str| text.parse::<Address>().unwrap().socket_url();
        assert_eq!(socket("localhost"), "ws://localhost:8777/connect");
        assert_eq!(socket("[::1]:9"), "ws://[::1]:9/connect");
        assert_eq!(socket("db.example"), "wss://db.example:8777/connect");
        assert_eq!(socket("db.example:443"), "wss://db.example/connect");
        assert_eq!(socket("localhost.example:80"), "wss://localhost.example:80/connect");
        assert_eq!(socket("https://db.example/maser/"), "wss://db.example/maser/connect");
    }
}
