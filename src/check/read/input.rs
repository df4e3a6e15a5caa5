//! From paths to text.

use std::{
    collections::HashSet,
    fs,
    io::{self, Read},
    path::{Path, PathBuf},
};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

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
    pub fn new(path: PathBuf, bytes: Vec<u8>, root: &Path) -> Self {
        let (is_named, root_length) = (path == root, normal(root).components().count());
        Self { path, text: decode(bytes), is_named, root_length }
    }

    pub fn is_yaml(&self) -> bool {
        self.is_named || !has_extension(&self.path, &TEMPLATES)
    }
}

/// Patterns as in `.gitignore`, each set with the absolute path of the folder that it counts from.
#[derive(Default)]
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
    /// A file that is named twice is read once, and a cycle of links ends.
    seen: HashSet<PathBuf>,
}

struct Walk<'a> {
    root: &'a Path,
    excludes: &'a Excludes,
    /// Those of the folders on the way, or `None` where they do not count.
    ignores: Option<Vec<Gitignore>>,
}

impl Input {
    pub fn read(paths: &[PathBuf], excludes: &Excludes) -> Self {
        let mut input = Self::default();
        for root in paths {
            let real = root.canonicalize().unwrap_or_else(|_| root.clone());
            let (is_folder, mut seen) = (root != Path::new(STDIN) && root.is_dir(), input.seen.clone());
            let before = input.files.len();
            input.visit(
                root,
                real.clone(),
                is_folder,
                &mut Walk { root, excludes, ignores: Some(Vec::new()) },
            );
            // A folder of rendered output often ignores all that is in it.
            if is_folder && input.files.len() == before && ignores_own_manifests(root) {
                std::mem::swap(&mut input.seen, &mut seen);
                input.visit(root, real, true, &mut Walk { root, excludes, ignores: None });
            }
        }
        input
    }

    fn visit(&mut self, path: &Path, real: PathBuf, is_folder: bool, walk: &mut Walk<'_>) {
        let read = if path == Path::new(STDIN) {
            self.read_file(path, io::stdin(), 0, walk)
        } else if !self.seen.insert(real.clone()) {
            // Named after its folder, it is held to the same as if it had been named alone.
            let earlier = self
                .files
                .iter_mut()
                .filter(|_| path == walk.root)
                .find(|file| normal(&file.path) == normal(path));
            earlier.into_iter().for_each(|file| file.is_named = true);
            Ok(())
        } else if is_folder {
            self.read_folder(path, &real, walk)
        } else {
            fs::File::open(path).and_then(|file| self.read_file(path, file, 4096, walk))
        };
        if let Err(error) = read {
            self.errors.push(InputError::about(path, None, format!("cannot be read: {error}")));
        }
    }

    fn read_folder(&mut self, folder: &Path, real: &Path, walk: &mut Walk<'_>) -> io::Result<()> {
        let entries =
            fs::read_dir(folder)?.map(|entry| entry.and_then(|it| Ok((it.file_name(), it.file_type()?))));
        let mut entries = entries.collect::<io::Result<Vec<_>>>()?;
        entries.sort_by(|left, right| left.0.cmp(&right.0));
        let depth = walk.ignores.as_ref().map_or(0, Vec::len);
        if let Some(ignores) = walk.ignores.as_mut() {
            let own = [(".git", ".git/info/exclude"), (".gitignore", ".gitignore")].into_iter();
            for (_, file) in own.filter(|(entry, _)| entries.iter().any(|(name, _)| name == entry)) {
                let mut builder = GitignoreBuilder::new(folder);
                builder.add(folder.join(file));
                ignores.extend(builder.build());
            }
        }
        for (name, sort) in entries.iter().filter(|(name, _)| !name.as_encoded_bytes().starts_with(b".")) {
            let (path, mut real) = (folder.join(name), real.join(name));
            let (mut is_folder, mut is_file) = (sort.is_dir(), sort.is_file());
            if sort.is_symlink() {
                // A pipe or a device is left alone.
                (is_folder, is_file) = (path.is_dir(), path.is_file());
                if !path.exists() && is_wanted(&path) && !walk.excludes.cover(&path, false) {
                    self.notes.push(InputError::about(&path, None, "is a link to nothing".to_owned()));
                }
                real = path.canonicalize().unwrap_or(real);
            }
            let ignores = walk.ignores.iter().flatten().rev();
            let is_ignored = || {
                ignores
                    .map(|it| it.matched(&path, is_folder))
                    .find(|it| !it.is_none())
                    .is_some_and(|it| it.is_ignore())
            };
            if (is_folder || (is_file && is_wanted(&path)))
                && !is_ignored()
                && !walk.excludes.cover(&path, is_folder)
            {
                self.visit(&path, real, is_folder, walk);
            }
        }
        walk.ignores.iter_mut().for_each(|ignores| ignores.truncate(depth));
        Ok(())
    }

    fn read_file(
        &mut self,
        path: &Path,
        file: impl Read,
        capacity: usize,
        walk: &Walk<'_>,
    ) -> io::Result<()> {
        let (mut bytes, mut file) = (Vec::with_capacity(capacity), file.take((LARGEST_MIB << 20) + 1));
        file.read_to_end(&mut bytes)?;
        if file.limit() == 0 {
            return Err(io::Error::other(format!("it is larger than {LARGEST_MIB} MiB; split it")));
        }
        bytes.shrink_to_fit();
        self.files.push(File::new(path.to_owned(), bytes, walk.root));
        Ok(())
    }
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
fn decode(bytes: Vec<u8>) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.as_chunks().0.iter().copied().map(unit).collect::<Vec<_>>())
    };
    let text = match bytes.as_slice() {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => String::from_utf8(bytes)
            .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned()),
    };
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text }
}
