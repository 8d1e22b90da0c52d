//! Every recovery in progress, and the way from an id to the one that it belongs to.

use std::collections::BTreeMap;

use super::agents::Agents;
use super::clock::Clock;
use crate::protocol::{AgentId, Id, Purpose, Route, WaitView};
use crate::recovery::{Context, Profile, Recovery, Shared, Wait};

/// A line of requests.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Job {
    Steps(AgentId),
    Compactions(AgentId),
    /// One title, or one call of another plugin's.
    SideCall(Id),
}

impl Job {
    /// The one that a request of this purpose belongs to, unless it is a side call.
    pub fn of(agent: AgentId, purpose: Purpose) -> Option<Job> {
        match purpose {
            Purpose::Step => Some(Job::Steps(agent)),
            Purpose::Compaction | Purpose::SideCompaction => Some(Job::Compactions(agent)),
            Purpose::Title | Purpose::Other => None,
        }
    }

    pub fn agent(&self) -> Option<&AgentId> {
        match self {
            Job::Steps(agent) | Job::Compactions(agent) => Some(agent),
            Job::SideCall(_) => None,
        }
    }
}

/// The recoveries, and all that they work with.
pub struct Jobs {
    pub clock: Clock,
    pub agents: Agents,
    pub shared: Shared,
    recoveries: BTreeMap<Job, Recovery>,
    open: BTreeMap<Id, Job>,
    timed: usize,
}

impl Jobs {
    pub fn new(shared: Shared) -> Jobs {
        let (clock, agents, recoveries, open, timed) = Default::default();
        Jobs { clock, agents, shared, recoveries, open, timed }
    }

    pub fn count(&self) -> usize {
        self.recoveries.len() + self.open.len() + self.timed
    }

    /// Whether time counts against anyone's patience.
    pub fn is_any_timed(&self) -> bool {
        self.timed > 0
    }

    pub fn get(&self, job: &Job) -> Option<&Recovery> {
        self.recoveries.get(job)
    }

    /// The job that has this question or request open.
    pub fn owner(&self, id: Id) -> Option<Job> {
        self.open.get(&id).cloned()
    }

    pub fn all(&self) -> Vec<Job> {
        self.recoveries.keys().cloned().collect()
    }

    /// Lets a job's recovery act.
    pub fn run<T>(&mut self, job: &Job, act: impl FnOnce(&mut Recovery, &mut Context) -> T) -> T {
        let recovery = self.recoveries.entry(job.clone()).or_default();
        recovery.open_id().map(|id| self.open.remove(&id));
        self.timed -= usize::from(recovery.is_timed());

        let (locale, mut nobody) = (self.clock.locale(self.agents.language(job.agent())), Profile::default());
        let agent = job.agent().map_or(&mut nobody, |agent| self.agents.profile(agent));
        let result = act(recovery, &mut Context { now: self.clock.now, locale, agent, shared: &mut self.shared });

        self.timed += usize::from(recovery.is_timed());
        match recovery.open_id() {
            Some(id) => _ = self.open.insert(id, job.clone()),
            None if job.agent().is_none() => _ = self.recoveries.remove(job),
            None => {}
        }
        result
    }

    /// Ends a job for good, and returns the question that it leaves unanswered.
    pub fn remove(&mut self, job: &Job) -> Option<Id> {
        let question = self.get(job)?.wait().map(|wait| wait.id);
        self.run(job, Recovery::reset);
        self.recoveries.remove(job);
        question
    }

    /// The waits that someone is waiting for, oldest first.
    pub fn waits(&self) -> impl Iterator<Item = (&Job, &Wait)> {
        let of_agents = self.open.values().filter(|job| job.agent().is_some());
        of_agents.filter_map(|job| Some((job, self.get(job)?.wait()?)))
    }

    pub fn waits_on(&self, route: &Route) -> impl Iterator<Item = &Job> {
        self.waits().filter(move |(_, wait)| wait.route == *route).map(|(job, _)| job)
    }

    /// Those of a conversation, its own before its subagents', or else everyone's.
    pub fn waits_under(&self, root: Option<&AgentId>) -> Vec<Job> {
        let mut jobs: Vec<_> =
            self.waits().map(|(job, _)| job).filter(|job| self.is_under(job, root)).cloned().collect();
        jobs.sort_by_key(|job| job.agent() != root);
        jobs
    }

    pub fn is_under(&self, job: &Job, root: Option<&AgentId>) -> bool {
        job.agent().is_some_and(|agent| root.is_none_or(|root| self.agents.is_under(agent, root)))
    }

    /// A job's wait, with wall-clock times, and with no cause unless its own request has failed.
    pub fn view(&mut self, job: &Job) -> Option<WaitView> {
        let (clock, agent) = (self.clock, job.agent()?.clone());
        self.run(job, |recovery, cx| {
            let ((next_try, resets_in), wait, cause) = (recovery.outlook(cx)?, recovery.wait()?, recovery.cause());
            Some(WaitView {
                agent,
                route: wait.route.clone(),
                kind: wait.kind,
                cause: cause.map(|cause| cause.class),
                symptom: cause.and_then(|cause| cause.symptom),
                message: cause.map(|cause| cause.message.clone()),
                since: clock.to_wall(wait.began),
                next_try: clock.to_wall(next_try),
                resets: resets_in.map(|left| clock.wall() + left),
            })
        })
    }
}
