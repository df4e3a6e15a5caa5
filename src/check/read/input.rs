//! From paths to text.

use std::{
    collections::HashSet,
    ffi::OsString,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use ignore::{
    DirEntry, WalkBuilder,
    gitignore::{Gitignore, GitignoreBuilder},
};

use super::links::Links;
use crate::{
    paths::{STDIN, absolute, normal},
    report::InputError,
};

const LARGEST_MIB: u64 = 512;
const MANIFESTS: [&str; 3] = ["yaml", "yml", "json"];
/// Read only to say that they name Rook.
const TEMPLATES: [&str; 9] = ["j2", "jinja", "jinja2", "gotmpl", "tmpl", "tftpl", "tf", "jsonnet", "cue"];

pub struct File {
    pub path: PathBuf,
    /// In UTF-8, with no byte order mark, and every line ended by a line feed alone.
    pub text: String,
    /// The user pointed at it, and did not just have it in a folder.
    pub is_named: bool,
    /// How many of its path's components are those of the folder that was named.
    pub root_length: usize,
}

impl File {
    pub fn new(path: PathBuf, bytes: &[u8], root: &Path) -> Self {
        let (is_named, root_length) = (path == root, normal(root).components().count());
        Self { path, text: decode(bytes), is_named, root_length }
    }

    /// Its path below the folder that was named, which its old and its new version share.
    pub fn place(&self) -> PathBuf {
        normal(&self.path).iter().skip(self.root_length).collect()
    }

    pub fn is_yaml(&self) -> bool {
        self.is_named || !has_extension(&self.path, &TEMPLATES)
    }
}

/// Patterns as in `.gitignore`, each set with the absolute path of the folder that it counts from.
#[derive(Clone, Default)]
pub struct Excludes(Vec<Gitignore>);

impl Excludes {
    pub fn add(&mut self, folder: &Path, patterns: &[String]) -> Result<(), ignore::Error> {
        let mut builder = GitignoreBuilder::new(absolute(folder));
        patterns
            .iter()
            .try_for_each(|pattern| builder.add_line(None, pattern.trim_start_matches("./")).map(drop))?;
        self.0.extend(Some(builder.build()?).filter(|set| !set.is_empty()));
        Ok(())
    }

    /// Patterns of the command line count from here, or else from a folder elsewhere that it names.
    pub fn add_for(&mut self, paths: &[PathBuf], patterns: &[String]) -> Result<(), ignore::Error> {
        let here = absolute(Path::new("."));
        let elsewhere = paths.iter().map(|path| absolute(path)).filter(|path| !path.starts_with(&here));
        elsewhere.chain([here.clone()]).try_for_each(|folder| {
            let within = |pattern: &String| match Path::new(pattern).strip_prefix(&folder) {
                Ok(rest) => format!("/{}", rest.display()),
                Err(_) => pattern.clone(),
            };
            self.add(&folder, &Vec::from_iter(patterns.iter().map(within)))
        })
    }

    pub fn cover(&self, path: &Path, is_folder: bool) -> bool {
        self.0.iter().any(|set| {
            let path = absolute(path);
            path.starts_with(set.path()) && set.matched_path_or_any_parents(path, is_folder).is_ignore()
        })
    }
}

#[derive(Default)]
pub struct Input {
    pub files: Vec<File>,
    pub errors: Vec<InputError>,
    pub notes: Vec<InputError>,
    pub links: Links,
    /// A file that is named twice is read once.
    seen: HashSet<OsString>,
}

impl Input {
    pub fn read(paths: &[PathBuf], excludes: &Excludes) -> Self {
        let (mut input, mut links) = (Self::default(), Vec::new());
        for root in paths {
            if root == Path::new(STDIN) || !root.is_dir() {
                input.read_file(root, real(root), root);
                continue;
            }
            let before = input.files.len();
            links.extend(input.read_folder(root, root, excludes, true));
            // A folder of rendered output often ignores all that is in it.
            if input.files.len() == before && ignores_own_manifests(root) {
                links.extend(input.read_folder(root, root, excludes, false));
            }
        }
        let mut followed = HashSet::new();
        while let Some(link) = links.pop() {
            let Some((root, target)) = input.target_of(&link, paths) else { continue };
            input.links.add(&link, &target);
            // The target may be hidden, or have no extension.
            if excludes.cover(&target, target.is_dir()) || !followed.insert(target.clone()) {
                continue;
            }
            let is_walked = target.ancestors().take_while(|it| *it != root).all(|it| !is_hidden(it));
            if target.is_dir() && !is_walked {
                links.extend(input.read_folder(&target, root, excludes, true));
            } else if target.is_file() && is_wanted(&link) {
                input.read_file(&target, real(&target), root);
            }
        }
        input
    }

    /// Returns the links in it, which are not followed.
    fn read_folder(
        &mut self,
        folder: &Path,
        root: &Path,
        excludes: &Excludes,
        obeys_git: bool,
    ) -> Vec<PathBuf> {
        let (excluded, mut links) = (excludes.clone(), Vec::new());
        let is_taken = move |entry: &DirEntry| {
            let is_folder = entry.file_type().is_some_and(|sort| sort.is_dir());
            !is_hidden(entry.path()) && !excluded.cover(entry.path(), is_folder)
        };
        // The walk follows no link, so only its start needs resolving.
        let (mut walk, real_folder) = (WalkBuilder::new(folder), real(folder));
        walk.standard_filters(false).git_ignore(obeys_git).git_exclude(obeys_git).require_git(false);
        for entry in walk.sort_by_file_name(Ord::cmp).filter_entry(is_taken).build() {
            match entry {
                Ok(entry) if entry.depth() > 0 && entry.path_is_symlink() => links.push(entry.into_path()),
                // A pipe or a device is left alone.
                Ok(entry)
                    if entry.file_type().is_some_and(|sort| sort.is_file()) && is_wanted(entry.path()) =>
                {
                    let below = entry.path().strip_prefix(folder).unwrap_or(entry.path());
                    self.read_file(entry.path(), real_folder.join(below), root);
                }
                Ok(_) => {}
                Err(error) => self.tell(&error),
            }
        }
        links
    }

    /// The named path that the link leads into, and its target as a path below that.
    fn target_of<'p>(&mut self, link: &Path, paths: &'p [PathBuf]) -> Option<(&'p Path, PathBuf)> {
        let target = link.canonicalize().ok();
        let below = |root: &'p PathBuf| {
            let rest = target.as_ref()?.strip_prefix(real(root)).ok()?;
            // git's own files may hold a token.
            let path = if rest.as_os_str().is_empty() { root.clone() } else { root.join(rest) };
            (!rest.iter().any(|name| name == ".git")).then_some((&**root, path))
        };
        let found = paths.iter().find_map(below);
        // The same words for both, which so tell nothing of what else is on the machine.
        if found.is_none() && (is_wanted(link) || link.extension().is_none()) {
            let message =
                "is a link to nothing among the named paths, so it is not followed; name its target too";
            self.notes.push(InputError::about(link, None, message.to_owned()));
        }
        found
    }

    /// A faulty `.gitignore` hides no file, and needs no word.
    fn tell(&mut self, error: &ignore::Error) {
        match error {
            ignore::Error::WithDepth { err, .. } => self.tell(err),
            ignore::Error::WithPath { path, err } => {
                let cause = err.io_error().map(|cause| format!("cannot be read: {}", cause.kind()));
                self.errors.extend(cause.map(|cause| InputError::about(path, None, cause)));
            }
            _ => {}
        }
    }

    fn read_file(&mut self, path: &Path, real: PathBuf, root: &Path) {
        if !self.seen.insert(real.into_os_string()) {
            // Named after its folder, it is held to the same as if it had been named alone.
            if path == root
                && let Some(file) = self.files.iter_mut().find(|file| normal(&file.path) == normal(path))
            {
                file.is_named = true;
            }
            return;
        }
        let bytes = if path == Path::new(STDIN) {
            bytes_of(io::stdin())
        } else {
            fs::File::open(path).and_then(bytes_of)
        };
        match bytes {
            Ok(bytes) => self.files.push(File::new(path.to_owned(), &bytes, root)),
            Err(error) => self.errors.push(InputError::about(path, None, format!("cannot be read: {error}"))),
        }
    }
}

fn bytes_of(file: impl Read) -> io::Result<Vec<u8>> {
    let (mut bytes, mut file) = (Vec::with_capacity(4096), file.take((LARGEST_MIB << 20) + 1));
    file.read_to_end(&mut bytes)?;
    if file.limit() == 0 {
        return Err(io::Error::other(format!("it is larger than {LARGEST_MIB} MiB; split it")));
    }
    Ok(bytes)
}

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

fn is_hidden(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."))
}

fn ignores_own_manifests(folder: &Path) -> bool {
    let (ignore, _) = Gitignore::new(folder.join(".gitignore"));
    MANIFESTS
        .iter()
        .any(|extension| ignore.matched(folder.join("any").with_extension(extension), false).is_ignore())
}

pub fn is_wanted(path: &Path) -> bool {
    has_extension(path, &MANIFESTS) || has_extension(path, &TEMPLATES) || path.ends_with("Kustomization")
}

fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|found| extensions.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

/// As kubectl does: UTF-16 by its byte order mark, else UTF-8, and what is neither is replaced.
fn decode(bytes: &[u8]) -> String {
    let (text, ..) = encoding_rs::UTF_8.decode(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into_owned() }
}
