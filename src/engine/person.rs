//! What a person can do about a wait: write, pick another model, or ask to try now.

use std::collections::BTreeSet;

use super::jobs::{Job, Jobs};
use crate::protocol::{Action, AgentId, Route};
use crate::recovery::Recovery;

pub fn write(jobs: &mut Jobs, agent: &AgentId, text: &str) {
    jobs.run(&Job::Steps(agent.clone()), Recovery::hear_person);
    jobs.agents.hear(agent, text);
    jobs.agents.resume(agent);
    try_now(jobs, Some(agent));
}

/// Renews the patience of a conversation, or of everyone, and returns how many waits are made urgent. Of those who only
/// wait for a gate, one for each route is enough: if that probe is accepted, the gate lets the rest go.
pub fn try_now(jobs: &mut Jobs, root: Option<&AgentId>) -> usize {
    let (mut probed, mut urgent) = (BTreeSet::new(), BTreeSet::new());
    for job in jobs.waits_under(root) {
        let Some((recovery, wait)) = jobs.get(&job).and_then(|it| Some((it, it.wait()?))) else { continue };
        if probed.insert(wait.route.clone()) || recovery.is_pausing(jobs.clock.now) || job.agent() == root {
            urgent.insert(job);
        }
    }
    for job in jobs.all() {
        if jobs.is_under(&job, root) {
            jobs.run(&job, |recovery, cx| recovery.renew(urgent.contains(&job), cx));
        }
    }
    urgent.len()
}

pub fn pick_model(jobs: &mut Jobs, agent: AgentId, picked: &Route) {
    let job = Job::Steps(agent.clone());
    let Some(id) = jobs.get(&job).and_then(Recovery::open_id) else { return };
    if jobs.run(&job, |recovery, cx| recovery.switch_model(picked, cx)) {
        jobs.shared.actions.extend([Action::EndTurn { agent }, Action::GiveUp { id }]);
    }
}
