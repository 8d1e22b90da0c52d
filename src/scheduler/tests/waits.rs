use super::*;

#[test]
fn a_stated_wait_holds_the_whole_route_and_ends_on_time() {
    let mut rig = Rig::unlimited();
    rig.refuse(1, Class::RateLimit, Some(Millis(7300)));
    let on_time = Millis(7300)..Millis(7320);
    let newcomer = Ticket { queued: START, ..rig.ticket(2) };
    assert!(on_time.contains(&(rig.scheduler.estimate(START, &rig.route, newcomer, Terms::default()) - START)));
    assert!(on_time.contains(&rig.send(newcomer).1));
}

#[test]
fn one_agents_wait_holds_another_for_under_a_minute_and_then_binds_only_itself() {
    let mut rig = Rig::unlimited();
    rig.refuse(1, Class::RateLimit, Some(Millis::minutes(4)));
    let told = rig.enqueue(rig.retry(1), Terms::default());
    let (other, held) = rig.send(rig.ticket(2));
    assert!(held < MINUTE);
    rig.answer(other, &[]);
    assert!(rig.send(rig.ticket(3)).1 < SECOND);
    assert_eq!((rig.next(), rig.elapsed().0 / MINUTE.0), (told, 4));
}

#[test]
fn what_is_learned_from_one_agents_long_waits_holds_another_for_under_a_minute() {
    let mut rig = Rig::unlimited();
    let urge = |rig: &mut Rig| {
        rig.now = rig.now + SECOND;
        rig.enqueue(rig.ticket(1), insisting());
        rig.next()
    };
    for request in 0..29 {
        let (id, wait) = (urge(&mut rig), Millis::minutes(7) + Millis(request));
        if request % 6 < 5 {
            rig.answer(id, &[]);
        } else {
            rig.reject(id, Class::RateLimit, Some(wait));
            rig.now = rig.now + wait;
        }
    }
    (0..100).for_each(|later| _ = rig.scheduler.poll(rig.now + Millis(later)));
    rig.now = rig.now + SECOND;
    let (_, held) = rig.send(rig.ticket(2));
    assert!((SECOND..MINUTE).contains(&held), "{held:?} by {:?}", rig.learned());
}

#[test]
fn the_answer_to_a_later_request_replaces_a_wait() {
    let mut rig = Rig::unlimited();
    rig.refuse(1, Class::UsageWindow, Some(Millis::hours(3)));
    let urged = rig.enqueue(rig.retry(1), insisting());
    assert_eq!(rig.poll(), [urged]);
    rig.reject(urged, Class::RateLimit, Some(Millis::secs(5)));
    assert_eq!(rig.send(rig.retry(1)).1.0 / SECOND.0, 5);
}

#[test]
fn a_request_sent_before_a_stated_wait_does_not_lift_it() {
    let mut rig = Rig::unlimited();
    let (slow, _) = rig.send(rig.ticket(1));
    rig.refuse(2, Class::RateLimit, Some(Millis::secs(30)));
    rig.see(slow, Seen::Accepted(Vec::new()));
    assert!(rig.send(rig.ticket(3)).1 >= Millis::secs(30));
}

#[test]
fn the_end_of_another_request_allows_a_probe_until_that_has_proved_useless() {
    let mut rig = Rig::unlimited();
    let open = [2, 3, 4, 5].map(|agent| rig.send(rig.ticket(agent)).0);
    rig.refuse(1, Class::RateLimit, Some(MINUTE));
    let waits = open.map(|other| {
        rig.answer(other, &[]);
        let (probe, held) = rig.send(rig.retry(1));
        rig.reject(probe, Class::RateLimit, Some(MINUTE));
        held.0 / SECOND.0
    });
    assert!(waits[..2] == [0, 0] && waits[2..].iter().all(|&wait| wait >= 60), "{waits:?}");
}

#[test]
fn an_endless_429_costs_under_200_requests_in_six_hours_whatever_short_wait_it_states() {
    for wait in [None, Some(Millis(-5)), Some(Millis::ZERO), Some(Millis(1)), Some(SECOND)] {
        let gaps = Rig::unlimited().gaps(Millis::hours(6), |rig, id| rig.reject(id, Class::RateLimit, wait));
        assert!(gaps.len() < 200, "{} requests when told {wait:?}", gaps.len());
        assert!(gaps.iter().all(|&gap| gap >= wait.unwrap_or_default() && gap <= Millis::minutes(5)));
        assert!(gaps[gaps.len() - 1] >= Millis::minutes(2));
    }
}

#[test]
fn a_false_wait_is_found_out_although_two_agents_keep_renewing_it() {
    let (mut rig, mut sent) = (Rig::unlimited(), 0);
    let mut open = [1, 2].map(|agent| rig.send(rig.ticket(agent)).0).to_vec();
    while rig.elapsed() < MINUTE && sent < 1000 {
        // Each rejection is heard only after the other agent has gone again.
        rig.reject(open.remove(0), Class::RateLimit, Some(Millis(30)));
        open.push(rig.send(rig.retry(1 + sent % 2)).0);
        sent += 1;
    }
    assert!(sent < 60, "{sent} requests in a minute");
}

#[test]
fn an_error_inside_every_accepted_stream_is_backed_off_too() {
    let gaps = Rig::unlimited().gaps(Millis::hours(6), |rig, id| {
        rig.see(id, Seen::Accepted(Vec::new()));
        rig.reject(id, Class::Overloaded, None);
    });
    assert!(gaps.len() < 200, "{} requests", gaps.len());
}

#[test]
fn a_long_wait_is_checked_every_twenty_minutes() {
    for wait in [None, Some(Millis::hours(5)), Some(DAY * 36_500), Some(Millis::MAX)] {
        let gaps = Rig::unlimited().gaps(HOUR, |rig, id| rig.reject(id, Class::UsageWindow, wait));
        assert_eq!(gaps.iter().map(|gap| gap.0 / MINUTE.0).collect::<Vec<_>>(), [20; 3], "when told {wait:?}");
    }
}

#[test]
fn a_reset_that_does_not_open_the_route_is_retried_within_seconds_and_then_backs_off() {
    let gaps = Rig::unlimited().gaps(HOUR, |rig, id| rig.reject(id, Class::UsageWindow, Some(Millis::minutes(7))));
    assert_eq!(gaps[..5].iter().map(|gap| gap.0 / SECOND.0).collect::<Vec<_>>(), [420, 2, 6, 18, 54]);
}

#[test]
fn one_check_serves_all_who_were_refused_and_nobody_else_is_held() {
    let mut rig = Rig::unlimited();
    (1..=5).for_each(|agent| rig.refuse(agent, Class::UsageWindow, None));
    assert_eq!(rig.elapsed(), Millis::ZERO);
    (1..=5).for_each(|agent| _ = rig.enqueue(rig.retry(agent), Terms::default()));
    let check = rig.next();
    rig.now = rig.now + Millis::secs(10);
    assert!(rig.released.is_empty() && rig.poll().is_empty());
    rig.see(check, Seen::Accepted(Vec::new()));
    assert_eq!(rig.poll().len(), 4);
}

#[test]
fn a_route_that_opens_late_is_tried_again_within_seconds() {
    let mut rig = Rig::unlimited();
    (0..4).for_each(|_| _ = rig.serve(&[]));
    (0..3).for_each(|_| rig.refuse(1, Class::RateLimit, None));
    for stated_wait in [Some(Millis::secs(4)), None] {
        let (id, _) = rig.send(rig.retry(1));
        rig.reject(id, Class::RateLimit, stated_wait);
    }
    for most in [2, 4] {
        let (id, held) = rig.send(rig.retry(1));
        assert!(held <= Millis::secs(most));
        rig.reject(id, Class::RateLimit, None);
    }
}
