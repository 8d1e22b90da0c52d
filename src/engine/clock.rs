//! Turns the wall clock into one that never runs backwards.

use crate::text::{Language, Locale};
use crate::time::{Millis, Time};

/// A jump ahead is believed, since that is what waking from sleep looks like. A jump back is absorbed, so that a
/// wait keeps its length.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Clock {
    pub now: Time,
    pub utc_offset_minutes: i32,
    /// How far the wall clock has been set back in all.
    ahead: Millis,
}

impl Clock {
    pub fn advance_to(&mut self, wall: Time) {
        self.ahead = self.ahead.max(self.now - wall);
        self.now = wall + self.ahead;
    }

    pub fn to_wall(self, at: Time) -> Time {
        at - self.ahead
    }

    pub fn wall(self) -> Time {
        self.to_wall(self.now)
    }

    pub fn voice(self, language: Language) -> Locale {
        Locale { language, now: self.wall(), utc_offset_minutes: self.utc_offset_minutes }
    }
}
