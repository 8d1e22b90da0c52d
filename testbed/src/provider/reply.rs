//! A reply, and its way out as an HTTP response.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::http::header::CONTENT_TYPE;
use axum::http::{HeaderName, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::Value;

use super::limits::Slot;
use super::wire::Wire;

pub(super) struct Reply {
    pub headers: BTreeMap<String, String>,
    pub outcome: Outcome,
}

pub(super) enum Outcome {
    Refusal { status: u16, body: Value },
    Stream { answer: Answer, ending: Option<Ending>, slot: Slot },
}

/// What the model says.
pub(super) struct Answer {
    /// Makes the ids in the reply unique.
    pub serial: usize,
    pub model: String,
    /// The signature of a leading thinking block.
    pub signature: Option<String>,
    pub text: String,
    pub call: Option<ToolCall>,
    /// Input and output together.
    pub tokens: u64,
    /// The time between the start of the stream and its end.
    pub latency: Duration,
}

pub(super) struct ToolCall {
    pub name: &'static str,
    pub arguments: Value,
}

/// A bad end to a stream whose content has been sent.
pub(super) enum Ending {
    Cut,
    Error(Value),
}

impl Reply {
    pub fn into_response(self, wire: Wire) -> Response {
        let mut response = match self.outcome {
            Outcome::Refusal { status, body } => refusal(status, body),
            Outcome::Stream { answer, ending, slot } => event_stream(wire, &answer, ending, slot),
        };
        for (name, value) in self.headers {
            match (HeaderName::try_from(&name), HeaderValue::try_from(value)) {
                (Ok(name), Ok(value)) => response.headers_mut().insert(name, value),
                _ => return refusal(500, format!("the scenario's header {name} is not valid HTTP").into()),
            };
        }
        response
    }
}

fn refusal(status: u16, body: Value) -> Response {
    let status = StatusCode::from_u16(status).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    match body {
        Value::String(text) => (status, text).into_response(),
        json => (status, Json(json)).into_response(),
    }
}

fn event_stream(wire: Wire, answer: &Answer, ending: Option<Ending>, slot: Slot) -> Response {
    let (content, completion) = wire.events(answer);
    let end = match ending {
        None => Ok(completion),
        Some(Ending::Cut) => Err(io::Error::other("the scenario cuts this stream")),
        Some(Ending::Error(error)) => Ok(wire.error_event(&error)),
    };
    // Some pause is needed for the content to be flushed before a cut.
    let latency = answer.latency.max(Duration::from_millis(1));
    let events = stream::iter([Ok(content)]).chain(stream::once(async move {
        tokio::time::sleep(latency).await;
        drop(slot);
        end
    }));
    ([(CONTENT_TYPE, "text/event-stream")], Body::from_stream(events)).into_response()
}
