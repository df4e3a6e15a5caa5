//! What is behind a claim: its volume where that is known, and otherwise what its class will make.

use super::{CLAIMS, CLASSES, DEFAULT_CLASS, VOLUMES, VolumeKey, handle, names::Provisioner};
use crate::{
    object::{Document, Key, Snapshot, Stored},
    policy::Facts,
};

pub struct Backing<'a> {
    pub driver: String,
    pub class: Option<&'a Stored>,
    pub volume: Option<&'a Stored>,
    pub is_block: bool,
    pub access_modes: Vec<String>,
    /// It starts out with another volume's files.
    pub is_copy: bool,
}

impl<'a> Backing<'a> {
    /// `None` where neither the claim nor its volume is known.
    pub fn named(namespace: &str, name: &str, facts: &'a Facts<'_>) -> Option<Self> {
        let objects = &facts.objects;
        match objects.all(&CLAIMS).get(&Key::new(namespace, name)) {
            Some(claim) => Self::of(&claim.document(), facts),
            None => Some(Self::of_volume(reserved_for(namespace, name, objects)?, objects)),
        }
    }

    pub fn of(claim: &Document<'_>, facts: &'a Facts<'_>) -> Option<Self> {
        let (objects, has) = (&facts.objects, |field| claim.raw_at(&["spec", field]).is_some());
        let backing = match volume_of(claim, objects) {
            Some(volume) => Self::of_volume(volume, objects),
            // A volume that is out of sight may be anything.
            None if !claim.text("spec.volumeName").is_empty() => return None,
            None => {
                let class = class_named(&class_name(claim, facts)?, objects)?;
                Self::with(class.text("provisioner"), Some(class), None, claim)
            }
        };
        Some(Self { is_copy: has("dataSource") || has("dataSourceRef"), ..backing })
    }

    fn of_volume(volume: &'a Stored, objects: &'a Snapshot) -> Self {
        let class = class_named(&volume.text("spec.storageClassName"), objects);
        Self::with(volume.text("spec.csi.driver"), class, Some(volume), &volume.document())
    }

    fn with(
        driver: String,
        class: Option<&'a Stored>,
        volume: Option<&'a Stored>,
        object: &Document<'_>,
    ) -> Self {
        let access_modes = object.texts("spec.accessModes[]").into_iter().map(|(_, mode)| mode).collect();
        Self {
            driver,
            class,
            volume,
            is_block: object.text("spec.volumeMode") == "Block",
            access_modes,
            is_copy: false,
        }
    }

    /// `None` for storage that is not Ceph's.
    pub fn provisioner(&self) -> Option<Provisioner> {
        Provisioner::of(&self.driver).filter(|it| *it != Provisioner::Bucket)
    }

    /// ceph-csi only mounts such a volume. It cannot copy or resize it.
    pub fn is_static(&self) -> bool {
        let handle = self.volume.map(|volume| volume.text("spec.csi.volumeHandle"));
        handle.is_some_and(|it| !handle::is_made(&it) && !it.starts_with("mig_"))
    }

    /// `None` where it has no class, or did not come from it.
    pub fn parameter(&self, key: &str) -> Option<String> {
        let parameters = self.class.filter(|_| !self.is_static())?.value("parameters");
        Some(parameters.get(key).and_then(|it| it.as_str()).unwrap_or_default().to_owned())
    }
}

pub fn class_named<'a>(name: &str, objects: &'a Snapshot) -> Option<&'a Stored> {
    objects.all(&CLASSES).get(&Key::cluster_scoped(name)).map(|class| &**class)
}

/// The API server fills in the default class, which a claim in a file has yet to get.
pub fn class_name(claim: &Document<'_>, facts: &Facts<'_>) -> Option<String> {
    let legacy = claim.meta.annotation("volume.beta.kubernetes.io/storage-class").map(str::to_owned);
    let written = legacy.or_else(|| claim.value("spec.storageClassName").as_str().map(str::to_owned));
    written.or_else(|| Some(default_class(&facts.objects).filter(|_| !facts.connected)?.meta.name.clone()))
}

pub fn default_class(objects: &Snapshot) -> Option<&Stored> {
    let mut defaults =
        objects.all(&CLASSES).iter().filter(|class| class.meta.annotation(DEFAULT_CLASS) == Some("true"));
    defaults.next().filter(|_| defaults.next().is_none()).map(|class| &**class)
}

pub fn volume_of<'a>(claim: &Document<'_>, objects: &'a Snapshot) -> Option<&'a Stored> {
    match claim.text("spec.volumeName") {
        name if name.is_empty() => reserved_for(&claim.meta.namespace, &claim.meta.name, objects),
        name => objects.all(&VOLUMES).get(&Key::cluster_scoped(name)).map(|volume| &**volume),
    }
}

fn reserved_for<'a>(namespace: &str, name: &str, objects: &'a Snapshot) -> Option<&'a Stored> {
    let mut volumes = objects.all(&VOLUMES).indexed(&VolumeKey::Claimed(namespace, name).to_string());
    volumes.next().filter(|_| volumes.next().is_none()).map(|volume| &**volume)
}
