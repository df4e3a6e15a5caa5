//! Symbolic links. A file is known by its own path, and a link is only another way to it.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
};

use crate::paths::normal;

/// From each link to its target.
#[derive(Default)]
pub struct Links(HashMap<PathBuf, PathBuf>);

impl Links {
    pub fn add(&mut self, link: &Path, target: &Path) {
        self.0.insert(normal(link), normal(target));
    }

    pub fn targets(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.values()
    }

    pub fn resolve(&self, path: &Path) -> PathBuf {
        let mut path = normal(path);
        // As many as Linux follows.
        for _ in 0..if self.0.is_empty() { 0 } else { 40 } {
            let through = |link: &Path| Some(self.0.get(link)?.join(path.strip_prefix(link).ok()?));
            let Some(next) = path.ancestors().find_map(through) else { break };
            path = normal(&next);
        }
        path
    }
}
