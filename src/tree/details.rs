//! What is said of an object beside its name.

use bytesize::ByteSize;
use serde_json::Value;

use crate::{
    ceph::{
        BLOCK_POOL, CLASS, CLUSTER, DEFAULT_CLASS, FILESYSTEM, lookup, names::Provisioner,
        version::ceph_release,
    },
    object::{Resource, Stored},
    syntax::quantity::Quantity,
};

/// Of a volume or a claim.
pub fn bytes(object: &Stored) -> Option<u64> {
    let sizes = ["spec.capacity.storage", "spec.resources.requests.storage"].into_iter();
    sizes.map(|field| object.text(field)).find_map(|size| Quantity::parse(&size).ok()).map(Quantity::in_bytes)
}

pub fn size(bytes: u64) -> String {
    ByteSize(bytes).to_string().replace(".0 ", " ")
}

/// By what the watches keep.
pub fn of(resource: &Resource, object: &Stored) -> Vec<String> {
    if resource == &CLUSTER {
        let ceph = ceph_release(&object.text("spec.cephVersion.image")).map(|ceph| format!("Ceph {ceph}"));
        let raw =
            object.value("status.ceph.capacity.bytesTotal").as_u64().map(|it| format!("{} raw", size(it)));
        [lookup::is_external(object).then(|| "external".to_owned()), ceph, raw]
            .into_iter()
            .flatten()
            .collect()
    } else if resource == &CLASS {
        let provisioner = object.text("provisioner");
        let foreign =
            Provisioner::of(&provisioner).is_none().then(|| format!("not Ceph's, but of {provisioner}"));
        let is_default = object.meta.annotation(DEFAULT_CLASS) == Some("true");
        is_default.then(|| "default".to_owned()).into_iter().chain(foreign).collect()
    } else if resource == &BLOCK_POOL {
        Vec::from_iter(layout(&object.value("spec")))
    } else if resource == &FILESYSTEM {
        let pools = object.value("spec.dataPools");
        let mut layouts = Vec::from_iter(pools.as_array().into_iter().flatten().filter_map(layout));
        layouts.dedup();
        layouts
    } else {
        layout(&object.value("spec.dataPool")).into_iter().chain(bytes(object).map(size)).collect()
    }
}

fn layout(pool: &Value) -> Option<String> {
    let number = |pointer| pool.pointer(pointer).and_then(Value::as_u64).filter(|it| *it > 0);
    let text = |field| pool.get(field).and_then(Value::as_str).filter(|it| !it.is_empty());
    let domain = text("failureDomain").unwrap_or("host");
    let chunks = number("/erasureCoded/dataChunks").zip(number("/erasureCoded/codingChunks"));
    let layout = match (number("/replicated/size"), chunks) {
        (Some(1), _) => "1 copy".to_owned(),
        (Some(copies), _) => format!("{copies} copies by {domain}"),
        (None, Some((data, coding))) => format!("{data}+{coding} chunks by {domain}"),
        (None, None) => return None,
    };
    Some(text("deviceClass").map_or(layout.clone(), |class| format!("{layout} on {class}")))
}

/// By the whole object. What is as it should be goes without saying.
pub fn state(object: &Stored) -> impl Iterator<Item = String> {
    let phase =
        Some(object.text("status.phase")).filter(|it| !["Bound", "Ready", "Connected"].contains(&&**it));
    let ending = object.meta.is_deleting().then(|| "Terminating".to_owned());
    [Some(object.text("status.ceph.health")), ending.or(phase)]
        .into_iter()
        .flatten()
        .filter(|it| !it.is_empty())
}
