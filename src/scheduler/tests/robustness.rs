use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const FIGURES: [f64; 9] = [0.0, 1.0, 7.0, 30_000.0, -1.0, 1e-300, 1e300, f64::INFINITY, f64::NAN];
const RATES: [f64; 5] = [1e-3, 1.0, 7.0, 30_000.0, 1e300];
const WAITS: [Millis; 7] = [Millis::ZERO, Millis(1), Millis(900), MINUTE, Millis(-1), Millis::MAX, Millis(i64::MIN)];
const PAUSES: [Millis; 8] = [
    Millis::ZERO,
    Millis::ZERO,
    Millis::ZERO,
    Millis(1),
    Millis(40),
    Millis(700),
    Millis::secs(20),
    Millis::minutes(3),
];
const UNITS: [Unit; 5] = [Unit::Requests, Unit::Tokens, Unit::InputTokens, Unit::OutputTokens, Unit::Concurrency];

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        *choices.choose(&mut self.0).unwrap()
    }

    fn maybe<T: Copy>(&mut self, choices: &[T]) -> Option<T> {
        self.0.random_bool(0.4).then(|| self.pick(choices))
    }

    fn allowances(&mut self) -> Vec<Allowance> {
        let allowance = |unit| Allowance {
            unit,
            limit: self.maybe(&FIGURES),
            window: self.maybe(&WAITS),
            remaining: self.maybe(&FIGURES),
            resets_in: self.maybe(&WAITS),
        };
        UNITS.map(allowance).into()
    }
}

/// Makes random calls with hostile figures, and returns the outcome of every poll.
fn thrash(seed: u64, asks_for_estimates: bool) -> Vec<(Vec<Id>, Option<Time>)> {
    let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(seed));
    let limits = Limits { rpm: dice.maybe(&RATES), tpm: dice.maybe(&RATES), concurrency: dice.maybe(&[1, 3]) };
    let mut rig = Rig::new(if seed.is_multiple_of(2) { limits } else { Limits::default() });
    let (mut queued, mut open, mut polls) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..400 {
        rig.now = rig.now + dice.pick(&PAUSES);
        rig.route.model = dice.pick(&["m", "m", "other"]).into();
        let call = dice.0.random_range(0..10);
        let ids = if call < 5 { &queued } else { &open };
        let id = ids.choose(&mut dice.0).copied().unwrap_or_default();
        let ticket = Ticket {
            agent: dice.pick(&[None, Some(1), Some(1), Some(2), Some(3)]).map(AgentKey),
            size_hint: dice.maybe(&FIGURES),
            misses: dice.pick(&[0, 1, u32::MAX]),
            ..rig.ticket(1)
        };
        match call {
            0..3 => queued.push(rig.enqueue(ticket, Terms::default())),
            3 => {
                rig.see(id, Seen::Withdrawn);
                queued.retain(|&other| other != id);
            }
            4 => queued.push(rig.enqueue(ticket, insisting())),
            5 | 6 => rig.see(id, Seen::Accepted(dice.allowances())),
            7 => {
                rig.see(id, Seen::Ended(dice.maybe(&FIGURES).map(|input| Usage { input, cached: 9.0, output: input })))
            }
            _ => {
                let class = dice.pick(&[Class::RateLimit, Class::RateLimit, Class::Overloaded, Class::UsageWindow]);
                let refusal =
                    Refusal { class, symptom: None, stated_wait: dice.maybe(&WAITS), allowances: dice.allowances() };
                rig.see(id, Seen::Refused(refusal));
            }
        }
        open.retain(|&other| call < 7 || other != id);
        if asks_for_estimates {
            assert!(rig.scheduler.estimate(rig.now, &rig.route, ticket, Terms::default()) >= rig.now);
        }
        let (released, before) = (rig.poll(), open.len());
        open.extend(queued.extract_if(.., |id| released.contains(id)));
        assert_eq!(open.len() - before, released.len(), "seed {seed}: only queued tickets are released, once");
        polls.push((released, rig.scheduler.wake_at()));
    }
    // Once the provider answers everything, the queue must empty by its own timers.
    for _ in 0..10_000 {
        open.drain(..).for_each(|id| rig.answer(id, &[]));
        open = rig.poll();
        queued.retain(|id| !open.contains(id));
        if queued.is_empty() {
            return polls;
        } else if open.is_empty() {
            rig.now = rig.scheduler.wake_at().unwrap_or_else(|| panic!("seed {seed}: the queue is stranded"));
        }
    }
    panic!("seed {seed}: {} tickets are never released", queued.len())
}

#[test]
fn no_input_strands_the_queue_and_estimates_change_no_decision() {
    for seed in 0..16 {
        assert_eq!(thrash(seed, true), thrash(seed, false), "seed {seed}");
    }
}
