//! An outage: everything is rejected for a while. The longer it has lasted, the longer it is expected to go on.

use crate::gate::learner::evidence::Evidence;
use crate::gate::learner::explanation::{Cause, Explanation};
use crate::gate::learner::series::{Moment, Rejections};

/// The prior odds that an outage begins at any one request.
const ONSET: f64 = 0.0013;
/// The prior odds that one is already on at the first request, having begun at any time before.
const UNDER_WAY: f64 = 0.1;
/// The prior odds that another follows, on a route that has had one.
const RELAPSE: f64 = 0.02;
/// The chance that an outage outlasts an age is `(SCALE / (SCALE + age)) ^ TAIL`, in milliseconds.
const SCALE: f64 = 20_000.0;
const TAIL: f64 = 0.5;
/// A past run is worth calling an outage from this many rejections.
const SHORTEST_RUN: u32 = 3;

/// An outage that was still on at `seen`.
#[derive(Clone, Copy, Debug)]
pub struct Outage {
    pub since: Moment,
    seen: Moment,
}

impl Outage {
    /// The time by which a share `quantile` of such outages have ended.
    pub fn ends_at(&self, quantile: f64) -> Moment {
        self.since + (SCALE + self.seen - self.since) * libm::pow(1.0 - quantile, -1.0 / TAIL) - SCALE
    }

    fn chance_to_outlast(&self, at: Moment) -> f64 {
        libm::pow(SCALE / (SCALE + (at - self.since).max(0.0)), TAIL)
    }
}

/// Explains each run of rejections as an outage, and all the runs as a string of them.
pub fn explanations(evidence: &Evidence) -> Vec<Explanation> {
    let mut explanations = Vec::new();
    let mut run: Option<(Outage, Rejections, f64)> = None;
    for trial in evidence.series.iter().take(1).flat_map(|series| &series.trials) {
        if !trial.was_accepted() {
            let onset = if trial.position == 0 { UNDER_WAY } else { ONSET };
            let (outage, rejections, prior) = run.get_or_insert((Outage { since: trial.at, seen: trial.at }, 0, onset));
            *prior *= trial.order_likelihood;
            (outage.seen, *rejections) = (trial.at, *rejections | trial.rejection);
        } else if let Some((outage, rejections, prior)) = run.take().filter(|run| run.1.count_ones() >= SHORTEST_RUN) {
            let ended_in_time = outage.chance_to_outlast(outage.seen) - outage.chance_to_outlast(trial.at);
            explanations.push(Explanation { rejections, prior: prior * ended_in_time, cause: Cause::Past });
        }
    }
    let past = explanations.iter().copied().reduce(relapse);
    explanations.extend(past.filter(|_| explanations.len() > 1));
    if let Some((mut outage, rejections, prior)) = run {
        outage.since = outage.since.min(evidence.run_since.unwrap_or(outage.since));
        let prior = prior * outage.chance_to_outlast(outage.seen);
        let current = Explanation { rejections, prior, cause: Cause::Outage(outage) };
        explanations.push(current);
        explanations.extend(past.map(|past| relapse(past, current)));
    }
    explanations
}

fn relapse(earlier: Explanation, later: Explanation) -> Explanation {
    Explanation {
        rejections: earlier.rejections | later.rejections,
        prior: earlier.prior * later.prior * RELAPSE / ONSET,
        ..later
    }
}
