//! What is known about one account: it takes observations, and says when a request may go. `docs/gate-design.md`
//! explains each constraint.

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
pub use learner::Tuning;
use observation::Scope;
pub use observation::{AgentKey, ModelKey, Observation, Refusal, Seen, Ticket, Usage};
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

/// Where a ticket stands among the account's.
#[derive(Clone, Copy, Debug)]
pub struct Place<'a> {
    /// Older tickets of other models, which it would pass.
    pub passed: &'a [Ticket],
    /// How many go before it on its own model, and on any.
    pub ahead: (usize, usize),
    /// How many are in line.
    pub waiting: usize,
}

/// What holds the requests of one scope.
struct Constraints {
    /// Nothing outranks them.
    limits: Limits,
    /// Strongest first.
    inferred: Vec<Box<dyn Constraint>>,
}

/// The gate of one account. A request goes when both its model and the account are open. It ignores attempts that it
/// does not know.
pub struct Gate {
    /// The account's come last, so that a model's outrank them.
    scopes: Vec<(Scope, Constraints)>,
    flights: BTreeMap<Id, Flight>,
    history: History,
    sizes: Sizes,
    /// The agents last refused inside a stream, for which only a finished response counts as accepted.
    refused_in_stream: BTreeSet<AgentKey>,
}

impl Gate {
    /// A gate that holds nothing until the provider refuses.
    pub fn new(tuning: Tuning) -> Gate {
        let inferred: Vec<Box<dyn Constraint>> =
            vec![Box::new(second_opinion::SecondOpinion::on_all_evidence()), Box::new(learner::Learner::new(tuning))];
        let scopes = [(Scope::Account, Constraints { limits: Limits::default(), inferred })].into();
        let (flights, history, sizes, refused_in_stream) = Default::default();
        Gate { scopes, flights, history, sizes, refused_in_stream }
    }

    /// Takes on a model, if it is new, and sets the user's limits for it and for the account.
    pub fn admit(&mut self, model: ModelKey, own: Limits, shared: Limits) {
        let fresh = || Constraints {
            limits: own,
            inferred: vec![
                Box::<quarantine::Quarantine>::default(),
                Box::<own_fault::OwnFault>::default(),
                Box::<long_wait::LongWaits>::default(),
                Box::<second_opinion::SecondOpinion>::default(),
                Box::<stated_wait::StatedWaits>::default(),
                Box::<outage::Outage>::default(),
                Box::<breaker::Breaker>::default(),
                Box::<counters::Counters>::default(),
            ],
        };
        if self.scopes.iter().all(|&(scope, _)| scope != Scope::Model(model)) {
            self.scopes.insert(0, (Scope::Model(model), fresh()));
        }
        for (scope, constraints) in self.scopes.iter_mut().filter(|(scope, _)| scope.covers(model)) {
            constraints.limits = if *scope == Scope::Account { shared } else { own };
        }
    }

    /// Drops the constraints of a model that has no attempt open.
    pub fn retire(&mut self, model: ModelKey) {
        self.scopes.retain(|&(scope, _)| scope != Scope::Model(model));
        self.history.retire(model);
    }

    /// Books an observation, and passes it on to each constraint.
    pub fn observe(&mut self, Observation { at: now, id, seen }: Observation) {
        let known = self.flights.get(&id).copied();
        match (known, &seen) {
            (None, &Seen::Sent { ticket, p_reject }) => {
                let (serial, size) = (self.history.next_serial(), self.sizes.predict(&ticket));
                let flight = Flight { ticket, serial, sent: now, left: now, size, p_reject, is_accepted: false };
                self.tell(now, &flight, &seen);
                self.history.record(now, &ticket, size, p_reject);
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
                self.history.refuse(flight.ticket.model, flight.serial, refusal.outcome());
                self.land(now, &flight, &seen);
            }
            (Some(flight), Seen::Refused(_) | Seen::Withdrawn) => {
                self.history.refuse(flight.ticket.model, flight.serial, Outcome::Void);
                self.land(now, &flight, &Seen::Withdrawn);
            }
            (Some(flight), &Seen::Ended(usage)) => self.ended(now, &flight, usage),
            _ => {}
        }
    }

    /// What keeps this ticket out of the line, if anything does.
    pub fn block(&self, ticket: &Ticket) -> Option<Block> {
        let of_model = &self.around(ticket.model).next()?.1.inferred;
        of_model.iter().filter_map(|constraint| constraint.block(ticket)).reduce(|one, other| Block {
            until: one.until.max(other.until),
            believed_end: one.believed_end.max(other.believed_end),
            is_blamed: one.is_blamed || other.is_blamed,
        })
    }

    /// Whether the first of its model's requests may go. From `insists_at` on, only the user's limits hold it.
    pub fn permit(&mut self, now: Time, ticket: &Ticket, insists_at: Time, place: Place) -> Permit {
        let mut query = query(now, ticket, place, &self.history, &self.sizes);
        let mut scopes: Vec<_> = self.scopes.iter_mut().filter(|(scope, _)| scope.covers(ticket.model)).collect();
        let each_allows = scopes.iter_mut().map(|(scope, it)| it.limits.decide(&Query { scope: *scope, ..query }));
        let allowed = each_allows.fold(Opening::ANY_TIME, Opening::narrowed);
        query.so_far = allowed.narrowed(Opening::by(insists_at));
        for &mut (scope, Constraints { ref mut inferred, .. }) in scopes {
            for constraint in inferred {
                query.so_far = query.so_far.narrowed(constraint.decide(&Query { scope, ..query }));
            }
        }
        match query.so_far.earliest {
            _ if allowed.earliest > now => Permit::Forbidden(allowed.earliest),
            earliest if earliest > now => Permit::Inadvisable(earliest),
            _ => Permit::Go(query.so_far.p_reject),
        }
    }

    /// When a ticket will probably go, if it joins the line and insists as `span` says.
    pub fn estimate(&self, now: Time, ticket: &Ticket, span: (Time, Time), place: Place) -> Time {
        let mut query = query(now, ticket, place, &self.history, &self.sizes);
        let each_allows = self.around(ticket.model).map(|&(scope, ref it)| it.limits.allows(&Query { scope, ..query }));
        let allowed = each_allows.fold(Opening::from(span.0.max(now)), Opening::narrowed);
        query.so_far = allowed.narrowed(Opening::by(span.1));
        for &(scope, Constraints { ref inferred, .. }) in self.around(ticket.model) {
            for constraint in inferred {
                let opening = constraint.allows(&Query { scope, ..query });
                // Only the first in line is a probe.
                let opening = if place.ahead.0 == 0 { opening } else { Opening::from(opening.earliest) };
                query.so_far = query.so_far.narrowed(opening);
            }
        }
        query.so_far.earliest
    }

    /// Gives the constraints a slice of time, and tells when they want another.
    pub fn work(&mut self, now: Time) -> Option<Time> {
        let all = self.scopes.iter_mut().flat_map(|(_, it)| &mut it.inferred);
        all.filter_map(|constraint| constraint.work(now, &self.history)).min()
    }

    /// What the gate goes by, for one model.
    pub fn describe(&self, now: Time, model: ModelKey) -> Vec<Learned> {
        let mut all = Vec::new();
        for &(scope, Constraints { ref limits, ref inferred }) in self.around(model) {
            all.extend(limits.describe(now, model));
            all.extend((scope == Scope::Account && *limits != Limits::default()).then_some(Learned::Shared));
            all.extend(inferred.iter().flat_map(|constraint| constraint.describe(now, model)));
        }
        all
    }

    /// Drops what is known of an agent.
    pub fn forget(&mut self, agent: AgentKey) {
        self.sizes.forget(agent);
        self.refused_in_stream.remove(&agent);
        self.scopes.iter_mut().flat_map(|(_, it)| &mut it.inferred).for_each(|constraint| constraint.forget(agent));
    }

    /// Rejections from before the machine slept would make the next one look like a long outage.
    pub fn wake(&mut self, model: ModelKey) {
        self.history.excuse(model, None, Time::PAST);
        self.history.revision += 1;
    }

    /// Whether any attempt on the model is open.
    pub fn is_busy(&self, model: ModelKey) -> bool {
        self.history.of(Scope::Model(model)).open() > 0
    }

    /// Whether the model is answering any attempt but this one.
    pub fn is_answering_besides(&self, model: ModelKey, id: Id) -> bool {
        self.flights.values().any(|it| it.is_accepted && it.ticket.model == model && it.ticket.id != id)
    }

    /// Whether the latest attempt on the model was turned away.
    pub fn has_just_refused(&self, model: ModelKey) -> bool {
        self.history.of(Scope::Model(model)).attempts().next_back().is_some_and(|attempt| !attempt.outcome.takes_room())
    }

    /// Since when every attempt on the model has been refused.
    pub fn refusing_since(&self, model: ModelKey) -> Option<Time> {
        self.history.notes(model).run_since
    }

    /// The model's constraints, and then the account's.
    fn around(&self, model: ModelKey) -> impl Iterator<Item = &(Scope, Constraints)> {
        self.scopes.iter().filter(move |(scope, _)| scope.covers(model))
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
        self.history.finish(now, ticket.model, serial);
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
        for (_, Constraints { inferred, .. }) in self.scopes.iter_mut().filter(|(it, _)| it.covers(flight.ticket.model))
        {
            inferred.iter_mut().for_each(|constraint| constraint.observe(now, flight, seen, &mut self.history));
        }
    }
}

fn query<'a>(now: Time, ticket: &'a Ticket, place: Place, history: &'a History, sizes: &Sizes) -> Query<'a> {
    let size = sizes.predict(ticket);
    // It leaves room in the account for those that it passes, or small requests could starve a large one.
    let passed = place.passed.iter().map(|other| sizes.predict(other));
    let largest = passed.fold(size, |one, other| if other.total() > one.total() { other } else { one });
    let (of_model, of_account) =
        (Demand::new(ticket, size, place.ahead.0 + 1), Demand::new(ticket, largest, place.ahead.1 + 1));
    let (scope, waiting, so_far) = (Scope::Account, place.waiting, Opening::ANY_TIME);
    Query { now, ticket, scope, of_model, of_account, waiting, history, so_far }
}
