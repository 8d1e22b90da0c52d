//! Turns the wall clock into one that never runs backwards, and notices when the machine has slept.

use crate::text::{Language, Locale};
use crate::time::{Millis, Time};

/// The host's timers stand still while a laptop sleeps, so a wait looks at the wall clock this often.
const HEARTBEAT: Millis = Millis::secs(2);
/// A timer that is no later than this was only kept by a busy process.
const LATE_TIMER: Millis = Millis::secs(5);

/// A jump ahead is believed, since that is what waking from sleep looks like. A jump back is absorbed, so that a
/// wait keeps its length.
#[derive(Clone, Copy, Debug, Default)]
pub struct Clock {
    pub now: Time,
    pub utc_offset_minutes: i32,
    /// How far the wall clock has been set back in all.
    ahead: Millis,
    timer: Option<Time>,
}

impl Clock {
    /// Returns how long the machine has slept, if it has.
    pub fn advance_to(&mut self, wall: Time) -> Option<Millis> {
        self.ahead = self.ahead.max(self.now - wall);
        self.now = wall + self.ahead;
        self.timer.map(|due| self.now - due).filter(|&late| late > LATE_TIMER)
    }

    /// The wall-clock time at which the host must call again: by `due`, and soon if sleep would matter.
    pub fn set_timer(&mut self, due: Option<Time>, watches_for_sleep: bool) -> Option<Time> {
        self.timer = due.into_iter().chain(watches_for_sleep.then(|| self.now + HEARTBEAT)).min();
        self.timer.map(|at| self.to_wall(at))
    }

    pub fn to_wall(self, at: Time) -> Time {
        at - self.ahead
    }

    pub fn wall(self) -> Time {
        self.to_wall(self.now)
    }

    pub fn locale(self, language: Language) -> Locale {
        Locale { language, now: self.wall(), utc_offset_minutes: self.utc_offset_minutes }
    }
}
