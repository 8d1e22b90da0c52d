// Generated from the Rust types: UPDATE_TYPES=1 cargo test --lib typescript

export type Action = { "type": "send", id: Id, strip: boolean, bare: Array<MessageId>, thinkingOff: boolean, closing: FollowUp | null, } | { "type": "fail", id: Id, failure: Failure, } | { "type": "report", id: Id, corrected: Failure | null, } | { "type": "pass", id: Id, } | { "type": "give-up", id: Id, } | { "type": "ask-others", id: Id, } | { "type": "waiting", id: Id, record: RetryRecord | null, fallback: FollowUp | null, } | { "type": "retry", id: Id, } | { "type": "follow-up", id: Id, message: FollowUp, } | { "type": "replaced", id: Id, } | { "type": "end-turn", agent: AgentId, } | { "type": "stop", agent: AgentId, } | { "type": "measure-requests" } | { "type": "status", id: Id, now: Time, agents: Array<AgentId>, shown: WaitView | null, } | { "type": "output", id: Id, text: string, ok: boolean, } | { "type": "print", line: string, };

export type AgentId = string;

export type AgentRef = { 
/**
 * Who it is.
 */
id: AgentId, 
/**
 * Its parent, that one's parent and so on; empty for a root agent.
 */
ancestors: Array<AgentId>, 
/**
 * It can take no message from us: the host lacks a seam, or its session is of a format that we do not know.
 */
cannotFollowUp: boolean, };

export type Answer = { outcome: Outcome, log: Array<LogLine>, };

export type Call = { "type": "configure", mainRow: string, ompRow: string, activation: string, seed: number, } | { "type": "event", now: Time, utcOffsetMinutes: number, event: Event, } | { "type": "excerpt", text: string, } | { "type": "panic" };

export type Class = "rate-limit" | "usage-window" | "overloaded" | "outage" | "thinking-binding" | "terminal";

export type Ending = "answered" | "called-tools" | "abandoned" | "rerouted";

export type Event = { "type": "request", id: Id, agent: AgentRef | null, route: Route, purpose: Purpose, chars: number | null, hostRetry: HostRetry | null, } | { "type": "log", agent: AgentRef, entries: Array<LogEntry>, } | { "type": "departed", id: Id, } | { "type": "accepted", id: Id, headers: { [key in string]: string }, } | { "type": "ended", id: Id, ending: Ending, usage: TokenUsage | null, stripped: Array<MessageId>, address: string | null, } | { "type": "failed", id: Id, failure: Failure, exchange: Exchange, reasoning: Reasoning, outputBegan: boolean, usage: TokenUsage | null, userText: string, } | { "type": "recover", id: Id, attempt: Id, agent: AgentRef, route: Route, step: StepRef | null, failure: Failure, othersAsked: boolean, } | { "type": "idle", id: Id, agent: AgentId, failed: Id | null, humanQueued: boolean, } | { "type": "cancel", id: Id, } | { "type": "human", agent: AgentId, text: string, } | { "type": "model-picked", agent: AgentId, route: Route, } | { "type": "try-now", agent: AgentId, } | { "type": "stop", agent: AgentId, live: Array<AgentRef>, } | { "type": "subagent-ended", id: Id, subagent: AgentId, } | { "type": "dropped", agent: AgentId, } | { "type": "gone", agent: AgentId, } | { "type": "status", id: Id, agent: AgentId, } | { "type": "command", id: Id, agent: AgentId, input: string, userText: string, } | { "type": "tick" };

export type Exchange = { 
/**
 * The origin and path that it was sent to.
 */
address?: string, 
/**
 * The answer.
 */
response?: HttpResponse, 
/**
 * Node's code for the error that ended the connection.
 */
socketError?: string, };

export type Failure = { 
/**
 * The provider's words, as the adapter passes them on.
 */
message: string, 
/**
 * The host's class, such as `RATE_LIMIT`.
 */
code: string, 
/**
 * The HTTP status.
 */
status?: number, 
/**
 * The wait that the provider stated.
 */
providerRetryAfterMs?: number, };

export type FollowUp = { 
/**
 * What the model reads.
 */
text: string, 
/**
 * Whether it is sent as the user rather than as a notice.
 */
asUser: boolean, 
/**
 * What the chat shows of a notice.
 */
summary: string, };

export type HostRetry = { 
/**
 * `normal`, or `always` for any failure without end.
 */
mode: string, 
/**
 * Retries for each step.
 */
maxRetries: number, 
/**
 * The codes that it retries.
 */
retryableCodes: Array<string>, 
/**
 * Its waits double from this.
 */
initialDelayMs: number, 
/**
 * They stop growing here, and it passes on a failure that states a longer one.
 */
maxDelayMs: number, 
/**
 * Their spread.
 */
jitterRatio: number, };

export type HttpResponse = { 
/**
 * The HTTP status.
 */
status: number, 
/**
 * The headers that bear on limits, and the content type.
 */
headers: { [key in string]: string }, 
/**
 * The start of the body; its end if the status is below 400.
 */
body?: string, };

export type Id = number;

export type LogEntry = { "type": "step-start" } | { "type": "retry", policyKey: string, provider: string, } | { "type": "answer", id: MessageId, provider: string, interrupted: boolean, };

export type LogLine = { 
/**
 * The name of the logger's method.
 */
level: 'warn' | 'info' | 'debug', text: string, };

export type MessageId = string;

export type Millis = number;

export type Outcome = { "type": "configured" } & Setup | { "type": "handled" } & Reply | { "type": "excerpt", text: string, } | { "type": "refused", reason: string, };

export type Purpose = "step" | "compaction" | "side-compaction" | "title" | "other";

export type Reasoning = { 
/**
 * It carried reasoning blocks or replay state.
 */
present: boolean, 
/**
 * We had left some out.
 */
removed: boolean, 
/**
 * Its model can run with thinking off.
 */
canTurnOff: boolean, };

export type Reply = { 
/**
 * What to do, in order.
 */
actions: Array<Action>, 
/**
 * When to send [`Event::Tick`], unless another event comes first.
 */
wakeAt: Time | null, };

export type RetryRecord = { 
/**
 * Shared by the records of one chain, and by no others.
 */
retryId: string, 
/**
 * The failed step's turn.
 */
turn: number, 
/**
 * The failed step.
 */
step: number, 
/**
 * The provider that failed it.
 */
provider: string, 
/**
 * `normal` under a cap, else `always`.
 */
mode: string, 
/**
 * Ours alone, so that the count never mixes with the host's.
 */
policyKey: string, 
/**
 * 1, 2, 3 within the chain.
 */
retry: number, 
/**
 * The cap.
 */
maxRetries?: number, 
/**
 * The expected wait.
 */
delayMs: Millis, 
/**
 * What the chat shows.
 */
failure: Failure, };

export type Route = { 
/**
 * The host's name for the provider.
 */
provider: string, 
/**
 * The model's id.
 */
model: string, };

export type Setup = { enabled: boolean, beforeOtherListeners: boolean, repairs: boolean, 
/**
 * Headers are kept if their name holds one of these.
 */
wantedHeaders: Array<string>, 
/**
 * Patterns for the path of a call to a model, and of a request for credentials.
 */
modelPath: string, credentialsPath: string, maxText: number, 
/**
 * A stream that has held nothing but keep-alives for this long is ended with an error of this code.
 */
longestStall: Millis | null, stallCode: string, };

export type StepRef = { 
/**
 * The turn's number.
 */
turn: number, 
/**
 * The step's number within it.
 */
step: number, };

export type Symptom = { "kind": "no-network" } | { "kind": "name-not-found" } | { "kind": "connection-refused" } | { "kind": "connection-lost" } | { "kind": "timed-out" } | { "kind": "not-the-api" } | { "kind": "server-error", 
/**
 * None for an error in a response whose status was 200.
 */
status: number | null, } | { "kind": "broken-answer" } | { "kind": "stalled" };

export type Time = number;

export type TokenUsage = { 
/**
 * Input that no cache served.
 */
inputTokens: number, 
/**
 * Output, reasoning included.
 */
outputTokens: number, 
/**
 * Input read from the cache.
 */
cacheReadTokens: number, 
/**
 * Input written to the cache.
 */
cacheWriteTokens: number, };

export type WaitKind = "hold" | "retry" | "follow-up";

export type WaitView = { 
/**
 * Who waits.
 */
agent: AgentId, 
/**
 * For what model.
 */
route: Route, 
/**
 * In what way.
 */
kind: WaitKind, 
/**
 * Why; nothing when the gate is only pacing requests.
 */
cause: Class | null, 
/**
 * How an outage shows.
 */
symptom: Symptom | null, 
/**
 * The provider's words, with secrets masked.
 */
message: string | null, 
/**
 * When the wait began.
 */
since: Time, 
/**
 * The expected time of the next try.
 */
nextTry: Time, 
/**
 * The end of the wait that the provider stated.
 */
resets: Time | null, };
