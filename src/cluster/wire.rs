//! Lets kube's client and watcher carry [`Stored`] objects of any resource.

use std::borrow::Cow;

use kube::{api::ObjectMeta, core::DynamicResourceScope};
use serde::{Deserialize, Deserializer};

use crate::object::{Resource, Stored};

/// With `METADATA`, the API server is asked to send nothing else.
#[derive(Clone, Debug)]
pub struct Wire<const METADATA: bool> {
    /// Only the resource version, which is all that the watcher reads.
    meta: ObjectMeta,
    pub object: Stored,
}

impl<'de, const METADATA: bool> Deserialize<'de> for Wire<METADATA> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let object = Stored::deserialize(deserializer)?;
        let resource_version = Some(object.meta.resource_version.clone());
        Ok(Self { meta: ObjectMeta { resource_version, ..ObjectMeta::default() }, object })
    }
}

impl<const METADATA: bool> kube::Resource for Wire<METADATA> {
    type DynamicType = &'static Resource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &Self::DynamicType) -> Cow<'_, str> {
        resource.kind.into()
    }

    fn group(resource: &Self::DynamicType) -> Cow<'_, str> {
        resource.group.into()
    }

    fn version(resource: &Self::DynamicType) -> Cow<'_, str> {
        resource.version.into()
    }

    fn plural(resource: &Self::DynamicType) -> Cow<'_, str> {
        resource.plural.into()
    }

    fn metadata_api() -> bool {
        METADATA
    }

    fn meta(&self) -> &ObjectMeta {
        &self.meta
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.meta
    }
}
