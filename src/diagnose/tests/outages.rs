use super::*;
use crate::signals::Class::{Outage, RateLimit, Terminal, ThinkingBinding};

/// A response with status 200 that the adapter could make nothing of.
fn delivered(content_type: &str, body: &str) -> Diagnosis {
    let headers = headers(&[("content-type", content_type), ("x-ratelimit-reset-requests", "7s")]);
    judge(Response { code: "STREAM_CLOSED", headers: Some(&headers), body: Some(body), ..failure(200, "Cut") })
}

#[test]
fn the_socket_error_names_the_symptom_and_a_bad_certificate_is_no_outage() {
    for (socket_error, symptom) in [
        ("ENETUNREACH", Some(Symptom::NoNetwork)),
        ("EAI_AGAIN", Some(Symptom::NameNotFound)),
        ("ECONNREFUSED", Some(Symptom::ConnectionRefused)),
        ("UND_ERR_CONNECT_TIMEOUT", Some(Symptom::TimedOut)),
        ("SOMETHING_NEW", Some(Symptom::ConnectionLost)),
        ("CERT_HAS_EXPIRED", None),
        ("DEPTH_ZERO_SELF_SIGNED_CERT", None),
        ("UNABLE_TO_VERIFY_LEAF_SIGNATURE", None),
        ("ERR_TLS_CERT_ALTNAME_INVALID", None),
    ] {
        let response = Response { code: "TRANSPORT", socket_error: Some(socket_error), ..Response::default() };
        assert_eq!(judge(response).symptom, symptom, "{socket_error}");
    }
}

#[test]
fn a_servers_error_is_an_outage_unless_its_words_blame_the_request() {
    let no_channel = r#"{"code":"model_not_found","message":"分组 vip 下模型 x 无可用渠道"}"#;
    assert_all(Some(Outage), "PI_AI_ERROR", &[(408, ""), (520, ""), (503, no_channel), (500, "Invalid JSON response")]);
    assert_eq!(judge(failure(511, "")).symptom, Some(Symptom::NotTheApi));
    assert_all(
        None,
        "PI_AI_ERROR",
        &[(500, "Unknown parameter: seed"), (404, no_channel), (500, "Prompt is too long")],
    );
    assert_eq!(judge(Response { code: "AUTH", ..failure(502, "Ray 401") }).code, "SERVER");
}

#[test]
fn a_servers_stated_wait_counts_unless_outages_are_left_to_the_host() {
    let (headers, matching) = (headers(&[("retry-after", "90")]), Matching::default());
    let response = Response { headers: Some(&headers), ..failure(502, "") };
    assert_eq!(judge(response).stated_wait, Some(Millis::secs(90)));
    assert_eq!(
        diagnose(&response, &Matching { exclude_codes: vec!["outage".into()], ..matching }, NOW).stated_wait,
        None
    );
}

#[test]
fn an_error_behind_a_status_of_200_is_diagnosed_like_any_other() {
    let output = r#"data: {"choices":[{"delta":{"content":"hi"}}],"base_resp":{"status_code":0}}"#;
    for (error, class) in [
        (r#"data: {"errmsg":"too many requests"}"#, Some(RateLimit)),
        ("event: error\ndata: too many requests", Some(RateLimit)),
        (r#"{"error":"too many requests"}"#, Some(RateLimit)),
        (r#"data: {"choices":[],"base_resp":{"status_code":1002}}"#, Some(RateLimit)),
        (r#"data: {"response":{"error":{"message":"Insufficient balance"}}}"#, Some(Terminal)),
        (r#"data: {"error":{"message":"Invalid signature in thinking block"}}"#, Some(ThinkingBinding)),
        (r#"data: {"error":{"type":"api_error"}}"#, Some(Outage)),
        (r#"data: {"error":{"type":"invalid_request_error"}}"#, None),
        (r#"data: {"code":422,"msg":"no"}"#, None),
    ] {
        let found = delivered("text/event-stream", &format!("{output}\n\n{error}\n\ndata: [DONE]\n\n"));
        assert_eq!((found.class, found.stated_wait), (class, None), "{error}");
    }
    for body in ["Too many requests", "[{\n\"error\": {\"code\": 429}\n}]"] {
        let found = delivered("text/plain", body);
        assert_eq!((found.class, found.stated_wait), (Some(RateLimit), Some(Millis::secs(7))), "{body}");
    }
}

#[test]
fn output_is_never_taken_for_an_error() {
    for body in [
        r#"data: {"choices":[{"delta":{"content":"rate limit exceeded"}}],"error":null,"message":"ok"}"#,
        r#"data: {"choices":[{"delta":{"content":"rate limit exceeded"#,
        r#"data: {"type":"message_start","message":{"id":"rate limit exceeded"}}"#,
        "rate limit exceeded\"}}]}\n\ndata: {}",
        r#"{"choices":[{"message":{"content":"rate limit exceeded"}}]}"#,
    ] {
        let found = delivered("application/json", body);
        assert_eq!((found.class, found.delivered_error), (Some(Outage), None), "{body}");
    }
}
