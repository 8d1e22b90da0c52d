//! What the simulator asks of a host process, whichever retry policy it runs.

use rideout::protocol::Failure;
use rideout::signals::Headers;

use crate::clock::Millis;

/// An agent's number.
pub type Agent = usize;

/// Something that happens to an agent.
#[derive(Clone, Debug)]
pub enum News {
    /// It is ready to send its next step.
    Ready {
        /// The number of its model.
        model: usize,
        /// About how many tokens the step has.
        tokens: f64,
    },
    /// Its request has left the process.
    Departed,
    /// Its response has begun.
    Accepted(Headers),
    /// Its response has ended.
    Answered {
        /// The tokens read.
        input: f64,
        /// The tokens written.
        output: f64,
    },
    /// It was throttled.
    Rejected(Failure, Headers),
    /// Its task is done.
    Done,
}

/// What a process wants after each call.
#[derive(Debug, Default)]
pub struct Orders {
    /// The agents whose requests go now.
    pub send: Vec<Agent>,
    /// When to call again with no news.
    pub wake_at: Option<Millis>,
}

/// A host process. Times count from the start of the run.
pub trait Client {
    /// Takes one agent's news, or none at a time that it asked for.
    fn handle(&mut self, now: Millis, news: Option<(Agent, News)>) -> Orders;
}
