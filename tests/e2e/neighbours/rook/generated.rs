//! Stowgate's verdict beside Rook's, on specs and edits from a fixed seed.

use std::{collections::BTreeMap, thread};

use serde_json::Value;

use super::{
    key,
    trial::{Trials, Verdict, changed, sound},
};
use crate::{harness::*, neighbours::Dice, real_node::Node};

/// How often an object that works is edited, unless an edit breaks it sooner.
const EDITS: usize = 4;

/// `object` with one change from `changes.yaml`: to itself, or to one of its pools.
fn vary(object: &Value, changes: &Value, dice: &mut Dice) -> Value {
    loop {
        let mut varied = object.clone();
        let (own, pools) = (&changes[Type::of(object).1], pools(object));
        if dice.roll(3) == 0 {
            varied = changed(object, &dice.pick(own));
        } else if !pools.is_empty() {
            let pool = varied.pointer_mut(&pools[dice.roll(pools.len())].1).unwrap();
            json_patch::merge(pool, &dice.pick(&changes["pool"]));
        }
        if varied != *object {
            return varied;
        }
    }
}

/// Each pool's name in Ceph, and the pointer to its spec.
fn pools(object: &Value) -> Vec<(String, String)> {
    let name = object["metadata"]["name"].as_str().unwrap();
    let pool = |suffix: &str, field: &str| (format!("{name}{suffix}"), format!("/spec{field}"));
    let mut pools = match Type::of(object).1 {
        "CephBlockPool" => vec![pool("", "")],
        "CephObjectStore" => vec![pool(".rgw.meta", "/metadataPool"), pool(".rgw.buckets.data", "/dataPool")],
        _ => {
            let data =
                object["spec"]["dataPools"].as_array().unwrap().iter().enumerate().map(|(at, data)| {
                    let suffix =
                        data["name"].as_str().map_or(format!("-data{at}"), |name| format!("-{name}"));
                    pool(&suffix, &format!("/dataPools/{at}"))
                });
            data.chain([pool("-metadata", "/metadataPool")]).collect()
        }
    };
    pools.retain(|(_, pointer)| object.pointer(pointer).is_some());
    pools
}

/// Whether Ceph's pools have the type and the size that `object` asks for.
fn took_effect(node: &Node, object: &Value) -> bool {
    let listed = node.in_ceph("ceph osd pool ls detail -f json").success();
    let built: Vec<Value> = serde_json::from_str(&listed).unwrap();
    pools(object).iter().all(|(name, pointer)| {
        let number =
            |field: &str| object.pointer(&format!("{pointer}{field}")).and_then(Value::as_u64).unwrap_or(0);
        let (copies, chunks) = (
            number("/replicated/size"),
            number("/erasureCoded/dataChunks") + number("/erasureCoded/codingChunks"),
        );
        let is_as_asked = |pool: &Value| {
            pool["size"] == copies + chunks && (pool["erasure_code_profile"] == "") == (chunks == 0)
        };
        built.iter().any(|pool| pool["pool_name"] == **name && is_as_asked(pool))
    })
}

/// Runs `command` for each pool of `object`, with the name in `$pool`.
fn in_each_pool(node: &Node, object: &Value, command: &str) -> bool {
    let names: Vec<_> = pools(object).into_iter().map(|(name, _)| name).collect();
    node.in_ceph(&format!("for pool in {}; do {command} || exit; done", names.join(" "))).code == Some(0)
}

/// Returns in a few words how the two compare, and whether the object works.
fn compare(trials: &Trials, object: &Value, old: Option<&Value>) -> (&'static str, bool) {
    let node = &trials.node;
    if let Some(old) = old {
        assert!(in_each_pool(node, old, "echo kept | rados -p $pool put proof -"), "cannot write to {old}");
    }
    let verdict = Verdict::on(object, old);
    let outcome = trials.apply(object, &verdict.denials).outcome();
    let works = outcome.is_ok() && took_effect(node, object);
    let is_intact =
        old.is_none_or(|old| in_each_pool(node, old, "rados -p $pool get proof - | grep -q kept"));
    let result = match (verdict.denials.is_empty(), works && is_intact) {
        (true, true) => "admitted, and works",
        (false, false) => "denied, and fails",
        (false, true) => "WRONG: denied, but works",
        (true, false) if verdict.warnings.is_empty() => "WRONG: admitted in silence, and fails",
        (true, false) => "warned, and fails",
    };
    let from = old.map(|old| format!(" from {}", old["spec"])).unwrap_or_default();
    println!(
        "{result}: {} {}{from}: {verdict:?}, {outcome:?}, intact: {is_intact}",
        key_of(object),
        object["spec"]
    );
    (result, works && verdict.denials.is_empty())
}

/// One line for each of `count` comparisons.
fn compare_many(trials: &Trials, kind: &str, count: usize) -> Vec<String> {
    let changes: Value = serde_saphyr::from_str(include_str!("changes.yaml")).unwrap();
    let (mut results, seed) = (Vec::new(), kind.len() as u64);
    for number in 0.. {
        // Each object has dice of its own, so that one outcome does not change the objects after it.
        let dice = &mut Dice::seeded(seed + number);
        let mut object = sound(kind, &key(&format!("{}{number}", kind[4..].to_lowercase())));
        for _ in 0..=dice.roll(3) {
            object = vary(&object, &changes, dice);
        }
        let mut old = None;
        for _ in 0..=EDITS {
            if results.len() == count {
                return results;
            }
            let (result, works) = compare(trials, &object, old.as_ref());
            results.push(format!("{result}: {kind} {}", if old.is_some() { "edits" } else { "specs" }));
            if !works {
                break;
            }
            let edited = vary(&object, &changes, dice);
            old = Some(std::mem::replace(&mut object, edited));
        }
        trials.discard(&object);
    }
    results
}

/// `STOWGATE_GENERATED` says how many.
#[test]
fn rook_agrees_on_generated_specs_and_edits() {
    let total: usize = std::env::var("STOWGATE_GENERATED").map_or(300, |count| count.parse().unwrap());
    let trials = &Trials::on(Node::with_ceph());
    let shares = [(POOL, total * 7 / 10), (FILESYSTEM, total / 5), (OBJECT_STORE, total / 10)];
    let mut tally = BTreeMap::<String, usize>::new();
    thread::scope(|scope| {
        let threads = shares.map(|(kind, count)| scope.spawn(move || compare_many(trials, kind.1, count)));
        for result in threads.into_iter().flat_map(|thread| thread.join().unwrap()) {
            *tally.entry(result).or_default() += 1;
        }
    });
    println!("{tally:#?}");
    assert!(!tally.keys().any(|result| result.starts_with("WRONG")));
}
