//! The flags that defaults, rules and plans depend on.

use axum::http::Extensions;

/// Options are kept by type, so that the layers below `kinds` carry a family's without knowing it.
#[derive(Clone, Default)]
pub struct Settings(Extensions);

impl Settings {
    pub fn with<T: Clone + Send + Sync + 'static>(mut self, options: T) -> Self {
        self.0.insert(options);
        self
    }

    pub fn get<T: Send + Sync + 'static>(&self) -> Option<&T> {
        self.0.get()
    }

    /// Where Stowgate runs.
    pub fn namespace(&self) -> &str {
        self.get::<OwnNamespace>().map_or("stowgate-system", |namespace| &namespace.0)
    }

    /// The namespaces that are certainly the storage's own.
    pub fn is_protected(&self, namespace: &str) -> bool {
        self.get::<ProtectedNamespaces>()
            .map_or(namespace == ROOK_NAMESPACE, |all| all.0.iter().any(|one| one.trim() == namespace))
    }
}

pub const ROOK_NAMESPACE: &str = "rook-ceph";

#[derive(Clone)]
pub struct ProtectedNamespaces(pub Vec<String>);

#[derive(Clone)]
pub struct OwnNamespace(pub String);
