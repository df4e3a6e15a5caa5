//! OSDs on volumes.

use std::collections::BTreeMap;

use super::{RuleContext, Spec, api::DeviceSet, daemons::severity_for_osds, running};
use crate::{
    kinds::{
        pod::{placement, resources::shortfalls},
        rook::{repeats, would_deny},
    },
    policy::prelude::*,
};

const SETS: Path<'_> = Path::new("spec.storage.storageClassDeviceSets");

rules! {
    /// Two device sets have the same name.
    ///
    /// Rook then configures no OSD at all. Rename one.
    NAME_REPEATED = Deny "device-set-name-repeated";

    /// A device set's claim templates cannot make an OSD.
    ///
    /// A set needs at least one template, and their names must differ. Among several, one must be named
    /// `data`, which is also what an unnamed one is called. A `volumeMode` other than `Block` only warns.
    TEMPLATES = Deny "device-set-templates";

    /// Encryption is turned on or off for an existing device set.
    ///
    /// The OSDs' pods would no longer match their disks, and do not start. Add a new set instead. To undo such
    /// an edit that is already stored, waive this rule. With `storage.migration.confirmation` or
    /// `storage.store.updateStore` this only warns: Rook then destroys and rebuilds each OSD in turn.
    ENCRYPTION_IMMUTABLE = Deny "device-set-encryption-immutable";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    each_set(cx, findings);
    encryption(cx, findings);
}

fn each_set(cx: &RuleContext<'_>, findings: &mut Findings) {
    let sets = &cx.spec.storage.storage_class_device_sets;
    for (path, name) in repeats(&SETS, sets.iter().map(|set| set.name.as_str())) {
        let message =
            fix(format!("Rook configures no OSD while two sets are named {}", quote(name)), "rename one");
        findings.add(&NAME_REPEATED, path.field("name"), message);
    }
    for (path, set) in SETS.named_entries(sets, |set| &set.name) {
        templates(set, path.field("volumeClaimTemplates"), findings);
        placement::advise(&set.placement, path.field("placement"), findings);
        set.prepare_placement
            .iter()
            .for_each(|own| placement::advise(own, path.field("preparePlacement"), findings));
        for shortfall in shortfalls(&set.resources) {
            shortfall.report(severity_for_osds(&shortfall), path.field("resources"), findings);
        }
    }
    key_service(cx.spec, findings);
}

fn templates(set: &DeviceSet, list: Path<'_>, findings: &mut Findings) {
    let templates = &set.volume_claim_templates;
    let names = || templates.iter().map(|template| template.name());
    let mut refuse = |problem: Message| {
        findings.add(
            &TEMPLATES,
            list,
            problem.after(format!("Rook makes no OSD for set {}, which ", quote(&set.name))),
        );
    };
    if templates.is_empty() {
        refuse(fix("has no template", "add one"));
    } else if templates.len() > 1 && names().all(|name| name != "data") {
        refuse(fix("has no template for the data", "name one of them data"));
    }
    for (_, name) in repeats(&list, names()) {
        refuse(fix(format!("has two templates named {}", quote(name)), "name them data, metadata and wal"));
    }
    for (path, _) in list.entries(templates).filter(|(_, template)| template.spec.volume_mode != "Block") {
        let message = fix("an OSD needs a raw device", "set it to Block");
        findings.warn(&TEMPLATES, path.field("spec.volumeMode"), message);
    }
}

/// Rook looks at the key service only once a set is encrypted.
fn key_service(spec: &Spec, findings: &mut Findings) {
    if spec.storage.storage_class_device_sets.iter().any(|set| set.encrypted) {
        spec.security.kms.check(Path::new("spec.security.kms"), findings);
    }
}

fn encryption(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (storage, Some(old)) = (&cx.spec.storage, running(cx)) else { return };
    // A name that several sets shared stands for none of them.
    let mut former = BTreeMap::new();
    for set in &old.storage.storage_class_device_sets {
        former.entry(&set.name).and_modify(|set| *set = None).or_insert(Some(set));
    }
    let is_confirmed = !storage.migration.confirmation.is_empty() || !storage.store.update_store.is_empty();
    let mut had_no_keys = None;
    for (path, set) in SETS.entries(&storage.storage_class_device_sets) {
        let before = former.remove(&set.name).flatten().filter(|before| before.encrypted != set.encrypted);
        let Some(before) = before.filter(|before| !would_deny(|findings| templates(before, path, findings)))
        else {
            continue;
        };
        let (path, name) = (path.field("encrypted"), quote(&set.name));
        if is_confirmed {
            let message = fix(
                format!("Rook destroys and rebuilds each OSD of set {name} in turn"),
                "keep Ceph healthy meanwhile",
            );
            findings.warn(&ENCRYPTION_IMMUTABLE, path, message);
            continue;
        }
        let message = fix(
            format!("the OSDs of set {name} would no longer match their disks"),
            format!(
                "add a new set or confirm a migration, or if they were made with {}, set the annotation stowgate.dev/allow: {}",
                set.encrypted, ENCRYPTION_IMMUTABLE.id
            ),
        );
        // Without a key service there may never have been an encrypted OSD.
        if before.encrypted
            && *had_no_keys.get_or_insert_with(|| would_deny(|findings| key_service(old, findings)))
        {
            findings.warn(&ENCRYPTION_IMMUTABLE, path, message);
        } else {
            findings.add(&ENCRYPTION_IMMUTABLE, path, message);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    const BROKEN_KMS: &str = ", security: {kms: {connectionDetails: {KMS_PROVIDER: none}}}";

    fn set(name: &str, fields: &str, templates: &[&str]) -> String {
        let template = |name| format!("{{metadata: {{name: '{name}'}}, spec: {{volumeMode: Block}}}}");
        let templates: Vec<_> = templates.iter().map(template).collect();
        format!("{{name: {name}, volumeClaimTemplates: [{}], {fields}}}", templates.join(", "))
    }

    fn plain(name: &str) -> String {
        set(name, "count: 1", &[""])
    }

    fn encrypted(name: &str) -> String {
        set(name, "encrypted: true", &[""])
    }

    fn sets(sets: &[String]) -> String {
        format!("storage: {{storageClassDeviceSets: [{}]}}", sets.join(", "))
    }

    fn found(finding: &str, field: &str) -> String {
        format!("{finding} spec.storage.storageClassDeviceSets{field}")
    }

    #[test]
    fn sets_are_distinct_and_can_make_an_osd() {
        let with = |templates| sets(&[set("a", "count: 1", templates)]);
        let unusable = found("deny device-set-templates", "[0].volumeClaimTemplates");
        CLUSTER.creates(&[
            (&sets(&[plain("a"), plain("b")]), ""),
            (&sets(&[plain("a"), plain("a")]), &found("deny device-set-name-repeated", "[1].name")),
            (&with(&["any"]), ""),
            (&with(&["", "wal"]), ""),
            (&with(&[]), &unusable),
            (&with(&["", "data"]), &unusable),
            (&with(&["metadata", "wal"]), &unusable),
            (
                &with(&[""]).replace("Block", "Filesystem"),
                &found("warn device-set-templates", "[0].volumeClaimTemplates[0].spec.volumeMode"),
            ),
            (
                &sets(&[set("a", "resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}", &[""])]),
                &found("deny resources-limit-below-request", "[0].resources"),
            ),
        ]);
    }

    #[test]
    fn the_key_service_matters_once_a_set_is_encrypted() {
        CLUSTER.creates(&[
            (&(sets(&[plain("a")]) + BROKEN_KMS), ""),
            (&sets(&[encrypted("a")]), ""),
            (
                &(sets(&[encrypted("a")]) + BROKEN_KMS),
                "deny rook-kms-connection spec.security.kms.connectionDetails.KMS_PROVIDER",
            ),
        ]);
    }

    #[test]
    fn encryption_is_fixed_for_the_set_of_the_same_name() {
        let (off, on) = (sets(&[plain("a")]), sets(&[encrypted("a")]));
        let changed =
            |severity| found(&format!("{severity} device-set-encryption-immutable"), "[0].encrypted");
        let on_with = |fields| on.replace("storage: {", &format!("storage: {{{fields}, "));
        CLUSTER.updates(&[
            (&off, &sets(&[encrypted("b"), plain("a")]), ""),
            (&off, &on, &changed("deny")),
            (&on, &off, &changed("deny")),
            (&off, &on_with("migration: {confirmation: yes-really-migrate-osds}"), &changed("warn")),
            (&off, &on_with("store: {updateStore: yes-really-update-store}"), &changed("warn")),
            (&(on.clone() + BROKEN_KMS), &off, &changed("warn")),
            (&sets(&[set("a", "count: 1", &[])]), &on, ""),
            (&sets(&[plain("a"), encrypted("a")]), &on, ""),
        ]);
    }

    #[test]
    fn one_sets_old_fault_does_not_excuse_anothers() {
        let starved = |name| set(name, "resources: {requests: {memory: 2Gi}, limits: {memory: 1Gi}}", &[""]);
        let limit = |severity| found(&format!("{severity} resources-limit-below-request"), "[1].resources");
        let stored = sets(&[starved("a"), plain("b")]);
        CLUSTER.updates(&[
            (&stored, &sets(&[plain("a"), starved("b")]), &limit("deny")),
            (&stored, &sets(&[plain("b"), starved("a")]), &limit("warn")),
        ]);
    }
}
