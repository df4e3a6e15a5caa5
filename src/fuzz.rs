//! What must hold for any input at all. The fuzz targets and the property tests share it.

use std::sync::{Arc, LazyLock};

use base64::{Engine, prelude::BASE64_STANDARD};
use futures::FutureExt;
use serde_json::{Value, json};

use crate::{
    admission::{Reviewer, Webhook},
    check::read::yaml::{Node, documents},
    kinds::{Config, FAMILIES, Ticket, assert_both_readings_agree},
    metrics::Metrics,
    syntax::{endpoint::Endpoint, image::Image, quantity::Quantity},
};

static REVIEWER: LazyLock<Reviewer> = LazyLock::new(|| {
    let policies = Vec::from_iter(FAMILIES.iter().flat_map(|family| family.policies).copied());
    Reviewer::new(&policies, Arc::default(), Arc::default(), Arc::new(Metrics::new()), None)
});

fn respond(webhook: Webhook, body: &[u8]) -> Value {
    let answer = REVIEWER.review(webhook, body).now_or_never().unwrap();
    serde_json::from_slice::<Value>(&answer.to_json().unwrap()).unwrap()["response"].take()
}

/// Every review is answered. A patch applies, removes nothing, and leaves a second pass empty.
pub fn review(body: &[u8]) {
    let validation = respond(Webhook::Validate, body);
    assert!(validation["allowed"].is_boolean() && validation["patch"].is_null());
    let mutation = respond(Webhook::Mutate, body);
    if let (Some(patch), Ok(mut review)) = (mutation["patch"].as_str(), serde_json::from_slice::<Value>(body))
        && let Some(object) = review.pointer_mut("/request/object")
    {
        let patch: json_patch::Patch =
            serde_json::from_slice(&BASE64_STANDARD.decode(patch).unwrap()).unwrap();
        assert!(patch.iter().all(|operation| !matches!(operation, json_patch::PatchOperation::Remove(_))));
        json_patch::patch(object, &patch).unwrap();
        assert_eq!(respond(Webhook::Mutate, review.to_string().as_bytes())["patch"], Value::Null);
    }
}

/// A provider's template is judged, whatever its text, and so is the YAML that it prints.
pub fn template(text: &str) {
    let kind = json!({"group": "storage.kubeblocks.io", "version": "v1alpha1", "kind": "StorageProvider"});
    let spec = json!({"csiDriverSecretTemplate": text, "storageClassTemplate": text});
    let request = json!({"uid": "u", "kind": kind, "operation": "CREATE", "object": {"spec": spec}});
    let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
    let response = respond(Webhook::Validate, review.to_string().as_bytes());
    assert!(response["allowed"] == true || response["status"]["code"] == 422);
}

/// Line breaks never change whether a ticket decodes.
pub fn ticket(text: &str) {
    if let Ok(ticket) = Ticket::parse(text) {
        let rewrapped = Ticket::parse(&text.replace('.', "\r\n.\n"));
        assert_eq!(rewrapped.map(|rewrapped| rewrapped.expires), Ok(ticket.expires));
    }
}

pub fn config(text: &str) {
    drop(Config::parse(text));
    assert_both_readings_agree(text);
}

/// A document is refused, or becomes JSON whose every value was written somewhere in the text.
pub fn yaml(text: &str) {
    fn assert_within(text: &str, node: &Node<'_>, budget: &mut usize) {
        assert!(text.get(node.span.start.offset..node.span.end).is_some(), "{:?}", node.span);
        for child in node.entries().iter().chain(node.fields().iter().map(|field| &field.value)) {
            // Aliases make the tree far larger than the text.
            let Some(left) = budget.checked_sub(1) else { return };
            *budget = left;
            assert_within(text, child, budget);
        }
    }
    for root in documents(text).into_iter().filter_map(|document| document.parse().ok()?) {
        assert_within(text, &root, &mut 10_000);
        serde_json::from_str::<Value>(&serde_json::to_string(&root).unwrap()).unwrap();
    }
}

pub fn endpoint(text: &str) {
    assert!(Endpoint::parse(text).map_or(true, |endpoint| endpoint.port > 0));
}

/// The parts add up to the whole.
pub fn image(text: &str) {
    if let Ok(Image { repository, tag, digest }) = Image::parse(text) {
        let after =
            |separator, part: Option<&str>| part.map(|part| format!("{separator}{part}")).unwrap_or_default();
        assert_eq!(format!("{repository}{}{}", after(':', tag), after('@', digest)), text);
    }
}

pub fn quantity(text: &str) {
    if let Ok(quantity) = Quantity::parse(text) {
        let is_negative = text.trim().starts_with('-');
        assert!(if is_negative { quantity <= Quantity::ZERO } else { quantity >= Quantity::ZERO });
    }
}

/// Checks `property` on the same few hundred values in every run.
#[cfg(test)]
pub fn for_all<S: proptest::strategy::Strategy>(values: S, property: impl Fn(S::Value)) {
    use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
    let config = Config { cases: 500, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let check = |value| {
        property(value);
        Ok(())
    };
    runner.run(&values, check).unwrap();
}

#[cfg(test)]
mod tests {
    use proptest::{
        prelude::*,
        sample::{Index, select},
    };

    use super::*;

    fn pointers(value: &Value, here: &str, all: &mut Vec<String>) {
        all.push(here.to_owned());
        for (name, field) in value.as_object().into_iter().flatten() {
            pointers(field, &format!("{here}/{}", name.replace('/', "~1")), all);
        }
        for (index, entry) in value.as_array().into_iter().flatten().enumerate() {
            pointers(entry, &format!("{here}/{index}"), all);
        }
    }

    #[test]
    fn a_review_holds_up_with_any_part_replaced() {
        let odd =
            json!([null, "", "é\n", -1, 0, 1e300, u64::MAX, true, [], [null], {}, {"unknown": {}}, [{}, {}]]);
        let odd = odd.as_array().unwrap().clone();
        for seed in
            std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fuzz/seeds/review")).unwrap()
        {
            let seed: Value = serde_json::from_slice(&std::fs::read(seed.unwrap().path()).unwrap()).unwrap();
            let mut places = Vec::new();
            pointers(&seed["request"]["object"], "/request/object", &mut places);
            let edits = prop::collection::vec((any::<Index>(), select(odd.clone())), 0..3);
            for_all((select(&["CREATE", "UPDATE"][..]), edits), |(operation, edits)| {
                let mut edited = seed.clone();
                edited["request"]["operation"] = operation.into();
                for (place, value) in edits {
                    edited
                        .pointer_mut(place.get::<String>(&places))
                        .into_iter()
                        .for_each(|slot| *slot = value.clone());
                }
                review(edited.to_string().as_bytes());
            });
        }
    }

    #[test]
    fn the_parsers_hold_up_on_text_near_their_grammars() {
        for_all("(e30=|eyJ9|[A-Za-z0-9+/=]{0,8})\\.[a-z=\r\n]{0,8}", |text| ticket(&text));
        for_all("[a-z:&*<{}\\[\\]|#\n ,é-]{0,24}", |text| config(&text));
        for_all("(---\n|<<: |- |: |&a |\\*a|[a1{}\\[\\]|>#\n ,'é]){0,16}", |text| yaml(&text));
        for_all("(dns:///|a://)?[a-f0-9:.\\[\\]%/é]{0,16}", |text| endpoint(&text));
        for_all("[a-bA0:./_@é-]{0,12}", |text| image(&text));
        for_all("[+-]?[0-9.]{0,44}(Ei|n|é|[eE]-?[0-9]{1,11})?", |text| quantity(&text));
        for_all("(\\{\\{(\\.a|if \\.|else|end)\\}\\}|[a:&*\"\n é-]){0,12}", |text| template(&text));
    }
}
