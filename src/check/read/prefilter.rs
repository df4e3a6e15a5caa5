//! Which documents can concern us at all, told without parsing them, and what to say of one that cannot be read.

use std::{path::Path, sync::LazyLock};

use regex::Regex;

use super::{input::File, yaml::Document};
use crate::object::Resource;

fn matches(pattern: &LazyLock<Option<Regex>>, text: &str) -> bool {
    pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
}

/// Whether it holds a word that every object of the families' own kinds has.
pub fn has_keyword(text: &str) -> bool {
    static KEYWORDS: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"[cC]eph|rook|kurator|kubeblocks|misf\.|objectbucket|objectstorage|ManagedFusion|StorageProvider").ok()
    });
    matches(&KEYWORDS, text)
}

/// Whether it defines objects of Rook's, or installs a chart that we know.
pub fn names_rook(text: &str) -> bool {
    static NAMES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r#"ceph\.rook\.io/v1|cephClusterSpec|cephBlockPools|cephFileSystems|cephObjectStores|(?m)chart\w*"?\s*[:=]\s*"?\S*(rook-ceph\b|ceph-csi-(drivers|rbd|cephfs))"#).ok()
    });
    matches(&NAMES, text)
}

/// In any form, whether or not we can read it.
pub fn may_install_drivers(text: &str) -> bool {
    static NAMES: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"csi\.ceph\.io/v1|ceph-csi-(drivers|rbd|cephfs)([^ ]| +#|$)").ok());
    // Both projects' repositories hold Drivers, which Flux, Argo CD or kustomize may fetch from there.
    static SOURCES: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let rooks = r"[/:]rook/rook(\.git|\S*/deploy/examples/?)?((csi-)?operator\S*|\?\S*|\W?)$";
        Regex::new(&format!(r"(?m)^[^#\n]*(://|git@|github\.com)\S*(/ceph-csi.*|{rooks})")).ok()
    });
    // A HelmRepository installs nothing by itself.
    let is_chart_index = |line: &str| line.trim_start().starts_with("url:") && line.contains(".github.io/");
    let fetches = |sources: &Regex| sources.find_iter(text).any(|line| !is_chart_index(line.as_str()));
    matches(&NAMES, text) || SOURCES.as_ref().is_none_or(fetches)
}

pub fn is_template(text: &str) -> bool {
    static MARKS: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r"\{\{|\{%|<%|#%|\$\{|%\{|\$[A-Z_]{2}").ok());
    matches(&MARKS, text)
}

/// A bucket claim may take any ConfigMap's name, and a driver's pod may mount any.
pub fn needs_config_maps(text: &str) -> bool {
    static NAMES: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new("ObjectBucketClaim|cephcsi|ceph-csi").ok());
    matches(&NAMES, text)
}

pub fn may_concern(file: &File, document: Document<'_>, resources: &[&Resource], config_maps: bool) -> bool {
    let text = document.text;
    match document.kind() {
        _ if file.is_named => true,
        "CustomResourceDefinition" => false,
        "" => {
            has_keyword(text)
                || text.contains("kind\":")
                || (text.contains("kind:") && text.contains("apiVersion:"))
        }
        "HelmRelease" => has_keyword(text),
        "ConfigMap" if !config_maps => has_keyword(text),
        // The large ones are dashboards and the like.
        "ConfigMap" | "Secret" => text.len() < 4096 || has_keyword(text),
        "ServiceAccount" => text.contains("csi") || text.contains("plugin"),
        "DaemonSet" if text.contains("hostPort") || text.contains("hostNetwork") => true,
        "Deployment" | "StatefulSet" | "DaemonSet" | "CronJob" | "Job" | "Pod" => {
            mounts_claim(text) || has_keyword(text)
        }
        kind => {
            kind.ends_with("List")
                || resources.iter().any(|resource| resource.kind == kind)
                || has_keyword(text)
        }
    }
}

fn mounts_claim(text: &str) -> bool {
    text.contains("claimName") || text.contains("volumeClaimTemplate")
}

/// Whether a document that cannot be parsed was meant to be a driver's Secret, or a workload with a claim.
pub fn is_part_of_chain(Document { text, .. }: Document<'_>) -> bool {
    text.contains("apiVersion")
        && (mounts_claim(text) || text.contains("userKey") || text.contains("adminKey"))
}

/// Whether a document that cannot be parsed was meant to be of one of the families' own kinds.
pub fn is_ours(document: Document<'_>, resources: &[&Resource]) -> bool {
    let (text, kind) = (document.text, document.kind());
    let is_own = |resource: &&Resource| {
        (kind.is_empty() || resource.kind == kind)
            && resource.custom
            && has_keyword(resource.group)
            && text.contains(&resource.api_version())
    };
    resources.iter().any(is_own) || (kind == "StorageClass" && has_keyword(text)) || names_rook(text)
}

pub fn is_in_chart(path: &Path) -> bool {
    path.parent().is_some_and(|folder| folder.iter().any(|name| name == "templates"))
}

/// Argo CD's `$values` is none, and `envsubst` would erase it.
fn has_shell_variable(text: &str) -> bool {
    text.split('$').skip(1).any(|rest| rest.starts_with(|c: char| c == '{' || c.is_ascii_uppercase()))
}

/// For a file that names Rook, in a form that takes another program.
pub fn how_to_render(file: &File) -> String {
    let name = file.path.file_name().unwrap_or_default().to_string_lossy();
    let (what, command) = match name.rsplit('.').next().unwrap_or_default() {
        "tf" | "tftpl" => ("is Terraform", "write the manifests or values to files and check those"),
        "jsonnet" => ("is Jsonnet", "try `jsonnet FILE | stowgate check -`"),
        "cue" => ("is CUE", "try `cue export --out yaml | stowgate check -`"),
        "gotmpl" => ("is helmfile's", "try `helmfile template | stowgate check -`"),
        _ if name.starts_with("helmfile") => ("is helmfile's", "try `helmfile template | stowgate check -`"),
        "j2" | "jinja" | "jinja2" => {
            ("is Jinja", "render it with Ansible's `template` module and check the result")
        }
        _ if is_in_chart(&file.path) && file.text.contains("{{") => {
            ("is a chart's template", "try `helm template CHART | stowgate check -`")
        }
        _ if has_shell_variable(&file.text) && !file.text.contains("{{") => {
            ("holds shell variables", "try `envsubst < FILE | stowgate check -`")
        }
        _ => (
            "is a template, or another tool's input",
            "render it with that tool and pipe the result to `stowgate check -`",
        ),
    };
    format!("names Rook but {what}, so it is not checked in full; {command}")
}
