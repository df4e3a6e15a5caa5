//! Finds the cluster as kubectl does.

use std::{env, path::PathBuf};

use anyhow::{Context, anyhow};
use kube::config::{Config, KubeConfigOptions, Kubeconfig, KubeconfigError};

use crate::cluster::Api;

#[derive(clap::Args)]
pub struct Connection {
    /// The kubeconfig [default: $KUBECONFIG, else ~/.kube/config, else the pod's own account]
    #[arg(long, env = "STOWGATE_KUBECONFIG", value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context to use
    #[arg(long, env = "STOWGATE_CONTEXT", value_name = "NAME")]
    context: Option<String>,
}

impl Connection {
    pub async fn api(&self) -> anyhow::Result<Api> {
        Ok(self.api_and_namespace().await?.0)
    }

    /// The namespace is the context's own.
    pub async fn api_and_namespace(&self) -> anyhow::Result<(Api, String)> {
        let config = self.config().await?;
        let namespace = config.default_namespace.clone();
        let api =
            Api::new(config).map_err(|error| anyhow!("cannot use the kubeconfig's credentials: {error}"))?;
        Ok((api, namespace))
    }

    /// A kubeconfig that is named but broken is an error, never a reason to try another cluster.
    pub async fn config(&self) -> anyhow::Result<Config> {
        let from_env = env::var_os("KUBECONFIG").filter(|paths| !paths.is_empty()).map(PathBuf::from);
        let from_home = env::home_dir().map(|home| home.join(".kube/config")).filter(|path| path.exists());
        let Some(name) = self.kubeconfig.clone().or(from_env).or(from_home) else {
            return Config::incluster()
                .ok()
                .context("found no cluster: there is no kubeconfig, and this is not a pod");
        };
        let load = async {
            let kubeconfig = self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from)?;
            let options = KubeConfigOptions { context: self.context.clone(), ..KubeConfigOptions::default() };
            Config::from_custom_kubeconfig(kubeconfig, &options).await
        };
        load.await.map_err(|error| match error {
            // The parser's message quotes the file, which holds credentials.
            KubeconfigError::Parse(_) => anyhow!("the kubeconfig {name:?} is not a valid one"),
            KubeconfigError::ReadConfig(cause, path) => {
                anyhow!("cannot read the kubeconfig {path:?}: {cause}")
            }
            other => anyhow!("cannot use the kubeconfig {name:?}: {other}"),
        })
    }
}
