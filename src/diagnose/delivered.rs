//! Finds the error in a response whose status says that all is well. The model's output is never taken for one.

use serde_json::Value;

/// Fields that hold the model's output.
const OUTPUT_FIELDS: [&str; 6] = ["choices", "candidates", "delta", "response", "content", "output"];
/// What shows an error beside output, and where it sits. MiniMax has a `base_resp` in every event, with the code 0 if all is well.
const NESTED_ERRORS: [(&str, &str); 4] = [
    ("/error", "/error"),
    ("/response/error", "/response/error"),
    ("/choices/0/error", "/choices/0/error"),
    ("/base_resp/status_code", "/base_resp"),
];
/// Fields that make an error of an object without output, if they hold text.
const MESSAGE_FIELDS: [&str; 7] = ["message", "msg", "Message", "detail", "error_msg", "errmsg", "error_message"];

/// What came with a status below 400.
#[derive(Debug, Default)]
pub struct Delivery {
    pub is_stream: bool,
    pub error: Option<String>,
}

impl Delivery {
    /// `body` is the end of the response, or all of a short one.
    pub fn read(content_type: &str, body: &str) -> Delivery {
        let body = body.trim();
        let is_stream = content_type.contains("stream") || body.lines().any(|line| line.starts_with("data:"));
        let is_prose = !is_stream && !content_type.contains("html") && body.starts_with(char::is_alphanumeric);
        let error = error_in_json(body).or_else(|| last_error_event(body)).or(is_prose.then(|| body.to_owned()));
        Delivery { is_stream, error }
    }
}

fn last_error_event(body: &str) -> Option<String> {
    let lines: Vec<_> = std::iter::once("").chain(body.lines()).collect();
    lines.array_windows().rev().find_map(|[before, line]| {
        let data = line.strip_prefix("data:").unwrap_or(line).trim();
        let is_named_error = before.strip_prefix("event:").is_some_and(|name| name.trim() == "error");
        error_in_json(data).or(is_named_error.then(|| data.to_owned()))
    })
}

fn error_in_json(text: &str) -> Option<String> {
    let value: Value = serde_json::from_str(text).ok()?;
    // Google wraps its errors in a list.
    let value = value.get(0).unwrap_or(&value);
    let nested = NESTED_ERRORS.iter().find(|(sign, _)| value.pointer(sign).is_some_and(is_set)).map(|&(_, path)| path);
    if OUTPUT_FIELDS.iter().any(|field| is_set(&value[field])) {
        return value.pointer(nested?).map(Value::to_string);
    }
    let has_message = MESSAGE_FIELDS.iter().any(|field| value[field].is_string() && is_set(&value[field]));
    (nested.is_some() || has_message).then(|| text.to_owned())
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::Bool(flag) => *flag,
        Value::Number(number) => number.as_f64() != Some(0.0),
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => items.iter().any(is_set),
        Value::Object(fields) => fields.values().any(is_set),
    }
}
