//! The request of an AdmissionReview, borrowed from its bytes.
//!
//! kube's own types build whole objects, and lose the uid when one does not parse.

use std::{borrow::Cow, fmt};

use serde::{
    Deserialize, Deserializer,
    de::{DeserializeSeed, IgnoredAny, MapAccess, Visitor},
};
use serde_json::value::RawValue;

use crate::{
    object::{Document, explain, nests_deeper_than, raw, seems_deeper_than},
    policy, text,
};

pub const API_VERSION: &str = "admission.k8s.io/v1";
const DEEPEST: usize = 128;
/// The review, its request and the object.
const AROUND_THE_SPEC: usize = 3;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an AdmissionReview")]
struct Review<'a> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an object")]
pub struct Request<'a> {
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Kind<'a>,
    sub_resource: Option<String>,
    pub operation: Operation,
    pub dry_run: Option<bool>,
    #[serde(borrow)]
    options: Option<&'a RawValue>,
    #[serde(borrow)]
    pub user_info: Option<&'a RawValue>,
    #[serde(borrow)]
    pub object: Option<Document<'a>>,
    #[serde(borrow)]
    pub old_object: Option<Document<'a>>,
}

impl Request<'_> {
    pub fn username(&self) -> String {
        let name = self.user_info.and_then(|user| raw::get(user, &["username"]));
        name.and_then(|name| serde_json::from_str(name.get()).ok()).unwrap_or_default()
    }

    pub fn manner(&self) -> policy::Request {
        let option = |name| self.options.and_then(|options| raw::get(options, &[name])).map(RawValue::get);
        // With no policy, the garbage collector goes by a finalizer that is there already.
        let by_finalizer = || self.old_object.iter().any(|old| old.meta.has_finalizer("foregroundDeletion"));
        let is_foreground = self.operation == Operation::Delete
            && option("propagationPolicy").map_or_else(by_finalizer, |policy| policy == r#""Foreground""#);
        policy::Request { is_dry_run: self.dry_run.unwrap_or_default(), is_foreground }
    }

    pub fn is_for_whole_object(&self) -> bool {
        self.sub_resource.as_deref().is_none_or(str::is_empty)
    }
}

#[derive(Deserialize)]
#[serde(expecting = "an object")]
pub struct Kind<'a> {
    #[serde(borrow, default)]
    pub group: Cow<'a, str>,
    #[serde(borrow)]
    pub version: Cow<'a, str>,
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    #[default]
    Create,
    Update,
    Delete,
    Connect,
}

impl Operation {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Connect => "CONNECT",
        }
    }
}

/// The error names the cause, and repeats nothing of the objects.
pub fn parse(body: &[u8]) -> Result<Request<'_>, String> {
    let json = str::from_utf8(body).map_err(|error| format!("byte {} is not UTF-8", error.valid_up_to()))?;
    let too_deep = || Err(format!("it nests more than {DEEPEST} deep"));
    if seems_deeper_than(DEEPEST, json)
        && nests_deeper_than(DEEPEST, json)
        && !is_only_old_object_too_deep(json)
    {
        return too_deep();
    }
    let review: Review<'_> = serde_json::from_str(json).map_err(|error| locate(json, &error))?;
    // Brackets in strings can hide depth from the quick look. That is harmless in the parts that
    // are skipped, without recursion, but not in the one that is read.
    let mut read =
        review.request.object.iter().flat_map(Document::fields).filter(|(name, _)| *name != "status");
    if read.any(|(_, spec)| nests_deeper_than(DEEPEST - AROUND_THE_SPEC, spec.get())) {
        return too_deep();
    }
    drop(read);
    if review.api_version != API_VERSION || review.kind != "AdmissionReview" {
        let found = text::quote(&format!("{} {}", review.api_version, review.kind));
        return Err(format!("it is a {found}, not an {API_VERSION} AdmissionReview"));
    }
    Ok(review.request)
}

/// Such an object was stored without us. It reads as undecodable, and so can still be corrected.
fn is_only_old_object_too_deep(json: &str) -> bool {
    #[derive(Deserialize)]
    struct Review<'a> {
        #[serde(borrow)]
        request: Request<'a>,
    }
    #[derive(Deserialize)]
    struct Request<'a> {
        #[serde(borrow, rename = "oldObject")]
        old: &'a RawValue,
    }
    let old = serde_json::from_str::<Review<'_>>(json).ok().map(|review| review.request.old.get());
    old.is_some_and(|old| !nests_deeper_than(DEEPEST, &json.replacen(old, "0", 1)))
}

fn locate(json: &str, error: &serde_json::Error) -> String {
    if !error.is_data() {
        return format!("it is not JSON: {error}");
    }
    let tracked =
        serde_path_to_error::deserialize::<_, Review<'_>>(&mut serde_json::Deserializer::from_str(json));
    match tracked.err().filter(|tracked| tracked.path().iter().next().is_some()) {
        Some(tracked) => format!("{}: {}", text::shorten(&tracked.path().to_string(), 200), explain(error)),
        None => explain(error).to_string(),
    }
}

/// What can still be read of a review that is broken or cut short. An answer without the uid
/// counts as a failed call, and its message never reaches the user.
#[derive(Default)]
pub struct Salvaged<'a> {
    pub uid: String,
    pub kind: Option<Kind<'a>>,
    /// It is JSON to its end, and of the version that we answer.
    pub is_whole: bool,
}

pub fn salvage(body: &[u8]) -> Salvaged<'_> {
    let mut salvaged = Salvaged::default();
    let read = Salvage(&mut salvaged).deserialize(&mut serde_json::Deserializer::from_slice(body));
    salvaged.is_whole &= read.is_ok();
    salvaged
}

/// Reads the review and its request alike, keeping what it finds even if the rest fails.
struct Salvage<'s, 'a>(&'s mut Salvaged<'a>);

impl<'a> DeserializeSeed<'a> for Salvage<'_, 'a> {
    type Value = ();

    fn deserialize<D: Deserializer<'a>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'a> Visitor<'a> for Salvage<'_, 'a> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut fields: A) -> Result<(), A::Error> {
        while let Some(name) = fields.next_key::<String>()? {
            match name.as_str() {
                "request" => fields.next_value_seed(Salvage(self.0))?,
                "uid" => self.0.uid = fields.next_value()?,
                "apiVersion" => {
                    self.0.is_whole = fields.next_value::<&RawValue>()?.get().trim_matches('"') == API_VERSION
                }
                "kind" => {
                    let kind = serde_json::from_str(fields.next_value::<&RawValue>()?.get()).ok();
                    self.0.kind = kind.or(self.0.kind.take());
                }
                _ => drop(fields.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refusal(field: &str, opener: &str, depth: usize) -> Option<String> {
        let nested =
            format!("{}0{}", opener.repeat(depth - AROUND_THE_SPEC), "]".repeat(depth - AROUND_THE_SPEC));
        let request = format!(
            r#"{{"uid":"u","kind":{{"version":"v1","kind":"A"}},"operation":"CREATE","object":{{"{field}":{nested}}}}}"#
        );
        parse(
            format!(r#"{{"apiVersion":"{API_VERSION}","kind":"AdmissionReview","request":{request}}}"#)
                .as_bytes(),
        )
        .err()
    }

    #[test]
    fn the_depth_limit_is_exact_whatever_the_strings_of_a_spec_hold() {
        for (field, opener) in [("status", "["), ("spec", "["), ("spec", r#"["]]","#), ("spec", r#"["[[","#)]
        {
            assert_eq!(refusal(field, opener, DEEPEST), None, "{opener}");
            assert_eq!(
                refusal(field, opener, DEEPEST + 1).as_deref(),
                Some("it nests more than 128 deep"),
                "{opener}"
            );
        }
    }

    #[test]
    fn hidden_depth_in_a_skipped_part_costs_no_stack() {
        assert_eq!(refusal("status", r#"["]]","#, 500_000), None);
    }
}
