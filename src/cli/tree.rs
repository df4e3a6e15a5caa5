//! `stowgate tree`

use std::{
    io::{BufWriter, Write, stderr, stdout},
    process::ExitCode,
};

use super::{
    TROUBLE,
    check::unless_closed,
    input::{Input, Source},
    progress::with_progress,
};
use crate::{
    audit::reader::{Reader, Scope},
    syntax::names,
    tree::{
        draw::{self, Format},
        in_cluster, in_files,
        query::{Query, Reference},
    },
};

#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 shown, 2 something could not be read or found.

Examples:
  stowgate tree
  stowgate tree pvc/data -n shop
  stowgate tree cephblockpool/replicapool --unfold
  stowgate tree -f clusters/production -o mermaid")]
pub struct Tree {
    /// A claim, volume or class for its way down, or one of Rook's objects for what depends on it [default: all]
    #[arg(value_name = "KIND/NAME")]
    object: Option<Reference>,

    /// The object's namespace. Without an object, show only the storage of this namespace [default: any]
    #[arg(id = "within", long = "namespace", short = 'n', value_name = "NAMESPACE", value_parser = names::parse_namespace)]
    namespace: Option<String>,

    /// List what would be folded into counts
    #[arg(long)]
    unfold: bool,

    /// The tree's format
    #[arg(long, short, value_name = "FORMAT", value_enum, default_value_t)]
    output: Format,

    #[command(flatten)]
    input: Input,
}

impl Tree {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let query = Query {
            root: self.object,
            namespace: self.namespace,
            preferred_namespace: None,
            unfolds: self.unfold,
        };
        let (trees, report) = match self.input.open()? {
            (judge, Source::Files(request)) => in_files::trees(&judge, &request, &query)?,
            (judge, Source::Cluster(connection)) => super::block_on(async {
                let (api, of_context) = connection.api_and_namespace().await?;
                let reader = Reader::new(&judge, api, Scope::ALL);
                let query = Query { preferred_namespace: Some(of_context), ..query };
                with_progress(&reader, in_cluster::tree(&reader, &query)).await
            })?,
        };
        unless_closed(report.write_input_errors(&mut stderr()))?;
        let mut out = BufWriter::new(stdout());
        unless_closed(draw::write(self.output, &trees, &report, &mut out).and_then(|()| out.flush()))?;
        Ok(if report.errors.is_empty() { ExitCode::SUCCESS } else { TROUBLE.into() })
    }
}
