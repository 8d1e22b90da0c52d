//! The gate's promises, checked on a virtual clock. How well it paces is checked in the testbed's simulator.

mod closures;
mod limits;
mod queueing;
mod robustness;

use super::*;
use crate::signals::Unit;
use crate::time::{DAY, HOUR, MINUTE};

const START: Time = Time(1_800_000_000_000);

/// A gate and its clock.
struct Rig {
    gate: Gate,
    now: Time,
    last_id: TicketId,
    /// The end of the latest stated wait, which the engine keeps for the request that was told.
    told_until: Time,
    released: Vec<TicketId>,
}

impl Rig {
    fn new(limits: Limits) -> Rig {
        Rig { gate: Gate::new(limits), now: START, last_id: 0, told_until: START, released: Vec::new() }
    }

    fn unlimited() -> Rig {
        Rig::new(Limits::default())
    }

    fn elapsed(&self) -> Millis {
        self.now - START
    }

    fn enqueue(&mut self, ticket: Ticket) -> TicketId {
        self.last_id += 1;
        self.gate.enqueue(self.now, Ticket { id: self.last_id, ..ticket });
        self.last_id
    }

    fn ticket(&self, agent: u64) -> Ticket {
        Ticket { agent: AgentKey(agent), since: self.now, ..Ticket::default() }
    }

    fn ask(&mut self, agent: u64) -> TicketId {
        self.enqueue(self.ticket(agent))
    }

    /// Moves the clock on to the next release.
    fn next(&mut self) -> TicketId {
        while self.released.is_empty() {
            let poll = self.gate.poll(self.now);
            self.released = poll.released;
            if self.released.is_empty() {
                self.now = poll.wake_at.expect("something is queued");
            }
        }
        self.released.remove(0)
    }

    /// Queues a ticket and waits for it. Returns its id and how long it was held.
    fn send(&mut self, ticket: Ticket) -> (TicketId, Millis) {
        let (id, asked) = (self.enqueue(ticket), self.now);
        assert_eq!(self.next(), id);
        (id, self.now - asked)
    }

    /// Sends a request that is answered at once with `allowances`. Returns how long it was held.
    fn serve(&mut self, allowances: &[Allowance]) -> Millis {
        let (id, held) = self.send(self.ticket(1));
        self.gate.accepted(self.now, id, allowances);
        self.gate.finished(self.now, id, None);
        held
    }

    fn reject(&mut self, id: TicketId, class: Class, stated_wait: Option<Millis>) {
        self.told_until = self.now + stated_wait.unwrap_or(Millis::ZERO);
        self.gate.rejected(self.now, id, &Refusal { class, stated_wait, allowances: Vec::new() });
    }

    /// Has one step turned away by `refuse` until `span` has passed. Returns the gaps between its attempts.
    fn gaps(&mut self, span: Millis, refuse: impl Fn(&mut Rig, TicketId)) -> Vec<Millis> {
        let (ticket, mut gaps) = (self.ticket(1), Vec::new());
        while self.now - ticket.since < span && gaps.len() < 1000 {
            let (id, held) = self.send(Ticket { misses: gaps.len() as u32, not_before: self.told_until, ..ticket });
            refuse(self, id);
            gaps.push(held);
        }
        gaps.split_off(1)
    }
}

fn requests_left(remaining: f64, resets_in: Millis) -> Allowance {
    let (remaining, resets_in) = (Some(remaining), Some(resets_in));
    Allowance { unit: Unit::Requests, limit: Some(10.0), window: None, remaining, resets_in }
}
