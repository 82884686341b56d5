//! Connections to workers, and single requests over Arrow Flight.

use std::net::IpAddr;
use std::time::Duration;

use arrow_flight::flight_service_client::FlightServiceClient;
use datafusion_distributed::grpc::BoxCloneSyncChannel;
use futures::{Stream, TryFutureExt, TryStreamExt, stream};
use http::uri::Authority;
use maser_actions::nodes::transport::Node;
use tonic::metadata::MetadataValue;
use tonic::transport::{ClientTlsConfig, Endpoint};
use tonic::{Request, Status};
use tower::ServiceExt;
use url::Url;

use crate::error::root_cause;
use crate::frames::{Chunks, Frame, json};
use crate::{Error, Result, Security};

/// A worker that has been quiet this long is pinged, by the threads that only move bytes on both sides.
const PING_INTERVAL: Duration = Duration::from_secs(2);
/// How long a worker has to answer a ping, to accept a connection, or to set up TLS.
pub(crate) const PATIENCE: Duration = Duration::from_secs(8);

/// The bytes of one answer that may be on their way.
pub(crate) const STREAM_WINDOW: u32 = 4 << 20;
/// The most that HTTP/2 allows, so that answers which nobody reads yet cannot hold up the others.
pub(crate) const CONNECTION_WINDOW: u32 = i32::MAX as u32;
pub(crate) const FRAME_BYTES: u32 = 1 << 20;

/// Says which seat a request over Flight is for.
pub(crate) const NODE_HEADER: &str = "maser-node-bin";

/// An address that the security allows, and how to connect to it.
#[derive(Clone)]
pub(crate) struct Route {
    pub url: Url,
    endpoint: Endpoint,
    security: Security,
}

impl Route {
    pub fn new(address: &str, security: &Security) -> Result<Self> {
        let invalid = || Error::Address(address.to_owned());
        let authority: Authority = address.parse().map_err(|_| invalid())?;
        if authority.port_u16().is_none() || address.contains('@') {
            return Err(invalid());
        }
        let host = authority.host().trim_matches(['[', ']']);
        // Any other name could come to mean another machine between this check and the connection.
        let is_loopback =
            host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        security.allow(address, is_loopback)?;

        let url = format!("{}://{address}", if security.authority.is_some() { "https" } else { "http" });
        let mut endpoint = Endpoint::from_shared(url.clone())
            .map_err(|_| invalid())?
            .connect_timeout(PATIENCE)
            .tcp_nodelay(true)
            .http2_keep_alive_interval(PING_INTERVAL)
            .keep_alive_timeout(PATIENCE)
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_frame_size(FRAME_BYTES)
            // Cancelled answers are ordinary here, and must not add up to a closed connection.
            .http2_max_local_error_reset_streams(None);
        if let Some(certificate) = &security.authority {
            let tls = ClientTlsConfig::new().ca_certificate(certificate.clone()).domain_name(host).timeout(PATIENCE);
            endpoint = endpoint.tls_config(tls).map_err(|cause| Error::Tls(root_cause(&cause)))?;
        }
        Ok(Self { url: url.parse().map_err(|_| invalid())?, endpoint, security: security.clone() })
    }

    /// A connection that signs its calls, and is made by the first of them. This needs a runtime.
    pub fn channel(&self) -> BoxCloneSyncChannel {
        let security = self.security.clone();
        BoxCloneSyncChannel::new(self.endpoint.connect_lazy().map_request(move |mut call: http::Request<_>| {
            security.sign(call.headers_mut());
            call
        }))
    }
}

/// Sends a request to a node, and gives its answer.
pub(crate) fn exchange(
    channel: BoxCloneSyncChannel,
    node: &Node,
    request: Chunks,
) -> impl Stream<Item = Result<Frame, String>> + Send + use<> {
    let mut call = Request::new(stream::iter(request.into_iter().map(|chunk| Frame::Bytes(chunk).into())));
    call.metadata_mut().insert_bin(NODE_HEADER, MetadataValue::from_bytes(&json(node)));
    let answer =
        async move { Ok::<_, Status>(FlightServiceClient::new(channel).do_exchange(call).await?.into_inner()) };
    answer.try_flatten_stream().map_ok(Frame::from).map_err(|status| root_cause(&status))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_loopback_is_allowed_in_the_clear() {
        let security = Security::new("a secret").unwrap();
        for near in ["localhost:1", "127.0.0.2:1", "[::1]:1"] {
            assert!(Route::new(near, &security).is_ok(), "{near}");
        }
        for far in ["node.invalid:1", "192.0.2.1:1", "localhost.invalid:1"] {
            assert!(matches!(Route::new(far, &security), Err(Error::Exposed(_))), "{far}");
            assert!(Route::new(far, &security.clone().on_private_network()).is_ok(), "{far}");
        }
    }
}
