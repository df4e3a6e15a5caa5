//! The provider's server, and the tickets and consumers that its operator would make.

use aws_lc_rs::{
    rand::SystemRandom,
    rsa::KeySize,
    signature::{KeyPair, RSA_PKCS1_SHA256, RsaKeyPair},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::{Value, json};

use super::operator::make_administrator;
use crate::{harness::*, real_node::*};

pub const ENDPOINT: &str = "server.provider.svc:50051";
const PROVIDER_HOME: &str = "provider";
const IMAGE: &str = "quay.io/ocs-dev/ocs-operator:release-4.22-a660002";
const CONSUMER: Type = Type("ocs.openshift.io/v1alpha1", "StorageConsumer");

pub struct Provider(RsaKeyPair);

fn key(name: &str) -> String {
    format!("{PROVIDER_HOME}/{name}")
}

pub fn payload(consumer: &str) -> Value {
    json!({"id": consumer, "expirationDate": "4102444800", "subjectRole": "ocs-client"})
}

impl Provider {
    pub fn new() -> Self {
        Self(RsaKeyPair::generate(KeySize::Rsa2048).unwrap())
    }

    pub fn public_key(&self) -> String {
        let body = BASE64_STANDARD.encode(self.0.public_key());
        format!("-----BEGIN RSA PUBLIC KEY-----\n{body}\n-----END RSA PUBLIC KEY-----\n")
    }

    pub fn sign(&self, payload: &Value) -> String {
        let (payload, mut signature) = (payload.to_string(), vec![0; self.0.public_modulus_len()]);
        self.0.sign(&RSA_PKCS1_SHA256, &SystemRandom::new(), payload.as_bytes(), &mut signature).unwrap();
        format!("{}.{}", BASE64_STANDARD.encode(payload), BASE64_STANDARD.encode(signature))
    }

    /// Makes a consumer, and returns its ticket, with these changes to the payload.
    pub fn invite(&self, node: &Node, consumer: &str, changes: Value) -> String {
        let uid =
            node.create(&CONSUMER.object(&key(consumer), json!({"spec": {}}))).admitted()["metadata"]["uid"]
                .take();
        let mut payload = payload(consumer);
        json_patch::merge(&mut payload, &changes);
        let (ticket, name) = (self.sign(&payload), format!("onboarding-token-{}", uid.as_str().unwrap()));
        node.create(&SECRET.object(&key(&name), json!({"stringData": {"onboarding-token": ticket}})))
            .admitted();
        ticket
    }

    /// The name of the client that has onboarded as this consumer.
    pub fn client_of(&self, node: &Node, consumer: &str) -> Value {
        node.get(CONSUMER, &key(consumer))["status"]["client"]["name"].take()
    }

    pub fn start(&self, node: &Node) {
        node.namespace(PROVIDER_HOME);
        node.apply_provided("ocs/storageconsumers.yaml", |_| true);
        node.kubectl_ok(&["wait", "--for=condition=Established", "crd", &CONSUMER.crd_name()]);
        make_administrator(node, PROVIDER_HOME, "server");
        node.provide_certificate(&key("certificate"));
        node.apply(
            &SECRET.object(&key("onboarding-ticket-key"), json!({"stringData": {"key": self.public_key()}})),
        )
        .admitted();

        // OpenShift adds service-ca.crt to every account's files.
        let authorities = ["ca.crt", "service-ca.crt"].map(|path| json!({"key": "ca.crt", "path": path}));
        let account = json!([{"serviceAccountToken": {"path": "token"}}, {"configMap": {"name": "kube-root-ca.crt", "items": authorities}}]);
        let container = json!({
            "name": "server",
            "image": IMAGE,
            "command": ["/usr/local/bin/provider-api"],
            "env": [{"name": "POD_NAMESPACE", "value": PROVIDER_HOME}],
            "readinessProbe": {"tcpSocket": {"port": 50051}, "periodSeconds": 1},
            "volumeMounts": [{"name": "certificate", "mountPath": "/mnt/cert"}, {"name": "account", "mountPath": "/var/run/secrets/kubernetes.io/serviceaccount"}],
        });
        let volumes = json!([{"name": "certificate", "secret": {"secretName": "certificate"}}, {"name": "account", "projected": {"sources": account}}]);
        let labels = json!({"app": "server"});
        let pod = json!({"metadata": {"labels": labels}, "spec": {"serviceAccountName": "server", "containers": [container], "volumes": volumes}});
        node.apply(
            &DEPLOYMENT.object(
                &key("server"),
                json!({"spec": {"selector": {"matchLabels": labels}, "template": pod}}),
            ),
        )
        .admitted();
        node.apply(
            &SERVICE
                .object(&key("server"), json!({"spec": {"selector": labels, "ports": [{"port": 50051}]}})),
        )
        .admitted();
        node.await_deployments(PROVIDER_HOME);
    }
}
