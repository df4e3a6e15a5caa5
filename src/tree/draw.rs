//! Trees as text, as JSON and as a Mermaid chart.

use std::{
    cmp::Reverse,
    collections::HashMap,
    io::{self, Write},
};

use super::{
    details::size,
    graph::Presence,
    node::{Fold, Node, Remark, Tree},
};
use crate::{
    report::{InputError, Report},
    text::{count, list, mask, one_line, shorten},
};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
    Mermaid,
}

pub fn write(format: Format, trees: &[Tree], report: &Report, out: &mut impl Write) -> io::Result<()> {
    match format {
        Format::Text => as_text(trees, report, out),
        Format::Mermaid => as_mermaid(trees, out),
        Format::Json => {
            #[derive(serde::Serialize)]
            struct Whole<'a> {
                trees: &'a [Tree],
                errors: &'a [InputError],
            }
            serde_json::to_writer_pretty(&mut *out, &Whole { trees, errors: &report.errors })?;
            writeln!(out)
        }
    }
}

fn safe(text: &str) -> String {
    one_line(mask(&shorten(text, 1200)))
}

fn title(node: &Node) -> String {
    let slash = if node.namespace.is_empty() { "" } else { "/" };
    safe(&format!("{} {}{slash}{}", node.kind, node.namespace, node.name))
}

fn details(node: &Node) -> String {
    let presence = match node.presence {
        Presence::Present if node.repeated => return "as above".to_owned(),
        Presence::Present => None,
        Presence::Missing => Some("does not exist"),
        Presence::NotInFiles => Some("not in the files"),
        Presence::External => Some("not managed by Rook"),
        Presence::Unknown => Some("unknown"),
    };
    safe(&Vec::from_iter(presence.into_iter().chain(node.details.iter().map(String::as_str))).join(", "))
}

/// One line for each kind, with its namespaces from the fullest on.
fn folds(node: &Node) -> impl Iterator<Item = String> {
    node.folded.chunk_by(|one, other| one.kind == other.kind).filter_map(|folds| {
        let mut sorted = Vec::from_iter(folds.iter().filter(|fold| !fold.namespace.is_empty()));
        sorted.sort_by_key(|fold| Reverse(fold.count));
        let places = match sorted[..] {
            [] => None,
            [only] if folds.len() == 1 => Some(format!("in {}", only.namespace)),
            _ => Some(list(
                sorted.iter().map(|Fold { namespace, count, .. }| format!("{count} in {namespace}")),
            )),
        };
        let (kind, bytes) =
            (folds.first()?.kind, folds.iter().map(|it| it.bytes).fold(0, u64::saturating_add));
        let more = if node.children.iter().any(|child| child.kind == kind) { "more " } else { "" };
        let number = count(folds.iter().map(|fold| fold.count).sum(), &format!("{more}{kind}"));
        let details = Vec::from_iter((bytes > 0).then(|| size(bytes)).into_iter().chain(places)).join(", ");
        Some(safe(&with_details(number, &details)))
    })
}

fn with_details(title: String, details: &str) -> String {
    if details.is_empty() { title } else { format!("{title} ({details})") }
}

fn remark(Remark { rule, severity, field, message }: &Remark) -> String {
    let level = if *severity == "deny" { "error" } else { "warning" };
    safe(&format!("{level}[{rule}]: {field}: {message}"))
}

fn unknown(tree: &Tree) -> impl Iterator<Item = String> {
    tree.unknown.iter().map(|kind| format!("{kind} (unknown, since the kind could not be listed)"))
}

fn as_text(trees: &[Tree], report: &Report, out: &mut impl Write) -> io::Result<()> {
    fn branch(node: &Node) -> termtree::Tree<String> {
        let bar = if node.children.is_empty() && node.folded.is_empty() { "  " } else { "│ " };
        let remarks = node.findings.iter().map(|it| format!("\n{bar}{}", remark(it)));
        let text = with_details(title(node), &details(node)) + &String::from_iter(remarks);
        let leaves = node.children.iter().map(branch).chain(folds(node).map(termtree::Tree::new));
        termtree::Tree::new(text).with_multiline(true).with_leaves(leaves)
    }
    for (place, tree) in trees.iter().enumerate() {
        let gap = if place == 0 { "" } else { "\n" };
        tree.folder.iter().try_for_each(|folder| writeln!(out, "{gap}{}:", safe(folder)))?;
        tree.roots.iter().try_for_each(|root| write!(out, "{}", branch(root)))?;
        unknown(tree).try_for_each(|line| writeln!(out, "{line}"))?;
        for remarks in tree.roots.iter().filter_map(|root| root.deletion.as_ref()) {
            let is_denied = remarks.iter().any(|it| it.severity == "deny");
            writeln!(out, "\nIts deletion would be {}.", if is_denied { "denied" } else { "admitted" })?;
            remarks.iter().try_for_each(|it| writeln!(out, "{}", remark(it)))?;
        }
    }
    if report.errors.is_empty() && trees.iter().all(|tree| tree.roots.is_empty()) {
        writeln!(out, "no Ceph storage found")?;
    }
    Ok(())
}

/// Mermaid reads HTML and Markdown in a label, so all but the plainest characters become entities.
fn label(lines: impl IntoIterator<Item = String>) -> String {
    let escape = |c: char| match c.is_ascii_alphanumeric() || " -./,".contains(c) {
        true => c.to_string(),
        false => format!("#{};", u32::from(c)),
    };
    let lines = lines.into_iter().filter(|line| !line.is_empty());
    format!(
        "[\"{}\"]",
        Vec::from_iter(lines.map(|it| String::from_iter(it.chars().map(escape)))).join("<br>")
    )
}

/// Each arrow points at what the other end hangs on.
fn as_mermaid(trees: &[Tree], out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "flowchart LR")?;
    let mut numbers = 0_u64..;
    let mut next_id = || format!("n{}", numbers.next().unwrap_or_default());
    for tree in trees {
        tree.folder
            .iter()
            .try_for_each(|it| writeln!(out, "  subgraph {}{}", next_id(), label([safe(it)])))?;
        let mut ids = HashMap::new();
        let mut stack = Vec::from_iter(tree.roots.iter().rev().map(|root| (root, None::<String>)));
        while let Some((node, parent)) = stack.pop() {
            let id = ids.entry((node.kind, &node.namespace, &node.name)).or_insert_with(&mut next_id).clone();
            if !node.repeated {
                let rules = node.findings.iter().map(|it| format!("{} {}", it.severity, it.rule));
                let of_deletion = node
                    .deletion
                    .iter()
                    .flatten()
                    .map(|it| format!("if deleted, {} {}", it.severity, it.rule));
                let lines = [title(node), details(node)].into_iter().chain(rules).chain(of_deletion);
                writeln!(out, "  {id}{}", label(lines))?;
            }
            match parent {
                Some(parent) if tree.leads_down => writeln!(out, "  {parent} --> {id}")?,
                Some(parent) => writeln!(out, "  {id} --> {parent}")?,
                None => {}
            }
            folds(node).try_for_each(|fold| writeln!(out, "  {}{} --> {id}", next_id(), label([fold])))?;
            stack.extend(node.children.iter().rev().map(|child| (child, Some(id.clone()))));
        }
        unknown(tree).try_for_each(|line| writeln!(out, "  {}{}", next_id(), label([line])))?;
        tree.folder.iter().try_for_each(|_| writeln!(out, "  end"))?;
    }
    Ok(())
}
