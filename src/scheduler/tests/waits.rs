use super::*;

#[test]
fn a_stated_wait_holds_the_whole_route_and_ends_on_time() {
    let mut rig = Rig::unlimited();
    let (id, _) = rig.send(rig.ticket(1));
    rig.reject(id, Class::RateLimit, Some(Millis(7300)));
    let other = rig.ask(2);
    assert!((Millis(7300)..Millis(7320)).contains(&(rig.gate.estimate(rig.now, other) - START)));
    assert_eq!(rig.next(), other);
    assert!((Millis(7300)..Millis(7320)).contains(&rig.elapsed()));
}

#[test]
fn a_forced_request_that_is_accepted_lifts_a_stated_wait() {
    let mut rig = Rig::unlimited();
    let (id, _) = rig.send(rig.ticket(1));
    rig.reject(id, Class::UsageWindow, Some(Millis::hours(3)));
    rig.now = rig.now + MINUTE;
    let (forced, other) = (rig.ask(1), rig.ask(2));
    rig.gate.force(rig.now, forced);
    assert!(rig.gate.closed_until(rig.now).is_some());
    rig.gate.accepted(rig.now, forced, &[]);
    assert_eq!(rig.next(), other);
    assert!(rig.elapsed() < MINUTE + SECOND);
}

#[test]
fn a_request_sent_before_a_stated_wait_does_not_lift_it() {
    let mut rig = Rig::unlimited();
    let ((slow, _), (id, _)) = (rig.send(rig.ticket(1)), rig.send(rig.ticket(2)));
    rig.reject(id, Class::RateLimit, Some(MINUTE));
    rig.gate.accepted(rig.now, slow, &[]);
    assert!(rig.gate.closed_until(rig.now).is_some());
}

#[test]
fn an_endless_429_costs_under_200_requests_in_six_hours_whatever_short_wait_it_states() {
    for hint in [None, Some(Millis(-5)), Some(Millis::ZERO), Some(Millis(1)), Some(SECOND)] {
        let gaps = Rig::unlimited().gaps(Millis::hours(6), |rig, id| rig.reject(id, Class::RateLimit, hint));
        assert!(gaps.len() < 200, "{} requests with hint {hint:?}", gaps.len());
        assert!(gaps.iter().all(|&gap| gap >= hint.unwrap_or_default() && gap <= Millis::minutes(5)));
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
        open.push(rig.send(Ticket { not_before: rig.told_until, ..rig.ticket(1 + sent % 2) }).0);
        sent += 1;
    }
    assert!(sent < 60, "{sent} requests in a minute");
}

#[test]
fn an_error_inside_every_accepted_stream_is_an_outage_too() {
    let gaps = Rig::unlimited().gaps(Millis::hours(6), |rig, id| {
        rig.gate.accepted(rig.now, id, &[]);
        rig.reject(id, Class::Overloaded, None);
    });
    assert!(gaps.len() < 200, "{} requests", gaps.len());
}

#[test]
fn a_usage_window_with_no_reset_is_probed_after_ten_minutes_doubling_to_an_hour() {
    let gaps = Rig::unlimited().gaps(Millis::hours(3), |rig, id| rig.reject(id, Class::UsageWindow, None));
    assert_eq!(gaps, [10, 20, 40, 60, 60].map(Millis::minutes));
}

#[test]
fn one_probe_serves_everyone_who_waits_for_a_usage_window() {
    let mut rig = Rig::unlimited();
    let (id, _) = rig.send(rig.ticket(1));
    rig.reject(id, Class::UsageWindow, None);
    (1..=5).for_each(|agent| _ = rig.ask(agent));
    let probe = rig.next();
    rig.now = rig.now + Millis::secs(10);
    assert!(rig.released.is_empty() && rig.gate.poll(rig.now).released.is_empty());
    rig.gate.accepted(rig.now, probe, &[]);
    (2..=5).for_each(|_| _ = rig.next());
    assert!(rig.elapsed() < Millis::minutes(11));
}

#[test]
fn a_wait_of_a_century_or_more_needs_one_timer() {
    for wait in [DAY * 36_500, Millis::MAX] {
        let mut rig = Rig::unlimited();
        let (id, _) = rig.send(rig.ticket(1));
        rig.reject(id, Class::RateLimit, Some(wait));
        rig.ask(1);
        let wakes = std::iter::successors(Some(START), |&now| rig.gate.poll(now).wake_at);
        assert!(wakes.take(10).any(|at| at >= START + wait));
    }
}
