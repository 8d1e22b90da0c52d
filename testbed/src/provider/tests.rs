//! The provider's decisions. Its wire formats are tested by the real hosts that read them.

use serde_json::{Value, json};

use super::conversation::Conversation;
use super::model::Model;
use super::reply::{Outcome, Reply};
use super::scenario::Scenario;
use super::wire::Wire;

fn model(yaml: &str) -> Model {
    Model::new(Scenario::from_yaml(yaml).unwrap())
}

/// A request with thinking on, whose open tool round holds one reply with these blocks before its tool call.
fn tool_round(blocks: &[Value]) -> Conversation {
    let content = [blocks, &[json!({ "type": "tool_use" })]].concat();
    let messages = json!([{ "role": "user", "content": "Go." }, { "role": "assistant", "content": content }]);
    Conversation::read(Wire::Anthropic, &json!({ "thinking": { "type": "enabled" }, "messages": messages }))
}

fn prompt(text: &str) -> Conversation {
    Conversation::read(Wire::OpenAi, &json!({ "messages": [{ "role": "user", "content": text }] }))
}

fn status(reply: &Reply) -> u16 {
    match reply.outcome {
        Outcome::Refusal { status, .. } => status,
        Outcome::Stream { .. } => 200,
    }
}

#[test]
fn a_cue_is_used_up_only_by_the_requests_that_it_is_for() {
    let mut model = model("script: [{ status: 429, times: 2 }, { status: 500, step: 2 }]");
    let requests = [prompt("Create a concise title"), prompt("Go."), prompt("Go."), prompt("Go."), tool_round(&[])];
    assert_eq!(requests.map(|request| status(&model.reply(&request, 0))), [200, 429, 429, 200, 500]);
}

#[test]
fn only_signatures_from_before_the_expiry_are_stale() {
    let mut model = model("{ thinking: {}, script: [{ expireSignatures: true }] }");
    let signed = |signature: &str| tool_round(&[json!({ "type": "thinking", "signature": signature })]);
    assert_eq!(status(&model.reply(&signed("signed4"), 5)), 400);
    assert_eq!(status(&model.reply(&signed("signed6"), 7)), 200);
    assert_eq!(status(&model.reply(&signed(""), 8)), 400);
}

#[test]
fn a_tool_round_needs_a_thinking_block_only_while_thinking_is_on() {
    let mut model = model("thinking: { requiredInToolRound: true }");
    assert_eq!(status(&model.reply(&tool_round(&[]), 0)), 400);
    assert_eq!(status(&model.reply(&Conversation { thinking: false, ..tool_round(&[]) }, 1)), 200);
}

#[test]
fn a_concurrency_slot_is_freed_when_its_response_is_dropped() {
    let mut model = model("limiter: { kind: concurrency, limit: 1 }");
    let open = model.reply(&prompt("Go."), 0);
    assert_eq!(status(&model.reply(&prompt("Go."), 1)), 429);
    drop(open);
    assert_eq!(status(&model.reply(&prompt("Go."), 2)), 200);
}

#[test]
fn a_limiter_tells_what_remains_and_how_long_to_wait() {
    let mut model = model("{ limiter: { kind: sliding-window, limit: 1 }, hint: header, allowanceHeaders: true }");
    let accepted = model.reply(&prompt("Go."), 0);
    assert_eq!(accepted.headers["x-ratelimit-remaining-requests"], "0");
    let wait: u32 = model.reply(&prompt("Go."), 1).headers["retry-after"].parse().unwrap();
    assert!((1..=60).contains(&wait));
}

#[test]
fn a_misspelt_key_is_named() {
    assert!(Scenario::from_yaml("script: [{ staus: 429 }]").unwrap_err().to_string().contains("staus"));
}
