//! A seeded slice of the benchmark. Any change in pacing shows in it, and must be looked at before it is accepted.

use rayon::prelude::*;
use testbed::sim::{Family, Policy, Score, generate};

const SEEDS: std::ops::Range<u64> = 5000..5003;
const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/snapshot.txt");

#[test]
fn every_family_is_finished_with_the_committed_score() {
    let row = |&(family, name): &(Family, &str)| {
        let scores: Vec<_> = SEEDS.map(|seed| Score::of(&generate(family, seed), Policy::Rideout, 1)).collect();
        let score = Score::mean(&scores);
        assert_eq!(score.finished, 1.0, "{name}");
        format!("{name}: {score}\n")
    };
    let actual: String = Family::ALL.par_iter().map(row).collect();
    if std::env::var_os("UPDATE_SNAPSHOT").is_some() {
        std::fs::write(PATH, &actual).unwrap();
    }
    let committed = std::fs::read_to_string(PATH).unwrap();
    assert!(actual == committed, "Set UPDATE_SNAPSHOT=1 to accept:\n{actual}\nin place of:\n{committed}");
}
