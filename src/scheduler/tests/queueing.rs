use super::*;

#[test]
fn a_sleeping_gate_releases_everything_at_once_and_sets_no_timer() {
    let mut rig = Rig::unlimited();
    let released = (0..500).map(|agent| rig.ask(agent)).collect();
    assert_eq!(rig.gate.poll(START), Poll { released, wake_at: None });
}

#[test]
fn a_gate_falls_asleep_and_may_be_dropped_after_ten_calm_minutes() {
    let mut rig = Rig::unlimited();
    let (id, _) = rig.send(rig.ticket(1));
    assert_eq!(rig.gate.idle_at(), None);
    rig.reject(id, Class::RateLimit, None);
    assert_eq!(rig.gate.idle_at(), Some(START + Millis::minutes(10)));
    assert_eq!(rig.gate.poll(START + Millis::minutes(11)), Poll::default());
    assert_eq!(rig.gate.learned(START + Millis::minutes(11)), []);
}

#[test]
fn the_oldest_step_goes_first_and_a_floor_blocks_nobody_else() {
    let mut rig = Rig::unlimited();
    let newest = rig.ask(1);
    let retry = rig.enqueue(Ticket { since: START - SECOND, misses: 1, ..rig.ticket(2) });
    let floored = rig.enqueue(Ticket { since: START - MINUTE, not_before: START + Millis::secs(5), ..rig.ticket(3) });
    assert_eq!(rig.gate.poll(START), Poll { released: vec![retry, newest], wake_at: Some(START + Millis::secs(5)) });
    assert_eq!(rig.next(), floored);
}

#[test]
fn a_cancelled_ticket_gives_its_room_back() {
    let mut rig = Rig::new(Limits { rpm: Some(1.0), concurrency: Some(1), tpm: None });
    let (id, _) = rig.send(rig.ticket(1));
    rig.gate.cancel(START, id);
    assert_eq!(rig.serve(&[]), Millis::ZERO);
}

#[test]
fn a_background_request_leaves_the_last_of_an_allowance_to_the_agents() {
    let mut rig = Rig::new(Limits { rpm: Some(2.0), ..Limits::default() });
    let title = rig.enqueue(Ticket { background: true, ..rig.ticket(1) });
    assert_eq!([rig.serve(&[]), rig.serve(&[])], [Millis::ZERO; 2]);
    assert_eq!(rig.next(), title);
    assert!(rig.elapsed() >= MINUTE);
}

#[test]
fn the_rejection_of_a_background_request_delays_nobody() {
    let mut rig = Rig::unlimited();
    let (title, _) = rig.send(Ticket { background: true, ..rig.ticket(1) });
    rig.reject(title, Class::RateLimit, Some(HOUR));
    assert_eq!(rig.serve(&[]), Millis::ZERO);
}

#[test]
fn an_estimate_grows_with_the_place_in_the_queue() {
    let mut rig = Rig::new(Limits { rpm: Some(2.0), ..Limits::default() });
    let ids: Vec<_> = (0..7).map(|agent| rig.ask(agent)).collect();
    rig.gate.poll(START);
    let minutes = [2, 6].map(|place| (rig.gate.estimate(START, ids[place]) - START).0 / MINUTE.0);
    assert!(minutes[0] == 1 && (2..=3).contains(&minutes[1]), "{minutes:?}");
}
