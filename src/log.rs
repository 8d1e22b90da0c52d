//! Collects the core's `tracing` events, so that they can travel to the host's logger in a reply.

use std::fmt::{Debug, Write};
use std::sync::{Arc, Mutex, PoisonError};

use serde::Serialize;
use tracing::field::Field;
use tracing::{Dispatch, Event, Level, Metadata, Subscriber, span};

/// One line for the host's logger.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct LogLine {
    /// The name of the logger's method.
    #[cfg_attr(test, ts(type = "'warn' | 'info' | 'debug'"))]
    level: &'static str,
    text: String,
}

#[derive(Default)]
struct Lines(Mutex<Vec<LogLine>>);

/// A log of one core's own, since several may share a process.
pub struct Log {
    lines: Arc<Lines>,
    dispatch: Dispatch,
}

impl Default for Log {
    fn default() -> Log {
        let lines = Arc::<Lines>::default();
        Log { dispatch: Dispatch::new(Arc::clone(&lines)), lines }
    }
}

impl Log {
    /// Returns what `work` returns, and what it logs.
    pub fn capture<T>(&self, work: impl FnOnce() -> T) -> (T, Vec<LogLine>) {
        let result = tracing::dispatcher::with_default(&self.dispatch, work);
        (result, std::mem::take(&mut self.lines.0.lock().unwrap_or_else(PoisonError::into_inner)))
    }
}

impl Subscriber for Lines {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event() && *metadata.level() <= Level::DEBUG
    }

    fn event(&self, event: &Event) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            let _ =
                if field.name() == "message" { write!(text, "{value:?}") } else { write!(text, " {field}={value:?}") };
        });
        let level = match *event.metadata().level() {
            Level::ERROR | Level::WARN => "warn",
            Level::INFO => "info",
            _ => "debug",
        };
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push(LogLine { level, text });
    }

    // The core opens no spans.
    fn new_span(&self, _: &span::Attributes) -> span::Id {
        span::Id::from_u64(1)
    }
    fn record(&self, _: &span::Id, _: &span::Record) {}
    fn record_follows_from(&self, _: &span::Id, _: &span::Id) {}
    fn enter(&self, _: &span::Id) {}
    fn exit(&self, _: &span::Id) {}
}
