//! Which messages go to which provider without their reasoning.

use std::collections::{BTreeMap, BTreeSet};

use super::chain::Remedy;
use crate::protocol::{LogEntry, MessageId};

/// A repair holds once it has had a complete answer. Later thinking blocks are bound to that bare history, so it has
/// to outlive a restart. Another provider may well need the reasoning.
#[derive(Debug, Default)]
pub struct KeptOut(BTreeMap<String, BTreeSet<MessageId>>);

impl KeptOut {
    /// Adds the repairs that a session's log shows.
    pub fn recall(&mut self, log: Vec<LogEntry>) {
        let (mut answers, mut on_trial) = (Vec::new(), None);
        let mut repaired = BTreeMap::new();
        for entry in log {
            match entry {
                LogEntry::StepStart => on_trial = None,
                LogEntry::Retry { policy_key, provider } => match Remedy::of(&policy_key) {
                    Some(Remedy::Repair) => on_trial = Some(provider),
                    Some(Remedy::Resend) => on_trial = None,
                    Some(Remedy::Wait) | None => {}
                },
                LogEntry::Answer { id, provider, interrupted } => {
                    if !interrupted && on_trial.as_ref() == Some(&provider) {
                        repaired.insert(provider, answers.len());
                    }
                    answers.push(id);
                }
            }
        }
        repaired.into_iter().for_each(|(provider, count)| self.add(&provider, answers[..count].to_vec()));
    }

    pub(super) fn add(&mut self, provider: &str, messages: Vec<MessageId>) {
        self.0.entry(provider.to_owned()).or_default().extend(messages);
    }

    pub(super) fn of(&self, provider: &str) -> Vec<MessageId> {
        self.0.get(provider).into_iter().flatten().cloned().collect()
    }
}
