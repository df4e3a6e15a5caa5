//! A Kubernetes resource quantity, on integers so that comparisons are exact.

use std::fmt;

/// In billionths, the finest that Kubernetes keeps. Finer amounts round away from zero, and
/// absurdly large ones saturate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Quantity(i128);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("is not a quantity")]
pub struct Error;

/// More digits than this, times the largest binary suffix, would overflow.
const MOST_DIGITS: i128 = 10_i128.pow(19);

impl Quantity {
    pub const ZERO: Self = Self(0);

    /// Rounded up.
    pub fn in_whole_gibibytes(self) -> Self {
        const GIBIBYTE: i128 = 1_000_000_000 << 30;
        Self(self.0.saturating_add(GIBIBYTE - 1) / GIBIBYTE * GIBIBYTE)
    }

    /// Rounded up, and none for a negative amount.
    pub fn in_bytes(self) -> u64 {
        u64::try_from(self.0.max(0).unsigned_abs().div_ceil(1_000_000_000)).unwrap_or(u64::MAX)
    }

    pub fn parse(text: &str) -> Result<Self, Error> {
        let text = text.trim();
        let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
        let number_end = unsigned.find(|c: char| !c.is_ascii_digit() && c != '.');
        let (number, suffix) = unsigned.split_at(number_end.unwrap_or(unsigned.len()));
        let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
        if (whole.is_empty() && fraction.is_empty()) || fraction.contains('.') {
            return Err(Error);
        }
        let (factor, exponent) = scale(suffix)?;

        let mut exponent = i64::from(exponent) + 9 - i64::try_from(fraction.len()).map_err(|_| Error)?;
        let mut digits = 0_i128;
        for digit in whole.bytes().chain(fraction.bytes()) {
            if digits < MOST_DIGITS {
                digits = digits * 10 + i128::from(digit - b'0');
            } else {
                exponent += 1;
            }
        }
        let power = 10_i128.saturating_pow(u32::try_from(exponent.unsigned_abs()).unwrap_or(u32::MAX));
        let amount = digits.saturating_mul(factor);
        let billionths = if exponent >= 0 {
            amount.saturating_mul(power)
        } else {
            amount / power + i128::from(amount % power != 0)
        };
        Ok(Self(if text.starts_with('-') { -billionths } else { billionths }))
    }
}

/// The shortest spelling without a fraction, which is the same however the amount was written.
impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let suffixes = ["", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei", "k", "M", "G", "T", "P", "E", "m", "u", "n"];
        let spellings = suffixes.into_iter().filter_map(|suffix| {
            let Self(unit) = Self::parse(&format!("1{suffix}")).ok()?;
            (self.0 % unit == 0).then(|| format!("{}{suffix}", self.0 / unit))
        });
        f.write_str(&spellings.min_by_key(String::len).unwrap_or_default())
    }
}

/// A suffix as a binary factor and a power of ten.
fn scale(suffix: &str) -> Result<(i128, i32), Error> {
    Ok(match suffix {
        "Ki" => (1 << 10, 0),
        "Mi" => (1 << 20, 0),
        "Gi" => (1 << 30, 0),
        "Ti" => (1 << 40, 0),
        "Pi" => (1 << 50, 0),
        "Ei" => (1 << 60, 0),
        "n" => (1, -9),
        "u" => (1, -6),
        "m" => (1, -3),
        "" => (1, 0),
        "k" => (1, 3),
        "M" => (1, 6),
        "G" => (1, 9),
        "T" => (1, 12),
        "P" => (1, 15),
        "E" => (1, 18),
        _ => (1, suffix.strip_prefix(['e', 'E']).and_then(|power| power.parse().ok()).ok_or(Error)?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Quantity {
        Quantity::parse(text).unwrap()
    }

    #[test]
    fn spellings_of_one_amount_are_equal() {
        for (left, right) in [
            ("1Gi", "1073741824"),
            ("1.5Gi", "1536Mi"),
            ("1000m", "+1."),
            (".5", "500m"),
            ("1e3", "1k"),
            ("1E", "1E18"),
            ("0.1n", "1n"),
            ("-0", "0e99"),
            ("1.000000000000000000000000000000000000000000", "1"),
        ] {
            assert_eq!(parse(left), parse(right), "{left} = {right}");
        }
    }

    #[test]
    fn prints_one_spelling_for_each_amount() {
        for (text, printed) in [
            ("1024Mi", "1Gi"),
            ("1.5Gi", "1536Mi"),
            ("1000G", "1T"),
            ("0.5", "500m"),
            ("2000m", "2"),
            ("0Gi", "0"),
        ] {
            assert_eq!(parse(text).to_string(), printed);
        }
    }

    #[test]
    fn order_is_exact_where_floats_are_not() {
        let ascending =
            ["-1", "0", "1n", "1G", "1Gi", "9007199254740992", "9007199254740993", "1e2000000000"];
        assert!(ascending.map(parse).is_sorted_by(|left, right| left < right));
    }

    #[test]
    fn refuses_what_kubernetes_refuses() {
        for text in ["", "Gi", "1GB", "1gi", "1K", "1 Gi", "1.2.3", "1e", "1e1.5", "--1", "."] {
            assert_eq!(Quantity::parse(text), Err(Error), "{text}");
        }
    }
}
