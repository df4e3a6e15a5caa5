//! `stowgate crds`

use std::{
    io::{Write, stdout},
    process::ExitCode,
};

use super::connection::Connection;
use crate::{
    crd::{self, Crd, Installed},
    kinds::Family,
};

#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  stowgate crds offering > offering-crd.yaml\n  stowgate crds --install cosi"
)]
pub struct Crds {
    /// The families whose CRDs to take [default: all]
    #[arg(value_name = "NAME", value_delimiter = ',', value_parser = Family::named)]
    families: Vec<&'static Family>,

    /// Create the absent ones and upgrade Stowgate's own. Anyone else's are skipped
    #[arg(long)]
    install: bool,

    #[command(flatten)]
    connection: Connection,
}

impl Crds {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let crds: Vec<_> = Family::among(&self.families).flat_map(|family| family.crds).copied().collect();
        if self.install {
            super::block_on(self.install(&crds))?;
        } else {
            for crd in crds {
                write!(stdout(), "---\n{}", serde_saphyr::to_string(&crd.manifest())?)?;
            }
        }
        Ok(ExitCode::SUCCESS)
    }

    async fn install(&self, crds: &[&Crd]) -> anyhow::Result<()> {
        let api = self.connection.api().await?;
        let installs = crds.iter().map(|crd| crd::install(&api, crd));
        for (crd, installed) in crds.iter().zip(futures::future::join_all(installs).await) {
            let outcome = match installed? {
                Installed::Created => "created",
                Installed::Updated => "updated",
                Installed::Unchanged => "unchanged",
                Installed::Skipped => "skipped: it is another project's, so Stowgate only admits this kind",
            };
            writeln!(stdout(), "{} {outcome}", crd.resource)?;
        }
        Ok(())
    }
}
