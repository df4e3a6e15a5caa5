//! Clients and objects that would exhaust a careless server.

use std::{
    io::{Read, Write},
    net::TcpStream,
    thread,
};

use serde_json::json;

use crate::harness::*;

fn assert_still_serves(server: &Server) {
    let good = offering("default/a", "provider:1", &ticket(1));
    assert_eq!(server.post("/validate", review(&good, None)).1["allowed"], true);
}

fn assert_within_the_pods_memory(server: &Server) {
    let values = read_objects(in_repository("manifests/chart/values.yaml")).remove(0);
    let limit: u64 =
        values["resources"]["limits"]["memory"].as_str().unwrap().trim_end_matches("Mi").parse().unwrap();
    let peak = server.daemon.memory_kib("VmHWM") / 1024;
    assert!(peak < limit, "{peak} MiB at the peak");
}

#[test]
fn silent_connections_and_slow_bodies_time_out_and_hold_nobody_up() {
    let server = Server::without_cluster(&[]);
    let mut silent: Vec<_> =
        (0..500).map(|_| TcpStream::connect(("127.0.0.1", server.port)).unwrap()).collect();
    let mut mute = server.connect();
    let body = review(&offering("default/a", "provider:1", &ticket(1)), None);
    // Together they declare more than large bodies may hold at once.
    let mut slow: Vec<_> = (0..20).map(|_| server.connect()).collect();
    for connection in &mut slow {
        begin_post(connection, "/validate", 6 << 20);
        connection.write_all(&body.as_bytes()[..100]).unwrap();
    }
    assert_still_serves(&server);

    for connection in &mut slow {
        let (_, answer) = read_answer(connection);
        assert_eq!((&answer["uid"], &answer["status"]["code"]), (&json!("u1"), &json!(408)));
    }
    for connection in &mut silent {
        connection.set_read_timeout(Some(std::time::Duration::from_secs(60))).unwrap();
        assert_eq!(connection.read(&mut [0]).unwrap(), 0);
    }
    assert_eq!(mute.read(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::UnexpectedEof);
    assert_within_the_pods_memory(&server);
}

#[test]
fn many_large_reviews_at_once_fit_in_memory() {
    let server = Server::without_cluster(&[]);
    let mut large = offering("default/a", "provider:1", &ticket(1));
    large["status"] = json!("x".repeat(3 << 20));
    let body = review(&large, Some(&large));
    thread::scope(|scope| {
        let posts: Vec<_> = (0..48).map(|_| scope.spawn(|| server.try_post("/validate", &body))).collect();
        assert_still_serves(&server);
        // Those that wait too long for their turn are told so, or cut off while still sending.
        let answers: Vec<_> = posts.into_iter().filter_map(|post| post.join().unwrap().ok()).collect();
        assert!(answers.iter().any(|(_, answer)| answer["allowed"] == true));
        assert!(
            answers.iter().all(|(_, answer)| answer["allowed"] == true || answer["status"]["code"] == 408)
        );
    });
    assert_within_the_pods_memory(&server);
}

#[test]
fn huge_content_gets_a_bounded_answer() {
    const UNKNOWN: &str = "deny provider-context-unknown spec.datasafedConfigTemplate";
    const UNCHECKED: &str = "warn provider-template-unchecked spec.datasafedConfigTemplate";
    let server = Server::without_cluster(&[]);
    let config = |config: String| OFFERING.object("default/a", json!({"spec": {"config": config}}));
    let tolerations = |count| {
        let tolerations = vec![json!({"key": "a b"}); count];
        DRIVER.object("stowgate-system/a", json!({"spec": {"placement": {"tolerations": tolerations}}}))
    };
    let template = |text: String| {
        let provider = Type("dataprotection.kubeblocks.io/v1alpha1", "StorageProvider");
        provider.object("a", json!({"spec": {"datasafedConfigTemplate": text}}))
    };
    let laughs: String = (1..40).map(|n| format!("k{n}: &a{n} [*a{m}, *a{m}, *a{m}]\n", m = n - 1)).collect();
    let wide = format!("a: &a {}\nb: [{}]", "x".repeat(30_000), "*a,".repeat(9000));
    for (object, first, count) in [
        (config(format!("k0: &a0 lol\n{laughs}")), "deny config-format spec.config", 1),
        (config(wide), "deny config-format spec.config", 1),
        (config("[".repeat(60_000)), "deny config-format spec.config", 1),
        (config("a: b\n".repeat(500_000)), "deny config-format spec.config", 1),
        (tolerations(30_000), "deny placement-toleration spec.placement.tolerations[0].key", 100),
        (tolerations(200_000), "deny field-type spec", 1),
        (template((0..15_000).map(|n| format!("{{{{.Unknown{n}}}}}")).collect()), UNKNOWN, 100),
        (template("{{.Parameters.a}}".repeat(150_000)), UNCHECKED, 1),
        (template("{{if 1}}".repeat(30_000)), UNCHECKED, 1),
    ] {
        let body = review(&object, None);
        assert_eq!(server.post("/mutate", &body).1["allowed"], true);
        let mut answer = server.post("/validate", &body).1;
        let warnings = serde_json::from_value(answer["warnings"].take()).unwrap_or_default();
        let findings = Reply {
            code: if answer["allowed"] == true { 200 } else { 422 },
            body: answer["status"].take(),
            warnings,
        }
        .findings();
        assert_eq!((findings[0].as_str(), findings.len()), (first, count));
    }
    assert_still_serves(&server);
    assert_within_the_pods_memory(&server);
}
