//! Other people's objects that are in an offering's way. While there is one, nothing is written.

use super::children::{CLIENTS, Children, OPERATOR, SUBSCRIPTIONS, is_for_operator};
use crate::reconcile::{Child, Reason};

pub fn check<'c>(children: Children<'_>, wanted: impl IntoIterator<Item = &'c Child>) -> Result<(), Reason> {
    // Once the operator is ours, others may use it as they like.
    if children.stored_subscription().is_none() && children.stored_client().is_none() {
        others_operator(children).map_or(Ok(()), Err)?;
    }
    let owner = children.owner();
    wanted.into_iter().try_for_each(|child| {
        let existing = children.objects.all(child.source).get(&child.key);
        existing.map_or(Ok(()), |existing| child.check_claim(&owner, existing))
    })
}

/// A second operator would replace the first one's CRDs, and reconcile its clients.
fn others_operator(children: Children<'_>) -> Option<Reason> {
    let subscriptions = children.others(&SUBSCRIPTIONS).filter(|it| is_for_operator(it));
    let signs = subscriptions.map(|it| ("Subscription", it));
    let signs = signs.chain(children.others(&CLIENTS).map(|it| ("StorageClient", it)));
    let is_visible = |namespace: &str| ["", &children.offering.namespace].contains(&namespace);
    let (kind, sign) = signs.min_by_key(|(_, it)| !is_visible(&it.meta.namespace))?;
    let which = match is_visible(&sign.meta.namespace) {
        true => format!("{kind} {}", sign.meta.key()),
        false => format!("a {kind} in another namespace"),
    };
    let message = format!(
        "{which} is not this offering's, and a cluster has room for one {OPERATOR}, so nothing is installed; \
         delete the offering and write a StorageClient for that operator, or remove that installation first"
    );
    Some(Reason::new("OperatorTaken", message))
}
