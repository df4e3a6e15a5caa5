//! Runs each rule's example: the wrong side draws the rule, and the right side neither it nor any denial.
//! What the wrong side is told must equal `tests/messages`, which `make generate` rewrites.
//!
//! An example is one or two fenced blocks, each under a label. `In the cluster:` holds the stored objects,
//! and the other label says what happens to the object under it.

use std::{fs, sync::Arc};

use serde_json::{Value, json};

use crate::{
    ceph::version::RookVersion,
    check::{Request, check_files, preflight, read::yaml},
    kinds::{self, FAMILIES, Judge, OfferingOptions, rook::upgrade::Plan},
    object::{Definition, Definitions, Objects, Resource, Snapshot, Stored},
    policy::{self, DynPolicy, Enforcement, Facts, Finding, Findings, Rule, Severity},
    report::Report,
    settings::Settings,
    syntax::version::Version,
    testing::stored,
};

const NOW: &str = "2026-01-01T00:00:00Z";
const CLUSTER: &str = "In the cluster:";
const FOREGROUND: &str = "Deleted in the foreground:";
/// Only an API server can run these, which the suite has one do.
const BY_POLICY: &str = "Deleted, which the API server's own policy judges:";
/// A comment in an example of what holds only there.
const RECONCILED: &str = "# Where Stowgate reconciles this kind.";
const CRD: &str = "CustomResourceDefinition";

#[derive(Clone, Copy, PartialEq, Debug)]
enum Side {
    Wrong,
    Right,
}

struct Example<'a> {
    cluster: Option<&'a str>,
    label: &'a str,
    subject: &'a str,
}

impl<'a> Example<'a> {
    fn parse(section: &'a str) -> Result<Self, &'static str> {
        match Vec::from_iter(section.split("\n\n"))[..] {
            [label, subject] => Ok(Self { cluster: None, label, subject }),
            [CLUSTER, cluster, label, subject] => Ok(Self { cluster: Some(cluster), label, subject }),
            _ => Err("wants one or two labels, each with a fenced block that has no blank line"),
        }
    }

    fn findings(&self, judge: &Judge, side: Side) -> Result<Vec<Finding>, String> {
        let (cluster, subject) =
            (text_of(self.cluster.unwrap_or_default(), side), text_of(self.subject, side));
        match self.label {
            "Checked:" => return checked(judge, &subject, &cluster, |request| &mut request.old),
            "Checked with --crds:" => return checked(judge, &subject, &cluster, |request| &mut request.crds),
            "Cleared for an upgrade:" => return cleared(judge, &subject),
            _ => {}
        }
        let is_administrators = subject.contains("# By an administrator.");
        let right = objects_in(&text_of(self.cluster.unwrap_or_default(), Side::Right))?;
        let cluster = objects_in(&cluster)?;
        let [subject] = <[Value; 1]>::try_from(objects_in(&subject)?).map_err(|_| "wants one object")?;
        let mut policies = judge.policies().chain(kinds::containers(FAMILIES));
        let policy =
            policies.find(|policy| is_of(&subject, policy.resource())).ok_or("its kind is not served")?;
        let facts = facts(judge, policy, &cluster, &right);
        let (enforcement, object) = (&judge.enforcement, stored(subject.clone()));
        let request = policy::Request { is_dry_run: false, is_foreground: self.label == FOREGROUND };
        let facts = if self.label == "Audited:" { facts } else { Facts { request: Some(request), ..facts } };
        let findings = match self.label {
            "Applied:" => {
                let mut findings = applied(enforcement, policy, &object, &cluster, &facts);
                findings.retain(|it| !(is_administrators && it.rule.basis == policy::Basis::Authorisation));
                findings
            }
            "Deleted:" | FOREGROUND => {
                enforcement.judge_deletion(policy, &object.document(), &facts).findings
            }
            "Audited:" => {
                return Ok(crate::audit::stored::judge(enforcement, policy, &object, &facts).findings);
            }
            other => return Err(format!("{other} is no label")),
        };
        match findings.iter().find(|finding| names_another(&finding.text(), &subject, &cluster)) {
            Some(finding) => Err(format!("the webhook names an object that the request does not: {finding}")),
            None => Ok(findings),
        }
    }
}

fn names_another(message: &str, subject: &Value, cluster: &[Value]) -> bool {
    let is_same = |other: &&Value| {
        ["/kind", "/metadata/name"].iter().all(|it| other.pointer(it) == subject.pointer(it))
    };
    let request = format!("{subject}{}", Value::from_iter(cluster.iter().filter(is_same).cloned()));
    let names = cluster
        .iter()
        .filter(|it| it["kind"] != CRD)
        .flat_map(|it| ["name", "namespace"].map(|key| &it["metadata"][key]));
    let words = Vec::from_iter(message.split([' ', ',', ';', '/', ':']));
    // A plain word such as `volumes` is a name only in quotes.
    names.filter_map(Value::as_str).filter(|name| !request.contains(name)).any(|name| {
        message.contains(&format!("{name:?}")) || (name.contains(['-', '.']) && words.contains(&name))
    })
}

fn text_of(block: &str, side: Side) -> String {
    let own = if side == Side::Wrong { '-' } else { '+' };
    let lines = block.lines().filter(|line| !line.starts_with("```"));
    let lines = lines.filter_map(|line| match block.starts_with("```diff") {
        true => line.strip_prefix([' ', own]),
        false => Some(line),
    });
    lines.flat_map(|line| [line, "\n"]).collect()
}

fn objects_in(text: &str) -> Result<Vec<Value>, String> {
    let parsed = yaml::documents(text).into_iter().map(|it| it.parse().map(|root| json!(root)));
    let objects: Result<Vec<_>, _> = parsed.collect();
    Ok(objects.map_err(|error| error.cause)?.into_iter().filter(Value::is_object).collect())
}

fn is_of(object: &Value, resource: &Resource) -> bool {
    let is_implied = !resource.custom && object["apiVersion"].is_null();
    object["kind"] == resource.kind && (is_implied || object["apiVersion"] == resource.api_version())
}

/// A CRD in the example is upstream's. One that only the `right` side has is missing from the wrong one.
fn facts<'a>(judge: &'a Judge, policy: &dyn DynPolicy, cluster: &[Value], right: &[Value]) -> Facts<'a> {
    let sources = policy.all_sources();
    let mut definitions = Definitions::new();
    for resource in judge.resources().into_iter().chain(sources.iter().map(|source| source.resource)) {
        let has_crd = |objects: &[Value]| {
            objects.iter().any(|it| it["kind"] == CRD && it["metadata"]["name"] == resource.to_string())
        };
        let is_shipped = FAMILIES.iter().flat_map(|family| family.crds).any(|crd| crd.resource == resource);
        if has_crd(cluster) || !has_crd(right) {
            let (ours, namespaced) = (is_shipped && !has_crd(cluster), resource.namespaced);
            definitions.insert(resource, Definition { ours, namespaced, ..Definition::default() });
        }
    }
    let mut objects = Snapshot::new(Some(Arc::new(definitions)));
    for source in sources {
        let of_kind = cluster.iter().filter(|object| is_of(object, source.resource)).cloned().map(stored);
        let selected = of_kind.filter(|object| source.selector(&judge.settings)(object));
        objects.learn(source, Objects::from_iter(selected.map(|object| Arc::new(source.trim(object)))));
    }
    Facts { now: NOW.parse().unwrap(), ..Facts::in_cluster(&judge.settings, objects) }
}

/// The writer has no right besides that to write the object.
fn applied(
    enforcement: &Enforcement,
    policy: &dyn DynPolicy,
    object: &Stored,
    cluster: &[Value],
    facts: &Facts<'_>,
) -> Vec<Finding> {
    let of_kind = cluster.iter().filter(|other| is_of(other, policy.resource()));
    let old = of_kind.cloned().map(stored).find(|other| other.meta.key() == object.meta.key());
    let old = old.map(|old| old.merged(&policy.mutate(&old.document(), None, facts).changes));
    let old = old.as_ref().map(Stored::document);

    let defaulted = policy.mutate(&object.document(), old.as_ref(), facts);
    let object = object.merged(&defaulted.changes);
    let mut findings = enforcement.advise(defaulted.findings, &object.meta).findings;
    findings.extend(enforcement.judge_write(policy, &object.document(), old.as_ref(), facts).findings);
    if let Some(access) = policy.access(&object.document(), old.as_ref(), facts) {
        findings.extend(
            Findings::of(|found| {
                found.add(access.rule, access.field, access.refusal(&Vec::from_iter(&access.rights)))
            })
            .iter()
            .cloned(),
        );
    }
    findings
}

fn checked(
    judge: &Judge,
    subject: &str,
    other: &str,
    role_of_other: fn(&mut Request) -> &mut Vec<std::path::PathBuf>,
) -> Result<Vec<Finding>, String> {
    let (new, old) = (folder_with(subject), folder_with(other));
    let mut request = Request { paths: vec![new.path().into()], ..Request::default() };
    role_of_other(&mut request).extend((!other.is_empty()).then(|| old.path().into()));
    findings_in(check_files(judge, &request).map(|(report, _)| report))
}

/// The first line is a comment with the command.
fn cleared(judge: &Judge, subject: &str) -> Result<Vec<Finding>, String> {
    let flag = |name| subject.split_once(name).and_then(|(_, rest)| rest.split_whitespace().next());
    let [rook, from_rook] = ["--rook", "--from-rook"].map(|name| flag(name).map(RookVersion::pinned));
    let kubernetes = flag("--kubernetes").and_then(|it| Version::parse(it)?.minor);
    let plan = Plan { rook: rook.ok_or("wants --rook")?, from_rook, kubernetes, ceph: None, from_ceph: None };
    let folder = folder_with(subject);
    findings_in(preflight::report(
        judge,
        &Request { paths: vec![folder.path().into()], ..Request::default() },
        plan,
    ))
}

fn folder_with(text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("storage.yaml"), text).unwrap();
    folder
}

fn findings_in(report: anyhow::Result<Report>) -> Result<Vec<Finding>, String> {
    let report = report.map_err(|error| error.to_string())?;
    match report.errors.first() {
        Some(error) => Err(error.to_string()),
        None => Ok(report.findings().map(|(_, found)| found.finding.clone()).collect()),
    }
}

fn judge_for(rule: &Rule) -> Judge {
    let catalogue = kinds::catalogue().map(|(_, rule)| rule).collect();
    let enforcement = Enforcement { catalogue, ..Enforcement::default() };
    let key = (rule.id == "ticket-signature").then(OfferingOptions::with_example_key);
    let settings = Settings::default().with(key.unwrap_or_default());
    let is_reconciled = kinds::example(rule).is_some_and(|it| it.blocks.contains(RECONCILED));
    let settings = if is_reconciled { settings.with(policy::Reconciled::Auto) } else { settings };
    Judge { families: FAMILIES.to_vec(), enforcement, settings }
}

/// Adds what the wrong side is told to `messages`.
fn run(rule: &Rule, messages: &mut String) -> Result<(), String> {
    let judge = &judge_for(rule);
    let example = Example::parse(kinds::example(rule).ok_or("has no example")?.blocks)?;
    if example.label == BY_POLICY {
        return Ok(());
    }
    for side in [Side::Wrong, Side::Right] {
        let findings = example.findings(judge, side)?;
        let drawn = Vec::from_iter(findings.iter().filter(|finding| finding.rule.id == rule.id));
        messages.extend(drawn.iter().map(|finding| format!("{} {finding}\n", finding.severity.as_str())));
        let is_drawn = !drawn.is_empty();
        match side {
            Side::Wrong if !is_drawn => return Err("the wrong side does not draw it".into()),
            Side::Right if is_drawn => return Err("the right side draws it".into()),
            Side::Right if findings.iter().any(Finding::denies) => {
                return Err("the right side is denied".into());
            }
            _ => {}
        }
    }
    Ok(())
}

fn assert_examples_hold(family: &str) {
    let folder = if family == "general" { "policy".to_owned() } else { format!("kinds/{family}") };
    let examples = fs::read_to_string(format!("src/{folder}/examples.md")).unwrap();
    let rules = Vec::from_iter(kinds::catalogue().filter(|(own, _)| *own == family).map(|(_, rule)| rule));
    let mut messages = String::new();
    let fault = |rule: &&Rule| Some(format!("{}: {}", rule.id, run(rule, &mut messages).err()?));
    let faults = Vec::from_iter(rules.iter().filter_map(fault));
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    assert_eq!(examples.matches("\n## ").count(), rules.len(), "one section for each rule");
    expect_test::expect_file![format!("../../tests/messages/{family}.txt")].assert_eq(&messages);
}

#[test]
fn each_denial_of_rooks_and_of_the_drivers_has_its_evidence_and_each_sighting_its_test() {
    let read = |file| fs::read_to_string(format!("tests/e2e/neighbours/{file}")).unwrap();
    let rows = read("rook/proofs.yaml") + &read("csi/changes.yaml").replace("draws: deny ", "rule: ");
    let tests = ["rook/proofs.rs", "rook/disks.rs", "rook/loss.rs", "csi/denials.rs"].map(read).concat();
    for (family, Rule { id, severity, .. }, example) in
        kinds::catalogue().map(|(family, rule)| (family, rule, kinds::example(rule)))
    {
        let evidence = example.and_then(|example| example.evidence);
        let is_owed = ["rook", "volumes"].contains(&family) && *severity == Severity::Deny;
        assert!(evidence.is_some() || !is_owed, "{id}; see docs/testing.md");
        let has_row = rows.split("rule: ").any(|row| row.split([',', '\n']).next() == Some(id));
        let is_seen = evidence.is_some_and(|it| it.starts_with("Seen"));
        assert!(!is_seen || has_row || tests.contains(&format!("{id:?}")), "{id}");
    }
}

#[test]
fn each_of_upstreams_failures_has_a_rule_or_a_reason() {
    let lists = [include_str!("../kinds/rook/upstream.txt"), include_str!("../kinds/volumes/upstream.txt")];
    for row in lists.into_iter().flat_map(str::lines).filter(|row| !row.starts_with('#')) {
        let [_, _, _, _, answer] = Vec::from_iter(row.split(" | "))[..] else { panic!("{row}") };
        let ids = match answer.split_once(": ") {
            Some(("unknowable" | "harmless", _)) => continue,
            Some((partly, _)) => partly.strip_prefix("partly ").expect(row),
            None if answer == "schema" => continue,
            None => answer,
        };
        assert!(ids.split(", ").all(|id| kinds::catalogue().any(|(_, rule)| rule.id == id)), "{row}");
    }
}

macro_rules! families {
    ($($family:ident)+) => {
        $(#[test] fn $family() { assert_examples_hold(stringify!($family)) })+

        #[test]
        fn no_family_is_left_out() {
            assert!(kinds::catalogue().all(|(family, _)| [$(stringify!($family)),+].contains(&family)));
        }
    };
}

families!(general shared cosi offering fleet provider monitors rook volumes);
