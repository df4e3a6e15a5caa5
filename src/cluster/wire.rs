//! Lets kube's client carry [`Stored`] objects of any resource.

use std::borrow::Cow;

use kube::{api::ObjectMeta, core::DynamicResourceScope};
use serde::{Deserialize, Deserializer};

use crate::object::{Resource, Stored};

/// With `METADATA`, the API server is asked to send nothing else.
#[derive(Clone, Debug)]
pub struct Wire<const METADATA: bool> {
    /// Empty. kube's trait asks for one.
    meta: ObjectMeta,
    pub object: Stored,
}

impl<'de, const METADATA: bool> Deserialize<'de> for Wire<METADATA> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self { meta: ObjectMeta::default(), object: Stored::deserialize(deserializer)? })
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
