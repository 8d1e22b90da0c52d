use super::*;
use crate::signals::Class::{Overloaded, RateLimit, Terminal, ThinkingBinding, UsageWindow};

#[test]
fn short_limits_are_rate_limits_whatever_their_status_or_billing_words() {
    let cases = [
        (429, ""),
        (403, "Quota exceeded: 60 requests per minute."),
        (500, r#"{"code":"AccountTPMExceeded"}"#),
        (200, "Too many concurrent streams"),
        (400, "请求太频繁了"),
        (429, r#"{"message":"over the rpm limit","code":"insufficient_quota"}"#),
        (429, r#"{"message":"Check your plan and billing details.","status":"RESOURCE_EXHAUSTED"}"#),
        (429, "Allocated quota exceeded."),
        (429, "ThrottlingException: exceeded the account quota"),
        (429, "Rate limit reached. Top up to unlock a higher daily limit."),
        (429, "Concurrency limit hit, as the balance is too low for more"),
        (429, "Authentication error: parallel request limit reached"),
        (402, "Wait for your in-flight requests to settle."),
        (502, "upstream returned status 429"),
        (429, r#"{"message":"slow","daily_limit":100}"#),
        (429, "Your quota will reset after 0s."),
        (200, r#"{"status":"449","msg":"You are over your rate limit"}"#),
        (429, "Past the maximum number of tokens allowed in this time frame"),
        (200, "conn limit (1041)"),
        (500, r#"{"base_resp":{"status_code":2045}}"#),
        (503, "[acme/big] Unavailable (reset after 4s)"),
        (503, "Every account in the pool is resting"),
        (503, "The credentials for this model are cooling down"),
    ];
    assert_all(Some(RateLimit), "RATE_LIMIT", &cases);
}

#[test]
fn allowances_that_return_by_themselves_are_usage_windows() {
    let cases = [
        (403, "Weekly limit reached, upgrade for more."),
        (429, "week allocated quota exceeded"),
        (429, "本周额度已用完"),
        (402, "Daily spending limit reached"),
        (429, "Hourly budget exceeded"),
        (402, "Please wait for your quota to refresh"),
        (429, "hour_quota_exceeded"),
        (429, "5小时用量超限"),
        (429, r#"{"quotaId":"CallsPerDayPerProject","status":"RESOURCE_EXHAUSTED"}"#),
        (429, r#"{"reason":"QUOTA_EXHAUSTED","status":"RESOURCE_EXHAUSTED"}"#),
        (429, r#"{"type":"usage_limit_reached"}"#),
        (429, r#"{"code":"1308"}"#),
        (429, "Today's free quota is used up."),
        (429, "Quota exceeded, retry later"),
        (429, "Rate limited. Try again in 3 hours."),
        (402, "Spending limit reached. It resets in 2 days."),
        (429, "Too many tokens per day, please wait before trying again."),
    ];
    assert_all(Some(UsageWindow), "RATE_LIMIT", &cases);
}

#[test]
fn overload_is_coded_by_its_status() {
    let no_capacity = r#"{"message":"No capacity for this model","status":"RESOURCE_EXHAUSTED"}"#;
    assert_all(Some(Overloaded), "RATE_LIMIT", &[(429, "Our engines are overloaded"), (429, no_capacity)]);
    let cases = [(529, ""), (503, "服务器负载过高"), (200, "The server is busy"), (503, "request queue is full")];
    assert_all(Some(Overloaded), "SERVER", &cases);
}

#[test]
fn a_request_that_never_started_met_an_overload() {
    let cases = [
        (503, "Loading model"),
        (500, "unexpected status: loading model"),
        (503, "acme/big is currently loading"),
        (503, "模型加载中"),
        (504, "Your place in the queue has expired"),
        (200, "We were unable to start processing this within 900 seconds"),
        (503, "Bedrock is unable to process your request."),
    ];
    assert_all(Some(Overloaded), "SERVER", &cases);
    assert_no_evidence(&[(500, "Failure while loading the model: bad file")]);
}

#[test]
fn rejected_reasoning_is_a_thinking_binding() {
    let cases = [
        (400, r#"Invalid "signature" in "thinking" block"#),
        (500, "https response error: the thoughtSignature is not valid"),
        (400, "Unable to decrypt encrypted_content"),
        (404, "Item with id 'rs_1' not found."),
        (400, "`thinking` blocks cannot be modified"),
        (400, "Thinking blocks must match those of the original request"),
        (400, "Could not decode the compaction blob"),
        (400, "A forged thinking signature was found"),
        (400, "Invalid 'input[2].content'. Expected an array with maximum length 0."),
        (400, "思考块签名无效"),
        (400, "This item was created under a different Azure OpenAI resource."),
        (401, "input item ID does not belong to this connection"),
    ];
    assert_all(Some(ThinkingBinding), "INVALID_REQUEST", &cases);
}

#[test]
fn a_demand_for_a_thinking_block_is_flagged_without_a_class() {
    let found = judge(failure(400, "Expected `thinking` or `redacted_thinking`, but found `tool_use`."));
    assert_eq!((found.class, found.demand), (None, Some(Demand::ThinkingBlock)));
    let found = judge(failure(400, "The function call `ls` is missing a `thought_signature`."));
    assert_eq!((found.class, found.demand), (None, Some(Demand::CallSignature)));
    assert_eq!(judge(failure(400, "The thinking must be passed back.")).demand, None);
}

#[test]
fn empty_accounts_and_zero_limits_are_terminal_even_with_advice_to_retry() {
    let cases = [
        (402, ""),
        (402, "Create a key with a higher monthly limit"),
        (429, "Not enough credits. Try again in 20 seconds."),
        (429, r#"{"code":"insufficient_quota","retry_after":30}"#),
        (403, "balance exhausted (reset after 2m)"),
        (429, r#"{"message":"上游负载已饱和，请稍后再试","code":"insufficient_quota"}"#),
        (429, "Monthly spending cap exceeded"),
        (429, "您的套餐已过期"),
        (429, "That model is not allowed on your plan"),
        (429, "Free allocated quota exceeded. https://example.test/error-code#token-limit"),
        (429, "Requests per minute exceeded, limit: 0. Retry in 9s."),
        (429, "Weekly limit reached (0/0 used), resets in 2 days"),
        (429, "quota exceeded"),
        (429, "请充值"),
    ];
    assert_all(Some(Terminal), "QUOTA", &cases);
    assert_eq!(judge_with(&[("x-ratelimit-limit-req-minute", "0")], 429, "").class, Some(Terminal));
}

#[test]
fn requests_that_can_never_pass_and_bad_keys_are_terminal() {
    let too_large = "Rate limit on tokens per min: Limit 8,000, Used 0, Requested 9,000. Try again in 7s.";
    let cases = [(429, too_large), (429, "Request too large (TPM)")];
    assert_all(Some(Terminal), "INVALID_REQUEST", &cases);
    assert_all(Some(Terminal), "AUTH", &[(429, "Incorrect API key"), (429, "账号已被封禁"), (429, "account inactive")]);
}

#[test]
fn other_words_are_no_evidence() {
    let cases = [
        (500, "failed (request id: 20270429429ab), read 429 bytes"),
        (500, "rate limit store unreachable"),
        (500, "RESOURCE_EXHAUSTED: out of memory"),
        (502, "This typically means that the origin is overloaded."),
        (503, "<html><title>Unavailable</title>The server is overloaded.</html>"),
        (504, "retry budget exhausted"),
        (500, "could not update the quota: deadline exceeded"),
        (500, "database: too many connections"),
        (400, "The video exceeds the 1 hour limit"),
        (400, "Unknown field. See https://example.test/rate-limit-exceeded"),
        (400, "A thought_signature is missing, so the call is invalid"),
        (400, "thinking.budget_tokens exceeds the maximum"),
        (400, "频率惩罚超出范围"),
        (403, "The request signature does not match"),
        (422, r#"{"msg":"Field required","input":{"content":"why was my daily limit exceeded?"}}"#),
    ];
    assert_no_evidence(&cases);
}

#[test]
fn the_hosts_code_is_overruled_only_by_evidence() {
    for (status, host, message, corrected) in [
        (429, "AUTH", "Used 401 tokens", "RATE_LIMIT"),
        (429, "CONTEXT_WINDOW_EXCEEDED", "Too many tokens", "RATE_LIMIT"),
        (400, "CONTEXT_WINDOW_EXCEEDED", "The prompt is too long", "CONTEXT_WINDOW_EXCEEDED"),
        (413, "CONTEXT_WINDOW_EXCEEDED", "request_too_large", "CONTEXT_WINDOW_EXCEEDED"),
        (429, "RATE_LIMIT", r#"{"code":"context_length_exceeded"}"#, "CONTEXT_WINDOW_EXCEEDED"),
        (429, "QUOTA", "No.", "QUOTA"),
        (429, "QUOTA", "Quota exceeded. Retry in 5s.", "RATE_LIMIT"),
        (402, "ACCOUNT_QUOTA", "No.", "ACCOUNT_QUOTA"),
        (500, "RATE_LIMIT", "worker 429 crashed", "SERVER"),
        (400, "RATE_LIMIT", "messages.429 is empty", "INVALID_REQUEST"),
    ] {
        let found = judge(Response { code: host, ..failure(status, message) });
        assert_eq!(found.code, corrected, "{message}");
        assert_eq!(found.class.is_some_and(Class::is_throttle), corrected == "RATE_LIMIT", "{message}");
    }
}

#[test]
fn a_missing_status_is_read_from_the_adapters_prefix_or_a_field_but_not_from_other_digits() {
    for (message, status) in [
        ("429: {}", Some(429)),
        ("503 {}", Some(503)),
        ("Acme API error (429): {}", Some(429)),
        (r#"{"error":{"code":529}}"#, Some(529)),
        (r#"{"code":"429001","id":"a-429-b"} after 500 tokens"#, None),
        ("429,000 tokens", None),
    ] {
        assert_eq!(judge(failure(200, message)).status, status, "{message}");
    }
}

#[test]
fn causes_are_found_in_the_raw_body_however_they_are_escaped() {
    let body = r#"{"raw":"{\"error\":\"{\\\"msg\\\":\\\"\\\\u4f59\\\\u989d\\\\u4e0d\\\\u8db3\\\"}\"}"}"#;
    assert_eq!(judge(Response { body: Some(body), ..failure(429, "Provider failed") }).class, Some(Terminal));
}

#[test]
fn every_phrase_in_the_tables_is_written_as_the_text_is_read() {
    let lists = wording::TABLES.iter().copied().flatten().flat_map(|row| row.all.iter().chain(row.unless));
    for phrase in lists.flat_map(|list| list.split('|')).filter(|&phrase| phrase != text::LINK) {
        let phrase = phrase.trim_end_matches('*');
        assert!(!phrase.is_empty());
        assert_eq!(text::words(phrase).trim(), phrase);
    }
}
