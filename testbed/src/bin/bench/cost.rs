//! What the engine itself costs in time and memory.

use std::alloc::System;
use std::cell::{Cell, RefCell};
use std::time::Duration;

use stats_alloc::{INSTRUMENTED_SYSTEM, StatsAlloc};
use testbed::clock::{DAY, Millis};
use testbed::sim::{Policy, Scenario, Simulation};

#[global_allocator]
static ALLOCATOR: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const SOAK: &str = "{noisy: true, tokens: [10000, 0], limiter: {kind: sliding-window, limit: 30}}";
const SOAK_AGENTS: usize = 2000;
const SOAK_DAYS: Millis = 7;

/// The limits grow with the number of agents.
const LIMITED: &str = "
- {limiter: {kind: sliding-window, limit: AGENTS}}
- {limiter: {kind: token-bucket, limit: AGENTS0000, unit: tokens}, outputWeight: 5}
- {limiter: {kind: concurrency, limit: SLOTS}}
- limiter: [{kind: fixed-window, limit: AGENTS}, {kind: concurrency, limit: SLOTS}, {kind: crowded, rejectRatio: 0.2}]
- {limiter: {kind: sliding-window, limit: AGENTS}, models: 2}
- {limiter: {kind: sliding-window, limit: AGENTS}, allowanceHeaders: true}
";
/// The agents, and the steps of each.
const TEAMS: [(usize, usize); 3] = [(2, 150), (8, 80), (200, 12)];
/// Each run is repeated and each call's quickest time is kept, which leaves out the machine's other work.
const REPEATS: usize = 2;

/// Prints the heap in use and the engine's time per request: for one day of small crowds, then a week of a large one.
pub fn soak() {
    println!("| agents | day | requests | heap, KiB | engine time per request, µs |\n|---|---|---|---|---|");
    for (agents, days) in [(SOAK_AGENTS / 100, 1), (SOAK_AGENTS / 10, 1), (SOAK_AGENTS, SOAK_DAYS)] {
        let scenario = Scenario { agents, steps: 1_000_000, ..scenarios(SOAK).remove(0) };
        let spent = Cell::new(Duration::ZERO);
        let stopwatch = |call| spent.set(spent.get() + call);
        let run = Simulation::new(&scenario, Policy::Rideout, 0);
        let (mut day, mut requests, baseline) = (1, 0, heap());
        // The extra day is only entered, so that the last one is reported like the others.
        let horizon = days * DAY + DAY / 100;
        Simulation { horizon, stopwatch: Some(&stopwatch), ..run }.watch(|visit| {
            if visit.at >= day * DAY {
                let (heap, each) = (heap().saturating_sub(baseline) / 1024, spent.take() / requests);
                println!("| {agents} | {day} | {requests} | {heap} | {} |", each.as_micros());
                (day, requests) = (day + 1, 0);
            }
            requests += 1;
        });
    }
}

/// Prints percentiles of the time of one call into the engine, each for the limiter on which it is highest.
pub fn latency() {
    println!("| agents | median, µs | 99th percentile | 99.9th | slowest |\n|---|---|---|---|---|");
    for (agents, steps) in TEAMS {
        let limits =
            LIMITED.replace("AGENTS", &(3 * agents).to_string()).replace("SLOTS", &agents.div_ceil(7).to_string());
        let mut worst = [Duration::ZERO; 4];
        for scenario in scenarios(&limits) {
            let output_weight = scenario.output_weight.or(Some(1.0));
            let scenario =
                Scenario { agents, steps, noisy: true, tokens: (10_000.0, 100.0), output_weight, ..scenario };
            let repeats = (0..REPEATS).map(|_| time_calls(&scenario));
            let quickest = repeats.reduce(|a, b| a.into_iter().zip(b).map(|(a, b)| a.min(b)).collect());
            let mut calls = quickest.unwrap_or_default();
            calls.sort_unstable();
            for (worst, share) in worst.iter_mut().zip([0.5, 0.99, 0.999, 1.0]) {
                *worst = calls[((calls.len() - 1) as f64 * share) as usize].max(*worst);
            }
        }
        println!("| {agents} | {} |", worst.map(|time| time.as_micros().to_string()).join(" | "));
    }
}

fn time_calls(scenario: &Scenario) -> Vec<Duration> {
    let calls = RefCell::new(Vec::new());
    let stopwatch = |call| calls.borrow_mut().push(call);
    Simulation { stopwatch: Some(&stopwatch), ..Simulation::new(scenario, Policy::Rideout, 0) }.play();
    calls.into_inner()
}

fn scenarios(yaml: &str) -> Vec<Scenario> {
    Scenario::parse(yaml).expect("the built-in scenarios are valid")
}

fn heap() -> usize {
    let stats = ALLOCATOR.stats();
    stats.bytes_allocated - stats.bytes_deallocated
}
