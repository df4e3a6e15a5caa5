use super::*;

#[test]
fn every_use_of_a_pool_counts_however_new_the_cluster() {
    let profile =
        "ClientProfile tenant metadata: {namespace: operator}, spec: {cephConnectionRef: {name: rook}}";
    let scoped = "CephBlockPoolRadosNamespace n spec: {blockPoolName: z, clusterID: scoped}";
    for (changes, others) in [
        ("", vec![&*image()]),
        ("", vec![&*volume("rbd", "clusterID: rook, pool: z, dataPool: a")]),
        ("", vec![&*volume("rbd", "clusterID: rook, pool: z, journalPool: a")]),
        ("", vec![&*volume("rbd", "clusterID: f5, pool: a")]),
        ("", vec![&*volume("rbd", "clusterID: tenant, pool: a"), profile]),
        ("", vec![&*volume("rbd", "clusterID: scoped, pool: a"), scoped]),
        ("", vec!["PersistentVolume v spec: {rbd: {pool: a, image: i}}"]),
        ("status: {poolID: 2}", vec![&*snapshot("rbd", 2)]),
        ("", vec![&*snapshot("rbd", 2)]),
        ("status: {mirroringStatus: {summary: {states: {replaying: 2}}}}", vec![]),
    ] {
        assert_eq!(deleting(&new(&others), object(POOL, changes)), USED, "{others:?}");
    }
}

#[test]
fn an_unused_pool_of_images_goes_in_silence_however_old() {
    let elsewhere = "ClientProfile tenant spec: {cephConnectionRef: {name: other}}";
    for (changes, others) in [
        ("", vec![]),
        ("", vec![&*volume("rbd", "clusterID: other, pool: a"), &*volume("rbd", "clusterID: rook, pool: z")]),
        ("", vec![&*volume("rbd", "clusterID: tenant, pool: a"), elsewhere]),
        ("", vec!["PersistentVolume v spec: {rbd: {image: i}}", STORE, FILES]),
        ("status: {poolID: 3}", vec![&*snapshot("rbd", 2)]),
        ("", vec![&*snapshot("rbd", 2), "CephBlockPool z status: {poolID: 2}"]),
        ("", vec![&*snapshot("cephfs", 2)]),
        ("spec: {mirroring: {enabled: true}}, status: {mirroringStatus: {summary: {states: {}}}}", vec![]),
    ] {
        assert_eq!(deleting(&old(&others), object(POOL, changes)), "", "{others:?}");
    }
    let class = "StorageClass c provisioner: r.rbd.csi.ceph.com, parameters: {clusterID: rook, pool: a}";
    assert_eq!(deleting(&old(&[class]), object(POOL, "")), "warn rook-deletion-leaves-class metadata.name");
}

#[test]
fn rooks_own_objects_hold_a_pool_unless_the_cluster_is_new_and_they_are_unused() {
    for (name, tenant) in [
        ("a", SHARED_STORE),
        (
            "a",
            "CephObjectZone z spec: {sharedPools: {poolPlacements: [{storageClasses: [{dataPoolName: a}]}]}}",
        ),
        ("s.rgw.buckets.data", STORE),
        ("f-metadata", FILES),
        ("f-data0", FILES),
        (".rgw.root", STORE),
        (".rgw.root", "CephObjectRealm r"),
        (".nfs", "CephNFS n"),
    ] {
        let pool = || object(POOL, &format!("spec: {{name: {name}}}"));
        assert_eq!(deleting(&old(&[tenant]), pool()), TENANTS, "{name}");
        assert_eq!(deleting(&new(&[tenant]), pool()), TENANTS.replace("deny", "warn"), "{name}");
    }
    let through_store = deleting(&new(&[SHARED_STORE, BUCKETS[0], BUCKETS[1]]), object(POOL, ""));
    assert!(through_store.starts_with(USED), "{through_store}");
}

#[test]
fn what_rook_destroys_unchecked_is_denied_once_it_may_be_a_day_old() {
    for (subject, changes, field) in [
        (FILES, "", "spec.preserveFilesystemOnDelete"),
        (FILES, "spec: {preservePoolsOnDelete: true}", "spec.preserveFilesystemOnDelete"),
        (STORE, "", "spec.preservePoolsOnDelete"),
        (SHARED_STORE, "", "spec.sharedPools"),
        ("CephObjectZone z", "spec: {preservePoolsOnDelete: false}", "spec.preservePoolsOnDelete"),
        (POOL, "spec: {application: cephfs}", "metadata.name"),
        (POOL, "spec: {name: .mgr}", "metadata.name"),
        (POOL, "spec: {replicated: null, erasureCoded: {dataChunks: 2}}", "metadata.name"),
        (
            POOL,
            "metadata: {annotations: {rook.io/force-deletion: 'True'}}",
            "metadata.annotations[rook.io/force-deletion]",
        ),
    ] {
        let found = |severity| format!("{severity} rook-deletion-destroys-data {field}");
        assert_eq!(deleting(&old(&[]), object(subject, changes)), found("deny"), "{subject}");
        assert_eq!(deleting(&new(&[]), object(subject, changes)), found("warn"), "{subject}");
    }
    for (subject, changes) in [
        (FILES, "spec: {preserveFilesystemOnDelete: true}"),
        (FILES, "spec: {dataPools: []}"),
        (STORE, "spec: {preservePoolsOnDelete: true}"),
        (STORE, "spec: {zone: {name: z}}"),
        (STORE, "spec: {gateway: {externalRgwEndpoints: [{ip: a}]}}"),
        ("CephObjectZone z", ""),
        ("CephFilesystemSubVolumeGroup g spec: {filesystemName: f}", ""),
    ] {
        assert_eq!(deleting(&old(&[]), object(subject, changes)), UNSEEN, "{subject} {changes}");
    }
}

#[test]
fn age_is_weighed_by_the_cluster_and_its_use() {
    let never_up = || {
        let mut cluster = aged(CLUSTER);
        cluster["status"] = json!({"phase": "Progressing"});
        cluster
    };
    let restored = object(CLUSTER, "metadata: {labels: {velero.io/restore-name: a}}");
    let built_earlier = aged("CephBlockPool z status: {observedGeneration: 1}");
    for (objects, severity) in [
        (vec![], "warn"),
        (vec![never_up()], "warn"),
        (vec![object(CLUSTER, ""), object(&image(), "")], "warn"),
        (vec![object(CLUSTER, ""), aged(POOL)], "warn"),
        (vec![never_up(), object(&image(), "")], "deny"),
        (vec![object(CLUSTER, "status: null"), aged(&image())], "deny"),
        (vec![object(CLUSTER, ""), built_earlier], "deny"),
        (vec![restored], "deny"),
    ] {
        let found = deleting(&scene_of(objects.clone()), object(FILES, ""));
        assert_eq!(
            found,
            format!("{severity} rook-deletion-destroys-data spec.preserveFilesystemOnDelete"),
            "{objects:?}"
        );
    }
}

#[test]
fn a_cluster_goes_freely_only_as_a_trial() {
    let (waits, external) = ("rook-deletion-waits metadata.name", "spec: {external: {enable: true}}");
    let changed = |changes| {
        let mut cluster = aged(CLUSTER);
        json_patch::merge(
            &mut cluster,
            &object("CephCluster c metadata: {creationTimestamp: null}", changes),
        );
        cluster
    };
    let mut never_up = aged(CLUSTER);
    never_up["status"].take();
    for (cluster, others, expected) in [
        (object(CLUSTER, ""), vec![], UNSEEN.to_owned()),
        (object(CLUSTER, ""), vec![POOL, STORE], format!("warn {waits}")),
        (never_up, vec![POOL], format!("warn {waits}")),
        (changed(external), vec!["CephClient c"], format!("warn {waits}")),
        (aged(CLUSTER), vec![], TENANTS.to_owned()),
        (aged(CLUSTER), vec![POOL], format!("deny {waits}\n{TENANTS}")),
        (object(CLUSTER, ""), vec![&*image()], USED.to_owned()),
        (object(CLUSTER, ""), vec![&*snapshot("cephfs", 1)], USED.to_owned()),
        (object(CLUSTER, ""), vec![STORE, BUCKETS[0], BUCKETS[1]], format!("{USED}\nwarn {waits}")),
    ] {
        assert_eq!(deleting(&scene(cluster.clone(), &others), cluster), expected, "{others:?}");
    }
}

#[test]
fn the_default_group_and_namespace_are_used_by_their_parents_volumes() {
    let files = volume("cephfs", "clusterID: rook, fsName: f");
    let group = |name| {
        object("CephFilesystemSubVolumeGroup g", &format!("spec: {{filesystemName: f, name: {name}}}"))
    };
    let fixture = new(&[FILES, POOL, &files, &image()]);
    assert_eq!([deleting(&fixture, group("csi")), deleting(&fixture, group("other"))], [USED, UNSEEN]);
    let namespace =
        |name| object("CephBlockPoolRadosNamespace n", &format!("spec: {{blockPoolName: a, name: {name}}}"));
    assert_eq!(
        [deleting(&fixture, namespace("<implicit>")), deleting(&fixture, namespace("n"))],
        [USED, UNSEEN]
    );
}

#[test]
fn a_foreground_deletion_is_not_said_to_wait() {
    let mut fixture = old(&[POOL]);
    fixture.request = Some(Request { is_foreground: true, ..Request::default() });
    assert_eq!(
        deleting(&fixture, aged(CLUSTER)),
        format!("deny rook-deletion-foreground metadata.name\n{TENANTS}")
    );
}

#[test]
fn unknown_is_not_empty_and_size_is_no_way_around() {
    assert_eq!(deleting(&Fixture::cluster(), object(POOL, "")), USED);
    assert_eq!(deleting(&Fixture::offline(), object(POOL, "")), UNSEEN);
    let mut huge = object(CLUSTER, "");
    huge["spec"]["storage"]["nodes"] = Value::from_iter((0..60_000).map(|_| json!({"name": "a"})));
    assert_eq!(deleting(&new(&[&image()]), huge.clone()), USED);
    assert_eq!(
        editing(&new(&[&image()]), huge, "spec: {cleanupPolicy: {confirmation: yes-really-destroy-data}}"),
        "deny cluster-cleanup-armed spec.cleanupPolicy.confirmation"
    );
}

#[test]
fn a_volume_counts_once_and_only_an_audit_names_what_holds_an_object() {
    let both = volume("rbd", "clusterID: rook, pool: a, dataPool: z, journalPool: a");
    let mut fixture = new(&[POOL, "CephBlockPool z", &both, &image()]);
    let messages = |fixture: &Fixture| {
        let cluster = crate::testing::stored(object(CLUSTER, ""));
        let found = policy_of(&object(CLUSTER, "")).validate_deletion(&cluster.document(), &fixture.facts());
        Vec::from_iter(found.iter().map(|finding| finding.message.problem.clone())).join("\n")
    };
    let counted = messages(&fixture);
    assert!(
        counted.contains("by 2 PersistentVolumes,") && counted.contains("for 2 CephBlockPools,"),
        "{counted}"
    );
    fixture.request = None;
    assert!(messages(&fixture).contains(r#"for CephBlockPool "a", "z","#));
}

#[test]
fn a_disposable_namespace_gives_up_its_own_data_and_nobody_elses() {
    let labelled = |value| {
        old(&[
            &image(),
            POOL,
            &format!("Namespace rook metadata: {{labels: {{stowgate.dev/disposable: '{value}'}}}}"),
        ])
    };
    let (fixture, widening) = (labelled("true"), "spec: {storage: {devices: null, useAllDevices: true}}");
    assert_eq!(deleting(&fixture, object(POOL, "")), UNSEEN);
    assert!(
        editing(&fixture, object(POOL, ""), "spec: {replicated: {size: 1}}")
            .starts_with("warn pool-redundancy-lost")
    );
    assert_eq!(editing(&fixture, aged(CLUSTER), widening), "deny storage-widened spec.storage");
    let crd = object("CustomResourceDefinition cephblockpools.ceph.rook.io", "");
    assert_eq!(deleting(&fixture, crd.clone()), "");
    for value in ["false", "True", "yes", ""] {
        assert_eq!(deleting(&labelled(value), object(POOL, "")), USED);
        assert_eq!(deleting(&labelled(value), crd.clone()), "deny crd-deletion metadata.name");
    }
}

#[test]
fn a_namespace_or_a_crd_goes_by_what_is_in_it() {
    let driver = "Driver r.rbd.csi.ceph.com metadata: {namespace: operator}";
    let claimed = "VolumeSnapshot s metadata: {namespace: shop}, status: {boundVolumeSnapshotContentName: s}";
    let foreign = "VolumeSnapshotContent s spec: {driver: ebs.csi.aws.com}";
    let (namespace, crd) = (NAMESPACE.kind, CRD.kind);
    for (fixture, kind, name, severity) in [
        (new(&[POOL]), namespace, "rook", "warn"),
        (new(&[POOL, &image()]), namespace, "rook", "deny"),
        (old(&[]), namespace, "rook", "deny"),
        (old(&[STORE, BUCKETS[0], BUCKETS[1], claimed, &snapshot("rbd", 1)]), namespace, "shop", ""),
        (new(&[driver, &image()]), namespace, "operator", "deny"),
        (new(&[driver]), namespace, "operator", ""),
        (Fixture::cluster(), namespace, "rook-ceph", "deny"),
        (Fixture::cluster(), namespace, "shop", "warn"),
        (Fixture::cluster(), namespace, "stowgate-system", ""),
        (old(&[POOL]), crd, "cephblockpools.ceph.rook.io", ""),
        (old(&[FILES]), crd, "cephfilesystems.ceph.rook.io", "deny"),
        (Fixture::cluster(), crd, "cephfilesystems.ceph.rook.io", "deny"),
        (new(&[BUCKETS[1]]), crd, "objectbucketclaims.objectbucket.io", "deny"),
        (new(&[claimed, &snapshot("rbd", 1)]), crd, "volumesnapshots.snapshot.storage.k8s.io", "deny"),
        (new(&[&snapshot("rbd", 1)]), crd, "volumesnapshotcontents.snapshot.storage.k8s.io", "deny"),
        (new(&[claimed, foreign]), crd, "volumesnapshots.snapshot.storage.k8s.io", ""),
    ] {
        let rule = if kind == namespace { "namespace-deletion" } else { "crd-deletion" };
        let expected =
            if severity.is_empty() { String::new() } else { format!("{severity} {rule} metadata.name") };
        assert_eq!(deleting(&fixture, object(&format!("{kind} {name}"), "")), expected, "{name}");
    }
}
