//! A workload and the provider that it meets, as a JSON or YAML file gives them.

use rideout::config::{Config, ConfigError};
use serde::{Deserialize, Serialize};

use crate::clock::Millis;
use crate::limiter::LimiterSpec;

/// Agents that start together, each with a task of several steps. Every key is optional.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Scenario {
    /// What reports call it.
    pub name: String,
    /// How many agents there are.
    pub agents: usize,
    /// The requests in each task.
    pub steps: usize,
    /// How many host processes the agents are dealt out to. They share the key and nothing else.
    pub processes: usize,
    /// How many models the agents are dealt out to.
    pub models: usize,
    /// This many models have the limits each to itself, and the rest have none. Without it, all share them.
    pub limited_models: Option<usize>,
    /// Extra agents whose requests can never fit. Their tasks and rejections are not counted.
    pub oversized: usize,
    /// The mean time that an accepted request takes. Its first chunk comes after a fifth of it.
    pub latency_ms: Millis,
    /// How far one request's time strays from that, as a share of it.
    pub latency_spread: f64,
    /// The time between a response and the agent's next request.
    pub tool_ms: Millis,
    /// The time that a rejection takes.
    pub rejection_ms: Millis,
    /// Requests arrive up to 100 ms late, and rejections take from 50 ms to 2 s.
    pub noisy: bool,
    /// A request takes up to this long to leave its process, which sees when it does.
    pub send_lag_ms: Millis,
    /// A request takes up to this much longer to reach the limiter, unseen.
    pub transit_ms: Millis,
    /// The tokens of a task's first step, and how many more each further step has.
    pub tokens: (f64, f64),
    /// How far one step's growth strays from that, as a share of it.
    pub growth_spread: f64,
    /// How many times a limit on tokens counts an input token, when the request arrives.
    pub input_weight: f64,
    /// How many times it counts an output token, when the answer ends. Without it, answers have no tokens.
    pub output_weight: Option<f64>,
    /// The limits that requests must pass.
    pub limiter: LimiterSpec,
    /// A rejected request uses up the allowance too.
    pub rejections_count: bool,
    /// A request that a limit rejects shuts everything out for this long.
    pub ban_ms: Millis,
    /// Where a rejection states the wait.
    pub hint: Hint,
    /// A rejection is a bare 503, as nginx sends by default.
    pub bare503: bool,
    /// Every response carries true rate-limit headers.
    pub allowance_headers: bool,
    /// The plugin's config.
    #[serde(skip_serializing_if = "serde_json::Map::is_empty")]
    pub config: serde_json::Map<String, serde_json::Value>,
    /// Added to the seed of each run.
    pub seed: u64,
}

impl Default for Scenario {
    fn default() -> Scenario {
        Scenario {
            name: String::new(),
            agents: 1,
            steps: 1,
            processes: 1,
            models: 1,
            limited_models: None,
            oversized: 0,
            latency_ms: 4000,
            latency_spread: 0.6,
            tool_ms: 500,
            rejection_ms: 150,
            noisy: false,
            send_lag_ms: 0,
            transit_ms: 0,
            tokens: (1000.0, 0.0),
            growth_spread: 0.0,
            input_weight: 1.0,
            output_weight: None,
            limiter: LimiterSpec::default(),
            rejections_count: false,
            ban_ms: 0,
            hint: Hint::None,
            bare503: false,
            allowance_headers: false,
            config: serde_json::Map::new(),
            seed: 0,
        }
    }
}

impl Scenario {
    /// The config as the engine reads it.
    pub fn plugin_config(&self) -> Result<Config, ConfigError> {
        Config::parse(&serde_json::Value::from(self.config.clone()).to_string(), "null")
    }

    /// The number of the model that an agent uses.
    pub fn model_of(&self, agent: usize) -> usize {
        agent / self.processes.max(1) % self.models.max(1)
    }

    /// Reads one scenario or a list of them, from JSON or YAML.
    pub fn parse(text: &str) -> Result<Vec<Scenario>, serde_yaml_ng::Error> {
        match serde_yaml_ng::from_str(text)? {
            serde_yaml_ng::Value::Sequence(_) => serde_yaml_ng::from_str(text),
            _ => serde_yaml_ng::from_str(text).map(|one| vec![one]),
        }
    }
}

/// Where a rejection states how long to wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Hint {
    /// Nowhere.
    None,
    /// In `Retry-After`, rounded up to the second.
    Header,
    /// In its message, to the millisecond.
    Text,
    /// Its message says one second, whatever the truth.
    #[serde(rename = "always-1s")]
    AlwaysOneSecond,
}
