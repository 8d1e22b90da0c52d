//! Attempts in the order in which they probably reached the provider.

use std::collections::VecDeque;

use super::latency::RejectionLatency;
use super::series::Moment;
use crate::gate::history::{Attempt, History, Outcome};
use crate::gate::observation::Usage;
use crate::time::Time;

/// The chance that requests sent together arrive out of order.
const SHUFFLED: f64 = 0.4;

/// An attempt at its likely place in the order of arrival.
#[derive(Clone, Copy)]
pub struct Arrival {
    pub at: Moment,
    /// When it left, which is earlier than `at` if it was moved.
    pub left: Moment,
    pub size: Usage,
    pub takes_room: bool,
    pub role: Role,
    /// The chance that its rejection is still on the way.
    pub slip: f64,
    /// How many requests it was moved past.
    pub overtakers: u32,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It adds load, and proves nothing.
    Load,
    Accept,
    /// An accept that is left out of the sample. Every account of the evidence must still allow for it.
    Skipped,
    /// A rejection, with the time for which the route stayed closed after it left.
    Rejection(f64),
}

impl Role {
    pub fn is_trial(self) -> bool {
        matches!(self, Role::Accept | Role::Rejection(_))
    }
}

/// A row of rejections that were moved, and how many requests they were moved past.
#[derive(Default)]
pub struct Shuffle {
    moved: u32,
    overtakers: u32,
}

impl Shuffle {
    /// Takes each arrival in turn. Over a row, the likelihoods multiply to one in the number of ways to order the
    /// burst. Only rejections in the fit count, or a limit would pay for fewer of them than random rejection does.
    pub fn order_likelihood(&mut self, arrival: &Arrival) -> f64 {
        if arrival.overtakers == 0 {
            *self = Shuffle::default();
        }
        self.overtakers = self.overtakers.max(arrival.overtakers);
        if arrival.overtakers == 0 || !arrival.role.is_trial() {
            return 1.0;
        }
        self.moved += 1;
        let first = if self.moved == 1 { SHUFFLED } else { 1.0 };
        first * f64::from(self.moved) / f64::from(self.moved + self.overtakers)
    }
}

impl Arrival {
    fn read(attempt: &Attempt, now: Time, latency: &RejectionLatency, history: &History) -> Option<Arrival> {
        let role = match attempt.outcome {
            Outcome::Void => return None,
            Outcome::Accepted => Role::Accept,
            Outcome::Pending if latency.presumed_at(attempt) <= Some(now) => Role::Accept,
            Outcome::Rejected { closed_for, reported } if !(reported && history.notes.follows_counters) => {
                Role::Rejection(closed_for.as_f64())
            }
            Outcome::Pending | Outcome::Unknown | Outcome::Rejected { .. } => Role::Load,
        };
        let left = (attempt.at - now).as_f64();
        Some(Arrival {
            at: left,
            left,
            size: attempt.size,
            takes_room: attempt.outcome.takes_room(),
            role,
            slip: latency.chance_of_rejection(attempt, now),
            overtakers: 0,
        })
    }
}

/// The history's attempts in the order in which they left. One that has met no rejection for long enough is taken as
/// accepted.
pub fn departures(now: Time, history: &History, latency: &RejectionLatency) -> Vec<Arrival> {
    let attempts = history.attempts();
    let mut departures = Vec::with_capacity(attempts.len());
    departures.extend(attempts.iter().filter_map(|attempt| Arrival::read(attempt, now, latency, history)));
    departures.sort_by(|a, b| a.at.total_cmp(&b.at));
    departures
}

/// A rejection that others followed within `slack` may have arrived after them, and is moved there.
pub fn reorder(departures: &[Arrival], slack: f64) -> Vec<Arrival> {
    let mut arrivals: Vec<Arrival> = Vec::with_capacity(departures.len());
    // Rejections that may still be overtaken, each with the count of admitted requests sent before it.
    let mut waiting: VecDeque<(Arrival, u32)> = VecDeque::new();
    let mut admitted = 0;
    for &arrival in departures {
        while let Some((rejected, before)) = waiting.pop_front_if(|(rejected, _)| arrival.at - rejected.left > slack) {
            place(&mut arrivals, rejected, admitted - before);
        }
        if arrival.takes_room {
            admitted += 1;
            arrivals.push(arrival);
        } else {
            waiting.push_back((arrival, admitted));
        }
    }
    waiting.into_iter().for_each(|(rejected, before)| place(&mut arrivals, rejected, admitted - before));
    arrivals
}

/// Appends a rejection that `overtakers` admitted requests were sent just after.
fn place(arrivals: &mut Vec<Arrival>, mut rejected: Arrival, overtakers: u32) {
    if let Some(previous) = arrivals.last().filter(|previous| previous.at >= rejected.at) {
        rejected.at = previous.at;
        rejected.overtakers += overtakers;
    }
    arrivals.push(rejected);
}
