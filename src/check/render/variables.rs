//! The variables that Flux fills in after it has built a folder.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{budget::Budget, tree::Object, unknown};
use crate::{check::read::yaml, object::FieldPath};

#[derive(Default)]
pub struct Variables {
    /// `None` for one that is set, but not to anything that we know or may show.
    values: BTreeMap<String, Option<String>>,
    /// Something that we cannot read may set others, so a default does not count.
    pub has_unseen: bool,
}

impl Variables {
    /// Takes a ConfigMap or a Secret. Where its `candidates` disagree, the value is unknown.
    pub fn learn(&mut self, candidates: &[Object<'_>]) {
        let values_of = |holder: &Object<'_>| {
            let maps = ["data", "stringData"].into_iter().flat_map(|map| entries(holder.value.get(map)));
            // A finding would quote it.
            BTreeMap::from_iter(maps.map(|(name, value)| (name, value.filter(|_| holder.kind() != "Secret"))))
        };
        let all = Vec::from_iter(candidates.iter().map(values_of));
        if candidates.iter().any(|it| !it.origin.unknown.is_empty()) {
            self.values.values_mut().for_each(|value| *value = None);
            self.has_unseen = true;
            return;
        }
        self.has_unseen |= all.is_empty() || all.iter().any(BTreeMap::is_empty);
        for (name, value) in all.iter().flatten() {
            let is_agreed = all.iter().all(|other| other.get(name) == Some(value));
            self.values.insert(name.clone(), value.clone().filter(|_| is_agreed));
        }
    }

    pub fn set(&mut self, map: Option<&Value>) {
        self.values.extend(entries(map));
    }

    pub fn len(&self) -> usize {
        self.values.len()
    }

    pub fn fill(&self, object: &mut Object<'_>, budget: &mut Budget) {
        let switch = |map| object.value.pointer(map)?.get("kustomize.toolkit.fluxcd.io/substitute")?.as_str();
        if [switch("/metadata/annotations"), switch("/metadata/labels")].contains(&Some("disabled")) {
            return;
        }
        unknown::each_text(&mut object.value, &mut Vec::new(), &mut |path, value| {
            let Some(text) = value.as_str().filter(|text| text.contains("${")) else { return };
            let filled = self.expand(text, 0, budget);
            // Flux fills in the text of the YAML and reads that again, so what is not in quotes can change its type.
            let is_read_again = is_plain(text) && !unknown::is_unknown(&filled);
            *value =
                if is_read_again { read(&filled).unwrap_or(unknown::STAND_IN.into()) } else { filled.into() };
            object.origin.substituted.push(FieldPath(path.to_vec()));
        });
    }

    /// What is unknown stays as it is written.
    fn expand(&self, mut text: &str, depth: usize, budget: &mut Budget) -> String {
        let mut filled = String::new();
        while let Some((before, rest)) = text.split_once("${") {
            let Some((inside, after)) = closing(rest).filter(|_| depth < 8) else { break };
            let value = (!before.ends_with('$')).then(|| self.evaluate(inside, depth, budget)).flatten();
            match value.filter(|value| budget.spend(value.len())) {
                Some(value) => filled.extend([before, &value]),
                None => filled.extend([before, "${", inside, "}"]),
            }
            text = after;
        }
        filled + text
    }

    /// Of what stands between the braces.
    fn evaluate(&self, expression: &str, depth: usize, budget: &mut Budget) -> Option<String> {
        let end =
            expression.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(expression.len());
        let (name, operation) = expression.split_at_checked(end).filter(|_| !budget.is_spent())?;
        let set = self.values.get(name);
        if let Some(default) = [":=", ":-", "="].iter().find_map(|it| operation.strip_prefix(it)) {
            return match set {
                Some(value) if value.as_deref() != Some("") => value.clone(),
                None if self.has_unseen => None,
                _ => Some(self.expand(default, depth + 1, budget)),
            };
        }
        let value = set?.as_deref()?;
        match operation {
            "" => Some(value.to_owned()),
            "^^" => Some(value.to_uppercase()),
            ",," => Some(value.to_lowercase()),
            _ => None,
        }
    }
}

fn entries(map: Option<&Value>) -> impl Iterator<Item = (String, Option<String>)> {
    map.and_then(Value::as_object).into_iter().flatten().map(|(name, value)| {
        let text = value.as_str().map_or_else(|| value.to_string(), |text| text.replace('\n', ""));
        (name.clone(), Some(text).filter(|text| !unknown::is_unknown(text)))
    })
}

/// What comes before the brace that closes an expression, and what comes after.
fn closing(text: &str) -> Option<(&str, &str)> {
    let mut depth = 0_usize;
    let (at, _) = text.match_indices(['{', '}']).find(|(_, brace)| {
        let is_last = depth == 0 && *brace == "}";
        depth = if *brace == "{" { depth + 1 } else { depth.saturating_sub(1) };
        is_last
    })?;
    Some((text.get(..at)?, text.get(at + 1..)?))
}

/// Whether kustomize prints it without quotes, however it was written.
fn is_plain(text: &str) -> bool {
    !(text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || text.ends_with([' ', ':'])
        || ["\n", ": ", " #"].iter().any(|mark| text.contains(mark))
        || ["- ", "? "].iter().any(|mark| text.starts_with(mark)))
}

fn read(text: &str) -> Option<Value> {
    let field = format!("value: {text}");
    let source = yaml::documents(&field).first()?.parse().ok()??;
    serde_json::to_value(source).ok()?.get_mut("value").map(Value::take)
}

#[cfg(test)]
mod tests;
