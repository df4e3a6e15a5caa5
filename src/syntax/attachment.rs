//! A reference to one Multus network: `[namespace/]name[@interface]`, or the same in JSON.

use serde_json::{Map, Value};

use super::names::is_dns_subdomain;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("is neither a JSON object nor a list of them")]
    Json,
    #[error("names {0} networks")]
    Count(usize),
    #[error("is not a network's name")]
    Name,
}

pub fn check(text: &str) -> Result<(), Error> {
    let count = if text.starts_with('{') && text.ends_with('}') {
        count_in_json(&format!("[{text}]"))?
    } else if text.contains(['[', '{', '"']) {
        count_in_json(text)?
    } else if text.split(',').all(is_reference) {
        text.split(',').count()
    } else {
        return Err(Error::Name);
    };
    if count == 1 { Ok(()) } else { Err(Error::Count(count)) }
}

fn count_in_json(list: &str) -> Result<usize, Error> {
    serde_json::from_str::<Vec<Map<String, Value>>>(list).map(|list| list.len()).map_err(|_| Error::Json)
}

fn is_reference(text: &str) -> bool {
    let (namespace, rest) = text.split_once('/').unwrap_or(("", text));
    let (name, interface) = rest.split_once('@').unwrap_or((rest, ""));
    let is_name = |part: &str| is_dns_subdomain(part.trim());
    (namespace.is_empty() || is_name(namespace)) && is_name(name) && !interface.contains(['/', '@'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn takes_exactly_one_network_in_any_spelling() {
        for (text, expected) in [
            ("public", Ok(())),
            (" ns/public@net1\n", Ok(())),
            (r#"{"name": "public"}"#, Ok(())),
            (r#"[{"name": "public", "namespace": "ns"}]"#, Ok(())),
            ("a, b", Err(Error::Count(2))),
            (r#"{"name": "a"}, {"name": "b"}"#, Err(Error::Count(2))),
            ("[]", Err(Error::Count(0))),
            ("{name: a}", Err(Error::Json)),
            (r#"["a"]"#, Err(Error::Json)),
            ("a/b/c", Err(Error::Name)),
            ("a@b@c", Err(Error::Name)),
            ("Public_Net", Err(Error::Name)),
        ] {
            assert_eq!(check(text), expected, "{text}");
        }
    }
}
