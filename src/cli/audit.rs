//! `stowgate audit`

use std::{io::stdout, process::ExitCode};

use anyhow::anyhow;

use super::{
    check::{Judging, Reporting},
    connection::Connection,
    progress::with_progress,
};
use crate::{
    audit::{
        Audit as Run,
        reader::{Reader, Scope},
    },
    ceph::DEPLOYMENT,
    cluster::Api,
    kinds::{Judge, Selection},
    object::WatchSpec,
    syntax::names,
};

#[derive(clap::Args)]
// Here `--namespace` means what it means to kubectl.
#[command(mut_arg("namespace", |flag| flag.long("stowgate-namespace")))]
#[command(after_help = "\
Exit status: 0 nothing would be denied, 1 something would, 2 something could not be read.

Examples:
  stowgate audit -A
  stowgate audit --context production -n rook-ceph --output json")]
pub struct Audit {
    /// The namespace to read, without the cluster-scoped kinds [default: the context's, with them]
    #[arg(id = "within", long = "namespace", short = 'n', value_name = "NAMESPACE", value_parser = names::parse_namespace)]
    namespace: Option<String>,

    /// Read every namespace
    #[arg(long, short = 'A', conflicts_with = "within")]
    all_namespaces: bool,

    /// Judge the drivers' Secrets too. This lists every Secret, and prints no value
    #[arg(long)]
    read_secrets: bool,

    #[command(flatten)]
    connection: Connection,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    judging: Judging,

    /// Which families Stowgate reconciles: their names, all, none, or auto [default: as its Deployment says]
    #[arg(long, env = "STOWGATE_RECONCILE", value_name = "NAME,...")]
    reconcile: Vec<String>,
}

impl Audit {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut judge = Judge::from(self.judging);
        let given = (!self.reconcile.is_empty()).then(|| Selection::of(&self.reconcile));
        let given = given.transpose().map_err(|cause| anyhow!("--reconcile: {cause}"))?;
        let report = super::block_on(async {
            let (api, of_context) = self.connection.api_and_namespace().await?;
            let selection = match given {
                Some(given) => given,
                // Auto goes by the CRDs alone, and calls nothing unreconciled.
                None => installed_selection(&api).await.unwrap_or(Selection::Auto),
            };
            judge.settings = std::mem::take(&mut judge.settings).with(selection.reconciled());
            let scope = Scope {
                has_cluster_scoped: self.namespace.is_none(),
                has_secrets: self.read_secrets,
                namespace: (!self.all_namespaces).then(|| self.namespace.unwrap_or(of_context)),
            };
            let reader = Reader::new(&judge, api, scope);
            Ok(with_progress(&reader, Run(&reader).report()).await)
        })?;
        self.reporting.publish(&report, stdout())
    }
}

/// What the cluster's Stowgate reconciles, if there is exactly one and it can be read.
async fn installed_selection(api: &Api) -> Option<Selection> {
    let ours = WatchSpec::all(&DEPLOYMENT).with_labels("app.kubernetes.io/name=stowgate");
    let found = api.list(&ours, "", WatchSpec::trim).await.ok()?;
    let [deployment] = Vec::from_iter(found.iter())[..] else { return None };
    Selection::of_deployment(deployment)
}
