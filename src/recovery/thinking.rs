//! The way out of a rejected thinking block: resend, then leave the reasoning out, then get the open tool round
//! accepted without it.

use crate::config::ThinkingConfig;
use crate::diagnose::{Demand, Diagnosis};
use crate::protocol::Reasoning;
use crate::signals::Class;

/// A gateway may pick another upstream for a resend, and then nothing need be lost.
const PLAIN_RESENDS: u32 = 2;

/// What the provider objects to.
#[derive(Clone, Copy, Debug)]
pub enum ThinkingError {
    /// Reasoning that we replayed.
    Stale { removable: bool },
    /// The lack of a thinking block that we removed.
    NoBlock { can_turn_off: bool },
    /// The lack of a tool call's signature that we removed.
    NoSignature,
}

impl ThinkingError {
    pub fn of(diagnosis: &Diagnosis, reasoning: Reasoning) -> Option<ThinkingError> {
        if diagnosis.class == Some(Class::ThinkingBinding) {
            return Some(ThinkingError::Stale { removable: reasoning.present });
        }
        diagnosis.demand.filter(|_| reasoning.removed).map(|demand| match demand {
            Demand::ThinkingBlock => ThinkingError::NoBlock { can_turn_off: reasoning.can_turn_off },
            Demand::CallSignature => ThinkingError::NoSignature,
        })
    }
}

/// How a request is changed.
#[derive(Clone, Copy, Debug, Default)]
pub struct Orders {
    /// All of its reasoning is left out.
    pub strip: bool,
    pub thinking_off: bool,
    /// A message follows the bare calls. Gemini checks the signatures only of calls since the user's last message.
    pub closes_round: bool,
}

/// How far one step has come along that way.
#[derive(Debug, Default)]
pub struct Thinking {
    pub retries: u32,
    /// The one that objects. Any other gets the request as it is.
    provider: String,
    orders: Orders,
    /// The provider wants the reasoning back, so only a resend can still help.
    removal_refused: bool,
}

impl Thinking {
    pub fn orders(&self, provider: &str) -> Orders {
        if provider == self.provider { self.orders } else { Orders::default() }
    }

    /// What makes a tool round acceptable without its reasoning lasts until the model stops calling tools.
    pub fn for_rest_of_round(self) -> Thinking {
        Thinking { provider: self.provider, orders: Orders { strip: false, ..self.orders }, ..Thinking::default() }
    }

    /// Takes the next step, and tells whether it is a repair. Under a small budget the last retry is one.
    pub fn advance(&mut self, error: ThinkingError, provider: &str, config: &ThinkingConfig) -> bool {
        let mut orders = self.orders(provider);
        match error {
            ThinkingError::Stale { removable } => {
                let resent = self.retries >= PLAIN_RESENDS.min(config.max_retries.saturating_sub(1));
                orders.strip |= removable && resent && config.repair && !self.removal_refused;
            }
            ThinkingError::NoBlock { can_turn_off: true } if !orders.thinking_off => orders.thinking_off = true,
            ThinkingError::NoSignature if !orders.closes_round => orders.closes_round = true,
            _ => (orders, self.removal_refused) = (Orders::default(), true),
        }
        (self.retries, self.provider, self.orders) = (self.retries + 1, provider.to_owned(), orders);
        orders.strip
    }
}
