//! Where a store keeps its data: pools of its own, shared ones, or a zone's.

use super::{RuleContext, api::Placement};
use crate::{
    kinds::rook::{
        pool::{ClusterInfo, check_pair},
        repeats, shown,
    },
    policy::prelude::*,
};

const PLACEMENTS: Path<'_> = Path::new("spec.sharedPools.poolPlacements");
use crate::ceph::{BLOCK_POOLS, links::POOL, lookup};

rules! {
    /// An object store sets `metadataPool` or `dataPool`, and also names a shared pool for it.
    ///
    /// Rook rejects the spec. Remove either the store's own pool or the name in `sharedPools`.
    POOL_CONFLICT = Deny "store-pool-conflict";

    /// An object store lacks `metadataPool` or `dataPool`, and has no zone or shared pools either.
    ///
    /// Rook then creates neither pool, and fails unless all of the store's pools already exist. Set both, or
    /// use `sharedPools` or a zone.
    POOL_MISSING = Warn "store-pool-missing", reads [&BLOCK_POOLS];

    /// An object store's `poolPlacements` contradict each other.
    ///
    /// Rook rejects a second default, a repeated name, a `default-placement` that is not the
    /// default, and a storage class that is repeated or named `STANDARD`.
    PLACEMENT = Deny "store-placement";

    /// An object store's zone or shared pools change.
    ///
    /// Nothing moves the existing buckets, so the gateway may no longer find them. Undo the edit, unless you
    /// have moved them.
    REDIRECTED = Warn "store-redirected";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    each_pool(cx, findings);
    if !cx.spec.is_external() {
        one_source(cx, findings);
        placements(cx, findings);
        redirection(cx, findings);
    }
}

fn each_pool(cx: &RuleContext<'_>, findings: &mut Findings) {
    let old = cx.old.map(|old| &old.spec).filter(|old| old.builds_pools());
    check_pair(
        [&cx.spec.metadata_pool, &cx.spec.data_pool],
        old.map(|old| [&old.metadata_pool, &old.data_pool]),
        cx.spec.builds_pools(),
        &ClusterInfo::of(cx),
        findings,
    );
}

fn one_source(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (spec, shared) = (cx.spec, &cx.spec.shared_pools);
    for (own_field, own, shared_field, shared) in [
        ("metadataPool", &spec.metadata_pool, "sharedPools.metadataPoolName", &shared.metadata_pool_name),
        ("dataPool", &spec.data_pool, "sharedPools.dataPoolName", &shared.data_pool_name),
    ] {
        if !own.is_unset() && !shared.is_empty() {
            let message = fix(format!("Rook rejects {} beside {own_field}", quote(shared)), "remove one");
            findings.add(&POOL_CONFLICT, Path::new("spec").field(shared_field), message);
        } else if own.is_unset() && spec.needs_own_pools() && !is_made_apart(cx) {
            let message = fix(
                "without it Rook creates none of the store's pools",
                "set it, or use sharedPools or a zone",
            );
            findings.add(&POOL_MISSING, Path::new("spec").field(own_field), message);
        }
    }
}

/// Rook uses pools of the store's names that are there already.
fn is_made_apart(cx: &RuleContext<'_>) -> bool {
    lookup::find(&POOL, &cx.meta.namespace, &format!("{}.rgw.buckets.data", cx.meta.name), &cx.facts.objects)
        .is_some()
}

fn placements(cx: &RuleContext<'_>, findings: &mut Findings) {
    let placements = &cx.spec.shared_pools.pool_placements;
    for (path, _) in PLACEMENTS.entries(placements).filter(|(_, placement)| placement.default).skip(1) {
        // Unnamed, since reordering the list would make the other one the second.
        let message = fix("Rook rejects a second default placement", "keep one");
        findings.add(&PLACEMENT, path.field("default"), message);
    }
    for (path, name) in repeats(&PLACEMENTS, placements.iter().map(|placement| placement.name.as_str())) {
        let message = fix(format!("Rook rejects two placements named {}", quote(name)), "rename one");
        findings.add(&PLACEMENT, path.field("name"), message);
    }
    for (path, placement) in PLACEMENTS.named_entries(placements, |placement| &placement.name) {
        if placement.name == "default-placement" && !placement.default {
            let message = fix(
                "Rook keeps the name default-placement for the default",
                "set this to true, or rename it",
            );
            findings.add(&PLACEMENT, path.field("default"), message);
        }
        storage_classes(placement, path.field("storageClasses"), findings);
    }
}

fn storage_classes(placement: &Placement, list: Path<'_>, findings: &mut Findings) {
    const IMPLIED: &str = "STANDARD";
    let names = || placement.storage_classes.iter().map(|class| class.name.as_str());
    let implied = list.entries(names()).filter(|(_, name)| *name == IMPLIED);
    for (path, name) in repeats(&list, names()).filter(|(_, name)| *name != IMPLIED).chain(implied) {
        let (placement, name) = (quote(&placement.name), quote(name));
        let message = fix(
            format!("placement {placement} already has a class {name}, so Rook rejects it"),
            "rename this one",
        );
        findings.add(&PLACEMENT, path.field("name"), message);
    }
}

fn redirection(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(old) = cx.old else { return };
    let (was, is) = (&old.spec.shared_pools, &cx.spec.shared_pools);
    for (field, from, to) in [
        ("spec.zone.name", &old.spec.zone.name, &cx.spec.zone.name),
        ("spec.sharedPools.metadataPoolName", &was.metadata_pool_name, &is.metadata_pool_name),
        ("spec.sharedPools.dataPoolName", &was.data_pool_name, &is.data_pool_name),
    ] {
        // Rook's way to multisite: a zone of the store's name takes over the one that it had.
        let is_adopted = field == "spec.zone.name" && from.is_empty() && *to == cx.meta.name;
        if from != to && !is_adopted {
            let message = fix(
                format!("was {}, and existing buckets do not follow", shown(from)),
                "undo this unless they were moved",
            );
            findings.add(&REDIRECTED, field, message);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    const SHARED: &str =
        "metadataPool: null, dataPool: null, sharedPools: {metadataPoolName: m, dataPoolName: d}";

    #[test]
    fn each_pool_comes_from_one_place() {
        let zeroes = "{replicated: {size: 0}, erasureCoded: {dataChunks: 0, codingChunks: 0}, mirroring: {}, statusCheck: {mirror: {}}}";
        STORE.creates(&[
            (SHARED, ""),
            (&SHARED.replace("null", zeroes), ""),
            ("dataPool: null, zone: {name: z}", ""),
            ("dataPool: null, sharedPools: {poolPlacements: [{name: a, default: true}]}", ""),
            ("dataPool: null", "warn store-pool-missing spec.dataPool"),
            ("sharedPools: {dataPoolName: d}", "deny store-pool-conflict spec.sharedPools.dataPoolName"),
            (
                "sharedPools: {metadataPoolName: m}",
                "deny store-pool-conflict spec.sharedPools.metadataPoolName",
            ),
        ]);
    }

    #[test]
    fn a_pool_that_rook_does_not_build_is_only_validated() {
        let (typeless, zoned) = ("dataPool: {replicated: null, failureDomain: osd}", "zone: {name: z}");
        STORE.creates(&[
            (typeless, "deny pool-type-missing spec.dataPool.replicated"),
            (&format!("{typeless}, {zoned}"), ""),
            (
                &format!("dataPool: {{mirroring: {{enabled: true}}}}, {zoned}"),
                "deny pool-mirroring-mode spec.dataPool.mirroring.mode",
            ),
        ]);
        let coded = "dataPool: {replicated: null, erasureCoded: {dataChunks: 2, codingChunks: 1}}";
        STORE.updates(&[
            ("", coded, "deny pool-type-immutable spec.dataPool.erasureCoded"),
            ("metadataPool: null", coded, ""),
            (zoned, &format!("{coded}, {zoned}"), ""),
        ]);
    }

    #[test]
    fn placements_and_their_classes_are_distinct() {
        for (placements, field) in [
            (
                "{name: default-placement, default: true, storageClasses: [{name: A}]}, {name: b, storageClasses: [{name: A}]}",
                None,
            ),
            ("{name: a, default: true}, {name: b, default: true}", Some("[1].default")),
            ("{name: a}, {name: a}", Some("[1].name")),
            ("{name: default-placement}", Some("[0].default")),
            ("{name: a, storageClasses: [{name: STANDARD}]}", Some("[0].storageClasses[0].name")),
            ("{name: a, storageClasses: [{name: A}, {name: A}]}", Some("[0].storageClasses[1].name")),
        ] {
            let expected =
                field.map(|field| format!("deny store-placement spec.sharedPools.poolPlacements{field}"));
            STORE.creates(&[(
                &format!("sharedPools: {{poolPlacements: [{placements}]}}"),
                &expected.unwrap_or_default(),
            )]);
        }
    }

    #[test]
    fn pointing_a_store_elsewhere_warns() {
        STORE.updates(&[
            (SHARED, SHARED, ""),
            ("preservePoolsOnDelete: true", "metadataPool: null, dataPool: null, zone: {name: a}", ""),
            ("", "zone: {name: z}", "warn store-redirected spec.zone.name"),
            (SHARED, &SHARED.replace(": d}", ": e}"), "warn store-redirected spec.sharedPools.dataPoolName"),
            (
                SHARED,
                &SHARED.replace(": m,", ": o,"),
                "warn store-redirected spec.sharedPools.metadataPoolName",
            ),
        ]);
    }
}
