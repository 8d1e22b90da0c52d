use super::*;
use crate::pattern::Pattern;

fn rule(source: &str, class: Class, provider: Option<&str>) -> Rule {
    Rule { pattern: Pattern::new(source).unwrap(), class, provider: provider.map(String::from) }
}

fn names(names: &[&str]) -> Vec<String> {
    names.iter().map(|&name| name.to_owned()).collect()
}

#[test]
fn the_first_rule_for_the_route_outranks_the_built_in_diagnosis() {
    let rules = vec![
        rule("balance", Class::ThinkingBinding, Some("other")),
        rule("BALANCE", Class::Overloaded, Some("acme")),
        rule("balance|休息", Class::Terminal, None),
    ];
    let matching = Matching { rules, ..Matching::default() };
    let found = diagnose(&failure(500, "insufficient balance. Retry in 3s"), &matching, NOW);
    assert_eq!(
        (found.class, &*found.code, found.stated_wait),
        (Some(Class::Overloaded), "SERVER", Some(Millis::secs(3)))
    );
    assert_eq!(found.evidence, "rules[1]");

    let found = diagnose(&Response { body: Some(r"\u4f11\u606f"), ..failure(429, "Failed") }, &matching, NOW);
    assert_eq!((found.class, &*found.code), (Some(Class::Terminal), "QUOTA"));
}

#[test]
fn exclusions_apply_to_the_corrected_code_and_to_class_names() {
    assert!(!judge(Response { code: "QUOTA", ..failure(429, "rpm quota exceeded") }).excluded);
    assert!(judge(Response { code: "RATE_LIMIT", ..failure(429, "余额不足") }).excluded);
    let matching = Matching { exclude_codes: names(&["Usage-Window"]), ..Matching::default() };
    assert!(diagnose(&failure(429, "daily limit reached"), &matching, NOW).excluded);
    assert!(!diagnose(&failure(429, "rpm limit reached"), &matching, NOW).excluded);
}

#[test]
fn a_listed_code_makes_a_throttle_unless_it_is_also_excluded() {
    let listed = Matching { rate_limit_codes: names(&["quota", "timeout"]), ..Matching::default() };
    let class = |response: Response, matching: &Matching| diagnose(&response, matching, NOW).class;
    assert_eq!(class(Response { code: "TIMEOUT", ..failure(504, "") }, &listed), Some(Class::RateLimit));
    assert_eq!(class(failure(402, ""), &listed), Some(Class::Terminal));
    assert_eq!(class(failure(402, ""), &Matching { exclude_codes: Vec::new(), ..listed }), Some(Class::RateLimit));
}

#[test]
fn statuses_and_the_message_pattern_count_only_where_diagnosis_has_no_opinion() {
    let message_pattern = Pattern::new("nap").ok();
    let matching = Matching { rate_limit_statuses: vec![503], message_pattern, ..Matching::default() };
    let class = |status, message| diagnose(&failure(status, message), &matching, NOW).class;
    assert_eq!(class(503, ""), Some(Class::RateLimit));
    assert_eq!(class(500, "Take a nap"), Some(Class::RateLimit));
    assert_eq!(class(503, "Out of credits: take a nap"), Some(Class::Terminal));
    assert_eq!((class(500, ""), class(418, "")), (Some(Class::Outage), None));
}

#[test]
fn the_default_pattern_matches_a_leading_429_before_chinese() {
    let pattern = Matching::default().message_pattern.unwrap();
    assert!(pattern.is_match(" 429错误") && !pattern.is_match("4290"));
}
