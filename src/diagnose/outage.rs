//! Tells what kind of outage a failure would be, if its words give no better verdict.

use super::cues::Cues;
use super::delivered::Delivery;
use super::wording::Cue;
use super::{Response, codes};
use crate::signals::Symptom;

/// The code of the error with which the host drops a stream that holds only keep-alives.
pub const STALLED: &str = "RIDEOUT_STALLED";
const REQUEST_TIMEOUT: u16 = 408;
const NETWORK_LOGIN: u16 = 511;
/// A proxy or a tunnel answers so while the API behind it is away.
const NOT_FOUND: u16 = 404;

/// Parts of the codes of Node's socket errors. A bad certificate is no outage.
const SOCKET_ERRORS: [(&[&str], Option<Symptom>); 7] = [
    (&["CERT_", "_CERT", "UNABLE_TO_VERIFY"], None),
    (&["ENETUNREACH", "ENETDOWN", "EHOSTUNREACH", "EHOSTDOWN", "EADDRNOTAVAIL"], Some(Symptom::NoNetwork)),
    (&["ENOTFOUND", "EAI_AGAIN", "EAI_FAIL"], Some(Symptom::NameNotFound)),
    (&["ECONNREFUSED"], Some(Symptom::ConnectionRefused)),
    (&["ETIMEDOUT", "CONNECT_TIMEOUT", "HEADERS_TIMEOUT", "BODY_TIMEOUT"], Some(Symptom::TimedOut)),
    (&["ECONNRESET", "ECONNABORTED", "EPIPE", "UND_ERR_SOCKET", "ERR_HTTP2"], Some(Symptom::ConnectionLost)),
    (&[STALLED], Some(Symptom::Stalled)),
];

/// `status` is the error status, from the wire or the text.
pub fn symptom(response: &Response, delivery: Option<&Delivery>, status: Option<u16>, cues: &Cues) -> Option<Symptom> {
    let is_page = || response.spoken_body().is_some_and(|body| !body.contains('{') || body.contains("<html"));
    match status {
        _ if response.code == codes::OVERFLOW => None,
        Some(NETWORK_LOGIN) => Some(Symptom::NotTheApi),
        Some(REQUEST_TIMEOUT | 500..) => Some(Symptom::ServerError { status }),
        Some(NOT_FOUND) if response.status == status && is_page() => Some(Symptom::NotTheApi),
        Some(_) => None,
        None if delivery.is_some_and(|delivery| delivery.error.is_some()) => {
            (!cues.has(Cue::InvalidRequest)).then_some(Symptom::ServerError { status })
        }
        None => {
            let named = |text: &str| SOCKET_ERRORS.iter().find(|(parts, _)| parts.iter().any(|it| text.contains(it)));
            match response.socket_error.and_then(named).or_else(|| named(response.message)) {
                Some(&(_, symptom)) => symptom,
                None => by_adapter(response.code, delivery, cues),
            }
        }
    }
}

/// What the adapter made of it. Any other failure of a stream may be the model's refusal.
fn by_adapter(code: &str, delivery: Option<&Delivery>, cues: &Cues) -> Option<Symptom> {
    let symptom = match code {
        "TIMEOUT" => return Some(Symptom::TimedOut),
        codes::SERVER => return Some(Symptom::ServerError { status: None }),
        "STREAM_CLOSED" | codes::EMPTY_RESPONSE | "MALFORMED_RESPONSE" => Symptom::BrokenAnswer,
        _ if cues.has(Cue::BrokenAnswer) => Symptom::BrokenAnswer,
        _ if code == "TRANSPORT" || cues.has(Cue::Unreachable) => Symptom::ConnectionLost,
        _ => return None,
    };
    Some(delivery.map_or(symptom, |it| if it.is_stream { Symptom::BrokenAnswer } else { Symptom::NotTheApi }))
}
