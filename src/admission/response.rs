//! The response of an AdmissionReview.

use base64::{Engine, prelude::BASE64_STANDARD};
use json_patch::Patch;
use serde::Serialize;
use serde_json::{Value, json};

use super::review::{API_VERSION, Operation};
use crate::{
    object::Resource,
    policy::{Finding, Verdict},
    text,
};

/// Past 4,096 characters of warnings, the API server cuts and drops them.
const WARNING_BUDGET: usize = 4000;

#[derive(Debug, Default)]
pub struct Response {
    uid: String,
    pub kind: Option<&'static Resource>,
    pub(super) name: String,
    pub(super) operation: Operation,
    /// The command that lets a protected object through.
    pub(super) waiver: Option<String>,
    /// The object is part of a Helm release.
    pub(super) is_helms: bool,
    pub(super) verdict: Verdict,
    pub(super) patch: Patch,
    refusal: Option<ReviewError>,
}

/// Why a review could not be judged at all.
#[derive(Debug)]
pub struct ReviewError {
    pub code: u16,
    pub reason: &'static str,
    pub cause: String,
}

impl ReviewError {
    pub fn new(code: u16, reason: &'static str, cause: impl Into<String>) -> Self {
        Self { code, reason, cause: cause.into() }
    }

    pub fn malformed(cause: &str) -> Self {
        Self::new(400, "BadRequest", text::one_line(cause.to_owned()))
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Review<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Body<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Body<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl Response {
    pub fn admit(uid: &str) -> Self {
        Self { uid: uid.to_owned(), ..Self::default() }
    }

    pub fn refused(self, refusal: ReviewError) -> Self {
        tracing::warn!(cause = refusal.cause, "refused a review");
        Self { refusal: Some(refusal), ..self }
    }

    /// One word, for metrics and logs.
    pub fn result(&self) -> &'static str {
        match &self.refusal {
            Some(_) => "refused",
            None if self.verdict.is_denied() => "denied",
            None if !self.patch.is_empty() => "patched",
            None if !self.verdict.findings.is_empty() => "warned",
            None => "admitted",
        }
    }

    /// The API server reads the body only of a 200, which needs the uid.
    pub fn http_status(&self) -> u16 {
        self.refusal.as_ref().filter(|_| self.uid.is_empty()).map_or(200, |refusal| refusal.code)
    }

    pub fn to_json(&self) -> serde_json::Result<Vec<u8>> {
        let status = self.status();
        let patch = (!self.patch.is_empty()).then(|| serde_json::to_vec(&self.patch)).transpose()?;
        let response = Body {
            uid: &self.uid,
            allowed: status.is_none(),
            status,
            patch_type: patch.as_ref().map(|_| "JSONPatch"),
            patch: patch.map(|patch| BASE64_STANDARD.encode(patch)),
            warnings: self.warnings(),
        };
        serde_json::to_vec(&Review { api_version: API_VERSION, kind: "AdmissionReview", response })
    }

    fn subject(&self) -> String {
        format!("{} {}", self.kind.map_or("", |resource| resource.kind), text::quote(&self.name))
    }

    /// The first reason for a denied deletion, on one line.
    pub(super) fn denied_deletion(&self) -> Option<String> {
        let denial = self.verdict.denials().next().filter(|_| self.operation == Operation::Delete)?;
        let (subject, problem) = (self.subject(), &denial.message.problem);
        Some(format!("Stowgate denied the deletion of {subject} ({}): {problem}", denial.rule.id))
    }

    fn status(&self) -> Option<Value> {
        if let Some(ReviewError { code, reason, cause }) = &self.refusal {
            let message = never_immutable(&format!("cannot judge this review: {cause}"));
            return Some(json!({"status": "Failure", "code": code, "reason": reason, "message": message}));
        }
        let resource = self.kind.filter(|_| self.verdict.is_denied())?;
        // Of a 422 kubectl prints only the causes, and other clients only the message, so both say it all.
        let causes = self.verdict.denials().map(|finding| {
            json!({"reason": "FieldValueInvalid", "field": finding.field.to_string(), "message": finding.explanation()})
        });
        let denials: Vec<_> = self.verdict.denials().map(ToString::to_string).collect();
        let subject = self.subject();
        // `kubectl apply --force` and Flux's `force` answer a 422 by deleting the stored object.
        let waiver = self
            .waiver
            .as_ref()
            .map(|command| format!("\nTo go ahead, first run: {command}"))
            .unwrap_or_default();
        let forbidden = |what| {
            (403, "Forbidden", format!("{subject} cannot be {what}:\n* {}{waiver}", denials.join("\n* ")))
        };
        let (code, reason, message) = match self.operation {
            Operation::Update => forbidden("changed in this way"),
            Operation::Delete => forbidden("deleted"),
            _ => (422, "Invalid", format!("{subject} is invalid: {}", denials.join(", "))),
        };
        Some(json!({
            "status": "Failure",
            "code": code,
            "reason": reason,
            "message": never_immutable(&message),
            "details": {
                "group": resource.group,
                "kind": resource.kind,
                "name": self.name,
                "causes": causes.collect::<Vec<_>>(),
            },
        }))
    }

    fn warnings(&self) -> Vec<String> {
        let mut length = 0;
        let fits = |warning: &String| {
            length += warning.len();
            length <= WARNING_BUDGET
        };
        // One command may delete many objects, and a warning does not say which it is about.
        let word = |warning: &Finding| match self.operation {
            Operation::Delete => format!("{}: {}: {}", warning.field, self.subject(), warning.explanation()),
            _ => warning.to_string(),
        };
        let mut warnings: Vec<_> = self.verdict.warnings().map(word).take_while(fits).collect();
        let unsaid = self.verdict.warnings().count() - warnings.len() + self.verdict.omitted;
        // `helm uninstall` prints no denial, but it does print warnings.
        warnings.splice(0..0, self.denied_deletion().filter(|_| self.is_helms));
        if unsaid > 0 {
            warnings
                .push(format!("{} did not fit in this answer", text::count(unsaid as u64, "more finding")));
        }
        warnings
    }
}

/// Flux's `force` deletes an object whose error holds one of these phrases, whatever the code. We
/// never write them, but a key or a value that we quote may.
fn never_immutable(message: &str) -> String {
    message.replace("is immutable", r"is\u{20}immutable").replace("immutable field", r"immutable\u{20}field")
}
