//! When the API server calls Stowgate about a kind. The chart's webhooks are generated from this.

use serde::Serialize;

/// Conditions are in CEL, and the API server decides them itself.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Calls {
    /// The writes that are validated.
    pub operations: &'static [&'static str],
    /// Whether those writes fail while Stowgate is down.
    pub writes_fail_closed: bool,
    pub deletions_fail_closed: bool,
    /// Keeps Stowgate out of the ordinary writes of a kind that is not Ceph's. `check` and `audit` judge the rest.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub only_if: Option<&'static str>,
    /// Must hold wherever the defaults could change anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mutate_if: Option<&'static str>,
    /// Only the deletion of an object with this label is judged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deletion_label: Option<&'static str>,
    /// Where it is not the resource's own, as for a kind whose releases differ in it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<&'static str>,
    /// Its rights are checked even where its family is not reconciled.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub always_authorised: bool,
}

impl Calls {
    pub const OPEN: Self = Self {
        operations: &["CREATE", "UPDATE"],
        writes_fail_closed: false,
        deletions_fail_closed: false,
        only_if: None,
        mutate_if: None,
        deletion_label: None,
        scope: None,
        always_authorised: false,
    };
    pub const CLOSED: Self = Self { writes_fail_closed: true, ..Self::OPEN };

    pub const fn only_if(condition: &'static str) -> Self {
        Self { only_if: Some(condition), ..Self::OPEN }
    }

    pub const fn mutate_if(condition: &'static str) -> Self {
        Self { mutate_if: Some(condition), ..Self::CLOSED }
    }
}
