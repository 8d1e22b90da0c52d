//! Development tools: limiter models, and the HTTP provider and the simulator that share them.

pub mod clock;
pub mod limiter;
pub mod provider;
pub mod sim;
