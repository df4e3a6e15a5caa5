//! Stowgate's verdict beside the driver's, on each row of `changes.yaml` and on pairs of them from a fixed seed.

use std::{collections::BTreeMap, env, sync::Mutex, thread};

use serde_json::Value;

use super::chain::{Chain, Trial};
use crate::{neighbours::Dice, real_node::Node};

/// Most of a trial is waiting.
const AT_ONCE: usize = 8;

/// Lays `more` over `row`, and keeps its nulls, which take a field out of the sound object.
fn overlay(row: &mut Value, more: &Value) {
    match (row, more) {
        (Value::Object(row), Value::Object(more)) => {
            more.iter().for_each(|(key, value)| overlay(row.entry(key).or_insert(Value::Null), value));
        }
        (row, more) => *row = more.clone(),
    }
}

/// One of the two works, or nearly every pair would fail.
fn pair(rows: &[Value], dice: &mut Dice) -> Value {
    let mut first = rows[dice.roll(rows.len())].clone();
    let alike = Vec::from_iter(rows.iter().filter(|it| it["base"] == first["base"] && it["draws"].is_null()));
    overlay(&mut first, alike[dice.roll(alike.len())]);
    first["draws"] = Value::Null;
    first["paired"] = true.into();
    first
}

fn compare(row: &Value, Trial { findings, failure }: &Trial) -> &'static str {
    let is_denied = findings.iter().any(|it| it.starts_with("deny"));
    let is_as_written = match row["draws"].as_str() {
        Some(finding) => {
            findings.iter().any(|it| it == finding)
                && failure.as_ref().is_some_and(|it| it.contains(row["says"].as_str().unwrap()))
        }
        None => row["paired"] == true || (findings.is_empty() && failure.is_none()),
    };
    match failure {
        None if is_denied => "WRONG: denied, but works",
        Some(_) if findings.is_empty() => "WRONG: admitted in silence, and fails",
        _ if !is_as_written => "WRONG: not what the row says",
        None if findings.is_empty() => "admitted, and works",
        None => "warned, and works",
        Some(_) if is_denied => "denied, and fails",
        Some(_) => "warned, and fails",
    }
}

/// `STOWGATE_PROOFS` picks rows by any of their words, and `STOWGATE_GENERATED` says how many pairs.
#[test]
fn the_driver_agrees_on_each_change_and_on_pairs() {
    let all: Vec<Value> = serde_saphyr::from_str(include_str!("changes.yaml")).unwrap();
    let (picked, dice) = (env::var("STOWGATE_PROOFS").unwrap_or_default(), &mut Dice::seeded(1));
    let rows = all.iter().filter(|row| picked.split(',').any(|word| row.to_string().contains(word))).cloned();
    let pairs = env::var("STOWGATE_GENERATED").map_or(60, |count| count.parse().unwrap());
    let rows = Mutex::new(Vec::from_iter(rows.chain((0..pairs).map(|_| pair(&all, dice)))).into_iter());

    let node = Node::with_ceph();
    let (files, tally) = (node.start_drivers(), Mutex::new(BTreeMap::<_, usize>::new()));
    let next = || rows.lock().unwrap().next();
    let work = || {
        while let Some(row) = next() {
            let trial = Chain::of(&row).run(&node, &files);
            let result = compare(&row, &trial);
            println!("{result}: {row}: {trial:?}");
            *tally.lock().unwrap().entry(result).or_default() += 1;
        }
    };
    thread::scope(|scope| (0..AT_ONCE).for_each(|_| drop(scope.spawn(work))));
    let tally = tally.into_inner().unwrap();
    println!("{tally:#?}");
    assert!(!tally.is_empty() && !tally.keys().any(|result| result.starts_with("WRONG")));
}
