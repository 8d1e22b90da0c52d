use serde_json::{Value, json};

use super::*;
use crate::gate::Limits;
use crate::protocol::Route;

fn rows(main: Value, omp: Value) -> Result<Config, ConfigError> {
    Config::parse(&main.to_string(), &omp.to_string())
}

fn config(main: Value) -> Config {
    rows(main, Value::Null).unwrap()
}

fn refusal(main: Value) -> String {
    rows(main, Value::Null).unwrap_err().0
}

fn assert_same(typed: Value, clean: Value) {
    assert_eq!(format!("{:?}", config(typed)), format!("{:?}", config(clean)));
}

#[test]
fn empty_sections_mean_the_defaults() {
    for empty in [json!({}), json!(""), json!([]), json!({"thinkingBlock": null, "limits": {}, "rules": null})] {
        assert_same(empty, Value::Null);
    }
    assert_eq!(format!("{:?}", config(Value::Null)), format!("{:?}", Config::default()));
}

#[test]
fn config_as_people_type_it_reads_like_clean_config() {
    assert_same(
        json!({"\u{feff}Mode": "In_Loop\r", "floorms": " 250 ", "pacing": "No", "rateLimitStatuses": "429，503",
               "excludeCodes": "AUTH", "rules": {"match": "busy", "class": "Usage Window"}, "jitterRatio": "0.5"}),
        json!({"mode": "in-loop", "floorMs": 250, "pacing": false, "rateLimitStatuses": [429, 503],
               "excludeCodes": ["AUTH"], "rules": [{"match": "busy", "class": "usage-window"}], "jitterRatio": 0.5}),
    );
    assert_eq!(config(json!({"mode": false})).mode, Mode::Off);
}

#[test]
fn a_config_written_for_omp_never_follows_up_unless_told_to() {
    assert_eq!(config(json!({"maxRetries": 3})).mode, Mode::InLoop);
    assert_eq!(config(json!({"maxInLoopRetries": 3})).mode, Mode::Hybrid);
    assert_eq!(rows(Value::Null, json!({"floorMs": 1})).unwrap().mode, Mode::InLoop);
    assert_eq!(rows(json!({"mode": "hybrid"}), json!({"floorMs": 1})).unwrap().mode, Mode::Hybrid);
}

#[test]
fn the_main_row_and_the_longer_name_win_conflicts_key_by_key() {
    let main = json!({"maxInLoopRetries": 2, "maxRetries": 3, "thinkingBlock": {"maxRetries": 1}});
    let omp = json!({"maxRetries": 4, "floorMs": 9, "thinkingBlock": {"maxRetries": 7, "initialDelayMs": 0}});
    let merged = rows(main, omp).unwrap();
    assert_eq!((merged.max_retries, merged.floor), (Some(2), Millis(9)));
    assert_eq!((merged.thinking.max_retries, merged.thinking.backoff.first), (1, Millis::ZERO));
}

#[test]
fn an_empty_message_pattern_is_off() {
    assert!(config(json!({"messagePattern": ""})).matching.message_pattern.is_none());
    assert!(config(json!({})).matching.message_pattern.is_some());
}

#[test]
fn shared_figures_are_the_accounts_and_a_model_keeps_its_own() {
    let limits = config(json!({"limits": {"Acme": {"rpm": 10, "Shared": "true"}, "acme/big": {"tpm": 500}}})).limits;
    let big = Route { provider: "ACME".into(), model: "big".into() };
    assert_eq!(limits.of_account(&big.provider), Limits { rpm: Some(10.0), ..Limits::default() });
    assert_eq!(limits.of_model(&big), Limits { tpm: Some(500.0), ..Limits::default() });
}

#[test]
fn a_models_limits_override_its_providers_figure_by_figure() {
    let config = config(json!({"limits": {"Acme": {"rpm": 10, "concurrency": "2"}, "acme/Big/v2": {"RPM": 3}}}));
    let limits = |model: &str| config.limits.of_model(&Route { provider: "acme".into(), model: model.into() });
    assert_eq!(limits("big/v2"), Limits { rpm: Some(3.0), tpm: None, concurrency: Some(2) });
    assert_eq!(limits("small").rpm, Some(10.0));
}

#[test]
fn a_refusal_names_the_path_and_what_was_expected() {
    for (bad, words) in [
        (json!({"maxRetrys": 1}), "config.maxRetrys: unknown key; the nearest valid key is maxRetries"),
        (json!({"max_delay_ms": 1}), "the nearest valid key is maxDelayMs"),
        (
            json!({"thinkingBlock": {"repiar": true}}),
            "config.thinkingBlock.repiar: unknown key; the nearest valid key is repair",
        ),
        (json!({"floorMs": "30s"}), "config.floorMs: expected a number of milliseconds, 0 or more, found \"30s\""),
        (json!({"patienceMs": "Infinity"}), "config.patienceMs: expected a number"),
        (json!({"maxContinues": -1}), "config.maxContinues: expected a whole number"),
        (json!({"jitterRatio": 2}), "config.jitterRatio: expected a number from 0 to 1"),
        (json!({"mode": true}), "config.mode: expected one of hybrid, in-loop, continue, off"),
        (json!({"mode": "off", "MODE": "off"}), "set twice"),
        (json!({"rateLimitStatuses": [429, 42]}), "config.rateLimitStatuses[1]: expected an HTTP status"),
        (json!({"rules": [{"match": "(", "class": "terminal"}]}), "config.rules[0].match: expected a JavaScript"),
        (json!({"rules": [{"match": "x"}]}), "config.rules[0]: expected the key class"),
        (json!({"limits": {"acme": {"rpm": 0}}}), "config.limits.acme.rpm: expected a number above 0"),
        (json!({"limits": {"acme/big": {"shared": true}}}), "expected shared under the provider's name alone"),
        (json!({"limits": {"rpm": 5}}), "config.limits.rpm: expected a section"),
        (json!({"maxDelayMs": 0}), "config.maxDelayMs: expected more than 0"),
    ] {
        assert!(refusal(bad.clone()).contains(words), "{}", refusal(bad));
    }
    let misplaced = rows(Value::Null, json!({"mode": "off"})).unwrap_err().0;
    assert!(misplaced.starts_with("omp-rate-limit-retry.config.mode: unknown key"), "{misplaced}");
}

#[test]
fn oversized_config_is_refused_at_a_stated_limit() {
    assert!(refusal(json!({"continueText": "x".repeat(300_000)})).contains("at most 262144 bytes"));
    assert!(refusal(json!({"excludeCodes": vec!["X"; 257]})).contains("at most 256 entries"));
    assert!(Config::parse(&"[".repeat(1000), "null").unwrap_err().0.contains("recursion limit"));
}
