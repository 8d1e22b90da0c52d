//! Combines claims into theories: up to three causes at once, with random rejection for what they leave.

use super::claim::{Cause, Claim};
use super::models::random::Chance;
use super::series::Rejections;

/// The most causes in one theory.
pub const MOST_CAUSES: usize = 3;
/// The odds against each cause after the first.
const EXTRA_CAUSE: f64 = 0.3;
/// How many of the best theories of each size are tried with one more cause.
const BEAM: usize = 8;
/// Theories this much lighter than the best are dropped.
const NEGLIGIBLE: f64 = 1e-4;

/// Claims on the same rejections. The evidence cannot tell them apart, so they are weighed together.
#[derive(Debug)]
pub struct Group<'a> {
    rejections: Rejections,
    /// Each claim's cause, with the odds of all the claims up to it.
    members: Vec<(f64, &'a Cause)>,
}

impl Group<'_> {
    fn odds(&self) -> f64 {
        self.members.last().map_or(0.0, |&(odds, _)| odds)
    }

    /// The cause with the highest odds of its own.
    pub fn likeliest(&self) -> Cause {
        let before = [0.0].into_iter().chain(self.members.iter().map(|&(odds, _)| odds));
        let alone = self.members.iter().zip(before).map(|(&(odds, cause), before)| (odds - before, cause));
        alone.max_by(|a, b| a.0.total_cmp(&b.0)).map_or(Cause::Past, |(_, &cause)| cause)
    }

    /// The cause at `quantile` of the group's odds.
    pub fn member(&self, quantile: f64) -> Cause {
        let index = self.members.partition_point(|&(odds, _)| odds < quantile * self.odds());
        self.members.get(index).map_or(Cause::Past, |&(_, &cause)| cause)
    }
}

/// One account of all the rejections.
#[derive(Clone, Debug)]
pub struct Theory {
    /// Indices of groups, ascending.
    pub groups: Vec<usize>,
    /// The rejections that it puts down to chance.
    pub unclaimed: Rejections,
    pub weight: f64,
    odds: f64,
}

/// The credible theories, heaviest first, and the groups that they refer to.
#[derive(Debug)]
pub struct Theories<'a> {
    pub groups: Vec<Group<'a>>,
    pub ranked: Vec<Theory>,
}

impl Theories<'_> {
    /// The likelihood of the evidence under all the theories together.
    pub fn total_weight(&self) -> f64 {
        self.ranked.iter().map(|theory| theory.weight).sum()
    }
}

/// Searches for the best accounts of `all` the rejections.
pub fn weigh<'a>(claims: &'a [Claim], all: Rejections, chance: &Chance) -> Theories<'a> {
    let groups = group(claims);
    let mut ranked = vec![Theory { groups: Vec::new(), unclaimed: all, weight: chance.of(all), odds: 1.0 }];
    let mut best = chance.of(all);
    let mut beam = ranked.clone();
    for size in 0..MOST_CAUSES {
        let mut larger = Vec::new();
        for (rank, base) in beam.iter().enumerate() {
            for (index, group) in groups.iter().enumerate().filter(|(_, group)| group.rejections & base.unclaimed != 0)
            {
                let odds = base.odds * group.odds() * if size == 0 { 1.0 } else { EXTRA_CAUSE };
                let unclaimed = base.unclaimed & !group.rejections;
                let weight = odds * chance.of(unclaimed);
                if weight <= NEGLIGIBLE * best {
                    continue;
                }
                let mut members = [base.groups.as_slice(), &[index]].concat();
                members.sort_unstable();
                let seen = beam[..rank].iter().any(|other| other.groups.iter().all(|index| members.contains(index)));
                if !seen && each_is_needed(&members, &groups) {
                    best = best.max(weight);
                    larger.push(Theory { groups: members, unclaimed, weight, odds });
                }
            }
        }
        larger.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        beam = larger.iter().take(BEAM).cloned().collect();
        ranked.append(&mut larger);
    }
    ranked.retain(|theory| theory.groups.is_empty() || theory.weight >= NEGLIGIBLE * best);
    ranked.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    Theories { groups, ranked }
}

fn group(claims: &[Claim]) -> Vec<Group<'_>> {
    let mut order: Vec<_> = claims.iter().map(|claim| claim.rejections).zip(0..).collect();
    order.sort_unstable();
    let gather = |same: &[(Rejections, usize)]| {
        let accumulate = |odds: &mut f64, &(_, index): &(Rejections, usize)| {
            *odds += claims[index].odds;
            Some((*odds, &claims[index].cause))
        };
        Group { rejections: same[0].0, members: same.iter().scan(0.0, accumulate).collect() }
    };
    order.chunk_by(|a, b| a.0 == b.0).map(gather).collect()
}

/// Whether each member claims a rejection that none of the others does.
fn each_is_needed(members: &[usize], groups: &[Group]) -> bool {
    members.iter().all(|&member| {
        let others = members.iter().filter(|&&other| other != member);
        groups[member].rejections & !others.fold(0, |all, &other| all | groups[other].rejections) != 0
    })
}
