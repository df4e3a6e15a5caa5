//! An entry of `status.conditions`, ours or anyone's.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct Condition {
    /// What it speaks of, such as `Ready`.
    #[serde(rename = "type")]
    pub kind: String,
    /// Whether that holds.
    pub status: Truth,
    /// One word that names the cause.
    #[serde(default)]
    pub reason: String,
    /// The cause in full, and what to do about it.
    #[serde(default)]
    pub message: String,
    /// The generation that it speaks of.
    pub observed_generation: Option<i64>,
    /// When `status` last changed.
    #[schemars(extend("format" = "date-time"))]
    pub last_transition_time: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema, PartialEq, Eq)]
pub enum Truth {
    True,
    False,
    #[default]
    Unknown,
}

impl Condition {
    pub fn is_true(&self) -> bool {
        self.status == Truth::True
    }
}
