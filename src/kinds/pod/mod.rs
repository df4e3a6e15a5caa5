//! A pod's fields, which several families hand on to Kubernetes.

pub mod image;
pub mod placement;
pub mod resources;
pub mod status;
