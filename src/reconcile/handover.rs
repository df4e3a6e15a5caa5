//! Tells when a named kind goes to its upstream operator, and when it comes back.

use std::convert::Infallible;

use tracing::{info, warn};

use super::{Context, Reconciler, leftovers};
use crate::policy::{Facts, Operator};

pub async fn announce(context: &Context, reconciler: &Reconciler) -> Infallible {
    let (cache, upstream, resource) = (&context.cache, reconciler.upstream, reconciler.subjects.resource);
    let mut changes = cache.changes();
    let mut stands_aside = false;
    loop {
        let facts = Facts::in_cluster(&cache.settings, cache.snapshot(&[upstream.deployments]));
        match (facts.operator_of(resource), upstream.active(&facts)) {
            (Operator::Upstream, Some(deployment)) if !stands_aside => {
                stands_aside = true;
                let cause = format!("the Deployment {} is {}", deployment.key(), upstream.name);
                warn!(%resource, "standing aside: {cause}, so Stowgate only checks this kind until it goes");
                leftovers::report(context, reconciler, &cause).await;
            }
            (Operator::Stowgate, _) if stands_aside => {
                stands_aside = false;
                info!(%resource, "reconciling again: {} has gone", upstream.name);
            }
            _ => {}
        }
        drop(facts);
        // Whatever changed, or was missed, is a reason to look again.
        drop(changes.recv().await);
    }
}
