//! `stowgate preflight`

use std::{io::stdout, process::ExitCode};

use super::{
    check::Reporting,
    input::{Input, Source},
    progress::with_progress,
};
use crate::{
    audit::{
        self,
        reader::{Reader, Scope},
    },
    ceph::{
        releases::{MINORS, NEWEST_CEPH},
        version::{RookVersion, ceph_release},
    },
    check,
    kinds::rook::upgrade::Plan,
    syntax::version::Version,
};

#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 the upgrade can start, 1 it cannot, 2 something could not be read or told.

Examples:
  stowgate preflight --rook 1.20
  stowgate preflight --rook 1.20.6 --ceph 20.2.4 --context production
  stowgate preflight --rook 1.20 -f clusters/production --kubernetes 1.33")]
pub struct Preflight {
    /// The version of Rook to go to. Without a patch number, its newest
    #[arg(long, value_name = "VERSION", value_parser = target)]
    rook: RookVersion,

    /// The version of Ceph to go to [default: the one that runs, or the one that the chart brings]
    #[arg(long, value_name = "VERSION", value_parser = ceph)]
    ceph: Option<Version>,

    /// The version of Rook that runs [default: by the operator's image, or its chart]
    #[arg(long, value_name = "VERSION", value_parser = rook)]
    from_rook: Option<RookVersion>,

    /// The version of Ceph that runs [default: by the CephCluster's status, or its image]
    #[arg(long, value_name = "VERSION", value_parser = ceph)]
    from_ceph: Option<Version>,

    /// The version of Kubernetes [default: the API server's]
    #[arg(long, value_name = "VERSION", value_parser = kubernetes)]
    kubernetes: Option<u32>,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    input: Input,
}

impl Preflight {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let Self { rook, ceph, from_rook, from_ceph, kubernetes, reporting, input } = self;
        let plan = Plan { rook, ceph, from_rook, from_ceph, kubernetes };
        let (mut judge, source) = input.open()?;
        // What an admission in warn mode lets through still stands in an upgrade's way.
        judge.enforcement.warn_only = false;
        let mut report = match source {
            Source::Files(request) => check::preflight::report(&judge, &request, plan)?,
            Source::Cluster(connection) => super::block_on(async {
                let reader = Reader::new(&judge, connection.api().await?, Scope::ALL);
                Ok(with_progress(&reader, audit::preflight::report(&reader, plan)).await)
            })?,
        };
        let with_ceph = ceph.map(|ceph| format!(" with Ceph {ceph}")).unwrap_or_default();
        report.target = Some(format!("Rook {rook}{with_ceph}"));
        reporting.publish(&report, stdout())
    }
}

fn rook(text: &str) -> Result<RookVersion, String> {
    let [oldest, .., newest] = MINORS.each_ref().map(|minor| minor.newest);
    let newer = format!("it is newer than Stowgate's tables, which end at {newest}; upgrade Stowgate");
    match RookVersion::pinned(text) {
        _ if Version::parse(text).is_some_and(|it| it.major > 1) => Err(newer),
        RookVersion::UNKNOWN => Err(format!("write it as 1.{} or {newest}", newest.0)),
        RookVersion(minor, _) if minor > newest.0 => Err(newer),
        RookVersion(minor, _) if minor < oldest.0 => {
            Err(format!("Stowgate's tables begin at 1.{}", oldest.0))
        }
        version => Ok(version),
    }
}

/// A patch may bring another Ceph along, or a fault.
fn target(text: &str) -> Result<RookVersion, String> {
    let version = rook(text)?;
    match version.minor().map(|minor| minor.newest).filter(|last| version.is_exact() && version > *last) {
        Some(last) => Err(format!(
            "it is newer than Stowgate's tables, where 1.{0} ends at {last}; upgrade Stowgate, or ask for 1.{0}",
            last.0
        )),
        None => Ok(version),
    }
}

fn ceph(text: &str) -> Result<Version, String> {
    match ceph_release(&format!("ceph:{text}")) {
        Some(version) if version.major <= NEWEST_CEPH => Ok(version),
        Some(_) => {
            Err(format!("it is newer than Stowgate's tables, which end at {NEWEST_CEPH}; upgrade Stowgate"))
        }
        None => Err("write it as 19 or 19.2.3".to_owned()),
    }
}

fn kubernetes(text: &str) -> Result<u32, &'static str> {
    Version::parse(text).filter(|it| it.major == 1).and_then(|it| it.minor).ok_or("write it as 1.33")
}
