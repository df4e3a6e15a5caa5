//! The charts that a member gets, and the names that tell their objects apart.

use crate::object::{Key, Stored};

pub const PLUGIN_LABEL: &str = "fleet.kurator.dev/plugin";
pub const FLEET_LABEL: &str = "fleet.kurator.dev/name";

/// In the order of their installation. The names and labels of the first and the last are
/// Kurator's, and may never change: Flux uninstalls a release before it renames it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stage {
    Operator,
    CsiDrivers,
    Cluster,
}

impl Stage {
    pub const ALL: [Self; 3] = [Self::Operator, Self::CsiDrivers, Self::Cluster];

    /// The stage and the member that a HelmRelease or HelmRepository is for.
    pub fn of(object: &Stored) -> Option<(Self, &str)> {
        let plugin = object.meta.label(PLUGIN_LABEL)?;
        let stage = Self::ALL.into_iter().find(|stage| stage.plugin() == plugin)?;
        Some((stage, object.meta.name.strip_prefix(stage.prefix())?))
    }

    pub fn key(self, namespace: &str, member: &str) -> Key {
        Key::new(namespace, format!("{}{member}", self.prefix()))
    }

    pub fn plugin(self) -> &'static str {
        match self {
            Self::Operator => "storage-operator",
            Self::CsiDrivers => "storage-csi-drivers",
            Self::Cluster => "cluster-storage",
        }
    }

    pub fn component(self) -> &'static str {
        self.prefix().trim_end_matches('-')
    }

    pub fn default_chart(self) -> &'static str {
        match self {
            Self::Operator => "rook-ceph",
            Self::CsiDrivers => "ceph-csi-drivers",
            Self::Cluster => "rook-ceph-cluster",
        }
    }

    pub fn default_repository(self) -> &'static str {
        match self {
            Self::Operator | Self::Cluster => "https://charts.rook.io/release",
            Self::CsiDrivers => "https://ceph.github.io/ceph-csi-operator",
        }
    }

    /// What a member's status says until the release is ready.
    pub fn waiting_reason(self) -> &'static str {
        match self {
            Self::Operator => "OperatorInstalling",
            Self::CsiDrivers => "CSIDriversInstalling",
            Self::Cluster => "ClusterInstalling",
        }
    }

    pub const fn prefix(self) -> &'static str {
        match self {
            Self::Operator => "rook-",
            Self::CsiDrivers => "ceph-csi-",
            Self::Cluster => "rook-ceph-",
        }
    }
}

/// The member whose cluster release has the name of `member`'s operator release: `a` for `ceph-a`.
pub fn shadowed_by(member: &str) -> Option<&str> {
    member.strip_prefix(Stage::Cluster.prefix().strip_prefix(Stage::Operator.prefix())?)
}
