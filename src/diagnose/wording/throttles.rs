//! Failures that waiting cures.

use super::Cue::{
    DisguisedThrottle, HourPeriod, LongPeriod, Mention, Overloaded, Pace, PlanAllowance, ShortQuota, Throttled,
};
use super::{ASIDE, REACHED, Row, SHORT_PERIOD, row};

const LIMIT: &str =
    "limit|limits|rate limited|quota*|allowance|allocation|cap|usage|too many|限额|限制|上限|额度|配额|次数|用量|流控";
const DAYS: &str = "daily|per day|a day|by day|today s|for today|tomorrow|rpd|tpd|24 hour*|24h|per 86400s|day limit|\
    weekly|per week|this week|1 week|7 day*|7d|seven day|week limit|day allocated|week allocated|month allocated|\
    monthly|per month|this month|calls month|month limit|billing cycle|\
    每日|每天|今日|今天|当日|当天|单日|明天|明日|日限|日额度|日配额|日流控|日调用|天级|24 小时|\
    每周|本周|周限|周额度|周使用|7 天|每月|本月|当月|月度|月限|月额度";
const HOURS: &str = "hourly|per hour|this hour|rph|tph|per 3600s|1 hour|3 hour*|4 hour*|5 hour*|5h|five hour*|\
    hour limit|hour allocated|hour window|小时";
/// Sentences that sell a larger allowance or give advice name periods too.
const ADVICE: &str = "unlock|upgrade|to increase|higher|to get|to raise|peak|解锁|高峰";
/// Proxies guess at why the server behind them failed.
const GUESS: &str = "typically|likely cause|misconfigured|or down|maintenance";
const SERVICE: &str = "server*|service*|system|model*|engine|provider*|upstream|backend*|cluster|worker*|gpu*|\
    服务|系统|模型|上游|集群|引擎|算力";

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Alibaba words its limit on tokens per minute as a spent quota.
    row(DisguisedThrottle, &["error code token limit"]),
    row(DisguisedThrottle, &["allocated quota exceeded"]).unless(&["free|hour|day|week|month"]),
    // OpenRouter caps the cost of the requests in flight.
    row(DisguisedThrottle, &["in flight budget|in flight requests"]),

    row(LongPeriod, &[DAYS, LIMIT, REACHED]).unless(&[SHORT_PERIOD, ASIDE]),
    row(LongPeriod, &[DAYS, LIMIT]).unless(&[SHORT_PERIOD, ASIDE, ADVICE]),
    row(LongPeriod, &["tpd|rpd|per day|calls month", "limited to"]).unless(&[SHORT_PERIOD, ASIDE]),
    row(LongPeriod, &["tpd|rpd|per day", REACHED]).unless(&[SHORT_PERIOD, ASIDE]),
    // Google's quota ids, and OpenRouter's free tier
    row(LongPeriod, &["per day per|per model per day|per project per day|per user per day|free models per day"]),
    // Zhipu, iFlytek
    row(LongPeriod, &["code 1304|code 1310|code 1317|code 1319|code 1321|code 11201"]),

    row(HourPeriod, &[HOURS, LIMIT, REACHED]).unless(&[SHORT_PERIOD, ASIDE]),
    row(HourPeriod, &[HOURS, LIMIT]).unless(&[SHORT_PERIOD, ASIDE, ADVICE]),
    row(HourPeriod, &["per hour", "limited to"]).unless(&[SHORT_PERIOD, ASIDE]),
    row(HourPeriod, &["code 1308|code 1316|code 1318|code 1320"]),

    row(Pace, &[SHORT_PERIOD, LIMIT]).unless(&[ASIDE]),
    row(Pace, &[SHORT_PERIOD, "limited|limiting"]).unless(&[ASIDE]),
    row(Pace, &[SHORT_PERIOD, REACHED]).unless(&[ASIDE]),
    row(Pace, &["concurren*|parallel request*|simultaneous|inflight|in flight|并发|並發", "limit*|exceed*|too many|\
        too high|reach*|full|high concurrency|过高|过多|上限|超|限制|已满"]).unless(&[ASIDE, "not supported"]),
    row(Pace, &["too frequent*|too quickly|too fast|slow down|burst rate|ramp limit|high frequency|频繁|过快|太快"]),
    row(Pace, &["频率|频次|速率", "限|超|高|控制"]).unless(&["惩罚"]),
    // Google's quota ids
    row(Pace, &["per minute per|per model per minute"]),
    // Azure, Alibaba, Bedrock
    row(Pace, &["token rate limit|call rate limit|requests rate limit|rate quota|current requests list"]),
    row(Pace, &["please wait before trying again"]),
    // Zhipu, iFlytek, Baidu
    row(Pace, &["code 1302|code 1303|code 11202|code 11203|qps over flow|code 336501|code 336502"]),

    row(PlanAllowance, &["usage limit*|usage quota|usage cap|session limit|plan limit|free limit|free usage|\
        entitlement|使用上限|用量上限|使用限制|使用限额", REACHED]).unless(&[ASIDE, "parallel|size"]),
    row(PlanAllowance, &["quota*|allowance|usage|额度|配额|限额", "will reset|resets|be reset|refresh*|重置|刷新"])
        .unless(&[ASIDE, "failed|失败"]),
    row(PlanAllowance, &["quota*|额度|配额", REACHED, "again later|retry later|稍后|稍候"])
        .unless(&["billing|insufficient|充值|不足"]),
    // Google's coding plans, Synthetic
    row(PlanAllowance, &["individual quota|reason quota exhausted|subscription rate limit*"]),
    // opencode, Codex, MiniMax
    row(PlanAllowance, &["usage limit error|hit your limit|code 2056|limit reached for this window"]),

    // Google, Alibaba, Volcengine, Bedrock
    row(ShortQuota, &["resource exhausted|resource has been exhausted"]).unless(&["memory|larger than|too large"]),
    row(ShortQuota, &["gemini api docs rate limits|submit a quota increase request"]),
    row(ShortQuota, &["throttling allocation quota|the request has exceeded the quota|throttling exception"]),

    row(Overloaded, &["overload*|over capacity|at capacity|no capacity|out of capacity|capacity exceeded|\
        capacity exhausted|insufficient capacity|under capacity|capacity constraint*|过载|超载|拥挤|繁忙|爆满"])
        .unless(&[ASIDE, GUESS]),
    row(Overloaded, &["high demand|high traffic|high load|heavy load|heavy traffic|too busy|too many connections|\
        surge in demand|访问量过大|请求量过大|人数过多|资源紧张|算力紧张|算力不足"]).unless(&[ASIDE]),
    row(Overloaded, &["queue|队列|排队", "full|maximum queue|queue exceeded|too long|已满|过多"]),
    row(Overloaded, &["负载|負載", "高|饱和|飽和|上限|已满"]),
    row(Overloaded, &["busy|saturated|忙", SERVICE]).unless(&[ASIDE]),
    row(Overloaded, &["capacity", "exceed*|reached|unavailable|not available|insufficient|not enough|limited|full"])
        .unless(&[ASIDE, "token capacity|your capacity|context"]),
    row(Overloaded, &["code 529|status 529|http 529|code 1305|code 1312|insufficient system resource"]),

    row(Throttled, &["rate limit*|ratelimit*|request limit|requests limit|request rate", REACHED]).unless(&[ASIDE]),
    row(Throttled, &["rate limited|ratelimited|rate limit error|due to rate limit*|rate exceeded|too many requests|\
        too many pending|throttl*|限流|限速|限频|流控|请求过多|请求太多|请求数限制|请求次数限制|请求数过多"])
        .unless(&[ASIDE]),
    // A gateway relays the status that it got, or rests its upstream accounts.
    row(Throttled, &["code 429|status 429|http 429|error 429|returned 429|状态码 429|code 1015"]),
    row(Throttled, &["cooling down|model cooldown|no deployments available|冷却"]),

    row(Mention, &["rate limit*|ratelimit*"]).unless(&[ASIDE, "check*|failed|config*|store|limiter|unavailable"]),
];
