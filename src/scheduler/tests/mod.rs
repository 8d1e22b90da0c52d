//! The promises of the scheduler and its gates, on a virtual clock. How well they pace is checked in the simulator.

mod accounts;
mod limits;
mod queueing;
mod robustness;
mod waits;

use super::*;
use crate::gate::{Learned, Limits, Refusal, Usage};
use crate::signals::{Allowance, Class, Unit};
use crate::time::{DAY, HOUR, MINUTE, Millis, SECOND};

const START: Time = Time(1_800_000_000_000);

/// A scheduler with one route, and its clock.
struct Rig {
    scheduler: Scheduler,
    route: Route,
    now: Time,
    last_id: u64,
    released: Vec<Id>,
}

impl Rig {
    fn new(limits: Limits) -> Rig {
        let (mut scheduler, route) = (Scheduler::default(), Route { provider: "p".into(), model: "m".into() });
        scheduler.set_limits(by_name("p", limits));
        Rig { scheduler, route, now: START, last_id: 0, released: Vec::new() }
    }

    fn unlimited() -> Rig {
        Rig::new(Limits::default())
    }

    fn elapsed(&self) -> Millis {
        self.now - START
    }

    fn enqueue(&mut self, ticket: Ticket, terms: Terms) -> Id {
        self.last_id += 1;
        self.scheduler.enqueue(
            self.now,
            &self.route,
            Ticket { id: Id(self.last_id), model: ModelKey::of(&self.route), queued: self.now, ..ticket },
            terms,
        );
        Id(self.last_id)
    }

    fn ticket(&self, agent: u64) -> Ticket {
        Ticket { model: ModelKey::of(&self.route), agent: Some(AgentKey(agent)), since: self.now, ..Ticket::default() }
    }

    fn retry(&self, agent: u64) -> Ticket {
        Ticket { misses: 1, ..self.ticket(agent) }
    }

    fn ask(&mut self, agent: u64) -> Id {
        self.enqueue(self.ticket(agent), Terms::default())
    }

    fn see(&mut self, id: Id, seen: Seen) {
        self.scheduler.observe(self.now, &self.route, id, seen);
    }

    /// The tickets that are sent now.
    fn poll(&mut self) -> Vec<Id> {
        let settled = self.scheduler.poll(self.now).into_iter();
        settled.map(|(id, outcome)| if outcome == Outcome::Sent { id } else { panic!("{id:?} expired") }).collect()
    }

    /// Moves the clock on to the next release.
    fn next(&mut self) -> Id {
        while self.released.is_empty() {
            self.released = self.poll();
            if self.released.is_empty() {
                self.now = self.scheduler.wake_at().expect("something is queued");
            }
        }
        self.released.remove(0)
    }

    /// Queues a ticket and waits for it. Returns its id and how long it was held.
    fn send(&mut self, ticket: Ticket) -> (Id, Millis) {
        let (id, asked) = (self.enqueue(ticket, Terms::default()), self.now);
        assert_eq!(self.next(), id);
        (id, self.now - asked)
    }

    fn answer(&mut self, id: Id, allowances: &[Allowance]) {
        self.see(id, Seen::Accepted(allowances.to_vec()));
        self.see(id, Seen::Ended(None));
    }

    /// Sends a request that is answered at once with `allowances`. Returns how long it was held.
    fn serve(&mut self, allowances: &[Allowance]) -> Millis {
        let (id, held) = self.send(self.ticket(1));
        self.answer(id, allowances);
        held
    }

    fn reject(&mut self, id: Id, class: Class, stated_wait: Option<Millis>) {
        self.see(id, Seen::Refused(Refusal { class, symptom: None, stated_wait, allowances: Vec::new() }));
    }

    /// Has a new step of the agent's turned away.
    fn refuse(&mut self, agent: u64, class: Class, stated_wait: Option<Millis>) {
        let (id, _) = self.send(self.ticket(agent));
        self.reject(id, class, stated_wait);
    }

    /// Has one step turned away by `refuse` until `span` has passed. Returns the gaps between its attempts.
    fn gaps(&mut self, span: Millis, refuse: impl Fn(&mut Rig, Id)) -> Vec<Millis> {
        let (ticket, mut gaps) = (self.ticket(1), Vec::new());
        while self.now - ticket.since < span && gaps.len() < 1000 {
            let (id, held) = self.send(Ticket { misses: gaps.len() as u32, ..ticket });
            refuse(self, id);
            gaps.push(held);
        }
        gaps.split_off(1)
    }

    fn learned(&self) -> Vec<Learned> {
        self.scheduler.gate(&self.route).map_or(Vec::new(), |gate| gate.describe(self.now, ModelKey::of(&self.route)))
    }
}

fn by_name(name: &str, limits: Limits) -> LimitsByName {
    LimitsByName { figures: [(name.into(), limits)].into(), ..LimitsByName::default() }
}

fn requests_left(remaining: f64, resets_in: Millis) -> Allowance {
    let (remaining, resets_in) = (Some(remaining), Some(resets_in));
    Allowance { unit: Unit::Requests, limit: Some(10.0), window: None, remaining, resets_in }
}

fn insisting() -> Terms {
    Terms { insists_at: Time::PAST, is_urgent: true, ..Terms::default() }
}
