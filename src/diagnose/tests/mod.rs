mod classes;
mod evidence;
mod limits;
mod outages;
mod precedence;
mod robustness;
mod waits;
mod windows;

use super::*;
use crate::time::SECOND;

/// 2027-01-04T09:00:00Z, a Monday.
const NOW: Time = Time(1_799_053_200_000);

fn headers(pairs: &[(&str, &str)]) -> Headers {
    pairs.iter().map(|&(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// A failure that the host gave no useful code.
fn failure(status: u16, message: &str) -> Response<'_> {
    Response { provider: "acme", message, code: "PI_AI_ERROR", status: Some(status), ..Response::default() }
}

fn judge(response: Response) -> Diagnosis {
    diagnose(&response, &Matching::default(), NOW)
}

#[track_caller]
fn assert_all(class: Option<Class>, code: &str, cases: &[(u16, &str)]) {
    for &(status, message) in cases {
        let found = judge(failure(status, message));
        assert_eq!((found.class, &*found.code), (class, code), "{status} {message}: {}", found.evidence);
    }
}

/// The words change nothing: the status alone decides.
#[track_caller]
fn assert_no_evidence(cases: &[(u16, &str)]) {
    for &case in cases {
        assert_all((case.0 >= 500).then_some(Class::Outage), "PI_AI_ERROR", &[case]);
    }
}

#[track_caller]
fn assert_waits(cases: &[(&str, Option<Millis>)]) {
    for &(message, wait) in cases {
        assert_eq!(judge(failure(429, message)).stated_wait, wait, "{message}");
    }
}

fn judge_with(pairs: &[(&str, &str)], status: u16, message: &str) -> Diagnosis {
    judge(Response { headers: Some(&headers(pairs)), ..failure(status, message) })
}
