//! The budget of turns that are started after a throttle has ended one.

use std::collections::VecDeque;

use crate::config::Config;
use crate::text::Stop;
use crate::time::Time;

/// When an agent's recent follow-ups were sent.
#[derive(Debug, Default)]
pub struct FollowUps(VecDeque<Time>);

impl FollowUps {
    pub(super) fn spend(&mut self, now: Time) {
        self.0.push_back(now);
    }

    /// Why the budget does not allow another, if it does not.
    pub(super) fn bar(&mut self, now: Time, config: &Config) -> Option<Stop> {
        let (most, window) = (config.max_continues, config.reset_window);
        self.0.retain(|&at| at > now - window);
        (self.0.len() >= most as usize).then_some(Stop::FollowUps(most, window))
    }
}
