//! The labels by which Rook is told to leave an object alone.

use crate::{ceph::CLUSTER, policy::prelude::*};

rules! {
    /// An object's spec is edited while a label tells Rook not to reconcile it.
    ///
    /// Under `do_not_reconcile: "true"`, Rook drops the edit's event, and removing the label makes no new one. From
    /// Rook 1.18.9 on, a CephCluster with the label `ceph.rook.io/do-not-reconcile` is left alone whatever its
    /// value, even `false`.
    PAUSED = Warn "rook-paused";
}

const OF_ANY_KIND: &str = "do_not_reconcile";
const OF_CLUSTERS: &str = "ceph.rook.io/do-not-reconcile";

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let is_edited = || cx.old.is_some_and(|old| old.object.value("spec") != cx.object.value("spec"));
    let label = cx.meta.label(OF_CLUSTERS).filter(|_| cx.resource == &CLUSTER);
    if label.is_some_and(|value| value == "false" || is_edited()) {
        let message = fix(
            "whatever its value, Rook 1.18.9 and later apply no change while it is there",
            "remove it to resume",
        );
        findings.add(&PAUSED, Path::label(OF_CLUSTERS), message);
    } else if cx.meta.label(OF_ANY_KIND) == Some("true") && is_edited() {
        let help = "remove it in the same write as an edit, or restart the operator afterwards";
        findings.add(&PAUSED, Path::label(OF_ANY_KIND), fix("keeps Rook from applying this edit now", help));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::{Fixture, rook};

    #[test]
    fn only_an_edit_under_a_pause_warns() {
        for (sample, (key, value), edit, warns) in [
            (rook::BLOCK_POOL, (OF_ANY_KIND, "true"), "enableRBDStats: true", true),
            (rook::BLOCK_POOL, (OF_ANY_KIND, "true"), "", false),
            (rook::BLOCK_POOL, (OF_ANY_KIND, "false"), "enableRBDStats: true", false),
            (rook::BLOCK_POOL, (OF_CLUSTERS, "true"), "enableRBDStats: true", false),
            (rook::CLUSTER, (OF_CLUSTERS, ""), "mgr: {count: 2}", true),
            (rook::CLUSTER, (OF_CLUSTERS, ""), "", false),
            (rook::CLUSTER, (OF_CLUSTERS, "false"), "", true),
        ] {
            let mut new = sample.with(edit);
            new["metadata"]["labels"] = json!({key: value});
            let field = crate::object::FieldPath::from(Path::label(key));
            let expected = if warns { format!("warn rook-paused {field}") } else { String::new() };
            assert_eq!(
                Fixture::offline().update(sample.policy, sample.with(""), new),
                expected,
                "{key}={value}"
            );
        }
    }
}
