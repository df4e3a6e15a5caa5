//! The wire protocol, without an API server.

use std::{io::Write, sync::Arc};

use axum::{body::Body, http::Request};
use base64::{Engine, prelude::BASE64_STANDARD};
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::{Value, json};

use crate::harness::*;

fn good() -> Value {
    offering("default/client", "provider:1", &ticket(1))
}

/// With no ticket in it, it draws no warning either.
fn flawless() -> Value {
    let spec = json!({"kind": "DFC", "release": "4.22", "config": "providerEndpoint: a:1", "ticketFromSecret": true});
    OFFERING.object("default/client", json!({"spec": spec}))
}

#[test]
fn a_plain_admit_is_bare_and_logs_nothing() {
    let server = Server::without_cluster(&[]);
    let log = server.daemon.log();
    let odd_metadata = json!({"apiVersion": "example.com/v1", "kind": "Thing", "metadata": 7});
    let mut other_version = offering("default/client", "no port", "");
    other_version["apiVersion"] = json!("misf.ibm.com/v2");
    for path in ["/validate", "/mutate"] {
        for object in [&flawless(), &odd_metadata, &other_version] {
            assert_eq!(server.post(path, review(object, None)), (200, json!({"uid": "u1", "allowed": true})));
        }
    }
    assert_eq!(server.daemon.log(), log);
    assert_eq!(server.metric(r#"stowgate_webhook_requests_total{webhook="validate""#), 3.0);
}

#[test]
fn a_denial_has_a_cause_for_each_finding_and_is_counted() {
    let server = Server::without_cluster(&[]);
    let (_, answer) =
        server.post("/validate", review(&offering("default/a\nb", "provider", "garbage"), None));
    let status = &answer["status"];
    assert_eq!(
        (&answer["allowed"], &status["code"], &status["reason"]),
        (&json!(false), &json!(422), &json!("Invalid"))
    );
    let findings = Reply { code: 422, body: status.clone(), warnings: Vec::new() }.findings();
    assert_eq!(
        findings,
        [
            "deny endpoint-format spec.config.providerEndpoint",
            "deny ticket-format spec.config.onboardingTicket"
        ]
    );
    assert!(status["message"].as_str().unwrap().contains("[endpoint-format], spec.config.onboardingTicket"));

    assert_eq!(server.metric(r#"stowgate_findings_total{rule="ticket-format",severity="deny"}"#), 1.0);
    let line: Value = serde_json::from_str(server.daemon.log().lines().last().unwrap()).unwrap();
    assert_eq!(
        (&line["message"], &line["rules"]),
        (&json!("denied"), &json!("endpoint-format,ticket-format"))
    );
}

#[test]
fn flags_soften_and_drop_rules() {
    let server = Server::without_cluster(&["--enforcement=warn", "--rule=ticket-format=off"]);
    let (_, answer) = server.post("/validate", review(&offering("default/a", "provider", "garbage"), None));
    let warning = r#"spec.config.providerEndpoint: "provider" has no port; write host:port, such as 10.0.0.5:31659 (not enforced) [endpoint-format]"#;
    assert_eq!(answer, json!({"uid": "u1", "allowed": true, "warnings": [warning]}));
}

#[test]
fn a_patch_is_minimal_and_a_second_pass_is_empty() {
    let server = Server::without_cluster(&["--cosi-namespace=storage", "--cosi-default-strategy=never"]);
    let mut driver = json!({"apiVersion": DRIVER.0, "kind": DRIVER.1, "metadata": {"unknown": null}, "spec": {"unknown": [1]}});
    let (_, answer) = server.post("/mutate", review(&driver, None));
    assert_eq!(answer["patchType"], "JSONPatch");
    let patch: json_patch::Patch =
        serde_json::from_slice(&BASE64_STANDARD.decode(answer["patch"].as_str().unwrap()).unwrap()).unwrap();
    let add = |path: &str, value: &str| json!({"op": "add", "path": path, "value": value});
    let expected = [
        add("/metadata/name", "ceph-cosi-driver"),
        add("/metadata/namespace", "storage"),
        add("/spec/deploymentStrategy", "Never"),
    ];
    assert_eq!(json!(patch), json!(expected));

    json_patch::patch(&mut driver, &patch).unwrap();
    assert_eq!(server.post("/mutate", review(&driver, None)).1, json!({"uid": "u1", "allowed": true}));
}

#[test]
fn a_bad_review_is_refused_with_its_cause_and_its_uid() {
    let server = Server::without_cluster(&[]);
    let whole = review(&good(), None);
    let edited = |from: &str, to: &str| whole.replacen(from, to, 1).into_bytes();
    let mut not_utf8 = edited("DFC", "D\u{1}C");
    not_utf8.iter_mut().filter(|byte| **byte == 1).for_each(|byte| *byte = 0xff);
    for (body, uid, code, cause) in [
        (Vec::new(), "", 400, "not JSON"),
        (b"[]".to_vec(), "", 400, "AdmissionReview"),
        (
            br#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview"}"#.to_vec(),
            "",
            400,
            "missing field `request`",
        ),
        (edited(r#""u1""#, "7"), "", 400, "request.uid: must be a string"),
        (whole.as_bytes()[..whole.len() / 2].to_vec(), "u1", 400, "not JSON: EOF"),
        (not_utf8, "u1", 400, "not UTF-8"),
        (edited("k8s.io/v1", "k8s.io/v1beta1"), "u1", 400, "not an admission.k8s.io/v1 AdmissionReview"),
        (edited("CREATE", "BORROW"), "u1", 400, "request.operation: must be one of CREATE"),
        (edited("CREATE", "UPDATE"), "u1", 400, "request.oldObject is missing"),
        (
            edited(r#""object":"#, r#""object":"text","x":"#),
            "u1",
            400,
            "request.object: must be an object, not a string",
        ),
        (
            edited(r#""object":"#, r#""object":[{},{}],"x":"#),
            "u1",
            400,
            "request.object: must be an object, not a list",
        ),
        (
            edited(r#""client""#, "[]"),
            "u1",
            400,
            "request.object.metadata.name: must be a string, not a list",
        ),
        (
            edited(r#""DFC""#, &("[".repeat(100_000) + &"]".repeat(100_000))),
            "u1",
            400,
            "nests more than 128 deep",
        ),
        (edited("DFC", &"x".repeat(7 << 20)), "u1", 413, "larger than 7 MiB"),
    ] {
        for path in ["/validate", "/mutate"] {
            let (status, answer) = server.post(path, &body);
            let message = answer["status"]["message"].as_str().unwrap_or_default();
            assert!(message.contains(cause), "{message:?} should name {cause:?}");
            assert_eq!(
                (&answer["uid"], &answer["allowed"], &answer["status"]["code"]),
                (&json!(uid), &json!(false), &json!(code))
            );
            assert_eq!(status, if uid.is_empty() { code } else { 200 });
        }
    }

    let mut connection = server.connect();
    let head = format!(
        "POST /validate HTTP/1.1\r\nContent-Type: text/plain\r\nContent-Length: {}\r\n\r\n",
        whole.len()
    );
    connection.write_all((head + &whole).as_bytes()).unwrap();
    let (_, answer) = read_answer(&mut connection);
    assert_eq!((&answer["uid"], &answer["status"]["code"]), (&json!("u1"), &json!(415)));
    assert_eq!(server.metric("stowgate_webhook_panics_total"), 0.0);
}

#[test]
fn an_object_that_was_stored_too_deep_can_be_corrected() {
    let server = Server::without_cluster(&[]);
    let mut deep = good();
    deep["spec"]["config"] = (0..200).fold(json!(1), |inner, _| json!([inner]));
    assert_eq!(server.post("/validate", review(&good(), Some(&deep))).1["allowed"], true);
    assert_eq!(server.post("/validate", review(&deep, Some(&deep))).1["status"]["code"], 400);
}

#[test]
fn a_wrongly_typed_spec_is_left_by_the_mutator_and_named_by_the_validator() {
    let server = Server::without_cluster(&[]);
    let mut object = good();
    object["spec"]["release"] = json!(4.12);
    assert_eq!(server.post("/mutate", review(&object, None)).1, json!({"uid": "u1", "allowed": true}));
    let cause = server.post("/validate", review(&object, None)).1["status"]["details"]["causes"][0].take();
    assert_eq!(
        (&cause["field"], &cause["message"]),
        (&json!("spec.release"), &json!("must be a string; put the value in quotes [field-type]"))
    );
}

#[tokio::test]
async fn http_2_is_served_too() {
    let server = Server::without_cluster(&[]);
    let mut config = server.tls_config();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let tcp = tokio::net::TcpStream::connect(("127.0.0.1", server.port)).await.unwrap();
    let tls = tokio_rustls::TlsConnector::from(Arc::new(config))
        .connect("localhost".try_into().unwrap(), tcp)
        .await
        .unwrap();
    assert_eq!(tls.get_ref().1.alpn_protocol(), Some(&b"h2"[..]));
    let (mut client, connection) =
        hyper::client::conn::http2::handshake(TokioExecutor::new(), TokioIo::new(tls)).await.unwrap();
    tokio::spawn(connection);

    // In pieces and of no declared length, with enough padding to count as large.
    let pieces = [review(&flawless(), None), " ".repeat(200_000)].map(Ok::<_, std::io::Error>);
    let request = Request::post("https://localhost/validate").header("Content-Type", "application/json");
    let response = client
        .send_request(request.body(Body::from_stream(futures::stream::iter(pieces))).unwrap())
        .await
        .unwrap();
    let body = axum::body::to_bytes(Body::new(response.into_body()), 1024).await.unwrap();
    assert_eq!(
        serde_json::from_slice::<Value>(&body).unwrap()["response"],
        json!({"uid": "u1", "allowed": true})
    );
}
