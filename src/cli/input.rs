//! The flags of a command that reads a cluster or files.

use std::path::PathBuf;

use super::{
    check::{Judging, Repository},
    connection::Connection,
};
use crate::{check::Request, kinds::Judge};

#[derive(clap::Args)]
#[command(mut_arg("namespace", |flag| flag.long("stowgate-namespace")))]
#[command(mut_arg("exclude", |flag| flag.requires("files")), mut_arg("config", |flag| flag.requires("files")))]
pub struct Input {
    /// Read this file or folder as `stowgate check` does, and no cluster. May be repeated
    #[arg(long, short, value_name = "PATH")]
    files: Vec<PathBuf>,

    #[command(flatten)]
    repository: Repository,

    #[command(flatten)]
    connection: Connection,

    #[command(flatten)]
    judging: Judging,
}

pub enum Source {
    Cluster(Connection),
    Files(Request),
}

impl Input {
    pub fn open(self) -> anyhow::Result<(Judge, Source)> {
        if self.files.is_empty() {
            return Ok((self.judging.into(), Source::Cluster(self.connection)));
        }
        let request = Request { paths: self.files, ..Request::default() };
        self.repository.apply(self.judging, request).map(|(judge, request)| (judge, Source::Files(request)))
    }
}
