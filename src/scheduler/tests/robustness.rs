use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use super::*;

const FIGURES: [f64; 9] = [0.0, 1.0, 7.0, 30_000.0, -1.0, 1e-300, 1e300, f64::INFINITY, f64::NAN];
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

/// Makes random calls with hostile figures, and returns every poll.
fn thrash(seed: u64, asks_for_estimates: bool) -> Vec<Poll> {
    let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(seed));
    let limits = Limits { rpm: dice.maybe(&FIGURES), tpm: dice.maybe(&FIGURES), concurrency: dice.maybe(&[0, 3]) };
    let mut rig = Rig::new(if seed.is_multiple_of(2) { limits } else { Limits::default() });
    let (mut queued, mut open, mut polls) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..400 {
        rig.now = rig.now + dice.pick(&PAUSES);
        let (now, call) = (rig.now, dice.0.random_range(0..10));
        let ids = if call < 5 { &queued } else { &open };
        let id = ids.choose(&mut dice.0).copied().unwrap_or(0);
        match call {
            0..3 => {
                let (size_hint, background) = (dice.maybe(&FIGURES), dice.0.random_bool(0.1));
                let ticket = rig.ticket(dice.pick(&[1, 2, 3]));
                queued.push(rig.enqueue(Ticket {
                    size_hint,
                    background,
                    misses: dice.pick(&[0, 1, u32::MAX]),
                    ..ticket
                }));
            }
            3 => rig.gate.cancel(now, id),
            4 => rig.gate.force(now, id),
            5 | 6 => rig.gate.accepted(now, id, &dice.allowances()),
            7 => rig.gate.finished(
                now,
                id,
                dice.maybe(&FIGURES).map(|input| Usage { input, cached: 9.0, output: input }),
            ),
            _ => {
                let class = dice.pick(&[Class::RateLimit, Class::RateLimit, Class::Overloaded, Class::UsageWindow]);
                rig.gate.rejected(
                    now,
                    id,
                    &Refusal { class, stated_wait: dice.maybe(&WAITS), allowances: dice.allowances() },
                );
            }
        }
        match call {
            3 => queued.retain(|&other| other != id),
            4 => open.extend(queued.extract_if(.., |other| *other == id)),
            7.. => open.retain(|&other| other != id),
            _ => {}
        }
        if asks_for_estimates {
            assert!(queued.iter().take(3).all(|&id| rig.gate.estimate(now, id) >= now));
        }
        let poll = rig.gate.poll(now);
        let before = open.len();
        open.extend(queued.extract_if(.., |id| poll.released.contains(id)));
        assert_eq!(open.len() - before, poll.released.len(), "seed {seed}: only queued tickets are released, once");
        assert!(poll.wake_at.is_some() || queued.is_empty() || !open.is_empty(), "seed {seed}: the queue is stranded");
        assert_eq!(rig.gate.idle_at().is_some(), queued.is_empty() && open.is_empty());
        polls.push(poll);
    }
    polls
}

#[test]
fn no_input_strands_the_queue_and_estimates_change_no_decision() {
    for seed in 0..16 {
        assert_eq!(thrash(seed, true), thrash(seed, false), "seed {seed}");
    }
}
