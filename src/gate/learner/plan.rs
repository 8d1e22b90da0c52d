//! Chooses when to try, given how long each possible provider would keep a request waiting. Costs are in rejections.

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

/// Equally likely prospects, soonest first.
pub struct Outlook(Vec<Prospect>);

impl Outlook {
    pub fn new(mut prospects: Vec<Prospect>) -> Outlook {
        prospects.sort_by(|a, b| a.wait.total_cmp(&b.wait));
        Outlook(prospects)
    }

    /// The wait before the first try of the cheapest schedule of tries. Only the instants at which a prospect opens are
    /// worth a try. Working backwards, `rest[n]` is the least cost once the first `n` prospects are ruled out, with the
    /// price of the try that did so.
    pub fn best_wait(&self) -> f64 {
        let (mut rest, mut prices, mut first_try) = (vec![0.0; self.0.len() + 1], 0.0, 0.0);
        for ruled_out in (0..self.0.len()).rev() {
            let (mut least, mut wasted, mut urgency, mut last) = (f64::INFINITY, 0.0, 0.0, 0.0);
            for (prospect, rest) in self.0[ruled_out..].iter().zip(&rest[ruled_out + 1..]) {
                wasted += urgency * (prospect.wait - last);
                (urgency, last) = (urgency + prospect.urgency, prospect.wait);
                if wasted + rest < least {
                    (least, first_try) = (wasted + rest, prospect.wait);
                }
            }
            prices += self.0[ruled_out].price;
            rest[ruled_out] = least + prices;
        }
        first_try
    }

    /// The wait after which the provider is as likely open as not.
    pub fn median(&self) -> f64 {
        self.0[self.0.len() / 2].wait
    }

    pub fn mean(&self, of: impl Fn(&Prospect) -> f64) -> f64 {
        self.0.iter().map(of).sum::<f64>() / self.0.len() as f64
    }
}
