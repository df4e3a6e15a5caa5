//! `stowgate check` on many objects: the examples over and over, each copy in its own namespace.

use std::{fs, time::Instant};

use serde_json::json;

use crate::{harness::*, measure::percentile};

const OBJECTS_A_FILE: usize = 100;

pub fn run() {
    let mut files = yaml_files(in_repository("manifests/examples"));
    files.push(in_repository("benches/inputs/cephcluster.yaml"));
    let examples: Vec<_> = files.iter().flat_map(read_objects).collect();
    let object = |number: usize| {
        let (copy, mut object) = (number / examples.len(), examples[number % examples.len()].clone());
        match object["kind"].as_str() {
            Some("StorageProvider") => object["metadata"]["name"] = json!(format!("provider-{number}")),
            _ => object["metadata"]["namespace"] = json!(format!("team-{copy}")),
        }
        format!("---\n{}", serde_saphyr::to_string(&object).unwrap())
    };

    println!("| Objects | YAML | Time, median of 3 |\n|---|---|---|");
    for count in [10_000, 100_000] {
        let (folder, mut bytes) = (tempfile::tempdir().unwrap(), 0);
        for first in (0..count).step_by(OBJECTS_A_FILE) {
            let text: String = (first..first + OBJECTS_A_FILE).map(object).collect();
            bytes += text.len();
            fs::write(folder.path().join(format!("{first}.yaml")), text).unwrap();
        }
        let seconds = [(); 3].map(|()| {
            let started = Instant::now();
            crate::harness::run(stowgate().arg("check").arg(folder.path()), "").success();
            started.elapsed().as_secs_f64()
        });
        println!("| {count} | {:.1} MB | {:.2} s |", bytes as f64 / 1e6, percentile(&seconds, 50));
    }
}
