//! Which objects a rule or a plan wants to see.

use super::Resource;
use crate::kinds::Settings;

/// A selection of objects. Declare it `static`: its address is its identity, and all who name
/// the same one share a single watch.
#[derive(Debug)]
pub struct WatchSpec {
    pub resource: &'static Resource,
    pub labels: Option<&'static str>,
    pub fields: Option<&'static str>,
    pub namespace: Option<fn(&Settings) -> &str>,
    pub keep: Keep,
}

/// How much of each object stays in memory.
#[derive(Clone, Copy, Debug)]
pub enum Keep {
    All,
    Metadata,
    /// The metadata and these dotted paths.
    Only(&'static [&'static str]),
}

impl WatchSpec {
    pub const fn all(resource: &'static Resource) -> Self {
        Self { resource, labels: None, fields: None, namespace: None, keep: Keep::All }
    }

    pub const fn with_labels(self, selector: &'static str) -> Self {
        Self { labels: Some(selector), ..self }
    }

    pub const fn with_fields(self, selector: &'static str) -> Self {
        Self { fields: Some(selector), ..self }
    }

    pub const fn in_namespace(self, namespace: fn(&Settings) -> &str) -> Self {
        Self { namespace: Some(namespace), ..self }
    }

    pub const fn keeping(self, keep: Keep) -> Self {
        Self { keep, ..self }
    }
}

impl PartialEq for WatchSpec {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
