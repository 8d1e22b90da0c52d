use super::*;

#[test]
fn a_route_that_has_never_refused_holds_nothing_and_sets_no_timer() {
    let mut rig = Rig::unlimited();
    assert!((0..500).all(|agent| rig.send(rig.ticket(agent)).1 == Millis::ZERO));
    assert_eq!(rig.scheduler.wake_at(), None);
}

#[test]
fn a_route_is_dropped_after_ten_calm_minutes() {
    let mut rig = Rig::unlimited();
    rig.refuse(1, Class::RateLimit, None);
    let routes = [9, 11].map(|minutes| {
        rig.scheduler.poll(START + Millis::minutes(minutes));
        rig.scheduler.routes().count()
    });
    assert_eq!(routes, [1, 0]);
}

#[test]
fn a_person_goes_first_and_then_the_oldest_step_and_a_floor_blocks_nobody_else() {
    let mut rig = Rig::unlimited();
    let newest = rig.ask(1);
    let retry = rig.enqueue(Ticket { since: START - SECOND, ..rig.retry(2) }, Terms::default());
    let floor = Terms { not_before: START + Millis::secs(5), ..Terms::default() };
    let floored = rig.enqueue(Ticket { since: START - MINUTE, ..rig.ticket(3) }, floor);
    let urgent = rig.enqueue(rig.ticket(4), insisting());
    assert_eq!(rig.poll(), [urgent, retry, newest]);
    assert_eq!((rig.next(), rig.now), (floored, floor.not_before));
}

#[test]
fn a_withdrawn_ticket_gives_its_room_back() {
    let mut rig = Rig::new(Limits { rpm: Some(1.0), concurrency: Some(1), tpm: None });
    let (id, _) = rig.send(rig.ticket(1));
    rig.see(id, Seen::Withdrawn);
    assert_eq!(rig.serve(&[]), Millis::ZERO);
}

#[test]
fn the_rejection_of_a_side_call_delays_nobody() {
    let mut rig = Rig::unlimited();
    let (title, _) = rig.send(Ticket { agent: None, ..rig.ticket(1) });
    rig.reject(title, Class::RateLimit, Some(MINUTE));
    assert_eq!(rig.serve(&[]), Millis::ZERO);
}

#[test]
fn an_estimate_grows_with_the_place_in_the_queue() {
    let mut rig = Rig::new(Limits { rpm: Some(2.0), ..Limits::default() });
    let ids: Vec<_> = (0..7).map(|agent| rig.ask(agent)).collect();
    rig.poll();
    let minutes = [2, 6].map(|place| {
        let ticket = Ticket { id: ids[place], ..rig.ticket(place as u64) };
        (rig.scheduler.estimate(START, &rig.route, ticket, Terms::default()) - START).0 / MINUTE.0
    });
    assert!(minutes[0] == 1 && (2..=3).contains(&minutes[1]), "{minutes:?}");
}
