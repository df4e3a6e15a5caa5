//! `spec.config`: a YAML 1.1 mapping in a string, read as the upstream agent reads it.

use std::fmt;

use serde::{
    Deserialize, Deserializer,
    de::{IgnoredAny, MapAccess, SeqAccess, Visitor},
};
use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

use crate::text::{Message, fix};

pub const TICKET: &str = "onboardingTicket";
/// Where the ticket is with `ticketFromSecret`. It is fixed, so that our role needs no other Secret.
pub const TICKET_SECRET: &str = "managed-fusion-offering-ticket";
pub const ENDPOINT: &str = "providerEndpoint";
/// A real config has two short lines. These leave room for any honest one.
const LONGEST: usize = 64 * 1024;
const MOST_EVENTS: usize = 10_000;

/// The mapping's entries in the order written. It has no `Debug`, since it holds a credential.
#[derive(Default)]
pub struct Config(Vec<(String, Value)>);

/// No variant quotes the text, any part of which may be the ticket.
#[derive(Debug, PartialEq, Eq)]
pub enum Error {
    Syntax { line: u64, column: u64 },
    NotAMapping,
    TooLarge,
    NotAScalar,
}

impl From<Error> for Message {
    fn from(error: Error) -> Self {
        match error {
            Error::Syntax { line, column } => {
                let problem = format!("is not valid YAML at line {line}, column {column}");
                let help = "check the indentation, and quote a value that starts with [";
                Self { line: line.try_into().ok(), ..fix(problem, help) }
            }
            Error::NotAMapping => {
                fix("is not a mapping", "write one `key: value` a line, with a space after the colon")
            }
            Error::TooLarge => {
                fix("is too large or too deeply nested", format!("keep only {TICKET} and {ENDPOINT}"))
            }
            Error::NotAScalar => fix("is a list or a mapping", "write a single value"),
        }
    }
}

impl Config {
    pub fn parse(text: &str) -> Result<Self, Error> {
        if text.len() > LONGEST {
            return Err(Error::TooLarge);
        }
        Self::from_plain_lines(text).map_or_else(|| Self::from_yaml(text), Ok)
    }

    /// Nearly every config is two lines that need no YAML parser, which would cost as much as the
    /// rest of the review. This takes only what cannot be anything but a string.
    fn from_plain_lines(text: &str) -> Option<Self> {
        let entry = |line: &str| {
            let (key, value) = line.split_once(": ")?;
            let is_plain =
                |byte: u8| byte.is_ascii_alphanumeric() | matches!(byte, b'+'..=b':' | b'=' | b'_');
            let is_string = [TICKET, ENDPOINT].contains(&key)
                && value.bytes().fold(true, |all, byte| all & is_plain(byte))
                && value.starts_with(|c: char| c.is_ascii_alphanumeric())
                && !value.ends_with(':')
                && (value.starts_with("eyJ") || value.contains(':'));
            is_string.then(|| (key.to_owned(), value.into()))
        };
        text.split_terminator('\n')
            .take(3)
            .map(entry)
            .collect::<Option<Vec<_>>>()
            .filter(|entries| entries.len() < 3)
            .map(Self)
    }

    fn from_yaml(text: &str) -> Result<Self, Error> {
        let options = serde_saphyr::options! {
            duplicate_keys: DuplicateKeyPolicy::PassThrough,
            legacy_octal_numbers: true,
            non_finite_float_policy: serde_saphyr::NonFiniteFloatPolicy::AsString,
            with_snippet: false,
            budget: serde_saphyr::budget! {
                max_events: MOST_EVENTS,
                max_depth: 32,
                max_total_scalar_bytes: 4 * LONGEST,
            },
        };
        let mut bytes = text.as_bytes();
        let first_document = serde_saphyr::read_with_options::<_, Root>(&mut bytes, options).next();
        match first_document {
            None => Ok(Self::default()),
            Some(Ok(Root(config))) => config.ok_or(Error::NotAMapping),
            Some(Err(error)) => Err(classify(&error)),
        }
    }

    /// The value of `key`, trimmed; empty if there is none. Keys match in any letter case. Among
    /// several the one that sorts last wins, and among equal ones the last.
    pub fn get(&self, key: &str) -> Result<String, Error> {
        match self.entries(key).max_by_key(|(spelling, _)| spelling).map(|(_, value)| value) {
            None | Some(Value::Null) => Ok(String::new()),
            Some(Value::String(value)) => Ok(value.trim().to_owned()),
            Some(Value::Array(_) | Value::Object(_)) => Err(Error::NotAScalar),
            Some(scalar) => Ok(scalar.to_string()),
        }
    }

    pub fn is_repeated(&self, key: &str) -> bool {
        self.entries(key).nth(1).is_some()
    }

    pub fn unknown_keys(&self) -> impl Iterator<Item = &str> {
        let keys = self.0.iter().map(|(key, _)| key.as_str());
        keys.filter(|key| !key.eq_ignore_ascii_case(TICKET) && !key.eq_ignore_ascii_case(ENDPOINT))
    }

    fn entries(&self, key: &str) -> impl Iterator<Item = &(String, Value)> {
        self.0.iter().filter(move |(spelling, _)| spelling.eq_ignore_ascii_case(key))
    }
}

#[cfg(any(test, fuzzing))]
pub fn assert_both_readings_agree(text: &str) {
    if let Some(plain) = Config::from_plain_lines(text).filter(|_| text.len() <= LONGEST) {
        assert_eq!(Config::from_yaml(text).map(|yaml| yaml.0), Ok(plain.0), "{text:?}");
    }
}

fn classify(error: &serde_saphyr::Error) -> Error {
    use serde_saphyr::Error::{AliasError, AliasReplayLimitExceeded, Budget};
    match (error, error.location()) {
        (Budget { .. } | AliasError { .. } | AliasReplayLimitExceeded { .. }, _) => Error::TooLarge,
        (_, Some(at)) => Error::Syntax { line: at.line(), column: at.column() },
        (_, None) => Error::Syntax { line: 1, column: 1 },
    }
}

/// A document, which is `None` unless it is a mapping or empty.
struct Root(Option<Config>);

impl<'de> Deserialize<'de> for Root {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Root(None))
    }
}

impl<'de> Visitor<'de> for Root {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a mapping")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self, A::Error> {
        let mut entries = Vec::new();
        while let Some((key, value)) = map.next_entry::<Value, Value>()? {
            entries.push((key.as_str().map_or_else(|| key.to_string(), str::to_owned), value));
        }
        Ok(Self(Some(Config(entries))))
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(Self(Some(Config::default())))
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, entries: A) -> Result<Self, A::Error> {
        IgnoredAny.visit_seq(entries).map(|_| self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_what_upstream_reads() {
        for (text, endpoint) in [
            ("providerEndpoint: a:1", "a:1"),
            ("PROVIDERENDPOINT: a:1\r\nother: [1, {2: 3}]\r\n7: x\r\n", "a:1"),
            ("\u{feff}providerEndpoint: a:1", "a:1"),
            (r#"{"providerEndpoint": "[::1]:1"}"#, "[::1]:1"),
            ("providerEndpoint: |\n  a:1\n", "a:1"),
            ("provider_endpoint: a:1", ""),
            ("providerEndpoint: 50051", "50051"),
            ("providerEndpoint: yes", "true"),
            ("providerEndpoint: ~", ""),
            ("", ""),
            ("# nothing", ""),
            ("providerEndpoint: a:1\nproviderEndpoint: b:2", "b:2"),
            ("providerEndpoint: a:1\nProviderEndpoint: b:2", "a:1"),
            ("providerEndpoint: a:1\n---\nproviderEndpoint: [", "a:1"),
            ("x: &x {providerEndpoint: a:1}\n<<: *x", "a:1"),
            ("x: &x {providerEndpoint: a:1}\n<<: *x\nproviderEndpoint: b:2", "b:2"),
        ] {
            assert_eq!(
                Config::parse(text).map(|config| config.get(ENDPOINT)),
                Ok(Ok(endpoint.into())),
                "{text}"
            );
        }
    }

    #[test]
    fn plain_lines_read_as_the_yaml_parser_reads_them() {
        assert!(
            Config::from_plain_lines("providerEndpoint: 10.0.0.5:1\nonboardingTicket: eyJ9.c2ln\n").is_some()
        );
        let lines = "((providerEndpoint|onboardingTicket): (eyJ)?[0-9a-fx:.+=/_,# -]{0,8}\n?){1,3}";
        crate::fuzz::for_all(lines, |text| assert_both_readings_agree(&text));
    }

    #[test]
    fn refuses_the_rest() {
        let laughs = (1..30).map(|n| format!("k{n}: &a{n} [*a{m}, *a{m}]\n", m = n - 1)).collect::<String>();
        for (text, error) in [
            ("- a".to_owned(), Error::NotAMapping),
            ("providerEndpoint:a:1".to_owned(), Error::NotAMapping),
            ("a: b\nproviderEndpoint: [::1]:1".to_owned(), Error::Syntax { line: 2, column: 24 }),
            (format!("k0: &a0 x\n{laughs}"), Error::TooLarge),
            (format!("a: {}{}", "[".repeat(100), "]".repeat(100)), Error::TooLarge),
            ("#".repeat(LONGEST + 1), Error::TooLarge),
        ] {
            assert_eq!(Config::parse(&text).err(), Some(error), "{text:.60}");
        }
        assert_eq!(Config::parse("providerEndpoint: [a]").unwrap().get(ENDPOINT), Err(Error::NotAScalar));
    }
}
