//! What real Rook and Ceph do with the specs that Stowgate denies.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::{Value, json};

use super::key;
use crate::{harness::*, real_node::Node};

#[derive(Deserialize)]
struct Proof {
    rule: String,
    kind: String,
    name: Option<String>,
    spec: Option<Value>,
    valid: Option<Value>,
    says: String,
}

fn object(kind: &str, name: &str, changes: Option<&Value>, waived: &str) -> Value {
    let mut spec = json!({"replicated": {"size": 3}});
    changes.into_iter().for_each(|changes| json_patch::merge(&mut spec, changes));
    Type(POOL.0, kind).object(
        &key(name),
        json!({"metadata": {"annotations": {"stowgate.dev/allow": waived}}, "spec": spec}),
    )
}

/// The rules that deny `object`, which need not pass Rook's CRD.
fn denials(object: &Value) -> Vec<String> {
    let report = run(stowgate().args(["check", "-", "-o", "json"]), object.to_string()).stdout;
    let findings = serde_json::from_str::<Value>(&report).unwrap()["findings"].take();
    let denials = findings.as_array().unwrap().iter().filter(|finding| finding["severity"] == "deny");
    denials.map(|finding| finding["rule"].as_str().unwrap().to_owned()).collect()
}

impl Node {
    /// Applies `object`, and waits until Rook has made it ready or has said why it cannot.
    fn outcome(&self, object: &Value) -> Result<(), String> {
        let (kind, name) = (Type::of(object), object["metadata"]["name"].as_str().unwrap());
        let failures =
            || self.events(name).into_iter().filter(|event| event.starts_with("Warning ReconcileFailed"));
        let (before, reply) = (failures().count(), self.apply(object));
        if reply.code >= 400 {
            let message = reply.body["message"].to_string();
            assert!(!message.contains("stowgate"), "{message}");
            return Err(message);
        }
        eventually(&format!("Rook to judge {object}"), || {
            let status = self.get(kind, &key(name))["status"].take();
            let is_ready = status["phase"] == "Ready"
                && status["observedGeneration"].as_i64() >= reply.body["metadata"]["generation"].as_i64();
            if is_ready { Some(Ok(())) } else { failures().nth(before).map(Err) }
        })
    }

    /// Without waiting for Rook, which would only retry.
    fn discard(&self, object: &Value) {
        let (kind, key) = (Type::of(object), key_of(object));
        self.delete(kind, &key);
        self.patch(kind, &key, json!({"metadata": {"finalizers": null}}));
    }
}

#[test]
fn rook_refuses_what_we_deny_and_builds_what_we_admit() {
    let node = &Node::with_ceph();
    let proofs: Vec<Proof> = serde_saphyr::from_str(include_str!("proofs.yaml")).unwrap();
    each_rule_has_its_example(node, &proofs);
    let mut proven = BTreeSet::from(edits_that_we_deny_fail_or_do_damage(node));
    assert_eq!(generated_pools(node), [""; 0]);
    proven.extend(proofs.into_iter().map(|proof| proof.rule));

    let catalogue = run(stowgate().arg("rules"), "").success();
    let ids = catalogue.lines().skip(1).filter_map(|line| line.split(' ').next());
    let is_marked = |id: &&str| run(stowgate().args(["rules", id]), "").success().contains("Seen on Rook");
    assert_eq!(ids.filter(is_marked).map(str::to_owned).collect::<BTreeSet<_>>(), proven);
}

fn each_rule_has_its_example(node: &Node, proofs: &[Proof]) {
    let mut built = BTreeSet::new();
    for Proof { rule, kind, valid, .. } in proofs {
        if built.insert(format!("{kind} {valid:?}")) {
            let name = format!("{}{}", kind.to_lowercase(), built.len());
            assert_eq!(node.outcome(&object(kind, &name, valid.as_ref(), "")), Ok(()), "{rule}");
        }
    }
    for Proof { rule, kind, name, spec, says, .. } in proofs {
        let name = name.as_ref().unwrap_or(rule);
        assert!(denials(&object(kind, name, spec.as_ref(), "")).contains(rule), "{rule}");
        let faulty = object(kind, name, spec.as_ref(), rule);
        let cause = node.outcome(&faulty).expect_err(rule);
        println!("{rule}: {cause}");
        assert!(cause.contains(says), "{rule}: {cause}");
        node.discard(&faulty);
    }
}

fn edits_that_we_deny_fail_or_do_damage(node: &Node) -> [String; 3] {
    let coded = |data, coding| json!({"replicated": null, "erasureCoded": {"dataChunks": data, "codingChunks": coding}});
    let ceph = |command: &str| node.in_ceph(command).success();
    let edit = |rule: &str, from: Value, to: Value| {
        assert_eq!(node.outcome(&object(POOL.1, rule.trim_start_matches("pool-"), Some(&from), "")), Ok(()));
        let edited = |waived| object(POOL.1, rule.trim_start_matches("pool-"), Some(&to), waived);
        assert!(node.apply(&edited("")).findings()[0].starts_with(&format!("deny {rule} ")));
        let outcome = node.outcome(&edited(rule));
        println!("{rule}: {outcome:?}");
        outcome
    };

    assert!(edit("pool-chunks-immutable", coded(2, 1), coded(4, 1)).is_err());
    assert_eq!(ceph("ceph osd pool get chunks-immutable size").trim(), "size: 3");
    drop(edit("pool-type-immutable", coded(2, 1), json!({})));
    assert!(ceph("ceph osd pool ls detail").contains("'type-immutable' erasure"));
    // Rook reports success, and now manages another pool while the first is left behind.
    assert_eq!(edit("pool-name-immutable", json!({}), json!({"name": ".rgw.root"})), Ok(()));
    let pools = ceph("ceph osd pool ls");
    assert!(pools.contains("name-immutable") && pools.contains(".rgw.root"), "{pools}");
    for name in ["chunks-immutable", "type-immutable"] {
        node.discard(&object(POOL.1, name, None, ""));
    }
    ["chunks", "type", "name"].map(|part| format!("pool-{part}-immutable"))
}

/// Returns those on which Rook and Stowgate disagree. `STOWGATE_GENERATED` says how many.
/// Every choice fits three hosts, or no pool could become ready.
fn generated_pools(node: &Node) -> Vec<String> {
    let count = std::env::var("STOWGATE_GENERATED").map_or(30, |count| count.parse().unwrap());
    let mut dice = 6789_u64;
    let mut pick = |choices: Value| {
        dice = dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        choices[(dice >> 33) as usize % choices.as_array().unwrap().len()].clone()
    };
    let (mut denied, mut disagreements) = (0, Vec::new());
    for number in 0..count {
        let copies = json!({
            "size": pick(json!([0, 1, 2, 3, 3])),
            "requireSafeReplicaSize": pick(json!([false, true])),
            "targetSizeRatio": pick(json!([null, null, 0.1])),
            "replicasPerFailureDomain": pick(json!([null, null, null, 1, 2])),
            "subFailureDomain": pick(json!([null, null, "osd", "host"])),
        });
        let chunks = json!({
            "dataChunks": pick(json!([0, 1, 2, 2, 2])),
            "codingChunks": pick(json!([0, 1, 1, 1])),
            "algorithm": pick(json!([null, "isa", "jerasure"])),
        });
        let (replicated, coded) =
            (json!({"replicated": copies}), json!({"replicated": null, "erasureCoded": chunks}));
        let mut spec = pick(
            json!([replicated, replicated, replicated, coded, coded, {"replicated": copies, "erasureCoded": chunks}]),
        );
        spec["failureDomain"] = pick(json!([null, "host", "osd"]));
        spec["parameters"] = pick(
            json!([null, null, {"compression_mode": "passive"}, {"compression_mode": "none"}, {"compression_mode": "Force"}]),
        );

        let name = format!("generated{number}");
        let rules = denials(&object(POOL.1, &name, Some(&spec), ""));
        let pool = object(POOL.1, &name, Some(&spec), &rules.join(","));
        let outcome = node.outcome(&pool);
        denied += usize::from(!rules.is_empty());
        if outcome.is_ok() != rules.is_empty() {
            disagreements.push(format!("{}: we say {rules:?}, and Rook {outcome:?}", pool["spec"]));
        }
        node.discard(&pool);
    }
    println!("{count} generated pools, {denied} of them denied; disagreements: {disagreements:#?}");
    disagreements
}
