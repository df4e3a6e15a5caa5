//! What must not be forgotten: who founds the cluster, and who may be in Ceph's map at which address.
//!
//! It is one annotation on the `mon.` keyring's Secret, so it changes atomically, outlives every
//! other object and is in any backup that has the key. Each change is written before it is acted on.

use std::{collections::BTreeMap, net::IpAddr};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::object::{Meta, Stored};

const ANNOTATION: &str = "stowgate.dev/roster";

#[derive(Clone, Debug, Default, Deserialize, Serialize, PartialEq)]
pub struct Roster {
    pub fsid: String,
    /// The one monitor that may make a store from nothing. None may once the cluster is founded.
    pub founder: Option<String>,
    pub founded: bool,
    #[serde(rename = "seats")]
    pub members: BTreeMap<String, Member>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq)]
pub struct Member {
    pub address: IpAddr,
    #[serde(rename = "standing")]
    pub membership: Membership,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize, PartialEq, Eq)]
pub enum Membership {
    /// Its pod may run, so Ceph's map may list it already.
    Joining,
    /// It has been seen in quorum.
    Member,
    /// It is being taken out of the map, and runs on, since that may need its vote.
    Leaving,
    /// It was taken out, but a running monitor can add itself again. So it is stopped, and its
    /// store is kept until Ceph confirms that it is still out.
    Stopping,
}

impl Roster {
    /// One that is absent or unreadable is empty, and is then recovered from the claims.
    pub fn on(secret: &Meta) -> Self {
        secret.annotation(ANNOTATION).and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default()
    }

    pub fn as_patch(&self) -> Value {
        json!({"metadata": {"annotations": {ANNOTATION: json!(self).to_string()}}})
    }
}

pub const STEP_LABEL: &str = "stowgate.dev/removal";

/// A Job takes a monitor out of the map twice: while the monitor still votes, and again once it has stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Removal {
    Remove,
    Confirm,
}

impl Removal {
    pub fn of(job: &Stored) -> Self {
        if job.meta.label(STEP_LABEL) == Some(Self::Confirm.verb()) { Self::Confirm } else { Self::Remove }
    }

    pub fn verb(self) -> &'static str {
        match self {
            Self::Remove => "remove",
            Self::Confirm => "confirm",
        }
    }
}
