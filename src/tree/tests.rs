use std::fs;

use expect_test::{Expect, expect};

use super::{
    draw::{self, Format},
    in_files,
    query::{Query, Reference},
};
use crate::{
    check::Request,
    kinds::{FAMILIES, Judge},
};

fn drawn(root: &str, namespace: &str, format: Format) -> String {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("storage.yaml"), include_str!("sample.yaml")).unwrap();
    let judge =
        Judge { families: FAMILIES.to_vec(), enforcement: Default::default(), settings: Default::default() };
    let request = Request { paths: vec![folder.path().into()], ..Request::default() };
    let given = |text: &str| Some(text.to_owned()).filter(|it| !it.is_empty());
    let root = given(root).map(|root| root.parse().unwrap());
    match in_files::trees(&judge, &request, &Query { root, namespace: given(namespace), ..Query::default() })
    {
        Ok((trees, report)) => {
            let mut out = Vec::new();
            draw::write(format, &trees, &report, &mut out).unwrap();
            String::from_utf8(out).unwrap()
        }
        Err(error) => error.to_string(),
    }
}

fn shows(root: &str, namespace: &str, expected: Expect) {
    expected.assert_eq(&drawn(root, namespace, Format::Text));
}

#[test]
fn all_of_the_storage_is_folded_but_for_what_has_findings() {
    shows(
        "",
        "",
        expect![[r#"
        CephCluster rook-ceph/main (Ceph 19.2.3)
        ├── CephBlockPool rook-ceph/coded (4+2 chunks by rack)
        │   ├── StorageClass block (default)
        │   │   ├── PersistentVolumeClaim shop/shared (10 GiB)
        │   │   │     warning[claim-mode]: spec.accessModes: "block" makes block images, whose filesystem only one node can write; use ReadWriteOnce, or a class of CephFS (depends on the cluster)
        │   │   └── 2 more PersistentVolumeClaims (20 GiB, 1 in blog, 1 in shop)
        │   ├── StorageClass fast
        │   │   │ warning[link-target-missing]: parameters.pool: there is no block pool "copeis" in "rook-ceph"; did you mean "copies"?
        │   │   └── 1 PersistentVolumeClaim (10 GiB, in shop)
        │   ├── StorageClass odd
        │   │     warning[link-target-missing]: parameters.pool: there is no block pool "a\"]<b>\u{1b}[2J\nend" in "rook-ceph"; use "copies", or create it
        │   └── StorageClass team
        ├── CephBlockPool rook-ceph/copies (3 copies by host)
        │   ├── CephBlockPoolRadosNamespace rook-ceph/team
        │   │   └── StorageClass team (as above)
        │   ├── PersistentVolume legacy (10 GiB)
        │   │   └── 1 PersistentVolumeClaim (10 GiB, in shop)
        │   └── StorageClass block (as above)
        ├── CephObjectStore rook-ceph/s3 (4+2 chunks by rack)
        │   └── StorageClass buckets
        │       └── 1 ObjectBucketClaim (in blog)
        ├── block pool rook-ceph/a"]<b>\u{1b}[2J\nend (not in the files)
        │   └── StorageClass odd (as above)
        └── block pool rook-ceph/copeis (not in the files)
            └── StorageClass fast (as above)
    "#]],
    );
    shows(
        "",
        "blog",
        expect![[r#"
        CephCluster rook-ceph/main (Ceph 19.2.3)
        ├── CephBlockPool rook-ceph/coded (4+2 chunks by rack)
        │   └── StorageClass block (default)
        │       └── PersistentVolumeClaim blog/data (10 GiB)
        ├── CephBlockPool rook-ceph/copies (3 copies by host)
        │   └── StorageClass block (as above)
        └── CephObjectStore rook-ceph/s3 (4+2 chunks by rack)
            └── StorageClass buckets
                └── ObjectBucketClaim blog/photos
    "#]],
    );
}

#[test]
fn a_claim_leads_down_to_its_cluster() {
    shows(
        "pvc/stuck",
        "shop",
        expect![[r#"
        PersistentVolumeClaim shop/stuck (10 GiB)
        └── StorageClass fast
            │ warning[link-target-missing]: parameters.pool: there is no block pool "copeis" in "rook-ceph"; did you mean "copies"?
            ├── block pool rook-ceph/copeis (not in the files)
            │   └── CephCluster rook-ceph/main (Ceph 19.2.3)
            └── CephBlockPool rook-ceph/coded (4+2 chunks by rack)
                └── CephCluster rook-ceph/main (as above)
    "#]],
    );
    shows(
        "pvc/data",
        "shop",
        expect![[r#"
        PersistentVolumeClaim shop/data (10 GiB, mounted by StatefulSet web)
        └── StorageClass block (default)
            ├── CephBlockPool rook-ceph/copies (3 copies by host)
            │   └── CephCluster rook-ceph/main (Ceph 19.2.3)
            └── CephBlockPool rook-ceph/coded (4+2 chunks by rack)
                └── CephCluster rook-ceph/main (as above)
    "#]],
    );
    shows(
        "pvc/legacy",
        "",
        expect![[r#"
        PersistentVolumeClaim shop/legacy (10 GiB)
        └── PersistentVolume legacy (10 GiB)
            └── CephBlockPool rook-ceph/copies (3 copies by host)
                └── CephCluster rook-ceph/main (Ceph 19.2.3)
    "#]],
    );
    shows(
        "obc/photos",
        "",
        expect![[r#"
        ObjectBucketClaim blog/photos
        └── StorageClass buckets
            └── CephObjectStore rook-ceph/s3 (4+2 chunks by rack)
                └── CephCluster rook-ceph/main (Ceph 19.2.3)
    "#]],
    );
    shows(
        "sc/team",
        "",
        expect![[r#"
        StorageClass team
        ├── CephBlockPoolRadosNamespace rook-ceph/team
        │   └── CephBlockPool rook-ceph/copies (3 copies by host)
        │       └── CephCluster rook-ceph/main (Ceph 19.2.3)
        └── CephBlockPool rook-ceph/coded (4+2 chunks by rack)
            └── CephCluster rook-ceph/main (as above)
    "#]],
    );
    shows(
        "sc/local",
        "",
        expect![[r#"
        StorageClass local (not Ceph's, but of rancher.io/local-path)
    "#]],
    );
}

#[test]
fn a_variable_is_not_called_missing() {
    assert!(drawn("pvc/open", "", Format::Text).ends_with("StorageClass ${CLASS} (unknown)\n"));
}

#[test]
fn a_pool_leads_up_to_the_workloads_and_says_what_its_deletion_would_draw() {
    shows(
        "cephbp/copies",
        "",
        expect![[r#"
        CephBlockPool rook-ceph/copies (3 copies by host)
        ├── CephBlockPoolRadosNamespace rook-ceph/team
        │   └── StorageClass team
        ├── PersistentVolume legacy (10 GiB)
        │   └── PersistentVolumeClaim shop/legacy (10 GiB)
        └── StorageClass block (default)
            ├── PersistentVolumeClaim blog/data (10 GiB)
            ├── PersistentVolumeClaim shop/data (10 GiB)
            │   └── StatefulSet shop/web
            └── PersistentVolumeClaim shop/shared (10 GiB)
                  warning[claim-mode]: spec.accessModes: "block" makes block images, whose filesystem only one node can write; use ReadWriteOnce, or a class of CephFS (depends on the cluster)

        Its deletion would be denied.
        error[rook-deletion-in-use]: metadata.name: it is in use by 1 PersistentVolume and 3 PersistentVolumeClaims, and a deletion cannot be taken back, even while Rook holds it
        error[rook-deletion-waits]: metadata.name: Rook holds a deletion for CephBlockPoolRadosNamespace "team", and then goes ahead unasked; delete those first
    "#]],
    );
}

#[test]
fn a_name_that_is_not_there_gets_the_nearest() {
    shows("pvc/stukc", "", expect![[r#"there is no PersistentVolumeClaim "stukc"; did you mean "stuck"?"#]]);
    shows(
        "pvc/stuck",
        "blog",
        expect![[r#"there is no PersistentVolumeClaim "stuck" in blog, but there is one in shop"#]],
    );
    shows(
        "pvc/data",
        "",
        expect![[r#"there is a PersistentVolumeClaim "data" in each of blog, shop; choose with -n"#]],
    );
    shows("cephblockpool/other", "", expect![[r#"there is no CephBlockPool "other", only coded, copies"#]]);
}

#[test]
fn kinds_are_spelt_as_kubectl_takes_them() {
    let kind = |text: &str| format!("{text}/a").parse::<Reference>().map(|it| it.resource.kind);
    for text in [
        "cephbp",
        "CephBlockPool",
        "cephblockpools",
        "cephblockpools.ceph.rook.io",
        "cephblockpools.v1.ceph.rook.io",
    ] {
        assert_eq!(kind(text), Ok("CephBlockPool"), "{text}");
    }
    assert_eq!(kind("storageclass.storage.k8s.io"), Ok("StorageClass"));
    assert_eq!(kind("pcv").unwrap_err(), r#""pcv" is no kind of the tree; did you mean "pvc"?"#);
    assert!(kind("cephclusters.ceph.k8s.pgc.umn.edu").is_err());
}

#[test]
fn names_stay_text() {
    shows(
        "sc/odd",
        "",
        expect![[r#"
        StorageClass odd
        │ warning[link-target-missing]: parameters.pool: there is no block pool "a\"]<b>\u{1b}[2J\nend" in "rook-ceph"; use "copies", or create it
        ├── block pool rook-ceph/a"]<b>\u{1b}[2J\nend (not in the files)
        │   └── CephCluster rook-ceph/main (Ceph 19.2.3)
        └── CephBlockPool rook-ceph/coded (4+2 chunks by rack)
            └── CephCluster rook-ceph/main (as above)
    "#]],
    );
    expect![[r#"
        flowchart LR
          n0["StorageClass odd<br>warn link-target-missing"]
          n1["block pool rook-ceph/a#34;#93;#60;b#62;#92;u#123;1b#125;#91;2J#92;nend<br>not in the files"]
          n0 --> n1
          n2["CephCluster rook-ceph/main<br>Ceph 19.2.3"]
          n1 --> n2
          n3["CephBlockPool rook-ceph/coded<br>4#43;2 chunks by rack"]
          n0 --> n3
          n3 --> n2
    "#]]
    .assert_eq(&drawn("sc/odd", "", Format::Mermaid));
}
