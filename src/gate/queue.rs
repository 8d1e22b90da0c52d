//! The tickets that wait, and whose turn it is.

use std::collections::{BTreeMap, BTreeSet};

use super::api::{Ticket, TicketId};
use crate::time::Time;

/// A ticket that has missed this often lets one with fewer misses follow a rejection, in case the fault is its own.
const MISSES_BEFORE_YIELDING: u32 = 2;

/// A place in line: agents before background work, then the oldest step first.
type Place = (bool, Time, TicketId);

fn place(ticket: &Ticket) -> Place {
    (ticket.background, ticket.since, ticket.id)
}

/// First come, first served, except that a ticket stands aside until its `not_before`.
#[derive(Debug, Default)]
pub struct Queue {
    tickets: BTreeMap<TicketId, Ticket>,
    line: BTreeSet<Place>,
    aside: BTreeSet<(Time, TicketId)>,
}

impl Queue {
    pub fn is_empty(&self) -> bool {
        self.tickets.is_empty()
    }

    /// How many tickets could go now.
    pub fn ready(&self) -> usize {
        self.line.len()
    }

    pub fn get(&self, id: TicketId) -> Option<Ticket> {
        self.tickets.get(&id).copied()
    }

    pub fn push(&mut self, now: Time, ticket: Ticket) {
        self.remove(ticket.id);
        self.tickets.insert(ticket.id, ticket);
        self.aside.insert((ticket.not_before, ticket.id));
        self.advance(now);
    }

    pub fn remove(&mut self, id: TicketId) -> Option<Ticket> {
        let ticket = self.tickets.remove(&id)?;
        self.line.remove(&place(&ticket));
        self.aside.remove(&(ticket.not_before, id));
        Some(ticket)
    }

    /// Moves the tickets whose time has come into the line.
    pub fn advance(&mut self, now: Time) {
        while let Some(&(from, id)) = self.aside.first()
            && from <= now
        {
            self.aside.pop_first();
            self.line.extend(self.tickets.get(&id).map(place));
        }
    }

    /// When the next ticket joins the line.
    pub fn next_arrival(&self) -> Option<Time> {
        self.aside.first().map(|&(from, _)| from)
    }

    /// The ticket to go next. If those that keep failing took turns, they could starve all the rest.
    pub fn head(&self, after_rejection: bool) -> Option<Ticket> {
        let mut line = self.line.iter().filter_map(|&(_, _, id)| self.get(id)).peekable();
        let first = *line.peek()?;
        if !after_rejection || first.misses < MISSES_BEFORE_YIELDING {
            return Some(first);
        }
        line.min_by_key(|ticket| (ticket.background, ticket.misses))
    }

    /// How many tickets in the line come before this one.
    pub fn ahead_of(&self, ticket: &Ticket) -> usize {
        self.line.range(..place(ticket)).count()
    }
}
