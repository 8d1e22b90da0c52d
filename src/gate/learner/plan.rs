//! Chooses when to try, given how long each possible provider would keep a request waiting.
//! Costs are counted in rejections.

/// What one possible provider holds in store for a request.
#[derive(Clone, Copy, Debug)]
pub struct Prospect {
    /// The time until it would accept the request.
    pub wait: f64,
    /// The cost of each millisecond by which the request is later than that.
    pub urgency: f64,
    /// The cost of trying too early.
    pub price: f64,
}

/// Totals over the prospects that are open after `wait`.
#[derive(Clone, Copy, Debug, Default)]
struct Step {
    wait: f64,
    count: f64,
    price: f64,
    urgency: f64,
    /// The sum of each one's urgency times its wait.
    moment: f64,
}

impl Step {
    /// What trying after `wait` wastes, over all of these prospects.
    fn waste(&self, wait: f64) -> f64 {
        self.urgency * wait - self.moment
    }
}

/// Equally likely prospects.
#[derive(Clone, Debug)]
pub struct Outlook {
    /// One with nothing open, then one for each instant at which a prospect opens. Only those are worth a try.
    steps: Vec<Step>,
    all: Step,
}

impl Outlook {
    pub fn new(mut prospects: Vec<Prospect>) -> Outlook {
        prospects.sort_unstable_by(|a, b| a.wait.total_cmp(&b.wait));
        let (mut steps, mut all) = (vec![Step::default()], Step::default());
        for together in prospects.chunk_by(|a, b| a.wait == b.wait) {
            for &Prospect { wait, urgency, price } in together {
                let moment = all.moment + urgency * wait;
                all = Step {
                    wait,
                    count: all.count + 1.0,
                    price: all.price + price,
                    urgency: all.urgency + urgency,
                    moment,
                };
            }
            steps.push(all);
        }
        Outlook { steps, all }
    }

    /// The wait before the first try of the cheapest schedule of tries.
    pub fn best_wait(&self) -> f64 {
        // Working backwards: the cost still to come after a failed try at each step, and the best try to follow it.
        let mut to_come = vec![0.0; self.steps.len()];
        let mut next_try = 0.0;
        for (index, failed) in self.steps.iter().enumerate().rev().skip(1) {
            let mut least = f64::INFINITY;
            for (step, after) in self.steps.iter().zip(&to_come).skip(index + 1) {
                let wasted = step.waste(step.wait) - failed.waste(step.wait);
                if wasted >= least {
                    break;
                }
                let cost = wasted + (self.all.price - step.price) + after;
                if cost < least {
                    (least, next_try) = (cost, step.wait);
                }
            }
            to_come[index] = least;
        }
        next_try
    }

    /// The chance that a request sent now meets a closed route.
    pub fn p_reject(&self) -> f64 {
        1.0 - self.open_after(0.0).count / self.all.count
    }

    /// The wait after which the route is as likely open as not.
    pub fn median(&self) -> f64 {
        self.steps.iter().find(|step| step.count >= self.all.count / 2.0).map_or(0.0, |step| step.wait)
    }

    /// The mean cost of trying too early.
    pub fn price(&self) -> f64 {
        self.all.price / self.all.count
    }

    /// What waiting for `wait` is expected to waste.
    pub fn waste(&self, wait: f64) -> f64 {
        self.open_after(wait).waste(wait) / self.all.count
    }

    /// The wait that is expected to waste `cost`.
    pub fn wait_to_waste(&self, cost: f64) -> f64 {
        let reached = |step: &Step| (cost * self.all.count + step.moment) / step.urgency;
        self.steps.iter().skip(1).map(reached).fold(f64::INFINITY, f64::min)
    }

    /// The wait that would save the most over `planned`, counting only the prospects that it is long enough for.
    pub fn most_promising(&self, planned: f64) -> f64 {
        let saving = |step: &&Step| step.urgency * (planned - step.wait);
        let earlier = self.steps.iter().filter(|step| saving(step) > 0.0);
        earlier.max_by(|a, b| saving(a).total_cmp(&saving(b))).map_or(0.0, |step| step.wait)
    }

    fn open_after(&self, wait: f64) -> Step {
        self.steps.iter().rev().find(|step| step.wait <= wait).copied().unwrap_or_default()
    }
}
