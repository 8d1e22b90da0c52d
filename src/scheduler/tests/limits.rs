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
        rig.see(id, Seen::Departed);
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
    let mut held = |agent, size| rig.send(Ticket { size_hint: Some(size), ..rig.ticket(agent) }).1.0 / MINUTE.0;
    assert_eq!([held(1, 600.0), held(2, 300.0), held(3, 300.0), held(4, 5000.0)], [0, 0, 1, 1]);
}

#[test]
fn configured_concurrency_waits_for_a_request_to_end() {
    let mut rig = Rig::new(Limits { concurrency: Some(1), ..Limits::default() });
    let (first, second) = (rig.ask(1), rig.ask(2));
    assert_eq!((rig.poll(), rig.scheduler.wake_at()), (vec![first], None));
    rig.see(first, Seen::Ended(None));
    assert_eq!(rig.poll(), [second]);
}

#[test]
fn neither_a_person_nor_a_deadline_sends_past_the_limits() {
    let mut rig = Rig::new(Limits { rpm: Some(1.0), ..Limits::default() });
    rig.serve(&[]);
    let id = rig.enqueue(rig.ticket(1), Terms { deadline: START + SECOND, ..insisting() });
    assert_eq!(rig.poll(), []);
    assert_eq!(rig.scheduler.poll(START + SECOND), [(id, Outcome::Expired)]);
}

#[test]
fn new_limits_apply_to_those_who_wait_and_count_what_was_sent() {
    let mut rig = Rig::new(Limits { rpm: Some(1.0), ..Limits::default() });
    let ids = [1, 2, 3].map(|agent| rig.ask(agent));
    assert_eq!(rig.poll(), ids[..1]);
    rig.scheduler.set_limits(by_name("p/m", Limits { rpm: Some(2.0), ..Limits::default() }));
    assert_eq!(rig.poll(), ids[1..2]);
}

/// A rig whose provider has counted down to a refusal, so long ago that the learner has forgotten it.
fn with_counter_borne_out(spent: Allowance) -> Rig {
    let mut rig = Rig::unlimited();
    rig.serve(&[spent]);
    let (id, _) = rig.send(rig.ticket(1));
    rig.see(
        id,
        Seen::Refused(Refusal { class: Class::RateLimit, symptom: None, stated_wait: None, allowances: vec![spent] }),
    );
    rig.now = rig.now + Millis::minutes(6);
    rig.serve(&[spent]);
    rig.now = rig.now + Millis::minutes(6);
    rig
}

#[test]
fn a_counter_holds_nothing_before_a_refusal() {
    let mut rig = Rig::unlimited();
    (0..20).for_each(|_| _ = rig.serve(&[requests_left(0.0, HOUR)]));
    assert_eq!(rig.elapsed(), Millis::ZERO);
}

#[test]
fn a_counter_that_a_refusal_has_borne_out_is_tested_once_and_then_obeyed() {
    let spent = Allowance { limit: Some(1.0), ..requests_left(0.0, Millis::secs(3)) };
    let mut rig = with_counter_borne_out(spent);
    rig.serve(&[spent]);
    let (test, held) = rig.send(rig.ticket(1));
    assert_eq!(held, Millis::ZERO);
    rig.see(
        test,
        Seen::Refused(Refusal { class: Class::RateLimit, symptom: None, stated_wait: None, allowances: vec![spent] }),
    );
    assert_eq!([(); 3].map(|()| rig.serve(&[spent]).0 / SECOND.0), [3, 3, 3]);
}

#[test]
fn a_counter_loses_its_effect_when_requests_pass_against_it() {
    let mut rig = with_counter_borne_out(requests_left(0.0, DAY));
    let held: Vec<_> = (0..20).map(|_| rig.serve(&[requests_left(0.0, DAY)])).collect();
    assert!(held.iter().all(|&wait| wait < MINUTE) && held[10..] == [Millis::ZERO; 10], "{held:?}");
}

#[test]
fn impossible_counters_hold_nothing() {
    let zero_limit = Allowance { limit: Some(0.0), ..requests_left(0.0, MINUTE) };
    for allowance in [requests_left(-1.0, MINUTE), requests_left(f64::NAN, MINUTE), zero_limit] {
        let mut rig = with_counter_borne_out(allowance);
        assert_eq!([rig.serve(&[allowance]), rig.serve(&[allowance])], [Millis::ZERO; 2]);
    }
}

#[test]
fn cached_tokens_that_the_provider_does_not_charge_hold_nothing() {
    let tokens_left =
        |left| Allowance { unit: Unit::InputTokens, limit: Some(30_000.0), ..requests_left(left, MINUTE) };
    let mut rig = with_counter_borne_out(tokens_left(0.0));
    for step in 1..=10 {
        let (id, held) = rig.send(rig.ticket(1));
        rig.see(id, Seen::Accepted(vec![tokens_left(30_000.0 - 1000.0 * f64::from(step))]));
        rig.see(id, Seen::Ended(Some(Usage { input: 1000.0, cached: 100_000.0, output: 200.0 })));
        assert_eq!(held, Millis::ZERO, "step {step}");
        rig.now = rig.now + SECOND;
    }
}

#[test]
fn a_limit_quoted_in_an_error_is_believed_after_one_rejection() {
    let mut rig = Rig::unlimited();
    for _ in 0..12 {
        rig.serve(&[]);
        rig.now = rig.now + Millis::secs(5);
    }
    let (id, _) = rig.send(rig.ticket(1));
    let window = Millis::minutes(5);
    let quote =
        Allowance { unit: Unit::Requests, limit: Some(12.0), window: Some(window), remaining: None, resets_in: None };
    rig.see(
        id,
        Seen::Refused(Refusal { class: Class::RateLimit, symptom: None, stated_wait: None, allowances: vec![quote] }),
    );
    (1..20).for_each(|later| _ = rig.scheduler.poll(rig.now + Millis(later)));
    assert_eq!(rig.learned(), [Learned::Window { unit: Unit::Requests, limit: 12.0, window }]);
}

#[test]
fn a_full_refill_binds_the_request_that_was_told_and_leaves_the_others_to_the_counter() {
    let (mut rig, spent) = (Rig::unlimited(), requests_left(0.0, Millis::secs(40)));
    rig.serve(&[spent]);
    let (id, _) = rig.send(rig.ticket(1));
    let (stated_wait, allowances) = (spent.resets_in, vec![spent]);
    rig.see(id, Seen::Refused(Refusal { class: Class::RateLimit, symptom: None, stated_wait, allowances }));
    let (told, other) = (rig.enqueue(rig.retry(1), Terms::default()), rig.ask(2));
    assert_eq!(rig.next(), other);
    assert!(rig.elapsed() < Millis::secs(40));
    assert_eq!(rig.next(), told);
    assert!(rig.elapsed() >= Millis::secs(40));
}
