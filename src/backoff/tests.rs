use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;

use super::*;

#[test]
fn waits_double_within_their_spread_and_never_pass_the_cap() {
    let (ladder, mut rng) = (Backoff::doubling(Millis(100), Millis::secs(1)), Xoshiro256PlusPlus::seed_from_u64(1));
    for (earlier, range) in [(0, 80..=120), (2, 320..=480), (4, 800..=1000), (u32::MAX, 800..=1000)] {
        assert!((0..50).all(|_| range.contains(&ladder.jittered(earlier, 0.2, &mut rng).0)), "after {earlier}");
    }
}
