//! The kinds under test, each in use.

use super::*;

pub struct Kind {
    /// Takes the namespace, as do the next two.
    pub object: fn(&str) -> Value,
    /// Plays the neighbours until the object is ready, and then its users.
    pub put_to_use: fn(&Cluster, &str),
    pub end_use: fn(&Cluster, &str),
    /// A merge patch, and the rule and field that deny it.
    pub denied_edit: fn() -> (Value, &'static str),
    /// What holds or serves data. `NS` stands for the namespace.
    pub precious: &'static [(Type<'static>, &'static str)],
    /// Owners come before their children.
    pub backed_up: &'static [Type<'static>],
    pub waits_while_in_use: bool,
}

const fn bare(object: fn(&str) -> Value, denied_edit: fn() -> (Value, &'static str)) -> Kind {
    Kind {
        object,
        denied_edit,
        put_to_use: |_, _| {},
        end_use: |_, _| {},
        precious: &[],
        backed_up: &[],
        waits_while_in_use: false,
    }
}

fn with_spec(kind: Type<'_>, namespace: &str, spec: Value) -> Value {
    kind.object(&format!("{namespace}/main"), json!({"spec": spec}))
}

fn in_spec(spec: Value, finding: &'static str) -> (Value, &'static str) {
    (json!({"spec": spec}), finding)
}

pub const CLIENT: Kind = Kind {
    object: |namespace| offering(&format!("{namespace}/main"), "provider:1", &ticket(48)),
    put_to_use: |cluster, namespace| {
        cluster.connect_offering(&format!("{namespace}/main"));
        cluster.create(&client_volume(namespace, namespace)).admitted();
    },
    end_use: |cluster, namespace| drop(cluster.delete(VOLUME, namespace)),
    denied_edit: || in_spec(json!({"release": "4.14"}), "release-change spec.release"),
    precious: &[
        (OPERATOR_GROUP, "NS/managed-fusion-offering-og"),
        (CATALOG, "NS/managed-fusion-offering-catalog"),
        (SUBSCRIPTION, "NS/managed-fusion-offering"),
        (CSV, "NS/ocs-client-operator.v4.12.0"),
        (STORAGE_CLIENT, "NS/ocs-storageclient"),
        (CLAIM, "ocs-storagecluster-ceph-rbd"),
        (CLAIM, "ocs-storagecluster-cephfs"),
        (CONFIG_MAP, "NS/csi-kms-connection-details"),
    ],
    backed_up: &[OFFERING, CONFIG_MAP, OPERATOR_GROUP, CATALOG, SUBSCRIPTION, CSV, STORAGE_CLIENT, CLAIM],
    waits_while_in_use: true,
};

pub const EDGE: Kind = Kind {
    object: |namespace| {
        let disks = json!({"nodes": [{"name": "a"}], "devices": [{"name": "sdb"}]});
        let plugin = json!({"distributedStorage": {"storage": {"storage": disks}}});
        with_spec(
            FLEET,
            namespace,
            json!({"clusters": [{"kind": ATTACHED.1, "name": "east"}], "plugin": plugin}),
        )
    },
    // On an older Rook than the default, which the Fleet then no longer names.
    put_to_use: |cluster, namespace| {
        let fleet = format!("{namespace}/main");
        let set_chart = |chart| {
            cluster
                .patch(FLEET, &fleet, json!({"spec": {"plugin": {"distributedStorage": {"chart": chart}}}}))
                .admitted()
        };
        set_chart(json!({"version": "1.17.9"}));
        let member = json!({"spec": {"kubeconfig": {"name": "east"}}});
        cluster.create(&ATTACHED.object(&format!("{namespace}/east"), member)).admitted();
        for release in ["rook-east", "rook-ceph-east"] {
            crate::fleet::flux::finish(cluster, &format!("{namespace}/{release}"));
        }
        set_chart(Value::Null);
        cluster.await_ready(FLEET, &fleet, "True Reconciled");
    },
    end_use: |_, _| {},
    denied_edit: || {
        let plugin = json!({"distributedStorage": {"storage": {"dataDirHostPath": "/data"}}});
        in_spec(
            json!({"plugin": plugin}),
            "cluster-data-dir-immutable spec.plugin.distributedStorage.storage.dataDirHostPath",
        )
    },
    precious: &[(RELEASE, "NS/rook-east"), (RELEASE, "NS/rook-ceph-east"), (REPOSITORY, "NS/rook-ceph-east")],
    backed_up: &[ATTACHED, FLEET, CONFIG_MAP, REPOSITORY, RELEASE],
    waits_while_in_use: false,
};

fn only_monitor(namespace: &str) -> Value {
    with_spec(MON, namespace, json!({"clusterName": "main", "id": "a"}))
}

fn monitors_cluster(namespace: &str) -> Value {
    with_spec(PGC_CLUSTER, namespace, json!({"fsid": "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58"}))
}

const ONE_MONITOR: Kind = Kind {
    object: only_monitor,
    put_to_use: |cluster, namespace| {
        let (main, pod) = (format!("{namespace}/main"), format!("{namespace}/ceph-main"));
        for object in [monitors_cluster(namespace), only_monitor(namespace)] {
            assert!([201, 409].contains(&cluster.create(&object).code));
        }
        cluster.await_object(POD, &pod);
        cluster.patch(PVC, &main, json!({"spec": {"volumeName": "store"}})).admitted();
        cluster.patch_status(
            POD,
            &pod,
            json!({"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}),
        );
        cluster.await_ready(PGC_CLUSTER, &main, "True Running");
    },
    end_use: |cluster, namespace| drop(cluster.delete(PGC_CLUSTER, &format!("{namespace}/main"))),
    denied_edit: || in_spec(json!({"id": "b"}), "monitor-immutable spec.id"),
    precious: &[
        (SECRET, "NS/ceph-main-mon-keyring"),
        (SECRET, "NS/ceph-main-client.admin-keyring"),
        (PVC, "NS/main"),
        (SERVICE, "NS/ceph-main-mon-a"),
        (POD, "NS/ceph-main"),
    ],
    backed_up: &[PGC_CLUSTER, MON_CLUSTER, MON, CONFIG_MAP, SECRET, SERVICE, PVC, POD],
    waits_while_in_use: true,
};

pub const MONITORS: [Kind; 2] = [
    ONE_MONITOR,
    Kind {
        object: monitors_cluster,
        denied_edit: || {
            in_spec(json!({"fsid": "4f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58"}), "monitor-immutable spec.fsid")
        },
        waits_while_in_use: false,
        ..ONE_MONITOR
    },
];

fn coded(data_chunks: u8) -> Value {
    json!({"erasureCoded": {"dataChunks": data_chunks, "codingChunks": 1}})
}

/// Rook's four, then those that Stowgate reconciles.
pub const STATELESS: [Kind; 6] = [
    bare(
        |namespace| with_spec(POOL, namespace, coded(2)),
        || in_spec(coded(4), "pool-chunks-immutable spec.erasureCoded.dataChunks"),
    ),
    bare(
        |namespace| {
            let spec = json!({"cephVersion": {"image": "ceph:v20.2.4"}, "dataDirHostPath": "/var/lib/rook"});
            with_spec(ROOK_CLUSTER, namespace, spec)
        },
        || {
            in_spec(
                json!({"monitoring": {"interval": "60"}}),
                "rook-interval-format spec.monitoring.interval",
            )
        },
    ),
    bare(
        |namespace| {
            let pool = json!({"replicated": {"size": 3}});
            with_spec(
                FILESYSTEM,
                namespace,
                json!({"metadataPool": pool, "dataPools": [pool], "metadataServer": {"activeCount": 1}}),
            )
        },
        || in_spec(json!({"dataPools": [coded(2)]}), "pool-type-immutable spec.dataPools[0].erasureCoded"),
    ),
    bare(
        |namespace| {
            let spec = json!({"gateway": {"port": 80}, "metadataPool": {"replicated": {"size": 3}}, "dataPool": coded(2)});
            with_spec(OBJECT_STORE, namespace, spec)
        },
        || {
            in_spec(
                json!({"dataPool": coded(4)}),
                "pool-chunks-immutable spec.dataPool.erasureCoded.dataChunks",
            )
        },
    ),
    bare(
        // Helm would wait for the pod of one that runs.
        |_| with_spec(DRIVER, "stowgate-system", json!({"deploymentStrategy": "Never"})),
        || in_spec(json!({"image": "Not an image"}), "image-format spec.image"),
    ),
    bare(
        |namespace| {
            Type("dataprotection.kubeblocks.io/v1alpha1", "StorageProvider")
                .object(namespace, json!({"spec": {"datasafedConfigTemplate": "[storage]"}}))
        },
        || {
            in_spec(
                json!({"datasafedConfigTemplate": "{{ end }}"}),
                "provider-template-syntax spec.datasafedConfigTemplate",
            )
        },
    ),
];
