//! The forms in which a GitOps repository keeps Rook.

use super::*;

/// `COPIES` is replaced, and `VALUES` in a form becomes this, indented as that word is.
const VALUES: &str = "\
cephBlockPools:
  - name: fast
    storageClass: {enabled: false}
    spec:
      replicated:
        requireSafeReplicaSize: true
        size: COPIES";

const HELM_RELEASE: &str = "\
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: storage, namespace: rook-ceph}
spec:
  chart: {spec: {chart: rook-ceph-cluster, version: v1.19.2}}
";

const APPLICATION: &str = "\
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: storage}
spec:
  destination: {namespace: rook-ceph}
  sources:
    - chart: rook-ceph-cluster
      targetRevision: v1.18.4
      helm:
";

const BASE_POOL: &str = "\
apiVersion: ceph.rook.io/v1
kind: CephBlockPool
metadata: {name: fast}
spec:
  replicated: {size: 3, requireSafeReplicaSize: true}
";

const FLUX_KUSTOMIZATION: &str = "\
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: storage}
spec:
  path: ./storage
";

type Form = Vec<(&'static str, String)>;

fn forms() -> Vec<Form> {
    let file = |name, text: &str| (name, text.to_owned());
    let by_reference = HELM_RELEASE.replace(
        "chart: {spec: {chart: rook-ceph-cluster, version: v1.19.2}}",
        "chartRef: {kind: OCIRepository, name: source}",
    );
    let source = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: OCIRepository\nmetadata: {name: source}\n\
        spec: {url: 'oci://example.com/rook-ceph-cluster', ref: {tag: v1.20.1}}";
    let from_map = format!("{HELM_RELEASE}  valuesFrom: [{{kind: ConfigMap, name: values}}]");
    let patch = "apiVersion: ceph.rook.io/v1\nkind: CephBlockPool\nmetadata: {name: fast}\nspec:\n  replicated:\n    size: COPIES";
    let base = [file("base/kustomization.yaml", "resources: [pool.yaml]"), file("base/pool.yaml", BASE_POOL)];
    let overlay = |patch| format!("resources: [../base]\npatches:\n  - {patch}");
    vec![
        vec![("release.yaml", format!("{HELM_RELEASE}  values:\n    VALUES"))],
        vec![("release.yaml", format!("{by_reference}  values:\n    VALUES")), file("source.yaml", source)],
        vec![
            ("release.yaml", from_map.clone()),
            file("map.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: values}\ndata:\n  values.yaml: |\n    VALUES"),
        ],
        vec![
            ("release.yaml", from_map),
            file("kustomization.yaml", "resources: [release.yaml]\nconfigMapGenerator: [{name: values, files: [values.yaml=own.yaml]}]"),
            file("own.yaml", "VALUES"),
        ],
        vec![("app.yaml", format!("{APPLICATION}        valuesObject:\n          VALUES"))],
        vec![("app.yaml", format!("{APPLICATION}        values: |\n          VALUES"))],
        vec![("apps/app.yaml", format!("{APPLICATION}        valueFiles: [$own/ceph/prod.yaml]")), file("ceph/prod.yaml", "VALUES")],
        vec![
            file("Chart.yaml", "name: site\ndependencies: [{name: rook-ceph-cluster, version: v1.17.0, alias: ceph}]"),
            file("values.yaml", "ceph:\n  VALUES"),
        ],
        vec![
            file("kustomization.yaml", "helmCharts: [{name: rook-ceph-cluster, version: v1.16.0, valuesFile: own.yaml}]"),
            file("own.yaml", "VALUES"),
        ],
        vec![file("fleet.yaml", "helm:\n  chart: rook-ceph-cluster\n  version: v1.18.0\n  values:\n    VALUES")],
        vec![file("values.yaml", "VALUES")],
        [&base[..], &[("site/kustomization.yaml", overlay("path: copies.yaml")), file("site/copies.yaml", patch)]].concat(),
        [
            &base[..],
            &[("site/kustomization.yaml", overlay("target: {kind: CephBlockPool}\n    patch: |\n      - op: replace\n        path: /spec/replicated/size\n        value: COPIES"))],
        ]
        .concat(),
    ]
}

fn filled(text: &str, copies: &str) -> String {
    let line = |line: &str| match line.strip_suffix("VALUES") {
        Some(indent) => VALUES.lines().map(|line| format!("{indent}{line}\n")).collect(),
        None => format!("{line}\n"),
    };
    text.lines().map(line).collect::<String>().replace("COPIES", copies)
}

fn folder_of(form: &Form, copies: &str) -> Folder {
    let folder = Folder::with(&[]);
    form.iter().for_each(|(name, text)| folder.write(name, filled(text, copies)));
    folder
}

#[test]
fn each_form_is_clean_with_three_copies_and_denied_at_its_line_with_one() {
    for form in forms() {
        let sound = folder_of(&form, "3");
        assert_eq!(sound.findings(&[".", "--fail-on-empty"]), expect(0, &[]), "{form:?}");
        let line_in = |text| filled(text, "COPIES").lines().position(|line| line.contains("COPIES"));
        let (file, line) = form.iter().find_map(|(name, text)| Some((name, line_in(text)? + 1))).unwrap();
        let denial = format!("{file}:{line} deny pool-size-unsafe spec.replicated.size");
        assert_eq!(folder_of(&form, "1").findings(&["."]), expect(1, &[&denial]), "{form:?}");
    }
}

#[test]
fn a_variable_is_judged_only_where_the_files_give_its_value() {
    let release = filled(&format!("{HELM_RELEASE}  values:\n    VALUES"), "${COUNT}");
    let folder = Folder::with(&[("storage/release.yaml", &release), ("sync.yaml", FLUX_KUSTOMIZATION)]);
    assert_eq!(folder.findings(&["."]), expect(0, &[]));
    folder.write("sync.yaml", format!("{FLUX_KUSTOMIZATION}  postBuild: {{substitute: {{COUNT: '1'}}}}"));
    let denial = "storage/release.yaml:13 deny pool-size-unsafe spec.replicated.size";
    assert_eq!(folder.findings(&["."]), expect(1, &[denial]));
}

#[test]
fn a_waiver_on_a_release_holds_for_what_its_chart_renders() {
    let waived = HELM_RELEASE
        .replace("name: storage,", "name: storage, annotations: {stowgate.dev/allow: pool-size-unsafe},");
    let folder = Folder::with(&[("release.yaml", &filled(&format!("{waived}  values:\n    VALUES"), "1"))]);
    assert_eq!(
        folder.findings(&["."]),
        expect(0, &["release.yaml:13 warn pool-size-unsafe spec.replicated.size"])
    );
}

#[test]
fn a_patch_is_not_a_whole_object_and_a_base_that_is_missed_is_named() {
    let patch = BASE_POOL.replace("replicated: {size: 3, requireSafeReplicaSize: true}", "deviceClass: ssd");
    let folder = Folder::with(&[
        ("base/kustomization.yaml", "resources: []"),
        ("site/kustomization.yaml", "resources: [../base]\npatches: [{path: ssd.yaml}]"),
        ("site/ssd.yaml", &patch),
        ("loose/pool-patch.yaml", &patch),
    ]);
    assert_eq!(folder.findings(&["."]), expect(0, &[]));
    assert!(folder.check(&["site"]).stderr.contains("takes base, which is not among the files"));
    folder.write("loose/pool.yaml", &patch);
    assert_eq!(
        folder.findings(&["loose"]),
        expect(1, &["loose/pool.yaml:4 deny pool-type-missing spec.replicated"])
    );
}

#[test]
fn other_tools_files_are_no_error_and_those_that_name_rook_get_a_note() {
    let folder = Folder::with(&[
        ("chart/templates/service.yaml", "kind: Service\nmetadata:\n  name: {{ .Release.Name }}\n"),
        ("roles/pool.yaml.j2", &BASE_POOL.replace("3", "{{ copies }}")),
        ("notes.yaml", ": ["),
    ]);
    std::os::unix::fs::symlink("absent", folder.0.path().join("link.yaml")).unwrap();
    let finished = folder.check(&["."]);
    let notes = [
        "link.yaml: is a link to nothing",
        "roles/pool.yaml.j2: names Rook but is Jinja",
        "nothing was checked",
    ];
    assert_eq!((finished.code, finished.stderr.lines().count()), (Some(0), notes.len()), "{finished:?}");
    assert!(
        finished.stderr.lines().zip(notes).all(|(line, note)| line.starts_with(&format!("note: {note}")))
    );
    folder.write("pool.yaml", BASE_POOL.replace("}", ""));
    assert_eq!(folder.check(&["."]).code, Some(2));
}

#[test]
fn objects_meet_only_those_that_are_deployed_with_them() {
    let cluster = "apiVersion: ceph.rook.io/v1\nkind: CephCluster\nmetadata: {name: ceph, namespace: rook-ceph}\nspec:\n  \
        cephVersion: {image: 'quay.io/ceph/ceph:v20.2.4'}\n  dataDirHostPath: /var/lib/rook\n  mon: {count: 3}\n  \
        storage: {useAllNodes: true, useAllDevices: true}\n";
    let node = "apiVersion: v1\nkind: Node\nmetadata: {name: only}\n";
    let folder = Folder::with(&[
        ("clusters/east/ceph.yaml", cluster),
        ("clusters/west/ceph.yaml", cluster),
        ("tests/node.yaml", node),
    ]);
    assert_eq!(folder.findings(&["."]), expect(0, &[]));
    folder.write("clusters/west/node.yaml", node);
    let (_, findings) = folder.findings(&["."]);
    assert!(findings.iter().any(|finding| finding.contains("warn cluster-too-few-nodes spec.mon.count")));
    assert!(findings.iter().all(|finding| finding.starts_with("clusters/west/")), "{findings:?}");
}

#[test]
fn a_misplaced_field_in_values_is_found_with_no_set_up() {
    let values = "cephClusterSpec:\n  storage:\n    encryptedDevice: 'true'\n";
    let found = "values.yaml:3 warn field-misplaced spec.storage.encryptedDevice";
    assert_eq!(Folder::with(&[("values.yaml", values)]).findings(&["."]), expect(0, &[found]));
}

#[test]
fn a_fleet_gets_the_findings_of_a_helm_release_with_the_same_values() {
    let pool =
        |class: &str| format!("cephBlockPools: [{{name: a, spec: {{replicated: {{size: 3}}}}, {class}}}]");
    let bad_class = pool("storageClass: {enabled: true, name: a, parameters: {imageFeatures: layerin}}");
    for (values, expected) in [
        (pool("").as_str(), "deny chart-values"),
        (&bad_class, "warn chart-incomplete, deny class-parameter-refused"),
        ("cephClusterSpec: {storage: {encryptedDevice: 'true'}}", "warn field-misplaced"),
        ("cephImage: {tag: v19.2.3}", "warn chart-value-ignored"),
        ("cephClusterSpec: {mon: {count: 11}}", "deny cluster-daemon-count"),
        ("configOverride: \"[global]\\nosd_pool_default_sise = 3\"", "warn ceph-option-misspelt"),
        ("toolbox: {enabled: true}", ""),
    ] {
        let release = format!(
            "apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {{name: a, namespace: rook-ceph}}\n\
             spec: {{chart: {{spec: {{chart: rook-ceph-cluster, version: v1.18.8}}}}, values: {{{values}}}}}\n"
        );
        let fleet = format!(
            "apiVersion: fleet.kurator.dev/v1alpha1\nkind: Fleet\nmetadata: {{name: a, namespace: fleets}}\n\
             spec: {{clusters: [{{kind: AttachedCluster, name: a}}], plugin: {{distributedStorage: \
             {{chart: {{version: v1.18.8}}, storage: {{storage: {{devices: [{{name: sdb}}]}}}}, extraArgs: {{{values}}}}}}}}}\n"
        );
        for text in [release, fleet] {
            let findings = findings_in(&Folder::with(&[("a.yaml", &text)]).check(&[".", "-o", "json"]));
            let found = findings
                .iter()
                .map(|it| format!("{} {}", super::text(&it["severity"]), super::text(&it["rule"])));
            assert_eq!(Vec::from_iter(found).join(", "), expected, "{text}");
        }
    }
}

#[test]
fn a_finding_is_dropped_where_any_value_that_it_rests_on_is_unknown() {
    let class = "apiVersion: storage.k8s.io/v1\nkind: StorageClass\nmetadata: {name: a}\n\
                 provisioner: rook.ceph.rook.io/bucket\nparameters: {objectStoreName: s3, objectStoreNamespace: rook}\n---\n\
                 apiVersion: ceph.rook.io/v1\nkind: CephObjectStore\nmetadata: {name: 'VALUE', namespace: rook}\n\
                 spec: {gateway: {port: 80, externalRgwEndpoints: [{ip: 10.0.0.1}]}}";
    let volume = "apiVersion: v1\nkind: PersistentVolume\nmetadata: {name: a}\n\
                  spec: {csi: {driver: rook.rbd.csi.ceph.com, volumeHandle: 'VALUE'}}";
    let topic = "apiVersion: ceph.rook.io/v1\nkind: CephBucketTopic\nmetadata: {name: a, namespace: rook}\n\
                 spec: {objectStoreName: s3, objectStoreNamespace: rook, endpoint: {http: {uri: 'VALUE'}}}";
    for (file, rule) in
        [(class, "link-target-missing"), (volume, "volume-not-static"), (topic, "topic-endpoint")]
    {
        for (value, expected) in [("other", &[rule][..]), ("${NAME}", &[])] {
            let folder = Folder::with(&[("a.yaml", &file.replace("VALUE", value))]);
            let findings = findings_in(&folder.check(&[".", "-o", "json"]));
            assert_eq!(
                Vec::from_iter(findings.iter().map(|it| text(&it["rule"]))),
                expected,
                "{value} in {file}"
            );
        }
    }
}

#[test]
fn each_form_reads_the_same_as_json() {
    let as_json = |(name, text): &(&'static str, String)| match text.starts_with("apiVersion") {
        true => (*name, parse_objects(&filled(text, "1"))[0].to_string()),
        false => (*name, text.clone()),
    };
    let rules = |form: &Form| {
        let findings = findings_in(&folder_of(form, "1").check(&[".", "-o", "json"]));
        Vec::from_iter(findings.iter().map(brief))
    };
    for form in forms() {
        assert_eq!(rules(&form.iter().map(as_json).collect()), rules(&form), "{form:?}");
    }
}

#[test]
fn what_a_kustomization_takes_is_counted_once() {
    let settings = CONFIG_MAP.object("shop/settings", serde_json::json!({}));
    let folder = Folder::with(&[
        ("kustomization.yaml", "resources: [a.yaml]"),
        ("a.yaml", &serde_saphyr::to_string(&settings).unwrap()),
    ]);
    let report = folder.check(&["."]).stdout;
    assert!(report.ends_with("; 2 other documents skipped\n"), "{report}");
}
