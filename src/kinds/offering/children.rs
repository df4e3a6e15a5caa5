//! The objects that an offering becomes. Their names are the upstream agent's, so that either can
//! carry on where the other stopped.
//!
//! Unlike the agent's, none has an owner reference. A foreground deletion, or a restore with new
//! uids, would have the garbage collector take them while volumes use them.

use std::sync::Arc;

use serde_json::{Map, Value, json};

use super::{
    api::{Approval, OFFERING},
    options::catalog_image,
    release::Release,
};
use crate::{
    object::{Keep, Key, Meta, Resource, Snapshot, Stored, WatchSpec},
    reconcile::{Anchor, Child, Owner, Step},
    settings::Settings,
};

const OLM: &str = "operators.coreos.com";
static OPERATOR_GROUP: Resource = Resource::custom(OLM, "v1", "OperatorGroup", "operatorgroups");
static CATALOG: Resource = Resource::custom(OLM, "v1alpha1", "CatalogSource", "catalogsources");
static SUBSCRIPTION: Resource = Resource::custom(OLM, "v1alpha1", "Subscription", "subscriptions");
pub static CSV: Resource =
    Resource::custom(OLM, "v1alpha1", "ClusterServiceVersion", "clusterserviceversions");
pub static CLIENT: Resource =
    Resource::custom("ocs.openshift.io", "v1alpha1", "StorageClient", "storageclients");
pub static CLAIM: Resource =
    Resource::custom("ocs.openshift.io", "v1alpha1", "StorageClassClaim", "storageclassclaims")
        .cluster_scoped();
static CONFIG_MAP: Resource = Resource::built_in("", "v1", "ConfigMap", "configmaps");

/// These are anyone's, since another's may be in the way or may need ours.
pub static OPERATOR_GROUPS: WatchSpec = WatchSpec::all(&OPERATOR_GROUP);
pub static CATALOGS: WatchSpec = WatchSpec::all(&CATALOG);
pub static SUBSCRIPTIONS: WatchSpec = WatchSpec::all(&SUBSCRIPTION);
/// OLM copies each CSV into every namespace.
pub static CSVS: WatchSpec = WatchSpec::all(&CSV)
    .with_labels("!olm.copiedFrom")
    .keeping(Keep::Only(&["status.phase", "status.message"]));
pub static CLIENTS: WatchSpec = WatchSpec::all(&CLIENT).with_annotations(&[PROVIDERS_CHANNEL]);
pub static CLAIMS: WatchSpec = WatchSpec::all(&CLAIM);
pub static KMS_CONFIGS: WatchSpec =
    WatchSpec::all(&CONFIG_MAP).with_fields("metadata.name=csi-kms-connection-details");
pub static ANCHORS: WatchSpec = WatchSpec::all(&CONFIG_MAP)
    .with_fields("metadata.name=managed-fusion-offering-anchor")
    .keeping(Keep::Metadata);

/// Its name is fixed, like the others', so that our role needs no other ConfigMap.
pub static ANCHOR: Anchor =
    Anchor { owner: &OFFERING, source: &ANCHORS, name: |_| "managed-fusion-offering-anchor".to_owned() };

pub const OPERATOR: &str = "ocs-client-operator";
pub const CLIENT_NAME: &str = "ocs-storageclient";
/// Names and types. The client operator makes a StorageClass of each name.
pub const CLAIM_TYPES: [(&str, &str); 2] =
    [("ocs-storagecluster-ceph-rbd", "blockpool"), ("ocs-storagecluster-cephfs", "sharedfilesystem")];
const OPERATOR_GROUP_NAME: &str = "managed-fusion-offering-og";
const SUBSCRIPTION_NAME: &str = "managed-fusion-offering";
/// On the StorageClient, from 4.16 on.
const PROVIDERS_CHANNEL: &str = "ocs.openshift.io/subscription.channel";
const CATALOG_NAME: &str = "managed-fusion-offering-catalog";
const KMS_NAME: &str = "csi-kms-connection-details";
const KMS_KEY: &str = "aws-sts-metadata-test";
const KMS_ENTRY: &str = r#"{"encryptionKMSType":"aws-sts-metadata","secretName":"ceph-csi-aws-credentials"}"#;

/// An offering, and what is in the cluster around it.
#[derive(Clone, Copy)]
pub struct Children<'a> {
    pub offering: &'a Meta,
    pub objects: &'a Snapshot,
}

impl<'a> Children<'a> {
    /// What makes OLM install the client operator. An OperatorGroup that is there already is used.
    pub fn operator(self, release: Release, approval: Approval, settings: &Settings) -> Vec<Child> {
        let catalog = json!({"sourceType": "grpc", "image": catalog_image(release, settings)});
        let subscription = json!({
            "name": OPERATOR,
            "channel": self.providers_channel().map_or(format!("stable-{release}"), str::to_owned),
            "source": CATALOG_NAME,
            "sourceNamespace": self.offering.namespace,
            "installPlanApproval": approval,
        });
        let has_other_group = self.in_namespace(&OPERATOR_GROUPS).any(|group| !self.owns(group));
        let group =
            (!has_other_group).then(|| self.namespaced(&OPERATOR_GROUPS, OPERATOR_GROUP_NAME, json!({})));
        let rest = [
            self.namespaced(&CATALOGS, CATALOG_NAME, catalog),
            self.namespaced(&SUBSCRIPTIONS, SUBSCRIPTION_NAME, subscription),
        ];
        group.into_iter().chain(rest).collect()
    }

    /// The client operator moves its own Subscription to this channel, and its webhook refuses any other.
    fn providers_channel(self) -> Option<&'a str> {
        self.stored_client()?.meta.annotation(PROVIDERS_CHANNEL).filter(|channel| !channel.is_empty())
    }

    pub fn providers_release(self) -> Option<Release> {
        Release::parse(self.providers_channel()?.rsplit_once('-')?.1)
    }

    pub fn stored_subscription(self) -> Option<&'a Arc<Stored>> {
        self.own(&SUBSCRIPTIONS, &Key::new(&self.offering.namespace, SUBSCRIPTION_NAME))
    }

    /// The client, once the provider has taken it on.
    pub fn onboarded_client(self) -> Option<&'a Arc<Stored>> {
        self.stored_client().filter(|client| is_onboarded(client))
    }

    /// Only the installed CRD tells the client operator's two eras apart.
    pub fn is_namespaced_era(self) -> bool {
        self.objects.definition(&CLIENT).is_none_or(|crd| crd.namespaced)
    }

    pub fn client(self, endpoint: &str, ticket: &str) -> Child {
        let spec = json!({"storageProviderEndpoint": endpoint, "onboardingTicket": ticket});
        if self.is_namespaced_era() {
            return self.namespaced(&CLIENTS, CLIENT_NAME, spec);
        }
        Child::new(&CLIENTS, Key::cluster_scoped(CLIENT_NAME), json!({"spec": spec}))
    }

    pub fn stored_client(self) -> Option<&'a Arc<Stored>> {
        let namespace = if self.is_namespaced_era() { self.offering.namespace.as_str() } else { "" };
        self.own(&CLIENTS, &Key::new(namespace, CLIENT_NAME))
    }

    /// How a claim refers to this offering's client.
    pub fn client_reference(self) -> Value {
        json!({"name": CLIENT_NAME, "namespace": self.offering.namespace})
    }

    /// The upstream agent's have no owner, and are known by the client that they name.
    pub fn claims(self) -> [Child; 2] {
        let has_client = self.stored_client().is_some();
        CLAIM_TYPES.map(|(name, kind)| {
            let client = self.client_reference();
            Child::new(
                &CLAIMS,
                Key::cluster_scoped(name),
                json!({"spec": {"type": kind, "storageClient": client}}),
            )
            .adopting(move |existing| has_client && existing.value("spec.storageClient") == client)
        })
    }

    /// Our one key, to which others may add theirs. The client works without it, so another's ConfigMap gets none.
    pub fn kms_config(self) -> Option<Child> {
        let key = Key::new(&self.offering.namespace, KMS_NAME);
        let is_free = self.objects.all(&KMS_CONFIGS).get(&key).is_none_or(|config| self.owns(config));
        is_free.then(|| self.adopting(Child::new(&KMS_CONFIGS, key, json!({"data": {KMS_KEY: KMS_ENTRY}}))))
    }

    /// The ConfigMap, unless it holds others' keys and so must outlive the offering.
    pub fn unshared_kms_config(self) -> Option<&'a Arc<Stored>> {
        self.own(&KMS_CONFIGS, &Key::new(&self.offering.namespace, KMS_NAME)).filter(|config| {
            let keys =
                |field| config.field::<Map<_, _>>(field).unwrap_or_default().into_iter().map(|(key, _)| key);
            !config.is_stub && keys("data").chain(keys("binaryData")).all(|key| key == KMS_KEY)
        })
    }

    /// An upgrade has two.
    pub fn csvs(self) -> impl Iterator<Item = &'a Arc<Stored>> {
        self.in_namespace(&CSVS)
            .filter(|csv| csv.meta.name.strip_prefix(OPERATOR).is_some_and(|rest| rest.starts_with(".v")))
    }

    /// Each CSV, with its release.
    pub fn releases(self) -> impl Iterator<Item = (Release, &'a Arc<Stored>)> {
        self.csvs().filter_map(|csv| Some((Release::parse(csv.meta.name.split_once('.')?.1)?, csv)))
    }

    pub fn in_namespace(self, source: &WatchSpec) -> impl Iterator<Item = &'a Arc<Stored>> + use<'a> {
        self.objects.all(source).in_namespace(&self.offering.namespace)
    }

    /// The children that refer to the offering as their owner, as those of the upstream agent and
    /// of format 1 do.
    pub fn dependents(self) -> impl Iterator<Item = (&'static Resource, &'a Arc<Stored>)> {
        let named = [&OPERATOR_GROUPS, &CATALOGS, &SUBSCRIPTIONS, &KMS_CONFIGS]
            .into_iter()
            .flat_map(move |source| self.in_namespace(source).map(|object| (source.resource, object)));
        let all = named
            .chain(self.csvs().map(|csv| (&CSV, csv)))
            .chain(self.stored_client().map(|it| (&CLIENT, it)));
        all.filter(move |(_, object)| refers_to(object, &self.offering.key()))
    }

    /// Trades each such reference for our labels.
    pub fn adopt_dependents(self, owner: &Owner) -> Vec<Step> {
        let staying = self.dependents().filter(|(_, object)| !object.meta.is_deleting());
        staying.filter_map(|(resource, object)| Step::adopt(resource, object, owner)).collect()
    }

    pub fn owner(self) -> Owner {
        Owner::of(&OFFERING, self.offering)
    }

    /// Whether its labels, or else an owner reference, name this offering. Nothing else is changed or deleted.
    pub fn owns(self, object: &Stored) -> bool {
        self.owner().owns(object)
            || (Owner::marked_on(object).is_none() && refers_to(object, &self.offering.key()))
    }

    pub fn own(self, source: &WatchSpec, key: &Key) -> Option<&'a Arc<Stored>> {
        self.objects.all(source).get(key).filter(|object| self.owns(object))
    }

    /// Of every namespace.
    pub fn others(self, source: &WatchSpec) -> impl Iterator<Item = &'a Arc<Stored>> + use<'a> {
        self.objects.all(source).iter().filter(move |object| !self.owns(object))
    }

    fn namespaced(self, source: &'static WatchSpec, name: &str, spec: Value) -> Child {
        self.adopting(Child::new(source, Key::new(&self.offering.namespace, name), json!({"spec": spec})))
    }

    /// Takes over what the upstream agent made for this offering.
    fn adopting(self, child: Child) -> Child {
        let offering = self.offering.key();
        child.adopting(move |existing| refers_to(existing, &offering))
    }
}

/// Goes by name, since a restore changes the uid.
fn refers_to(object: &Stored, offering: &Key) -> bool {
    let mut owners = object.meta.owner_references.iter();
    object.meta.namespace == offering.namespace
        && owners.any(|it| it.kind == OFFERING.kind && it.name == offering.name)
}

/// Up to 4.18 a client has its id before the provider has confirmed it.
fn is_onboarded(client: &Stored) -> bool {
    !client.text("status.id").is_empty() && !["Onboarding", "Failed"].contains(&&*client.text("status.phase"))
}

pub fn is_for_operator(subscription: &Stored) -> bool {
    subscription.value("spec.name") == OPERATOR
}
