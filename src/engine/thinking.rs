//! The way out of a rejected thinking block: resend, then leave the reasoning out, then turn thinking off.

use super::setback::Verdict;
use crate::config::ThinkingConfig;
use crate::diagnose::Diagnosis;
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
    /// The lack of reasoning that we removed.
    Missing { can_turn_off: bool },
}

impl Complaint {
    pub fn of(diagnosis: &Diagnosis, reasoning: Reasoning) -> Option<Complaint> {
        if diagnosis.class == Some(Class::ThinkingBinding) {
            return Some(Complaint::Stale { removable: reasoning.present });
        }
        let ours = diagnosis.demands_thinking && reasoning.removed;
        ours.then_some(Complaint::Missing { can_turn_off: reasoning.can_turn_off })
    }
}

/// How far one step has come along that way.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Thinking {
    pub retries: u32,
    pub strip: bool,
    /// Lasts until the tool round closes.
    pub off: bool,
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
            Complaint::Missing { can_turn_off: true } if !self.off => self.off = true,
            Complaint::Missing { .. } => (self.strip, self.off, self.removal_refused) = (false, false, true),
        }
        self.retries += 1;
    }
}
