//! The rights that whoever writes an offering must hold.

use crate::{
    kinds::{
        offering::{
            api::{OFFERING, Role},
            children::{CATALOGS, CLAIM, CLIENT, KMS_CONFIGS, OPERATOR_GROUPS, SUBSCRIPTIONS},
            config::TICKET_SECRET,
            consumer::SECRET,
            release::Release,
        },
        shared::access,
    },
    object::Document,
    policy::{Access, Facts, Right},
};

pub fn needed(offering: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Option<Access> {
    if !access::asks_for_plan(&OFFERING, offering, old, facts)
        || offering.text("spec.kind") == Role::Provider.as_str()
    {
        return None;
    }
    let namespace = &offering.meta.namespace;
    let by_release = || Release::parse(&offering.text("spec.release")) < Some(Release::CLUSTER_SCOPED);
    let is_namespaced_era = facts.objects.definition(&CLIENT).map_or_else(by_release, |crd| crd.namespaced);
    let near = [&OPERATOR_GROUPS, &CATALOGS, &SUBSCRIPTIONS, &KMS_CONFIGS];
    let mut rights = Vec::from(near.map(|source| Right::to_create(source.resource, namespace)));
    rights.push(Right::to_create(&CLIENT, if is_namespaced_era { namespace } else { "" }));
    rights.extend(is_namespaced_era.then(|| Right::to_create(&CLAIM, "")));
    // The ticket is sent to an endpoint of the writer's choice.
    let to_read = Right { verb: "get", name: TICKET_SECRET, ..Right::to_create(&SECRET, namespace) };
    rights.extend((offering.value("spec.ticketFromSecret") == true).then_some(to_read));
    Some(access::for_plan("install an operator", rights))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{kinds::offering::POLICY, testing::Fixture};

    fn offering(spec: Value) -> Value {
        json!({"metadata": {"namespace": "n"}, "spec": spec})
    }

    #[test]
    fn the_writer_must_be_able_to_do_all_that_the_plan_does() {
        let rights = |spec| Fixture::reconciling(&OFFERING).rights(&POLICY, offering(spec), None);
        let older = rights(json!({"release": "4.14"}));
        let near = ["operatorgroups", "catalogsources", "subscriptions", "configmaps"];
        assert_eq!(older[..4], near.map(|plural| format!("create {plural} n")));
        assert_eq!(older[4..], ["create storageclients n", "create storageclassclaims"]);
        let current = rights(json!({"release": "4.22", "ticketFromSecret": true}));
        assert_eq!(current[4..], ["create storageclients", "get secrets n"]);
        assert_eq!(rights(json!({"kind": "DF"})), [""; 0]);
    }

    #[test]
    fn only_a_new_spec_that_stowgate_acts_on_takes_any() {
        let (old, new) = (offering(json!({"release": "4.21"})), offering(json!({"release": "4.22"})));
        let takes_any = |fixture: Fixture, old: &Value| {
            !fixture.rights(&POLICY, new.clone(), Some(old.clone())).is_empty()
        };
        assert!(takes_any(Fixture::reconciling(&OFFERING), &old));
        assert!(!takes_any(Fixture::reconciling(&OFFERING), &new));
        assert!(!takes_any(Fixture::reconciling(&OFFERING).beside_upstream(&OFFERING), &old));
        assert!(!takes_any(Fixture::cluster().installed(&OFFERING), &old));
    }
}
