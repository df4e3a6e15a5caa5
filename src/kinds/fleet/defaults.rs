//! Spells out what would take effect anyway, and withdraws consent that has been used.

use std::collections::HashSet;

use serde_json::json;

use super::{
    api::{Spec, UNINSTALL},
    rules::consent::CONSENT_SPENT,
    values::has_entries,
};
use crate::{
    kinds::chart::{CLUSTER_SPEC, DEFAULT_DATA_DIR},
    object::{Document, raw},
    policy::{Draft, prelude::*},
    text,
};

/// Where the API server must ask for the defaults.
pub const MAY_APPLY: &str = "request.operation == 'UPDATE' ? object.metadata.?annotations[?'stowgate.dev/uninstall'].hasValue() \
    : [object.?spec.?plugin.?distributedStorage.?storage].exists(storage, storage.hasValue() && \
    ([storage.?dataDirHostPath, storage.?monitor.?count, storage.?manager.?count].exists(it, \
    it.orValue('') in [dyn(''), dyn(null)]) || storage.?storage.?nodes.hasValue() && \
    storage.?storage.?useAllNodes.orValue('') in [dyn(''), dyn(null)]))";

const PLUGIN: Path<'_> = Path::new("spec.plugin.distributedStorage");

pub fn apply(draft: &mut Draft<'_>, _: &Facts<'_>) {
    // Without `storage` the schema refuses the Fleet. Making one up would claim every empty disk.
    if !draft.raw(PLUGIN.field("storage")).is_some_and(|storage| raw::is_object(&storage)) {
        return;
    }
    match draft.old() {
        None => spell_out(draft),
        Some(stored) if draft.meta().annotation(UNINSTALL).is_some() => withdraw_spent_consent(draft, stored),
        Some(_) => {}
    }
}

fn spell_out(draft: &mut Draft<'_>) {
    let has_nodes = has_entries(draft.raw(PLUGIN.field("storage.storage.nodes")).as_deref());
    let extra = draft.raw(PLUGIN.field("extraArgs"));
    let defaults: [(_, &[_], _); 4] = [
        ("storage.dataDirHostPath", &[CLUSTER_SPEC, "dataDirHostPath"], Some(json!(DEFAULT_DATA_DIR))),
        ("storage.monitor.count", &[CLUSTER_SPEC, "mon", "count"], Some(json!(3))),
        ("storage.manager.count", &[CLUSTER_SPEC, "mgr", "count"], Some(json!(2))),
        (
            "storage.storage.useAllNodes",
            &[CLUSTER_SPEC, "storage", "useAllNodes"],
            has_nodes.then_some(json!(false)),
        ),
    ];
    for (field, keys, default) in defaults {
        // A default that `extraArgs` overrides would only mislead.
        let is_overridden = extra.as_deref().and_then(|extra| raw::lookup(extra, keys)).is_some();
        if !is_overridden && let Some(default) = default {
            draft.fill(PLUGIN.field(field), default);
        }
    }
}

/// A member that rejoins must not bring along the consent to its last removal. Denying the edit
/// instead would hold up someone who is racing to undo a mistake.
fn withdraw_spent_consent(draft: &mut Draft<'_>, stored: &Document<'_>) {
    let meta = draft.meta();
    let (Ok(old), Some(new)) = (stored.spec::<Spec>(), draft.get::<Spec>("spec")) else {
        return;
    };
    let rejoined = &new.storage_members() - &old.storage_members();
    let spent: HashSet<_> =
        stored.meta.annotation_list(UNINSTALL).filter(|name| rejoined.contains(name)).collect();
    let (withdrawn, kept): (Vec<_>, Vec<_>) =
        meta.annotation_list(UNINSTALL).partition(|name| spent.contains(name));
    if !withdrawn.is_empty() && draft.set(Path::annotation(UNINSTALL), kept.join(",")) {
        let message = fix(
            format!("no longer names {}, which rejoined", text::list(withdrawn)),
            "edit your manifest to match",
        );
        draft.findings.add(&CONSENT_SPENT, Path::annotation(UNINSTALL), message);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::{
        kinds::fleet::POLICY,
        testing::{Fixture, fleet::*},
    };

    fn defaulted(plugin: Value) -> Value {
        Fixture::offline().default(&POLICY, with_plugin(plugin), None).0["spec"]["plugin"]["distributedStorage"]
            .take()
    }

    #[test]
    fn a_new_fleet_shows_what_takes_effect() {
        let expected = json!({
            "dataDirHostPath": "/var/lib/rook",
            "monitor": {"count": 3},
            "manager": {"count": 1},
            "storage": {"useAllNodes": false, "nodes": [{"name": "a"}]},
        });
        let storage =
            json!({"monitor": null, "manager": {"count": 1}, "storage": {"nodes": [{"name": "a"}]}});
        assert_eq!(defaulted(json!({"storage": storage}))["storage"], expected);
    }

    #[test]
    fn what_extra_args_sets_or_the_schema_refuses_is_left() {
        let extra = json!({"cephClusterSpec": {"dataDirHostPath": "/data", "mon": {"count": 5}}});
        assert_eq!(
            defaulted(json!({"storage": {}, "extraArgs": extra}))["storage"],
            json!({"manager": {"count": 2}})
        );
        for plugin in [json!({}), json!({"storage": "all"}), json!([])] {
            assert_eq!(defaulted(plugin.clone()), plugin);
        }
    }

    #[test]
    fn a_member_that_rejoins_loses_its_consent() {
        let old = consenting(fleet(&["c"]), "a, b, c");
        let (new, warning) =
            Fixture::offline().default(&POLICY, consenting(fleet(&["a", "c"]), "a, b, c"), Some(old));
        assert_eq!(new, consenting(fleet(&["a", "c"]), "b,c"));
        assert_eq!(warning, "warn fleet-uninstall-spent metadata.annotations[stowgate.dev/uninstall]");
    }
}
