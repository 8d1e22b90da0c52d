//! What the simulator expects of given scenarios, for comparison with a run in real time.

use std::error::Error;

use serde_json::json;
use testbed::sim::{Policy, Scenario, Score, Simulation};

/// Prints one line of JSON for each scenario in `text`, with means over `runs` runs.
pub fn predict(text: &str, runs: u64) -> Result<(), Box<dyn Error>> {
    for scenario in Scenario::parse(text)? {
        scenario.plugin_config().map_err(|error| error.0)?;
        let took = |policy| {
            let total: i64 = (0..runs).map(|seed| Simulation::new(&scenario, policy, seed).play().took).sum();
            total / runs.max(1) as i64
        };
        let score = Score::of(&scenario, Policy::Rideout, runs);
        let prediction = json!({
            "name": scenario.name,
            "finished": score.finished,
            "tookMs": took(Policy::Rideout),
            "idealMs": took(Policy::AllKnowing),
            "lost": score.lost,
            "rejected": score.rejected * (scenario.agents * scenario.steps) as f64 / 100.0,
        });
        println!("{prediction}");
    }
    Ok(())
}
