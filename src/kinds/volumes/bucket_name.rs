//! The names that a bucket claim gives its bucket, and those that Rook gives to what it makes for the claim.

use super::claim_api::BucketClaim;
use crate::{
    ceph::{
        BUCKET_CLAIM, BUCKET_CLAIMS, CLASSES,
        names::object_bucket,
        secrets::{CONFIG_MAPS, SECRETS},
    },
    object::Stored,
    policy::prelude::*,
};

rules! {
    /// An ObjectBucketClaim does not get the bucket that it names.
    ///
    /// It needs `bucketName` or `generateBucketName`, unless its class names a bucket, which then wins. A name has 3
    /// to 63 lower-case letters, digits, dots and hyphens, unless the gateway has relaxed that. Once the claim is
    /// bound, neither its bucket nor its class can change.
    NAME = Warn "bucket-name" on Cluster, reads [&CLASSES];

    /// What Rook makes for an ObjectBucketClaim would replace another object.
    ///
    /// Rook overwrites the Secret and the ConfigMap of the claim's name, and deletes them with the claim. Only `check`
    /// and `audit` see those. Two claims whose namespace and name join to the same text, such as `a-b/c` and
    /// `a/b-c`, share one ObjectBucket, and deleting either acts on the first one's bucket. Rename the claim.
    COLLISION = Warn "bucket-claim-collides" on Cluster, reads [&BUCKET_CLAIMS, &SECRETS, &CONFIG_MAPS];
}

pub fn check(class: &Stored, cx: &RuleContext<'_, BucketClaim>, findings: &mut Findings) {
    let (claim, fixed) = (cx.spec, class.text("parameters.bucketName"));
    let mut report = |field, problem: &str, help| findings.add(&NAME, field, fix(problem, help));
    let is_allowed = |name: &str| {
        name.bytes().all(|it| it.is_ascii_lowercase() || it.is_ascii_digit() || b".-".contains(&it))
    };
    let bound = cx.old.map(|old| &old.spec).filter(|old| !old.object_bucket_name.is_empty());
    let (name, prefix) = (&claim.bucket_name, &claim.generate_bucket_name);
    if let Some(old) = bound {
        for (field, was, is) in [
            ("spec.bucketName", &old.bucket_name, name),
            ("spec.storageClassName", &old.storage_class_name, &claim.storage_class_name),
        ] {
            if was != is && !was.is_empty() && !is.is_empty() {
                report(
                    field,
                    "Rook does not follow a change of a bound claim",
                    "undo this, and make another claim",
                );
            }
        }
    } else if !fixed.is_empty() {
        if !name.is_empty() && *name != fixed {
            report(
                "spec.bucketName",
                "the class names another bucket, which the claim gets instead",
                "remove this, or use another class",
            );
        }
    } else if name.is_empty() && prefix.is_empty() {
        report(
            "spec.bucketName",
            "the claim stays pending without a name for its bucket",
            "set it, or generateBucketName",
        );
    } else if !name.is_empty() && (!is_allowed(name) || !(3..=63).contains(&name.len())) {
        report(
            "spec.bucketName",
            "the gateway refuses this name",
            "use 3 to 63 lower-case letters, digits, dots and hyphens",
        );
    } else if name.is_empty() && !is_allowed(prefix) {
        report(
            "spec.generateBucketName",
            "the gateway refuses a name that begins so",
            "use lower-case letters, digits, dots and hyphens",
        );
    }
    collisions(cx, findings);
}

fn collisions(cx: &RuleContext<'_, BucketClaim>, findings: &mut Findings) {
    let objects = &cx.facts.objects;
    // A restore gives the claim's own objects back without their owner.
    let is_claims = |it: &Stored| {
        it.meta.has_finalizer("objectbucket.io/finalizer")
            || it.meta.owner_references.iter().any(|it| it.kind == BUCKET_CLAIM.kind)
    };
    for source in [&SECRETS, &CONFIG_MAPS].into_iter().filter(|_| !cx.meta.namespace.is_empty()) {
        if objects.all(source).get(&cx.meta.key()).is_some_and(|it| !is_claims(it)) {
            let problem = format!(
                "Rook replaces the {} of this name, and deletes it with the claim",
                source.resource.kind
            );
            findings.add(&COLLISION, "metadata.name", fix(problem, "use another name"));
        }
    }
    if let Some(other) = cx.older(&BUCKET_CLAIMS, &object_bucket(cx.meta)).next() {
        let problem = format!(
            "{} has the same ObjectBucket, which Rook would delete with this one",
            cx.facts.mention("claim", &other.meta, &cx.meta.namespace)
        );
        findings.add(&COLLISION, "metadata.name", fix(problem, "use another name"));
    }
}
