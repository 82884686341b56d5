//! Reading what a client sends, within the limits on size and time.

use std::time::Duration;

use axum::body::{BodyDataStream, Bytes, HttpBody};
use axum::extract::Request;
use axum::http::{HeaderValue, StatusCode};
use futures::StreamExt;
use tempfile::NamedTempFile;
use tokio::io::{AsyncWriteExt, BufWriter};
use tokio::time::{Instant, timeout, timeout_at};

use crate::app::App;
use crate::refusal::Refusal;

/// A body must arrive at least this fast on average, after a first allowance.
const MIN_BYTES_PER_SECOND: u64 = 16 << 10;
const UPLOAD_BUFFER_BYTES: usize = 1 << 20;
/// The parameters of an upload travel in a header, at about 30 bytes for each column.
pub(crate) const MAX_HEADER_PARAMETER_BYTES: usize = 1 << 20;

/// A request's body before it has been read.
pub(super) struct Incoming {
    /// `None` once it has ended or failed.
    stream: Option<BodyDataStream>,
    declared_bytes: u64,
    received_bytes: u64,
    header: Option<HeaderValue>,
    patience: Duration,
}

pub(super) struct Sent {
    pub(super) json: Vec<u8>,
    pub(super) file: Option<NamedTempFile>,
}

impl Incoming {
    pub(super) fn new(request: Request, patience: Duration) -> Self {
        let (header, declared_bytes) = (request.headers().get("json-parameters").cloned(), request.size_hint().lower());
        Self {
            stream: Some(request.into_body().into_data_stream()),
            declared_bytes,
            received_bytes: 0,
            header,
            patience,
        }
    }

    pub(super) async fn parameters(mut self, app: &App) -> Result<Sent, Refusal> {
        let (started, mut json) = (Instant::now(), Vec::new());
        while let Some(chunk) = self.next(started, "the parameters of an action", app.limits.body_bytes).await? {
            json.extend_from_slice(&chunk);
        }
        Ok(Sent { json, file: None })
    }

    pub(super) async fn upload(mut self, app: &App) -> Result<Sent, Refusal> {
        if self.header.as_ref().is_some_and(|json| json.len() > MAX_HEADER_PARAMETER_BYTES) {
            let details = format!("the parameters of an upload can have at most {MAX_HEADER_PARAMETER_BYTES} bytes");
            return Err(Refusal::new(StatusCode::REQUEST_HEADER_FIELDS_TOO_LARGE, details));
        }
        let failed = |error: std::io::Error| {
            Refusal::new(
                StatusCode::INSUFFICIENT_STORAGE,
                format!("the server cannot hold the upload: {}", error.kind()),
            )
        };
        let file = NamedTempFile::with_prefix("maser-upload-").map_err(failed)?;
        let writer = tokio::fs::File::from_std(file.as_file().try_clone().map_err(failed)?);
        let (started, mut writer) = (Instant::now(), BufWriter::with_capacity(UPLOAD_BUFFER_BYTES, writer));
        while let Some(chunk) = self.next(started, "an upload", app.limits.upload_bytes).await? {
            writer.write_all(&chunk).await.map_err(failed)?;
        }
        writer.flush().await.map_err(failed)?;
        Ok(Sent { json: self.header.take().map(|json| json.as_bytes().to_vec()).unwrap_or_default(), file: Some(file) })
    }

    async fn next(&mut self, started: Instant, what: &str, most_bytes: usize) -> Result<Option<Bytes>, Refusal> {
        if self.declared_bytes.max(self.received_bytes) > most_bytes as u64 {
            return Err(Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                format!("{what} can have at most {most_bytes} bytes"),
            ));
        }
        let Some(mut stream) = self.stream.take() else { return Ok(None) };
        let earned = Duration::from_secs(self.received_bytes / MIN_BYTES_PER_SECOND);
        let chunk = timeout_at(Instant::now().min(started + earned) + self.patience, stream.next()).await;
        let chunk = chunk.map_err(|_| Refusal::new(StatusCode::REQUEST_TIMEOUT, "the request arrived too slowly"))?;
        let chunk = chunk.transpose().map_err(|_| Refusal::bad_request("the request broke off"))?;
        if let Some(chunk) = &chunk {
            self.received_bytes += chunk.len() as u64;
            self.stream = Some(stream);
        }
        Ok(chunk)
    }
}

impl Drop for Incoming {
    fn drop(&mut self) {
        self.stream.take().into_iter().for_each(|stream| discard(stream, self.patience));
    }
}

/// Reads the rest of a refused request for a while. Most clients look at no answer until they have sent everything,
/// and would see only a broken connection.
pub(crate) fn discard(mut stream: BodyDataStream, patience: Duration) {
    tokio::spawn(timeout(patience, async move { while let Some(Ok(_)) = stream.next().await {} }));
}
