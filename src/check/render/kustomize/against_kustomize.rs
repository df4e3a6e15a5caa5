//! Compares the model with `kubectl kustomize`, on trees from a fixed seed and on real repositories.

use std::{collections::BTreeMap, env, fs, path::Path, process::Command};

use proptest::{
    prelude::RngExt,
    test_runner::{RngAlgorithm, TestRng},
};
use serde_json::{Value, json};

use super::{Builder, is_kustomization};
use crate::{
    check::{
        read::input::{Excludes, Input},
        render::{
            budget::Budget,
            origin::Certainty,
            tree::{Object, Tree, first_in, folder_of},
            unknown,
        },
    },
    kinds::FAMILIES,
    object::{FieldPath, Segment},
};

/// `None` where kustomize refuses the folder.
fn real(folder: &Path) -> Option<Vec<Value>> {
    let mut kubectl = Command::new("kubectl");
    kubectl.env("KUBECONFIG", "/dev/null").args(["kustomize", "--load-restrictor=LoadRestrictionsNone"]);
    let output = kubectl.arg(folder).output().expect("kubectl on PATH");
    let text = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    serde_saphyr::from_multiple(&text).ok()
}

fn with_builder<T>(root: &Path, work: impl FnOnce(&mut Builder<'_, '_>) -> T) -> T {
    let input = Input::read(&[root.into()], &Excludes::default());
    let policies = FAMILIES.iter().flat_map(|family| family.policies);
    let resources = Vec::from_iter(policies.map(|it| it.resource()).chain([&crate::ceph::DEPLOYMENT]));
    work(&mut Builder::new(&Tree::of(&input), &resources, Budget::for_files(&input.files)))
}

/// Those of which the model holds every object.
fn is_compared(object: &Value) -> bool {
    let kind = object["kind"].as_str().unwrap_or_default();
    kind.starts_with("Ceph")
        || ["StorageClass", "PersistentVolumeClaim", "PersistentVolume"].contains(&kind)
        || (["HelmRelease", "Deployment"].contains(&kind)
            && object["metadata"]["name"].to_string().contains("rook-ceph"))
}

fn differences(
    field: &mut FieldPath,
    model: &Value,
    real: &Value,
    unknown: &[FieldPath],
    found: &mut Vec<String>,
) {
    let names = field.leading_names();
    // Nothing reads a workload's selectors. A generated name ends in a hash.
    let is_unread =
        matches!(*names, ["spec", "selector" | "replicas", ..] | ["spec", "template", "metadata", ..]);
    let is_hashed = model.as_str().zip(real.as_str()).is_some_and(|(own, real)| {
        real.rsplit_once('-').is_some_and(|(name, hash)| name.ends_with(own) && hash.len() == 10)
    });
    if is_unread || is_hashed || unknown.contains(field) || model == unknown::STAND_IN {
        return;
    }
    let mut below = |segment, model: &Value, real: &Value| {
        field.0.push(segment);
        differences(field, model, real, unknown, found);
        field.0.pop();
    };
    match (model, real) {
        (Value::Object(_) | Value::Null, Value::Object(_)) | (Value::Object(_), Value::Null) => {
            let keys = [model, real].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
            for key in std::collections::BTreeSet::from_iter(keys) {
                below(Segment::Name(key.clone()), &model[key], &real[key]);
            }
        }
        (Value::Array(own), Value::Array(theirs)) => {
            (0..own.len().max(theirs.len())).for_each(|at| below(Segment::Index(at), &model[at], &real[at]));
        }
        _ if model == real || model.as_f64().is_some_and(|it| Some(it) == real.as_f64()) => {}
        _ => found.push(format!("{field} is {model}, but kustomize has {real}")),
    }
}

/// The model may know less than kustomize, but nothing else.
fn disagreements(model: &[Object<'_>], real: &[Value]) -> Vec<String> {
    let identity =
        |it: &Value| format!("{} {} {}", it["kind"], it["metadata"]["namespace"], it["metadata"]["name"]);
    let mut real = BTreeMap::from_iter(real.iter().filter(|it| is_compared(it)).map(|it| (identity(it), it)));
    let (mut found, mut is_whole) = (Vec::new(), true);
    for Object { value, origin } in model.iter().filter(|it| is_compared(&it.value)) {
        let is_known = origin.certainty == Certainty::Whole && !identity(value).contains(unknown::STAND_IN);
        match real.remove(&identity(value)).filter(|_| is_known) {
            Some(real) => {
                let mut own = Vec::new();
                differences(&mut FieldPath::default(), value, real, &origin.unknown, &mut own);
                found.extend(own.iter().map(|it| format!("{}: {it}", identity(value))));
            }
            None if is_known
                && !origin.unknown.iter().any(|it| it.leading_names().first() == Some(&"metadata")) =>
            {
                found.push(format!("kustomize has no {}", identity(value)));
            }
            None => is_whole = false,
        }
    }
    found.extend(real.keys().filter(|_| is_whole).map(|it| format!("the model lacks {it}")));
    found
}

/// A base, a component and two overlays, each with some of the steps that `steps.yaml` lists.
fn grow(root: &Path, rng: &mut TestRng) {
    let all: Value = serde_saphyr::from_str(include_str!("steps.yaml")).unwrap();
    let layers = [
        ("base", json!({"resources": ["objects.yaml"]})),
        ("part", json!({"apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component"})),
        ("middle", json!({"resources": ["../base"], "components": ["../part"]})),
        ("top", json!({"resources": ["../middle"]})),
    ];
    for (name, mut kustomization) in layers {
        let (folder, steps) = (root.join(name), all["steps"].as_array().unwrap());
        fs::create_dir(&folder).unwrap();
        for (name, documents) in all["files"].as_object().unwrap() {
            let documents =
                documents.as_array().unwrap().iter().map(|it| serde_saphyr::to_string(it).unwrap());
            fs::write(folder.join(name), Vec::from_iter(documents).join("---\n")).unwrap();
        }
        for _ in 0..rng.random_range(1..4) {
            for (key, value) in steps[rng.random_range(0..steps.len())].as_object().unwrap() {
                match (kustomization.get_mut(key), value) {
                    (Some(Value::Array(list)), Value::Array(more)) => list.extend(more.iter().cloned()),
                    _ => kustomization[key] = value.clone(),
                }
            }
        }
        fs::write(folder.join("kustomization.yaml"), kustomization.to_string()).unwrap();
    }
}

/// What Flux or Argo CD is told, and what it then writes into the kustomization.
fn deployer(rng: &mut TestRng) -> (Value, Value) {
    let patch = json!([{"target": {"kind": "CephBlockPool"}, "patch": "- {op: add, path: /spec/deviceClass, value: late}"}]);
    let image = json!([{"name": "rook/ceph", "newName": "mirror/rook", "newTag": "v1.17.0"}]);
    match rng.random_range(0..4) {
        0 => (
            json!({"targetNamespace": "flux", "patches": patch}),
            json!({"namespace": "flux", "patches": patch}),
        ),
        1 => (
            json!({"namePrefix": "argo-", "images": ["rook/ceph=mirror/rook:v1.17.0"]}),
            json!({"namePrefix": "argo-", "images": image}),
        ),
        _ => (json!({}), json!({})),
    }
}

#[test]
fn generated_trees_build_as_kustomize_builds_them() {
    let cases = env::var("STOWGATE_GENERATED").map_or(120, |it| it.parse().unwrap());
    let (mut rng, mut built) = (TestRng::deterministic_rng(RngAlgorithm::ChaCha), 0);
    for _ in 0..cases {
        let root = tempfile::tempdir().unwrap();
        grow(root.path(), &mut rng);
        let ((settings, written), top) = (deployer(&mut rng), root.path().join("top"));
        fs::write(root.path().join("settings.yaml"), settings.to_string()).unwrap();
        let texts = ["base", "part", "middle", "top"]
            .map(|it| fs::read_to_string(root.path().join(it).join("kustomization.yaml")).unwrap());
        let found = with_builder(root.path(), |builder| {
            let settings = builder.tree.get(&root.path().join("settings.yaml")).and_then(first_in).unwrap();
            let model = builder.folder(&top, &settings);
            let mut edited: Value = serde_json::from_str(&texts[3]).unwrap();
            for (key, value) in written.as_object().unwrap() {
                match (edited.get_mut(key), value) {
                    (Some(Value::Array(list)), Value::Array(more)) => list.extend(more.iter().cloned()),
                    _ => edited[key] = value.clone(),
                }
            }
            fs::write(top.join("kustomization.yaml"), edited.to_string()).unwrap();
            Some(disagreements(&model, &real(&top)?))
        });
        built += usize::from(found.is_some());
        assert_eq!(found.unwrap_or_default(), [""; 0], "{}\n{settings}", texts.join("\n"));
    }
    assert!(built > cases / 2, "kustomize built only {built}");
}

#[test]
#[ignore = "needs STOWGATE_REPOSITORIES"]
fn real_repositories_build_as_kustomize_builds_them() {
    let (mut faults, mut built) = (Vec::new(), 0);
    for repository in fs::read_dir(env::var_os("STOWGATE_REPOSITORIES").unwrap()).unwrap() {
        with_builder(&repository.unwrap().path(), |builder| {
            for file in builder.tree.files().filter(|file| is_kustomization(file)) {
                let mut build = super::Build::default();
                builder.add_base(file, &mut build);
                // kustomize would fetch what we cannot see.
                let is_local = !build.has_unseen
                    && build.objects.iter().all(|it| it.origin.certainty == Certainty::Whole);
                if is_local
                    && build
                        .objects
                        .iter()
                        .any(|it| is_compared(&it.value) && it.kind() != "PersistentVolumeClaim")
                {
                    let Some(real) = real(&folder_of(file)) else { continue };
                    built += 1;
                    faults.extend(
                        disagreements(&build.finish(), &real)
                            .iter()
                            .map(|it| format!("{}: {it}", file.path.display())),
                    );
                }
            }
        });
    }
    println!("{built} kustomizations compared");
    assert!(built > 0 && faults.is_empty(), "{}", faults.join("\n"));
}
