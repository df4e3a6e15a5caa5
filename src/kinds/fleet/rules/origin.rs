//! From a path in the chart's values to the field of the Fleet that supplied it.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use crate::{
    kinds::{chart::CLUSTER_SPEC, fleet::api::Layers},
    object::{FieldPath, Path, raw},
};

pub const STORAGE: Path<'_> = Path::new("spec.plugin.distributedStorage.storage");
pub const EXTRA: Path<'_> = Path::new("spec.plugin.distributedStorage.extraArgs");
/// It picks the Ceph image where no value does.
const VERSION: &str = "spec.plugin.distributedStorage.chart.version";

/// `storage` and `extraArgs` share no object deeper than `cephClusterSpec.labels.mon`.
const SHARED_LEVELS: usize = 4;

pub const OVERRIDES: Path<'_> = Path::new("spec.plugin.distributedStorage.overrides");

/// Which of a Fleet's layers sets what.
pub struct Origins {
    extra: Keys,
    has_version: bool,
    member: Option<MemberOrigins>,
}

struct MemberOrigins {
    name: String,
    extra: Keys,
    has_nodes: bool,
    has_devices: bool,
}

/// The keys that some values set. `None` stands for a value that replaces all below it.
struct Keys(Option<BTreeMap<String, Keys>>);

impl Keys {
    fn of(extra: Option<&RawValue>) -> Self {
        extra
            .filter(|extra| raw::is_object(extra))
            .map_or(Self(Some(BTreeMap::new())), |extra| Self::within(extra, SHARED_LEVELS))
    }

    fn within(value: &RawValue, levels: usize) -> Self {
        let Some(below) = levels.checked_sub(1) else { return Self(None) };
        Self(
            raw::fields(value).map(|fields| {
                fields.into_iter().map(|(key, value)| (key, Self::within(value, below))).collect()
            }),
        )
    }

    fn include(&self, names: &[&str]) -> bool {
        match (&self.0, names.split_first()) {
            (Some(keys), Some((first, rest))) => keys.get(*first).is_some_and(|below| below.include(rest)),
            _ => true,
        }
    }
}

impl Origins {
    pub fn of(layers: Layers<'_>) -> Self {
        let member = layers.member.map(|(name, own)| MemberOrigins {
            name: name.to_owned(),
            extra: Keys::of(own.extra_args.as_deref()),
            has_nodes: own.nodes.is_some(),
            has_devices: own.devices.is_some(),
        });
        Self {
            extra: Keys::of(layers.plugin.extra_args.as_deref()),
            has_version: layers.plugin.version().is_some(),
            member,
        }
    }

    pub fn is_from_extra_args(&self, names: &[&str]) -> bool {
        self.extra.include(names)
    }

    pub fn relocate(&self, field: &mut FieldPath) {
        let names = field.leading_names();
        if let Some((replaced, base)) = self.member.as_ref().and_then(|member| member.origin(&names)) {
            return field.rebase(replaced, &base);
        }
        let section = |daemon| STORAGE.field(if daemon == "mon" { "monitor" } else { "manager" });
        let in_storage: Option<(_, FieldPath)> = match names[..] {
            [CLUSTER_SPEC, daemon @ ("mon" | "mgr"), "count"] => Some((2, section(daemon).into())),
            [CLUSTER_SPEC, key @ ("labels" | "annotations" | "placement"), daemon @ ("mon" | "mgr"), ..] => {
                Some((3, section(daemon).field(key).into()))
            }
            [CLUSTER_SPEC, "dataDirHostPath" | "storage", ..] => Some((1, STORAGE.into())),
            _ => None,
        };
        if names == ["cephImage"] && !self.is_from_extra_args(&names) && self.has_version {
            return *field = VERSION.into();
        }
        let (replaced, base) =
            in_storage.filter(|_| !self.is_from_extra_args(&names)).unwrap_or((0, EXTRA.into()));
        field.rebase(replaced, &base);
    }
}

impl MemberOrigins {
    /// How many of `names` give way, and to what.
    fn origin(&self, names: &[&str]) -> Option<(usize, FieldPath)> {
        let own = OVERRIDES.key(&self.name);
        match names {
            _ if self.extra.include(names) => Some((0, own.field("extraArgs").into())),
            [CLUSTER_SPEC, "storage"] => Some((2, own.into())),
            [CLUSTER_SPEC, "storage", "nodes", ..] if self.has_nodes => Some((2, own.into())),
            [CLUSTER_SPEC, "storage", "devices", ..] if self.has_devices => Some((2, own.into())),
            _ => None,
        }
    }
}
