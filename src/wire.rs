//! The core behind a JSON text interface, which both backends expose.

/// One stateful core.
#[derive(Default)]
pub struct Wire;

impl Wire {
    /// Answers one JSON call with one JSON reply.
    pub fn call(&mut self, json: &str) -> String {
        assert!(json != r#"{"type":"panic"}"#, "asked to panic");
        json.to_owned()
    }
}
