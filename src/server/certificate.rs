//! The serving certificate, reloaded while we run.

use std::{convert::Infallible, fs, path::PathBuf, sync::Arc, time::Duration};

use anyhow::{Context, anyhow, ensure};
use axum_server::tls_rustls::RustlsConfig;
use k8s_openapi::jiff::Timestamp;
use rustls::{
    ServerConfig,
    crypto::aws_lc_rs,
    pki_types::{CertificateDer, PrivateKeyDer, pem::PemObject},
};
use tracing::{info, warn};
use x509_cert::der::Decode;

use crate::metrics::Metrics;

/// The kubelet swaps a symlink above the files, which a watch on them would miss. So we poll.
const POLL_PERIOD: Duration = Duration::from_secs(2);

pub struct Certificate {
    files: Files,
    served: Pair,
    config: Arc<ServerConfig>,
    /// In Unix seconds.
    expiry: i64,
    metrics: Arc<Metrics>,
}

struct Files {
    chain: PathBuf,
    key: PathBuf,
}

#[derive(PartialEq)]
struct Pair {
    chain: Vec<u8>,
    key: Vec<u8>,
}

impl Certificate {
    pub fn load(chain: PathBuf, key: PathBuf, metrics: Arc<Metrics>) -> anyhow::Result<Self> {
        let files = Files { chain, key };
        let served = files.read()?;
        let (config, expiry) = files.configure(&served)?;
        metrics.certificate_expiry.set(expiry);
        Ok(Self { files, served, config, expiry, metrics })
    }

    pub(super) fn config(&self) -> Arc<ServerConfig> {
        Arc::clone(&self.config)
    }

    /// A pair that is torn, mismatched, unreadable or expired leaves the last good one in service.
    pub(super) async fn keep_current(mut self, tls: RustlsConfig) -> Infallible {
        let mut last_error = String::new();
        loop {
            tokio::time::sleep(POLL_PERIOD).await;
            let error = self.reload(&tls).err().map(|error| format!("{error:#}")).unwrap_or_default();
            if !error.is_empty() {
                self.metrics.certificate_errors.inc();
                if error != last_error {
                    warn!(error, "keeping the current certificate");
                }
            }
            last_error = error;
        }
    }

    fn reload(&mut self, tls: &RustlsConfig) -> anyhow::Result<()> {
        let pair = self.files.read()?;
        if pair != self.served {
            let (config, expiry) = self.files.configure(&pair)?;
            let now = Timestamp::now().as_second();
            ensure!(expiry > now || self.expiry <= now, "--tls-cert {:?} has expired", self.files.chain);
            tls.reload_from_config(config);
            self.metrics.certificate_expiry.set(expiry);
            (self.served, self.expiry) = (pair, expiry);
            info!("reloaded the certificate");
        }
        Ok(())
    }
}

impl Files {
    fn read(&self) -> anyhow::Result<Pair> {
        let read = |flag, path| fs::read(path).with_context(|| format!("cannot read {flag} {path:?}"));
        Ok(Pair { chain: read("--tls-cert", &self.chain)?, key: read("--tls-key", &self.key)? })
    }

    /// PEM errors are left out of ours, since they can quote the key.
    fn configure(&self, pair: &Pair) -> anyhow::Result<(Arc<ServerConfig>, i64)> {
        let no_certificate = || anyhow!("--tls-cert {:?} holds no PEM certificate", self.chain);
        let chain: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&pair.chain).collect();
        let chain = chain.map_err(|_| no_certificate())?;
        let leaf = chain.first().and_then(|leaf| x509_cert::Certificate::from_der(leaf).ok());
        let expiry =
            leaf.ok_or_else(no_certificate)?.tbs_certificate().validity().not_after.to_unix_duration();
        let key = PrivateKeyDer::from_pem_slice(&pair.key)
            .map_err(|_| anyhow!("--tls-key {:?} holds no PEM private key", self.key))?;

        let mut config = ServerConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(chain, key)
            .with_context(|| {
                format!("--tls-key {:?} does not go with --tls-cert {:?}", self.key, self.chain)
            })?;
        config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
        Ok((Arc::new(config), i64::try_from(expiry.as_secs()).unwrap_or(i64::MAX)))
    }
}
