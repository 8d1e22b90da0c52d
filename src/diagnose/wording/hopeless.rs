//! Failures that waiting does not cure.

use super::Cue::{
    BadKey, BadRequest, Billing, Denied, EmptyQuota, InnerRefusal, Overflow, Quota, TooLarge, TopUp, ZeroLimit,
};
use super::{ASIDE, GONE, LINK, REACHED, Row, SHORT_PERIOD, row};

const MONEY: &str = "balance|credit|credits|fund|funds|wallet|budget|余额|餘額|积分|点数|资源包|代金券|预算";
const MONEY_CAP: &str = "spend limit*|spending limit*|spend cap|spending cap|cost limit|credit limit|budget|\
    billing limit|payment limit|费用限制|费用上限|消费|金额上限|预算";
/// Budgets and balances that are not money, or that only set the size of a throttle.
const NOT_MONEY: &str = "retry budget|queue|thinking|max tokens|context|load balance|error budget|concurren*|并发";
/// Advice on lifting a throttle names money too.
const UPSELL: &str = "to increase|to unlock|for higher|to raise|解锁|提升|提高";
const PLAN: &str =
    "subscription|plan|package|trial|free tier|membership|free period|promotion|套餐|订阅|试用|会员|资源包";
const KEY: &str = "api key|apikey|access token|auth token|bearer token|security token|authentication token|oauth token|\
    credential|credentials|令牌|密钥|秘钥";
const ACCOUNT: &str = "account|organization|workspace|project|consumer|user|team|access|账户|账号|帐号|用户";
const QUOTA: &str = "quota*|allowance|额度|額度|配额";
/// A cap or a grant for such a period is a usage window.
const RENEWED_SOON: &str = "daily|per day|today|hour*|week*|今日|每日|当日|每天";
const TEMPORARY: &str = "temporar*|cooling|cooldown|rate limit*|暂时|临时|限流";

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    // Google, OpenAI, Anthropic
    row(ZeroLimit, &["limit 0|limit of 0|limit is 0|quota value 0|quota limit value 0|max rpm 0|0 0 used"])
        .unless(&["remaining|left"]),
    row(ZeroLimit, &["have a free quota tier|no free quota tier"]),

    // OpenAI, Groq, GitHub Models
    row(TooLarge, &["request too large|request body too large|payload too large|entity too large|请求体过大"]),
    row(TooLarge, &["single request|单次请求|单个请求", "exceed*|超过|超出", SHORT_PERIOD]),

    row(Billing, &[MONEY, GONE]).unless(&[LINK, SHORT_PERIOD, NOT_MONEY]),
    row(Billing, &[MONEY_CAP, REACHED]).unless(&[LINK, UPSELL, SHORT_PERIOD, RENEWED_SOON, NOT_MONEY]),
    row(Billing, &["no credits|no balance|no remaining credits|any credits|zero balance|positive balance|余额为 0"]),
    row(Billing, &["arrear*|overdue|past due|unpaid invoice*|unpaid bill*|outstanding invoice*|payment failed|\
        delinquent|欠费|逾期"]),
    row(Billing, &[PLAN, "expired|has ended|lapsed|inactive|not active|no active|到期|过期|失效|未订阅"]),
    row(Billing, &[PLAN, "not include*|not yet include|not available on|not available in|not allowed|not support*|\
        暂未开放|不包含|不支持"]).unless(&[SHORT_PERIOD, NOT_MONEY]),
    row(Billing, &["lifetime|total quota|total usage limit|总额度", REACHED]).unless(&[SHORT_PERIOD]),
    row(Billing, &["billing issue|billing problem|payment issue|payment method required|payment method is required"]),
    row(Billing, &["requires a subscription|subscription required|requires a paid|only available to paid|需要订阅"]),
    row(Billing, &["free allocated quota|free quota|trial quota|free tier of the model|plan quota|免费额度|\
        试用额度", REACHED]).unless(&[SHORT_PERIOD, RENEWED_SOON]),
    // OpenAI
    row(Billing, &["billing not active|billing hard limit|organization usage limit|usage not included"]),
    row(Billing, &["deactivated workspace|account is not active"]),
    // Anthropic
    row(Billing, &["billing error|out of extra usage|draw from your extra usage|draw from extra usage"]),
    row(Billing, &["extra usage|usage credits", "required"]),
    // Google
    row(Billing, &["billing", "disabled|not enabled|to be enabled"]),
    // OpenRouter
    row(Billing, &["requires more credits|more credits are required|can only afford|key limit exceeded"]),
    // Hugging Face, Together, Vercel
    row(Billing, &["included credits|credit limit exceeded|requires a valid credit card|no payment method"]),
    // Alibaba
    row(Billing, &["free tier only|commodity not purchased|in good standing"]),
    // Volcengine
    row(Billing, &["set limit exceeded|set inference limit|safe experience mode|安心体验"]),
    // Zhipu: arrears, lapsed plans, models outside the plan, and fair-use blocks that need an appeal
    row(Billing, &["code 1113|code 1309|code 1311|code 1313|code 1314|code 1315"]),
    row(Billing, &["fair usage|fair use|公平使用", "not comply|不符合"]),
    // one-api and new-api
    row(Billing, &["insufficient user quota|pre consume token quota|token status exhausted"]),
    row(Billing, &["预扣费额度失败|用户额度不足"]),
    // iFlytek
    row(Billing, &["not enough cv error"]),

    row(BadKey, &[KEY, "invalid|incorrect|not valid|expired|revoked|disabled|leaked|无效|过期|不正确|已禁用|\
        状态不可用"]).unless(&[TEMPORARY, LINK, "database|数据库"]),
    row(BadKey, &["authentication fail*|authentication error|invalid authentication|鉴权失败|认证失败|身份验证失败"])
        .unless(&[ASIDE]),
    row(BadKey, &[ACCOUNT, "suspended|banned|deactivated|been disabled|been locked|terminated due|封禁|锁定|已被禁用|\
        冻结|停用"]).unless(&[TEMPORARY, LINK]),
    row(BadKey, &["account", "inactive|does not exist|不存在|非活动|违规"]),
    row(BadKey, &["access terminated|app id no auth error"]),

    row(Overflow, &["context length|context window|context size|context limit|上下文", "exceed*|maximum|too|超"]),
    row(Overflow, &["prompt is too long|prompt too long|input is too long|input too long|context too large|输入过长"]),
    row(Overflow, &["maximum prompt length|model token limit|range of input length"]),
    row(Overflow, &["maximum number of tokens allowed"]).unless(&["time*|period"]),

    row(EmptyQuota, &["insufficient quota|quota insufficient|plan and billing details|current quota error|额度不足"]),

    row(Quota, &[QUOTA, REACHED]).unless(&[ASIDE]),
    row(Quota, &[QUOTA, GONE]).unless(&[ASIDE]),
    row(Quota, &["no quota|no token quota|no remaining quota|no available quota"]),

    row(BadRequest, &["model|模型", "not found|does not exist|not supported|不存在"]),
    row(BadRequest, &["invalid model|unknown model|unrecognized model|unsupported model|无效的模型|不支持的模型|未知模型"]),
    row(BadRequest, &["content filter|content policy|data inspection failed|sensitive words|敏感内容|敏感词"]),
    row(BadRequest, &["invalid|unknown|unrecognized|unsupported|unexpected|missing required|无效|非法|不支持|未知",
        "parameter*|param|params|argument*|schema|field|fields|property|value|json|参数|字段"])
        .unless(&[LINK, "invalid request error"]),
    row(BadRequest, &["extra inputs are not permitted|field required|failed to deserialize|improperly formed|\
        malformed request|参数错误|参数有误|参数不合法"]),

    row(Denied, &["not have access|t have access|no access|not authorized|not allowed to|not permitted to|not entitled|\
        not have permission|t have permission|no permission|permission denied|insufficient permission*|\
        无权|没有权限|无访问权限|权限不足|未开通|未授权"]).unless(&[TEMPORARY, LINK]),
    row(Denied, &["model*|模型", "access denied|not allowed|not enabled|not activated|not available for your|\
        not available to your|not available on your"]).unless(&[TEMPORARY, LINK]),
    row(Denied, &["country|region|territory|location|地区|区域|国家", "not supported|unsupported|not available in your|\
        unavailable in your|blocked|restricted|not allowed|不支持|不可用|无法使用|受限"]).unless(&[TEMPORARY, LINK]),
    row(Denied, &[ACCOUNT, "flagged|sanction*|blocked|restricted|disabled|terminated|under review|封号|风控|拉黑",
        "violat*|abuse|abusive|fraud*|policy|policies|terms|suspicious|risk|appeal|sanction*|permanent*|违反|滥用|申诉"])
        .unless(&[TEMPORARY, LINK]),
    row(Denied, &["account has been|account is|account was", "flagged|blocked|restricted|disabled|terminated"])
        .unless(&[TEMPORARY, LINK, "until|minute*|second*|hour*"]),
    row(Denied, &["update|upgrade|升级|更新", "latest version|newer version|最新版"]),
    // Kiro calls this temporary, but it lasts until someone has reviewed the account.
    row(Denied, &[ACCOUNT, "suspicious activity"]),
    // Firewalls: Cloudflare, Vercel, Alibaba
    row(Denied, &["attention required|security checkpoint|captcha|verify you are human|checking your browser|\
        cloudflare challenge|challenge page|enable java script and cookies|人机验证|滑动验证"]),
    row(Denied, &["just a moment"]).unless(&["wait|again|retry"]),
    row(Denied, &["403 forbidden|401 unauthorized|http 401|http 403|returned 401|returned 403|error 401|error 403"]),
    row(BadRequest, &["400 bad request|404 not found|http 400|http 404|returned 400|returned 404"]),
    // one-api and new-api put the upstream's status here, and word any 429 of their own as saturation.
    row(BadRequest, &["param 400|param 401|param 403|param 404"]),
    row(InnerRefusal, &["code 400|code 401|code 403|code 404|status 400|status 401|status 403|status 404|\
        invalid argument|unauthenticated|not found error|permission error|状态码 400|状态码 401|状态码 403|状态码 404"]),

    row(TopUp, &["recharge|top up|add credits|add funds|purchase credits|purchase more|buy more|充值|续费"]),
    row(TopUp, &["payment required|code 402|status 402|http 402"]),
];
