//! COSI's BucketAccess, which can be deleted only while what it was granted on is there.

use super::{
    ByPath, policy,
    sources::{ACCESS_CLASSES, BUCKET_ACCESS, COSI_CLAIMS, SECRETS},
};
use crate::{object::Key, policy::prelude::*};

pub static POLICY: Policy<ByPath> = Policy {
    rules: &[RULES],
    checks: &[check],
    ..policy(&BUCKET_ACCESS, |access, facts| {
        let class = facts
            .objects
            .all(&ACCESS_CLASSES)
            .get(&Key::cluster_scoped(access.text("spec.bucketAccessClassName")));
        class.is_some_and(|class| class.text("driverName").ends_with(super::cosi_class::DRIVER))
    })
};

rules! {
    /// A BucketAccess has lost its BucketClaim, or the Secret with its keys.
    ///
    /// COSI's sidecar reads both to revoke the keys, so the BucketAccess can then never be deleted. Delete the
    /// access first, then the claim, and last the class's user. Only `check` and `audit` report this, and of
    /// the Secret only once access was granted.
    ORPHANED = Warn "cosi-access-orphaned" on Cluster, reads [&ACCESS_CLASSES, &COSI_CLAIMS, &SECRETS];
}

fn check(cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    let secret =
        (cx.object.value("status.accessGranted") == true).then_some(("spec.credentialsSecretName", &SECRETS));
    for (field, source) in [("spec.bucketClaimName", &COSI_CLAIMS)].into_iter().chain(secret) {
        let name = cx.object.text(field);
        if cx
            .facts
            .objects
            .known(source)
            .is_some_and(|it| it.get(&Key::new(&cx.meta.namespace, &name)).is_none())
        {
            let problem = format!(
                "there is no {} {}, without which COSI cannot revoke this access",
                source.resource.kind,
                quote(&name)
            );
            findings.add(&ORPHANED, field, fix(problem, "keep that until the access is gone"));
        }
    }
}
