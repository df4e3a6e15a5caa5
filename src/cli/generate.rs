//! `stowgate generate`: the manual's pages on rules, and what the chart must know of each family.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
    process::ExitCode,
};

use serde_json::{Value, json};

use crate::{
    audit::periodic,
    kinds::{FAMILIES, Family},
    object::{Keep, Resource},
    policy::{DynPolicy, NAMESPACE},
};

#[derive(clap::Args)]
pub struct Generate {
    /// The top of the repository
    root: PathBuf,
}

impl Generate {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        super::rules::write_manual(&self.root.join("docs"))?;
        let folder = self.root.join("manifests/chart/kinds");
        fs::create_dir_all(&folder)?;
        for family in FAMILIES {
            fs::write(folder.join(format!("{}.yaml", family.name)), for_chart(family))?;
        }
        Ok(ExitCode::SUCCESS)
    }
}

/// An entry a line, so that a change shows as one in a diff.
fn for_chart(family: &Family) -> String {
    let held = family.holdings.iter().map(|holding| holding.source.resource).filter(|it| it.custom);
    let groups = Vec::from_iter(BTreeSet::from_iter(held.map(|it| it.group)).iter().map(|it| json!(it)));
    let is_protected = family.policies.iter().any(|policy| policy.calls().deletions_fail_closed);
    let lists = [
        ("resources", family.policies.iter().map(|policy| webhook_rule(*policy)).collect()),
        (if is_protected { "protectedGroups" } else { "holdings" }, groups),
        ("crds", family.crds.iter().map(|crd| json!(crd.resource.to_string())).collect()),
        ("reads", rights_to_read(family)),
    ];
    let mut text = "# Generated from the family's policies by `make generate`.\n".to_owned();
    for (key, entries) in lists.iter().filter(|(_, entries)| !entries.is_empty()) {
        text += &format!("{key}:\n");
        text.extend(entries.iter().map(|entry| format!("  - {entry}\n")));
    }
    text
}

fn webhook_rule(policy: &dyn DynPolicy) -> Value {
    let Resource { group, version, plural, namespaced, .. } = policy.resource();
    let mut rule = json!({
        "group": group,
        "version": version,
        "plural": plural,
        "scope": if *namespaced { "Namespaced" } else { "Cluster" },
        "deletion": policy.judges_deletion(),
        "authorisation": policy.checks_access(),
    });
    json_patch::merge(&mut rule, &json!(policy.calls()));
    rule
}

/// What the watches and the periodic audit take.
fn rights_to_read(family: &Family) -> Vec<Value> {
    let of_policies = family.policies.iter().flat_map(|policy| policy.all_sources());
    let of_holdings =
        family.holdings.iter().flat_map(|holding| holding.reads().into_iter().chain([holding.source]));
    let subjects = family.reconcilers.iter().map(|reconciler| reconciler.subjects);
    // By kind and name, whether it is watched as well as listed. The empty name stands for all.
    let mut read = BTreeMap::new();
    for policy in family.policies.iter().filter(|policy| periodic::lists(**policy)) {
        let names = policy.foreign().map(|foreign| foreign.names).filter(|names| !names.is_empty());
        read.extend(names.unwrap_or(&[""]).iter().map(|name| ((policy.resource(), *name), false)));
    }
    for source in of_policies.chain(of_holdings).chain(subjects) {
        if !source.is_privileged && !matches!(source.keep, Keep::Nothing) && source.resource != &NAMESPACE {
            let name = source.fields.and_then(|fields| fields.strip_prefix("metadata.name="));
            read.insert((source.resource, name.unwrap_or_default()), true);
        }
    }
    let mut rules = BTreeMap::<_, Vec<_>>::new();
    for ((resource, name), is_watched) in read {
        rules.entry((resource.group, name, is_watched)).or_default().push(resource.plural);
    }
    let rule = |((group, name, is_watched), plurals): ((_, &str, _), _)| {
        let verbs = if is_watched { json!(["list", "watch"]) } else { json!(["list"]) };
        let mut rule = json!({"apiGroups": [group], "resources": plurals, "verbs": verbs});
        json_patch::merge(&mut rule, &json!({"resourceNames": (!name.is_empty()).then_some([name])}));
        rule
    };
    rules.into_iter().map(rule).collect()
}
