//! The chart and the kustomization.

use std::{collections::BTreeMap, fs, os::unix::fs::symlink, path::Path};

use serde_json::{Value, json};

use crate::harness::*;

const CLUSTER_ROLE: Type = Type("rbac.authorization.k8s.io/v1", "ClusterRole");
const NETWORK_POLICY: &str = "--set=networkPolicy.apiServerCIDRs={10.0.0.0/28},networkPolicy.apiServerPeers[0].podSelector.matchLabels.a=b";

fn chart(flags: &[&str]) -> Vec<Value> {
    parse_objects(&render_chart("stowgate-system", flags).success())
}

fn by_identity(yaml: &str) -> BTreeMap<String, Value> {
    let objects = parse_objects(yaml).into_iter().filter(|object| object["kind"] != "Namespace");
    let identified = objects.map(|mut object| {
        // Components add theirs in the order in which they are listed.
        if let Some(Value::Array(webhooks)) = object.get_mut("webhooks") {
            webhooks.sort_by_key(|webhook| webhook["name"].to_string());
        }
        (format!("{} {}", object["kind"], key_of(&object)), object)
    });
    identified.collect()
}

fn rules(objects: &[Value]) -> impl Iterator<Item = &Value> {
    objects
        .iter()
        .filter(|object| object["kind"].as_str().unwrap().ends_with("Role"))
        .flat_map(|role| role["rules"].as_array().unwrap())
}

#[track_caller]
fn assert_same_objects(overlay: &Path, namespace: &str, flags: &[&str]) {
    let mut kubectl = tool("kubectl");
    let kustomized =
        by_identity(&run(kubectl.env("KUBECONFIG", "/dev/null").arg("kustomize").arg(overlay), "").success());
    let rendered = by_identity(&render_chart(namespace, &[&["--no-hooks"], flags].concat()).success());
    assert_eq!(kustomized.keys().collect::<Vec<_>>(), rendered.keys().collect::<Vec<_>>());
    for (identity, object) in &rendered {
        assert_eq!(&kustomized[identity], object, "{identity} in {namespace}; run `make generate`");
    }
}

#[test]
fn the_chart_and_the_kustomization_give_the_same_objects_in_any_namespace() {
    for (namespace, folder) in [("stowgate-system", "manifests"), ("elsewhere", "tests/fixtures/overlay")] {
        assert_same_objects(&in_repository(folder), namespace, &[]);
    }
}

#[test]
fn components_give_what_naming_their_families_gives_in_any_order_and_namespace() {
    let overlay = tempfile::tempdir().unwrap();
    // kustomize takes no absolute path.
    symlink(in_repository(""), overlay.path().join("clone")).unwrap();
    let folder = overlay.path().join("overlay");
    fs::create_dir(&folder).unwrap();
    let backwards = Vec::from_iter(RECONCILED.into_iter().rev());
    for families in RECONCILED.chunks(1).chain([&RECONCILED[..], &backwards]) {
        for namespace in ["stowgate-system", "elsewhere"] {
            let components = families.iter().map(|family| format!("../clone/manifests/components/{family}"));
            let mut kustomization =
                json!({"resources": ["../clone/manifests"], "components": Vec::from_iter(components)});
            if namespace == "elsewhere" {
                kustomization["namespace"] = json!(namespace);
                kustomization["transformers"] = json!(["../clone/manifests/references"]);
            }
            fs::write(folder.join("kustomization.yaml"), kustomization.to_string()).unwrap();
            assert_same_objects(
                &folder,
                namespace,
                &[&format!("--set=reconcile={{{}}}", families.join(","))],
            );
        }
    }
}

#[test]
fn a_family_brings_just_its_own_crds_and_rights() {
    let brought = |values: &str| {
        let objects = chart(&["--set", values]);
        let hooks = objects.iter().filter(|object| object["kind"] == JOB.1);
        let arguments =
            hooks.flat_map(|job| job["spec"]["template"]["spec"]["containers"][0]["args"].as_array());
        let crds = Vec::from_iter(arguments.flatten().skip(2).filter_map(Value::as_str));
        let roles = objects.iter().filter(|object| object["kind"] == CLUSTER_ROLE.1);
        let rights =
            roles.filter_map(|role| role["metadata"]["name"].as_str()?.strip_prefix("stowgate-reconcile-"));
        [crds.join(" "), Vec::from_iter(rights).join(" ")]
    };
    let all = RECONCILED.join(" ");
    for (values, crds, rights) in [
        ("replicas=2", "", ""),
        ("reconcile=none", "", ""),
        ("reconcile=cosi", "cosi", "cosi"),
        ("reconcile={fleet,cosi}", "cosi fleet", "cosi fleet"),
        ("reconcile=cosi,crds.install=false", "", "cosi"),
        ("reconcile=auto,crds.install=true", &all, &all),
        ("reconcile=all", &all, &all),
    ] {
        assert_eq!(brought(values), [crds, rights], "{values}");
    }
}

#[test]
fn the_network_policy_closes_the_webhooks_port_alone() {
    let policy = |flags: &[&str]| chart(flags).into_iter().find(|object| object["kind"] == "NetworkPolicy");
    assert_eq!(policy(&[]), None);
    let spec = policy(&[NETWORK_POLICY, "--set=webhook.port=8443"]).unwrap()["spec"].take();
    let from = json!([{"podSelector": {"matchLabels": {"a": "b"}}}, {"ipBlock": {"cidr": "10.0.0.0/28"}}]);
    let port = |port: u16| json!([{"port": port, "protocol": "TCP"}]);
    assert_eq!(spec["ingress"], json!([{"ports": port(8443), "from": from}, {"ports": port(9090)}]));
    assert_eq!(spec["policyTypes"], json!(["Ingress"]));
}

#[test]
fn no_role_has_a_wildcard_or_can_write_a_webhook() {
    let objects = chart(&["--set=reconcile=all"]);
    assert!(rules(&objects).count() > 20);
    for rule in rules(&objects).map(Value::to_string) {
        assert!(!rule.contains('*') && !rule.contains("admissionregistration"), "{rule}");
    }
    assert!(
        objects.iter().all(|object| object["kind"] != CRD.1 && !object.to_string().contains("aggregate-to"))
    );
}

#[test]
fn the_default_install_reads_no_secret_and_writes_nothing() {
    let objects = chart(&[]);
    assert!(rules(&objects).count() > 3);
    for rule in rules(&objects)
        .filter(|rule| !["subjectaccessreviews", "events"].map(|it| json!([it])).contains(&rule["resources"]))
    {
        let only_reads = rule["verbs"]
            .as_array()
            .unwrap()
            .iter()
            .all(|verb| ["get", "list", "watch"].contains(&verb.as_str().unwrap()));
        assert!(only_reads && !rule.to_string().contains("secrets"), "{rule}");
    }

    let cluster = Cluster::start();
    for role in cluster.keys(CLUSTER_ROLE).iter().filter(|name| name.starts_with("stowgate")) {
        cluster.delete(CLUSTER_ROLE, role).admitted();
    }
    objects
        .iter()
        .filter(|object| object["kind"] == CLUSTER_ROLE.1)
        .for_each(|role| drop(cluster.create(role).admitted()));
    cluster.install_ours(&[]);
    let mut unconfigured = stowgate();
    unconfigured.env("KUBECONFIG", cluster.stowgate_kubeconfig());
    let server = Server::start(unconfigured, &[], &cluster.certificates);
    cluster.register(&server);
    cluster.create(&offering("default/a", "provider:1", &ticket(1))).admitted();
    let second = offering("default/b", "provider:1", &ticket(1));
    eventually_eq(
        || cluster.dry_run(&second).findings(),
        ["deny offering-singleton metadata.name", "warn object-unreconciled kind"],
    );
    assert_eq!((cluster.writes(), cluster.get(LEASE, "stowgate-system/stowgate")), (Vec::new(), Value::Null));
    assert!(!server.daemon.log().contains("forbidden"));
}

#[test]
fn every_option_gives_objects_that_the_api_server_accepts() {
    let cluster = Cluster::start();
    let monitoring = [SERVICE_MONITOR, Type(SERVICE_MONITOR.0, "PrometheusRule")].map(Type::namespaced);
    cluster.install(&[monitoring, [CERTIFICATE.namespaced(), ISSUER.namespaced()]].concat());
    let ca = format!("--set-file=certificates.caBundle={}", cluster.certificates.join("ca.crt").display());
    let monitored = "--set=metrics.serviceMonitor=true,metrics.alerts=true,metrics.dashboard=true,metrics.labels.release=a";
    let tuned = "--set=reconcile={cosi},rules.image-unpinned=off,cosi.namespace=default,nodeSelector.a=b,offering.ticketPublicKey=x,offering.catalogImage=a/b,openshift.enabled=true";
    for flags in [&[monitored][..], &[tuned, NETWORK_POLICY, "--set=certificates.existingSecret=mine", &ca]] {
        let manifests = render_chart("stowgate-system", flags).success();
        let applied = cluster.kubectl(
            &["apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f", "-"],
            &manifests,
        );
        // Pod Security would warn here.
        assert_eq!((applied.code, applied.stderr.as_str()), (Some(0), ""));
        assert_eq!(manifests.contains("cert-manager.io"), flags.len() == 1);
        assert_eq!(manifests.contains("caBundle"), flags.len() > 1);
    }
    // What the API server would add to a webhook configuration is permanent drift under GitOps.
    for configuration in chart(&[]).iter().filter(|object| object["webhooks"].is_array()) {
        let mut stored = cluster.dry_run(configuration).admitted();
        for webhook in stored["webhooks"].as_array_mut().unwrap() {
            assert_eq!(webhook.as_object_mut().unwrap().remove("namespaceSelector"), Some(json!({})));
        }
        assert_eq!(stored["webhooks"], configuration["webhooks"]);
    }
}

#[test]
fn no_value_loosens_authorisation() {
    let closed = |values: &str| {
        let objects = chart(&["--set", values]);
        let webhooks = objects.iter().flat_map(|object| object["webhooks"].as_array()).flatten();
        let closed = webhooks.filter(|it| it["failurePolicy"] == "Fail" && it["namespaceSelector"].is_null());
        Vec::from_iter(closed.map(|it| it["name"].as_str().unwrap().replace(".stowgate.dev", ""))).join(" ")
    };
    assert_eq!(
        closed("replicas=2"),
        "validate update.validate authorise protect protect-crds protect-namespaces"
    );
    for looser in ["enforcement=warn", "failurePolicy=Ignore", "namespaceSelector.matchLabels.a=b"] {
        assert_eq!(closed(&format!("protectData=true,{looser}")), "authorise");
        let reconciled = closed(&format!("reconcile={{fleet,offering}},{looser}"));
        assert_eq!(reconciled, "authorise fleet.authorise offering.authorise");
    }
}

#[test]
fn the_chart_knows_every_rule() {
    let listed = run(stowgate().arg("rules"), "").success();
    let ids = listed.lines().skip(1).map(|line| line.split(' ').next().unwrap());
    assert_eq!(
        Vec::from_iter(ids),
        Vec::from_iter(include_str!("../../manifests/chart/files/rules.txt").lines())
    );
}

#[test]
fn wrong_values_are_refused_by_name() {
    for (values, named) in [
        ("replica=2", "replica"),
        ("enforcement=off", "enforcement"),
        ("kinds.rok=true", "rok"),
        ("reconcile=cosy", "no family \"cosy\""),
        ("reconcile={cosi,flet}", "no family \"flet\""),
        ("reconcile={none,cosi}", "none cannot be combined"),
        ("networkPolicy.apiServerCIDRs={10.0.0.1}", "apiServerCIDRs"),
        ("networkPolicy.apiServerCIDRs={::/0},webhook.hostNetwork=true,webhook.port=8443", "networkPolicy"),
        ("certificates.existingSecret=mine", "certificates.caBundle"),
        ("webhook.hostNetwork=true", "webhook.port"),
        ("rules.pool-chunk=warn", "pool-chunk"),
        ("disabledRules={pool-chunks}", "set rules.ID=off"),
        ("rules.pool-chunks=loud", "pool-chunks"),
        ("rules.cosi-namespace-forbidden=off", "authorisation"),
    ] {
        let refused = render_chart("a", &["--set", values]);
        assert!(refused.code == Some(1) && refused.stderr.contains(named), "{values}: {}", refused.stderr);
    }
}

#[test]
fn the_alerts_and_the_dashboard_use_metrics_that_exist() {
    let (_, metrics) = Server::without_cluster(&[]).probe("/metrics").unwrap();
    let source = std::fs::read_to_string(in_repository("src/metrics.rs")).unwrap();
    for file in ["alerts.yaml", "dashboard.json"] {
        let text = std::fs::read_to_string(in_repository("manifests/chart/files").join(file)).unwrap();
        let words = text.split(|c: char| !c.is_ascii_lowercase() && c != '_');
        for name in words.filter_map(|word| word.strip_prefix("stowgate_")) {
            let family = name.trim_end_matches("_total").trim_end_matches("_bucket");
            // A labelled metric is not exposed before its first sample.
            assert!(
                metrics.contains(family) || source.contains(&format!("\"{family}\"")),
                "{file} uses {name}"
            );
        }
    }
}

#[test]
fn on_openshift_the_fixed_users_are_granted_their_scc() {
    let grantees = |flags: &[&str]| {
        let bindings =
            chart(flags).into_iter().filter(|it| it["roleRef"]["name"].to_string().contains("-scc"));
        bindings.map(|it| key_of(&json!({"metadata": it["subjects"][0]}))).collect::<Vec<_>>()
    };
    assert_eq!(grantees(&[]), [""; 0]);
    assert_eq!(
        grantees(&["--set=reconcile=all,openshift.enabled=true,openshift.monitorNamespaces={ceph}"]),
        ["stowgate-system/objectstorage-provisioner", "ceph/default"]
    );
}
