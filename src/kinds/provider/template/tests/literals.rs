use super::super::parse;

/// Each pair is a valid literal and an invalid one close to it.
fn assert_boundaries(pairs: &[(&str, &str)]) {
    let parses = |literal| parse(&["{{ ", literal, " }}"].concat()).is_ok();
    for &(valid, invalid) in pairs {
        assert!(parses(valid), "{valid} should parse");
        assert!(!parses(invalid), "{invalid} should not parse");
    }
}

#[test]
fn integers() {
    assert_boundaries(&[
        ("0", "0_"),
        ("+1", "+"),
        ("07", "08"),
        ("0o7", "0o8"),
        ("0b1", "0b2"),
        ("0X_fF", "0x"),
        ("1_000", "1__000"),
        ("50", "50Mi"),
        ("18446744073709551615", "18446744073709551616"),
        ("+9223372036854775807", "+9223372036854775808"),
        ("-9223372036854775808", "-9223372036854775809"),
    ]);
}

#[test]
fn floats_and_complex_numbers() {
    assert_boundaries(&[
        (".5", "1.2.3"),
        ("08.", "8._0"),
        ("1E-3", "1e"),
        ("1e308", "1e309"),
        ("0x1.8p-2", "0x1.8"),
        ("08i", "0x8i"),
        ("1+2i", "1+2"),
        ("-1e+2-3e-4i", "1+2+3i"),
    ]);
}

#[test]
fn strings() {
    assert_boundaries(&[
        (r#" "\a\b\f\n\r\t\v\\" "#, r#" "\d" "#),
        (r#" "\"" "#, r#" "\'" "#),
        (r#" "\xff" "#, r#" "\xf" "#),
        (r#" "\377" "#, r#" "\400" "#),
        (r#" "\ud7ff" "#, r#" "\ud800" "#),
        (r#" "\U0010FFFF" "#, r#" "\U00110000" "#),
        (r#" `\` "#, r#" "\" "#),
        ("`a\nb`", "\"a\nb\""),
        ("`}}`", "`}}"),
    ]);
}

#[test]
fn characters() {
    assert_boundaries(&[("'é'", "'ab'"), (r"'\''", "''"), (r#"'"'"#, r#"'\"'"#)]);
}
