//! What each part of the learner is worth.

use std::ops::Range;

use rayon::prelude::*;
use rideout::gate::Tuning;
use testbed::sim::{Family, Hint, Policy, Score, Simulation, generate};

/// A mechanism, the family of scenarios that it is there for, and how to turn it off.
type Ablation = (&'static str, Family, fn(&mut Tuning));

const ABLATIONS: &[Ablation] = &[
    ("extra prior on the minute", Family::Requests, |it| it.minute_share = 0.0),
    ("windows of any length", Family::OddWindow, |it| it.minute_share = 1.0),
    ("limits on tokens", Family::Tokens, |it| (it.token_prior, it.output_prior) = (0.0, 0.0)),
    ("limits on output tokens", Family::OutputTokens, |it| it.output_prior = 0.0),
    ("rejections that count", Family::RejectionsCount, |it| it.attempt_prior = 0.0),
    ("account scope", Family::Account, |it| it.account_prior = 0.0),
    ("drifting ceilings", Family::Neighbour, |it| it.drift_prior = 0.0),
    ("bans", Family::Ban, |it| it.ban_prior = 0.0),
    ("outages", Family::Outage, |it| it.outage_prior = 0.0),
    ("early accepts as evidence", Family::Outage, |it| it.early_accepts = 0),
    ("random rejection", Family::LimitAndRandom, |it| it.most_random = 0.001),
    ("low prior on slow limits", Family::Random, |it| it.slow_pace = f64::INFINITY),
    ("cost of lucky order and timing", Family::Random, |it| it.lucky_timing = 1.0),
    ("refinement rounds", Family::Requests, |it| it.refinements = 0),
    ("a second cause", Family::TwoLimits, |it| it.causes = 1),
    ("waiting for answers", Family::Concurrency, |it| it.most_at_stake = f64::INFINITY),
    ("probes", Family::Lifts, |it| it.shortest_probe_gap = f64::INFINITY),
];

/// These matter only where waits are stated, so all their scenarios state them.
const WITH_STATED_WAITS: &[Ablation] = &[
    ("skipping floods", Family::Ban, |it| it.flood = 10_000),
    ("stated waits as evidence", Family::Requests, |it| it.made_up_prior = f64::INFINITY),
];

/// Prints how much worse each family fares without its mechanism, with the standard error of that difference.
pub fn ablate(seeds: Range<u64>) {
    println!("| without | scenarios | time lost, points | 429s per 100 steps |\n|---|---|---|---|");
    let stated = WITH_STATED_WAITS.iter().map(|ablation| (ablation, Some(Hint::Text)));
    for (&(mechanism, family, turn_off), hint) in ABLATIONS.iter().map(|ablation| (ablation, None)).chain(stated) {
        let mut tuning = Tuning::default();
        turn_off(&mut tuning);
        let compare = |seed| {
            let mut scenario = generate(family, seed);
            scenario.hint = hint.unwrap_or(scenario.hint);
            let with = Simulation::new(&scenario, Policy::Rideout, 0);
            let (with, without) = (Score::of_run(with), Score::of_run(Simulation { tuning, ..with }));
            (without.lost.zip(with.lost).map(|(off, on)| 100.0 * (off - on)), without.rejected - with.rejected)
        };
        let (lost, rejected): (Vec<_>, Vec<_>) = seeds.clone().into_par_iter().map(compare).unzip();
        let lost: Vec<_> = lost.into_iter().flatten().collect();
        println!("| {mechanism} | {} | {} | {} |", family.name(), mean_and_error(&lost), mean_and_error(&rejected));
    }
}

fn mean_and_error(samples: &[f64]) -> String {
    let count = samples.len() as f64;
    let mean = samples.iter().sum::<f64>() / count;
    let variance = samples.iter().map(|sample| (sample - mean).powi(2)).sum::<f64>() / (count - 1.0);
    format!("{mean:+.1} ± {:.1}", (variance / count).sqrt())
}
