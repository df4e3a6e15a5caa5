//! Plays cert-manager, going by nothing but the resources and annotations that we ship.

use std::{fs, path::Path};

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use crate::harness::*;

pub const CRDS: [Foreign; 2] = [CERTIFICATE.namespaced(), ISSUER.namespaced()];

/// Writes the Certificate's Secret anew, after its CA's if that is absent.
pub fn issue(api: &Api, key: &str) {
    let spec = api.get(CERTIFICATE, key)["spec"].take();
    let beside = |name: &Value| format!("{}/{}", key.split_once('/').unwrap().0, name.as_str().unwrap());
    let scratch = tempfile::tempdir().unwrap();
    let folder = scratch.path();

    assert_eq!(
        (&spec["privateKey"]["algorithm"], &spec["privateKey"]["size"]),
        (&json!("ECDSA"), &json!(256))
    );
    openssl(folder, "ecparam -name prime256v1 -genkey -noout -out tls.key");
    openssl(
        folder,
        &format!(
            "req -new -key tls.key -subj /CN={} -out tls.csr",
            spec["commonName"].as_str().unwrap_or("leaf")
        ),
    );
    fs::write(folder.join("extensions"), extensions(&spec)).unwrap();

    let issuer = api.get(ISSUER, &beside(&spec["issuerRef"]["name"]))["spec"].take();
    let (signer, authority) = if issuer["selfSigned"].is_object() {
        ("-signkey tls.key", "tls.crt")
    } else {
        let secret = beside(&issuer["ca"]["secretName"]);
        if api.get(SECRET, &secret).is_null() {
            let maker = api
                .list(CERTIFICATE)
                .into_iter()
                .find(|other| other["spec"]["secretName"] == issuer["ca"]["secretName"]);
            issue(api, &key_of(&maker.unwrap()));
        }
        for (from, to) in [("tls.crt", "ca.crt"), ("tls.key", "ca.key")] {
            let data = api.get(SECRET, &secret)["data"][from].take();
            fs::write(folder.join(to), BASE64_STANDARD.decode(data.as_str().unwrap()).unwrap()).unwrap();
        }
        ("-CA ca.crt -CAkey ca.key -CAcreateserial", "ca.crt")
    };
    let hours: u32 = spec["duration"].as_str().unwrap().trim_end_matches('h').parse().unwrap();
    openssl(
        folder,
        &format!("x509 -req -in tls.csr -days {} -extfile extensions {signer} -out tls.crt", hours / 24),
    );

    let read = |name: &str| BASE64_STANDARD.encode(fs::read(folder.join(name)).unwrap());
    let data = json!({"tls.crt": read("tls.crt"), "tls.key": read("tls.key"), "ca.crt": read(authority)});
    api.apply(
        &SECRET.object(&beside(&spec["secretName"]), json!({"type": "kubernetes.io/tls", "data": data})),
    )
    .admitted();
}

pub fn inject_ca(api: &Api) {
    for kind in WEBHOOK_CONFIGURATIONS {
        let configuration = api.get(kind, "stowgate");
        let source =
            configuration["metadata"]["annotations"]["cert-manager.io/inject-ca-from"].as_str().unwrap();
        let secret = api.get(CERTIFICATE, source)["spec"]["secretName"].take();
        let secret =
            api.get(SECRET, &format!("{}/{}", source.split_once('/').unwrap().0, secret.as_str().unwrap()));
        let inject = |webhook: &Value| json!({"name": webhook["name"], "clientConfig": {"caBundle": secret["data"]["ca.crt"]}});
        let webhooks: Vec<_> = configuration["webhooks"].as_array().unwrap().iter().map(inject).collect();
        api.request(
            "PATCH",
            &kind.path("stowgate"),
            "application/strategic-merge-patch+json",
            &json!({"webhooks": webhooks}),
        )
        .admitted();
    }
}

fn extensions(spec: &Value) -> String {
    if spec["isCA"] == true {
        return "basicConstraints=critical,CA:TRUE\nkeyUsage=keyCertSign".to_owned();
    }
    assert_eq!(spec["usages"], json!(["digital signature", "server auth"]));
    let names: Vec<_> = spec["dnsNames"]
        .as_array()
        .unwrap()
        .iter()
        .map(|name| format!("DNS:{}", name.as_str().unwrap()))
        .collect();
    format!("keyUsage=digitalSignature\nextendedKeyUsage=serverAuth\nsubjectAltName={}", names.join(","))
}

fn openssl(folder: &Path, arguments: &str) {
    run(tool("openssl").current_dir(folder).args(arguments.split(' ')), "").success();
}
