//! What an unquoted word means in kubectl's dialect of YAML 1.1.

use serde_json::Number;

use super::Content;

/// `None` for a string.
pub fn resolve(word: &str) -> Result<Option<Content<'static>>, &'static str> {
    Ok(match word {
        "" | "~" | "null" | "Null" | "NULL" => Some(Content::Null),
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "true" | "True" | "TRUE" => {
            Some(Content::Bool(true))
        }
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" | "false" | "False" | "FALSE" => {
            Some(Content::Bool(false))
        }
        _ if matches!(unsigned(word), ".inf" | ".Inf" | ".INF")
            || matches!(word, ".nan" | ".NaN" | ".NAN") =>
        {
            return Err("has a number that JSON cannot hold; put it in quotes");
        }
        _ if word.starts_with('.') => float(word).map(Content::Number),
        _ if word.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '+' | '-')) => {
            let digits = word.replace('_', "");
            integer(&digits).or_else(|| float(&digits)).map(Content::Number)
        }
        _ => None,
    })
}

fn unsigned(word: &str) -> &str {
    word.strip_prefix(['+', '-']).unwrap_or(word)
}

fn integer(word: &str) -> Option<Number> {
    let (radix, digits) = match unsigned(word).split_at_checked(2) {
        Some(("0x" | "0X", digits)) => (16, digits),
        Some(("0o" | "0O", digits)) => (8, digits),
        Some(("0b" | "0B", digits)) => (2, digits),
        _ => (if unsigned(word).starts_with('0') { 8 } else { 10 }, unsigned(word)),
    };
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?);
    Number::from_i128(if word.starts_with('-') { -magnitude } else { magnitude })
}

/// `3.0` reaches the API server as `3`.
fn float(word: &str) -> Option<Number> {
    let value: f64 = word.parse().ok()?;
    let is_whole = value.fract() == 0.0 && value.abs() < i64::MAX as f64;
    if is_whole { Some((value as i64).into()) } else { Number::from_f64(value) }
}
