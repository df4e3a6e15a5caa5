//! Compares the model with `helm template`. `STOWGATE_ROOK_CHARTS` names a folder of Rook's cluster charts,
//! each unpacked into a folder named for its version. `STOWGATE_OTHER_CHARTS` has such a folder for each other chart.

use std::{collections::BTreeMap, env, fs, path::Path, process::Command};

use serde_json::Value;
use serde_saphyr::DuplicateKeyPolicy;

use super::{Release, RookVersion, companions::Chart, values};
use crate::policy::Findings;

const NAMESPACE: &str = "storage";

fn is_denied(release: &Release<'_>) -> bool {
    Findings::of(|findings| values::check(release, findings)).denials().next().is_some()
}

/// `None` where Helm fails, or renders an object that has no name.
fn helm_template(chart: &Path, values: &Value) -> Option<Vec<Value>> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, values.to_string()).unwrap();
    let mut helm = Command::new("helm");
    helm.env("KUBECONFIG", "/dev/null").args(["template", "--namespace", NAMESPACE, "--values"]);
    let output = helm.arg(file.path()).arg(chart).output().expect("helm on PATH");
    let text = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    let options = serde_saphyr::options! { duplicate_keys: DuplicateKeyPolicy::LastWins };
    let mut objects: Vec<Value> = serde_saphyr::from_multiple_with_options(&text, options).unwrap();
    objects.retain(Value::is_object);
    objects.iter().all(|object| object["metadata"]["name"].is_string()).then_some(objects)
}

/// Where `real` lacks what the model has. The model leaves out what no rule reads.
fn differences(path: &str, model: &Value, real: &Value) -> Vec<String> {
    let below = |key: &dyn ToString| format!("{path}.{}", key.to_string());
    match model {
        Value::Object(fields) => {
            fields.iter().flat_map(|(key, value)| differences(&below(key), value, &real[key])).collect()
        }
        Value::Array(entries) => {
            (0..entries.len()).flat_map(|at| differences(&below(&at), &model[at], &real[at])).collect()
        }
        Value::String(text) if real.as_str().map(str::trim) == Some(text.trim()) => Vec::new(),
        _ if model.is_null() || model == real => Vec::new(),
        _ => vec![format!("{path} is {model}, but Helm has {real}")],
    }
}

fn disagreements(chart: &Path, release: &Release<'_>) -> Vec<String> {
    let real = match (helm_template(chart, release.values), is_denied(release)) {
        (Some(real), false) => real,
        (None, true) => return Vec::new(),
        (Some(_), true) => return vec!["denied, but Helm renders it".into()],
        (None, false) => return vec!["admitted, but Helm fails".into()],
    };
    let by_name = |objects: Vec<Value>| {
        BTreeMap::from_iter(
            objects.into_iter().map(|it| (format!("{} {}", it["kind"], it["metadata"]["name"]), it)),
        )
    };
    let model = by_name(release.objects().into_iter().map(|made| made.object).collect());
    let real = by_name(real);
    let is_read = |name: &&String| name.starts_with("\"Ceph") || name.contains("Class\"");
    let missed = real.keys().filter(is_read).filter(|name| !model.contains_key(*name));
    let differing = model.iter().flat_map(|(name, object)| match real.get(name) {
        Some(real) => differences(name, object, real),
        None => vec![format!("Helm renders no {name}")],
    });
    missed.map(|name| format!("the model lacks {name}")).chain(differing).collect()
}

fn samples() -> BTreeMap<String, Value> {
    serde_saphyr::from_str(include_str!("samples.yaml")).unwrap()
}

#[test]
fn only_the_broken_samples_are_denied() {
    for (name, values) in &samples() {
        let release = Release { version: RookVersion::UNKNOWN, namespace: NAMESPACE, values };
        assert_eq!(is_denied(&release), name.starts_with("broken"), "{name}");
    }
}

#[test]
#[ignore = "needs STOWGATE_ROOK_CHARTS"]
fn the_model_renders_and_refuses_what_helm_does() {
    let (folder, samples) = (env::var_os("STOWGATE_ROOK_CHARTS").unwrap(), samples());
    let mut faults = BTreeMap::<String, Vec<String>>::new();
    for chart in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        let pin = chart.file_name().into_string().unwrap();
        for (name, values) in &samples {
            let release = Release { version: RookVersion::pinned(&pin), namespace: NAMESPACE, values };
            for fault in disagreements(&chart.path(), &release) {
                faults.entry(format!("{name}: {fault}")).or_default().push(pin.clone());
            }
        }
    }
    let lines = Vec::from_iter(faults.iter().map(|(fault, pins)| format!("{fault} ({})", pins.join(" "))));
    assert!(faults.is_empty(), "{}", lines.join("\n"));
}

/// The model has only what a rule reads, so Helm may render more.
#[test]
#[ignore = "needs STOWGATE_OTHER_CHARTS"]
fn the_other_charts_render_what_helm_does() {
    let samples: BTreeMap<String, Vec<Value>> =
        serde_saphyr::from_str(include_str!("companions.yaml")).unwrap();
    let (folder, mut faults) = (env::var_os("STOWGATE_OTHER_CHARTS").unwrap(), Vec::new());
    for (name, samples) in &samples {
        for version in fs::read_dir(Path::new(&folder).join(name)).unwrap().map(Result::unwrap) {
            let pin = version.file_name().into_string().unwrap();
            for values in samples {
                let release = Release { version: RookVersion::pinned(&pin), namespace: NAMESPACE, values };
                let real = helm_template(&version.path(), values)
                    .unwrap_or_else(|| panic!("{name} {pin}: {values}"));
                let model = Vec::from_iter(
                    Chart::named(name).unwrap().objects(&release).into_iter().map(|it| it.object),
                );
                let identity = |it: &Value| format!("{name} {pin} {} {}", it["kind"], it["metadata"]["name"]);
                for object in &model {
                    let real =
                        real.iter().find(|it| identity(it) == identity(object)).unwrap_or(&Value::Null);
                    faults.extend(differences(&identity(object), object, real));
                }
                let is_read = |it: &&Value| ["Driver", "StorageClass"].iter().any(|kind| it["kind"] == *kind);
                let read = real.iter().filter(is_read).map(identity).filter(|it| !it.contains("nvmeof"));
                faults.extend(read.filter(|it| !model.iter().map(identity).any(|own| own == *it)));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
