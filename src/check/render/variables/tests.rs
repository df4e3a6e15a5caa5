//! The expected values are what Flux's own library gives.

use serde_json::{Value, json};

use super::*;
use crate::check::{
    read::input::File,
    render::tree::{first_in, objects_of},
};

fn file(text: &str) -> File {
    File::new("a.yaml".into(), text.as_bytes(), "".as_ref())
}

fn filled(variables: &Variables, written: &str) -> Value {
    let file = file(&json!({"field": written}).to_string());
    let mut object = first_in(&file).unwrap();
    variables.fill(&mut object, &mut Budget::for_files(&[]));
    object.value["field"].take()
}

fn known() -> Variables {
    let mut variables = Variables::default();
    variables.set(Some(&json!({"N": "3", "WORD": "Ceph\n", "EMPTY": "", "quote": "\"", "LIST": "[a, b]"})));
    variables
}

#[test]
fn a_value_is_what_flux_makes_of_it() {
    let cases: Vec<(String, Value)> = serde_saphyr::from_str(include_str!("cases.yaml")).unwrap();
    for (written, expected) in cases {
        assert_eq!(filled(&known(), &written), expected, "{written}");
    }
}

#[test]
fn what_is_not_modelled_or_not_seen_stays_unknown() {
    for written in
        ["${UNSET}", "${WORD#C}", "${WORD/e/a}", "${WORD:1:2}", "${#WORD}", "$${N}", "${N", "a-${N}-${UNSET}"]
    {
        assert!(unknown::is_unknown(filled(&known(), written).as_str().unwrap()), "{written}");
    }
    let partly = Variables { has_unseen: true, ..known() };
    assert_eq!(
        [filled(&partly, "${UNSET:=1}"), filled(&partly, "${N:=1}")],
        [json!("${UNSET:=1}"), json!(3)]
    );
}

#[test]
fn a_secrets_value_overrides_and_is_never_taken() {
    for map in ["data", "stringData"] {
        let file = file(&json!({"kind": "Secret", map: {"N": "hunter2"}}).to_string());
        let mut variables = known();
        variables.learn(&[objects_of(&["Secret"], &file).next().unwrap()]);
        assert_eq!(filled(&variables, "${N:=1}"), "${N:=1}");
    }
}
