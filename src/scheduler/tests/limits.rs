use super::*;

#[test]
fn configured_requests_a_minute_are_obeyed_from_the_first() {
    let mut rig = Rig::new(Limits { rpm: Some(2.0), ..Limits::default() });
    assert_eq!([rig.serve(&[]), rig.serve(&[])], [Millis::ZERO; 2]);
    assert!((MINUTE..MINUTE + SECOND).contains(&rig.serve(&[])));
}

#[test]
fn a_request_counts_from_the_time_it_left() {
    let mut rig = Rig::new(Limits { rpm: Some(2.0), ..Limits::default() });
    let ((slow, _), (quick, _)) = (rig.send(rig.ticket(1)), rig.send(rig.ticket(2)));
    for (id, lag) in [(quick, SECOND), (slow, Millis::secs(4))] {
        rig.now = START + lag;
        rig.gate.departed(rig.now, id);
    }
    let released_at = [3, 4].map(|agent| {
        rig.send(rig.ticket(agent));
        rig.elapsed().0 / SECOND.0
    });
    assert!(released_at[0] >= 61 && released_at[1] == 64, "{released_at:?}");
}

#[test]
fn configured_tokens_a_minute_go_by_size_hints_and_let_an_oversized_request_go_alone() {
    let mut rig = Rig::new(Limits { tpm: Some(1000.0), ..Limits::default() });
    assert!(rig.gate.wants_size());
    let mut held = |agent, size| rig.send(Ticket { size_hint: Some(size), ..rig.ticket(agent) }).1.0 / MINUTE.0;
    assert_eq!([held(1, 600.0), held(2, 300.0), held(3, 300.0), held(4, 5000.0)], [0, 0, 1, 1]);
}

#[test]
fn configured_concurrency_waits_for_a_request_to_end() {
    let mut rig = Rig::new(Limits { concurrency: Some(1), ..Limits::default() });
    let (first, second) = (rig.ask(1), rig.ask(2));
    assert_eq!(rig.gate.poll(START), Poll { released: vec![first], wake_at: None });
    rig.gate.finished(START, first, None);
    assert_eq!(rig.gate.poll(START).released, [second]);
}

#[test]
fn a_counter_holds_nothing_until_it_is_spent_and_then_until_its_reset() {
    let mut rig = Rig::unlimited();
    assert_eq!([2.0, 1.0, 0.0].map(|left| rig.serve(&[requests_left(left, Millis::secs(20))])), [Millis::ZERO; 3]);
    assert!((Millis::secs(20)..Millis::secs(21)).contains(&rig.serve(&[])));
}

#[test]
fn a_counter_that_always_reads_empty_is_soon_ignored() {
    let mut rig = Rig::unlimited();
    (0..20).for_each(|_| _ = rig.serve(&[requests_left(0.0, DAY * 365)]));
    assert!(rig.elapsed() < Millis::minutes(2));
}

#[test]
fn a_limit_of_one_is_followed_although_it_always_reads_empty() {
    let mut rig = Rig::unlimited();
    let spent = Allowance { limit: Some(1.0), ..requests_left(0.0, Millis::secs(3)) };
    assert_eq!([(); 4].map(|()| rig.serve(&[spent]).0 / SECOND.0), [0, 3, 3, 3]);
}

#[test]
fn impossible_counters_hold_nothing() {
    let mut rig = Rig::unlimited();
    let zero_limit = Allowance { limit: Some(0.0), ..requests_left(0.0, MINUTE) };
    for allowance in [requests_left(-1.0, MINUTE), requests_left(f64::NAN, MINUTE), zero_limit] {
        assert_eq!([rig.serve(&[allowance]), rig.serve(&[allowance])], [Millis::ZERO; 2]);
    }
}

#[test]
fn cached_tokens_that_the_provider_does_not_charge_hold_nothing() {
    let mut rig = Rig::unlimited();
    for step in 1..=10 {
        let (id, held) = rig.send(rig.ticket(1));
        let (limit, remaining) = (Some(30_000.0), Some(30_000.0 - 1000.0 * f64::from(step)));
        let allowance = Allowance { unit: Unit::InputTokens, limit, remaining, ..requests_left(0.0, MINUTE) };
        rig.gate.accepted(rig.now, id, &[allowance]);
        rig.gate.finished(rig.now, id, Some(Usage { input: 1000.0, cached: 100_000.0, output: 200.0 }));
        assert_eq!(held, Millis::ZERO, "step {step}");
    }
}

#[test]
fn a_limit_quoted_in_an_error_is_believed_after_one_rejection() {
    let mut rig = Rig::unlimited();
    for _ in 0..12 {
        rig.serve(&[]);
        rig.now = rig.now + SECOND;
    }
    let (id, _) = rig.send(rig.ticket(1));
    let window = Millis::minutes(5);
    let quote =
        Allowance { unit: Unit::Requests, limit: Some(12.0), window: Some(window), remaining: None, resets_in: None };
    rig.gate.rejected(rig.now, id, &Refusal { class: Class::RateLimit, stated_wait: None, allowances: vec![quote] });
    (1..20).for_each(|later| _ = rig.gate.poll(rig.now + Millis(later)));
    assert_eq!(rig.gate.learned(rig.now + Millis(20)), [Learned::Window { unit: Unit::Requests, limit: 12.0, window }]);
}
