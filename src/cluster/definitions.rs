//! Follows the CRDs that we depend on as they come, change and go.

use std::{collections::HashMap, convert::Infallible, sync::Arc};

use futures::TryStreamExt;
use serde::{Deserialize, de::IgnoredAny};

use super::{
    Api, Client, Error,
    api::{Update, WATCH_SECONDS},
};
use crate::object::{Definition, Definitions, Keep, Key, Resource, Stored, WatchSpec};

/// The title of our schemas. A label would survive another project's CRD being applied over
/// ours; the schema does not.
pub const MARK: &str = "Reconciled by Stowgate";

pub static CRD: Resource =
    Resource::built_in("apiextensions.k8s.io", "v1", "CustomResourceDefinition", "customresourcedefinitions")
        .cluster_scoped();

/// A cluster's CRDs add up to many megabytes, so only those that we want are read in full.
pub(super) static CRD_NAMES: WatchSpec = WatchSpec::all(&CRD).keeping(Keep::Metadata);

/// Publishes the definitions of `wanted` after each change, until the watch fails.
pub(super) async fn follow(
    api: &Api,
    wanted: &[&'static Resource],
    mut publish: impl FnMut(Arc<Definitions>),
) -> Result<Infallible, Error> {
    let wanted: HashMap<_, _> = wanted.iter().map(|resource| (resource.to_string(), *resource)).collect();
    let (mut definitions, mut changed) = (Definitions::new(), Vec::new());
    let note = |crd: Stored| {
        changed.extend(wanted.get(&crd.meta.name).copied());
        Ok(())
    };
    let mut version = api.pages(&CRD_NAMES, "", note).await?;
    for resource in changed {
        read(api, resource, &mut definitions).await?;
    }
    publish(Arc::new(definitions.clone()));
    loop {
        let mut updates = api.watch(&CRD_NAMES, "", &version, WATCH_SECONDS).await?;
        while let Some(update) = updates.try_next().await? {
            update.version().clone_into(&mut version);
            if let Update::Applied(crd) | Update::Deleted(crd) = update
                && let Some(resource) = wanted.get(&crd.meta.name)
            {
                read(api, resource, &mut definitions).await?;
                publish(Arc::new(definitions.clone()));
            }
        }
    }
}

async fn read(api: &Api, resource: &'static Resource, definitions: &mut Definitions) -> Result<(), Error> {
    let crd = api.get(&CRD, &Key::cluster_scoped(resource.to_string())).await?;
    match crd.and_then(|crd| describe(&crd, resource).served()) {
        Some(definition) => definitions.insert(resource, definition),
        None => definitions.remove(resource),
    };
    Ok(())
}

pub struct Description {
    pub definition: Definition,
    /// Established, and serving our version.
    pub is_served: bool,
}

impl Description {
    pub fn served(self) -> Option<Definition> {
        self.is_served.then_some(self.definition)
    }
}

pub fn describe(crd: &Stored, resource: &Resource) -> Description {
    let spec: Spec = crd.spec().unwrap_or_default();
    let is_only_version = spec.versions.len() == 1;
    let version =
        spec.versions.into_iter().find(|version| version.name == resource.version).unwrap_or_default();
    let schema = version.schema.root;
    let status_fields = schema.properties.status.properties.into_keys();
    Description {
        is_served: version.served
            && crd.condition("Established").is_some_and(|established| established.is_true()),
        definition: Definition {
            uid: crd.meta.uid.clone(),
            ours: is_only_version && schema.title == MARK,
            namespaced: spec.scope == "Namespaced",
            spec_fields: schema.properties.spec.properties.into_keys().collect(),
            status_fields: status_fields.filter(|_| version.subresources.status.is_some()).collect(),
        },
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Spec {
    scope: String,
    versions: Vec<Version>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Version {
    name: String,
    served: bool,
    schema: Validation,
    subresources: Parts<Option<IgnoredAny>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Validation {
    #[serde(rename = "openAPIV3Schema")]
    root: Schema<Parts<Schema<std::collections::BTreeMap<String, IgnoredAny>>>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Schema<P> {
    title: String,
    properties: P,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Parts<S> {
    spec: S,
    status: S,
}
