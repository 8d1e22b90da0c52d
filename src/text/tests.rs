use super::*;

#[test]
fn chinese_around_pasted_code_is_chinese_and_japanese_is_not() {
    assert_eq!(Language::of("修一下 TypeError: cannot read properties of null"), Some(Language::Chinese));
    assert_eq!(Language::of("この関数を直して"), Some(Language::English));
    assert_eq!(Language::of("42?"), None);
}
