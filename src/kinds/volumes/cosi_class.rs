//! COSI's BucketClass and BucketAccessClass, where Ceph's driver serves them.

use serde::Deserialize;

use super::{
    PARAMETERS, Parameters, given, policy,
    secrets::is_among_files,
    sources::{BUCKET_ACCESS_CLASS, BUCKET_CLASS, SECRETS},
};
use crate::{ceph::STORE_USERS, object::Resource, policy::prelude::*};

pub static BUCKET_POLICY: Policy<Class> = class_policy(&BUCKET_CLASS);
pub static ACCESS_POLICY: Policy<Class> = class_policy(&BUCKET_ACCESS_CLASS);

const fn class_policy(resource: &'static Resource) -> Policy<Class> {
    Policy {
        rules: const { &[RULES] },
        root: Root::Object,
        checks: &[check],
        calls: Calls::only_if("object.driverName.endsWith('ceph.objectstorage.k8s.io')"),
        ..policy(resource, |class, _| class.text("driverName").ends_with(DRIVER))
    }
}

rules! {
    /// A COSI class names no Secret, or that of a CephObjectStoreUser that does not exist.
    ///
    /// Ceph's COSI driver needs that Secret to reach the object store. Rook calls it
    /// `rook-ceph-object-user-<store>-<user>`, and puts it in the user's namespace. A name of any other form
    /// is not checked.
    USER = Warn "cosi-class-user" on Cluster, reads [&STORE_USERS, &SECRETS];
}

pub const DRIVER: &str = "ceph.objectstorage.k8s.io";
const PREFIX: &str = "rook-ceph-object-user-";
const NAME: &str = "objectStoreUserSecretName";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Class {
    parameters: Parameters,
}

fn check(cx: &RuleContext<'_, Class>, findings: &mut Findings) {
    let [name, namespace] =
        [NAME, "objectStoreUserSecretNamespace"].map(|key| given(&cx.spec.parameters, key));
    if name.is_empty() {
        let message = fix("the driver reaches no store without it", "name a store user's Secret");
        return findings.add(&USER, PARAMETERS.key(NAME), message);
    }
    let Some(users) = cx.facts.objects.known(&STORE_USERS) else { return };
    // Without a namespace, the driver looks in its own.
    let near =
        users.iter().filter(|user| namespace.is_empty() || ["", namespace].contains(&&*user.meta.namespace));
    let made: Vec<_> =
        near.map(|user| format!("{PREFIX}{}-{}", user.text("spec.store"), user.meta.name)).collect();
    // Older releases of Rook made the user `cosi` for each store without an object.
    let may_be_implicit = made.is_empty() && name.ends_with("-cosi");
    let exists = made.iter().any(|own| own == name) || is_among_files(namespace, name, &cx.facts.objects);
    if name.starts_with(PREFIX) && !(may_be_implicit || exists) {
        let advice =
            cx.facts.advice(name, &Vec::from_iter(made.iter().map(String::as_str)), "create that user");
        findings.add(
            &USER,
            PARAMETERS.key(NAME),
            fix(format!("no CephObjectStoreUser there has the Secret {}", quote(name)), advice)
                .given(made)
                .given([namespace]),
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::volumes::*;

    #[test]
    fn the_secret_is_a_store_users() {
        let class = Sample {
            policy: &BUCKET_POLICY,
            sound: "driverName: a.ceph.objectstorage.k8s.io, parameters: {objectStoreUserSecretNamespace: rook}",
        };
        let fixture =
            rook().with(&STORE_USERS, [yaml("metadata: {namespace: rook, name: maker}, spec: {store: s3}")]);
        let (named, warned) = (
            |name| format!("parameters: {{{NAME}: {name}}}"),
            &*format!("warn cosi-class-user parameters.{NAME}"),
        );
        class.creates(
            &fixture,
            &[
                (&named("rook-ceph-object-user-s3-maker"), ""),
                (&named("rook-ceph-object-user-s3-cosi"), warned),
                (&named("own"), ""),
                ("", warned),
                ("driverName: minio.objectstorage.k8s.io", ""),
            ],
        );
    }
}
