//! The offering's kind and release. Its config is never rewritten.

use super::{api::Role, release::Release};
use crate::policy::{Draft, Facts};

/// Where the API server must ask for the defaults.
pub const MAY_APPLY: &str =
    "[object.?spec.?kind, object.?spec.?release].exists(it, it.orValue('') in [dyn(''), dyn(null)])";

pub fn apply(draft: &mut Draft<'_>, _: &Facts<'_>) {
    // No default can stand in for the config, so an offering without a spec is left to be refused.
    if draft.has("spec") {
        for (field, default) in
            [("spec.kind", Role::Client.as_str()), ("spec.release", Release::DEFAULT_TEXT)]
        {
            draft.keep_stored(field);
            draft.fill(field, default);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use crate::{kinds::offering::POLICY, testing::Fixture};

    fn defaulted(spec: Value, old: Option<Value>) -> Value {
        Fixture::offline().default(&POLICY, json!({"spec": spec}), old.map(|old| json!({"spec": old}))).0["spec"].take()
    }

    #[test]
    fn kind_and_release_are_filled_in() {
        let filled = json!({"kind": "DFC", "release": "4.12", "config": " a: b "});
        assert_eq!(defaulted(json!({"release": "", "config": " a: b "}), None), filled);
        assert_eq!(defaulted(Value::Null, None), Value::Null);
    }

    #[test]
    fn an_update_that_drops_them_keeps_the_stored_ones() {
        let stored = json!({"kind": "DF", "release": "4.14"});
        assert_eq!(defaulted(json!({}), Some(stored.clone())), stored);
    }
}
