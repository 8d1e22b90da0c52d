//! What the host tells the core, and what the core asks of the host.
//!
//! An event with a fresh `id` is a question. The core answers it with exactly one final action that carries the same
//! id, in the same reply or a later one; [`Event::Cancel`] withdraws it instead. One request goes like this:
//!
//! ```text
//! Request ─▶ Send,  then Departed?, Accepted?,  then Ended  or  Failed ─▶ Report
//! Recover ─▶ Pass | GiveUp | AskOthers | Waiting, later Retry       after Failed; a Retry leads to a new Request
//! Idle    ─▶ Pass | Waiting, later FollowUp or Replaced             whenever an agent stops running
//! ```

use serde::{Deserialize, Serialize};

use crate::signals::{Class, Headers};
use crate::time::{Millis, Time};

/// Names a question, and the request that a [`Event::Request`] stands for. Chosen by the host, never reused.
pub type Id = u64;

/// Derives what every message needs: serde with camel-case names, and a TypeScript declaration.
macro_rules! messages {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        $item
    )*};
}

messages! {
    /// A provider and one of its models. Each has a gate.
    #[derive(Default, Eq, PartialOrd, Ord)]
    pub struct Route {
        /// The host's name for the provider.
        pub provider: String,
        /// The model's id.
        pub model: String,
    }

    /// A live agent.
    #[derive(Default)]
    #[serde(rename_all = "camelCase")]
    pub struct AgentRef {
        /// Its session's id.
        pub id: String,
        /// Its parent, that one's parent and so on; empty for a root agent.
        pub ancestors: Vec<String>,
        /// It can take no message from us: the host lacks a seam, or its session is of a format that we do not know.
        #[serde(default)]
        pub cannot_follow_up: bool,
    }

    /// Why a request is made.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Purpose {
        /// A step of an agent's turn.
        Step,
        /// A summary of the conversation.
        Compaction,
        /// A title for the session.
        Title,
        /// Anything that another plugin asks for.
        Other,
    }

    /// The host's `LlmFailure`.
    #[derive(Default)]
    #[serde(rename_all = "camelCase")]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct Failure {
        /// The provider's words, as the adapter passes them on.
        pub message: String,
        /// The host's class, such as `RATE_LIMIT`.
        pub code: String,
        /// The HTTP status.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub status: Option<u16>,
        /// The wait that the provider stated.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub provider_retry_after_ms: Option<f64>,
    }

    /// What could be seen of an HTTP response beneath the adapter.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct HttpResponse {
        /// The HTTP status.
        pub status: u16,
        /// The headers that bear on limits.
        pub headers: Headers,
        /// The start of an error's body.
        pub body: Option<String>,
    }

    /// The host's `TokenUsage`.
    #[derive(Copy, Default)]
    #[serde(rename_all = "camelCase", default)]
    pub struct TokenUsage {
        /// Input that no cache served.
        pub input_tokens: f64,
        /// Output, reasoning included.
        pub output_tokens: f64,
        /// Input read from the cache.
        pub cache_read_tokens: f64,
        /// Input written to the cache.
        pub cache_write_tokens: f64,
    }

    /// How a request ended, when the provider did not fail it.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Ending {
        /// With a complete answer.
        Answered,
        /// With tool calls, so the tool round stays open.
        CalledTools,
        /// Its caller stopped it.
        Abandoned,
    }

    /// What a failed request held in the way of earlier reasoning.
    #[derive(Copy, Default)]
    #[serde(rename_all = "camelCase")]
    pub struct Reasoning {
        /// It carried reasoning blocks or replay state.
        pub present: bool,
        /// We had left some out.
        pub removed: bool,
        /// Its model can run with thinking off.
        pub can_turn_off: bool,
    }

    /// A step's place in its session.
    #[derive(Copy, Eq)]
    pub struct StepRef {
        /// The turn's number.
        pub turn: u64,
        /// The step's number within it.
        pub step: u64,
    }

    /// Something that happened in the host.
    #[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
    pub enum Event {
        /// Asks when a request may be sent. `chars` is its size, wanted only after [`Action::MeasureRequests`].
        Request { id: Id, agent: Option<AgentRef>, route: Route, purpose: Purpose, chars: Option<f64> },
        /// A request has been written to its connection. Not every adapter lets this be seen.
        Departed { id: Id },
        /// The provider has begun to answer.
        Accepted { id: Id, headers: Headers },
        /// A request is over, and the provider did not fail it.
        Ended { id: Id, ending: Ending, usage: Option<TokenUsage> },
        /// A request has failed. `user_text` is a sample of what the user last wrote.
        Failed { id: Id, failure: Failure, response: Option<HttpResponse>, reasoning: Reasoning, user_text: String },
        /// Asks what to do about a failed attempt: of `step`, or of a compaction if there is none.
        /// `host_insists` means that the provider's own retry policy is `always`.
        Recover {
            id: Id,
            agent: AgentRef,
            route: Route,
            step: Option<StepRef>,
            failure: Failure,
            others_asked: bool,
            host_insists: bool,
        },
        /// An agent has stopped running, with this `error` message if its turn failed. Asks whether to follow up.
        Idle { id: Id, agent: String, error: Option<String>, human_queued: bool },
        /// Withdraws a question, because its caller was stopped.
        Cancel { id: Id },
        /// A person has written to a root agent.
        Human { agent: String, text: String },
        /// A person has picked a model for an agent.
        ModelPicked { agent: String, route: Route },
        /// A person wants an agent and its subagents to try now.
        TryNow { agent: String },
        /// The host could not log an agent's retry or send its follow-up. Its wait ends with [`Action::GiveUp`].
        Dropped { agent: String },
        /// An agent has been disposed.
        Gone { agent: String },
        /// Asks what an agent and its subagents are waiting for.
        Status { id: Id, agent: String },
        /// Asks for the output of `/rideout`.
        Command { id: Id, agent: String, input: String, user_text: String },
        /// Time has passed.
        Tick,
    }

    /// The data of an `llm/retry` session event.
    #[serde(rename_all = "camelCase")]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct RetryRecord {
        /// Shared by the records of one chain, and by no others.
        pub retry_id: String,
        /// The failed step's turn.
        pub turn: u64,
        /// The failed step.
        pub step: u64,
        /// The provider that failed it.
        pub provider: String,
        /// `normal` under a cap, else `always`.
        pub mode: String,
        /// Ours alone, so that the count never mixes with the host's.
        pub policy_key: String,
        /// 1, 2, 3 within the chain.
        pub retry: u32,
        /// The cap.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub max_retries: Option<u32>,
        /// The expected wait.
        pub delay_ms: Millis,
        /// What the chat shows.
        pub failure: Failure,
    }

    /// A message that starts another turn.
    #[serde(rename_all = "camelCase")]
    pub struct FollowUp {
        /// What the model reads.
        pub text: String,
        /// Whether it is sent as the user rather than as a notice.
        pub as_user: bool,
        /// What the chat shows of a notice.
        pub summary: String,
    }

    /// How a request waits.
    #[derive(Copy, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum WaitKind {
        /// The gate holds it before it has failed.
        Hold,
        /// It has failed and will be retried in place.
        Retry,
        /// Its turn has ended and a message will start another.
        FollowUp,
    }

    /// One wait, as the user sees it.
    #[serde(rename_all = "camelCase")]
    pub struct WaitView {
        /// Who waits.
        pub agent: String,
        /// For what model.
        pub route: Route,
        /// In what way.
        pub kind: WaitKind,
        /// Why; nothing when the gate is only pacing requests.
        pub cause: Option<Class>,
        /// The provider's words, with secrets masked.
        pub message: Option<String>,
        /// When the wait began.
        pub since: Time,
        /// The expected time of the next try.
        pub next_try: Time,
    }

    /// Something for the host to do.
    #[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
    pub enum Action {
        /// Send the request: without any earlier reasoning if `strip`, and with thinking off if `thinking_off`.
        /// `closing` goes after the last message that has lost its reasoning, to close that tool round.
        Send { id: Id, strip: bool, thinking_off: bool, closing: Option<FollowUp> },
        /// Pass the failure on, as `corrected` if we know better than the host.
        Report { id: Id, corrected: Option<Failure> },
        /// Leave the matter to the host.
        Pass { id: Id },
        /// End the step without asking anyone else.
        GiveUp { id: Id },
        /// Let the other listeners act, and ask again if none does.
        AskOthers { id: Id },
        /// Not final: the answer will come later. Log `record` now. Send `fallback` if the core faults before then.
        Waiting { id: Id, record: Option<RetryRecord>, fallback: Option<FollowUp> },
        /// Repeat the failed attempt.
        Retry { id: Id },
        /// Start another turn: with a queued message if there is one, else with `message`.
        FollowUp { id: Id, message: FollowUp },
        /// A person's new message starts the next turn in place of ours.
        Replaced { id: Id },
        /// Stop the agent's turn, so that a follow-up can start one on another model.
        EndTurn { agent: String },
        /// From now on give each request's size.
        MeasureRequests,
        /// The agents that wait, and the wait to show.
        Status { id: Id, now: Time, agents: Vec<String>, shown: Option<WaitView> },
        /// A command's output.
        Output { id: Id, text: String, ok: bool },
        /// A line for a terminal.
        Print { line: String },
    }

    /// The outcome of one event.
    #[derive(Default)]
    #[serde(rename_all = "camelCase")]
    pub struct Reply {
        /// What to do, in order.
        pub actions: Vec<Action>,
        /// When to send [`Event::Tick`], unless another event comes first.
        pub wake_at: Option<Time>,
    }
}

impl std::fmt::Display for Route {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}/{}", self.provider, self.model)
    }
}
