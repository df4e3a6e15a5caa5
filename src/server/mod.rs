//! The two ports: admission over TLS, and probes and metrics over plain HTTP.

mod body;
mod certificate;
mod probes;
mod webhook;

use std::{
    io,
    net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use anyhow::Context;
use axum_server::{
    Handle, Server,
    accept::NoDelayAcceptor,
    tls_rustls::{RustlsAcceptor, RustlsConfig},
};
pub use certificate::Certificate;
use hyper_util::rt::TokioTimer;
use tracing::info;

use crate::admission::Reviewer;

/// For a handshake, and then for the first request.
const SILENCE: Duration = Duration::from_secs(10);
/// Longer than the API server keeps an idle connection, so that it is the one to close it.
const IDLE: Duration = Duration::from_secs(120);
const READ_BUFFER: usize = 64 * 1024;

pub struct Listeners {
    admission: TcpListener,
    probes: TcpListener,
}

impl Listeners {
    pub fn bind(admission: SocketAddr, probes: SocketAddr) -> anyhow::Result<Self> {
        let bind = |flag, address| {
            let listener = listen(address).with_context(|| format!("cannot listen on {flag} {address}"))?;
            listener.set_nonblocking(true)?;
            anyhow::Ok(listener)
        };
        Ok(Self { admission: bind("--listen", admission)?, probes: bind("--metrics-listen", probes)? })
    }

    /// Serves until `stop`. Then it turns unready, goes on for as long as `stop` says while the
    /// Service's endpoints catch up, and finishes what is in flight.
    pub async fn serve(
        self,
        reviewer: Reviewer,
        certificate: Certificate,
        stop: impl Future<Output = Duration>,
    ) -> io::Result<()> {
        info!(admission = %self.admission.local_addr()?, probes = %self.probes.local_addr()?, "listening");
        let ready = Arc::new(AtomicBool::new(true));
        let probes = probes::routes(Arc::clone(&ready), Arc::clone(&reviewer.metrics));
        let probes = bounded(axum_server::from_tcp(self.probes)?).serve(probes.into_make_service());

        let tls = RustlsConfig::from_config(certificate.config());
        let acceptor =
            RustlsAcceptor::new(tls.clone()).handshake_timeout(SILENCE).acceptor(NoDelayAcceptor::new());
        let handle = Handle::new();
        let admission =
            bounded(axum_server::from_tcp(self.admission)?).acceptor(acceptor).handle(handle.clone());
        let admission = admission.serve(webhook::routes(reviewer, Arc::clone(&ready)).into_make_service());

        let draining = async {
            let drain = stop.await;
            info!(seconds = drain.as_secs(), "draining");
            ready.store(false, Ordering::Relaxed);
            tokio::time::sleep(drain).await;
            handle.graceful_shutdown(Some(body::DEADLINE));
            std::future::pending().await
        };
        tokio::select! {
            result = admission => result,
            result = probes => result,
            result = draining => result,
            never = certificate.keep_current(tls) => match never {},
        }
    }
}

/// `[::]` takes both families, and on a host without IPv6 means all of IPv4.
fn listen(address: SocketAddr) -> io::Result<TcpListener> {
    TcpListener::bind(address).or_else(|error| match address.ip() {
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => TcpListener::bind((Ipv4Addr::UNSPECIFIED, address.port())),
        _ => Err(error),
    })
}

/// Limits what a silent or slow client can hold.
fn bounded(mut server: Server<SocketAddr>) -> Server<SocketAddr> {
    let http = server.http_builder();
    http.http1().timer(TokioTimer::new()).header_read_timeout(IDLE).max_buf_size(READ_BUFFER);
    http.http2().timer(TokioTimer::new()).keep_alive_interval(IDLE);
    server.first_request_timeout(SILENCE)
}
