//! What the three kinds get when they leave it out. Only the fsid is needed: for the rest, rules
//! and plans assume the same values.

use super::{
    api::{CLUSTER, DEFAULT_REGISTRY, DEFAULT_TAG, IMPLIED_TAG, V1_PORT},
    keyring,
    names::{self, CLUSTER_LABEL, DAEMON_TYPE_LABEL, FSID_ANNOTATION, TAG_ANNOTATION},
    roster::Roster,
    sources::{CLAIMS, SECRETS},
};
use crate::{
    object::Meta,
    policy::{Draft, Operator, prelude::*},
    syntax::names::is_label_value,
};

rules! {
    /// A new CephCluster resumes the data of an earlier one with the same name.
    ///
    /// The monitors' claims and the keyring Secrets outlive a CephCluster. A new one of that name without an
    /// fsid takes theirs, and so comes back with the old data. To start empty, choose another name.
    FSID_RESUMED = Warn "monitor-fsid-resumed", reads [&CLAIMS, &SECRETS];
}

/// Where the API server must ask for the defaults.
pub const MAY_APPLY_TO_MONITOR: &str = "object.?spec.?port.orValue(0) in [dyn(0), dyn(''), dyn(null)] || \
    object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/cluster'] != object.?spec.?clusterName";

/// Where the API server must ask for the defaults.
pub const MAY_APPLY_TO_MON_CLUSTER: &str = "[object.?spec.?clusterName, object.?spec.?cephConfConfigMapName, object.?spec.?image.?registry, \
    object.?spec.?image.?tag, object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/daemonType']].exists(it, \
    it.orValue('') in [dyn(''), dyn(null)]) || \
    object.metadata.?labels[?'ceph.k8s.pgc.umn.edu/cluster'] != object.?spec.?clusterName";

/// Where the API server must ask for the defaults.
pub const MAY_APPLY_TO_CLUSTER: &str = "[object.?spec.?fsid, object.?spec.?monServiceName, object.?spec.?monImage.?registry, \
    object.?spec.?monImage.?tag] .exists(it, it.orValue('') in [dyn(''), dyn(null)])";

const FSID: &str = "spec.fsid";
const CLUSTER_NAME: &str = "spec.clusterName";

pub fn cluster(draft: &mut Draft<'_>, facts: &Facts<'_>) {
    for path in [FSID, "spec.monServiceName"] {
        draft.keep_stored(path);
    }
    // A default never changes what another operator does with a stored object.
    if !draft.is_create() && facts.operator_of(&CLUSTER) != Operator::Stowgate {
        return;
    }
    if !draft.has(FSID) {
        fsid(draft, facts);
    }
    let name = &draft.meta().name;
    if !name.is_empty() {
        draft.fill("spec.monServiceName", names::headless_service(name));
    }
    // Stores that an earlier cluster left are resumed on the release that they were made with.
    let made_with = stores(draft.meta(), facts)
        .next()
        .map(|claim| claim.annotation(TAG_ANNOTATION).unwrap_or(IMPLIED_TAG));
    let tag = if draft.is_create() { made_with.unwrap_or(DEFAULT_TAG) } else { IMPLIED_TAG };
    image(draft, Path::new("spec.monImage"), tag);
}

pub fn mon_cluster(draft: &mut Draft<'_>, _: &Facts<'_>) {
    let name = &draft.meta().name;
    if draft.is_create() && !name.is_empty() {
        draft.fill(CLUSTER_NAME, name.as_str());
        draft.fill("spec.cephConfConfigMapName", names::config_map(name));
    }
    image(draft, Path::new("spec.image"), IMPLIED_TAG);
    cluster_label(draft);
    draft.fill(Path::label(DAEMON_TYPE_LABEL), "mon");
}

pub fn monitor(draft: &mut Draft<'_>, _: &Facts<'_>) {
    if draft.has("spec") && draft.raw("spec.port").is_none_or(|port| port.get() == "0") {
        draft.set("spec.port", V1_PORT);
    }
    cluster_label(draft);
}

fn fsid(draft: &mut Draft<'_>, facts: &Facts<'_>) {
    let configured = draft.get::<String>("spec.config.global.fsid");
    if let Some(fsid) = configured.filter(|fsid| names::is_fsid(fsid)) {
        draft.set(FSID, fsid);
    } else if let Some(fsid) = earlier_fsid(draft.meta(), facts) {
        draft.set(FSID, fsid);
        let message = fix(
            "an earlier cluster of this name left stores or keys, and this one resumes them",
            "rename it to start empty",
        );
        draft.findings.add(&FSID_RESUMED, FSID, message);
    } else if let Some(fsid) = random_uuid() {
        draft.set(FSID, fsid);
    }
}

fn earlier_fsid(cluster: &Meta, facts: &Facts<'_>) -> Option<String> {
    let of_stores = stores(cluster, facts).find_map(|claim| claim.annotation(FSID_ANNOTATION));
    of_stores.map(str::to_owned).or_else(|| {
        let secret = facts.objects.all(&SECRETS).get(&keyring::MON.secret_key(&cluster.key()))?;
        Some(Roster::on(&secret.meta).fsid).filter(|fsid| names::is_fsid(fsid) && !secret.meta.is_deleting())
    })
}

/// The claims that bear the cluster's name.
fn stores<'a>(cluster: &'a Meta, facts: &'a Facts<'_>) -> impl Iterator<Item = &'a Meta> {
    let claims = facts.objects.all(&CLAIMS).in_namespace(&cluster.namespace).map(|claim| &claim.meta);
    claims.filter(|claim| !claim.is_deleting() && claim.label(CLUSTER_LABEL) == Some(&cluster.name))
}

fn random_uuid() -> Option<String> {
    let mut bytes = [0; 16];
    aws_lc_rs::rand::fill(&mut bytes).ok()?;
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let digits =
        |(index, byte)| format!("{}{byte:02x}", if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" });
    Some(bytes.into_iter().enumerate().map(digits).collect())
}

/// What was stored comes first, so that a newer default upgrades nobody's Ceph.
fn image(draft: &mut Draft<'_>, path: Path<'_>, default_tag: &str) {
    let (registry, tag) = (path.field("registry"), path.field("tag"));
    if !draft.has(registry) {
        draft.keep_stored(registry);
        draft.fill(registry, DEFAULT_REGISTRY);
    }
    draft.keep_stored(tag);
    if draft.get::<String>(registry).is_some_and(|registry| registry == DEFAULT_REGISTRY) {
        draft.fill(tag, default_tag);
    }
}

fn cluster_label(draft: &mut Draft<'_>) {
    if let Some(name) = draft.get::<String>(CLUSTER_NAME).filter(|name| is_label_value(name)) {
        draft.set(Path::label(CLUSTER_LABEL), name);
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{
        kinds::monitors::{CLUSTER_POLICY, MON_CLUSTER_POLICY, MON_POLICY},
        testing::Fixture,
    };

    const KNOWN: &str = "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58";

    fn object(spec: Value) -> Value {
        json!({"metadata": {"name": "main", "namespace": "ceph"}, "spec": spec})
    }

    fn defaulted(spec: Value, old: Option<Value>) -> Value {
        Fixture::offline().default(&CLUSTER_POLICY, object(spec), old.map(object)).0["spec"].take()
    }

    #[test]
    fn a_bare_cluster_becomes_a_valid_one_with_an_fsid_of_its_own() {
        let (first, second) = (defaulted(Value::Null, None), defaulted(json!({}), None));
        assert_ne!(first["fsid"], second["fsid"]);
        assert_eq!(first["monServiceName"], "ceph-main-mon");
        assert_eq!(first["monImage"], json!({"registry": DEFAULT_REGISTRY, "tag": DEFAULT_TAG}));
        assert_eq!(Fixture::offline().create(&CLUSTER_POLICY, object(first)), "");
    }

    #[test]
    fn an_update_gets_back_what_it_drops() {
        let stored =
            json!({"fsid": KNOWN, "monServiceName": "mons", "monImage": {"registry": "a", "tag": "1"}});
        assert_eq!(defaulted(json!({}), Some(stored.clone())), stored);
    }

    #[test]
    fn another_repository_gets_no_tag() {
        assert_eq!(
            defaulted(json!({"monImage": {"registry": "a"}}), None)["monImage"],
            json!({"registry": "a"})
        );
    }

    #[test]
    fn an_fsid_that_is_already_in_use_is_taken_up() {
        assert_eq!(defaulted(json!({"config": {"global": {"fsid": KNOWN}}}), None)["fsid"], KNOWN);
        let resumed = |cluster: &str| {
            let marks = json!({"namespace": "ceph", "labels": {CLUSTER_LABEL: cluster}, "annotations": {FSID_ANNOTATION: KNOWN}});
            let fixture = Fixture::cluster().with(&CLAIMS, [json!({"metadata": marks})]);
            let (object, warnings) = fixture.default(&CLUSTER_POLICY, object(json!({})), None);
            (object["spec"]["fsid"] == KNOWN, warnings)
        };
        assert_eq!(resumed("main"), (true, "warn monitor-fsid-resumed spec.fsid".into()));
        assert_eq!(resumed("other"), (false, String::new()));
    }

    #[test]
    fn monitors_get_their_port_and_label() {
        for spec in [json!({"clusterName": "c"}), json!({"clusterName": "c", "port": 0})] {
            let (monitor, _) = Fixture::offline().default(&MON_POLICY, object(spec), None);
            assert_eq!(monitor["spec"]["port"], 6789);
            assert_eq!(monitor["metadata"]["labels"], json!({CLUSTER_LABEL: "c"}));
        }
        let odd = object(json!({"clusterName": 1, "port": "x"}));
        assert_eq!(Fixture::offline().default(&MON_POLICY, odd.clone(), None).0, odd);
        let (quorum, _) = Fixture::offline().default(&MON_CLUSTER_POLICY, object(json!({})), None);
        assert_eq!(quorum["metadata"]["labels"], json!({CLUSTER_LABEL: "main", DAEMON_TYPE_LABEL: "mon"}));
    }

    #[test]
    fn only_a_cluster_without_a_past_gets_the_newest_default_tag() {
        let stored = json!({"fsid": KNOWN});
        assert_eq!(defaulted(stored.clone(), Some(stored))["monImage"]["tag"], IMPLIED_TAG);
        for (annotations, tag) in [(json!({}), IMPLIED_TAG), (json!({TAG_ANNOTATION: "v20.2.1"}), "v20.2.1")]
        {
            let marks =
                json!({"namespace": "ceph", "labels": {CLUSTER_LABEL: "main"}, "annotations": annotations});
            let fixture = Fixture::cluster().with(&CLAIMS, [json!({"metadata": marks})]);
            assert_eq!(
                fixture.default(&CLUSTER_POLICY, object(json!({})), None).0["spec"]["monImage"]["tag"],
                tag
            );
        }
    }
}
