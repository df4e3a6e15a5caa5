//! Installs a CRD without ever overwriting someone else's.

use std::time::Duration;

use anyhow::{Context, bail};
use serde_json::json;

use super::Crd;
use crate::{
    cluster::{Api, CRD, Client, describe},
    object::{Key, raw},
};

const ESTABLISH_POLL: Duration = Duration::from_millis(100);
const ESTABLISH_POLLS: usize = 300;
const ATTEMPTS: usize = 5;

#[derive(Debug)]
pub enum Installed {
    Created,
    Updated,
    Unchanged,
    /// Another project's CRD of that name is there.
    Skipped,
}

pub async fn install(api: &Api, crd: &Crd) -> anyhow::Result<Installed> {
    let key = Key::cluster_scoped(crd.resource.to_string());
    let mut attempts = 1;
    let installed = loop {
        match write(api, crd, &key).await {
            Err(error) if error.is_conflict() && attempts < ATTEMPTS => attempts += 1,
            result => break result.with_context(|| format!("cannot install the CRD {key}"))?,
        }
    };
    if matches!(installed, Installed::Skipped) {
        return Ok(installed);
    }
    for _ in 0..ESTABLISH_POLLS {
        if api.get(&CRD, &key).await?.is_some_and(|stored| describe(&stored, crd.resource).is_served) {
            return Ok(installed);
        }
        tokio::time::sleep(ESTABLISH_POLL).await;
    }
    bail!("the CRD {key} was written but is not established; `kubectl describe crd {key}` says why")
}

/// Both writes fail if someone else's CRD arrives after our read.
async fn write(api: &Api, crd: &Crd, key: &Key) -> Result<Installed, crate::cluster::Error> {
    let manifest = crd.manifest();
    let Some(existing) = api.get(&CRD, key).await? else {
        return api.create(&CRD, "", &raw::of(&manifest)).await.map(|_| Installed::Created);
    };
    if !describe(&existing, crd.resource).definition.ours {
        return Ok(Installed::Skipped);
    }
    let updated = api.patch(&CRD, &existing.meta, json!({"spec": manifest.get("spec")})).await?;
    Ok(if updated.meta.generation == existing.meta.generation {
        Installed::Unchanged
    } else {
        Installed::Updated
    })
}
