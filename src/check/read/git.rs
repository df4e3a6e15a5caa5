//! The files as they were at a git ref.

use std::{
    collections::{HashMap, HashSet},
    io::{BufRead, Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use anyhow::{Context, ensure};

use super::input::{Excludes, File, Input, is_wanted};
use crate::paths::{STDIN, absolute, normal};

/// By a file's old path, its new one.
pub type Renames = HashMap<PathBuf, PathBuf>;

/// What `paths` held where `HEAD` forked from `reference`. A file that is still there but left out of `now` is left out here too.
pub fn read(
    reference: &str,
    paths: &[PathBuf],
    excludes: &Excludes,
    now: &Input,
) -> anyhow::Result<(Input, Renames)> {
    let (mut input, mut renames) = (Input::default(), Renames::new());
    let mut seen = HashSet::new();
    let present: HashSet<_> = now.files.iter().map(|file| normal(&file.path)).collect();
    for root in paths {
        ensure!(root != Path::new(STDIN), "--since needs files in a repository, not standard input");
        let folder = if root.is_dir() { root } else { root.parent().unwrap_or(root) };
        let git = |arguments: &[&str], input: String| git(folder, arguments, input);
        git(&["rev-parse", "--git-dir"], String::new())?;
        let tree = match git(
            &["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{reference}^{{tree}}")],
            String::new(),
        ) {
            // Before the first commit, everything is new.
            Err(_) if reference == "HEAD" => continue,
            found => found.ok().with_context(|| {
                format!(
                    "git knows no ref {}; a shallow clone may have to fetch it",
                    crate::text::quote(reference)
                )
            })?,
        };
        // What the ref has gained since this branch left it is not removed by the branch.
        let fork = git(&["merge-base", "--end-of-options", reference, "HEAD"], String::new());
        let tree = String::from_utf8_lossy(&fork.unwrap_or(tree)).trim().to_owned();
        let changes = git(
            &["diff", "--relative", "--find-renames", "--diff-filter=R", "--name-status", "-z", &tree, "--"],
            String::new(),
        )?;
        let changes = String::from_utf8_lossy(&changes);
        for [_, from, to] in Vec::from_iter(changes.split('\0')).as_chunks().0 {
            renames.insert(normal(&folder.join(from)), normal(&folder.join(to)));
        }

        let listed = git(&["ls-tree", "-r", "-z", &tree], String::new())?;
        let listed = String::from_utf8_lossy(&listed);
        let entries = |mode: &'static str| {
            let heads = listed.split('\0').filter_map(|entry| entry.split_once('\t'));
            let of_mode = heads.filter(move |(head, _)| head.starts_with(mode));
            of_mode.filter_map(|(head, name)| Some((head.rsplit(' ').next()?, name)))
        };
        for (link, target) in contents(folder, entries("120").collect())? {
            let target = link.with_file_name(&*String::from_utf8_lossy(&target));
            input.links.add(&link, &target);
        }
        let linked = HashSet::<PathBuf>::from_iter(input.links.targets().map(|it| input.links.resolve(it)));
        // What a sparse checkout leaves out has not been removed.
        let index = git(&["ls-files", "-t", "-z"], String::new())?;
        let index = String::from_utf8_lossy(&index);
        let left_out = HashSet::<&str>::from_iter(index.split('\0').filter_map(|it| it.strip_prefix("S ")));

        let is_taken = |(_, name): &(&str, &str)| {
            let path = normal(&folder.join(name));
            let is_hidden = name.split('/').any(|part| part.starts_with('.'));
            let is_read = (is_wanted(&path)
                && (!is_hidden || path.ancestors().any(|it| linked.contains(it))))
                || linked.contains(&path);
            let is_gone = || !path.exists() && !left_out.contains(name);
            let is_taken = match folder == root {
                true => {
                    is_read
                        && !excludes.cover(&path, false)
                        && (present.contains(&path) || path.is_symlink() || is_gone())
                }
                false => renames.get(&path).unwrap_or(&path) == &normal(root),
            };
            is_taken && seen.insert(absolute(&path))
        };
        let files = contents(folder, entries("100").filter(is_taken).collect())?;
        input.files.extend(files.into_iter().map(|(path, bytes)| File::new(path, &bytes, root)));
    }
    Ok((input, renames))
}

/// Takes the id and the name of each blob.
fn contents(folder: &Path, blobs: Vec<(&str, &str)>) -> anyhow::Result<Vec<(PathBuf, Vec<u8>)>> {
    let all = git(folder, &["cat-file", "--batch"], blobs.iter().map(|(id, _)| format!("{id}\n")).collect())?;
    let mut all = all.as_slice();
    let read = |(_, name): (&str, &str)| {
        let (path, mut header, mut bytes) = (folder.join(name), String::new(), Vec::new());
        all.read_line(&mut header)?;
        let size = header.trim().rsplit(' ').next().and_then(|size| size.parse::<u64>().ok());
        let size = size.with_context(|| format!("git lacks {path:?} at that ref"))?;
        all.by_ref().take(size + 1).read_to_end(&mut bytes)?;
        bytes.pop();
        Ok((path, bytes))
    };
    blobs.into_iter().map(read).collect()
}

fn git(folder: &Path, arguments: &[&str], input: String) -> anyhow::Result<Vec<u8>> {
    let mut command = Command::new("git");
    command
        .arg("-C")
        .arg(folder)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().context("--since needs git")?;
    let stdin = child.stdin.take();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output()
    })?;
    ensure!(
        output.status.success(),
        "git: {}",
        crate::text::one_line(String::from_utf8_lossy(&output.stderr).trim().to_owned())
    );
    Ok(output.stdout)
}
