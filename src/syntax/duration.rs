//! A duration as Go reads it, such as `1h30m`.

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("is not a duration")]
    Malformed,
    #[error("has no unit")]
    NoUnit,
    #[error("has a unit other than h, m, s, ms, us or ns")]
    Unit,
    #[error("is longer than 292 years")]
    Overflow,
}

/// Go counts nanoseconds in 64 signed bits.
const MOST_SECONDS: f64 = i64::MAX as f64 / 1e9;

/// In seconds, which may be negative.
pub fn parse(text: &str) -> Result<f64, Error> {
    let mut rest = text.strip_prefix(['+', '-']).unwrap_or(text);
    if rest == "0" {
        return Ok(0.0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut seconds = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c)).unwrap_or(rest.len()));
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        seconds += number.parse::<f64>().map_err(|_| Error::Malformed)? * seconds_in(unit)?;
        if seconds > MOST_SECONDS {
            return Err(Error::Overflow);
        }
        if after.is_empty() {
            return Ok(if text.starts_with('-') { -seconds } else { seconds });
        }
        rest = after;
    }
}

fn seconds_in(unit: &str) -> Result<f64, Error> {
    match unit {
        "h" => Ok(3600.0),
        "m" => Ok(60.0),
        "s" => Ok(1.0),
        "ms" => Ok(1e-3),
        "us" | "\u{b5}s" | "\u{3bc}s" => Ok(1e-6),
        "ns" => Ok(1e-9),
        "" => Err(Error::NoUnit),
        _ => Err(Error::Unit),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_go_reads() {
        for (text, expected) in [
            ("0", Ok(0.0)),
            ("-0", Ok(0.0)),
            ("1h30m0s", Ok(5400.0)),
            ("-.5m", Ok(-30.0)),
            ("+1.s", Ok(1.0)),
            ("1µs", Ok(1e-6)),
            ("2562047h", Ok(9_223_369_200.0)),
            ("2562048h", Err(Error::Overflow)),
            ("45", Err(Error::NoUnit)),
            ("1m30", Err(Error::NoUnit)),
            ("1d", Err(Error::Unit)),
            ("1 s", Err(Error::Unit)),
            ("", Err(Error::Malformed)),
            ("s", Err(Error::Malformed)),
            ("1.2.3s", Err(Error::Malformed)),
        ] {
            assert_eq!(parse(text), expected, "{text}");
        }
    }
}
