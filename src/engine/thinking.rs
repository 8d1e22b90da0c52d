//! The way out of a rejected thinking block: resend, then leave the reasoning out, then get the open tool round
//! accepted without it.

use super::setback::Verdict;
use crate::config::ThinkingConfig;
use crate::diagnose::{Demand, Diagnosis};
use crate::protocol::Reasoning;
use crate::signals::Class;
use crate::text::Stop;

/// A gateway may pick another upstream for a resend, and then nothing need be lost.
const PLAIN_RESENDS: u32 = 2;

/// What the provider objects to.
#[derive(Clone, Copy, Debug)]
pub(super) enum Complaint {
    /// Reasoning that we replayed.
    Stale { removable: bool },
    /// The lack of a thinking block that we removed.
    NoBlock { can_turn_off: bool },
    /// The lack of a tool call's signature that we removed.
    NoSignature,
}

impl Complaint {
    pub fn of(diagnosis: &Diagnosis, reasoning: Reasoning) -> Option<Complaint> {
        if diagnosis.class == Some(Class::ThinkingBinding) {
            return Some(Complaint::Stale { removable: reasoning.present });
        }
        diagnosis.demand.filter(|_| reasoning.removed).map(|demand| match demand {
            Demand::ThinkingBlock => Complaint::NoBlock { can_turn_off: reasoning.can_turn_off },
            Demand::CallSignature => Complaint::NoSignature,
        })
    }
}

/// What makes a tool round acceptable without its reasoning. It lasts until the model stops calling tools.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Round {
    /// Thinking is off.
    pub off: bool,
    /// A message follows the bare calls. Gemini checks the signatures only of calls since the user's last message.
    pub closed: bool,
}

/// How far one step has come along that way.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Thinking {
    pub retries: u32,
    pub strip: bool,
    pub round: Round,
    /// The provider wants the reasoning back, so only a resend can still help.
    removal_refused: bool,
}

impl Thinking {
    pub fn verdict(self, config: &ThinkingConfig) -> Verdict {
        match config.max_retries {
            0 => Verdict::LeaveToHost,
            budget if self.retries >= budget => Verdict::GiveUp(Stop::Thinking(budget)),
            _ => Verdict::Retry,
        }
    }

    /// Takes the next step. Under a small budget the last retry is the repair.
    pub fn advance(&mut self, complaint: Complaint, config: &ThinkingConfig) {
        match complaint {
            Complaint::Stale { removable } => {
                let resent = self.retries >= PLAIN_RESENDS.min(config.max_retries.saturating_sub(1));
                self.strip |= removable && resent && config.repair && !self.removal_refused;
            }
            Complaint::NoBlock { can_turn_off: true } if !self.round.off => self.round.off = true,
            Complaint::NoSignature if !self.round.closed => self.round.closed = true,
            _ => (self.strip, self.round, self.removal_refused) = (false, Round::default(), true),
        }
        self.retries += 1;
    }
}
