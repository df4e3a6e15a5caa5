//! The gateway's admin API, through which Rook makes users, accounts and buckets.

use crate::{
    ceph::{STORES, links::A_STORE, lookup, names::is_external_store},
    policy::prelude::*,
};

rules! {
    /// A user, an account or a class of buckets is on a store whose gateways do not serve the admin API.
    ///
    /// Rook makes each of them through that API, and retries for ever. Add `admin` to the store's
    /// `protocols.enableAPIs`, or name a store of the same zone that has it.
    OFF = Warn "store-admin-api-off" on Cluster, reads [&STORES];
}

/// For an object that names a store of `namespace` at `field`.
pub fn check<S>(namespace: &str, field: &str, cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let name = cx.object.text(field);
    let Some(store) = lookup::find(&A_STORE, namespace, &name, &cx.facts.objects) else { return };
    let served = Vec::from_iter(store.texts("spec.protocols.enableAPIs[]").into_iter().map(|(_, api)| api));
    // Rook's calls may then reach another gateway, or the list may be overridden.
    let may_be_served = || {
        store.raw_at(&["spec", "hosting", "advertiseEndpoint"]).is_some()
            || store
                .raw_at(&["spec", "gateway", "rgwCommandFlags"])
                .is_some_and(|it| it.get().contains("apis"))
            || is_external_store(&store.document())
    };
    if !served.is_empty() && served.iter().all(|api| api != "admin") && !may_be_served() {
        let problem = format!("{} does not serve the admin API, which Rook needs for this", quote(&name));
        findings.add(&OFF, field, fix(problem, "add admin to its protocols.enableAPIs").given(served));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::rook::user::USER_POLICY,
        testing::{Fixture, rook::object, volumes::BUCKETS},
    };

    #[test]
    fn a_store_that_lists_its_apis_lists_admin() {
        for (store, is_off) in [
            ("", false),
            ("protocols: {enableAPIs: [s3]}", true),
            ("protocols: {enableAPIs: [s3, admin]}", false),
            ("protocols: {enableAPIs: [s3]}, hosting: {advertiseEndpoint: {dnsName: a}}", false),
            ("protocols: {enableAPIs: [s3]}, gateway: {rgwCommandFlags: {rgw-enable-apis: admin}}", false),
        ] {
            let fixture = Fixture::cluster().with(&STORES, [object("rook/s3", store)]);
            let at = |field| if is_off { format!("warn store-admin-api-off {field}") } else { String::new() };
            assert_eq!(
                fixture.create(&USER_POLICY, object("rook/a", "store: s3")),
                at("spec.store"),
                "{store}"
            );
            BUCKETS.creates(&fixture, &[("", &at("parameters.objectStoreName"))]);
        }
    }
}
