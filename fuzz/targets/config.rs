//! Any text as either row of the config, and as a user's pattern.
#![no_main]

use rideout::config::Config;
use rideout::pattern::Pattern;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = Config::parse(text, "null");
    let _ = Config::parse("null", text);
    if let Ok(pattern) = Pattern::new(text) {
        pattern.is_match(text);
    }
});
