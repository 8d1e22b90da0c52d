//! What the host tells the core, and what the core asks of the host.
//!
//! An event with a fresh `id` is a question. The core answers it with exactly one final action that carries the same
//! id, in the same reply or a later one; [`Event::Cancel`] withdraws it instead. One request goes like this:
//!
//! ```text
//! Request ─▶ Send,  then Departed?, Accepted?,  then Ended  or  Failed ─▶ Report
//! Request ─▶ Fail                                                    when its deadline passes
//! Recover ─▶ Pass | GiveUp | AskOthers | Waiting, later Retry       after Failed; a Retry leads to a new Request
//! Idle    ─▶ Pass | Waiting, later FollowUp or Replaced             whenever an agent stops running
//! ```

use serde::{Deserialize, Serialize};

use crate::signals::{Class, Headers, Symptom};
use crate::time::{Millis, Time};

/// Derives what every message needs: serde with camel-case names, and a TypeScript declaration.
macro_rules! messages {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        #[cfg_attr(test, derive(ts_rs::TS))]
        $item
    )*};
}

messages! {
    /// Names a question, and the request that a [`Event::Request`] stands for. Chosen by the host, never reused.
    #[derive(Copy, Default, Eq, PartialOrd, Ord)]
    pub struct Id(#[cfg_attr(test, ts(type = "number"))] pub u64);

    /// The id of an agent's session.
    #[derive(Default, Eq, PartialOrd, Ord)]
    pub struct AgentId(pub String);

    /// The id of a message in a session.
    #[derive(Eq, PartialOrd, Ord)]
    pub struct MessageId(pub String);

    /// A provider and one of its models.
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
        /// Who it is.
        pub id: AgentId,
        /// Its parent, that one's parent and so on; empty for a root agent.
        pub ancestors: Vec<AgentId>,
        /// It can take no message from us: the host lacks a seam, or its session is of a format that we do not know.
        #[serde(default)]
        pub cannot_follow_up: bool,
    }

    /// Why a request is made.
    #[derive(Copy, Default, Eq)]
    #[serde(rename_all = "kebab-case")]
    pub enum Purpose {
        /// A step of an agent's turn.
        #[default]
        Step,
        /// A summary of the conversation.
        Compaction,
        /// The same, by another model than the agent's.
        SideCompaction,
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

    /// The policy of the host's built-in retry for one provider.
    #[serde(rename_all = "camelCase", default)]
    pub struct HostRetry {
        /// `normal`, or `always` for any failure without end.
        pub mode: String,
        /// Retries for each step.
        pub max_retries: u64,
        /// The codes that it retries.
        pub retryable_codes: Vec<String>,
        /// Its waits double from this.
        pub initial_delay_ms: f64,
        /// They stop growing here, and it passes on a failure that states a longer one.
        pub max_delay_ms: f64,
        /// Their spread.
        pub jitter_ratio: f64,
    }

    /// What a session's log holds that bears on repairs.
    #[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
    pub enum LogEntry {
        /// A step began.
        StepStart,
        /// A retry was logged, by anyone.
        Retry { policy_key: String, provider: String },
        /// The model answered, or began to.
        Answer { id: MessageId, provider: String, interrupted: bool },
    }

    /// What could be seen of an HTTP response beneath the adapter.
    #[derive(Default)]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct HttpResponse {
        /// The HTTP status.
        pub status: u16,
        /// The headers that bear on limits, and the content type.
        pub headers: Headers,
        /// The start of the body; its end if the status is below 400.
        pub body: Option<String>,
    }

    /// What could be seen of a failed attempt on the wire.
    #[derive(Default)]
    #[serde(rename_all = "camelCase")]
    #[cfg_attr(test, ts(optional_fields))]
    pub struct Exchange {
        /// The origin and path that it was sent to.
        pub address: Option<String>,
        /// The answer.
        pub response: Option<HttpResponse>,
        /// Node's code for the error that ended the connection.
        pub socket_error: Option<String>,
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
        /// Another plugin has made a request to another model in its place.
        Rerouted,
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
        Request {
            id: Id,
            agent: Option<AgentRef>,
            route: Route,
            purpose: Purpose,
            chars: Option<f64>,
            #[serde(default, deserialize_with = "if_understood")]
            #[cfg_attr(test, ts(as = "Option<HostRetry>"))]
            host_retry: Option<HostRetry>,
        },
        /// What an agent's session held before this core knew it.
        Log { agent: AgentRef, entries: Vec<LogEntry> },
        /// A request has been written to its connection. Not every adapter lets this be seen.
        Departed { id: Id },
        /// The provider has begun to answer.
        Accepted { id: Id, headers: Headers },
        /// A request is over, and the provider did not fail it. `stripped` are the messages that lost their reasoning.
        Ended { id: Id, ending: Ending, usage: Option<TokenUsage>, stripped: Vec<MessageId>, address: Option<String> },
        /// A request has failed. `user_text` is a sample of what the user last wrote.
        Failed {
            id: Id,
            failure: Failure,
            exchange: Exchange,
            reasoning: Reasoning,
            output_began: bool,
            usage: Option<TokenUsage>,
            user_text: String,
        },
        /// Asks what to do about a failed attempt: of `step`, or of a compaction if there is none.
        /// `attempt` is the id of its request, or a fresh one if that did not pass through us.
        Recover {
            id: Id,
            attempt: Id,
            agent: AgentRef,
            route: Route,
            step: Option<StepRef>,
            failure: Failure,
            others_asked: bool,
        },
        /// An agent has stopped running, with the attempt that `failed` if one ended its turn. Asks whether to follow up.
        Idle { id: Id, agent: AgentId, failed: Option<Id>, human_queued: bool },
        /// Withdraws a question, because its caller was stopped.
        Cancel { id: Id },
        /// A person has written to a root agent.
        Human { agent: AgentId, text: String },
        /// A person has picked a model for an agent.
        ModelPicked { agent: AgentId, route: Route },
        /// A person wants an agent and its subagents to try now.
        TryNow { agent: AgentId },
        /// A person wants all work in a conversation to end. `live` are all the agents that there are.
        Stop { agent: AgentId, live: Vec<AgentRef> },
        /// The host is waking an agent with the news that its subagent has ended. [`Action::GiveUp`] lets it sleep on.
        SubagentEnded { id: Id, subagent: AgentId },
        /// The host could not log an agent's retry or send its follow-up. Its wait ends with [`Action::GiveUp`].
        Dropped { agent: AgentId },
        /// An agent has been disposed.
        Gone { agent: AgentId },
        /// Asks what an agent and its subagents are waiting for.
        Status { id: Id, agent: AgentId },
        /// Asks for the output of `/rideout`.
        Command { id: Id, agent: AgentId, input: String, user_text: String },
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
        pub agent: AgentId,
        /// For what model.
        pub route: Route,
        /// In what way.
        pub kind: WaitKind,
        /// Why; nothing when the gate is only pacing requests.
        pub cause: Option<Class>,
        /// How an outage shows.
        pub symptom: Option<Symptom>,
        /// The provider's words, with secrets masked.
        pub message: Option<String>,
        /// When the wait began.
        pub since: Time,
        /// The expected time of the next try.
        pub next_try: Time,
        /// The end of the wait that the provider stated.
        pub resets: Option<Time>,
    }

    /// Something for the host to do.
    #[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
    pub enum Action {
        /// Send the request: without the reasoning of the messages in `bare`, or of any if `strip`, and with thinking
        /// off if `thinking_off`. `closing` goes after the last message that has lost its reasoning, to close that tool round.
        Send { id: Id, strip: bool, bare: Vec<MessageId>, thinking_off: bool, closing: Option<FollowUp> },
        /// Do not send the request, and end it with this failure.
        Fail { id: Id, failure: Failure },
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
        EndTurn { agent: AgentId },
        /// Stop the agent as its own Stop button would.
        Stop { agent: AgentId },
        /// From now on give each request's size.
        MeasureRequests,
        /// The agents that wait, and the wait to show.
        Status { id: Id, now: Time, agents: Vec<AgentId>, shown: Option<WaitView> },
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

/// A later host's policy may have another shape, which must not cost the request.
fn if_understood<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<HostRetry>, D::Error> {
    Ok(serde_json::from_value(Deserialize::deserialize(input)?).ok())
}

impl std::fmt::Display for Route {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{}/{}", self.provider, self.model)
    }
}
