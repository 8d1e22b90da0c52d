//! What is known about one route: it takes observations, and says when a request may go. `docs/gate.md` explains each
//! constraint.

mod breaker;
mod configured;
mod constraint;
mod counters;
mod demand;
mod history;
mod learned;
mod learner;
mod long_wait;
mod observation;
mod outage;
mod own_fault;
mod quarantine;
mod second_opinion;
mod sizes;
mod stated_wait;

use std::collections::{BTreeMap, BTreeSet};

pub use configured::Limits;
pub use constraint::Block;
use constraint::{Constraint, Flight, Opening, Query};
use demand::Demand;
use history::{History, Outcome};
pub use learned::Learned;
pub use observation::{AgentKey, Observation, Refusal, Seen, Ticket, Usage};
use sizes::Sizes;

use crate::protocol::Id;
use crate::signals::Symptom;
use crate::time::{Millis, Time};

/// After this long with no refusal, the earlier ones are no longer held against a route.
pub const LINGER: Millis = Millis::minutes(10);

/// The gate's answer for the first request in line.
#[derive(Clone, Copy, Debug)]
pub enum Permit {
    /// It may go now, with this chance that a limit stands in its way.
    Go(Option<f64>),
    /// The user's limits hold it: ask again then, or after an observation.
    Forbidden(Time),
    /// The same, for a hold on the evidence.
    Inadvisable(Time),
}

/// The gate of one route. It ignores attempts that it does not know.
pub struct Gate {
    /// Nothing outranks them.
    pub limits: Limits,
    /// Strongest first.
    inferred: Vec<Box<dyn Constraint>>,
    flights: BTreeMap<Id, Flight>,
    history: History,
    sizes: Sizes,
    /// The agents last refused inside a stream, for which only a finished response counts as accepted.
    refused_in_stream: BTreeSet<AgentKey>,
}

impl Gate {
    /// A gate that holds nothing beyond `limits` until the provider refuses.
    pub fn new(limits: Limits) -> Gate {
        let inferred: Vec<Box<dyn Constraint>> = vec![
            Box::<quarantine::Quarantine>::default(),
            Box::<own_fault::OwnFault>::default(),
            Box::<long_wait::LongWaits>::default(),
            Box::<second_opinion::SecondOpinion>::default(),
            Box::<stated_wait::StatedWaits>::default(),
            Box::<outage::Outage>::default(),
            Box::<breaker::Breaker>::default(),
            Box::<counters::Counters>::default(),
            Box::<learner::Learning>::default(),
        ];
        let (flights, history, sizes, refused_in_stream) = Default::default();
        Gate { limits, inferred, flights, history, sizes, refused_in_stream }
    }

    /// Books an observation, and passes it on to each constraint.
    pub fn observe(&mut self, Observation { at: now, id, seen }: Observation) {
        let known = self.flights.get(&id).copied();
        match (known, &seen) {
            (None, &Seen::Sent { ticket, p_reject }) => {
                let (serial, size) = (self.history.next_serial(), self.sizes.predict(&ticket));
                let flight = Flight { ticket, serial, sent: now, left: now, size, p_reject, is_accepted: false };
                self.tell(now, &flight, &seen);
                self.history.record(now, ticket.agent.unwrap_or_default(), size, p_reject);
                self.flights.insert(id, flight);
            }
            (Some(flight @ Flight { is_accepted: false, .. }), Seen::Departed) => {
                self.flights.insert(id, Flight { left: now, ..flight });
                self.history.depart(now, flight.serial);
                self.tell(now, &flight, &seen);
            }
            (Some(flight @ Flight { is_accepted: false, .. }), Seen::Accepted(_)) => {
                self.flights.insert(id, Flight { is_accepted: true, ..flight });
                if flight.ticket.agent.is_none_or(|agent| !self.refused_in_stream.contains(&agent)) {
                    self.accepted(now, &flight, &seen);
                }
            }
            (Some(flight), Seen::Refused(refusal)) if flight.ticket.agent.is_some() => {
                let is_in_stream = flight.is_accepted && refusal.symptom.is_none_or(Symptom::has_reached_server);
                self.refused_in_stream.extend(flight.ticket.agent.filter(|_| is_in_stream));
                let rejected = Outcome::Rejected { closed_for: Millis::ZERO, reported: false };
                self.history.refuse(flight.serial, if refusal.may_be_limit() { rejected } else { Outcome::Void });
                self.land(now, &flight, &seen);
            }
            (Some(flight), Seen::Refused(_) | Seen::Withdrawn) => {
                self.history.refuse(flight.serial, Outcome::Void);
                self.land(now, &flight, &Seen::Withdrawn);
            }
            (Some(flight), &Seen::Ended(usage)) => self.ended(now, &flight, usage),
            _ => {}
        }
    }

    /// What keeps this ticket out of the line, if anything does.
    pub fn block(&self, ticket: &Ticket) -> Option<Block> {
        self.inferred.iter().filter_map(|constraint| constraint.block(ticket)).reduce(|one, other| Block {
            until: one.until.max(other.until),
            believed_end: one.believed_end.max(other.believed_end),
            is_blamed: one.is_blamed || other.is_blamed,
        })
    }

    /// Whether the first of `waiting` requests may go. From `insists_at` on, only the user's limits hold it.
    pub fn permit(&mut self, now: Time, ticket: &Ticket, insists_at: Time, waiting: usize) -> Permit {
        let demand = Demand::new(ticket, self.sizes.predict(ticket), 1);
        let mut query = Query { now, ticket, demand, waiting, history: &self.history, so_far: Opening::ANY_TIME };
        let allowed = self.limits.decide(&query);
        query.so_far = allowed.narrowed(Opening::by(insists_at));
        for constraint in &mut self.inferred {
            query.so_far = query.so_far.narrowed(constraint.decide(&query));
        }
        match query.so_far.earliest {
            _ if allowed.earliest > now => Permit::Forbidden(allowed.earliest),
            earliest if earliest > now => Permit::Inadvisable(earliest),
            _ => Permit::Go(query.so_far.p_reject),
        }
    }

    /// When a ticket will probably go, if it joins the line behind `ahead` of `waiting` and insists, as `span` says.
    pub fn estimate(&self, now: Time, ticket: &Ticket, span: (Time, Time), ahead: usize, waiting: usize) -> Time {
        let demand = Demand::new(ticket, self.sizes.predict(ticket), ahead + 1);
        let so_far = Opening::from(span.0.max(now));
        let mut query = Query { now, ticket, demand, waiting, history: &self.history, so_far };
        query.so_far = so_far.narrowed(self.limits.allows(&query)).narrowed(Opening::by(span.1));
        for constraint in &self.inferred {
            let opening = constraint.allows(&query);
            // Only the first in line is a probe.
            query.so_far = query.so_far.narrowed(if ahead == 0 { opening } else { Opening::from(opening.earliest) });
        }
        query.so_far.earliest
    }

    /// Gives the constraints a slice of time, and tells when they want another.
    pub fn work(&mut self, now: Time) -> Option<Time> {
        self.inferred.iter_mut().filter_map(|constraint| constraint.work(now, &self.history)).min()
    }

    /// What the gate goes by.
    pub fn describe(&self, now: Time) -> Vec<Learned> {
        let inferred = self.inferred.iter().flat_map(|constraint| constraint.describe(now));
        self.limits.describe(now).into_iter().chain(inferred).collect()
    }

    /// Drops what is known of an agent.
    pub fn forget(&mut self, agent: AgentKey) {
        self.sizes.forget(agent);
        self.refused_in_stream.remove(&agent);
        self.inferred.iter_mut().for_each(|constraint| constraint.forget(agent));
    }

    /// Rejections from before the machine slept would make the next one look like a long outage.
    pub fn wake(&mut self) {
        self.history.excuse(None, Time::PAST);
        self.history.notes.revision += 1;
    }

    /// Whether any attempt is open.
    pub fn is_busy(&self) -> bool {
        !self.flights.is_empty()
    }

    /// Whether the provider is answering any attempt but this one.
    pub fn is_answering_besides(&self, id: Id) -> bool {
        self.flights.values().any(|flight| flight.is_accepted && flight.ticket.id != id)
    }

    /// Whether the latest attempt was turned away.
    pub fn has_just_refused(&self) -> bool {
        self.history.ends_in_rejection()
    }

    /// Since when every attempt has been refused.
    pub fn refusing_since(&self) -> Option<Time> {
        self.history.notes.run_since
    }

    fn accepted(&mut self, now: Time, flight: &Flight, seen: &Seen) {
        self.history.accept(flight.serial);
        self.tell(now, flight, seen);
    }

    fn ended(&mut self, now: Time, flight: &Flight, usage: Option<Usage>) {
        let Flight { ticket, serial, sent, is_accepted, .. } = *flight;
        if is_accepted && ticket.agent.is_some_and(|agent| self.refused_in_stream.remove(&agent)) {
            self.accepted(now, flight, &Seen::Accepted(Vec::new()));
        }
        self.history.finish(now, serial);
        let usage = usage.map(Usage::sane).filter(|usage| usage.total() > 0.0);
        if let Some((agent, usage)) = ticket.agent.zip(usage) {
            if !self.sizes.is_informed() {
                self.history.fill_in_sizes(usage);
            }
            self.sizes.learn(agent, ticket.size_hint, usage);
            self.history.resize(agent, if ticket.misses > 0 { ticket.since.min(sent) } else { sent }, serial, usage);
        }
        self.land(now, flight, &Seen::Ended(usage));
    }

    fn land(&mut self, now: Time, flight: &Flight, seen: &Seen) {
        self.flights.remove(&flight.ticket.id);
        self.tell(now, flight, seen);
    }

    fn tell(&mut self, now: Time, flight: &Flight, seen: &Seen) {
        self.inferred.iter_mut().for_each(|constraint| constraint.observe(now, flight, seen, &mut self.history));
    }
}
