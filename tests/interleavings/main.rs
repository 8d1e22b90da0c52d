//! Seeded properties of the core under random interleavings of everything that a host can do.

mod host;
mod rules;

use host::Host;
use rideout::config::Config;

const CONFIGS: &[&str] = &[
    "{}",
    r#"{"patienceMs": 90000}"#,
    r#"{"maxRetries": 2, "floorMs": 700, "thinkingBlock": {"maxRetries": 3}}"#,
    r#"{"maxInLoopRetries": 1, "maxContinues": 2, "resetWindowMs": 60000, "patienceMs": 600000}"#,
    r#"{"mode": "continue", "maxContinues": 3}"#,
    r#"{"maxDelayMs": 4000, "initialDelayMs": 300, "order": "last"}"#,
    r#"{"pacing": false, "includeSubagents": false, "respectRetryAfter": false}"#,
    r#"{"limits": {"p0": {"rpm": 6, "concurrency": 1}, "p1": {"tpm": 20000}}, "patienceMs": 300000}"#,
];
const SEEDS: u64 = 240;
const MOVES: usize = 400;

fn config(seed: u64) -> Config {
    Config::parse(CONFIGS[seed as usize % CONFIGS.len()], "null").unwrap()
}

/// Each reply is checked: one answer to each question, valid chains, budgets, patience, finite waits and send rates.
#[test]
fn every_rule_holds_under_any_interleaving_and_nothing_outlives_its_agent() {
    let mut seen = [0; 4];
    for seed in 0..SEEDS {
        let mut host = Host::new(config(seed), seed);
        (0..MOVES).for_each(|_| host.random_move());
        if seed % 3 == 0 {
            host.refuse_everything();
        }
        host.let_waits_end();
        assert_eq!(host.dispose_everyone(), 0, "seed {seed}");
        seen.iter_mut().zip(host.coverage()).for_each(|(sum, count)| *sum += count);
    }
    assert!(seen.iter().all(|&count| count > 100), "holds, retries, follow-ups, surrenders: {seen:?}");
}
