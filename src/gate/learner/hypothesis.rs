//! Combines explanations into hypotheses: a few causes at once, with random rejection for what they leave.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::evidence::{Evidence, Rejections};
use super::{Tuning, closure::Closure, forecast::DRAWS, models::Model};
use crate::gate::observation::Scope;

#[derive(Clone)]
pub enum Cause {
    /// A limiter on the series with this index, whose ceiling is in this range.
    Limit(Arc<dyn Model>, usize, (f64, f64)),
    Outage(Scope, Closure),
}

/// Some rejections, the prior odds that a cause exists in a form that explains them, and that cause.
pub type Explanation = (Rejections, f64, Cause);

/// One account of all the rejections.
#[derive(Clone)]
pub struct Hypothesis {
    /// What each of its causes explains, ascending.
    pub causes: Vec<Rejections>,
    pub unexplained: Rejections,
    pub posterior: f64,
}

/// Causes of the same rejections are weighed together, as the evidence cannot tell them apart. Each has the summed
/// prior of all up to it.
#[derive(Default)]
pub struct Groups<'a>(BTreeMap<Rejections, Vec<(f64, &'a Cause)>>);

impl<'a> Groups<'a> {
    pub fn add(&mut self, (rejections, prior, cause): &'a Explanation, factor: f64) {
        let group = self.0.entry(*rejections).or_default();
        group.push((group.last().map_or(0.0, |last| last.0) + factor * prior, cause));
    }

    /// The cause at `quantile` of a group's prior.
    pub fn pick(&self, key: Rejections, quantile: f64) -> &'a Cause {
        let group = &self.0[&key];
        group[group.partition_point(|&(prior, _)| prior < quantile * group[group.len() - 1].0)].1
    }

    /// A beam search for the best hypotheses, most probable first.
    pub fn weigh(&self, evidence: &Evidence, chance: &Chance, tuning: &Tuning) -> Vec<Hypothesis> {
        let (unexplained, mut best) = (evidence.rejections, chance.of(evidence.rejections));
        let mut ranked = vec![Hypothesis { causes: Vec::new(), unexplained, posterior: best }];
        let mut beam = ranked.clone();
        for _ in 0..tuning.causes * evidence.timelines.len() {
            let mut larger = BTreeMap::new();
            for (base, (&key, group)) in beam.iter().flat_map(|base| self.0.iter().map(move |group| (base, group))) {
                let (unexplained, prior) = (base.unexplained & !key, base.posterior / chance.of(base.unexplained));
                let posterior = prior * group[group.len() - 1].0 * chance.of(unexplained);
                let is_needed = unexplained != base.unexplained && base.causes.iter().all(|other| other & !key != 0);
                if is_needed && posterior * DRAWS.pow(2) as f64 > best {
                    let mut causes = [&base.causes[..], &[key]].concat();
                    causes.sort_unstable();
                    best = best.max(posterior);
                    larger.insert(causes.clone(), Hypothesis { causes, unexplained, posterior });
                }
            }
            beam = larger.into_values().collect();
            beam.sort_by(|a, b| b.posterior.total_cmp(&a.posterior));
            ranked.extend_from_slice(&beam);
            beam.truncate(tuning.beam);
        }
        ranked.sort_by(|a, b| b.posterior.total_cmp(&a.posterior));
        ranked
    }
}

/// For each model, its rejections and the likelihood that chance alone caused so many and spared its accepts.
#[derive(Default)]
pub struct Chance(Vec<(Rejections, Vec<f64>)>, Rejections, f64);

impl Chance {
    /// Half of all models reject nothing at random, and of the rest most reject few.
    pub fn new(evidence: &Evidence, tuning: &Tuning) -> Chance {
        let shares: [_; 16] = std::array::from_fn(|nth| tuning.most_random * ((nth as f64 + 0.5) / 16.0).powi(2));
        let table = |&(own, accepts): &(Rejections, f64)| {
            let spared = shares.map(|share| (share, libm::pow(1.0 - share, accepts) / 16.0));
            let of =
                |count| spared.iter().map(|(share, spared)| libm::pow(*share, f64::from(count)) * spared).sum::<f64>();
            (own, Vec::from_iter((0..=own.count_ones()).map(|count| of(count) + f64::from(count == 0))))
        };
        Chance(evidence.by_model.iter().map(table).collect(), evidence.timed, tuning.made_up_prior)
    }

    pub fn of(&self, set: Rejections) -> f64 {
        // A provider that makes up one wait makes up others, so the odds fall slowly with their number.
        let Chance(tables, timed, made_up_prior) = self;
        let made_up = (made_up_prior / f64::from((set & timed).count_ones())).min(1.0);
        tables.iter().fold(made_up, |all, (own, by_count)| all * by_count[(set & own).count_ones() as usize])
    }
}
