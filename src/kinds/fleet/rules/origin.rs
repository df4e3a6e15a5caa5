//! From a path in the chart's values to the field of the Fleet that supplied it.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::{
    kinds::{fleet::api::Plugin, rook::chart::CLUSTER_SPEC},
    object::{FieldPath, Path, raw},
};

pub const STORAGE: Path<'_> = Path::new("spec.plugin.distributedStorage.storage");
pub const EXTRA: Path<'_> = Path::new("spec.plugin.distributedStorage.extraArgs");

/// `storage` and `extraArgs` share no object deeper than `cephClusterSpec.labels.mon`.
const SHARED_LEVELS: usize = 3;

/// The keys that `extraArgs` sets in the cluster's spec. `None` stands for a value that replaces all below it.
pub struct Origins(Option<BTreeMap<String, Origins>>);

impl Origins {
    pub fn of(plugin: &Plugin) -> Self {
        let spec = plugin.extra_args.as_deref().and_then(|extra| raw::lookup(extra, &[CLUSTER_SPEC]));
        let spec = spec.map(|spec| (CLUSTER_SPEC.to_owned(), Self::keys(spec, SHARED_LEVELS)));
        Self(Some(BTreeMap::from_iter(spec)))
    }

    fn keys(value: &RawValue, levels: usize) -> Self {
        let Some(below) = levels.checked_sub(1) else { return Self(None) };
        Self(
            raw::fields(value).map(|fields| {
                fields.into_iter().map(|(key, value)| (key, Self::keys(value, below))).collect()
            }),
        )
    }

    pub fn is_from_extra_args(&self, names: &[&str]) -> bool {
        match (&self.0, names.split_first()) {
            (Some(keys), Some((first, rest))) => {
                keys.get(*first).is_some_and(|below| below.is_from_extra_args(rest))
            }
            _ => true,
        }
    }

    pub fn relocate(&self, field: &mut FieldPath) {
        let names = field.leading_names();
        let section = |daemon| STORAGE.field(if daemon == "mon" { "monitor" } else { "manager" });
        let in_storage: Option<(_, FieldPath)> = match names[..] {
            [CLUSTER_SPEC, daemon @ ("mon" | "mgr"), "count"] => Some((2, section(daemon).into())),
            [CLUSTER_SPEC, key @ ("labels" | "annotations" | "placement"), daemon @ ("mon" | "mgr"), ..] => {
                Some((3, section(daemon).field(key).into()))
            }
            [CLUSTER_SPEC, "dataDirHostPath" | "storage", ..] => Some((1, STORAGE.into())),
            _ => None,
        };
        let (replaced, base) =
            in_storage.filter(|_| !self.is_from_extra_args(&names)).unwrap_or((0, EXTRA.into()));
        field.rebase(replaced, &base);
    }
}
