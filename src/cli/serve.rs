//! `stowgate serve`

use std::{
    convert::Infallible, env, net::SocketAddr, path::PathBuf, process::ExitCode, sync::Arc, time::Duration,
};

use anyhow::anyhow;
use futures::future::{OptionFuture, join_all, pending};
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;
use tracing::{info, warn};

use super::{connection::Connection, enforcement::EnforcementFlags, logging::Logging};
use crate::{
    admission::Reviewer,
    cluster::{Cache, Election},
    kinds::{Family, Flags, Selection},
    metrics::{Metrics, Raised},
    policy::DynPolicy,
    reconcile::{Context, Reconciler},
    server::{Certificate, Listeners},
    settings::Settings,
};

const RESIGN_DEADLINE: Duration = Duration::from_secs(3);

#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  stowgate serve --no-cluster --listen 127.0.0.1:10250 --tls-cert tls.crt --tls-key tls.key"
)]
pub struct Serve {
    /// Serves /mutate, /validate and /authorise over TLS
    #[arg(long, env = "STOWGATE_LISTEN", value_name = "ADDRESS", default_value = "0.0.0.0:10250")]
    listen: SocketAddr,

    /// The certificate chain, in PEM. It is reloaded when it changes
    #[arg(long, env = "STOWGATE_TLS_CERT", value_name = "FILE", default_value = "/etc/stowgate/tls/tls.crt")]
    tls_cert: PathBuf,

    /// Its private key, in PEM
    #[arg(long, env = "STOWGATE_TLS_KEY", value_name = "FILE", default_value = "/etc/stowgate/tls/tls.key")]
    tls_key: PathBuf,

    /// Serves /healthz, /readyz and /metrics over plain HTTP
    #[arg(long, env = "STOWGATE_METRICS_LISTEN", value_name = "ADDRESS", default_value = "0.0.0.0:9090")]
    metrics_listen: SocketAddr,

    /// The families to serve at all [default: all]
    #[arg(long, env = "STOWGATE_KINDS", value_name = "NAME,...", value_delimiter = ',', value_parser = Family::named)]
    kinds: Vec<&'static Family>,

    /// Which of them to reconcile: their names, all, none, or auto (those whose CRD is Stowgate's)
    #[arg(long, env = "STOWGATE_RECONCILE", value_name = "NAME,...", default_value = "none")]
    reconcile: Vec<String>,

    /// Admit without an API server: no reconciler, and no rule that needs other objects
    #[arg(long, env = "STOWGATE_NO_CLUSTER", value_parser = clap::builder::BoolishValueParser::new())]
    no_cluster: bool,

    /// How long to go on serving after SIGTERM, while the Service's endpoints catch up
    #[arg(long, env = "STOWGATE_DRAIN_SECONDS", value_name = "SECONDS", default_value_t = 5)]
    drain_seconds: u16,

    /// How often to audit the stored objects for the gauge of findings; 0 for never
    #[arg(long, env = "STOWGATE_AUDIT_SECONDS", value_name = "SECONDS", default_value_t = 300)]
    audit_seconds: u32,

    #[command(flatten)]
    enforcement: EnforcementFlags,

    #[command(flatten)]
    settings: Flags,

    #[command(flatten)]
    connection: Connection,

    #[command(flatten)]
    logging: Logging,
}

impl Serve {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        self.logging.install()?;
        super::block_on(self.serve()).map(|()| ExitCode::SUCCESS)
    }

    async fn serve(self) -> anyhow::Result<()> {
        let families: Vec<_> = Family::among(&self.kinds).collect();
        let own: Vec<_> = families.iter().flat_map(|family| family.policies).copied().collect();
        let policies = [own.clone(), crate::kinds::containers(&families)].concat();
        let selection = Selection::of(&self.reconcile).map_err(|cause| anyhow!("--reconcile: {cause}"))?;
        let reconcilers_where = |is_chosen: bool| {
            let families = families.iter().filter(|family| selection.may_include(family) == is_chosen);
            Vec::from_iter(families.flat_map(|family| family.reconcilers).copied())
        };
        let (reconcilers, unused) = (reconcilers_where(true), reconcilers_where(false));
        let settings = Settings::from(self.settings.in_pod()).with(selection.reconciled());
        let (settings, enforcement) = (Arc::new(settings), Arc::new(self.enforcement.into()));

        let metrics = Arc::new(Metrics::new());
        let certificate = Certificate::load(self.tls_cert, self.tls_key, Arc::clone(&metrics))?;
        let cache = match self.no_cluster {
            true => None,
            false => {
                Some(Cache::new(self.connection.api().await?, Arc::clone(&settings), Arc::clone(&metrics)))
            }
        };
        let listeners = Listeners::bind(self.listen, self.metrics_listen)?;
        let (stop, drain) = (CancellationToken::new(), Duration::from_secs(self.drain_seconds.into()));
        let stop_signal = stop_signal(drain)?;
        info!(version = env!("CARGO_PKG_VERSION"), "starting");

        let reconciling = cache.clone().map(|cache| {
            cache.tasks.spawn(keep_facts(Arc::clone(&cache), policies.clone(), reconcilers.clone()));
            cache.tasks.spawn(report_unreconciled(Arc::clone(&cache), unused));
            if self.audit_seconds > 0 {
                let interval = Duration::from_secs(self.audit_seconds.into());
                cache.tasks.spawn(crate::audit::periodic::run(
                    Arc::clone(&cache),
                    own,
                    Arc::clone(&enforcement),
                    interval,
                ));
            }
            let (enforcement, planning) = (Arc::clone(&enforcement), Default::default());
            let context = Context { cache: Arc::clone(&cache), enforcement, identity: identity(), planning };
            cache.tasks.spawn(reconcile(context, reconcilers, stop.clone()))
        });
        let stopping = async {
            let drain = stop_signal.await;
            stop.cancel();
            drain
        };
        let reviewer = Reviewer::new(&policies, settings, enforcement, metrics, cache.clone());
        tokio::select! {
            served = listeners.serve(reviewer, certificate, stopping) => served?,
            Some(()) = OptionFuture::from(cache.as_ref().map(|cache| cache.tasks.died())) => {
                anyhow::bail!("a background task died of a bug; the log above has the place");
            }
        }
        stop.cancel();
        join_all(reconciling).await;
        Ok(())
    }
}

/// Resolves to how long to drain. Ctrl-C comes from a person, with no Service to wait for.
fn stop_signal(drain: Duration) -> std::io::Result<impl Future<Output = Duration>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => drain,
            _ = interrupt.recv() => Duration::ZERO,
        }
    })
}

/// A pod's name outlasts a restart of its container, which then gets its Lease back at once.
fn identity() -> String {
    env::var("POD_NAME").ok().filter(|name| !name.is_empty()).unwrap_or_else(|| {
        format!(
            "stowgate-{}-{:x}",
            std::process::id(),
            k8s_openapi::jiff::Timestamp::now().subsec_nanosecond()
        )
    })
}

/// Every replica follows the CRDs, and what a kind's rules read for as long as that kind exists.
async fn keep_facts(
    cache: Arc<Cache>,
    policies: Vec<&'static dyn DynPolicy>,
    reconcilers: Vec<&'static Reconciler>,
) {
    let reconciled: Vec<_> = reconcilers.iter().flat_map(|reconciler| reconciler.sources()).collect();
    let sources = policies.iter().flat_map(|policy| policy.all_sources()).chain(reconciled.clone());
    let resources =
        sources.map(|source| source.resource).chain(policies.iter().map(|policy| policy.resource()));
    let resources: std::collections::BTreeSet<_> = resources.filter(|resource| resource.custom).collect();
    let watch = async |policy: &dyn DynPolicy| -> Infallible {
        let readable = policy
            .all_sources()
            .into_iter()
            .filter(|source| !source.is_privileged || reconciled.contains(source));
        let _subscriptions: Vec<_> = readable.map(|source| cache.subscribe(source)).collect();
        pending().await
    };
    let mut watches = Vec::new();
    for policy in policies {
        watches.push(cache.while_defined(policy.resource(), |_| true, move || watch(policy)));
    }
    let resources = Vec::from_iter(resources);
    tokio::join!(cache.follow_definitions(&resources), join_all(watches));
}

async fn report_unreconciled(cache: Arc<Cache>, unused: Vec<&'static Reconciler>) {
    let reports: Vec<_> = unused.iter().map(|reconciler| reconciler.report_unreconciled(&cache)).collect();
    join_all(reports).await;
}

/// One replica at a time reconciles.
async fn reconcile(context: Context, reconcilers: Vec<&'static Reconciler>, stop: CancellationToken) {
    if reconcilers.is_empty() {
        return;
    }
    let election = Election::new(
        context.cache.api.clone(),
        context.cache.settings.namespace(),
        context.identity.clone(),
    );
    let lead = async || {
        let _leading = Raised::by_one(&context.cache.metrics.leader);
        let controllers: Vec<_> =
            reconcilers.iter().map(|reconciler| context.reconcile(reconciler)).collect();
        join_all(controllers).await
    };
    while stop.run_until_cancelled(election.lead(lead())).await.is_some() {}
    if !matches!(tokio::time::timeout(RESIGN_DEADLINE, election.resign()).await, Ok(Ok(()))) {
        warn!("cannot release the Lease; another replica takes over when it expires");
    }
}
