//! A label selector in the text form that `kubectl --selector` takes.

use serde_json::{Value, json};

use super::names::{is_label_value, is_qualified_name};
use crate::text::quote;

#[derive(Debug, PartialEq)]
pub struct Selector<'a>(Vec<Requirement<'a>>);

#[derive(Debug, PartialEq)]
struct Requirement<'a> {
    key: &'a str,
    operator: &'static str,
    values: Vec<&'a str>,
}

impl<'a> Selector<'a> {
    /// `None` for blank text, which selects everything.
    pub fn parse(text: &'a str) -> Result<Option<Self>, String> {
        if text.trim().is_empty() {
            return Ok(None);
        }
        let mut is_in_set = false;
        let terms = text.split(|c| {
            is_in_set = (is_in_set || c == '(') && c != ')';
            c == ',' && !is_in_set
        });
        let requirement = |term: &'a str| {
            Requirement::parse(term.trim())
                .ok_or_else(|| format!("{} is not a label requirement", quote(term)))
        };
        terms.map(requirement).collect::<Result<_, _>>().map(|requirements| Some(Self(requirements)))
    }

    pub fn matches<'v>(&self, value_of: impl Fn(&str) -> Option<&'v str>) -> bool {
        self.0.iter().all(|Requirement { key, operator, values }| {
            let is_listed = value_of(key).is_some_and(|value| values.is_empty() || values.contains(&value));
            is_listed == matches!(*operator, "In" | "Exists")
        })
    }

    pub fn to_json(&self) -> Value {
        let expression =
            |one: &Requirement<'_>| json!({"key": one.key, "operator": one.operator, "values": one.values});
        json!({"matchExpressions": Value::from_iter(self.0.iter().map(expression))})
    }
}

impl<'a> Requirement<'a> {
    fn parse(term: &'a str) -> Option<Self> {
        let (key, operator, values) = if let Some((head, set)) = term.split_once('(') {
            let values = set.strip_suffix(')')?.split(',').map(str::trim).collect();
            match head.trim_end().rsplit_once(char::is_whitespace)? {
                (key, "in") => (key, "In", values),
                (key, "notin") => (key, "NotIn", values),
                _ => return None,
            }
        } else if let Some((key, value)) = term.split_once("!=") {
            (key, "NotIn", vec![value.trim()])
        } else if let Some((key, value)) = term.split_once("==").or_else(|| term.split_once('=')) {
            (key, "In", vec![value.trim()])
        } else if let Some(key) = term.strip_prefix('!') {
            (key, "DoesNotExist", Vec::new())
        } else {
            (term, "Exists", Vec::new())
        };
        let key = key.trim();
        let is_valid = is_qualified_name(key) && values.iter().all(|value| is_label_value(value));
        is_valid.then_some(Self { key, operator, values })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_form() {
        let selector = Selector::parse("a=1, x.io/b == 2,c!=,d in (3, 4),e notin(5),f,!g").unwrap().unwrap();
        let brief = |one: &Requirement<'_>| format!("{} {} {}", one.key, one.operator, one.values.join("|"));
        assert_eq!(
            selector.0.iter().map(brief).collect::<Vec<_>>(),
            ["a In 1", "x.io/b In 2", "c NotIn ", "d In 3|4", "e NotIn 5", "f Exists ", "g DoesNotExist "]
        );
        assert_eq!(Selector::parse(" "), Ok(None));
    }

    #[test]
    fn refuses_what_a_claim_could_not_hold() {
        for text in ["a=b,", "=b", "a=b=c", "a: b", "a in (b", "a of (b)", "in (b)", "a>1", "a=b c", "!a=b"] {
            assert!(Selector::parse(text).is_err(), "{text}");
        }
    }
}
