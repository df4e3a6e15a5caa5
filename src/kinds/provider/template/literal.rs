//! Go's string, character and number literals.

use std::{borrow::Cow, str::Chars};

/// The value of a `"..."` or `` `...` `` literal, or `None` if it has a bad escape. It is bytes
/// because escapes such as `\xff` can spell invalid UTF-8.
pub(super) fn string_value(literal: &str) -> Option<Cow<'_, [u8]>> {
    if let Some(raw) = between(literal, '`') {
        return Some(raw.bytes().filter(|&byte| byte != b'\r').collect());
    }
    let content = between(literal, '"')?;
    if !content.contains('\\') {
        return Some(content.as_bytes().into());
    }
    let mut value = Vec::new();
    let mut chars = content.chars();
    while !chars.as_str().is_empty() {
        match next_unit(&mut chars, '"')? {
            Unit::Byte(byte) => value.push(byte),
            Unit::Char(c) => value.extend(c.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    Some(value.into())
}

/// Whether a `'...'` literal holds exactly one character or escape.
pub(super) fn is_character(literal: &str) -> bool {
    between(literal, '\'').is_some_and(|content| {
        let mut chars = content.chars();
        next_unit(&mut chars, '\'').is_some() && chars.next().is_none()
    })
}

fn between(literal: &str, quote: char) -> Option<&str> {
    literal.strip_prefix(quote)?.strip_suffix(quote)
}

enum Unit {
    Byte(u8),
    Char(char),
}

fn next_unit(chars: &mut Chars, quote: char) -> Option<Unit> {
    let first = chars.next()?;
    if first != '\\' {
        return Some(Unit::Char(first));
    }
    let escape = chars.next()?;
    let mut digits = |count: usize, radix: u32| {
        (0..count).try_fold(0, |sum, _| Some(sum * radix + chars.next()?.to_digit(radix)?))
    };
    let byte = |value: u32| u8::try_from(value).ok().map(Unit::Byte);
    match escape {
        'a' => byte(0x07),
        'b' => byte(0x08),
        't' => byte(0x09),
        'n' => byte(0x0a),
        'v' => byte(0x0b),
        'f' => byte(0x0c),
        'r' => byte(0x0d),
        'x' => byte(digits(2, 16)?),
        '0'..='7' => byte(escape.to_digit(8)? * 64 + digits(2, 8)?),
        'u' => char::from_u32(digits(4, 16)?).map(Unit::Char),
        'U' => char::from_u32(digits(8, 16)?).map(Unit::Char),
        _ => (escape == quote || escape == '\\').then_some(Unit::Char(escape)),
    }
}

/// Whether `text` is an integer, floating-point, imaginary or complex constant. The range of a
/// hexadecimal float gets the benefit of the doubt.
pub(super) fn is_number(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    match text.strip_suffix('i') {
        Some(parts) => is_float(parts) || is_complex(parts),
        None => is_integer(&text) || (text.contains(['.', 'e', 'p']) && is_float(&text)),
    }
}

fn is_integer(text: &str) -> bool {
    let number = unsigned(text);
    let (radix, digits) = [("0x", 16), ("0o", 8), ("0b", 2), ("0", 8)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((radix, number.strip_prefix(prefix)?)))
        .map_or((10, number), |(radix, digits)| (radix, after_prefix(digits)));
    // Only a number written without a sign may use the unsigned range.
    let limit = match text.chars().next() {
        Some('-') => i64::MIN.unsigned_abs(),
        Some('+') => i64::MAX.unsigned_abs(),
        _ => u64::MAX,
    };
    number == "0"
        || (is_digits(digits, radix)
            && u64::from_str_radix(&digits.replace('_', ""), radix).is_ok_and(|n| n <= limit))
}

fn is_float(text: &str) -> bool {
    let number = unsigned(text);
    if let Some(hex) = number.strip_prefix("0x") {
        return hex.split_once('p').is_some_and(|(mantissa, exponent)| {
            is_mantissa(after_prefix(mantissa), 16) && is_digits(unsigned(exponent), 10)
        });
    }
    let (mantissa, exponent) = number.split_once('e').unwrap_or((number, "0"));
    // Go and Rust may not agree on where a mantissa of absurd length overflows.
    let absurd = mantissa.len() > 800;
    is_mantissa(mantissa, 10)
        && is_digits(unsigned(exponent), 10)
        && (absurd || number.replace('_', "").parse().is_ok_and(f64::is_finite))
}

fn is_complex(parts: &str) -> bool {
    // At most two signs come before the one between the parts: the real part's and its exponent's.
    let signs = parts.match_indices(['+', '-']).take(3);
    signs
        .filter_map(|(at, _)| parts.split_at_checked(at))
        .any(|(real, imaginary)| is_float(real) && is_float(imaginary))
}

fn is_mantissa(text: &str, radix: u32) -> bool {
    match text.split_once('.') {
        None => is_digits(text, radix),
        Some(("", digits) | (digits, "")) => is_digits(digits, radix),
        Some((whole, fraction)) => is_digits(whole, radix) && is_digits(fraction, radix),
    }
}

/// One or more digits, with single underscores between them.
fn is_digits(text: &str, radix: u32) -> bool {
    text.split('_').all(|run| !run.is_empty() && run.chars().all(|c| c.is_digit(radix)))
}

fn unsigned(text: &str) -> &str {
    text.strip_prefix(['+', '-']).unwrap_or(text)
}

/// An underscore may also follow a base prefix.
fn after_prefix(digits: &str) -> &str {
    digits.strip_prefix('_').unwrap_or(digits)
}
