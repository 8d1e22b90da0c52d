//! The learner's figures that were chosen by measurement. `npm run bench -- ablate` shows what they are worth.

macro_rules! tuning {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $default:expr,)*) => {
        /// Times are in milliseconds. A prior is the odds that a provider has the thing, and zero rules it out.
        #[derive(Clone, Copy, Debug)]
        pub struct Tuning { $($(#[$doc])* pub $name: $type,)* }

        impl Default for Tuning {
            fn default() -> Tuning { Tuning { $($name: $default,)* } }
        }
    };
}

tuning! {
    /// The prior of each kind of limiter.
    kind_prior: f64 = 0.2,
    /// The share of windows that are a minute long. The rest are spread evenly in the logarithm of their length.
    minute_share: f64 = 0.6,
    /// The factor on a limiter's prior for counting tokens.
    token_prior: f64 = 0.3,
    /// The same for counting output tokens apart, or several times.
    output_prior: f64 = 0.05,
    /// How many times they may count.
    output_weights: [f64; 6] = [2.0, 3.0, 4.0, 5.0, 7.0, 10.0],
    /// The factor for counting rejected requests.
    attempt_prior: f64 = 0.15,
    /// The same for covering all of an account's models.
    account_prior: f64 = 1.0,
    /// The same for a ceiling that drifts.
    drift_prior: f64 = 0.1,
    /// The same for a ban.
    ban_prior: f64 = 0.02,
    /// The same for having been quoted by the provider.
    quoted_prior: f64 = 10.0,
    /// The prior that an outage begins at any one request.
    outage_prior: f64 = 0.0013,
    /// The largest share of requests that is rejected at random. Above it, an outage is the better explanation.
    most_random: f64 = 0.85,
    /// The prior that a wait which seems to have been worked out is made up.
    made_up_prior: f64 = 0.1,
    /// How many accepts before the first rejection count against random rejection, which may have just set in.
    early_accepts: usize = 80,
    /// Ceilings are about this many requests high, with a long tail.
    typical_ceiling: f64 = 8.0,
    /// A limit that admits one request in this time is half as common as a generous one.
    slow_pace: f64 = 12_000.0,
    /// Outages and bans last about this long, with a long tail.
    typical_closure: f64 = 20_000.0,
    /// The chance that a rejection arrived out of order, or as early as a limiter needs it to have.
    lucky_timing: f64 = 0.35,
    /// How far a drifting ceiling may move with each request, in requests.
    drift: f64 = 0.15,
    /// The chance of an outcome that such a ceiling rules out.
    drift_noise: f64 = 0.04,
    /// After this many rejections in a row, more in quick succession would only crowd out older ones.
    flood: usize = 16,
    /// This many of the latest accepts are tested, as many spread over the rest, and those next to a rejection.
    accepts: usize = 48,
    /// How many trials a round replays in each space, which bounds the time of a call.
    round: usize = 2000,
    /// How many more rounds the best spaces get.
    refinements: usize = 10,
    /// How many of the best spaces are refined, and how many of the best hypotheses are given another cause.
    beam: usize = 4,
    /// The most causes in one hypothesis, for each scope.
    causes: usize = 2,
    /// The main trade-off: falling behind by one request costs as much as this many rejections.
    delay_cost: f64 = 1.0,
    /// The rejection probabilities of unanswered requests may add up to this, plus what a wait for them would waste.
    most_at_stake: f64 = 0.2,
    /// The rejection probability of a probe, or of a request sent without a forecast. From there up it is a test.
    doubtful: f64 = 0.3,
    /// A probe goes between half of this share of a hold and all of it.
    probe_point: f64 = 0.9,
    /// A limit is probed after this share of its age.
    probe_gap_per_age: f64 = 0.5,
    /// The least time between such probes.
    shortest_probe_gap: f64 = 55_000.0,
    /// Silence means acceptance after this many times the round trip of a slow rejection.
    quiet_ratio: f64 = 1.5,
    /// The share of that round trip which is remembered at each quicker one.
    trip_memory: f64 = 0.9,
}
