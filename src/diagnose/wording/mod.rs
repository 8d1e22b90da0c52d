//! What providers say, as tables. A row gives its cue when one sentence holds a phrase from each of its lists, in any
//! order, and none from its `unless` lists.
//!
//! Write phrases as `text::words` leaves them: lower case, punctuation as single spaces, `camelCase` and `snake_case`
//! split. `|` separates phrases, and a final `*` matches any ending. A business code reads `code 1302`. Words in
//! a quoted name match only the rows about reasoning, whose errors quote the fields at fault.

mod hopeless;
mod outages;
mod thinking;
mod throttles;

use super::text::LINK;

/// Every row.
pub const TABLES: &[&[Row]] = &[thinking::ROWS, hopeless::ROWS, throttles::ROWS, outages::ROWS];

/// What a wording suggests. `verdict` weighs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cue {
    /// The open tool round must begin with a thinking block.
    DemandsThinking,
    /// The calls of the open tool round must have signatures.
    DemandsSignature,
    /// Replayed reasoning was rejected, and removing it helps.
    StaleThinking,
    /// The account may send nothing at all.
    ZeroLimit,
    /// One request exceeds the whole limit.
    TooLarge,
    /// A short throttle that its provider words as billing.
    DisguisedThrottle,
    /// The money is gone, or a cap on it was reached.
    Billing,
    /// The key or the account is refused.
    BadKey,
    /// The conversation exceeds the model's context.
    Overflow,
    /// An allowance for a day or longer is spent.
    LongPeriod,
    /// An allowance for some hours is spent.
    HourPeriod,
    /// A limit per second or minute, or on concurrency.
    Pace,
    /// An allowance of unstated length that resets is spent.
    PlanAllowance,
    /// A provider whose "quota" is a short limit.
    ShortQuota,
    /// The words that OpenAI uses for an empty account, and that others borrow for throttles.
    EmptyQuota,
    /// "Quota exceeded", which means an empty account unless a wait comes with it.
    Quota,
    /// The provider is out of capacity.
    Overloaded,
    /// The request was throttled, with no word on which limit.
    Throttled,
    /// The request is at fault, whatever status a gateway gave it.
    BadRequest,
    /// The caller may not use this model, from this place or with this client.
    Denied,
    /// A relay quotes a status that blames the request or the caller.
    InnerRefusal,
    /// The error's type blames the request. Gateways give their own errors that type too.
    InvalidRequest,
    /// A gateway has no upstream for the model, or one that answers nonsense.
    BadUpstream,
    /// The answer was cut or ended in an error, in an adapter's words.
    BrokenAnswer,
    /// The connection failed.
    Unreachable,
    /// An invitation to pay, which throttles carry too.
    TopUp,
    /// Rate limits are mentioned.
    Mention,
    /// A day, a week or a month is named.
    NamesDays,
    /// Some hours are named.
    NamesHours,
    /// A minute or a second is named.
    NamesMinute,
}

impl Cue {
    /// Whether words in quoted names count.
    pub fn reads_names(self) -> bool {
        matches!(self, Cue::DemandsThinking | Cue::DemandsSignature | Cue::StaleThinking)
    }
}

/// One wording.
#[derive(Clone, Copy)]
pub struct Row {
    /// What it suggests.
    pub cue: Cue,
    /// It names a limit, and does not say that the limit was met.
    pub is_mention: bool,
    /// Lists that must each have a phrase in the sentence.
    pub all: &'static [&'static str],
    /// Lists that must have none.
    pub unless: &'static [&'static str],
}

const fn row(cue: Cue, all: &'static [&'static str]) -> Row {
    Row { cue, is_mention: false, all, unless: &[] }
}

const fn mention(cue: Cue, all: &'static [&'static str]) -> Row {
    Row { is_mention: true, ..row(cue, all) }
}

impl Row {
    const fn unless(self, unless: &'static [&'static str]) -> Row {
        Row { unless, ..self }
    }
}

/// A limit was met.
const REACHED: &str = "exceed*|reach*|hit|crossed|exhaust*|used up|used all|out of|over the|over your|depleted|spent|\
    已达|达到|超过|超出|超限|已超|触发|用尽|用完|耗尽|不足|已满";
/// Nothing is left.
const GONE: &str = "insufficient|not enough|not sufficient|have enough|exhausted|depleted|too low|out of|used up|\
    used all|run out|ran out|negative|小于 0|不足|不够|用尽|用完|耗尽|用光|无可用|没有可用";
const SHORT_PERIOD: &str = "per min|per minute|per sec|per second|a minute|calls minute|requests minute|requests min|\
    minute limit|minute quota|per 60s|per 10s|per 1s|rpm|tpm|itpm|otpm|rps|tps|qps|qpm|每分钟|每秒|分钟内|秒内|秒级|\
    分钟级";
/// A link, a gateway's breakdown, or a complaint about the request: a limit named there is not the account's.
const ASIDE: &str = "://|database|redis|sql*|deadline|timed out|device|disk|storage|recursion|parameter*|schema|audio|\
    video|waitlist|type error|key error|name error|attribute error|reference error|null pointer|nil pointer|\
    undefined|not defined|no attribute|failed to check|failed to load|failed to parse|failed to read|failed to update|\
    数据库|磁盘|超时|参数";
