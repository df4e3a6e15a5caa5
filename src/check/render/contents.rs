//! The objects that files hold as they are written.

use std::{
    collections::HashSet,
    path::{Path, PathBuf},
};

use super::{
    manifest::Manifest,
    origin::{Certainty, Origin, Source},
};
use crate::{
    check::read::{
        input::File,
        prefilter,
        yaml::{self, Content, Node},
    },
    object::{Resource, Segment, raw},
    parallel,
    policy::general::KIND_UNKNOWN,
    report::InputError,
};

/// In the order written.
#[derive(Default)]
pub struct Contents<'a> {
    pub manifests: Vec<Manifest<'a>>,
    /// Under the resource that each was probably meant to be.
    pub misnamed: Vec<Manifest<'a>>,
    /// How many documents are of no concern to Stowgate.
    pub others: usize,
    pub errors: Vec<InputError>,
    pub notes: Vec<InputError>,
    /// The files that name Rook in a form that cannot be read.
    pub unread: Vec<&'a File>,
    /// The places of the files that deploy others, and that nothing deploys but themselves.
    pub roots: HashSet<PathBuf>,
    /// The entries of kustomizations, and the HelmReleases, that lead to nothing we can read.
    pub unseen: Vec<(&'a File, String)>,
    /// Whether ConfigMaps without a word of Ceph are read too.
    pub has_config_maps: bool,
}

impl<'a> Contents<'a> {
    /// Reads `resources`. Only of the `judged` ones is a near miss reported.
    pub fn of(files: &'a [File], resources: &[&'static Resource], judged: &[&'static Resource]) -> Self {
        let type_of = |resource: &&'static Resource| Type {
            resource,
            api_version: resource.api_version(),
            is_judged: judged.contains(resource),
        };
        let (types, mut all, mut sources) =
            (Vec::from_iter(resources.iter().map(type_of)), Self::default(), Vec::new());
        all.has_config_maps = files.iter().any(|file| prefilter::needs_config_maps(&file.text));
        for file in files {
            if !file.is_yaml() {
                all.unread.extend(prefilter::names_rook(&file.text).then_some(file));
                continue;
            }
            for document in yaml::documents(&file.text) {
                match prefilter::may_concern(file, document, resources, all.has_config_maps) {
                    true => sources.push(Source::whole(file, document)),
                    false => {
                        all.others += usize::from(
                            !document.text.lines().all(|line| line.is_empty() || line.starts_with('#')),
                        )
                    }
                }
            }
        }
        for part in parallel::map(sources, |source| Self::of_document(source, &types, resources)) {
            all.manifests.extend(part.manifests);
            all.misnamed.extend(part.misnamed);
            all.others += part.others;
            all.errors.extend(part.errors);
            all.notes.extend(part.notes);
            all.unread.extend(part.unread);
        }
        all
    }

    fn of_document(source: Source<'a>, types: &[Type], resources: &[&Resource]) -> Self {
        let (mut contents, Source { file, document, .. }) = (Self::default(), &source);
        let is_ours = || prefilter::is_ours(*document, resources);
        let is_of_chart = !file.is_named && prefilter::is_in_chart(&file.path) && file.text.contains("{{");
        let root = match document.parse() {
            Ok(None) => return contents,
            Ok(Some(root)) if matches!(root.content, Content::Null) => return contents,
            Ok(Some(root)) if !is_of_chart => root,
            Err(error)
                if file.is_named || (is_ours() && !is_of_chart && !prefilter::is_template(document.text)) =>
            {
                contents.errors.push(InputError::about(&file.path, Some(error.at.line), error.cause));
                return contents;
            }
            Err(error)
                if prefilter::is_part_of_chain(*document) && !prefilter::is_template(document.text) =>
            {
                let message = format!("is not checked, since it {}", error.cause);
                contents.notes.push(InputError::about(&file.path, Some(error.at.line), message));
                return Self { others: 1, ..contents };
            }
            _ => {
                // Any chart may have a class of COSI's, for any driver.
                let is_missed =
                    is_ours() && (document.text.contains("ceph") || !document.text.contains("objectstorage"));
                return Self { others: 1, unread: Vec::from_iter(is_missed.then_some(*file)), ..contents };
            }
        };
        let (api_version, kind) = type_of(&root);
        if kind.is_empty() && prefilter::names_rook(document.text) {
            contents.unread.push(file);
        }
        let Some(items) = items(&root) else {
            contents.add(&root, (api_version, kind), source, types);
            return contents;
        };
        for (index, item) in items.iter().enumerate() {
            // The API server leaves the type out of a typed list's items.
            let written = match type_of(item) {
                ("", "") => (api_version, kind.strip_suffix("List").unwrap_or(kind)),
                own => own,
            };
            let within = vec![Segment::Name("items".into()), Segment::Index(index)];
            contents.add(item, written, Source { within, ..source.clone() }, types);
        }
        contents
    }

    fn add(&mut self, node: &Node<'_>, written: (&str, &str), source: Source<'a>, types: &[Type]) {
        let (file, mut origin) = (source.file, Origin::of(source));
        if node.field("$patch").is_some() {
            self.others += 1;
            return;
        } else if is_called_patch(&file.path) {
            origin.certainty = Certainty::Partial;
        }
        let is_ours = |node| types.iter().any(|known| known.is_judged && known.is(type_of(node)));
        let added = if let Some(known) = types.iter().find(|known| known.is(written)) {
            match Manifest::new(known.resource, raw::of(node), Some(node), origin) {
                // Most ConfigMaps, Secrets and claims are none of our business, however they are written.
                Err(_) if !known.resource.custom => {
                    self.others += 1;
                    return;
                }
                made => made.map(|manifest| self.manifests.push(manifest)),
            }
        } else if let Some((known, field, meant)) =
            types.iter().filter(|known| known.is_judged).find_map(|known| known.nearly(written))
        {
            Manifest::new(known.resource, raw::of(node), Some(node), origin).map(|mut manifest| {
                let message = format!(
                    "is not one that Stowgate knows, so the object is not checked; did you mean {meant}?"
                );
                manifest.faults.add(&KIND_UNKNOWN, field, message);
                self.misnamed.push(manifest);
            })
        } else if items(node).unwrap_or(node.entries()).iter().any(is_ours) {
            Err("holds objects in a bare or nested list, which kubectl refuses; use one `kind: List`"
                .to_owned())
        } else {
            self.others += 1;
            return;
        };
        if let Err(cause) = added {
            self.errors.push(InputError::about(&file.path, Some(node.span.start.line), cause));
        }
    }
}

/// For a patch whose kustomization is not among the files.
fn is_called_patch(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.split(['-', '_', '.']).any(|word| word == "patch" || word == "patches")
        || path.parent().is_some_and(|folder| folder.ends_with("patches"))
}

fn type_of<'n>(node: &'n Node<'_>) -> (&'n str, &'n str) {
    (node.text("apiVersion").unwrap_or_default(), node.text("kind").unwrap_or_default())
}

/// To kubectl, anything with a list of `items` is a list.
fn items<'n, 't>(node: &'n Node<'t>) -> Option<&'n [Node<'t>]> {
    if let Content::List(items) = &node.field("items")?.value.content { Some(items) } else { None }
}

struct Type {
    resource: &'static Resource,
    api_version: String,
    is_judged: bool,
}

impl Type {
    fn is(&self, (api_version, kind): (&str, &str)) -> bool {
        self.resource.kind == kind && self.api_version == api_version
    }

    /// The field that is off, and what it would be for this type. Other projects have kinds of the
    /// same names, and Rook's kinds resemble each other, so only a slip of the hand counts.
    fn nearly(&self, (api_version, kind): (&str, &str)) -> Option<(&Self, &'static str, &str)> {
        let is_slip = |written: &str, meant: &str| {
            written.len().abs_diff(meant.len()) <= 1
                && strsim::osa_distance(&written.to_lowercase(), &meant.to_lowercase()) <= 1
        };
        let group = api_version.split('/').next().unwrap_or_default();
        if !self.resource.custom {
            None
        } else if kind == self.resource.kind && (group.is_empty() || is_slip(group, self.resource.group)) {
            Some((self, "apiVersion", &self.api_version))
        } else {
            let is_meant = api_version == self.api_version && is_slip(kind, self.resource.kind);
            is_meant.then_some((self, "kind", self.resource.kind))
        }
    }
}
