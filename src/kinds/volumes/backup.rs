//! VolSync, Velero and KubeBlocks, as far as they depend on a Ceph class or on one of Rook's gateways.

use axum::http::Uri;

use super::{ByPath, claim, copy, policy, snapshot};
use crate::{
    ceph::{
        CLAIMS, CLASSES, STORES, VOLUMES,
        backing::{self, Backing},
        names::{Provisioner, is_external_store},
    },
    object::{Document, Resource, Stored},
    policy::prelude::*,
};

static SOURCE: Resource =
    Resource::custom("volsync.backube", "v1alpha1", "ReplicationSource", "replicationsources");
static DESTINATION: Resource =
    Resource::custom("volsync.backube", "v1alpha1", "ReplicationDestination", "replicationdestinations");
static LOCATION: Resource =
    Resource::custom("velero.io", "v1", "BackupStorageLocation", "backupstoragelocations");
static REPOSITORY: Resource =
    Resource::custom("dataprotection.kubeblocks.io", "v1alpha1", "BackupRepo", "backuprepos")
        .cluster_scoped();

pub static SOURCE_POLICY: Policy<ByPath> = of_volsync(&SOURCE);
pub static DESTINATION_POLICY: Policy<ByPath> = of_volsync(&DESTINATION);
pub static LOCATION_POLICY: Policy<ByPath> = of_gateway(&LOCATION);
pub static REPOSITORY_POLICY: Policy<ByPath> = of_gateway(&REPOSITORY);

const fn of_volsync(resource: &'static Resource) -> Policy<ByPath> {
    Policy {
        rules: const { &[RULES, snapshot::RULES] },
        checks: &[replication],
        ..policy(resource, |object, facts| Replication::of(object, facts).is_some())
    }
}

const fn of_gateway(resource: &'static Resource) -> Policy<ByPath> {
    Policy {
        rules: const { &[RULES] },
        checks: &[endpoint],
        ..policy(resource, |object, facts| url_in(object).is_some() && !facts.objects.all(&STORES).is_empty())
    }
}

rules! {
    /// VolSync is to make a claim that its Ceph class cannot provide.
    ///
    /// The copy that a ReplicationSource backs up must have the driver of the original, and a filesystem on RBD
    /// is not `ReadWriteMany`. The claim stays pending, and no backup is taken. Only `check` and `audit` report
    /// this.
    CLAIM_UNFIT = Warn "backup-claim" on Cluster, reads [&CLASSES, &CLAIMS, &VOLUMES];

    /// A backup tool is pointed at an address where none of Rook's gateways answers.
    ///
    /// A store's Service is `rook-ceph-rgw-<store>.<namespace>.svc`, with the ports of its `gateway`. In a pod,
    /// `localhost` is that pod. Velero also needs `s3ForcePathStyle`, since no name resolves below a Service's.
    /// Only `check` and `audit` report this, of a BackupStorageLocation and of KubeBlocks' BackupRepo, in a
    /// cluster that has an object store.
    ENDPOINT = Warn "backup-endpoint" on Cluster, reads [&STORES];
}

const MOVERS: [&str; 6] = ["restic", "kopia", "rclone", "rsync", "rsyncTLS", "syncthing"];
const GATEWAY: &str = "rook-ceph-rgw-";

struct Replication<'a> {
    /// The path of its settings.
    mover: String,
    /// The claim that is there already, and the field that names it.
    existing: Option<(Backing<'a>, String)>,
    /// The claim that VolSync makes.
    made: Option<Backing<'a>>,
}

impl<'a> Replication<'a> {
    /// `None` unless a Ceph volume has a part in it.
    fn of(object: &Document<'_>, facts: &'a Facts<'_>) -> Option<Self> {
        let mover = format!("spec.{}", MOVERS.iter().find(|it| object.raw_at(&["spec", it]).is_some())?);
        let text = |field: &str| object.text(&format!("{mover}.{field}"));
        let field = ["spec.sourcePVC".to_owned(), format!("{mover}.destinationPVC")]
            .into_iter()
            .find(|it| !object.text(it).is_empty());
        let is_source = object.raw_at(&["spec", "sourcePVC"]).is_some();
        let makes_claim =
            if is_source { ["Snapshot", "Clone"].contains(&&*text("copyMethod")) } else { field.is_none() };
        let existing = field
            .and_then(|it| Some((Backing::named(&object.meta.namespace, &object.text(&it), facts)?, it)));
        let class = match text("storageClassName") {
            name if !name.is_empty() => backing::class_named(&name, &facts.objects),
            _ if is_source => existing.as_ref().and_then(|(it, _)| it.class),
            _ => backing::default_class(&facts.objects),
        };
        let made = class.filter(|_| makes_claim).map(|class| Backing {
            driver: class.text("provisioner"),
            class: Some(class),
            volume: None,
            is_block: existing.as_ref().is_some_and(|(it, _)| it.is_block) || text("volumeMode") == "Block",
            access_modes: object
                .texts(&format!("{mover}.accessModes[]"))
                .into_iter()
                .map(|(_, mode)| mode)
                .collect(),
            is_copy: is_source,
        });
        let is_cephs = existing.iter().map(|(it, _)| it).chain(&made).any(|it| it.provisioner().is_some());
        is_cephs.then_some(Self { mover, existing, made })
    }
}

fn replication(cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    let Some(Replication { mover, existing, made }) = Replication::of(cx.object, cx.facts) else { return };
    let [class, snapshot_class, modes, method] =
        ["storageClassName", "volumeSnapshotClassName", "accessModes", "copyMethod"]
            .map(|field| format!("{mover}.{field}"));
    let own = made.as_ref().filter(|it| !it.is_copy).map(|it| (it, &class));
    if let Some((source, field)) = existing.as_ref().map(|(it, field)| (it, field)).or(own)
        && source.provisioner().is_some()
        && cx.object.text(&method) == "Snapshot"
    {
        snapshot::of(source, [field, &snapshot_class], cx, findings);
    }
    let Some(made) = made else { return };
    let original = existing.filter(|(it, _)| !it.is_static() || cx.object.text(&method) == "Clone");
    if let Some(obstacle) = original.and_then(|(it, _)| copy::obstacle(&it, &made)) {
        findings.add(&CLAIM_UNFIT, &*class, obstacle.after("the source "));
    } else if made.provisioner() == Some(Provisioner::Rbd)
        && !made.is_block
        && made.access_modes == ["ReadWriteMany"]
    {
        findings.add(&CLAIM_UNFIT, &*modes, fix(claim::ONE_WRITER, "use ReadWriteOnce"));
    }
}

/// One that is meant to be a gateway's, or that leads nowhere.
fn url_in(object: &Document<'_>) -> Option<(&'static str, Uri)> {
    ["spec.config.s3Url", "spec.config.endpoint"].into_iter().find_map(|field| {
        let url: Uri = object.text(field).parse().ok()?;
        let host = url.host()?;
        (host.starts_with(GATEWAY) || ["localhost", "127.0.0.1"].contains(&host)).then_some((field, url))
    })
}

fn endpoint(cx: &RuleContext<'_, ByPath>, findings: &mut Findings) {
    let Some((field, url)) = url_in(cx.object) else { return };
    let (host, stores) = (url.host().unwrap_or_default(), cx.facts.objects.all(&STORES));
    let (service, namespace) = match Vec::from_iter(host.split('.'))[..] {
        [service, namespace] | [service, namespace, "svc", ..] => (service, namespace),
        [_, _, ..] if host.starts_with(GATEWAY) => return,
        _ => (host, &*cx.meta.namespace),
    };
    let service_of = |store: &Stored| format!("{GATEWAY}{}", store.meta.name);
    let is_near = |store: &Stored| namespace.is_empty() || ["", namespace].contains(&&*store.meta.namespace);
    // A Service of the user's own, such as `…-external`, usually begins with the name of Rook's.
    let Some(store) = stores
        .iter()
        .filter(|it| is_near(it) && service.starts_with(&service_of(it)))
        .max_by_key(|it| it.meta.name.len())
    else {
        let known =
            Vec::from_iter(stores.iter().map(|it| format!("{}.{}.svc", service_of(it), it.meta.namespace)));
        let message = fix(
            format!("no gateway answers at {} in the cluster", quote(host)),
            format!("use {}", list(known.iter().map(|it| quote(it)))),
        );
        return findings.add(&ENDPOINT, field, message.given(known));
    };
    let is_secure = url.scheme_str() == Some("https");
    let (key, usual) = if is_secure { ("securePort", 443) } else { ("port", 80) };
    let (asked, served) = (url.port_u16().unwrap_or(usual), store.value(&format!("spec.gateway.{key}")));
    if service == service_of(store)
        && url.scheme().is_some()
        && !served.is_string()
        && served != asked
        && !is_external_store(&store.document())
    {
        let problem = format!("{asked} is not the gateway.{key} of the store {}", quote(&store.meta.name));
        findings.add(&ENDPOINT, field, fix(problem, "use its scheme and its port"));
    }
    let style = cx.object.value("spec.config.s3ForcePathStyle");
    if cx.resource == &LOCATION && style != "true" && style != true {
        let message = fix(
            "Velero puts the bucket in front of the Service's name, which does not resolve",
            r#"set this to "true""#,
        );
        findings.add(&ENDPOINT, "spec.config.s3ForcePathStyle", message);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{kinds::volumes::sources::SNAPSHOT_CLASSES, testing::volumes::*};

    #[test]
    fn volsync_gets_its_snapshot_and_its_copy() {
        let claim = |name, class| {
            yaml(&format!("metadata: {{namespace: shop, name: {name}}}, spec: {{storageClassName: {class}}}"))
        };
        let fixture = with_classes()
            .with(&CLAIMS, [claim("a", "block"), claim("b", "nfs")])
            .with(&SNAPSHOT_CLASSES, [SNAPSHOT_CLASS.with("metadata: {name: images}")]);
        let sound = "metadata: {namespace: shop}, spec: {sourcePVC: a, restic: {copyMethod: Snapshot, volumeSnapshotClassName: images}}";
        let (set, unfit) = (
            |it| format!("spec: {{restic: {{{it}}}}}"),
            "warn snapshot-class spec.restic.volumeSnapshotClassName",
        );
        Sample { policy: &SOURCE_POLICY, sound }.creates(
            &fixture,
            &[
                ("", ""),
                (&set("volumeSnapshotClassName: null"), unfit),
                (&set("volumeSnapshotClassName: image"), unfit),
                (&set("volumeSnapshotClassName: null, copyMethod: Direct, storageClassName: files"), ""),
                (&set("storageClassName: files"), "warn backup-claim spec.restic.storageClassName"),
                (&set("accessModes: [ReadWriteMany]"), "warn backup-claim spec.restic.accessModes"),
                ("spec: {sourcePVC: b}", ""),
            ],
        );
    }

    #[test]
    fn velero_reaches_a_gateway() {
        let store = yaml("metadata: {namespace: rook, name: s3}, spec: {gateway: {port: 80}}");
        let (url, warned) =
            (|it| format!("spec: {{config: {{s3Url: '{it}'}}}}"), "warn backup-endpoint spec.config.s3Url");
        let sound = "metadata: {namespace: velero}, spec: {config: {s3ForcePathStyle: 'true'}}";
        Sample { policy: &LOCATION_POLICY, sound }.creates(
            &crate::testing::Fixture::cluster().with(&STORES, [store]),
            &[
                (&url("http://rook-ceph-rgw-s3.rook.svc.cluster.local:80"), ""),
                (&url("http://rook-ceph-rgw-s3-external.rook:8080"), ""),
                (&url("https://rook-ceph-rgw-far.example.com"), ""),
                (&url("http://minio.minio:9000"), ""),
                (&url("http://rook-ceph-rgw-s3"), warned),
                (&url("https://rook-ceph-rgw-s3.rook.svc"), warned),
                (&url("http://127.0.0.1:9000"), warned),
                (
                    "spec: {config: {s3Url: 'http://rook-ceph-rgw-s3.rook', s3ForcePathStyle: null}}",
                    "warn backup-endpoint spec.config.s3ForcePathStyle",
                ),
            ],
        );
    }
}
