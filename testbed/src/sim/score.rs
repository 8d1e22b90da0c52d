//! Marks a policy against the all-knowing scheduler.

use std::fmt::{Display, Formatter};

use super::{Policy, Scenario, Simulation};

/// How a policy did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Score {
    /// The share of tasks finished.
    pub finished: f64,
    /// How much longer the last task took than under the all-knowing scheduler, as a share. `None` unless all finished.
    pub lost: Option<f64>,
    /// Rejections per 100 steps.
    pub rejected: f64,
}

impl Score {
    /// The mean over runs with seeds from 0 up to `seeds`.
    pub fn of(scenario: &Scenario, policy: Policy, seeds: u64) -> Score {
        let run = |seed| Score::of_run(Simulation::new(scenario, policy, seed));
        let mean = Score::mean(&(0..seeds).map(run).collect::<Vec<_>>());
        Score { lost: mean.lost.filter(|_| mean.finished == 1.0), ..mean }
    }

    /// The score of one run.
    pub fn of_run(run: Simulation) -> Score {
        let (ideal, outcome) = (Simulation { policy: Policy::AllKnowing, ..run }.play(), run.play());
        let (agents, lost) = (run.scenario.agents, (outcome.took as f64 / ideal.took.max(1) as f64 - 1.0).max(0.0));
        Score {
            finished: outcome.finished as f64 / agents as f64,
            lost: (outcome.finished == agents).then_some(lost),
            rejected: 100.0 * outcome.rejected as f64 / (agents * run.scenario.steps) as f64,
        }
    }

    /// The share finished in whole percent, rounded down so that 100 means all.
    pub fn percent_finished(&self) -> f64 {
        (100.0 * self.finished).floor()
    }

    /// The mean of several. Time lost is averaged over those that have it.
    pub fn mean(scores: &[Score]) -> Score {
        let mean = |figure: fn(&Score) -> Option<f64>| {
            let figures: Vec<f64> = scores.iter().filter_map(figure).collect();
            (!figures.is_empty()).then(|| figures.iter().sum::<f64>() / figures.len() as f64)
        };
        Score {
            finished: mean(|score| Some(score.finished)).unwrap_or(0.0),
            lost: mean(|score| score.lost),
            rejected: mean(|score| Some(score.rejected)).unwrap_or(0.0),
        }
    }
}

/// Tasks finished / time lost / rejections per 100 steps.
impl Display for Score {
    fn fmt(&self, formatter: &mut Formatter) -> std::fmt::Result {
        let lost = self.lost.map_or("-".into(), |lost| format!("{:.1}%", 100.0 * lost));
        write!(formatter, "{}% / {lost} / {:.1}", self.percent_finished(), self.rejected)
    }
}
