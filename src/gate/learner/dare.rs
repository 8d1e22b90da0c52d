//! A limit that is always obeyed is never disproved, so now and then a request goes early on purpose.

use super::plan;
use crate::gate::closure::LONGEST_GAP;
use crate::time::{Millis, SECOND, Time};

/// A dare is due when holding back has probably wasted this many times the price of a rejection.
const REGRET_IN_PRICES: f64 = 3.0;
/// A limit may also have lifted. It is tested after this share of its age, within bounds.
const LIFT_GAP_PER_AGE: f64 = 0.4;
const SHORTEST_LIFT_GAP: Millis = 40 * SECOND;
/// And only after this many accepts, unless the longest gap has passed.
const ACCEPTS_PER_LIFT_TEST: u32 = 12;
/// A dare goes within this first share of a hold. Later, its success would prove little.
const LATEST_IN_HOLD: f64 = 0.6;

/// The hold in progress.
#[derive(Debug)]
struct Hold {
    began: Time,
    judged_at: Time,
    waits: Vec<f64>,
    planned: f64,
}

/// Keeps count of the reasons to test what is believed.
#[derive(Debug)]
pub struct Dares {
    awake_since: Time,
    tested_at: Time,
    accepts: u32,
    /// The time that holding back has probably wasted since the last test.
    regret: f64,
    hold: Option<Hold>,
}

impl Dares {
    pub fn new(now: Time) -> Dares {
        Dares { awake_since: now, tested_at: now, accepts: 0, regret: 0.0, hold: None }
    }

    pub fn accepted(&mut self) {
        self.accepts = self.accepts.saturating_add(1);
    }

    /// A request that was expected to fail has failed.
    pub fn tested(&mut self, at: Time) {
        (self.tested_at, self.accepts, self.regret) = (at, 0, 0.0);
    }

    /// Ends the hold in progress, and tells when it began.
    pub fn settle(&mut self, now: Time) -> Time {
        let Some(hold) = self.hold.take() else { return now };
        self.regret += plan::waste(&hold.waits, hold.planned.min((now - hold.judged_at) as f64));
        hold.began
    }

    /// Shortens a planned wait if a dare falls due in it.
    pub fn shorten(&mut self, now: Time, waits: Vec<f64>, planned: f64, price: f64) -> f64 {
        let began = self.settle(now);
        let held = (now - began) as f64;
        let by_regret = plan::wait_to_waste(&waits, REGRET_IN_PRICES * price - self.regret);
        let by_regret = if self.regret >= REGRET_IN_PRICES * price { 0.0 } else { by_regret };
        let gap = ((LIFT_GAP_PER_AGE * (self.tested_at - self.awake_since) as f64) as Millis)
            .clamp(SHORTEST_LIFT_GAP, LONGEST_GAP);
        let gap = if self.accepts >= ACCEPTS_PER_LIFT_TEST { gap } else { LONGEST_GAP };
        let by_lift = (self.tested_at + gap - now).max(0) as f64;
        let due = by_regret.min(by_lift);
        self.hold = Some(Hold { began, judged_at: now, waits, planned });
        if held + due <= LATEST_IN_HOLD * (held + planned) { due } else { planned }
    }
}
