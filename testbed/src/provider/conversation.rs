//! What a request says, whichever wire it came on.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::wire::Wire;

/// The prompt that a delegating task gives its subagent, by which the subagent's requests are known.
pub(super) const SUBAGENT_PROMPT: &str = "Do the delegated part of the task.";
/// Words of the host's own prompts: nothing else on the wire tells what a request is for.
const TITLE_PROMPT: &str = "Create a concise title";
const COMPACTION_PROMPT: &str = "acting as a compaction engine";

/// What a request is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Purpose {
    Task,
    Subagent,
    Title,
    Compaction,
}

/// A thinking block that the request sends back.
#[derive(Clone, Debug, Serialize)]
pub(super) struct Replayed {
    /// Its place, as Anthropic's errors name it.
    pub path: String,
    pub signature: String,
}

/// The facts of one request that a scenario acts on and the log keeps.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Conversation {
    pub wire: Wire,
    pub model: String,
    pub purpose: Purpose,
    /// One more than the tool calls since the last finished answer.
    pub step: usize,
    /// No answer has been finished yet.
    pub first_task: bool,
    /// The start of each text and tool result since the model last spoke.
    pub said: Vec<String>,
    /// The request turns thinking on.
    pub thinking: bool,
    pub replayed: Vec<Replayed>,
    /// The message that opens the unfinished tool round, if it has no thinking block.
    pub bare_tool_round: Option<usize>,
    /// The subagent tool can be told to wait for its result, as in DSH 0.1.
    #[serde(skip)]
    pub foreground_subagents: bool,
}

impl Conversation {
    /// Reads a request body. What is missing or ill-formed counts as empty.
    pub fn read(wire: Wire, body: &Value) -> Self {
        /// Enough to tell messages apart, while the log of a load test stays small.
        const SAID_CHARS: usize = 400;

        let messages = list(&body["messages"]);
        let replies = || messages.iter().enumerate().filter(|(_, message)| message["role"] == "assistant");
        let tool_round: Vec<_> = replies().rev().take_while(|(_, message)| calls_tool(message)).collect();
        let unanswered = replies().next_back().map_or(0, |(index, _)| index + 1);
        Self {
            wire,
            model: body["model"].as_str().unwrap_or_default().into(),
            purpose: purpose(body),
            step: tool_round.len() + 1,
            first_task: replies().count() == tool_round.len(),
            said: (messages[unanswered..].iter().filter(|message| !is_system(message)))
                .flat_map(|message| texts(&message["content"]))
                .map(|text| text.chars().take(SAID_CHARS).collect())
                .collect(),
            thinking: body["thinking"]["type"].as_str().is_some_and(|mode| mode != "disabled"),
            replayed: replies().flat_map(|(index, message)| replayed(index, message)).collect(),
            bare_tool_round: (tool_round.last().filter(|(_, message)| message["content"][0]["type"] != "thinking"))
                .map(|(index, _)| *index),
            foreground_subagents: list(&body["tools"]).iter().any(is_foreground_subagent_tool),
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string, or of a list of blocks and the tool results among them.
fn texts(content: &Value) -> Vec<&str> {
    match content.as_str() {
        Some(text) => vec![text],
        None => list(content).iter().flat_map(|block| texts(block.get("text").unwrap_or(&block["content"]))).collect(),
    }
}

fn is_system(message: &Value) -> bool {
    message["role"] == "system" || message["role"] == "developer"
}

fn calls_tool(message: &Value) -> bool {
    !list(&message["tool_calls"]).is_empty()
        || list(&message["content"]).iter().any(|block| block["type"] == "tool_use")
}

fn is_foreground_subagent_tool(tool: &Value) -> bool {
    let tool = tool.get("function").unwrap_or(tool);
    let schema = tool.get("parameters").unwrap_or(&tool["input_schema"]);
    tool["name"] == "subagent" && schema["properties"]["run_in_background"].is_object()
}

fn purpose(body: &Value) -> Purpose {
    let contents = list(&body["messages"]).iter().map(|message| &message["content"]);
    let all: Vec<&str> = contents.chain([&body["system"]]).flat_map(texts).collect();
    [(TITLE_PROMPT, Purpose::Title), (COMPACTION_PROMPT, Purpose::Compaction), (SUBAGENT_PROMPT, Purpose::Subagent)]
        .into_iter()
        .find(|(prompt, _)| all.iter().any(|text| text.contains(prompt)))
        .map_or(Purpose::Task, |(_, purpose)| purpose)
}

fn replayed(index: usize, message: &Value) -> impl Iterator<Item = Replayed> {
    let blocks = list(&message["content"]).iter().enumerate().filter(|(_, block)| block["type"] == "thinking");
    blocks.map(move |(position, block)| Replayed {
        path: format!("messages.{index}.content.{position}"),
        signature: block["signature"].as_str().unwrap_or_default().into(),
    })
}
