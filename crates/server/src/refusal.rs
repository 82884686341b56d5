//! A request that gets no action's answer.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde_json::json;

/// An error in the form that swat understands.
#[derive(Debug)]
pub(crate) struct Refusal {
    pub(crate) status: StatusCode,
    pub(crate) details: String,
    is_of_upload: bool,
}

impl Refusal {
    pub(crate) fn new(status: StatusCode, details: impl Into<String>) -> Self {
        Self { status, details: details.into(), is_of_upload: false }
    }

    pub(crate) fn bad_request(details: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, details)
    }

    pub(crate) fn unavailable(details: impl ToString) -> Self {
        Self::new(StatusCode::SERVICE_UNAVAILABLE, details.to_string())
    }

    /// A panic outside an action.
    pub(crate) fn fault() -> Self {
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, "the request met a fault in maser itself")
    }

    /// swat can show the refusal of an upload only if that also reads as a failed action.
    pub(crate) fn of_upload(self, is_of_upload: bool) -> Self {
        Self { is_of_upload, ..self }
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let mut body = json!({ "error": self.status.canonical_reason(), "details": self.details });
        if self.is_of_upload {
            body["disposition"] = crate::rest::failure(&self.details, None);
            body["logEntries"] = json!([{ "message": format!("ERROR: {}", self.details) }]);
        }
        let mut response =
            (self.status, [(header::CONTENT_TYPE, "application/json")], body.to_string()).into_response();
        if self.status == StatusCode::UNAUTHORIZED {
            // A challenge for Basic would have a browser ask for the password, and then send it for any page.
            response.headers_mut().insert(header::WWW_AUTHENTICATE, header::HeaderValue::from_static("Bearer"));
        }
        response
    }
}
