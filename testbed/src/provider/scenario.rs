//! The scenario file: what the model's task looks like, and what goes wrong on the way.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::conversation::Purpose;
use crate::limiter::LimiterSpec;

/// How one model behaves. Every key is optional.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Scenario {
    /// The requests that a task takes. All but the last are answered with a tool call.
    pub(super) steps: usize,
    /// The text of the task's last reply.
    pub(super) answer: String,
    /// The task's first step hands work to a subagent.
    pub(super) delegate: bool,
    /// How long an accepted request takes.
    pub(super) latency_ms: u64,
    /// The tokens that the first step is charged, and how many more each further step is.
    pub(super) tokens: (u64, u64),
    /// The limits that requests must pass.
    pub(super) limiter: LimiterSpec,
    /// Seeds the limiter.
    pub(super) seed: u64,
    /// Where the limiter's refusals state the wait.
    pub(super) hint: Hint,
    /// Every response carries true rate-limit headers.
    pub(super) allowance_headers: bool,
    /// Replies on the Anthropic wire begin with a signed thinking block, unless the request turns thinking off.
    pub(super) thinking: Option<Thinking>,
    /// Each request takes the first cue that is left for it. With none left, it is answered.
    pub(super) script: Vec<Cue>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self {
            steps: 1,
            answer: "Done.".into(),
            delegate: false,
            latency_ms: 0,
            tokens: (1000, 0),
            limiter: LimiterSpec::default(),
            seed: 0,
            hint: Hint::None,
            allowance_headers: false,
            thinking: None,
            script: Vec::new(),
        }
    }
}

impl Scenario {
    /// Reads a scenario, or says which key is wrong.
    pub fn from_yaml(yaml: &str) -> Result<Self, serde_yaml_ng::Error> {
        serde_yaml_ng::from_str(yaml)
    }
}

/// Where a refusal states how long to wait.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Hint {
    None,
    Header,
    Text,
}

/// What the provider checks of the thinking blocks that a request sends back.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Thinking {
    /// No signature is ever accepted, however new.
    pub reject_all: bool,
    /// With thinking on, an open tool round must begin with a thinking block.
    pub required_in_tool_round: bool,
}

/// One line of the script. With no fault named, the request is answered as usual.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct Cue {
    /// The kind of request that it is for.
    pub to: Purpose,
    /// Only for this step of a task, counted from 1.
    pub step: Option<usize>,
    /// How many requests it is for.
    pub times: u32,
    /// It is never used up.
    pub forever: bool,
    /// Headers of the response, whether that is a refusal or an answer.
    pub headers: BTreeMap<String, String>,
    /// Refuse with this status.
    pub status: Option<u16>,
    /// The refusal's message, sent in the wire's own error envelope.
    pub message: Option<String>,
    /// The refusal's whole body, in place of `message`. A string is sent as it is, anything else as JSON.
    pub body: Option<Value>,
    /// Begin the answer, then drop the connection.
    pub cut: bool,
    /// Begin the answer, then send this error object as an event of the stream.
    pub stream_error: Option<Value>,
    /// Every signature issued before this request is stale from now on.
    pub expire_signatures: bool,
}

impl Default for Cue {
    fn default() -> Self {
        Self {
            to: Purpose::Task,
            step: None,
            times: 1,
            forever: false,
            headers: BTreeMap::new(),
            status: None,
            message: None,
            body: None,
            cut: false,
            stream_error: None,
            expire_signatures: false,
        }
    }
}
