//! What a deletion will wait for, what it will destroy, and who will miss it.

use super::stake::AtStake;
use crate::{
    ceph::{
        self, BLOCK_POOL, BLOCK_POOLS, BUCKET_CLAIMS, CLASSES, CLUSTER, CLUSTERS, DEPENDENTS, FILESYSTEM,
        FILESYSTEMS, FORCE_DELETION, NFSES, RADOS_NAMESPACE, RADOS_NAMESPACES, REALMS, STORE, STORE_USERS,
        STORES, SUBVOLUME_GROUP, SUBVOLUME_GROUPS, ZONE, ZONE_GROUPS, ZONES,
        age::Age,
        names::{self, is_external_store, is_on_shared_pools},
    },
    object::{Document, Meta, Resource, Stored, WatchSpec},
    policy::{Holding, Stake, prelude::*},
};

rules! {
    /// What is being deleted is in use, or may be.
    ///
    /// Volumes, snapshots, bucket claims and mirrored images count, also where they reach the object through
    /// another. Move or delete them first. The deletion is denied too while Stowgate cannot read what might use
    /// the object. S3 clients and mounts from outside Kubernetes leave nothing to count, so anything but a
    /// pool of RBD images draws a warning even when no user is found.
    IN_USE = Deny "rook-deletion-in-use" on Cluster, guards OwnData;

    /// Other objects of Rook's depend on the one that is being deleted.
    ///
    /// Rook keeps the object terminating until they are gone, which cannot be taken back, and then finishes
    /// without asking again. Delete them first. In a cluster under a day old, or an external one, this only warns.
    WAITS = Deny "rook-deletion-waits" on Cluster, guards OwnData;

    /// Rook would destroy data without looking.
    ///
    /// Of a cluster it removes the daemons and the keys, and with `cleanupPolicy.confirmation` it wipes the
    /// disks. Of a filesystem it removes the files outside subvolumes, unless `preserveFilesystemOnDelete` is
    /// set. Of a store or a zone it removes the pools, unless `preservePoolsOnDelete` is set, and of a store on
    /// shared pools the realm, whatever is set. In a block pool it looks only for RBD images, so it destroys
    /// one that is erasure coded or serves anything else. With `rook.io/force-deletion` it looks for nothing.
    /// This is denied where the data may be over a day old.
    DESTROYS = Deny "rook-deletion-destroys-data" on Cluster, guards OwnData;

    /// A foreground deletion does not wait for Rook.
    ///
    /// Kubernetes first deletes what the object owns: a cluster's monitors and OSDs with their claims, a
    /// filesystem's metadata servers, or a store's gateways. Argo CD prunes in this way. Delete what depends
    /// on the object first, or use the default, `--cascade=background`.
    FOREGROUND = Deny "rook-deletion-foreground" on Cluster, guards OwnData;

    /// A StorageClass still names the pool that is being deleted.
    ///
    /// No volume is lost, but the class's next claim stays pending. Delete the class too.
    CLASS_LEFT = Warn "rook-deletion-leaves-class" on Cluster;

    /// The monitors' Secret, or an OSD's encryption key, is being deleted.
    ///
    /// Without `rook-ceph-mon` Rook no longer knows the cluster, and without its key
    /// an encrypted OSD never starts again. A ValidatingAdmissionPolicy enforces this rule, so that no Secret
    /// is sent to Stowgate. It knows nothing of the cluster's age, and ignores the end of a waiver.
    SECRET = Deny "rook-secret-deletion", guards OwnData;
}

pub const CONFIRMED: &str = "yes-really-destroy-data";
const NAME: Path<'_> = Path::new("metadata.name");

const fn holding(source: &'static WatchSpec) -> Holding {
    Holding { reads: ceph::users::sources, at_stake, ..Holding::of(source) }
}

pub static HOLDINGS: &[Holding] = &[
    holding(&CLUSTERS),
    holding(&BLOCK_POOLS),
    holding(&FILESYSTEMS),
    holding(&STORES),
    holding(&ZONES),
    holding(&SUBVOLUME_GROUPS),
    holding(&RADOS_NAMESPACES),
    Holding {
        is_applications: true,
        at_stake: |_, _, _| Some(Stake::EVIDENT),
        ..Holding::of(&BUCKET_CLAIMS)
    },
];

fn at_stake(resource: &Resource, object: &Stored, facts: &Facts<'_>) -> Option<Stake> {
    let object = &object.document();
    let deletion = Deletion { resource, object, facts, stake: AtStake::of(resource, object, facts) };
    let found = Findings::of(|findings| deletion.judge(findings));
    let is_evident = found.denials().next().is_some();
    let may_hold_data = found.iter().any(|finding| finding.rule.guards.is_some());
    may_hold_data.then(|| Stake { is_evident, users: deletion.stake.used_by() })
}

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    let RuleContext { resource, object, facts, .. } = *cx;
    Deletion { resource, object, facts, stake: AtStake::of(resource, object, facts) }.judge(findings);
}

pub fn is_forced(object: &Meta) -> bool {
    object.annotation(FORCE_DELETION).is_some_and(|value| value.eq_ignore_ascii_case("true"))
}

pub fn can_be_forced(resource: &Resource) -> bool {
    [&BLOCK_POOL, &RADOS_NAMESPACE, &SUBVOLUME_GROUP].contains(&resource)
}

struct Deletion<'a> {
    resource: &'a Resource,
    object: &'a Document<'a>,
    facts: &'a Facts<'a>,
    stake: AtStake<'a>,
}

impl Deletion<'_> {
    fn judge(&self, findings: &mut Findings) {
        let Self { stake, facts, .. } = self;
        let (holders, stopped) = (self.holders(), self.stopped_in_foreground());
        // In a trial, Rook's own objects are part of what is being torn down.
        let by_own_use = Severity::denying_if(stake.age != Age::New && !self.is_external_cluster());
        if stake.is_used() {
            let fate = if stopped.is_some() {
                ""
            } else {
                ", and a deletion cannot be taken back, even while Rook holds it"
            };
            let help = format!("move or delete them first, as `{}` lists them", self.tree_command());
            let message = fix(format!("it is in use by {}{fate}", stake.used_by()), help);
            findings.add(&IN_USE, NAME, message);
        } else if let Some(unread) = stake.users.unread.filter(|_| facts.connected) {
            findings.add(&IN_USE, NAME, cannot_tell(unread, "what uses it"));
        }
        match (stopped, holders) {
            (Some(stopped), holders) if holders.is_some() || stake.is_evident() => {
                let problem =
                    format!("a foreground deletion takes {stopped} at once, whatever depends on them");
                let severity = if stake.is_used() { Severity::Deny } else { by_own_use };
                findings.add_as(severity, &FOREGROUND, NAME, fix(problem, "use --cascade=background"));
            }
            (_, Some(holders)) => {
                let problem = format!("Rook holds a deletion for {holders}, and then goes ahead unasked");
                findings.add_as(by_own_use, &WAITS, NAME, fix(problem, "delete those first"));
            }
            _ => {}
        }
        if let Some(tenants) = self.tenants() {
            let problem = format!("it holds the data of {tenants}, which Rook does not look for");
            findings.add_as(by_own_use, &DESTROYS, NAME, fix(problem, "move or delete those first"));
        } else if let Some((field, message)) = self.destruction() {
            findings.add_as(Severity::denying_if(stake.age == Age::Old), &DESTROYS, field, message);
        }
        if findings.iter().next().is_none() {
            self.seems_unused(findings);
        }
    }

    fn seems_unused(&self, findings: &mut Findings) {
        let mut classes = self.stake.users.of_kind(&CLASSES).map(|class| &class.meta).peekable();
        let is_mirrored = self.object.value("spec.mirroring.enabled") == true;
        let message = if !self.facts.connected {
            fix("nothing here uses it, but the cluster may", "make sure that nothing does")
        } else if self.resource != &BLOCK_POOL {
            fix(
                "no object uses it, but S3 clients and outside mounts leave none",
                "make sure that there are none",
            )
        } else if is_mirrored && self.object.raw_at(&["status", "mirroringStatus", "summary"]).is_none() {
            let problem = "it is mirrored, and its status does not say whether a peer's images are in it";
            let message = fix(problem, "remove those, and disable mirroring first");
            return findings.add_as(self.stake.severity(), &IN_USE, NAME, message);
        } else {
            if classes.peek().is_some() {
                let problem = format!("it is still named by {}", self.facts.names("StorageClass", classes));
                findings.add(&CLASS_LEFT, NAME, fix(problem, "delete that too"));
            }
            return;
        };
        findings.warn(&IN_USE, NAME, message);
    }

    fn tree_command(&self) -> String {
        let (kind, Meta { namespace, name, .. }) = (self.resource.kind.to_lowercase(), &self.object.meta);
        let place = if self.facts.connected { format!("-n {namespace}") } else { "-f PATH".to_owned() };
        format!("stowgate tree {kind}/{name} {place}")
    }

    fn is_external_cluster(&self) -> bool {
        self.resource == &CLUSTER && self.object.value("spec.external.enable") == true
    }

    fn is_set(&self, field: &str) -> bool {
        self.object.value(field) == true
    }

    /// What the garbage collector takes while Rook still holds the object.
    fn stopped_in_foreground(&self) -> Option<&'static str> {
        let owned = [
            (&CLUSTER, "the monitors and the OSDs with their claims"),
            (&FILESYSTEM, "the metadata servers"),
            (&STORE, "the gateways"),
        ];
        let is_foreground = self.facts.request.is_some_and(|request| request.is_foreground);
        let has_daemons = !self.is_external_cluster() && !is_external_store(self.object);
        let (_, stopped) = owned.into_iter().find(|(owner, _)| *owner == self.resource)?;
        (is_foreground && has_daemons).then_some(stopped)
    }

    /// Rook's own objects for which it holds the deletion.
    fn holders(&self) -> Option<String> {
        if self.resource == &CLUSTER {
            let near = |source| self.facts.objects.all(source).in_namespace(&self.object.meta.namespace);
            return self.describe(DEPENDENTS.map(|source| (source, Vec::from_iter(near(source)))));
        }
        let held_by = [
            (&BLOCK_POOL, &RADOS_NAMESPACES),
            (&FILESYSTEM, &SUBVOLUME_GROUPS),
            (&STORE, &STORE_USERS),
            (&ZONE, &STORES),
        ];
        let (_, source) = held_by.into_iter().find(|(held, _)| *held == self.resource)?;
        self.describe([(source, Vec::from_iter(self.stake.users.of_kind(source)))])
    }

    /// Rook's own objects that keep their data in a block pool.
    fn tenants(&self) -> Option<String> {
        let kinds = [&FILESYSTEMS, &STORES, &ZONES, &ZONE_GROUPS, &REALMS, &NFSES];
        let kinds = if self.resource == &BLOCK_POOL { &kinds[..] } else { &[] };
        self.describe(kinds.iter().map(|source| (*source, Vec::from_iter(self.stake.users.of_kind(source)))))
    }

    /// Those that are being deleted themselves are left out.
    fn describe<'o>(
        &self,
        groups: impl IntoIterator<Item = (&'static WatchSpec, Vec<&'o std::sync::Arc<Stored>>)>,
    ) -> Option<String> {
        let described = groups.into_iter().filter_map(|(source, objects)| {
            let live = Vec::from_iter(objects.into_iter().map(|it| &it.meta).filter(|it| !it.is_deleting()));
            (!live.is_empty()).then(|| self.facts.names(source.resource.kind, live))
        });
        Some(Vec::from_iter(described).join(", ")).filter(|all| !all.is_empty())
    }

    /// What Rook destroys without looking, and the field that decides it.
    fn destruction(&self) -> Option<(Path<'static>, Message)> {
        let keep = |field, problem: &str| {
            (Path::new(field), fix(format!("is not true, so {problem}"), "to keep the data, set it first"))
        };
        if can_be_forced(self.resource) && is_forced(&self.object.meta) {
            let message = fix(
                "has Rook destroy whatever is still in it",
                "remove it, and Rook waits until it is empty",
            );
            Some((Path::annotation(FORCE_DELETION), message))
        } else if self.resource == &CLUSTER {
            self.cluster_destruction()
        } else if self.resource == &BLOCK_POOL && self.facts.connected {
            self.pool_destruction().map(|problem| (NAME, fix(problem, "make sure that nothing needs it")))
        } else if self.resource == &FILESYSTEM {
            let is_built = !names::data_pools(self.object).is_empty();
            (is_built && !self.is_set("spec.preserveFilesystemOnDelete")).then(|| {
                keep(
                    "spec.preserveFilesystemOnDelete",
                    "Rook removes the filesystem, and looks for no file outside a subvolume",
                )
            })
        } else if self.resource == &STORE || self.resource == &ZONE {
            let has_own_realm = self.resource == &STORE && self.object.text("spec.zone.name").is_empty();
            // A zone's CRD defaults it to true.
            let keeps_pools =
                self.object.value("spec.preservePoolsOnDelete").as_bool().unwrap_or(self.resource == &ZONE);
            if is_external_store(self.object) || !(has_own_realm || self.resource == &ZONE) {
                None
            } else if is_on_shared_pools(self.object) {
                let problem = "Rook looks for no bucket in shared pools, and removes the configuration that serves them";
                Some((Path::new("spec.sharedPools"), fix(problem, "move the buckets first")))
            } else {
                (!keeps_pools).then(|| {
                    keep(
                        "spec.preservePoolsOnDelete",
                        "Rook removes the pools once nothing holds the deletion",
                    )
                })
            }
        } else {
            None
        }
    }

    fn cluster_destruction(&self) -> Option<(Path<'static>, Message)> {
        const CONFIRMATION: &str = "spec.cleanupPolicy.confirmation";
        if self.is_external_cluster() {
            None
        } else if self.object.text(CONFIRMATION) == CONFIRMED {
            let problem =
                "is set, so Rook wipes this cluster's disks and host data once nothing holds the deletion";
            Some((Path::new(CONFIRMATION), fix(problem, "to keep them, remove it first")))
        } else {
            let problem = "once nothing holds the deletion, its daemons, its keys and its OSDs' claims go";
            (self.stake.age == Age::Old).then(|| (NAME, fix(problem, "move the data first")))
        }
    }

    fn pool_destruction(&self) -> Option<&'static str> {
        let name = names::block_pool(&self.object.meta.name, &self.object.text("spec.name")).to_owned();
        if name.starts_with('.') || !["", "rbd"].contains(&&*self.object.text("spec.application")) {
            Some("Rook looks only for RBD images, and destroys whatever else is in the pool")
        } else {
            let is_coded =
                self.object.value("spec.erasureCoded.dataChunks").as_u64().is_some_and(|it| it > 0);
            is_coded
                .then_some("Rook does not look for the images that keep their data in an erasure-coded pool")
        }
    }
}
