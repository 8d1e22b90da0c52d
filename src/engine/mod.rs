//! Takes each [`Event`] to the recovery that it concerns, then lets the scheduler release whatever is due.

mod agents;
mod clock;
mod command;
mod jobs;
mod person;
mod progress;

use std::collections::BTreeSet;

use rand::SeedableRng;

use crate::config::Config;
use crate::diagnose;
use crate::gate::{Seen, Tuning, Usage};
use crate::protocol::{
    Action, AgentId, Ending, Event, Exchange, Failure, Id, Purpose, Reasoning, Reply, StepRef, TokenUsage,
};
use crate::recovery::{Chains, Context, Failed, Notice, Recovery, Request, Shared};
use crate::scheduler::Scheduler;
use crate::signals::{Allowance, Unit};
use crate::time::Time;
use jobs::{Job, Jobs};
use progress::Progress;

/// Between English or code (about 4) and Chinese (about 1.5). Real usage replaces the guess after one request.
const CHARS_PER_TOKEN: f64 = 3.5;

/// The host's question of what follows a failure.
struct Question {
    id: Id,
    job: Job,
    at: Option<(StepRef, String)>,
    others_asked: bool,
}

/// Every decision of the plugin.
pub struct Engine {
    jobs: Jobs,
    progress: Progress,
    is_measuring: bool,
    /// A retry's countdown is logged once, so it waits for the gate's refit, or until anything else happens.
    question: Option<Question>,
}

impl Engine {
    /// `activation` must never be used twice: it keeps our retry chains apart in a session's log.
    pub fn new(config: Config, activation: &str, seed: u64) -> Engine {
        Engine::tuned(config, activation, seed, Tuning::default())
    }

    /// The same with a learner tuned otherwise, to measure what each of its parts is worth.
    pub fn tuned(config: Config, activation: &str, seed: u64, tuning: Tuning) -> Engine {
        let (rng, chains) = (SeedableRng::seed_from_u64(seed), Chains::new(activation));
        let (scheduler, (answered, actions, notices)) = (Scheduler::new(tuning), Default::default());
        let jobs = Jobs::new(Shared { config: config.clone(), scheduler, answered, rng, chains, actions, notices });
        let mut engine = Engine { jobs, progress: Progress::default(), is_measuring: false, question: None };
        engine.reconfigure(config);
        engine
    }

    /// Puts a config in force, and keeps the waits and what has been learned. The next reply shows the effect.
    pub fn reconfigure(&mut self, config: Config) {
        self.measure_if(config.limits.counts_tokens());
        self.jobs.shared.scheduler.set_limits(if config.pacing { config.limits.clone() } else { Default::default() });
        self.jobs.shared.config = config;
        self.jobs.all().iter().for_each(|job| self.jobs.run(job, Recovery::requeue));
    }

    /// Sets the zone of the clock times in messages.
    pub fn set_utc_offset(&mut self, minutes: i32) {
        self.jobs.clock.utc_offset_minutes = minutes;
    }

    /// Handles one event at the wall-clock time `now`, which may jump either way.
    pub fn handle(&mut self, now: Time, event: Event) -> Reply {
        if let Some(length) = self.jobs.clock.advance_to(now) {
            self.jobs.shared.scheduler.wake();
            self.jobs.all().iter().for_each(|job| self.jobs.run(job, |recovery, cx| recovery.slept(length, cx)));
        }
        self.question.take_if(|question| matches!(event, Event::Cancel { id } if id == question.id));
        self.answer(!matches!(event, Event::Tick));
        self.dispatch(event);
        self.release_due();
        self.answer(false);
        self.progress.update(&mut self.jobs);
        let due = self.jobs.shared.scheduler.wake_at().into_iter().chain(self.progress.due()).min();
        let wake_at = self.jobs.clock.set_timer(due, self.jobs.is_any_timed());
        Reply { actions: std::mem::take(&mut self.jobs.shared.actions), wake_at }
    }

    /// How many agents, routes, waits and open requests are remembered.
    pub fn remembered(&self) -> usize {
        self.jobs.count()
            + self.jobs.agents.count()
            + self.jobs.shared.scheduler.routes().count()
            + self.progress.count()
    }

    fn dispatch(&mut self, event: Event) {
        let jobs = &mut self.jobs;
        match event {
            Event::Request { id, agent, route, purpose, chars, host_retry } => {
                let (host, size_hint) = (host_retry.unwrap_or_default(), chars.map(|chars| chars / CHARS_PER_TOKEN));
                let agent = agent.map(|agent| jobs.agents.enrol(agent));
                self.request(agent, Request { id, route, purpose, host, size_hint });
            }
            Event::Log { agent, entries } => {
                let agent = jobs.agents.enrol(agent);
                jobs.agents.profile(&agent).kept_out.recall(entries);
            }
            Event::Departed { id } => self.tell(id, |recovery, cx| recovery.observe(Seen::Departed, cx)),
            Event::Accepted { id, headers } => {
                let allowances = diagnose::allowances(&headers, jobs.clock.wall());
                self.measure_if(limits_tokens(&allowances));
                self.tell(id, |recovery, cx| recovery.observe(Seen::Accepted(allowances), cx));
            }
            Event::Ended { id, ending, usage, stripped, address } => {
                if let (Some(job), Ending::Answered | Ending::CalledTools) = (jobs.owner(id), ending) {
                    let route = jobs.get(&job).and_then(Recovery::sent_to).cloned();
                    route.inspect(|route| jobs.shared.answered.add(route, address.as_deref()));
                    if let Job::Steps(agent) = job {
                        jobs.agents.resume(&agent);
                    }
                }
                self.tell(id, |recovery, cx| recovery.ended(ending, usage.and_then(gate_usage), stripped, cx));
            }
            Event::Failed { id, failure, exchange, reasoning, output_began, usage, user_text } => {
                let corrected = jobs.owner(id).and_then(|job| {
                    job.agent().inspect(|agent| self.jobs.agents.hear(agent, &user_text));
                    let (failed, has_usage) =
                        (self.diagnose(&job, failure, exchange)?, usage.and_then(gate_usage).is_some());
                    let failed = Failed { reasoning, output_began, has_usage, ..failed };
                    self.jobs.run(&job, |recovery, cx| recovery.failed(&failed, cx))
                });
                self.jobs.shared.actions.push(Action::Report { id, corrected });
            }
            Event::Recover { id, attempt, agent, route, step, failure, others_asked } => {
                let agent = jobs.agents.enrol(agent);
                let (job, purpose) = match step {
                    Some(_) => (Job::Steps(agent), Purpose::Step),
                    None => (Job::Compactions(agent), Purpose::Compaction),
                };
                let at = step.map(|step| (step, route.provider.clone()));
                if jobs.run(&job, |recovery, cx| recovery.adopt(attempt, route, purpose, cx))
                    && let Some(failed) = self.diagnose(&job, failure, Exchange::default())
                {
                    self.jobs.run(&job, |recovery, cx| recovery.failed(&failed, cx));
                }
                self.question = Some(Question { id, job, at, others_asked });
            }
            Event::Idle { id, agent, failed, human_queued } => match Job::Steps(agent) {
                job if jobs.get(&job).is_none() => jobs.shared.actions.push(Action::Pass { id }),
                job => jobs.run(&job, |recovery, cx| recovery.idle(id, failed, human_queued, cx)),
            },
            Event::Cancel { id } => self.tell(id, Recovery::reset),
            Event::Human { agent, text } => person::write(jobs, &agent, &text),
            Event::ModelPicked { agent, route } => person::pick_model(jobs, agent, &route),
            Event::TryNow { agent } => _ = person::try_now(jobs, Some(&agent)),
            Event::Stop { agent, live } => {
                let covered = jobs.agents.stop(&agent, live);
                jobs.shared.actions.extend(covered.into_iter().map(|agent| Action::Stop { agent }));
            }
            Event::SubagentEnded { id, subagent } => {
                let is_stopped = jobs.agents.is_stopped(&subagent);
                jobs.shared.actions.push(if is_stopped { Action::GiveUp { id } } else { Action::Pass { id } });
            }
            Event::Dropped { agent } => self.drop_job(&Job::Steps(agent)),
            Event::Gone { agent } => {
                self.drop_job(&Job::Steps(agent.clone()));
                self.drop_job(&Job::Compactions(agent.clone()));
                self.jobs.agents.remove(&agent).inspect(|&key| self.jobs.shared.scheduler.forget(key));
            }
            Event::Status { id, agent } => self.status(id, &agent),
            Event::Command { id, agent, input, user_text } => {
                jobs.agents.hear(&agent, &user_text);
                self.release_due();
                let output = command::run(&mut self.jobs, &self.progress, id, &agent, &input);
                self.jobs.shared.actions.push(output);
            }
            Event::Tick => {}
        }
    }

    fn answer(&mut self, at_once: bool) {
        let awaits = |job| self.jobs.get(job).is_some_and(|it| it.awaits_estimate(&self.jobs.shared.scheduler));
        let is_due = at_once || !self.question.as_ref().is_some_and(|it| it.at.is_some() && awaits(&it.job));
        if let Some(Question { id, job, at, others_asked }) = self.question.take_if(|_| is_due) {
            self.jobs.run(&job, |recovery, cx| recovery.recover(id, at, others_asked, cx));
            self.release_due();
        }
    }

    fn request(&mut self, agent: Option<AgentId>, request: Request) {
        let (id, route, since) = (request.id, request.route.clone(), self.jobs.clock.now);
        let is_free = |job: &Job| self.jobs.get(job).is_none_or(|recovery| recovery.open_id().is_none());
        let own = agent.clone().and_then(|agent| Job::of(agent, request.purpose)).filter(is_free);
        let job = own.unwrap_or(Job::SideCall(id));
        if let Some(steps) = agent.map(Job::Steps).filter(|steps| *steps != job) {
            self.jobs.run(&steps, |recovery, cx| recovery.yield_place(Some(&route), cx));
        }
        self.jobs.run(&job, |recovery, cx| recovery.request(request, cx));
        self.release_due();
        if job.agent().is_some() && self.jobs.get(&job).is_some_and(|recovery| recovery.wait().is_some()) {
            self.jobs.shared.notices.push(Notice::Waits { route, since, next_try: since });
        }
    }

    /// The failure of a job's open request, as one that came before any output.
    fn diagnose(&mut self, job: &Job, failure: Failure, exchange: Exchange) -> Option<Failed> {
        let provider = &self.jobs.get(job)?.sent_to()?.provider;
        let diagnosis = self.jobs.shared.config.diagnose(provider, &failure, &exchange, self.jobs.clock.wall());
        self.measure_if(limits_tokens(&diagnosis.allowances));
        let (reasoning, address) = (Reasoning::default(), exchange.address);
        Some(Failed { failure, diagnosis, reasoning, output_began: false, has_usage: false, address })
    }

    fn status(&mut self, id: Id, agent: &AgentId) {
        self.release_due();
        let waits = self.jobs.waits_under(Some(agent));
        let agents: BTreeSet<_> = waits.iter().filter_map(Job::agent).cloned().collect();
        let (now, shown) =
            (self.jobs.clock.wall(), waits.first().and_then(|job| self.progress.view(&mut self.jobs, job)));
        self.jobs.shared.actions.push(Action::Status { id, now, agents: agents.into_iter().collect(), shown });
    }

    fn release_due(&mut self) {
        for (id, outcome) in self.jobs.shared.scheduler.poll(self.jobs.clock.now) {
            self.tell(id, |recovery, cx| recovery.settle(outcome, cx));
        }
    }

    /// Lets the recovery act that has this id open, if any has.
    fn tell(&mut self, id: Id, act: impl FnOnce(&mut Recovery, &mut Context)) {
        if let Some(job) = self.jobs.owner(id) {
            self.jobs.run(&job, act)
        }
    }

    fn drop_job(&mut self, job: &Job) {
        let unanswered = self.jobs.remove(job);
        self.jobs.shared.actions.extend(unanswered.map(|id| Action::GiveUp { id }));
    }

    fn measure_if(&mut self, is_wanted: bool) {
        if is_wanted && !std::mem::replace(&mut self.is_measuring, true) {
            self.jobs.shared.actions.push(Action::MeasureRequests);
        }
    }
}

fn limits_tokens(allowances: &[Allowance]) -> bool {
    allowances.iter().any(|allowance| !matches!(allowance.unit, Unit::Requests | Unit::Concurrency))
}

/// Some adapters report zeros for a provider that reports nothing.
fn gate_usage(usage: TokenUsage) -> Option<Usage> {
    let (input, cached, output) =
        (usage.input_tokens + usage.cache_write_tokens, usage.cache_read_tokens, usage.output_tokens);
    (input.min(cached).min(output) >= 0.0 && input + cached + output > 0.0).then_some(Usage { input, cached, output })
}
