//! Scores on generated scenarios.

use std::ops::Range;

use rayon::prelude::*;
use testbed::sim::{Family, Policy, Rival, Scenario, Score, generate};

const POLICIES: [(&str, Policy); 4] = [
    ("stock DSH", Policy::Rival(Rival::Stock)),
    ("dsh-omp-retry", Policy::Rival(Rival::OmpRetry)),
    ("dsh-model-auto-retry", Policy::Rival(Rival::ModelAutoRetry)),
    ("dsh-rideout", Policy::Rideout),
];
const PROCESSES: usize = 4;
const SHARED_FAMILIES: [Family; 5] =
    [Family::Requests, Family::Tokens, Family::Concurrency, Family::TwoLimits, Family::Headers];

/// Prints each policy's score on each family, and returns their overall scores.
pub fn policies(seeds: Range<u64>) -> Vec<(&'static str, Score)> {
    println!("The first three columns are models of those policies' documented defaults, not their code.");
    let names = POLICIES.map(|(name, _)| name);
    let overall = table(&names, &Family::ALL, |family, column| {
        seeds.clone().into_par_iter().map(|seed| Score::of(&generate(family, seed), POLICIES[column].1, 1)).collect()
    });
    names.into_iter().zip(overall).collect()
}

/// Prints the scores of one process and of several that share the key, on the same scenarios.
pub fn processes(seeds: Range<u64>) {
    let families: Vec<_> = Family::ALL.into_iter().filter(|(family, _)| SHARED_FAMILIES.contains(family)).collect();
    table(&["one process", "four processes"], &families, |family, column| {
        let scenarios = seeds
            .clone()
            .into_par_iter()
            .map(|seed| generate(family, seed))
            .filter(|scenario| scenario.agents >= PROCESSES);
        let processes = [1, PROCESSES][column];
        scenarios.map(|scenario| Score::of(&Scenario { processes, ..scenario }, Policy::Rideout, 1)).collect()
    });
}

/// Prints a Markdown table with a row for each family, and returns its last row: the mean over all scenarios.
fn table(columns: &[&str], families: &[(Family, &str)], score: impl Fn(Family, usize) -> Vec<Score>) -> Vec<Score> {
    println!("Each cell: tasks finished / time lost, where all finished / 429s per 100 steps.\n");
    print_row("", columns.iter().map(|name| name.to_string()));
    println!("|{}", "---|".repeat(columns.len() + 1));
    let mut all = vec![Vec::new(); columns.len()];
    for &(family, name) in families {
        let row = all.iter_mut().enumerate().map(|(column, all)| {
            let scores = score(family, column);
            all.extend_from_slice(&scores);
            Score::mean(&scores).to_string()
        });
        print_row(name, row);
    }
    let overall: Vec<_> = all.iter().map(|scores| Score::mean(scores)).collect();
    print_row(&format!("all {}", all[0].len()), overall.iter().map(Score::to_string));
    overall
}

fn print_row(name: &str, cells: impl Iterator<Item = String>) {
    let cells: String = cells.map(|cell| format!(" {cell:>21} |")).collect();
    println!("| {name:17} |{cells}");
}
