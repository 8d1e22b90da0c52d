//! How well the real engine paces agents in the simulator. The bounds are loose: `snapshot.rs` holds exact figures.

use testbed::clock::MINUTE;
use testbed::sim::{Family, Policy, Rival, Scenario, Score, Simulation, generate};

/// Eight agents of 25 steps, under the given keys.
fn team(keys: &str) -> Scenario {
    Scenario { agents: 8, steps: 25, ..Scenario::parse(keys).unwrap().remove(0) }
}

#[track_caller]
fn assert_within(scenario: &Scenario, lost: f64, rejected: f64) {
    let score = Score::of(scenario, Policy::Rideout, 2);
    assert!(score.lost.is_some_and(|actual| actual <= lost) && score.rejected <= rejected, "{score:?} on {scenario:?}");
}

#[test]
fn with_no_limit_nothing_is_lost() {
    assert_within(&team("{}"), 0.0, 0.0);
}

#[test]
fn each_kind_of_limit_is_learned_without_hints() {
    for limiter in [
        "{kind: sliding-window, limit: 17}",
        "{kind: fixed-window, limit: 9, windowMs: 20000}",
        "{kind: token-bucket, limit: 36, burst: 3}",
        "{kind: token-bucket, limit: 350000, unit: tokens}",
        "{kind: concurrency, limit: 2}",
        "[{kind: sliding-window, limit: 22}, {kind: concurrency, limit: 3}]",
    ] {
        assert_within(&team(&format!("{{noisy: true, tokens: [9000, 700], limiter: {limiter}}}")), 0.08, 25.0);
    }
}

#[test]
fn a_fixed_window_of_any_length_is_learned() {
    for window in ["limit: 11, windowMs: 35000", "limit: 21, windowMs: 67000"] {
        assert_within(&team(&format!("{{noisy: true, limiter: {{kind: fixed-window, {window}}}}}")), 0.08, 24.0);
    }
}

#[test]
fn a_least_gap_between_requests_is_narrowed_down() {
    assert_within(&Scenario { steps: 60, ..team("limiter: {kind: token-bucket, limit: 13, burst: 1}") }, 0.1, 8.0);
}

#[test]
fn a_slow_way_to_the_provider_hides_no_limit() {
    for lag in ["sendLagMs: 900", "transitMs: 400"] {
        for limiter in ["kind: sliding-window, limit: 32", "kind: concurrency, limit: 3"] {
            assert_within(&team(&format!("{{{lag}, latencyMs: 7000, limiter: {{{limiter}}}}}")), 0.12, 14.0);
        }
    }
    let configured =
        "{sendLagMs: 900, limiter: {kind: sliding-window, limit: 20}, config: {limits: {mock: {rpm: 20}}}}";
    assert_within(&team(configured), 0.05, 0.0);
}

#[test]
fn random_rejections_are_retried_at_once_even_under_a_limit() {
    assert_within(&team("limiter: {kind: crowded, rejectRatio: 0.5}"), 0.25, 125.0);
    assert_within(&team("limiter: [{kind: sliding-window, limit: 18}, {kind: crowded, rejectRatio: 0.2}]"), 0.08, 60.0);
}

#[test]
fn a_crowd_that_sends_in_bursts_does_not_imagine_a_limit() {
    let noisy = team("{noisy: true, latencyMs: 6000, limiter: {kind: crowded, rejectRatio: 0.72}}");
    assert_within(&Scenario { agents: 48, steps: 8, ..noisy }, 0.8, 300.0);
    let steady = team("{hint: text, latencyMs: 9000, limiter: {kind: crowded, rejectRatio: 0.55}}");
    assert_within(&Scenario { agents: 90, steps: 8, ..steady }, 0.15, 150.0);
}

#[test]
fn random_rejections_do_not_wear_down_a_large_cap() {
    let keys = "{latencyMs: 2500, limiter: [{kind: concurrency, limit: 45}, {kind: crowded, rejectRatio: 0.15}]}";
    assert_within(&Scenario { agents: 90, steps: 14, ..team(keys) }, 0.3, 35.0);
}

#[test]
fn a_neighbour_on_the_key_is_not_mistaken_for_random_rejection() {
    assert_within(&team("limiter: {kind: sliding-window, limit: 26, neighbourPerMinute: 9}"), 0.15, 45.0);
    assert_within(&team("{hint: text, limiter: {kind: token-bucket, limit: 30, neighbourPerMinute: 9}}"), 0.25, 45.0);
}

#[test]
fn true_headers_leave_few_rejections_once_they_are_borne_out() {
    for kind in ["sliding-window", "fixed-window", "token-bucket"] {
        for limit in ["limit: 18", "limit: 300000, unit: tokens"] {
            let keys = format!(
                "{{allowanceHeaders: true, noisy: true, tokens: [9000, 700], limiter: {{kind: {kind}, {limit}}}}}"
            );
            assert_within(&team(&keys), 0.1, 12.0);
        }
    }
}

#[test]
fn configured_limits_leave_no_rejections() {
    let limiter = "[{kind: sliding-window, limit: 20}, {kind: sliding-window, limit: 350000, unit: tokens},
        {kind: concurrency, limit: 4}]";
    let config = "{limits: {mock: {rpm: 20, tpm: 350000, concurrency: 4}}}";
    assert_within(
        &team(&format!("{{noisy: true, tokens: [9000, 700], limiter: {limiter}, config: {config}}}")),
        0.05,
        0.0,
    );
}

#[test]
fn a_limit_for_the_whole_account_is_told_from_one_for_each_model() {
    for scope in ["models: 3", "models: 3, hint: header", "models: 2, limitedModels: 2", "models: 2, limitedModels: 1"]
    {
        for limiter in ["kind: sliding-window, limit: 16", "kind: concurrency, limit: 2"] {
            assert_within(&team(&format!("{{{scope}, limiter: {{{limiter}}}}}")), 0.04, 11.0);
        }
    }
    let config = "{limits: {mock: {rpm: 16, shared: true}}}";
    assert_within(
        &team(&format!("{{models: 3, limiter: {{kind: sliding-window, limit: 16}}, config: {config}}}")),
        0.01,
        0.0,
    );
}

#[test]
fn output_tokens_that_are_charged_at_the_end_are_learned() {
    for (weights, limit) in [("inputWeight: 0, outputWeight: 1", 12_000), ("outputWeight: 4", 250_000)] {
        let limiter = format!("{{kind: token-bucket, limit: {limit}, unit: tokens}}");
        assert_within(&team(&format!("{{{weights}, tokens: [9000, 400], limiter: {limiter}}}")), 0.03, 20.0);
    }
}

#[test]
fn a_limit_that_bans_is_soon_left_alone() {
    for keys in ["banMs: 240000", "banMs: 420000, hint: header"] {
        let scenario = team(&format!("{{{keys}, limiter: {{kind: sliding-window, limit: 24}}}}"));
        assert_within(&Scenario { steps: 75, ..scenario }, 0.8, 25.0);
    }
}

#[test]
fn a_crowds_quick_tries_do_not_crowd_an_earlier_ban_out_of_the_evidence() {
    let scenario = team("{hint: text, banMs: 400000, limiter: {kind: fixed-window, limit: 50}}");
    assert_within(&Scenario { agents: 32, steps: 30, ..scenario }, 0.8, 60.0);
}

#[test]
fn a_crowd_does_not_take_a_limit_for_random_rejection_nor_the_reverse() {
    let crowd = |keys| Scenario { agents: 28, steps: 10, latency_ms: 2800, ..team(keys) };
    assert_within(&crowd("{noisy: true, limiter: {kind: concurrency, limit: 11}}"), 0.05, 30.0);
    assert_within(&crowd("{noisy: true, limiter: {kind: token-bucket, limit: 110, burst: 3}}"), 0.05, 40.0);
    assert_within(&crowd("{outputWeight: 1, limiter: {kind: crowded, rejectRatio: 0.45}}"), 0.2, 100.0);
}

#[test]
fn an_outage_that_is_on_at_the_first_request_is_not_hammered() {
    assert_within(&Scenario { agents: 1, ..team("limiter: {kind: outage, fromMs: 0, forMs: 240000}") }, 0.2, 70.0);
}

#[test]
fn full_speed_returns_when_a_limit_lifts() {
    for limit in ["kind: sliding-window, limit: 15", "kind: concurrency, limit: 2"] {
        let scenario = Scenario { steps: 120, ..team(&format!("limiter: {{{limit}, liftsAtMs: 200000}}")) };
        assert_within(&scenario, 0.2, 5.0);
    }
}

#[test]
fn a_request_that_can_never_fit_hardly_slows_the_others() {
    for keys in ["{}", "hint: header", "limiter: {kind: sliding-window, limit: 20}"] {
        assert_within(&Scenario { oversized: 1, ..team(keys) }, if keys == "hint: header" { 0.25 } else { 0.1 }, 25.0);
    }
}

#[test]
fn several_such_requests_do_not_take_every_turn_between_them() {
    for keys in
        ["{}", "limiter: {kind: concurrency, limit: 4}", "{hint: header, limiter: {kind: fixed-window, limit: 24}}"]
    {
        assert_within(&Scenario { oversized: 3, ..team(keys) }, 0.12, 25.0);
    }
}

#[test]
fn no_agent_starves() {
    let scenario = Scenario { agents: 30, steps: 8, ..team("limiter: {kind: sliding-window, limit: 15}") };
    let (mut served_at, mut longest) = (vec![0; scenario.agents], 0);
    Simulation::new(&scenario, Policy::Rideout, 0).watch(|visit| {
        if visit.accepted {
            longest = longest.max(visit.at - std::mem::replace(&mut served_at[visit.agent], visit.at));
        }
    });
    // A fair turn comes every two minutes.
    assert!(longest < 4 * MINUTE, "{longest} ms");
}

#[test]
fn four_processes_on_one_key_all_finish() {
    assert_within(&team("{processes: 4, limiter: {kind: sliding-window, limit: 24}}"), 0.3, 100.0);
}

#[test]
fn a_run_is_determined_by_its_seed() {
    let scenario = generate(Family::LimitAndRandom, 5001);
    let play = |seed| Simulation::new(&scenario, Policy::Rideout, seed).play();
    assert_eq!(play(1), play(1));
    assert_ne!(play(1), play(2));
}

#[test]
fn the_rivals_spend_their_documented_budgets_and_stop() {
    let scenario = Scenario::parse("limiter: {kind: crowded, rejectRatio: 1}").unwrap().remove(0);
    let attempts = |rival| Simulation::new(&scenario, Policy::Rival(rival), 0).play().rejected;
    assert_eq!([attempts(Rival::Stock), attempts(Rival::OmpRetry)], [6, 11]);
    // Its turns are so long that it never sends eight follow-ups in half an hour.
    assert!(attempts(Rival::ModelAutoRetry) > 9 * 12);
}
