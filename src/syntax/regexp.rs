//! The faults that keep Go from compiling a regular expression, most of them habits from shell
//! patterns or Perl. What passes here may still be refused there, but not the reverse.

use std::str::Chars;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("has a *, + or ? with nothing to repeat")]
    Repetition,
    #[error("has unbalanced parentheses")]
    Parentheses,
    #[error("has a [ that is never closed")]
    Class,
    #[error("has a range that runs backwards")]
    Range,
    #[error("has an escape that Go lacks")]
    Escape,
    #[error("looks ahead or behind, which Go cannot")]
    Lookaround,
}

pub fn check(pattern: &str) -> Result<(), Error> {
    let mut rest = pattern.chars();
    let (mut depth, mut repeatable) = (0_usize, false);
    while let Some(c) = rest.next() {
        match c {
            '*' | '+' | '?' if !repeatable => return Err(Error::Repetition),
            '*' | '+' | '?' => _ = skip(&mut rest, "?"),
            '(' if ["?=", "?!", "?<=", "?<!"].iter().any(|start| rest.as_str().starts_with(start)) => {
                return Err(Error::Lookaround);
            }
            '(' => {
                skip(&mut rest, "?");
                depth += 1;
            }
            ')' => depth = depth.checked_sub(1).ok_or(Error::Parentheses)?,
            '[' => class(&mut rest)?,
            '\\' if skip(&mut rest, "Q") => {
                rest = rest.as_str().split_once(r"\E").map_or("", |(_, after)| after).chars();
            }
            '\\' => escape(&mut rest)?,
            _ => {}
        }
        repeatable = !matches!(c, '*' | '+' | '?' | '(' | '|');
    }
    if depth == 0 { Ok(()) } else { Err(Error::Parentheses) }
}

fn skip(rest: &mut Chars<'_>, prefix: &str) -> bool {
    rest.as_str().strip_prefix(prefix).map(|after| *rest = after.chars()).is_some()
}

fn escape(rest: &mut Chars<'_>) -> Result<(), Error> {
    let is_known = match rest.next().ok_or(Error::Escape)? {
        // One digit alone would be a back-reference; more make an octal code.
        '1'..='7' => rest.as_str().starts_with(|c: char| c.is_digit(8)),
        c => !c.is_ascii_alphanumeric() || "0aAbBCdDfnpPrsStvwWxz".contains(c),
    };
    if is_known { Ok(()) } else { Err(Error::Escape) }
}

fn class(rest: &mut Chars<'_>) -> Result<(), Error> {
    skip(rest, "^");
    skip(rest, "]");
    let mut has_escapes = false;
    loop {
        match rest.next().ok_or(Error::Class)? {
            ']' => return Ok(()),
            '\\' => {
                escape(rest)?;
                has_escapes = true;
            }
            '[' if rest.as_str().starts_with(':') => {
                let after_name =
                    rest.as_str().trim_start_matches(|c: char| c.is_ascii_lowercase() || ":^".contains(c));
                *rest = after_name.strip_prefix(']').unwrap_or(after_name).chars();
            }
            low => {
                let high = rest.as_str().strip_prefix('-').and_then(|after| after.chars().next());
                match high.filter(|high| !has_escapes && !matches!(high, ']' | '\\')) {
                    Some(high) if high < low => return Err(Error::Range),
                    Some(_) => _ = rest.nth(1),
                    None => {}
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn passes_what_go_compiles() {
        for pattern in [
            "",
            "^sd[b-d]$",
            r"^nvme\d+n1",
            "(?i)(sd|vd).*?",
            "[]a-]",
            "[^[:digit:]_-]",
            r"\Q*(\E",
            "[a-z-0]",
            "a{2,}",
        ] {
            assert_eq!(check(pattern), Ok(()), "{pattern}");
        }
    }

    #[test]
    fn names_the_fault() {
        for (pattern, error) in [
            ("*", Error::Repetition),
            ("a|*b", Error::Repetition),
            ("sd**", Error::Repetition),
            ("(sd", Error::Parentheses),
            ("sd)", Error::Parentheses),
            ("sd[a-", Error::Class),
            ("sd[z-a]", Error::Range),
            (r"(a)\1", Error::Escape),
            ("a\\", Error::Escape),
            ("^(?!sda)", Error::Lookaround),
        ] {
            assert_eq!(check(pattern), Err(error), "{pattern}");
        }
    }
}
