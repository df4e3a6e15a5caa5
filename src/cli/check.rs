//! `stowgate check`, and the flags that other commands share with it.

use std::{
    io::{self, BufWriter, Write, stderr, stdout},
    path::{Path, PathBuf},
    process::ExitCode,
};

use anstream::{AutoStream, ColorChoice, stream::RawStream};
use anyhow::{Context, ensure};

use super::{
    TROUBLE,
    config::Config,
    enforcement::{EnforcementFlags, Mode},
};
use crate::{
    check::{self, Request},
    kinds::{Family, Flags, Judge},
    paths::STDIN,
    report::{Format, Report, Style},
};

#[derive(clap::Args)]
#[command(mut_arg("namespace", |flag| flag.alias("stowgate-namespace")))]
#[command(after_help = "\
Exit status: 0 admitted, 1 denied, 2 unreadable input.

Examples:
  stowgate check .
  stowgate check . --since origin/main
  helm template storage ./chart | stowgate check -
  stowgate check pool.yaml --old <(git show origin/main:pool.yaml)
  stowgate check manifests/ --output sarif > stowgate.sarif")]
pub struct Check {
    /// Files, folders, or - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,

    /// The previous versions, against which edits are judged. May be repeated
    #[arg(long, value_name = "PATH")]
    old: Vec<PathBuf>,

    /// Judge the change since this branch left a git ref, such as origin/main or HEAD
    #[arg(long, value_name = "REF", conflicts_with = "old")]
    since: Option<String>,

    /// With --old or --since, also list the warnings that the old version has
    #[arg(long)]
    all: bool,

    /// CRDs against which to check fields, types, ranges, patterns and enums. May be repeated
    #[arg(long, value_name = "PATH")]
    crds: Vec<PathBuf>,

    #[command(flatten)]
    repository: Repository,

    /// Exit with 1 if nothing was checked
    #[arg(long)]
    fail_on_empty: bool,

    /// Print the admitted objects with their defaults, tickets included. The report goes to standard error
    #[arg(long)]
    print_defaulted: bool,

    #[command(flatten)]
    reporting: Reporting,

    #[command(flatten)]
    judging: Judging,
}

impl Check {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let from_stdin =
            self.paths.iter().chain(&self.old).chain(&self.crds).filter(|path| *path == Path::new(STDIN));
        ensure!(from_stdin.count() <= 1, "standard input can be read only once; name - once");
        let request = Request {
            paths: self.paths,
            old: self.old,
            since: self.since,
            crds: self.crds,
            lists_all: self.all,
            ..Request::default()
        };
        let (judge, request) = self.repository.apply(self.judging, request)?;
        let (report, admitted) = check::check_files(&judge, &request)?;
        let code = if self.print_defaulted {
            let mut out = BufWriter::new(stdout());
            unless_closed(admitted.write_yaml(&mut out).and_then(|()| out.flush()))?;
            self.reporting.publish(&report, stderr())?
        } else {
            self.reporting.publish(&report, stdout())?
        };
        let is_empty = self.fail_on_empty && report.has_checked_nothing() && report.errors.is_empty();
        Ok(if is_empty { ExitCode::FAILURE } else { code })
    }
}

/// How files are read.
#[derive(clap::Args)]
pub struct Repository {
    /// What to leave out of folders, as in .gitignore. May be repeated
    #[arg(long, value_name = "PATTERN")]
    exclude: Vec<String>,

    /// Levels and excludes [default: the repository's .stowgate.yaml]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
}

impl Repository {
    pub fn apply(self, judging: Judging, mut request: Request) -> anyhow::Result<(Judge, Request)> {
        let config = self.config.or_else(|| Config::find(request.paths.first()));
        let config = config.map(|path| Config::read(&path)).transpose()?.unwrap_or_default();
        request.excludes.add_for(&request.paths, &self.exclude).context("--exclude")?;
        request.excludes.add(&config.folder, &config.exclude).context("exclude in .stowgate.yaml")?;
        // Flags beat the file.
        let mode = judging.enforcement.enforcement.or(config.enforcement);
        let mut judge = Judge::from(judging);
        judge.enforcement.warn_only = mode == Some(Mode::Warn);
        judge.enforcement.protects_data |= config.protect_data;
        judge.enforcement.levels.splice(0..0, config.levels);
        Ok((judge, request))
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "As given to `stowgate serve`")]
pub struct Judging {
    /// The families to judge [default: all]
    #[arg(long, env = "STOWGATE_KINDS", value_name = "NAME,...", value_delimiter = ',', value_parser = Family::named)]
    kinds: Vec<&'static Family>,

    #[command(flatten)]
    enforcement: EnforcementFlags,

    #[command(flatten)]
    settings: Flags,
}

impl From<Judging> for Judge {
    fn from(flags: Judging) -> Self {
        let families = Family::among(&flags.kinds).collect();
        Self { families, enforcement: flags.enforcement.into(), settings: flags.settings.into() }
    }
}

#[derive(clap::Args)]
pub struct Reporting {
    /// The report's format
    #[arg(long, short, value_name = "FORMAT", value_enum, default_value_t)]
    output: Format,

    /// Exit with 1 on a warning too
    #[arg(long)]
    fail_on_warnings: bool,
}

impl Reporting {
    pub fn publish(&self, report: &Report, out: impl RawStream) -> anyhow::Result<ExitCode> {
        let colour = AutoStream::choice(&out) != ColorChoice::Never;
        let style = Style { colour, warnings_fail: self.fail_on_warnings };
        let mut out = BufWriter::new(out);
        unless_closed(report.write_input_errors(&mut stderr()))?;
        unless_closed(report.write(self.output, style, &mut out).and_then(|()| out.flush()))?;
        Ok(match report.errors.is_empty() {
            true => u8::from(report.findings().any(|(_, found)| style.fails(&found.finding))).into(),
            false => TROUBLE.into(),
        })
    }
}

/// A reader that has seen enough does not change the verdict.
pub fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}
