use rand::{RngExt, SeedableRng};
use testbed::limiter::{Kind, Limiter, LimiterSpec, Random};

use super::models::{Setting, spaces};
use super::plan::Prospect;
use super::series::{Measure, Series};
use super::*;
use crate::gate::observation::{Ticket, Usage};
use crate::signals::Unit;

const LIMIT: f64 = 7.0;
const WINDOW: i64 = 23_456;

/// Sends requests at random to the testbed's limiter, and checks the model that is quoted the limiter's true figures.
/// `nth` picks it among the quoted spaces, which are in the order of the kinds.
fn assert_model_matches(kind: Kind, unit: Unit, nth: usize) {
    for seed in 0..10 {
        let (mut limiter, mut random) =
            (Limiter::new(&LimiterSpec(vec![kind.into()]), seed), Random::seed_from_u64(seed));
        let (mut history, mut open, mut now, ticket) = (History::default(), Vec::new(), 0, Ticket::default());
        for serial in 0..90 {
            now += random.random_range(100..3000);
            if !open.is_empty() && random.random_bool(0.45) {
                limiter.release();
                history.finish(Time(now - 50), ticket.model, open.swap_remove(0));
            }
            history.record(Time(now), &ticket, Usage::default(), None);
            if limiter.wait(now, 1.0) == 0 {
                limiter.take(now, 1.0);
                history.accept(serial);
                open.push(serial);
            } else {
                history.refuse(ticket.model, serial, Outcome::Rejected { closed_for: Millis::ZERO, reported: false });
            }
        }

        let tuning = Tuning { accepts: 100, ..Tuning::default() };
        let timeline = &Evidence::gather(Time(now), &history, &Latency::default(), &tuning).timelines[0];
        let (measure, _) = Measure::all(timeline, &tuning).into_iter().find(|(it, _)| it.unit == unit).unwrap();
        let series = Series::new(measure, timeline);
        let origin = -limiter.allowances(now).first().and_then(|it| it.resets_in).unwrap_or_default().as_f64();
        let all = spaces(&Setting {
            series: &series,
            quotes: vec![(WINDOW as f64, LIMIT)],
            closures: &[],
            origin,
            tuning: &tuning,
        });
        let mut model = (all.iter().filter(|space| space.quoted.is_some()).nth(nth).unwrap().at)([0.0; 2]);

        let foretold: Vec<_> = model.replay(&series).iter().map(|load| load + 1.0 <= LIMIT).collect();
        let accepted: Vec<_> = series.trials.iter().map(|trial| trial.rejections == 0).collect();
        assert!(accepted.contains(&false) && accepted.len() == 90, "seed {seed}");
        assert_eq!(foretold, accepted, "seed {seed}");
        let (expected, wait) = (limiter.wait(now, 1.0) as f64, model.falls_to(LIMIT - 1.0, &series, 0.0).max(0.0));
        if unit == Unit::Concurrency {
            assert_eq!(wait > 0.0, expected > 0.0, "seed {seed}");
        } else {
            assert!(
                (expected - 2.0..=expected + JITTER.as_f64()).contains(&wait),
                "seed {seed}: {wait} for {expected}"
            );
        }
    }
}

#[test]
fn the_bucket_model_matches_a_token_bucket() {
    assert_model_matches(Kind::TokenBucket { limit: LIMIT, burst: None, window_ms: WINDOW }, Unit::Requests, 0);
}

#[test]
fn the_fixed_model_matches_a_fixed_window() {
    assert_model_matches(Kind::FixedWindow { limit: LIMIT, window_ms: WINDOW }, Unit::Requests, 1);
}

#[test]
fn the_sliding_model_matches_a_sliding_window() {
    assert_model_matches(Kind::SlidingWindow { limit: LIMIT, window_ms: WINDOW }, Unit::Requests, 2);
}

#[test]
fn the_concurrency_model_matches_a_cap() {
    assert_model_matches(Kind::Concurrency { limit: LIMIT as u32 }, Unit::Concurrency, 0);
}

/// What it costs to try at each of `tries`, in order, until the request is accepted.
fn cost(prospects: &[Prospect], tries: &[f64]) -> f64 {
    let each = |&Prospect { wait, urgency, price }: &Prospect| {
        let failed = tries.partition_point(|&at| at < wait);
        tries.get(failed).map_or(f64::INFINITY, |at| price * failed as f64 + urgency * (at - wait))
    };
    prospects.iter().map(each).sum()
}

#[test]
fn the_planner_begins_as_the_cheapest_of_all_schedules_does() {
    let mut random = Random::seed_from_u64(1);
    for _ in 0..300 {
        let prospect = |_| Prospect {
            wait: random.random_range(0..8).into(),
            urgency: random.random_range(0.05..2.0),
            price: random.random_range(1.0..5.0),
        };
        let prospects: Vec<_> = (0..6).map(prospect).collect();
        let schedules = (1..256).map(|set| Vec::from_iter((0..8).filter(|at| set >> at & 1 == 1).map(f64::from)));
        let cheapest = schedules.min_by(|a, b| cost(&prospects, a).total_cmp(&cost(&prospects, b))).unwrap();
        assert_eq!(Outlook::new(prospects.clone()).best_wait(), cheapest[0], "{prospects:?}");
    }
}

/// The worked example of `docs/gate-design.md`.
#[test]
fn a_cheap_try_comes_before_a_long_wait_unless_a_ban_is_feared() {
    let best_wait = |price| {
        let (free, window) =
            (Prospect { wait: 0.0, urgency: 0.2e-3, price: 1.0 }, Prospect { wait: 40e3, urgency: 0.1e-3, price });
        Outlook::new([vec![free; 2], vec![window; 8]].concat()).best_wait()
    };
    assert_eq!([best_wait(1.0), best_wait(30.0)], [0.0, 40e3]);
}
