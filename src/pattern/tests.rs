use super::*;

/// Each verdict is what `new RegExp(pattern, 'i').test(text)` gives.
const AS_IN_JAVASCRIPT: &[(&str, &str, bool)] = &[
    (r"^\s*429\b", " 429错误", true),
    (r"^\s*429\b", "4290", false),
    (r"^\s*429\b(?!x)", "\u{feff}429错误", true),
    (r"(?<!\d)429\B", "4290", true),
    (r"(?<!\d)429\B", "429 ", false),
    (r"SLOW down", "slow DOWN", true),
    (r"\d", "４", false),
    (r"^\w+$", "限流", false),
    (r"^[\W]+$", "限流", true),
    (r"limit(?! is 0)", "limit is 0", false),
    (r"(?<=code: *)17", "code:  17", true),
    (r"(\w+) \1", "busy BUSY", true),
    (r"(?<word>\w+) \k<word>", "busy idle", false),
    (r#"{"code":7}"#, r#"{"code":7}"#, true),
    (r"^a{2,}b{1}c{,2}$", "aaabc{,2}", true),
    (r"a.b", "a\rb", false),
    (r"a[^]b", "a\nb", true),
    (r"a[]", "a]", false),
    (r"^[[&&~-]+$", "[&~-", true),
    (r"^[\d-x]+$", "1-x", true),
    (r"[a-c]", "B", true),
    (r"\u9650\x41\/\<\A\z", "限a/<Az", true),
    (r"\ud83d\ude00\cJ", "😀\n", true),
    (r"busy$", "busy\n", false),
];

#[test]
fn patterns_mean_what_they_mean_in_javascript() {
    for &(source, text, expected) in AS_IN_JAVASCRIPT {
        assert_eq!(Pattern::new(source).unwrap().is_match(text), expected, "{source} on {text:?}");
    }
}

#[test]
fn faulty_and_oversized_patterns_are_refused_with_a_cause() {
    let long = "a".repeat(LONGEST_PATTERN + 1);
    for source in ["(", "a)", "[a", "*a", "a\\", "[z-a]", r"\p{L}", "((a{99}){99}){99}", &long] {
        assert!(Pattern::new(source).is_err_and(|cause| !cause.is_empty()), "{source}");
    }
}

#[test]
fn catastrophic_patterns_finish_without_matching() {
    let text = "a".repeat(200) + "!";
    for source in ["^(a+)+$", r"^(a|aa)+\1$", "^(?:(?=a)a+)+$"] {
        assert!(!Pattern::new(source).unwrap().is_match(&text), "{source}");
    }
}

#[test]
fn a_lookaround_still_matches_at_the_end_of_the_longest_text() {
    let text = "ab ".repeat(SEARCHED_BYTES / 3 - 2) + "busy";
    assert!(Pattern::new(r"(?<!not )\b(busy|full)\b").unwrap().is_match(&text));
}
