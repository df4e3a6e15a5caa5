//! The floor: axum over rustls, reading the body and answering with a constant.

use std::{net::SocketAddr, path::Path};

use axum::{Router, body::Bytes, routing::post};
use axum_server::{
    accept::NoDelayAcceptor,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};

/// The first argument with which the benchmark starts itself as this server.
pub const MODE: &str = "serve-floor";
const ANSWER: &str =
    r#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"u1","allowed":true}}"#;

#[tokio::main]
pub async fn serve(port: u16, certificates: &Path) {
    let tls = RustlsConfig::from_pem_file(certificates.join("tls.crt"), certificates.join("tls.key"))
        .await
        .unwrap();
    let routes =
        Router::new().route("/", post(async |_: Bytes| ([("Content-Type", "application/json")], ANSWER)));
    let server = axum_server::bind(SocketAddr::from(([127, 0, 0, 1], port)));
    server
        .acceptor(RustlsAcceptor::new(tls).acceptor(NoDelayAcceptor::new()))
        .serve(routes.into_make_service())
        .await
        .unwrap();
}
