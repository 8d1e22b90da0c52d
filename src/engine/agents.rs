//! The live agents: how they descend from each other, what language they are spoken to in, and which have been stopped.

use std::collections::BTreeMap;

use crate::gate::AgentKey;
use crate::protocol::{AgentId, AgentRef};
use crate::recovery::Profile;
use crate::text::Language;

#[derive(Debug, Default)]
struct Agent {
    ancestors: Vec<AgentId>,
    language: Option<Language>,
    profile: Profile,
}

#[derive(Debug, Default)]
pub struct Agents {
    live: BTreeMap<AgentId, Agent>,
    keys_made: u64,
    /// The language that any user last wrote in, for agents that have heard from none.
    language: Option<Language>,
    /// Each subagent that a Stop has covered, with the conversation that was stopped.
    stopped: BTreeMap<AgentId, AgentId>,
}

impl Agents {
    pub fn count(&self) -> usize {
        self.live.len() + self.stopped.len()
    }

    pub fn enrol(&mut self, AgentRef { id, ancestors, cannot_follow_up }: AgentRef) -> AgentId {
        let agent = self.entry(&id);
        (agent.profile.is_subagent, agent.profile.can_follow_up) = (!ancestors.is_empty(), !cannot_follow_up);
        agent.ancestors = ancestors;
        id
    }

    pub fn profile(&mut self, id: &AgentId) -> &mut Profile {
        &mut self.entry(id).profile
    }

    pub fn remove(&mut self, id: &AgentId) -> Option<AgentKey> {
        self.stopped.retain(|_, conversation| conversation != id);
        self.live.remove(id)?.profile.key
    }

    /// Whether an agent is `root` or descends from it.
    pub fn is_under(&self, id: &AgentId, root: &AgentId) -> bool {
        id == root || self.live.get(id).is_some_and(|agent| agent.ancestors.contains(root))
    }

    /// Takes a sample of what was written to an agent.
    pub fn hear(&mut self, id: &AgentId, text: &str) {
        let Some(language) = Language::of(text) else { return };
        match self.live.get_mut(id) {
            Some(agent) if !agent.ancestors.is_empty() => agent.language = Some(language),
            Some(agent) => (agent.language, self.language) = (Some(language), Some(language)),
            None => self.language = Some(language),
        }
    }

    pub fn language(&self, id: Option<&AgentId>) -> Language {
        id.and_then(|id| self.live.get(id)?.language).or(self.language).unwrap_or(Language::English)
    }

    /// Whom a Stop covers: the conversation and every subagent under it, whether it waits or works.
    pub fn stop(&mut self, conversation: &AgentId, live: Vec<AgentRef>) -> Vec<AgentId> {
        let subagents = live.into_iter().filter(|agent| agent.ancestors.contains(conversation));
        let subagents: Vec<_> = subagents.map(|agent| agent.id).collect();
        self.stopped.extend(subagents.iter().map(|id| (id.clone(), conversation.clone())));
        [conversation.clone()].into_iter().chain(subagents).collect()
    }

    /// Whether a Stop has covered the subagent, in which case the news of its end must not restart the work.
    pub fn is_stopped(&self, subagent: &AgentId) -> bool {
        self.stopped.contains_key(subagent)
    }

    /// Work goes on in a conversation or a subagent, so an earlier Stop no longer holds there.
    pub fn resume(&mut self, id: &AgentId) {
        self.stopped.retain(|subagent, conversation| subagent != id && conversation != id);
    }

    fn entry(&mut self, id: &AgentId) -> &mut Agent {
        self.live.entry(id.clone()).or_insert_with(|| {
            self.keys_made += 1;
            Agent { profile: Profile { key: Some(AgentKey(self.keys_made)), ..Profile::default() }, ..Agent::default() }
        })
    }
}
