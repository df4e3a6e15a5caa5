//! ObjectBucketClaim, where Rook serves its class. NooBaa serves the same kind.

use std::sync::Arc;

use serde_json::Value;

use super::{
    bucket_name,
    claim::{CHART_CLASSES, CLASS_UNFIT, classes_of},
    claim_api::BucketClaim,
    given, notifications, policy,
    sources::OPERATOR_SETTINGS,
};
use crate::{
    ceph::{
        BUCKET_CLAIM, BUCKET_CLAIMS, CLASSES, OPERATORS, backing::class_named, bucket_key,
        names::Provisioner, version::rook_minor,
    },
    object::{Meta, Stored},
    policy::prelude::*,
    syntax::quantity::Quantity,
};

pub static POLICY: Policy<BucketClaim> = Policy {
    rules: &[RULES, bucket_name::RULES, notifications::RULES],
    checks: &[check],
    ..policy(&BUCKET_CLAIM, |claim, facts| {
        class_named(&claim.text("spec.storageClassName"), &facts.objects)
            .is_none_or(|class| Provisioner::of(&class.text("provisioner")).is_some())
    })
};

rules! {
    /// An ObjectBucketClaim's `additionalConfig` has a setting on which Rook fails.
    ///
    /// A `maxSize` or `maxObjects` that is not a quantity, such as `2GB` for `2G`, is denied, since Rook's
    /// `additionalConfigSpecFromMap` refuses it. Other faults only warn, since older releases ignore them: a
    /// key that `ROOK_OBC_ALLOW_ADDITIONAL_CONFIG_FIELDS` does not allow from Rook 1.17 on, another quota that is not a
    /// quantity, and a policy or lifecycle that the gateway refuses.
    CONFIG = Deny "bucket-config" on Cluster, reads [&CLASSES, &OPERATOR_SETTINGS, &OPERATORS];

    /// An ObjectBucketClaim's `additionalConfig` has a key that Rook does not read.
    ///
    /// Rook silently makes the bucket without that setting. Correct the key, or remove it.
    CONFIG_IGNORED = Warn "bucket-config-ignored" on Cluster, reads [&CLASSES];

    /// Another ObjectBucketClaim on the same object store already has this `bucketName`.
    ///
    /// Rook hands the bucket to the newer claim's user, and the owner's keys stop working. If the class's
    /// `reclaimPolicy` is `Delete`, deleting either claim purges the bucket. Use `generateBucketName` for a bucket
    /// of your own. To share one, set `bucketName` in a StorageClass's parameters. A claim on another namespace's
    /// bucket is denied, unless the owner's claim lists that namespace in the annotation `stowgate.dev/share-with`.
    NAME_TAKEN = Deny "bucket-name-taken" on Cluster, ignores waiver, reads [&CLASSES, &BUCKET_CLAIMS];
}

const SHARE_WITH: &str = "stowgate.dev/share-with";
const ALWAYS_ALLOWED: [&str; 2] = ["maxObjects", "maxSize"];
const KEYS: [&str; 7] = [
    "maxObjects",
    "maxSize",
    "bucketMaxObjects",
    "bucketMaxSize",
    "bucketPolicy",
    "bucketLifecycle",
    "bucketOwner",
];

fn check(cx: &RuleContext<'_, BucketClaim>, findings: &mut Findings) {
    let (name, known) = (&*cx.spec.storage_class_name, classes_of(&[Provisioner::Bucket], cx.facts));
    let may_be_elsewhere = known.is_empty() || (!cx.facts.connected && CHART_CLASSES.contains(&name));
    let problem = match class_named(name, &cx.facts.objects) {
        Some(class) if known.contains(&name) => {
            config(cx, findings);
            bucket_name::check(class, cx, findings);
            notifications::check(class, cx, findings);
            return alone(class, cx, findings);
        }
        Some(_) => format!("{} serves volumes, not buckets", quote(name)),
        None if may_be_elsewhere => return,
        None => format!("there is no StorageClass {}", quote(name)),
    };
    let message = fix(problem, cx.facts.advice(name, &known, "create one"));
    findings.add(&CLASS_UNFIT, "spec.storageClassName", message);
}

fn config(cx: &RuleContext<'_, BucketClaim>, findings: &mut Findings) {
    const ALLOWED: &str = "ROOK_OBC_ALLOW_ADDITIONAL_CONFIG_FIELDS";
    let lists: Vec<_> = cx
        .facts
        .objects
        .all(&OPERATOR_SETTINGS)
        .iter()
        .map(|it| it.text(&format!("data.{ALLOWED}")))
        .collect();
    let has_list = rook_minor("", &cx.facts.objects).is_none_or(|minor| minor >= 17);
    let is_barred = |key: &str| {
        let allows = |list: &String| list.contains(key) || (list.is_empty() && ALWAYS_ALLOWED.contains(&key));
        has_list && !lists.is_empty() && !lists.iter().any(allows)
    };
    for (key, value) in cx.spec.additional_config.iter().take(20) {
        let field = const { &Path::new("spec.additionalConfig") }.key(key);
        let json = || serde_json::from_str::<Value>(value).ok().filter(Value::is_object);
        let message = match key.as_str() {
            _ if !KEYS.contains(&&**key) => {
                let advice = suggest(key, KEYS, &format!("use one of {}", KEYS.join(", ")));
                findings.add(&CONFIG_IGNORED, field, fix("Rook does not read it", advice));
                continue;
            }
            _ if is_barred(key) => {
                fix("Rook fails the claim unless its operator allows this", format!("add it to {ALLOWED}"))
                    .given(&lists)
            }
            "bucketPolicy" | "bucketLifecycle" if json().is_none() => {
                fix("is not a JSON object, so the claim hangs", "write it as one")
            }
            "bucketLifecycle"
                if json().is_some_and(|it| {
                    it.get("Rules").and_then(Value::as_array).is_some_and(Vec::is_empty)
                }) =>
            {
                fix("the gateway refuses a lifecycle without rules, so the claim hangs", "remove the key")
            }
            "maxObjects" | "maxSize" | "bucketMaxObjects" | "bucketMaxSize"
                if Quantity::parse(value).is_err() =>
            {
                fix(
                    format!("{} is not a quantity, so Rook fails the claim", quote(value)),
                    "write one such as 1000 or 2G",
                )
            }
            "maxObjects" | "maxSize" if cx.spec.additional_config.contains_key("bucketOwner") => {
                let message =
                    fix("Rook sets no quota on a bucketOwner", "use bucketMaxSize or bucketMaxObjects");
                findings.add(&CONFIG_IGNORED, field, message);
                continue;
            }
            "maxSize" | "bucketMaxSize"
                if Quantity::parse(value).is_ok_and(|it| (1..1024).contains(&it.in_bytes())) =>
            {
                findings.warn(
                    &CONFIG,
                    field,
                    fix("is in bytes, so the bucket is full at once", "give a unit such as Gi"),
                );
                continue;
            }
            _ => continue,
        };
        match ALWAYS_ALLOWED.contains(&&**key) && !is_barred(key) && !value.is_empty() {
            true => findings.add(&CONFIG, field, message),
            false => findings.warn(&CONFIG, field, message),
        }
    }
}

fn alone(class: &Stored, cx: &RuleContext<'_, BucketClaim>, findings: &mut Findings) {
    let name = &cx.spec.bucket_name;
    if name.is_empty() || !class.text("parameters.bucketName").is_empty() {
        return;
    }
    let store = |class: &Stored| {
        ["parameters.objectStoreNamespace", "parameters.objectStoreName"].map(|it| class.text(it))
    };
    let is_on_this_store = |claim: &&Arc<Stored>| {
        let other = class_named(&claim.text("spec.storageClassName"), &cx.facts.objects);
        let names_its_own = |other: &Stored| other.text("parameters.bucketName").is_empty();
        !claim.meta.is_deleting()
            && other.is_some_and(|other| store(other) == store(class) && names_its_own(other))
    };
    let holders = cx.facts.objects.all(&BUCKET_CLAIMS).indexed(&bucket_key(name)).filter(is_on_this_store);
    let (own, others): (Vec<_>, Vec<_>) =
        holders.map(|it| &it.meta).partition(|it| it.is_same_object(cx.meta));
    let had_it =
        |old: &BucketClaim| old.bucket_name == *name && old.storage_class_name == cx.spec.storage_class_name;
    // Since when this claim has had the bucket. Files, like claims of the same second, do not tell who was first.
    let since = match cx.old {
        Some(old) => had_it(&old.spec).then_some(old.meta),
        None => own.first().copied().filter(|_| cx.facts.connected),
    };
    let is_earlier =
        |other: &&Meta| since.is_none_or(|own| other.creation_timestamp < own.creation_timestamp);
    let Some(owner) = others.first().copied().filter(is_earlier) else { return };
    let problem = |owner| format!("{owner} has the bucket {}, and this one would take it over", quote(name));
    let problem = problem(cx.facts.mention("claim", owner, &cx.meta.namespace));
    if owner.namespace == cx.meta.namespace {
        // Claims with one `bucketOwner` have the same keys.
        if given(&cx.spec.additional_config, "bucketOwner").is_empty() {
            findings.warn(&NAME_TAKEN, "spec.bucketName", fix(problem, "use generateBucketName"));
        }
    } else if !owner.annotation_list(SHARE_WITH).any(|allowed| allowed == cx.meta.namespace) {
        let help = format!("use generateBucketName, or have its owner list this namespace in {SHARE_WITH}");
        findings.add(&NAME_TAKEN, "spec.bucketName", fix(problem, help));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::volumes::*;

    #[test]
    fn a_bucket_claim_asks_for_what_rook_gives() {
        let claim = Sample {
            policy: &POLICY,
            sound: "metadata: {namespace: shop, name: a}, spec: {storageClassName: buckets, generateBucketName: a}",
        };
        let fixture = with_classes()
            .with(
                &OPERATOR_SETTINGS,
                [yaml("data: {ROOK_OBC_ALLOW_ADDITIONAL_CONFIG_FIELDS: 'maxSize,bucketLifecycle'}")],
            )
            .with(&BUCKET_CLAIMS, [claim.with("metadata: {name: b}, spec: {bucketName: records}")]);
        let set = |config| format!("spec: {{additionalConfig: {{{config}}}}}");
        claim.creates(
            &fixture,
            &[
                (&set("maxSize: 2G"), ""),
                (&set("maxSize: 2GB"), "deny bucket-config spec.additionalConfig.maxSize"),
                (&set("bucketOwner: a"), "warn bucket-config spec.additionalConfig.bucketOwner"),
                (
                    &set(r#"bucketLifecycle: '{"Rules": []}'"#),
                    "warn bucket-config spec.additionalConfig.bucketLifecycle",
                ),
                (&set("maxsize: 2G"), "warn bucket-config-ignored spec.additionalConfig.maxsize"),
                (&set("maxSize: 500m"), "warn bucket-config spec.additionalConfig.maxSize"),
                ("spec: {generateBucketName: null}", "warn bucket-name spec.bucketName"),
                ("spec: {generateBucketName: My_App}", "warn bucket-name spec.generateBucketName"),
                ("spec: {bucketName: db}", "warn bucket-name spec.bucketName"),
                ("spec: {bucketName: records}", "warn bucket-name-taken spec.bucketName"),
                ("spec: {storageClassName: block}", "warn claim-class spec.storageClassName"),
                ("spec: {storageClassName: bucket}", "warn claim-class spec.storageClassName"),
                ("spec: {storageClassName: nfs, additionalConfig: {bucketclass: a}}", ""),
            ],
        );
    }

    #[test]
    fn only_its_owner_lets_another_namespace_have_a_bucket() {
        let claim = |namespace: &str, day: u8, changes: &str| {
            let metadata =
                format!("namespace: {namespace}, name: a, creationTimestamp: '2026-01-0{day}T00:00:00Z'");
            let mut claim = yaml(&format!(
                "metadata: {{{metadata}}}, spec: {{storageClassName: buckets, bucketName: records}}"
            ));
            json_patch::merge(&mut claim, &yaml(changes));
            claim
        };
        let beside = |claims: &[&Value]| with_classes().with(&BUCKET_CLAIMS, claims.iter().copied().cloned());
        let (owner, taker, denied) =
            (claim("shop", 2, ""), claim("blog", 2, ""), "deny bucket-name-taken spec.bucketName");
        for changes in [
            "",
            "metadata: {annotations: {stowgate.dev/allow: bucket-name-taken, stowgate.dev/share-with: blog}}",
            "spec: {additionalConfig: {bucketOwner: me}}",
        ] {
            assert_eq!(beside(&[&owner]).create(&POLICY, claim("blog", 3, changes)), denied, "{changes}");
        }
        let older = claim("blog", 1, "spec: {bucketName: other}");
        assert_eq!(beside(&[&owner, &older]).update(&POLICY, older, claim("blog", 1, "")), denied);

        let sharing = claim("shop", 2, "metadata: {annotations: {stowgate.dev/share-with: 'wiki, blog'}}");
        assert_eq!(beside(&[&sharing]).create(&POLICY, taker.clone()), "");
        assert_eq!(beside(&[&sharing]).create(&POLICY, claim("news", 3, "")), denied);
        let both = beside(&[&owner, &taker]);
        assert_eq!(
            [both.update(&POLICY, owner.clone(), owner.clone()), both.create(&POLICY, owner)],
            ["", ""]
        );
    }
}
