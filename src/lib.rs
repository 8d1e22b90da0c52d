//! The decision core of dsh-rideout: an event and the time go in, actions and the next deadline come out.
//! It has no clock, thread or I/O, so the addon, the WebAssembly module and the simulator all run the same code.

pub mod diagnose;
mod entry;
pub mod gate;
pub mod pattern;
pub mod redact;
pub mod signals;
pub mod time;
pub mod wire;
