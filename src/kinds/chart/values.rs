//! Values that the cluster chart cannot render, or does not read.

use serde_json::Value;

use super::{CLUSTER_SPEC, LISTS, Release, RookVersion};
use crate::{kinds::rook::fields, policy::prelude::*};

rules! {
    /// Rook's cluster chart cannot render these values.
    ///
    /// A list in the values replaces the chart's default list entirely, so each entry needs its own `name`
    /// and `storageClass` section. A Fleet gets this too, and otherwise only `stowgate check`
    /// reports it.
    UNRENDERABLE = Deny "chart-values";

    /// One of Rook's charts ignores a value, or would render its key twice.
    ///
    /// The key is misspelt, at the wrong level, or belongs to another version of the chart. Under
    /// `cephClusterSpec`, `monitoring` and `cephVersion` can repeat a key that the chart writes itself: set
    /// `monitoring` or `cephImage` at the top of the values instead. A Fleet gets this too, and otherwise only
    /// `stowgate check` reports it.
    IGNORED = Warn "chart-value-ignored";

    /// A chart's release lacks something without which no volume is provisioned.
    ///
    /// A class in a list of Rook's cluster chart needs its own Secrets, since the list replaces the chart's. From
    /// 1.20 on, Rook's operator chart needs the chart `ceph-csi-drivers` beside it. The class of ceph-csi's own
    /// charts needs a `clusterID` that `csiConfig` has. A Fleet gets the first, and otherwise only
    /// `stowgate check` reports this.
    INCOMPLETE = Warn "chart-incomplete";
}

/// Findings about the values have fields below this.
pub const ROOT: Path<'_> = Path::new("values");

const KEYS: &str = "cephBlockPools cephBlockPoolsVolumeSnapshotClass cephClusterMetadata cephClusterSpec cephECBlockPools \
    cephECStorageClass cephFileSystemVolumeSnapshotClass cephFileSystems cephImage cephObjectRealms cephObjectStores \
    cephObjectZoneGroups cephObjectZones clusterName configOverride csiDriverNamePrefix imagePullSecrets ingress kubeVersion \
    monitoring operatorNamespace pspEnable revisionHistoryLimit route toolbox";
/// A key that is typed into the middle of the cluster's spec takes these from it.
const ONLY_IN_SPEC: &str =
    "mon mgr storage network dataDirHostPath crashCollector cephConfig disruptionManagement healthCheck";
const CLASS_KEYS: &str = "enabled name isDefault pool reclaimPolicy allowVolumeExpansion volumeBindingMode mountOptions \
    allowedTopologies annotations labels parameters";

/// The keys by which a file without a kind is known to hold this chart's values.
pub fn are_values(values: &Value) -> bool {
    let is_listed =
        |key| values.get(key).and_then(|list| list.get(0)).is_some_and(|entry| entry.get("spec").is_some());
    values.get(CLUSTER_SPEC).is_some_and(Value::is_object) || LISTS.iter().any(|list| is_listed(list.key))
}

pub fn check(Release { version, values, .. }: &Release<'_>, findings: &mut Findings) {
    for (key, value) in
        values.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()).take(200)
    {
        let path = ROOT.key(key);
        let since = match key.as_str() {
            "cephImage" if !version.reads_ceph_image() => Some("1.19"),
            "cephClusterMetadata" if *version < RookVersion(19, 3) => Some("1.19.3"),
            "cephObjectRealms" | "cephObjectZoneGroups" | "cephObjectZones"
                if *version < RookVersion(20, 3) =>
            {
                Some("1.20.3")
            }
            _ => None,
        };
        if let Some(since) = since {
            let message =
                fix("this version of the chart does not read it", format!("it does from {since} on"));
            findings.add(&IGNORED, path, message);
        } else if LISTS.iter().any(|list| list.key == key) {
            list(key, value, *version, findings);
        } else if KEYS.split(' ').any(|known| known == key) {
            let is_swallowed =
                |name: &&String| key != CLUSTER_SPEC && ONLY_IN_SPEC.split(' ').any(|it| it == *name);
            for name in value.as_object().into_iter().flat_map(|map| map.keys()).filter(is_swallowed) {
                let message = fix("the chart does not read it here", format!("move it under {CLUSTER_SPEC}"));
                findings.add(&IGNORED, path.key(name), message);
            }
        } else if fields::is_in_cluster_spec(key) {
            let message = fix("the chart does not read it here", format!("move it under {CLUSTER_SPEC}"));
            findings.add(&IGNORED, path, message);
        } else if let Some(meant) = closest(key, KEYS.split(' ')) {
            findings.add(&IGNORED, path, fix("the chart does not read it", format!("did you mean {meant}?")));
        }
    }
    let spec = ROOT.field(CLUSTER_SPEC);
    let has_own_image = version.is_known() && version.reads_ceph_image();
    for (key, outer, is_written) in
        [("cephVersion", "cephImage", has_own_image), ("monitoring", "monitoring", true)]
    {
        let is_nulled = values.get(outer).is_some_and(Value::is_null);
        if is_written
            && !is_nulled
            && values.get(CLUSTER_SPEC).and_then(|spec| spec.get(key)).is_some_and(Value::is_object)
        {
            let is_external = values.pointer("/cephClusterSpec/external/enable") == Some(&Value::Bool(true));
            let lacks_image =
                outer == "cephImage" && values.pointer("/cephClusterSpec/cephVersion/image").is_none();
            let (rule, problem) = match lacks_image && !is_external {
                true => {
                    (&UNRENDERABLE, "replaces the one that the chart writes, so the cluster has no image")
                }
                false => {
                    (&IGNORED, "the chart writes this key too, and a strict reader of YAML refuses the two")
                }
            };
            findings.add(
                rule,
                spec.field(key),
                fix(problem, format!("set {outer} at the top of the values instead")),
            );
        }
    }
    let image = values.get("cephImage");
    if [RookVersion(18, 3), RookVersion(19, 0)].contains(version)
        && image.is_none_or(|it| it.is_object() && it.get("imagePullPolicy").is_none())
        && values.pointer("/cephClusterSpec/cephVersion").is_none()
    {
        let message = fix(
            "this version of the chart renders it empty, which a server-side apply refuses",
            "set it to IfNotPresent, or take the next version",
        );
        findings.warn(&UNRENDERABLE, ROOT.field("cephImage.imagePullPolicy"), message);
    }
}

fn list(key: &str, list: &Value, version: RookVersion, findings: &mut Findings) {
    let path = ROOT.key(key);
    // A range takes a map's values as well.
    if list.is_string() || list.is_boolean() {
        let message = fix("is not a list", "write [] for none").given(list.as_str());
        return findings.add(&UNRENDERABLE, path, message);
    }
    for (path, entry) in
        path.entries(list.as_array().into_iter().flatten()).filter(|(_, entry)| entry.is_object())
    {
        let given = |field| entry.get(field).filter(|value| !value.is_null());
        if given("name").is_none() {
            findings.add(&UNRENDERABLE, path.field("name"), fix("the object would have no name", "add one"));
        }
        if key == "cephECBlockPools" && !version.pairs_coded_pools() {
            continue;
        }
        let at = path.field("storageClass");
        let Some(class) = given("storageClass") else {
            let message = fix("the chart fails on an entry without it", "add storageClass: {enabled: false}");
            findings.add(&UNRENDERABLE, at, message);
            continue;
        };
        let is_enabled = class.get("enabled") == Some(&Value::Bool(true));
        if is_enabled && class.get("name").is_none_or(Value::is_null) {
            findings.add(&UNRENDERABLE, at.field("name"), fix("the class would have no name", "add one"));
        }
        if is_enabled && key == "cephECBlockPools" && given("parameters").is_none() {
            let message = fix("the chart fails without it", "add clusterID, imageFormat and imageFeatures");
            findings.add(&UNRENDERABLE, path.field("parameters"), message);
        }
        let names_none = |it: &Value| {
            it.as_object().is_some_and(|map| !map.keys().any(|key| key.to_lowercase().contains("secret")))
        };
        if is_enabled
            && ["cephBlockPools", "cephFileSystems"].contains(&key)
            && class.get("parameters").filter(|it| !it.is_null()).is_none_or(names_none)
        {
            let message = fix(
                "names no Secret, since this list replaces the chart's, so nothing is provisioned",
                "copy the csi.storage.k8s.io parameters from the chart's values",
            );
            findings.add(&INCOMPLETE, at.field("parameters"), message);
        }
        let has_labels =
            class.get("labels").and_then(Value::as_object).is_some_and(|labels| !labels.is_empty());
        if is_enabled
            && has_labels
            && key == "cephBlockPools"
            && (RookVersion(18, 3)..=RookVersion(20, 6)).contains(&version)
        {
            findings.add(
                &UNRENDERABLE,
                at.field("labels"),
                fix(
                    "this version of the chart fails on a map here",
                    "write the labels as one string, with `|`",
                ),
            );
        }
        for name in class.as_object().into_iter().flatten().map(|(name, _)| name).take(50) {
            let help = match closest(name, CLASS_KEYS.split(' ')) {
                Some(meant) if meant != name => format!("did you mean {meant}?"),
                None if name.starts_with("image") || name.starts_with("csi.") => {
                    "move it under parameters".to_owned()
                }
                _ => continue,
            };
            findings.add(&IGNORED, at.key(name), fix("the chart does not read it", help));
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::assert_table;

    #[test]
    fn values_are_those_of_the_pinned_chart() {
        let pool = |class| json!({"cephBlockPools": [{"name": "a", "storageClass": class}]});
        let table = [
            (json!({"cephBlockPools": [], "cephFileSystems": null, "anchors": 1}), ""),
            (json!({"cephImage": {"tag": "v19"}}), "warn chart-value-ignored values.cephImage"),
            (json!({"cephFilesystems": []}), "warn chart-value-ignored values.cephFilesystems"),
            (json!({"storage": {}}), "warn chart-value-ignored values.storage"),
            (pool(json!(null)), "deny chart-values values.cephBlockPools[0].storageClass"),
            (
                pool(json!({"enabled": true})),
                "deny chart-values values.cephBlockPools[0].storageClass.name\nwarn chart-incomplete values.cephBlockPools[0].storageClass.parameters",
            ),
            (
                pool(json!({"enable": true})),
                "warn chart-value-ignored values.cephBlockPools[0].storageClass.enable",
            ),
        ];
        assert_table(table, |values: &Value, findings| {
            check(&Release { version: RookVersion::pinned("1.18.x"), namespace: "", values }, findings);
        });
    }
}
