//! Keeps a panic's report for JavaScript instead of printing it into the host's terminal.

use std::cell::Cell;
use std::sync::Once;

thread_local! {
    static REPORT: Cell<String> = const { Cell::new(String::new()) };
}

/// Replaces the panic hook. Each binary has its own copy of the standard library, so no other addon is affected.
pub fn capture() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        std::panic::set_hook(Box::new(|panic| {
            let message = panic.payload_as_str().unwrap_or("no message");
            let place = panic.location().map(|place| format!(" at {place}")).unwrap_or_default();
            // A thread that is ending has lost its locals, and a second panic here would abort the process.
            let _ = REPORT.try_with(|report| report.set(format!("the core panicked{place}: {message}")));
        }));
    });
}

/// The place and message of this thread's last panic, or nothing if they have been taken already.
pub fn take_report() -> String {
    REPORT.take()
}
