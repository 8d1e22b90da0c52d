//! One model playing its scenario: decides the reply to each request.

use std::time::Duration;

use serde_json::json;

use super::conversation::{Conversation, Purpose, SUBAGENT_PROMPT};
use super::limits::{Limits, state_wait};
use super::reply::{Answer, Ending, Outcome, Reply, ToolCall};
use super::scenario::{Cue, Scenario};

/// A signature is this prefix and the serial number of the request that it answered.
const SIGNATURE_PREFIX: &str = "signed";

pub(super) struct Model {
    scenario: Scenario,
    limits: Limits,
    /// Signatures with a lower serial number are stale.
    oldest_valid_signature: usize,
}

impl Model {
    pub fn new(scenario: Scenario) -> Self {
        Self { limits: Limits::new(&scenario), scenario, oldest_valid_signature: 0 }
    }

    /// The reply to the provider's request number `serial`.
    pub fn reply(&mut self, request: &Conversation, serial: usize) -> Reply {
        let cue = self.take_cue(request).unwrap_or_default();
        if cue.expire_signatures {
            self.oldest_valid_signature = serial;
        }
        let refusal = |status, message: Option<String>| Outcome::Refusal {
            status,
            body: request.wire.error_body(status, message.as_deref()),
        };
        let mut headers = cue.headers;
        let outcome = match (cue.status, cue.body, self.thinking_error(request)) {
            (Some(status), Some(body), _) => Outcome::Refusal { status, body },
            (Some(status), None, _) => refusal(status, cue.message),
            (None, _, Some(message)) => refusal(400, Some(message)),
            (None, _, None) => match self.limits.admit(self.tokens(request)) {
                Err(wait) => refusal(429, state_wait(self.scenario.hint, wait, &mut headers)),
                Ok(slot) => {
                    let ending = cue.stream_error.map(Ending::Error).or(cue.cut.then_some(Ending::Cut));
                    Outcome::Stream { answer: self.answer(request, serial), ending, slot }
                }
            },
        };
        if self.scenario.allowance_headers {
            headers.extend(self.limits.headers(request.wire));
        }
        Reply { headers, outcome }
    }

    fn tokens(&self, request: &Conversation) -> u64 {
        let (first, growth) = self.scenario.tokens;
        first + growth * (request.step as u64 - 1)
    }

    fn take_cue(&mut self, request: &Conversation) -> Option<Cue> {
        let cue = self.scenario.script.iter_mut().find(|cue| {
            (cue.forever || cue.times > 0) && cue.to == request.purpose && cue.step.is_none_or(|s| s == request.step)
        })?;
        cue.times = cue.times.saturating_sub(1);
        Some(cue.clone())
    }

    /// Anthropic's objection to the request's thinking blocks, in its words.
    fn thinking_error(&self, request: &Conversation) -> Option<String> {
        let checks = self.scenario.thinking?;
        let is_valid = |signature: &str| {
            let serial = signature.strip_prefix(SIGNATURE_PREFIX).and_then(|serial| serial.parse::<usize>().ok());
            !checks.reject_all && serial.is_some_and(|serial| serial >= self.oldest_valid_signature)
        };
        if let Some(stale) = request.replayed.iter().find(|block| !is_valid(&block.signature)) {
            return Some(format!("{}: Invalid `signature` in `thinking` block", stale.path));
        }
        let index = request.bare_tool_round.filter(|_| checks.required_in_tool_round && request.thinking)?;
        Some(format!(
            "messages.{index}.content.0.type: Expected `thinking` or `redacted_thinking`, but found `tool_use`. \
             When `thinking` is enabled, a final `assistant` message must start with a thinking block."
        ))
    }

    fn answer(&self, request: &Conversation, serial: usize) -> Answer {
        let call = self.tool_call(request);
        let text = match request.purpose {
            _ if call.is_some() => "",
            Purpose::Task => &self.scenario.answer,
            Purpose::Subagent => "The delegated part is done.",
            Purpose::Title => "A scripted task",
            Purpose::Compaction => "Summary.",
        };
        let thinks = self.scenario.thinking.is_some() && request.thinking;
        Answer {
            serial,
            model: request.model.clone(),
            signature: thinks.then(|| format!("{SIGNATURE_PREFIX}{serial}")),
            text: text.into(),
            call,
            tokens: self.tokens(request),
            latency: Duration::from_millis(self.scenario.latency_ms),
        }
    }

    fn tool_call(&self, request: &Conversation) -> Option<ToolCall> {
        if request.purpose != Purpose::Task {
            return None;
        }
        if self.scenario.delegate && request.first_task && request.step == 1 {
            let mut arguments = json!({ "description": "Delegated part", "prompt": SUBAGENT_PROMPT });
            if request.foreground_subagents {
                arguments["run_in_background"] = false.into();
            }
            return Some(ToolCall { name: "subagent", arguments });
        }
        // This tool touches nothing outside the session. Its argument varies, or the host objects to the repetition.
        let todo = json!({ "content": format!("Step {}", request.step), "status": "completed" });
        (request.step < self.scenario.steps)
            .then(|| ToolCall { name: "todo_write", arguments: json!({ "todos": [todo] }) })
    }
}
