//! Any message and body, through diagnosis and redaction.
#![no_main]

use std::sync::LazyLock;

use rideout::diagnose::{Matching, Response, diagnose};
use rideout::redact::{excerpt, redact};
use rideout::time::{Millis, Time};

static MATCHING: LazyLock<Matching> = LazyLock::new(Matching::default);
const NOW: Time = Time(1_799_053_200_000);
const KEY: &str = "sk-fuzz0123456789";
const EXCERPT_CHARS: usize = 40;

libfuzzer_sys::fuzz_target!(|input: (Option<u16>, &str, &str)| {
    let (status, message, body) = input;
    let found = diagnose(&Response { message, status, body: Some(body), ..Response::default() }, &MATCHING, NOW);
    assert!(found.stated_wait.is_none_or(|wait| wait > Millis::ZERO));
    assert!(found.status.is_none_or(|status| (400..600).contains(&status)));

    let shown = redact(&format!("{message} {KEY} {body}"));
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    // The fuzzer learns to spell the key's tail, which is no secret alone. It cannot without a "z".
    assert!(!shown.contains(&KEY[3..]) || message.contains('z') || body.contains('z'));
    assert!(excerpt(body, EXCERPT_CHARS).chars().count() <= EXCERPT_CHARS);
});
