//! Chooses when to try, given how long each possible provider would keep a request waiting.

/// The wait before the first try of the cheapest schedule of tries. A try costs `price`, and time during which the
/// route stood open costs its length. `waits` is in ascending order, and each is equally likely.
pub fn best_wait(waits: &[f64], price: f64) -> f64 {
    // Only an instant at which some provider opens is worth a try. For each: the wait, and the count and the sum of
    // all the waits up to it.
    let mut steps = vec![(0.0, 0.0, 0.0)];
    let (mut count, mut sum) = (0.0, 0.0);
    for same in waits.chunk_by(|a, b| a == b) {
        (count, sum) = (count + same.len() as f64, sum + same[0] * same.len() as f64);
        steps.push((same[0], count, sum));
    }
    // Working backwards: the cost still to come after a failed try at each step, and the best next try.
    let mut to_come = vec![0.0; steps.len()];
    let mut first_try = 0.0;
    for failed in (0..steps.len() - 1).rev() {
        let (_, ruled_out, their_sum) = steps[failed];
        let mut least = f64::INFINITY;
        for (&(wait, open, open_sum), after) in steps.iter().zip(&to_come).skip(failed + 1) {
            let wasted = (open - ruled_out) * wait - (open_sum - their_sum);
            if wasted >= least {
                break;
            }
            if wasted + after < least {
                (least, first_try) = (wasted + after, wait);
            }
        }
        to_come[failed] = least + price * (count - ruled_out);
    }
    first_try
}

/// The time that waiting for `wait` is expected to waste.
pub fn waste(waits: &[f64], wait: f64) -> f64 {
    waits.iter().take_while(|&&opens| opens < wait).map(|opens| wait - opens).sum::<f64>() / waits.len() as f64
}

/// The wait that is expected to waste `amount`.
pub fn wait_to_waste(waits: &[f64], amount: f64) -> f64 {
    let mut sum = amount * waits.len() as f64;
    let reached = |(open, opens): (usize, &f64)| {
        sum += opens;
        sum / (open + 1) as f64
    };
    waits.iter().enumerate().map(reached).fold(f64::INFINITY, f64::min)
}

/// The chance that a request sent after `wait` meets a closed route.
pub fn doubt(waits: &[f64], wait: f64) -> f64 {
    1.0 - waits.partition_point(|&opens| opens <= wait) as f64 / waits.len() as f64
}
