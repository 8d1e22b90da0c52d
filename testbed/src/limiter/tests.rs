use super::*;

fn limiter(yaml: &str) -> Limiter {
    Limiter::new(&serde_yaml_ng::from_str(yaml).unwrap(), 1)
}

fn admit(limiter: &mut Limiter, now: Millis, tokens: f64) -> bool {
    let fits = limiter.wait(now, tokens) == 0;
    if fits {
        limiter.take(now, tokens);
    }
    fits
}

#[test]
fn a_sliding_window_frees_each_slot_one_window_after_its_use() {
    let mut limiter = limiter("{kind: sliding-window, limit: 2, windowMs: 10000}");
    assert!(admit(&mut limiter, 0, 1.0) && admit(&mut limiter, 4000, 1.0));
    assert_eq!(limiter.wait(5000, 1.0), 5000);
    assert!(admit(&mut limiter, 10_000, 1.0));
    assert_eq!(limiter.wait(10_000, 1.0), 4000);
}

#[test]
fn a_fixed_window_frees_everything_at_the_reset_that_it_reports() {
    let mut limiter = limiter("{kind: fixed-window, limit: 2}");
    assert!(admit(&mut limiter, 0, 1.0) && admit(&mut limiter, 0, 1.0));
    let edge = limiter.wait(0, 1.0);
    assert_eq!(limiter.allowances(0)[0].resets_in, Some(rideout::time::Millis(edge)));
    assert!(!admit(&mut limiter, edge - 1, 1.0));
    assert_eq!(limiter.allowances(edge)[0].remaining, Some(2.0));
}

#[test]
fn a_token_bucket_refills_steadily() {
    let mut limiter = limiter("{kind: token-bucket, limit: 60000, unit: tokens}");
    assert!(admit(&mut limiter, 0, 60_000.0));
    assert_eq!(limiter.wait(1000, 5000.0), 4000);
}

#[test]
fn every_limit_of_a_list_applies() {
    let mut limiter = limiter("[{kind: concurrency, limit: 1}, {kind: sliding-window, limit: 2}]");
    for _ in 0..2 {
        assert!(admit(&mut limiter, 0, 1.0) && !admit(&mut limiter, 0, 1.0));
        limiter.release();
    }
    assert_eq!(limiter.wait(0, 1.0), MINUTE);
}

#[test]
fn a_neighbour_uses_up_the_allowance_until_the_limit_lifts() {
    let mut limiter = limiter("{kind: sliding-window, limit: 3, neighbourPerMinute: 600, liftsAtMs: 20000}");
    assert!(!admit(&mut limiter, 19_999, 1.0));
    assert!(admit(&mut limiter, 20_000, 1.0));
}
