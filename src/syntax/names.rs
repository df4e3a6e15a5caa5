//! The kinds of name that Kubernetes accepts.

use crate::text;

pub const LONGEST_LABEL: usize = 63;
const LONGEST_SUBDOMAIN: usize = 253;

/// Whether `name` begins and ends with an `edge` byte, and holds only those and `inner` ones.
fn is_word(name: &str, edge: fn(&u8) -> bool, inner: &[u8]) -> bool {
    let bytes = name.as_bytes();
    bytes.first().is_some_and(edge)
        && bytes.last().is_some_and(edge)
        && bytes.iter().all(|byte| edge(byte) || inner.contains(byte))
}

fn is_lowercase_word(name: &str) -> bool {
    is_word(name, |byte| byte.is_ascii_lowercase() || byte.is_ascii_digit(), b"-")
}

/// An RFC 1123 label, as namespaces have.
pub fn is_dns_label(name: &str) -> bool {
    name.len() <= LONGEST_LABEL && is_lowercase_word(name)
}

pub fn parse_namespace(name: &str) -> Result<String, String> {
    let problem = || format!("{} is not a namespace's name", text::quote(name));
    is_dns_label(name).then(|| name.to_owned()).ok_or_else(problem)
}

/// An RFC 1123 subdomain, as most objects have.
pub fn is_dns_subdomain(name: &str) -> bool {
    name.len() <= LONGEST_SUBDOMAIN && name.split('.').all(is_lowercase_word)
}

pub fn is_label_value(value: &str) -> bool {
    value.is_empty() || (value.len() <= LONGEST_LABEL && is_word(value, u8::is_ascii_alphanumeric, b"-_."))
}

/// A label key: a name, optionally after a DNS subdomain and a slash.
pub fn is_qualified_name(key: &str) -> bool {
    let name = match key.split_once('/') {
        Some((prefix, name)) if is_dns_subdomain(prefix) => name,
        Some(_) => return false,
        None => key,
    };
    !name.is_empty() && is_label_value(name)
}

/// Fits a valid name into a label's length. A long one keeps its start and gains a digest, so
/// that different names stay different. The results are stored: this may never change.
pub fn fit_label(name: &str) -> String {
    if name.len() <= LONGEST_LABEL {
        return name.to_owned();
    }
    let (start, _) = name.split_at(name.floor_char_boundary(LONGEST_LABEL - 17));
    format!("{start}-{}", text::digest(name, 8))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_boundary(accepts: fn(&str) -> bool, good: &[&str], bad: &[&str]) {
        good.iter().for_each(|name| assert!(accepts(name), "{name:?} is valid"));
        bad.iter().for_each(|name| assert!(!accepts(name), "{name:?} is invalid"));
    }

    #[test]
    fn each_kind_of_name_has_its_own_alphabet_and_length() {
        let (a63, a64) = ("a".repeat(63), "a".repeat(64));
        assert_boundary(is_dns_label, &["a", "0-a", &a63], &["", "A", "a.b", "-a", "a-", &a64]);
        assert_boundary(is_dns_subdomain, &["a.b-c", &a64], &["", "a..b", "a.", "*.a", &"a".repeat(254)]);
        assert_boundary(is_label_value, &["", "A_b.c", &a63], &["_a", "a b", "é", &a64]);
        assert_boundary(is_qualified_name, &["a", "example.com/A_b"], &["", "/a", "a/", "A/b", "a/b/c"]);
    }

    #[test]
    fn fitted_names_are_valid_distinct_and_stable() {
        assert_eq!(fit_label("ns.name"), "ns.name");
        let long = "a".repeat(64);
        assert_eq!(fit_label(&long), format!("{}-ffe054fe7ae0cb6d", "a".repeat(46)));
        assert!(is_label_value(&fit_label(&long)));
        assert_ne!(fit_label(&long), fit_label(&format!("{long}a")));
    }
}
