use super::*;

#[test]
fn keys_are_masked_wherever_they_stand() {
    for (text, expected) in [
        ("bad sk-test-abcdefgh.", "bad [redacted]."),
        ("用户sk-abcd1234efgh无效", "用户[redacted]无效"),
        (r"line\nsk-abcd1234efgh", r"line\n[redacted]"),
        ("got 0123456789abcdef0123456789abcdef.AbCdEfGh here", "got [redacted] here"),
        ("Authorization: Basic dXNlcjpwYXNz\nnext", "Authorization: [redacted]\nnext"),
        ("x-api-key: opensesame", "x-api-key: [redacted]"),
        ("sent Bearer abc.def-123", "sent Bearer [redacted]"),
        (r#"{\"x-api-key\":\"my-own-key\"}"#, r#"{\"x-api-key\":\"[redacted]\"}"#),
        ("API key provided: 11111111-2222-3333-4444-555555555555", "API key provided: [redacted]"),
        ("https://example.test/v1?key=abc123xyz&alt=sse", "https://example.test/v1?key=[redacted]&alt=sse"),
        ("https://me:hunter2@example.test/", "https://me:[redacted]@example.test/"),
        ("\x1b sk-abcd1234efgh \x1b[ sk-abcd1234efgh", " [redacted] [ [redacted]"),
        ("令牌：abcd1234 已过期", "令牌：[redacted] 已过期"),
        ("sk-abc\u{200b}d1234\x1b[0mefgh", "[redacted]"),
    ] {
        assert_eq!(redact(text), expected);
    }
}

#[test]
fn the_providers_words_survive() {
    for text in [
        "Token limit exceeded: tokens_per_minute 30000000, the key provided is disabled.\n请稍后再试",
        "GenerateContentInputTokensPerModelPerMinute-FreeTier for claude-sonnet-4-5-20250929",
        "request req_011Cabcdefgh12345678ABCDEFGH, see https://example.test/docs/rate-limits#token-limit",
        "Invalid `signature` in `thinking` block; token exhausted",
    ] {
        assert_eq!(redact(text), text);
    }
}

#[test]
fn nothing_that_a_terminal_obeys_is_left() {
    let text = "\x1b[2J\x1b[31mred\x1b]0;title\x07 \x1b]8;;http://x\x1b\\link\r\u{9b}1m \u{202e}end\x1bc\x08\x1b";
    assert_eq!(redact(text), "red link end");
}

#[test]
fn an_excerpt_is_one_line_and_never_shows_the_start_of_a_clipped_key() {
    assert_eq!(excerpt(" too\n\tbusy ", 8), "too busy");
    assert_eq!(excerpt("限流了请稍后", 4), "限流了…");
    assert_eq!(excerpt("a sk-abcd1234efgh", 8), "a [reda…");
    assert_eq!(excerpt("busy", 0), "");
}
