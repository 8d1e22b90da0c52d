//! From the loads that a limiter would have seen: where its ceiling lies, and which rejections it explains.

use super::series::{Series, Trial};
use super::{Tuning, closure::tail, evidence::Rejections, models::Model};
use crate::signals::Unit;

/// A ceiling of at least `low` and below `high`.
#[derive(Clone, Copy)]
pub struct Fit {
    pub rejections: Rejections,
    /// The prior probability of such a ceiling, times the likelihood of the outcomes that it covers.
    pub weight: f64,
    pub low: f64,
    pub high: f64,
}

/// The limiter's fits with a steady ceiling and with a drifting one, where it has any.
pub fn fits(model: &mut dyn Model, series: &Series, quoted: Option<f64>, tuning: &Tuning) -> [Option<Fit>; 2] {
    let (loads, Series { measure, typical_cost, .. }) = (model.replay(series), series);
    let tried = series.trials.iter().zip(&loads).map(|(trial, load)| (trial, load + trial.cost));
    // A steady ceiling is no lower than the highest load accepted, so it explains only the rejections above that. One
    // that would not admit any request is an outage.
    let least = series.trials.iter().fold(f64::MAX, |least, trial| least.min(trial.cost)).max(quoted.unwrap_or(1.0));
    let low = tried.clone().fold(least, |low, (trial, load)| if trial.rejections == 0 { low.max(load) } else { low });
    // How much of the difference between two loads may be owed to the way that their trials lean.
    let blur = if measure.unit == Unit::Concurrency { 0.0 } else { 2.0 * series.slack / model.pace(low, series) };
    let mut steady = Fit { rejections: 0, weight: 1.0, low, high: f64::MAX };
    for (trial, load) in tried.clone().filter(|&(_, load)| load > low) {
        if load - low <= trial.overtaken_by + blur || measure.counts_rejections {
            steady.weight *= trial.order_likelihood.min(((load - low) / blur).max(tuning.lucky_timing));
        }
        (steady.rejections, steady.high) = (steady.rejections | trial.rejections, steady.high.min(load));
    }
    let steady = match quoted {
        Some(limit) => (low < limit + typical_cost).then_some(Fit { high: low.next_up(), ..steady }),
        None => Some(Fit { weight: steady.weight * prior(low, steady.high, series, tuning), ..steady }),
    };
    let drifts = quoted.is_none() && !measure.counts_rejections;
    let upright = tried.map(|(trial, load)| (trial, load + blur * (f64::from(trial.rejections == 0) - 0.5)));
    // Few people run agents on a limit that admits next to nothing.
    let usual = |fit: Fit| fit.weight / (1.0 + typical_cost * model.pace(fit.low, series) / tuning.slow_pace);
    [steady, drifting(upright.take_while(|_| drifts), series, tuning)]
        .map(|fit| fit.filter(|it| it.rejections != 0 && it.low < it.high).map(|it| Fit { weight: usual(it), ..it }))
}

/// A ceiling drifts if others use the same key, or if we misjudge what a request costs. Its range widens with each
/// request, and each outcome narrows it.
fn drifting<'a>(tried: impl Iterator<Item = (&'a Trial, f64)>, series: &Series, tuning: &Tuning) -> Option<Fit> {
    let (mut tried, unit) = (tried.skip_while(|(trial, _)| trial.rejections == 0), series.typical_cost);
    let (mut last, load) = tried.next()?;
    let weight = tuning.drift_prior * prior(load - unit, load, series, tuning) * last.order_likelihood;
    let mut fit = Fit { rejections: last.rejections, weight, low: load - unit, high: load };
    for (trial, load) in tried {
        let spread = tuning.drift * series.between(last.position, trial.position);
        let (low, high) = (fit.low - spread, fit.high + spread);
        let passes = ((high - load) / (high - low)).clamp(tuning.drift_noise, 1.0 - tuning.drift_noise);
        fit.weight *= if trial.rejections == 0 { passes } else { (1.0 - passes) * trial.order_likelihood };
        (fit.low, fit.high) = match trial.rejections {
            0 => (low.max(load), if load < high { high } else { load + unit }),
            _ => (if load > low { low } else { load - unit }, high.min(load)),
        };
        (fit.rejections, last) = (fit.rejections | trial.rejections, trial);
    }
    Some(Fit { low: fit.low.max(last.cost).max(1.0), ..fit })
}

fn prior(low: f64, high: f64, series: &Series, tuning: &Tuning) -> f64 {
    let typical = tuning.typical_ceiling * series.typical_cost;
    tail(low.max(0.0), typical) - tail(high.max(0.0), typical)
}
