//! The Node-API addon. A panic that crossed into Node would abort the host, so every export catches it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi_derive::napi;

use super::panics;
use crate::wire::Wire;

/// One core, freed when JavaScript collects the object.
#[napi]
pub struct Core {
    wire: Wire,
}

#[napi]
impl Core {
    /// Makes a core that shares nothing with any other.
    #[napi(constructor, catch_unwind)]
    pub fn new() -> Self {
        panics::capture();
        Self { wire: Wire::default() }
    }

    /// Answers one message. After an error the core's state is unknown, and the caller drops it.
    #[napi(catch_unwind)]
    pub fn call(&mut self, json: String) -> napi::Result<String> {
        catch_unwind(AssertUnwindSafe(|| self.wire.call(&json)))
            .map_err(|_| napi::Error::from_reason(panics::take_report()))
    }
}
