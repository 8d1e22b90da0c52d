//! The user's say in diagnosis.

use super::Response;
use super::codes;
use crate::pattern::Pattern;
use crate::signals::Class;

/// A user's own verdict on a wording.
#[derive(Clone, Debug)]
pub struct Rule {
    /// Searched for in the message and the body.
    pub pattern: Pattern,
    /// The verdict.
    pub class: Class,
    /// The only route that the rule applies to.
    pub provider: Option<String>,
}

/// The config keys that take part in diagnosis.
#[derive(Clone, Debug)]
pub struct Matching {
    /// Tried first, in order.
    pub rules: Vec<Rule>,
    /// Codes or class names that are never recovered, in any letter case.
    pub exclude_codes: Vec<String>,
    /// Codes that mean a throttle, in any letter case.
    pub rate_limit_codes: Vec<String>,
    /// Statuses that mean a throttle.
    pub rate_limit_statuses: Vec<u16>,
    /// A message that means a throttle.
    pub message_pattern: Option<Pattern>,
}

impl Default for Matching {
    fn default() -> Matching {
        let excluded = [codes::QUOTA, codes::ACCOUNT_QUOTA, codes::AUTH, codes::INVALID_CREDENTIAL, codes::OVERFLOW];
        Matching {
            rules: Vec::new(),
            exclude_codes: excluded.map(String::from).into(),
            rate_limit_codes: vec![codes::RATE_LIMIT.into()],
            rate_limit_statuses: vec![429],
            message_pattern: Some(Pattern::built_in(r"^\s*429\b")),
        }
    }
}

impl Matching {
    /// The first rule for this route that matches the message or the decoded `text`, with its index.
    pub(super) fn rule_for(&self, response: &Response, text: &str) -> Option<(usize, &Rule)> {
        self.rules.iter().enumerate().find(|(_, rule)| {
            rule.provider.as_ref().is_none_or(|provider| provider == response.provider)
                && (rule.pattern.is_match(response.message) || rule.pattern.is_match(text))
        })
    }

    /// Whether `excludeCodes` names the code or the class.
    pub(super) fn excludes(&self, code: &str, class: Option<Class>) -> bool {
        lists(&self.exclude_codes, code) || class.is_some_and(|class| lists(&self.exclude_codes, class.name()))
    }

    /// Whether `excludeCodes` leaves all outages to the host.
    pub fn excludes_outages(&self) -> bool {
        lists(&self.exclude_codes, Class::Outage.name())
    }

    /// Whether `rateLimitCodes` names the code.
    pub(super) fn is_throttle_code(&self, code: &str) -> bool {
        lists(&self.rate_limit_codes, code)
    }

    /// The key, if any, that calls a failure a throttle when diagnosis has no opinion.
    pub(super) fn fallback_key(&self, status: Option<u16>, message: &str) -> Option<&'static str> {
        if status.is_some_and(|status| self.rate_limit_statuses.contains(&status)) {
            return Some("rateLimitStatuses");
        }
        self.message_pattern.as_ref()?.is_match(message).then_some("messagePattern")
    }
}

fn lists(names: &[String], name: &str) -> bool {
    names.iter().any(|listed| listed.eq_ignore_ascii_case(name))
}
