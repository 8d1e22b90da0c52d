//! The core behind a JSON text interface, which both backends expose.

use serde::{Deserialize, Serialize};

use crate::config::{Config, Mode, Order};
use crate::diagnose::{STALLED, WANTED_HEADERS};
use crate::engine::Engine;
use crate::log::{Log, LogLine};
use crate::protocol::{Event, Reply};
use crate::redact::excerpt;
use crate::time::{Millis, Time};

/// The most of an error's message or body that the host passes in, in UTF-16 units or bytes.
const MAX_TEXT: usize = 64 * 1024;
/// How the paths of inference APIs end. Token counts and uploads live under the same prefixes, and end otherwise.
const MODEL_PATH: &str =
    r"[/:](chat|completions|messages|responses|(stream)?(generate\w*|rawpredict)|converse(-stream)?|invoke[\w-]*)/?$";
const CREDENTIALS_PATH: &str = "token|auth|login|refresh|credential";
/// DeepSeek itself gives up on a queued request after ten minutes of keep-alives.
const LONGEST_STALL: Millis = Millis::minutes(15);
/// How much of a fault's message is logged.
const EXCERPT_CHARS: usize = 300;

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "kebab-case", rename_all_fields = "camelCase")]
enum Call {
    /// Reads the JSON of both config rows, and starts an engine or reconfigures the one that runs.
    Configure {
        main_row: String,
        omp_row: String,
        activation: String,
        seed: u32,
    },
    Event {
        now: Time,
        utc_offset_minutes: i32,
        event: Box<Event>,
    },
    /// Makes a text safe to print. Needs no engine.
    Excerpt {
        text: String,
    },
    /// Shows that a backend survives a panic.
    Panic,
}

/// What the host must know in order to listen.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
struct Setup {
    enabled: bool,
    before_other_listeners: bool,
    repairs: bool,
    /// Headers are kept if their name holds one of these.
    wanted_headers: &'static [&'static str],
    /// Patterns for the path of a call to a model, and of a request for credentials.
    model_path: &'static str,
    credentials_path: &'static str,
    max_text: usize,
    /// A stream that has held nothing but keep-alives for this long is ended with an error of this code.
    longest_stall: Option<Millis>,
    stall_code: &'static str,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "type", rename_all = "kebab-case")]
enum Outcome {
    Configured(Setup),
    Handled(Reply),
    Excerpt { text: String },
    Refused { reason: String },
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct Answer {
    outcome: Outcome,
    log: Vec<LogLine>,
}

/// One stateful core.
#[derive(Default)]
pub struct Wire {
    engine: Option<Engine>,
    log: Log,
}

impl Wire {
    /// Answers one JSON call with one JSON reply.
    pub fn call(&mut self, json: &str) -> String {
        let (outcome, log) = self.log.capture(|| perform(&mut self.engine, json));
        let outcome = outcome.unwrap_or_else(|reason| Outcome::Refused { reason });
        serde_json::to_string(&Answer { outcome, log }).expect("plain data with string keys")
    }
}

fn perform(engine: &mut Option<Engine>, json: &str) -> Result<Outcome, String> {
    // Serde's own message could quote a provider's text.
    match serde_json::from_str(json).map_err(|error| format!("ill-formed call ({:?} error)", error.classify()))? {
        Call::Configure { main_row, omp_row, activation, seed } => {
            let config = Config::parse(&main_row, &omp_row).map_err(|error| error.0)?;
            let setup = Setup {
                enabled: config.mode != Mode::Off,
                before_other_listeners: config.order == Order::First,
                repairs: config.thinking.repair,
                wanted_headers: WANTED_HEADERS,
                model_path: MODEL_PATH,
                credentials_path: CREDENTIALS_PATH,
                max_text: MAX_TEXT,
                longest_stall: (!config.matching.excludes_outages()).then_some(LONGEST_STALL),
                stall_code: STALLED,
            };
            match engine {
                Some(engine) => engine.reconfigure(config),
                None => *engine = Some(Engine::new(config, &activation, seed.into())),
            }
            Ok(Outcome::Configured(setup))
        }
        Call::Event { now, utc_offset_minutes, event } => {
            let engine = engine.as_mut().ok_or("the core has not been started")?;
            engine.set_utc_offset(utc_offset_minutes);
            Ok(Outcome::Handled(engine.handle(now, *event)))
        }
        Call::Excerpt { text } => Ok(Outcome::Excerpt { text: excerpt(&text, EXCERPT_CHARS) }),
        Call::Panic => panic!("asked to panic"),
    }
}

#[cfg(test)]
mod tests;
