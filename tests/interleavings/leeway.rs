//! What the core promises when it lets the host keep events back.

use rideout::protocol::{Action, Event, Leeway, Reply};

/// The actions that the host takes for granted if it keeps `event`; `None` if `leeway` does not let it.
pub fn assumed_actions(leeway: Leeway, event: &Event) -> Option<Vec<Action>> {
    let (needed, answer) = match *event {
        Event::Request { id, .. } => {
            (Leeway::NewsAndRequests, Some(Action::Send { id, strip: false, thinking_off: false, closing: None }))
        }
        Event::Idle { id, error: None, .. } => (Leeway::News, Some(Action::Pass { id })),
        Event::Accepted { ref headers, .. } if headers.keys().all(|name| name == "date") => (Leeway::News, None),
        Event::Departed { .. } | Event::Ended { .. } | Event::Human { .. } => (Leeway::News, None),
        _ => return None,
    };
    (leeway >= needed).then(|| answer.into_iter().collect())
}

pub fn assert_nothing_was_missed(leeway: Leeway, assumed: &[Action], reply: &Reply) {
    assert_eq!((reply.actions.as_slice(), reply.wake_at), (assumed, None));
    assert!(reply.leeway >= leeway, "{leeway:?} became {:?}", reply.leeway);
}
