//! The names of Secrets and ConfigMaps, which only `check` and `audit` know. No value is ever kept.

use super::SECRET;
use crate::{
    object::{Keep, Key, Resource, WatchSpec},
    policy::prelude::*,
};

pub static CONFIG_MAP: Resource = Resource::built_in("", "v1", "ConfigMap", "configmaps");
pub static SECRETS: WatchSpec = names_of(&SECRET);
pub static CONFIG_MAPS: WatchSpec = names_of(&CONFIG_MAP);

pub const fn names_of(resource: &'static Resource) -> WatchSpec {
    WatchSpec::all(resource).keeping(Keep::Metadata).surveyed()
}

/// The ConfigMaps that `selector` picks, with their data.
pub const fn settings(selector: &'static str) -> WatchSpec {
    names_of(&CONFIG_MAP).with_fields(selector).keeping(Keep::Bare(&["data"]))
}

pub fn absence(namespace: &str, name: &str, facts: &Facts<'_>) -> Option<Message> {
    absence_among(&SECRETS, namespace, name, facts)
}

/// Most repositories hold few of a cluster's Secrets and the like, so there only a near miss is telling.
pub fn absence_among(source: &WatchSpec, namespace: &str, name: &str, facts: &Facts<'_>) -> Option<Message> {
    let all = facts.objects.known(source)?;
    if [namespace, ""].iter().any(|it| all.get(&Key::new(*it, name)).is_some()) {
        return None;
    }
    let elsewhere = all.iter().find(|it| it.meta.name == name && !name.starts_with("rook-csi-"));
    let alike = closest(name, all.in_namespace(namespace).map(|it| &*it.meta.name));
    let help = match (elsewhere, alike) {
        (Some(other), _) => format!("there is one in {}", quote(&other.meta.namespace)),
        (_, Some(meant)) => format!("did you mean {}?", quote(meant)),
        _ if facts.connected => "create it".to_owned(),
        _ => return None,
    };
    let premises = elsewhere.map(|it| &*it.meta.namespace).into_iter().chain([namespace]);
    let problem = format!("there is no {} {} in {}", source.resource.kind, quote(name), quote(namespace));
    Some(fix(problem, help).given(premises))
}
