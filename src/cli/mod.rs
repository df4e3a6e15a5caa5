//! Arguments and wiring.

mod audit;
mod check;
mod completions;
mod config;
mod connection;
mod crds;
mod enforcement;
mod generate;
mod input;
mod logging;
mod preflight;
mod progress;
mod rules;
mod serve;
mod tree;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{Parser, Subcommand};

use crate::text;

const EXAMPLES: &str = "\
Examples:
  stowgate check manifests/       Judge files, with no cluster
  stowgate audit -A               Judge what a cluster already stores
  stowgate tree pvc/data -n shop  Follow a claim down to its cluster
  stowgate preflight --rook 1.20  Clear an upgrade
  stowgate rules ticket-expired   Explain a rule";

/// Admission control and a slim reconciler for Ceph storage on Kubernetes
#[derive(Parser)]
#[command(name = "stowgate", version, max_term_width = 110, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the admission webhook and the reconciler
    Serve(Box<serve::Serve>),
    /// Judge manifests as the webhook would, with no cluster
    Check(Box<check::Check>),
    /// Judge what a cluster already stores, and change nothing
    Audit(Box<audit::Audit>),
    /// Show what a volume hangs on, or what depends on a pool
    Tree(Box<tree::Tree>),
    /// Say whether an upgrade of Rook or Ceph can start
    Preflight(Box<preflight::Preflight>),
    /// Print Stowgate's CRDs, or install them
    Crds(crds::Crds),
    /// List the rules, or explain one
    Rules(rules::Rules),
    /// Print a shell's completion script
    Completions(completions::Completions),
    /// For `make generate`
    #[command(hide = true)]
    Generate(generate::Generate),
}

/// For wrong arguments and anything else that keeps a command from doing its job.
const TROUBLE: u8 = 2;

/// Runs the `stowgate` command with the arguments of this process.
pub fn run() -> ExitCode {
    // It fails only where a provider is installed already.
    drop(rustls::crypto::aws_lc_rs::default_provider().install_default());
    let cli = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) if error.render().to_string().starts_with("error: ") => return fail(&condense(&error)),
        Err(help) => help.exit(),
    };
    let result = match cli.command {
        Command::Serve(serve) => serve.run(),
        Command::Crds(crds) => crds.run(),
        Command::Rules(rules) => rules.run(),
        Command::Check(check) => check.run(),
        Command::Audit(audit) => audit.run(),
        Command::Tree(tree) => tree.run(),
        Command::Preflight(preflight) => preflight.run(),
        Command::Generate(generate) => generate.run(),
        Command::Completions(completions) => completions.run(),
    };
    match result {
        Ok(code) => code,
        Err(error) if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) => {
            ExitCode::SUCCESS
        }
        Err(error) => fail(&format!("{error:#}")),
    }
}

/// One line, which is what a pod's last log line and its termination message have room for.
fn fail(message: &str) -> ExitCode {
    drop(writeln!(io::stderr(), "error: {}", text::one_line(message.to_owned())));
    ExitCode::from(TROUBLE)
}

/// The cause and any tip, without the usage.
fn condense(error: &clap::Error) -> String {
    let rendered = error.render().to_string();
    let lines = rendered.trim_start_matches("error: ").lines().map(str::trim).filter(|line| !line.is_empty());
    let lines =
        lines.take_while(|line| !line.starts_with("Usage:") && !line.starts_with("For more information"));
    lines.collect::<Vec<_>>().join(" ").replace(" tip: ", "; ")
}

/// Runs `work` on a few threads at most: a node may have hundreds of cores, and each costs memory.
fn block_on<T>(work: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<T> {
    let workers = std::thread::available_parallelism().map_or(1, |cores| cores.get().min(4));
    tokio::runtime::Builder::new_multi_thread().worker_threads(workers).enable_all().build()?.block_on(work)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    #[test]
    fn every_flag_of_serve_is_also_an_environment_variable() {
        let cli = Cli::command();
        cli.clone().debug_assert();
        for flag in cli.find_subcommand("serve").unwrap().get_arguments() {
            let expected = format!("STOWGATE_{}", flag.get_long().unwrap().to_uppercase().replace('-', "_"));
            assert_eq!(flag.get_env().and_then(|name| name.to_str()), Some(expected.as_str()));
        }
    }
}
