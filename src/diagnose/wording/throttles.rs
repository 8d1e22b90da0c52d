//! Failures that waiting cures.

use super::Cue::{
    DisguisedThrottle, HourPeriod, LongPeriod, Mention, NamesDays, NamesHours, NamesMinute, Overloaded, Pace,
    PlanAllowance, ShortQuota, Throttled,
};
use super::{ASIDE, LINK, REACHED, Row, SHORT_PERIOD, mention, row};

const LIMIT: &str = "limit|limits|rate limited|quota*|allowance|allocation|cap|budget|usage|too many|\
    预算|限额|限制|上限|额度|配额|次数|用量|流控";
const DAYS: &str = "daily|per day|a day|by day|today s|for today|tomorrow|rpd|tpd|24 hour*|24h|per 86400s|day limit|\
    weekly|per week|this week|1 week|7 day*|7d|seven day|week limit|day allocated|week allocated|month allocated|\
    day quota|week quota|month quota|monthly|per month|this month|calls month|month limit|billing cycle|\
    每日|每天|今日|今天|当日|当天|单日|明天|明日|日限|日额度|日配额|日流控|日调用|天级|24 小时|\
    每周|本周|周限|周额度|周使用|7 天|每月|本月|当月|月度|月限|月额度";
const HOURS: &str = "hourly|per hour|this hour|rph|tph|per 3600s|1 hour|3 hour*|4 hour*|5 hour*|5h|five hour*|\
    hour limit|hour quota|hour allocated|hour window|小时";
/// Sentences that sell a larger allowance or give advice name periods too.
const ADVICE: &str = "unlock|upgrade|to increase|higher|to get|to raise|peak|also|remaining|left|解锁|高峰|剩余";
/// What would happen, or has not.
const UNMET: &str =
    "if you exceed|if you reach|if you hit|not reached|not been reached|not exceeded|not affected|未达|未超";
/// Programs have overloads too.
const PROGRAMMING: &str = "matching|matches|function*|method*|operator*|constructor*|ambiguous|argument*";
/// Proxies guess at why the server behind them failed.
const GUESS: &str = "typically|likely cause|misconfigured|or down|maintenance";
/// pi-ai's words for every 429 from Codex. It adds the wait when a window is spent, and a long one makes it a window.
const CODEX_429: &str = "hit your chat gpt usage limit";
const AT_ONCE: &str = "concurren*|parallel request*|simultaneous|inflight|in flight|并发|並發";
const POOL: &str = "all accounts|all credentials|all keys|all api keys|all channels|all providers|all upstream*|\
    all available accounts|every account|pool|所有账号|所有账户|全部账号|所有渠道|所有密钥|账号池|号池";
const SERVICE: &str = "server*|service*|system|model*|engine|provider*|upstream|backend*|cluster|worker*|gpu*|\
    capacity|服务|系统|模型|上游|集群|引擎|算力";

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Alibaba words its limit on tokens per minute as a spent quota.
    row(DisguisedThrottle, &["error code token limit"]),
    row(DisguisedThrottle, &["allocated quota exceeded"]).unless(&["free|hour|day|week|month"]),
    // OpenRouter caps the cost of the requests in flight.
    row(DisguisedThrottle, &["in flight budget|in flight requests"]),

    row(LongPeriod, &[DAYS, LIMIT, REACHED]).unless(&[SHORT_PERIOD, ASIDE, UNMET]),
    mention(LongPeriod, &[DAYS, LIMIT]).unless(&[SHORT_PERIOD, ASIDE, ADVICE, UNMET]),
    row(LongPeriod, &["tpd|rpd|per day|calls month", "limited to|too many"]).unless(&[SHORT_PERIOD, ASIDE]),
    row(LongPeriod, &["tpd|rpd|per day", REACHED]).unless(&[SHORT_PERIOD, ASIDE]),
    // Google's quota ids, and OpenRouter's free tier
    row(LongPeriod, &["per day per|per model per day|per project per day|per user per day|free models per day"]),
    // Zhipu, iFlytek
    row(LongPeriod, &["code 1304|code 1310|code 1317|code 1319|code 1321|code 11201"]),

    row(HourPeriod, &[HOURS, LIMIT, REACHED]).unless(&[SHORT_PERIOD, ASIDE, UNMET]),
    mention(HourPeriod, &[HOURS, LIMIT]).unless(&[SHORT_PERIOD, ASIDE, ADVICE, UNMET]),
    row(HourPeriod, &["per hour", "limited to|too many"]).unless(&[SHORT_PERIOD, ASIDE]),
    row(HourPeriod, &["code 1308|code 1316|code 1318|code 1320"]),

    mention(Pace, &[SHORT_PERIOD, LIMIT]).unless(&[ASIDE]),
    mention(Pace, &[SHORT_PERIOD, "over|more than|at most|最多"]).unless(&[ASIDE]),
    row(Pace, &[SHORT_PERIOD, "limited|limiting"]).unless(&[ASIDE]),
    row(Pace, &[SHORT_PERIOD, REACHED]).unless(&[ASIDE]),
    row(Pace, &[AT_ONCE, "limited|exceed*|too many|too high|reach*|hit|full|high concurrency|过高|过多|达|超|已满"])
        .unless(&[ASIDE, "not supported"]),
    mention(Pace, &[AT_ONCE, "limit*|上限|限制"]).unless(&[ASIDE, "not supported"]),
    row(Pace, &["too frequent*|too quickly|too fast|slow down|burst rate|ramp limit|high frequency|频繁|过快|太快"]),
    row(Pace, &["频率|频次|速率", "限|超|高|控制"]).unless(&["惩罚"]),
    // Google's quota ids
    row(Pace, &["per minute per|per model per minute"]),
    // Azure, Alibaba, Bedrock
    row(Pace, &["token rate limit|call rate limit|requests rate limit|rate quota|current requests list"]),
    row(Pace, &["please wait before trying again"]),
    // Zhipu, iFlytek, Baidu
    row(Pace, &["code 1302|code 1303|code 11202|code 11203|qps over flow|code 336501|code 336502"]),
    // MiniMax
    row(Pace, &["code 1002|code 1041|code 2045|conn limit|rate growth limit"]),

    row(PlanAllowance, &["usage limit*|usage quota|usage cap|session limit|plan limit|free limit|free usage|\
        entitlement|使用上限|用量上限|使用限制|使用限额", REACHED]).unless(&[ASIDE, UNMET, "parallel|size", CODEX_429]),
    row(Pace, &[CODEX_429]),
    mention(PlanAllowance, &["quota*|allowance|usage|额度|配额|限额", "will reset|resets|be reset|refresh*|重置|刷新"])
        .unless(&[ASIDE, "failed|失败"]),
    row(PlanAllowance, &["quota*|allowance|额度|配额", "reset*|refresh*|重置|刷新", "wait|rolling|等待"])
        .unless(&[ASIDE, SHORT_PERIOD]),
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
        .unless(&[ASIDE, GUESS, PROGRAMMING]),
    row(Overloaded, &["high demand|high traffic|high load|heavy load|heavy traffic|too busy|too many connections|\
        surge in demand|访问量过大|请求量过大|人数过多|资源紧张|算力紧张|算力不足"]).unless(&[ASIDE]),
    row(Overloaded, &["queue|队列|排队", "full|maximum queue|queue exceeded|too long|已满|过多"]),
    row(Overloaded, &["负载|負載", "高|饱和|飽和|上限|已满"]).unless(&["请求负载|有效负载"]),
    row(Overloaded, &["busy|saturated|忙", SERVICE]).unless(&[ASIDE]),
    mention(Overloaded, &["capacity", "exceed*|reached|unavailable|not available|insufficient|not enough|limited|full"])
        .unless(&[ASIDE, "token capacity|your capacity|context"]),
    row(Overloaded, &["code 529|status 529|http 529|code 1305|code 1312|insufficient system resource"]),
    // llama.cpp, Hugging Face, Bedrock and other hosts that start a model on demand
    row(Overloaded, &["loading model|loading the model|is loading|currently loading|still loading|being loaded|\
        warming up|cold start*|starting up|scaling up|model not ready|model is not ready|加载中|正在加载|启动中|正在启动"])
        .unless(&[LINK, "fail*|error loading|error while|unable to load|失败"]),
    // DeepSeek's queue, and others that give up on a request before it starts
    row(Overloaded, &["unable to start processing"]),
    row(Overloaded, &["queue*|队列|排队", "timeout|timed out|expired|waited|超时"]).unless(&[LINK, "database|redis"]),
    row(Overloaded, &["bedrock is unable to process your request"]),

    row(Throttled, &["rate limit*|ratelimit*|request limit|requests limit|request rate", REACHED]).unless(&[ASIDE]),
    row(Throttled, &["rate limited|ratelimited|rate limit error|due to rate limit*|rate exceeded|too many requests|\
        too many pending|throttl*|限流|限速|限频|流控|请求过多|请求太多|请求数限制|请求次数限制|请求数过多"])
        .unless(&[ASIDE]),
    // A gateway relays the status that it got, or rests its upstream accounts.
    row(Throttled, &["code 429|status 429|http 429|error 429|returned 429|状态码 429|code 1015"]),
    row(Throttled, &["cooling down|model cooldown|no deployments available|unavailable reset after|冷却"]),
    row(Throttled, &[POOL, "limited|cooldown|cooling|resting|busy|受限|休息"]).unless(&[ASIDE]),

    row(Mention, &["rate limit*|ratelimit*"]).unless(&[ASIDE, "check*|failed|config*|store|limiter|unavailable"]),

    row(NamesDays, &[DAYS]),
    row(NamesHours, &[HOURS]),
    row(NamesMinute, &[SHORT_PERIOD]),
];
