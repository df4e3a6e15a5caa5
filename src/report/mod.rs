//! What a run found, and the formats that it is told in. All text here is already safe to show.

pub mod excerpt;
mod github;
mod json;
mod junit;
mod sarif;
mod text;

use std::{
    fmt,
    io::{self, Write},
    path::Path,
};

use self::excerpt::Excerpt;
use crate::{
    kinds::Judge,
    object::{Key, Meta, Resource},
    paths::STDIN,
    policy::{Finding, Verdict, general::FIELD_TYPE},
    text::{count, mask, one_line, shorten},
};

/// What reports call standard input.
const PIPED: &str = "<stdin>";

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Sarif,
    Junit,
    Github,
}

#[derive(Clone, Copy)]
pub struct Style {
    pub colour: bool,
    pub warnings_fail: bool,
}

impl Style {
    pub fn fails(self, finding: &Finding) -> bool {
        finding.denies() || (self.warnings_fail && !finding.is_waived())
    }
}

#[derive(Default)]
pub struct Report {
    pub(super) subjects: Vec<Judged>,
    pub(super) checked: usize,
    pub(super) skipped: usize,
    /// What could not be read. With any of these, the report is incomplete.
    pub errors: Vec<InputError>,
    pub(super) notes: Vec<InputError>,
    /// What `preflight` was asked about.
    pub target: Option<String>,
}

/// An object that was judged.
pub struct Judged {
    pub(super) kind: &'static str,
    pub(super) key: Key,
    pub(super) file: Option<String>,
    /// Another file has it deployed.
    pub(super) is_rendered: bool,
    pub(super) findings: Vec<Found>,
    pub(super) omitted: usize,
    pub(super) waived: Vec<&'static str>,
    pub(super) waiver_reason: Option<String>,
}

pub struct Found {
    pub finding: Finding,
    /// `None` for an object of a cluster.
    pub(super) place: Option<Place>,
}

pub(super) struct Place {
    pub line: usize,
    pub column: usize,
    pub excerpt: Excerpt,
}

/// Something to say of the input, and not of an object.
#[derive(Clone, serde::Serialize)]
pub struct InputError {
    pub(super) file: Option<String>,
    pub(super) line: Option<usize>,
    pub(super) message: String,
}

impl Report {
    pub fn findings(&self) -> impl Iterator<Item = (&Judged, &Found)> {
        self.subjects.iter().flat_map(|subject| subject.findings.iter().map(move |found| (subject, found)))
    }

    /// A workload or a Secret that cannot be read is no fault of the storage's.
    pub fn note_unreadable(&mut self, judge: &Judge) {
        for subject in self.subjects.iter_mut().filter(|it| !it.findings.is_empty() && judge.surveys(it.kind))
        {
            let unread =
                Vec::from_iter(subject.findings.extract_if(.., |it| it.finding.rule.id == FIELD_TYPE.id));
            self.notes.extend(unread.first().map(|Found { finding, place }| InputError {
                file: subject.file.clone(),
                line: place.as_ref().map(|place| place.line),
                message: format!(
                    "{subject} is not checked in full, since {} {}",
                    finding.field, finding.message.problem
                ),
            }));
        }
    }

    pub fn has_checked_nothing(&self) -> bool {
        self.checked == 0
    }

    pub fn write(&self, format: Format, style: Style, out: &mut impl Write) -> io::Result<()> {
        match format {
            Format::Text => text::write(self, style, out),
            Format::Json => json::write(self, style, out),
            Format::Sarif => sarif::write(self, out),
            Format::Junit => junit::write(self, style, out),
            Format::Github => github::write(self, out),
        }
    }

    /// For a person, whatever the report's format and wherever it goes.
    pub fn write_input_errors(&self, out: &mut impl Write) -> io::Result<()> {
        self.errors.iter().try_for_each(|error| writeln!(out, "error: {error}"))?;
        self.notes.iter().try_for_each(|note| writeln!(out, "note: {note}"))?;
        let mut reasons =
            self.subjects.iter().filter_map(|subject| Some((subject, subject.waiver_reason.as_ref()?)));
        reasons.try_for_each(|(subject, why)| {
            writeln!(out, "note: {subject} waives {}: {why}", subject.waived.join(", "))
        })
    }

    fn denials_and_warnings(&self) -> (usize, usize) {
        let denials = self.findings().filter(|(_, found)| found.finding.denies()).count();
        (denials, self.findings().count() - denials)
    }

    /// `None` where something could not be read.
    fn is_ready(&self, style: Style) -> Option<bool> {
        let is_blocked = self.findings().any(|(_, found)| style.fails(&found.finding));
        self.errors.is_empty().then_some(!is_blocked)
    }

    fn omitted(&self) -> usize {
        self.subjects.iter().map(|subject| subject.omitted).sum()
    }

    fn summary(&self) -> String {
        let count = |number: usize, noun| count(number as u64, noun);
        let (denials, warnings) = self.denials_and_warnings();
        let (denials, warnings) = (count(denials, "denial"), count(warnings, "warning"));
        let mut summary = format!("{} checked: {denials}, {warnings}", count(self.checked, "object"));
        for (number, noun, fate) in [
            (self.omitted(), "more finding", "not shown"),
            (self.skipped, "other document", "skipped"),
            (self.errors.len(), "input", "could not be read"),
        ] {
            if number > 0 {
                summary += &format!("; {} {fate}", count(number, noun));
            }
        }
        summary
    }
}

impl Judged {
    pub(super) fn new(resource: &Resource, meta: &Meta, file: Option<&Path>, verdict: Verdict) -> Self {
        let safe = |name: &str| one_line(mask(&shorten(name, 320)));
        let name = if meta.name.is_empty() { &meta.generate_name } else { &meta.name };
        Self {
            kind: resource.kind,
            key: Key::new(safe(&meta.namespace), safe(name)),
            file: file.map(file_name),
            findings: verdict.findings.into_iter().map(|finding| Found { finding, place: None }).collect(),
            is_rendered: false,
            omitted: verdict.omitted,
            waived: verdict.waived.iter().map(|rule| rule.id).collect(),
            waiver_reason: verdict.waiver_reason,
        }
    }
}

impl fmt::Display for Judged {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.kind, self.key).trim_end())
    }
}

impl InputError {
    pub(super) fn general(message: impl Into<String>) -> Self {
        Self { file: None, line: None, message: one_line(message.into()) }
    }

    pub(super) fn about(file: &Path, line: Option<usize>, message: String) -> Self {
        Self { file: Some(file_name(file)), line, ..Self::general(message) }
    }
}

impl fmt::Display for InputError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: {}", self.message),
            (Some(file), None) => write!(f, "{file}: {}", self.message),
            (None, _) => f.write_str(&self.message),
        }
    }
}

fn file_name(path: &Path) -> String {
    match path == Path::new(STDIN) {
        true => PIPED.to_owned(),
        false => one_line(path.strip_prefix(".").unwrap_or(path).to_string_lossy().into_owned()),
    }
}
