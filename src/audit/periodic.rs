//! The audit that a running Stowgate repeats for its gauge. It only lists.

use std::{collections::BTreeMap, convert::Infallible, sync::Arc, time::Duration};

use tracing::warn;

use super::stored;
use crate::{
    cluster::{Cache, Error},
    metrics::StoredFinding,
    object::{Key, Stored, WatchSpec},
    policy::{DynPolicy, Enforcement, Facts},
};

/// Anyone who may write a kind can add series, so their number is bounded.
const MOST_SERIES: usize = 500;
/// Time for the watches to fill.
const WARM_UP: Duration = Duration::from_secs(30);

#[derive(Default)]
struct Found {
    /// With how often each was found. In their order, denials come first.
    series: BTreeMap<StoredFinding, i64>,
    omitted: i64,
}

impl Found {
    fn add(&mut self, finding: StoredFinding, count: i64) {
        *self.series.entry(finding).or_default() += count;
        if self.series.len() > MOST_SERIES {
            self.omitted += self.series.pop_last().map_or(0, |(_, count)| count);
        }
    }
}

/// There may be tens of thousands of claims and volumes, too many to list every few minutes.
pub fn lists(policy: &dyn DynPolicy) -> bool {
    stored::is_audited(policy) && !policy.resource().kind.starts_with("PersistentVolume")
}

pub async fn run(
    cache: Arc<Cache>,
    mut policies: Vec<&'static dyn DynPolicy>,
    enforcement: Arc<Enforcement>,
    interval: Duration,
) -> Infallible {
    policies.retain(|policy| lists(*policy));
    let mut by_kind = BTreeMap::new();
    tokio::time::sleep(WARM_UP.min(interval)).await;
    loop {
        for policy in &policies {
            match of_kind(&cache, *policy, &enforcement).await {
                Ok(found) => drop(by_kind.insert(policy.resource(), found)),
                Err(error) => {
                    warn!(kind = policy.resource().kind, %error, "cannot audit; the last findings stand")
                }
            }
        }
        let mut all = Found::default();
        for found in by_kind.values() {
            all.omitted += found.omitted;
            found.series.iter().for_each(|(finding, count)| all.add(finding.clone(), *count));
        }
        cache.metrics.audited(all.series, all.omitted);
        tokio::time::sleep(interval).await;
    }
}

async fn of_kind(cache: &Cache, policy: &dyn DynPolicy, enforcement: &Enforcement) -> Result<Found, Error> {
    let (resource, mut found) = (policy.resource(), Found::default());
    if !cache.snapshot(&[]).is_installed(resource) {
        return Ok(found);
    }
    let sources = policy.all_sources();
    let mut judge = |object: &Stored| {
        let facts = Facts::in_cluster(&cache.settings, cache.snapshot(&sources));
        if !policy.concerns(&object.document(), &facts) {
            return;
        }
        for finding in
            stored::judge(enforcement, policy, object, &facts).findings.iter().filter(|it| !it.is_waived())
        {
            let (severity, rule) = (finding.severity.as_str(), finding.rule.id);
            found.add(StoredFinding { severity, rule, kind: resource.kind, object: object.meta.key() }, 1);
        }
    };
    match policy.foreign().map(|foreign| foreign.names).unwrap_or_default() {
        [] => cache.api.for_each(&WatchSpec::all(resource), "", |object| judge(&object)).await?,
        names => {
            for name in names {
                cache.api.named(resource, &Key::new("", *name)).await?.iter().for_each(&mut judge);
            }
        }
    }
    Ok(found)
}
