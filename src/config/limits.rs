//! The user's `limits`, and which of them apply to a route.

use std::collections::{BTreeMap, BTreeSet};

use super::read::{Field, Read};
use crate::gate::Limits;
use crate::protocol::Route;

/// Names are in lower case.
#[derive(Clone, Debug, Default)]
pub struct LimitsByName {
    /// By `provider` or `provider/model`.
    pub figures: BTreeMap<String, Limits>,
    /// The providers whose figures are for all their models together.
    pub shared: BTreeSet<String>,
}

impl LimitsByName {
    /// A model's own figures override its provider's, unless those are shared.
    pub fn of_model(&self, route: &Route) -> Limits {
        let (own, general) = (self.named(&route.to_string(), false), self.named(&route.provider, false));
        Limits {
            rpm: own.rpm.or(general.rpm),
            tpm: own.tpm.or(general.tpm),
            concurrency: own.concurrency.or(general.concurrency),
        }
    }

    /// The figures for all of a provider's models together.
    pub fn of_account(&self, provider: &str) -> Limits {
        self.named(provider, true)
    }

    /// Whether requests must be measured.
    pub fn counts_tokens(&self) -> bool {
        self.figures.values().any(|limits| limits.tpm.is_some())
    }

    fn named(&self, name: &str, is_shared: bool) -> Limits {
        let name = name.to_lowercase();
        self.figures.get(&name).filter(|_| self.shared.contains(&name) == is_shared).copied().unwrap_or_default()
    }

    pub(super) fn read(field: &Field) -> Read<LimitsByName> {
        let rate = |field: &Field| field.number("a number above 0", |n| n > 0.0);
        let slots =
            |field: &Field| Ok(field.number("a whole number, 1 or more", |n| n >= 1.0 && n.fract() == 0.0)? as u32);
        let mut all = LimitsByName::default();
        for (name, field) in field.entries()? {
            let given = field.section(&["rpm", "tpm", "concurrency", "shared"])?;
            if given.get("shared", Field::flag)? == Some(true) {
                if name.contains('/') {
                    return Err(field.error("expected shared under the provider's name alone, without a model"));
                }
                all.shared.insert(name.clone());
            }
            let (rpm, tpm) = (given.get("rpm", rate)?, given.get("tpm", rate)?);
            all.figures.insert(name, Limits { rpm, tpm, concurrency: given.get("concurrency", slots)? });
        }
        Ok(all)
    }
}
