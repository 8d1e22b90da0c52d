//! A limit that is always obeyed is never disproved, so now and then a request goes early on purpose.

use super::plan::Outlook;
use crate::time::{Millis, Time};

/// A probe is due when holding back has probably wasted this many times the price of a rejection.
const REGRET_IN_PRICES: f64 = 3.0;
/// That waste is scaled by this power of the share of requests that random rejection spares. It spoils probes, and a
/// limit believed in beside it is often imagined.
const SPARED_POWER: f64 = 3.0;
/// A limit may also have lifted. It is tested after this share of its age, within bounds.
const CHANGE_GAP_PER_AGE: f64 = 0.45;
const SHORTEST_CHANGE_GAP: Millis = Millis::secs(55);
const LONGEST_CHANGE_GAP: Millis = Millis::minutes(6);
/// And only after this many accepts, unless the longest gap has passed.
const ACCEPTS_PER_CHANGE_TEST: u32 = 8;
/// A probe goes at a different point of each hold, between these shares of it. At the start it would meet any limit
/// that the last request filled, and at the end its success would prove little.
const EARLIEST_IN_HOLD: f64 = 0.45;
const LATEST_IN_HOLD: f64 = 0.9;
/// Where the forecast suspects that the route opens a little sooner, a probe aims there instead, up to this share.
const LATEST_AIM: f64 = 0.98;
/// Each probe that is not rejected brings the next one this much closer to the start of its hold.
const BOLDER: f64 = 0.4;
/// The first goes late, where it shows up any window that is shorter than believed.
const FIRST_POINT: f64 = 0.95;
/// Steps of the golden ratio visit the points in between evenly.
const POINT_STRIDE: f64 = 0.618_033_988_749_895;

/// The hold in progress.
#[derive(Clone, Debug)]
struct Hold {
    began: Time,
    /// The wait first planned. A wait for a free slot keeps receding, and a point in it must not.
    length: f64,
    /// The share of that length at which the forecast expects a probe to gain the most, if it has a view.
    aim: Option<f64>,
    judged_at: Time,
    outlook: Outlook,
    planned: f64,
}

/// Keeps count of the reasons to test what is believed.
#[derive(Clone, Debug)]
pub struct Probes {
    awake_since: Time,
    tested_at: Time,
    accepts: u32,
    /// The time that holding back has probably wasted since the last test.
    regret: f64,
    /// Where the next probe goes between the earliest and the latest point, from 0 to 1.
    point: f64,
    /// Requests that have gone early since the last test.
    streak: i32,
    hold: Option<Hold>,
}

impl Probes {
    pub fn new(now: Time) -> Probes {
        Probes { awake_since: now, tested_at: now, accepts: 0, regret: 0.0, point: FIRST_POINT, streak: 0, hold: None }
    }

    pub fn accepted(&mut self) {
        self.accepts = self.accepts.saturating_add(1);
    }

    /// A request that was expected to fail has failed.
    pub fn tested(&mut self, at: Time) {
        (self.tested_at, self.accepts) = (at, 0);
        // Any other shows that there is a limit, but not that the holds are as short as they could be.
        if std::mem::take(&mut self.streak) > 0 {
            (self.regret, self.point) = (0.0, (self.point + POINT_STRIDE).fract());
        }
    }

    pub fn sent(&mut self, now: Time) {
        let is_early = self.hold.as_ref().is_some_and(|hold| (now - hold.judged_at).as_f64() < hold.planned.floor());
        self.streak = self.streak.saturating_add(is_early.into());
        self.settle(now);
    }

    /// Ends the hold in progress, and tells when it began, how long it was to be, and its aim.
    fn settle(&mut self, now: Time) -> Option<(Time, f64, Option<f64>)> {
        let hold = self.hold.take()?;
        self.regret += hold.outlook.waste(hold.planned.min((now - hold.judged_at).as_f64()));
        Some((hold.began, hold.length, hold.aim))
    }

    /// Shortens a planned wait if a probe falls due in it.
    pub fn shorten(&mut self, now: Time, outlook: Outlook, planned: f64, random_share: f64) -> f64 {
        let (began, length, aim) = self.settle(now).unwrap_or_else(|| {
            let aim = outlook.most_promising(planned) / planned;
            (now, planned, (EARLIEST_IN_HOLD..=LATEST_AIM).contains(&aim).then_some(aim))
        });
        let held = (now - began).as_f64();
        let bearable = REGRET_IN_PRICES * outlook.price() * libm::pow(1.0 - random_share, SPARED_POWER) - self.regret;
        let by_regret = if bearable > 0.0 { outlook.wait_to_waste(bearable) } else { 0.0 };
        let gap = (self.tested_at - self.awake_since)
            .scale(CHANGE_GAP_PER_AGE)
            .clamp(SHORTEST_CHANGE_GAP, LONGEST_CHANGE_GAP);
        let gap = if self.accepts >= ACCEPTS_PER_CHANGE_TEST { gap } else { LONGEST_CHANGE_GAP };
        let by_change = (self.tested_at + gap - now).max(Millis::ZERO).as_f64();
        let point = aim.unwrap_or(EARLIEST_IN_HOLD + self.point * (LATEST_IN_HOLD - EARLIEST_IN_HOLD));
        let point = point * libm::pow(BOLDER, self.streak.into());
        let due = by_regret.min(by_change).max((point * length.min(held + planned) - held).floor());
        self.hold = Some(Hold { began, length, aim, judged_at: now, outlook, planned });
        let latest = aim.map_or(LATEST_IN_HOLD, |aim| aim.max(LATEST_IN_HOLD));
        if held + due <= latest * (held + planned) { due } else { planned }
    }
}
