//! Measures the real engine in the simulator. `docs/benchmarks.md` holds the figures.

mod ablate;
mod chart;
mod compare;
mod cost;
mod predict;

use std::error::Error;
use std::path::PathBuf;

use clap::{Parser, Subcommand};

/// With no command, compares rideout with models of stock DSH and both predecessors, and draws the README's chart.
#[derive(Parser)]
struct Options {
    #[command(subcommand)]
    command: Option<Command>,
    /// How many scenarios of each family to draw.
    #[arg(long, global = true, default_value_t = 30)]
    scenarios: u64,
    /// The seed of the first. The gate was tuned on lower seeds.
    #[arg(long, global = true, default_value_t = 300_000)]
    seed: u64,
    /// Where to draw the chart.
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/img/benchmark.svg"))]
    chart: PathBuf,
}

#[derive(Subcommand)]
enum Command {
    /// Predicts the scenarios in a JSON or YAML file, one line of JSON for each.
    Predict {
        /// One scenario or a list; the keys are in testbed/src/sim/scenario.rs.
        file: PathBuf,
        /// How many runs to average.
        #[arg(long, default_value_t = 5)]
        seeds: u64,
    },
    /// Turns off each of the learner's mechanisms in turn.
    Ablate,
    /// Compares four processes that share a key with one process.
    Processes,
    /// Runs 2,000 agents for a week of virtual time, and reports memory and cost by the day.
    Soak,
    /// Times every call into the engine with 2, 8 and 200 agents.
    Latency,
}

fn main() -> Result<(), Box<dyn Error>> {
    let options = Options::parse();
    let seeds = options.seed..options.seed.saturating_add(options.scenarios);
    match options.command {
        None => std::fs::write(&options.chart, chart::draw(&compare::policies(seeds)))?,
        Some(Command::Predict { file, seeds }) => predict::predict(&std::fs::read_to_string(file)?, seeds)?,
        Some(Command::Ablate) => ablate::ablate(seeds),
        Some(Command::Processes) => compare::processes(seeds),
        Some(Command::Soak) => cost::soak(),
        Some(Command::Latency) => cost::latency(),
    }
    Ok(())
}
