//! Outages that neither a status nor the host's code gives away.

use super::Cue::{BadUpstream, BrokenAnswer, InvalidRequest, Unreachable};
use super::{Row, row};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // new-api gives this the code `model_not_found`, also while a model's channels are only resting.
    row(BadUpstream, &["no available channel*|无可用渠道|可用渠道不存在"]),
    // Gateways that could not parse their upstream's answer
    row(BadUpstream, &["looking for beginning of value|unexpected end of json input|invalid json response|\
        bad response body"]),

    row(BrokenAnswer, &["finish reason error|finish reason network error|stopped error|stopped network error"]),
    row(BrokenAnswer, &["stream ended", "before|without"]),
    // V8, on an event that was cut
    row(BrokenAnswer, &["unexpected end of json input|in json at position"]),

    row(Unreachable, &["connection error|connection refused|connection reset|network error|fetch failed|socket hang up|\
        other side closed|request timed out"]),

    row(InvalidRequest, &["type invalid request error"]),
];
