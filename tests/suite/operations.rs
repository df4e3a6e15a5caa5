//! Starting, renewing, handing over and stopping.

use std::{
    fs,
    io::{Read, Write},
    os::unix::fs::symlink,
};

use serde_json::{Value, json};

use crate::harness::*;

const LEASE_KEY: &str = "stowgate-system/stowgate";

#[test]
fn a_bad_start_ends_with_one_line_that_names_the_cause() {
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();
    ["", "other"].iter().for_each(|name| make_certificates(&folder.join(name)));
    fs::write(folder.join("junk"), "token: [secret").unwrap();
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = format!("--no-cluster --listen={}", taken.local_addr().unwrap());
    for (flags, named) in [
        ("--lisen=a", "'--lisen' found; a similar argument exists: '--listen'"),
        ("--enforcement=off", "--enforcement"),
        ("--reconcile=cosy", "\"cosy\" is none of cosi"),
        ("--namespace=Upper", "--namespace"),
        ("--disable-rule=ticket-expired", "use --rule ID=off"),
        ("--rule=fleet-daemon-count=off", "did you mean cluster-daemon-count?"),
        ("--rule=ticket-expird=off", "did you mean ticket-expired?"),
        ("--rule=cosi-namespace-forbidden=off", "cannot be disabled"),
        ("--ticket-public-key=junk", "--ticket-public-key"),
        ("--tls-cert=absent", "--tls-cert \"absent\""),
        ("--tls-cert=junk", "--tls-cert \"junk\" holds no PEM certificate"),
        ("--tls-key=other/tls.key", "--tls-key \"other/tls.key\" does not go with"),
        ("--kubeconfig=absent", "kubeconfig \"absent\""),
        ("--kubeconfig=junk", "kubeconfig \"junk\""),
        ("--kinds=cosi", "found no cluster"),
        (&taken, "cannot listen on --listen"),
    ] {
        let mut serve = stowgate();
        serve.current_dir(folder).envs([("STOWGATE_TLS_CERT", "tls.crt"), ("STOWGATE_TLS_KEY", "tls.key")]);
        serve.envs([("STOWGATE_LISTEN", "127.0.0.1:0"), ("STOWGATE_METRICS_LISTEN", "127.0.0.1:0")]);
        let Finished { code, stderr, .. } = run(serve.arg("serve").args(flags.split(' ')), "");
        assert_eq!((code, stderr.lines().count()), (Some(2), 1), "{flags}: {stderr}");
        assert!(stderr.contains(named) && !stderr.contains("secret"), "{flags}: {stderr}");
    }
}

#[test]
fn the_certificate_follows_a_symlink_swap_and_outlives_a_bad_one() {
    let scratch = tempfile::tempdir().unwrap();
    let (volume, issuer) = (scratch.path(), scratch.path().join("issuer"));
    // As the kubelet does it: a new folder, then one rename of the link above the files.
    let publish = |version: &str, spoil: fn(&std::path::Path)| {
        make_certificates(&issuer);
        fs::create_dir(volume.join(version)).unwrap();
        for name in ["ca.crt", "tls.crt", "tls.key"] {
            fs::copy(issuer.join(name), volume.join(version).join(name)).unwrap();
            drop(symlink(format!("..data/{name}"), volume.join(name)));
        }
        spoil(&volume.join(version));
        symlink(version, volume.join("..next")).unwrap();
        fs::rename(volume.join("..next"), volume.join("..data")).unwrap();
    };
    publish("1", |_| {});
    let server = Server::start(stowgate(), &["--no-cluster"], volume);
    let served = || server.connect().conn.peer_certificates().unwrap()[0].to_vec();
    let first = served();
    assert!(server.metric("stowgate_certificate_expiry_timestamp_seconds") > 1.7e9);

    publish("mismatched", |folder| {
        fs::write(folder.join("tls.key"), fs::read(folder.join("../1/tls.key")).unwrap()).unwrap();
    });
    eventually("a complaint", || server.daemon.log().contains("does not go with").then_some(()));
    publish("torn", |folder| {
        fs::File::options().write(true).open(folder.join("tls.crt")).unwrap().set_len(200).unwrap()
    });
    eventually("a complaint", || server.daemon.log().contains("holds no PEM certificate").then_some(()));
    publish("expired", |folder| {
        let mut sign = tool("openssl");
        sign.current_dir(folder)
            .args("x509 -in tls.crt -signkey tls.key -days 0 -out expired.crt".split(' '));
        run(&mut sign, "").success();
        fs::rename(folder.join("expired.crt"), folder.join("tls.crt")).unwrap();
        std::thread::sleep(std::time::Duration::from_secs(2));
    });
    eventually("a complaint", || server.daemon.log().contains("expired").then_some(()));
    assert_eq!(served(), first);
    assert!(server.metric("stowgate_certificate_read_errors_total") >= 2.0);

    publish("2", |_| {});
    eventually("the new certificate", || (served() != first).then_some(()));
}

#[test]
fn sigterm_turns_unready_goes_on_serving_and_then_ends() {
    let mut server = Server::without_cluster(&["--drain-seconds=3"]);
    let body = review(&offering("default/a", "provider:1", &ticket(1)), None);
    let mut in_flight = server.connect();
    begin_post(&mut in_flight, "/validate", body.len());
    let _idle = server.connect();

    server.daemon.signal("TERM");
    eventually_eq(|| server.probe("/readyz").unwrap().0, 503);
    in_flight.write_all(body.as_bytes()).unwrap();
    let mut response = String::new();
    in_flight.read_to_string(&mut response).unwrap();
    assert!(response.contains("connection: close") && response.contains(r#""allowed":true"#), "{response}");
    assert_eq!(server.post("/validate", &body).1["allowed"], true);
    assert!(eventually("the exit", || server.daemon.exit_status()).success());
}

#[test]
fn one_replica_reconciles_and_another_takes_over() {
    let cluster = Cluster::start();
    cluster.install_ours(&["cosi"]);
    let leads = |server: &Server| eventually_eq(|| server.metric("stowgate_leader"), 1.0);
    let passes = |server: &Server| server.metric("stowgate_reconcile_total");
    let key = "stowgate-system/cosi";
    let restores_the_deployment = || {
        cluster.delete(DEPLOYMENT, key).admitted();
        cluster.await_object(DEPLOYMENT, key);
    };

    let mut first = cluster.replica(&["--drain-seconds=0"]);
    leads(&first);
    let second = cluster.serve(&[]);
    cluster.create(&DRIVER.object(key, json!({"spec": {"deploymentStrategy": "always"}}))).admitted();
    cluster.await_ready(DRIVER, key, "False CRDMissing");
    assert_eq!((passes(&second), second.metric("stowgate_leader")), (0.0, 0.0));

    // A clean stop frees the Lease, so that nobody has to wait for it to expire.
    second.daemon.signal("STOP");
    first.daemon.signal("TERM");
    assert!(eventually("the exit", || first.daemon.exit_status()).success());
    assert_eq!(cluster.get(LEASE, LEASE_KEY)["spec"]["holderIdentity"], Value::Null);
    second.daemon.signal("CONT");
    leads(&second);
    restores_the_deployment();

    // A frozen leader is replaced as a killed one is. Once it thaws, it does nothing more.
    cluster.settle();
    let before = passes(&second);
    second.daemon.signal("STOP");
    first.restart();
    restores_the_deployment();
    second.daemon.signal("CONT");
    eventually_eq(|| second.metric("stowgate_leader"), 0.0);
    restores_the_deployment();
    assert_eq!((passes(&second), first.metric("stowgate_leader")), (before, 1.0));

    cluster.patch(LEASE, LEASE_KEY, json!({"spec": {"holderIdentity": "someone-else"}})).admitted();
    eventually_eq(|| first.metric("stowgate_leader"), 0.0);
}

#[test]
fn while_stowgate_is_down_objects_can_be_labelled_finalized_and_deleted() {
    let cluster = Cluster::start();
    cluster.install_ours(&["offering"]);
    let mut server = cluster.serve(&[]);
    let key = "default/client";
    cluster.create(&offering(key, "provider:1", &ticket(1))).admitted();
    cluster.await_ready(OFFERING, key, "False CRDMissing");
    server.daemon.kill();

    let edit = |patch| cluster.patch(OFFERING, key, patch).code;
    assert_eq!(edit(json!({"spec": {"release": "4.13"}})), 500);
    assert_eq!(edit(json!({"metadata": {"annotations": {"stowgate.dev/allow": "a"}}})), 500);
    assert_eq!(
        edit(
            json!({"metadata": {"labels": {"a": "b"}, "annotations": {"a": "b"}, "finalizers": ["example.com/a"]}})
        ),
        200
    );
    cluster.delete(OFFERING, key).admitted();
    assert_eq!(edit(json!({"spec": {"release": "4.13"}})), 500);
    // An operator written in Go respells the spec as it removes its finalizer.
    assert_eq!(edit(json!({"metadata": {"finalizers": null}, "spec": {"release": "4.12.0"}})), 200);
    cluster.await_gone(OFFERING, key);

    let kinds =
        "validatingwebhookconfiguration,mutatingwebhookconfiguration,validatingadmissionpolicybinding";
    cluster.kubectl(&["delete", kinds, "stowgate", "--ignore-not-found"], "").success();
    eventually_eq(|| cluster.dry_run(&offering(key, "", "")).code, 201);
}
