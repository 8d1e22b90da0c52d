//! The two wire formats: their error bodies and their server-sent events.

use serde::Serialize;
use serde_json::{Value, json};

use super::reply::Answer;

const OUTPUT_TOKENS: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Wire {
    OpenAi,
    Anthropic,
}

impl Wire {
    pub fn of_path(path: &str) -> Option<Self> {
        [("/chat/completions", Self::OpenAi), ("/messages", Self::Anthropic)]
            .into_iter()
            .find_map(|(end, wire)| path.ends_with(end).then_some(wire))
    }

    /// The body of a refusal, with the usual words for its status unless `message` is given.
    pub fn error_body(self, status: u16, message: Option<&str>) -> Value {
        let (kind, usual) = match status {
            401 => ("authentication_error", "Invalid API key."),
            429 => ("rate_limit_error", "Rate limit reached. Please slow down."),
            529 => ("overloaded_error", "Overloaded"),
            500.. => ("api_error", "Internal server error."),
            _ => ("invalid_request_error", "The request is not valid."),
        };
        self.envelope(&json!({ "type": kind, "message": message.unwrap_or(usual) }))
    }

    fn envelope(self, error: &Value) -> Value {
        match self {
            Self::OpenAi => json!({ "error": error }),
            Self::Anthropic => json!({ "type": "error", "error": error }),
        }
    }

    pub fn error_event(self, error: &Value) -> String {
        event(&self.envelope(error))
    }

    /// The events that carry an answer's content, and those that complete it.
    pub fn events(self, answer: &Answer) -> (String, String) {
        match self {
            Self::OpenAi => openai_events(answer),
            Self::Anthropic => anthropic_events(answer),
        }
    }
}

/// Anthropic names each event after its `type`; OpenAI's have neither.
fn event(data: &Value) -> String {
    match data["type"].as_str() {
        Some(name) => format!("event: {name}\ndata: {data}\n\n"),
        None => format!("data: {data}\n\n"),
    }
}

fn openai_events(answer: &Answer) -> (String, String) {
    let chunk = |delta: Value, finish_reason: Option<&str>| {
        json!({
            "id": format!("chatcmpl-{}", answer.serial),
            "object": "chat.completion.chunk",
            "model": answer.model,
            "choices": [{ "index": 0, "delta": delta, "finish_reason": finish_reason }],
        })
    };
    let mut delta = json!({ "role": "assistant", "content": answer.text });
    if let Some(call) = &answer.call {
        let function = json!({ "name": call.name, "arguments": call.arguments.to_string() });
        let id = format!("call_{}", answer.serial);
        delta["tool_calls"] = json!([{ "index": 0, "id": id, "type": "function", "function": function }]);
    }
    let mut last = chunk(json!({}), Some(if answer.call.is_some() { "tool_calls" } else { "stop" }));
    last["usage"] = json!({
        "prompt_tokens": answer.tokens.saturating_sub(OUTPUT_TOKENS),
        "completion_tokens": OUTPUT_TOKENS,
        "total_tokens": answer.tokens,
    });
    (event(&chunk(delta, None)), event(&last) + "data: [DONE]\n\n")
}

fn anthropic_events(answer: &Answer) -> (String, String) {
    let thinking = answer.signature.as_ref().map(|signature| {
        let thought = json!({ "type": "thinking_delta", "thinking": format!("Thought {}.", answer.serial) });
        let signed = json!({ "type": "signature_delta", "signature": signature });
        (json!({ "type": "thinking", "thinking": "", "signature": "" }), vec![thought, signed])
    });
    let speech = match &answer.call {
        Some(call) => (
            json!({ "type": "tool_use", "id": format!("toolu_{}", answer.serial), "name": call.name, "input": {} }),
            vec![json!({ "type": "input_json_delta", "partial_json": call.arguments.to_string() })],
        ),
        None => (json!({ "type": "text", "text": "" }), vec![json!({ "type": "text_delta", "text": answer.text })]),
    };

    let message = json!({
        "id": format!("msg_{}", answer.serial),
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "content": [],
        "usage": { "input_tokens": answer.tokens.saturating_sub(OUTPUT_TOKENS), "output_tokens": 0 },
    });
    let mut content = vec![json!({ "type": "message_start", "message": message })];
    let mut completion = Vec::new();
    for (index, (block, deltas)) in thinking.into_iter().chain([speech]).enumerate() {
        // The last block stays open until the completion, so that a cut falls inside it.
        content.append(&mut completion);
        content.push(json!({ "type": "content_block_start", "index": index, "content_block": block }));
        content.extend(
            deltas.iter().map(|delta| json!({ "type": "content_block_delta", "index": index, "delta": delta })),
        );
        completion.push(json!({ "type": "content_block_stop", "index": index }));
    }
    let stop = json!({ "stop_reason": if answer.call.is_some() { "tool_use" } else { "end_turn" } });
    completion.push(json!({ "type": "message_delta", "delta": stop, "usage": { "output_tokens": OUTPUT_TOKENS } }));
    completion.push(json!({ "type": "message_stop" }));
    (content.iter().map(event).collect(), completion.iter().map(event).collect())
}
