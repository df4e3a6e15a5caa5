//! CephObjectStoreAccount, and the users that belong to one.

use super::{Linked, admin_api, namespace, pause, surveyed};
use crate::{
    ceph::{
        ACCOUNT, STORES,
        links::{A_STORE, Link, link},
        lookup,
        secrets::{absence_among, names_of},
    },
    object::{Document, Keep, WatchSpec},
    policy::prelude::*,
};

rules! {
    /// A user's account is not there or is on another store, or two accounts of a store have one name or id.
    ///
    /// Rook makes no such user, and only the first of two such accounts. Neither `accountRef` nor an account's
    /// `store` can be changed, so make the object anew. Only `check` and `audit` report this.
    UNFIT = Warn "store-account" on Cluster, reads [&ACCOUNTS, &STORES];
}

static ACCOUNTS: WatchSpec =
    names_of(&ACCOUNT).keeping(Keep::Bare(&["spec.accountID", "spec.name", "spec.store"]));
static TO_STORE: Link = link(&ACCOUNTS, "spec.store", &A_STORE);

pub static POLICY: Policy<Linked> = Policy {
    rules: &[RULES, admin_api::RULES, namespace::RULES, pause::RULES],
    checks: &[
        namespace::has_cluster,
        |cx, findings| lookup::follow([&TO_STORE], cx, findings),
        |cx, findings| admin_api::check(&cx.meta.namespace, "spec.store", cx, findings),
        alone,
        pause::check,
    ],
    ..surveyed(&ACCOUNT)
};

fn alone(cx: &RuleContext<'_, Linked>, findings: &mut Findings) {
    let identity = |account: &Document<'_>| {
        let name = Some(account.text("spec.name")).filter(|it| !it.is_empty());
        [
            ("spec.name", name.unwrap_or(account.meta.name.clone())),
            ("spec.accountID", account.text("spec.accountID")),
        ]
    };
    let (own, store) = (identity(cx.object), cx.object.text("spec.store"));
    let others = cx.facts.objects.all(&ACCOUNTS).in_namespace(&cx.meta.namespace).take(500);
    for other in others.filter(|it| it.meta.name != cx.meta.name && it.text("spec.store") == store) {
        let mut shared =
            identity(&other.document()).into_iter().filter(|it| !it.1.is_empty() && own.contains(it));
        if let Some((field, value)) = shared.next() {
            let other = cx.facts.name(ACCOUNT.kind, &other.meta);
            let problem = format!("{other} has {} on this store too, and only one is made", quote(&value));
            return findings.add(&UNFIT, field, fix(problem, "use another"));
        }
    }
}

pub fn of_user<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    const FIELD: &str = "spec.accountRef.name";
    let (name, namespace) = (cx.object.text(FIELD), &cx.meta.namespace);
    if name.is_empty() {
        return;
    }
    let account = cx.facts.objects.all(&ACCOUNTS).in_namespace(namespace).find(|it| it.meta.name == name);
    let message = match (account.map(|it| it.text("spec.store")), cx.object.text("spec.store")) {
        (Some(theirs), own) => (theirs != own).then(|| {
            let problem =
                format!("{} is on the store {}, so Rook makes no user", quote(&name), quote(&theirs));
            fix(problem, "put both on one store").given([own])
        }),
        (None, _) => absence_among(&ACCOUNTS, namespace, &name, cx.facts),
    };
    message.into_iter().for_each(|message| findings.add(&UNFIT, FIELD, message));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        kinds::rook::user::USER_POLICY,
        testing::{
            rook::{Sample, object},
            volumes::rook,
        },
    };

    #[test]
    fn an_account_is_alone_on_its_store_with_its_users() {
        let accounts =
            [object("rook/team", "store: s3, accountID: RGW1"), object("rook/far", "store: other")];
        let fixture = rook().with(&ACCOUNTS, accounts);
        Sample { policy: &POLICY, sound: "store: s3" }.creates_in(
            &fixture,
            &[
                ("name: far, accountID: RGW2", ""),
                ("name: team", "warn store-account spec.name"),
                ("accountID: RGW1", "warn store-account spec.accountID"),
                ("store: s4", "warn link-target-missing spec.store"),
            ],
        );
        Sample { policy: &USER_POLICY, sound: "store: s3" }.creates_in(
            &fixture,
            &[
                ("accountRef: {name: team}", ""),
                ("accountRef: {name: far}", "warn store-account spec.accountRef.name"),
                ("accountRef: {name: none}", "warn store-account spec.accountRef.name"),
            ],
        );
    }
}
