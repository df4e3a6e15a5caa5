//! The source's imports point one way.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

/// Each may use only those before it.
const LAYERS: &str = "text parallel paths settings syntax object policy metrics cluster crd reconcile admission ceph kinds report audit server check tree cli";

type Module = Vec<String>;

#[test]
fn a_layer_uses_only_those_below_it() {
    let rank = |module: &Module| LAYERS.split(' ').position(|layer| layer == module[0]);
    for (user, used) in imports() {
        let (upper, lower) = (rank(&user).expect("a place in LAYERS"), rank(&used));
        assert!(lower <= Some(upper), "{} uses {}", user.join("::"), used.join("::"));
    }
}

#[test]
fn no_modules_of_one_folder_use_each_other() {
    let mut uses: BTreeMap<&[String], BTreeSet<&[String]>> = BTreeMap::new();
    let imports = imports();
    for (user, used) in &imports {
        if let Some(fork) = user.iter().zip(used).position(|(one, other)| one != other) {
            uses.entry(&user[..=fork]).or_default().insert(&used[..=fork]);
        }
    }
    assert!(uses.len() > 50, "the imports were not found");
    // What remains once every module that uses nothing is taken away, again and again, is a cycle.
    loop {
        let users: BTreeSet<_> = uses.keys().copied().collect();
        uses.values_mut().for_each(|used| used.retain(|module| users.contains(module)));
        uses.retain(|_, used| !used.is_empty());
        if uses.len() == users.len() {
            break;
        }
    }
    assert!(uses.is_empty(), "{uses:?}");
}

/// Each module with each path that it names, tests aside.
fn imports() -> Vec<(Module, Module)> {
    fn visit(folder: &Path, parent: &Module, found: &mut Vec<(Module, Module)>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            let module: Module =
                parent.iter().cloned().chain((name != "mod").then(|| name.to_owned())).collect();
            if ["lib", "main", "fuzz", "testing", "tests", "simulation"].contains(&name) {
                continue;
            } else if path.is_dir() {
                visit(&path, &module, found);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                let source = fs::read_to_string(&path).unwrap();
                let code = source.split("#[cfg(test)]\nmod tests {").next().unwrap();
                let code: String = code.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
                for (start, _) in code.match_indices("crate::").chain(code.match_indices("super::")) {
                    let mut paths = Vec::new();
                    read_tree(&mut &code[start..], module.clone(), &mut paths);
                    found.extend(paths.into_iter().map(|used| (module.clone(), used)));
                }
            }
        }
    }
    let mut found = Vec::new();
    visit(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src")), &Vec::new(), &mut found);
    found
}

/// Reads one path, or a group such as `a::{b, c::d}`, off the front of `code`.
fn read_tree(code: &mut &str, mut path: Module, paths: &mut Vec<Module>) {
    *code = code.trim_start();
    if code.starts_with('{') {
        while let Some(rest) = code.trim_start().strip_prefix(['{', ',']) {
            *code = rest;
            read_tree(code, path.clone(), paths);
        }
        *code = code.trim_start().strip_prefix('}').unwrap_or(code);
        return;
    }
    let (name, rest) =
        code.split_at(code.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(code.len()));
    match name {
        "crate" => path.clear(),
        "super" => drop(path.pop()),
        "" | "self" => {}
        _ => path.push(name.to_owned()),
    }
    *code = rest.strip_prefix("::").unwrap_or(rest);
    if rest.starts_with("::") {
        read_tree(code, path, paths);
    } else if !name.is_empty() {
        paths.push(path);
    }
}
