//! One plan for each of the three kinds.

pub mod cluster;
mod lanes;
pub mod mon_cluster;
pub mod monitor;
mod reasons;

use serde::Serialize;
use serde_json::json;

use crate::reconcile::Plan;

fn with_status(plan: Plan, status: impl Serialize) -> Plan {
    let status = json!(status);
    plan.with_status(move |_| status.clone())
}
