// Generated from the Rust types: UPDATE_TYPES=1 cargo test --lib typescript

export type Action = { "type": "send", id: number, strip: boolean, thinkingOff: boolean, closing: FollowUp | null, } | { "type": "report", id: number, corrected: Failure | null, } | { "type": "pass", id: number, } | { "type": "give-up", id: number, } | { "type": "ask-others", id: number, } | { "type": "waiting", id: number, record: RetryRecord | null, fallback: FollowUp | null, } | { "type": "retry", id: number, } | { "type": "follow-up", id: number, message: FollowUp, } | { "type": "replaced", id: number, } | { "type": "end-turn", agent: string, } | { "type": "measure-requests" } | { "type": "status", id: number, now: Time, agents: Array<string>, shown: WaitView | null, } | { "type": "output", id: number, text: string, ok: boolean, } | { "type": "print", line: string, };

export type AgentRef = { 
/**
 * Its session's id.
 */
id: string, 
/**
 * Its parent, that one's parent and so on; empty for a root agent.
 */
ancestors: Array<string>, 
/**
 * It can take no message from us: the host lacks a seam, or its session is of a format that we do not know.
 */
cannotFollowUp: boolean, };

export type Answer = { outcome: Outcome, log: Array<LogLine>, };

export type Call = { "type": "start", mainRow: string, ompRow: string, activation: string, seed: number, } | { "type": "event", now: Time, utcOffsetMinutes: number, event: Event, } | { "type": "excerpt", text: string, } | { "type": "panic" };

export type Class = "rate-limit" | "usage-window" | "overloaded" | "thinking-binding" | "terminal";

export type Ending = "answered" | "called-tools" | "abandoned";

export type Event = { "type": "request", id: number, agent: AgentRef | null, route: Route, purpose: Purpose, chars: number | null, } | { "type": "departed", id: number, } | { "type": "accepted", id: number, headers: { [key in string]: string }, } | { "type": "ended", id: number, ending: Ending, usage: TokenUsage | null, } | { "type": "failed", id: number, failure: Failure, response: HttpResponse | null, reasoning: Reasoning, userText: string, } | { "type": "recover", id: number, agent: AgentRef, route: Route, step: StepRef | null, failure: Failure, othersAsked: boolean, hostInsists: boolean, } | { "type": "idle", id: number, agent: string, error: string | null, humanQueued: boolean, } | { "type": "cancel", id: number, } | { "type": "human", agent: string, text: string, } | { "type": "model-picked", agent: string, route: Route, } | { "type": "try-now", agent: string, } | { "type": "dropped", agent: string, } | { "type": "gone", agent: string, } | { "type": "status", id: number, agent: string, } | { "type": "command", id: number, agent: string, input: string, userText: string, } | { "type": "tick" };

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

export type HttpResponse = { 
/**
 * The HTTP status.
 */
status: number, 
/**
 * The headers that bear on limits.
 */
headers: { [key in string]: string }, 
/**
 * The start of an error's body.
 */
body?: string, };

export type LogLine = { 
/**
 * The name of the logger's method.
 */
level: 'warn' | 'info' | 'debug', text: string, };

export type Millis = number;

export type Outcome = { "type": "started" } & Setup | { "type": "handled" } & Reply | { "type": "excerpt", text: string, } | { "type": "refused", reason: string, };

export type Purpose = "step" | "compaction" | "title" | "other";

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
modelPath: string, credentialsPath: string, maxText: number, };

export type StepRef = { 
/**
 * The turn's number.
 */
turn: number, 
/**
 * The step's number within it.
 */
step: number, };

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
agent: string, 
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
nextTry: Time, };
