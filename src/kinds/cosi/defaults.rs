//! The driver's name, namespace and strategy.

use clap::ValueEnum;

use super::{
    api::{DEFAULT_NAME, DRIVER, DRIVER_NAMESPACE, Strategy},
    options::{NamespaceRole, default_strategy, driver_namespace},
    rules::{NAMESPACE_REDIRECTED, STRATEGY_CASE, STRATEGY_DEFAULTED, is_rooks},
};
use crate::{
    object::Path,
    policy::{Draft, Facts, Operator},
    text::{fix, quote},
};

/// Where the API server must ask for the defaults.
pub const MAY_APPLY: &str = "request.operation == 'CREATE' || !(object.?spec.?deploymentStrategy.orValue('') in ['Auto', \
    'Always', 'Never']) || object.metadata.?annotations[?'stowgate.dev/driver-namespace'] != \
    oldObject.metadata.?annotations[?'stowgate.dev/driver-namespace']";

const STRATEGY: &str = "spec.deploymentStrategy";

pub fn apply(draft: &mut Draft<'_>, facts: &Facts<'_>) {
    if draft.is_create() {
        name(draft);
        namespace(draft, facts);
        strategy(draft, facts);
    } else {
        // A default never changes what a stored object does.
        keep_strategy(draft, facts);
        draft.keep_stored(Path::annotation(DRIVER_NAMESPACE));
        if !draft.has("spec") {
            draft.set("spec", serde_json::Map::new());
        }
    }
    repair_case(draft);
}

fn name(draft: &mut Draft<'_>) {
    if draft.meta().generate_name.is_empty() {
        draft.fill("metadata.name", DEFAULT_NAME);
    }
}

/// An API server has bound the namespace by now and refuses a patch to it, so an annotation
/// records where the driver is to run.
fn namespace(draft: &mut Draft<'_>, facts: &Facts<'_>) {
    let home = driver_namespace(facts.settings);
    draft.fill("metadata.namespace", home);
    if !is_rooks(draft.meta(), facts)
        && NamespaceRole::of(draft.meta(), facts.settings) == NamespaceRole::NotRedirected
        && draft.set(Path::annotation(DRIVER_NAMESPACE), home)
    {
        let is_certain = facts.may_reconcile(&DRIVER) && facts.operator_of(&DRIVER) == Operator::Stowgate;
        let condition = if is_certain { "" } else { "if Stowgate runs it, " };
        let message = format!("{condition}the driver will run in {home}, where its ServiceAccount is");
        draft.findings.add(&NAMESPACE_REDIRECTED, "metadata.namespace", message);
    }
}

fn strategy(draft: &mut Draft<'_>, facts: &Facts<'_>) {
    let default = default_strategy(facts.settings).as_str();
    if draft.fill(STRATEGY, default) {
        draft.findings.add(&STRATEGY_DEFAULTED, STRATEGY, format!("was unset, and is now {default}"));
    }
}

fn keep_strategy(draft: &mut Draft<'_>, facts: &Facts<'_>) {
    let (is_left_out, default) = (!draft.has(STRATEGY), default_strategy(facts.settings).as_str());
    draft.keep_stored(STRATEGY);
    if let Some(kept) = draft.get::<String>(STRATEGY).filter(|kept| is_left_out && kept != default) {
        let message =
            fix(format!("is left out, and stays {}", quote(&kept)), format!("write that, or {default}"));
        draft.findings.add(&STRATEGY_DEFAULTED, STRATEGY, message);
    }
}

fn repair_case(draft: &mut Draft<'_>) {
    let Some(written) = draft.get::<String>(STRATEGY) else { return };
    if let Some(right) =
        Strategy::from_str(&written, true).ok().map(Strategy::as_str).filter(|it| *it != written)
    {
        draft.set(STRATEGY, right);
        let problem = format!("{} is stored as {right}, which GitOps tools report as drift", quote(&written));
        draft.findings.add(&STRATEGY_CASE, STRATEGY, fix(problem, format!("write {right}")));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{kinds::cosi::POLICY, testing::Fixture};

    #[test]
    fn a_bare_driver_gets_a_name_a_namespace_and_a_strategy() {
        let (driver, warnings) = Fixture::offline().default(&POLICY, json!({}), None);
        let metadata = json!({"name": "ceph-cosi-driver", "namespace": "stowgate-system"});
        assert_eq!(driver, json!({"metadata": metadata, "spec": {"deploymentStrategy": "Auto"}}));
        assert_eq!(warnings, "warn cosi-strategy-defaulted spec.deploymentStrategy");
    }

    #[test]
    fn what_is_set_or_wrongly_typed_is_left() {
        let metadata = json!({"generateName": "cosi-", "namespace": "stowgate-system"});
        for spec in [
            json!({"deploymentStrategy": "Never"}),
            json!({"deploymentStrategy": 7}),
            json!("text"),
            json!([]),
        ] {
            let driver = json!({"metadata": metadata, "spec": spec});
            assert_eq!(Fixture::offline().default(&POLICY, driver.clone(), None), (driver, String::new()));
        }
    }

    #[test]
    fn letter_case_is_repaired() {
        let (driver, warning) =
            Fixture::offline().default(&POLICY, json!({"spec": {"deploymentStrategy": "ALWAYS"}}), None);
        assert_eq!(warning, "warn cosi-strategy-case spec.deploymentStrategy");
        assert_eq!(driver["spec"]["deploymentStrategy"], "Always");
    }

    #[test]
    fn only_a_source_namespace_is_redirected_and_not_beside_rook() {
        let target = |fixture: Fixture, namespace| {
            let (driver, _) = fixture.default(&POLICY, json!({"metadata": {"namespace": namespace}}), None);
            driver["metadata"]["annotations"][DRIVER_NAMESPACE].clone()
        };
        assert_eq!(target(Fixture::offline(), "default"), "stowgate-system");
        assert_eq!(target(Fixture::offline(), "tenant"), Value::Null);
        assert_eq!(target(Fixture::offline(), "rook-ceph"), Value::Null);
        assert_eq!(target(Fixture::reconciling(&DRIVER), "rook-ceph"), "stowgate-system");
        assert_eq!(target(Fixture::cluster().beside_upstream(&DRIVER), "default"), Value::Null);
    }

    #[test]
    fn an_update_keeps_what_the_stored_driver_does() {
        let bare = json!({"metadata": {"name": "a", "namespace": "default"}, "spec": {}});
        assert_eq!(Fixture::offline().default(&POLICY, bare.clone(), Some(bare.clone())).0, bare);

        let mut stored = bare.clone();
        stored["spec"]["deploymentStrategy"] = json!("Never");
        stored["metadata"]["annotations"] = json!({DRIVER_NAMESPACE: "stowgate-system"});
        let warning = "warn cosi-strategy-defaulted spec.deploymentStrategy".to_owned();
        assert_eq!(Fixture::offline().default(&POLICY, bare, Some(stored.clone())), (stored, warning));
    }
}
