//! The decision core of dsh-rideout: an event and the time go in, actions and the next deadline come out.
//! It has no clock, thread or I/O, so the addon, the WebAssembly module and the simulator all run the same code.

pub mod backoff;
pub mod config;
pub mod diagnose;
pub mod engine;
mod entry;
pub mod gate;
mod log;
pub mod pattern;
pub mod protocol;
mod recovery;
pub mod redact;
pub mod scheduler;
pub mod signals;
mod text;
pub mod time;
pub mod wire;
