mod classes;
mod limits;
mod precedence;
mod robustness;
mod waits;

use super::*;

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

fn judge_with(pairs: &[(&str, &str)], status: u16, message: &str) -> Diagnosis {
    judge(Response { headers: Some(&headers(pairs)), ..failure(status, message) })
}
