//! Paths, resolved by name alone.

use std::path::{Component, Path, PathBuf};

pub const STDIN: &str = "-";

/// Without `.`, and without the `..` that can be resolved by name.
pub fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if normal.file_name().is_some() => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

pub fn absolute(path: &Path) -> PathBuf {
    static HERE: std::sync::LazyLock<PathBuf> =
        std::sync::LazyLock::new(|| std::env::current_dir().unwrap_or_default());
    normal(&HERE.join(path))
}

/// How many components two paths begin with in common.
pub fn shared_length(left: &Path, right: &Path) -> usize {
    left.iter().zip(right).take_while(|(left, right)| left == right).count()
}

/// An absolute path without `.`, `..` and repeated or trailing slashes.
pub fn clean_path(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    format!("/{}", parts.join("/"))
}
