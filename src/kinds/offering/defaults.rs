//! The offering's kind and release. Its config is never rewritten.

use super::{
    api::{OFFERING, Role},
    children::Children,
    release::Release,
};
use crate::policy::{Draft, Facts, Operator};

/// Where the API server must ask for the defaults.
pub const MAY_APPLY: &str =
    "[object.?spec.?kind, object.?spec.?release].exists(it, it.orValue('') in [dyn(''), dyn(null)])";

pub fn apply(draft: &mut Draft<'_>, facts: &Facts<'_>) {
    // No default can stand in for the config, so an offering without a spec is left to be refused.
    if draft.has("spec") {
        draft.keep_stored("spec.kind");
        draft.fill("spec.kind", Role::Client.as_str());
        draft.keep_stored("spec.release");
        if !draft.has("spec.release") {
            draft.set("spec.release", release(draft, facts).to_string());
        }
    }
}

/// A default never changes what runs, even for an offering that is made anew over what another left.
fn release(draft: &Draft<'_>, facts: &Facts<'_>) -> Release {
    if !draft.is_create() || facts.operator_of(&OFFERING) == Operator::Upstream {
        return Release::FIRST;
    }
    let installed = Children { offering: draft.meta(), objects: &facts.objects }.releases();
    installed.map(|(release, _)| release).max().unwrap_or(Release::DEFAULT)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{
        kinds::offering::{POLICY, api::OFFERING, children::CSVS},
        testing::Fixture,
    };

    fn defaulted(spec: Value, old: Option<Value>) -> Value {
        Fixture::offline().default(&POLICY, json!({"spec": spec}), old.map(|old| json!({"spec": old}))).0["spec"].take()
    }

    #[test]
    fn kind_and_release_are_filled_in() {
        let filled = json!({"kind": "DFC", "release": "4.22", "config": " a: b "});
        assert_eq!(defaulted(json!({"release": "", "config": " a: b "}), None), filled);
        assert_eq!(defaulted(Value::Null, None), Value::Null);
    }

    #[test]
    fn an_update_that_drops_them_keeps_the_stored_ones() {
        let stored = json!({"kind": "DF", "release": "4.14"});
        assert_eq!(defaulted(json!({}), Some(stored.clone())), stored);
    }

    #[test]
    fn the_default_release_never_moves_what_runs() {
        assert_eq!(defaulted(json!({}), Some(json!({"release": ""})))["release"], "4.12");
        let created = |fixture: Fixture| {
            fixture.default(&POLICY, json!({"spec": {}}), None).0["spec"]["release"].take()
        };
        let left = json!({"metadata": {"name": "ocs-client-operator.v4.14.3"}});
        assert_eq!(created(Fixture::reconciling(&OFFERING).with(&CSVS, [left])), "4.14");
        assert_eq!(created(Fixture::cluster().beside_upstream(&OFFERING)), "4.12");
    }
}
