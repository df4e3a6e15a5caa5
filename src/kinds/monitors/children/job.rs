//! The Job that takes a monitor out of Ceph's map.

use serde_json::json;

use super::{labels, mon_host, pod::Template};
use crate::{
    kinds::monitors::{
        api::MON_CLUSTER,
        names,
        observed::{Monitor, Observed},
        roster::{Removal, STEP_LABEL},
        sources::JOBS,
    },
    object::{Meta, Stored},
    reconcile::Child,
};

/// Readiness lags by seconds, so Ceph has the last word. Both commands pass for a monitor that is out.
const SCRIPT: &str = r#"for verb in ok-to-rm rm; do
  timeout 60 ceph --mon-host "$MON_HOST" --keyring /keyrings/client.admin/keyring mon "$verb" "$MON_ID"
done"#;

impl Removal {
    pub fn job(
        self,
        observed: &Observed<'_>,
        template: &Template,
        parent: &Meta,
        monitor: &Monitor<'_>,
    ) -> Child {
        let others = observed.in_roster().filter(|other| other.id != monitor.id && other.is_ready());
        let container = template.container("ceph", &[], json!({
            "command": ["sh", "-ec", SCRIPT],
            "env": [{"name": "MON_ID", "value": monitor.id}, {"name": "MON_HOST", "value": mon_host(others)}],
            "resources": monitor.declared.as_ref().map(|declared| &declared.spec.resources),
        }));
        let pod = template.pod_spec(
            observed,
            [],
            json!({
                "containers": [container],
                "restartPolicy": "Never",
                "terminationGracePeriodSeconds": 1,
                "tolerations": monitor.declared.as_ref().map(|declared| &declared.spec.placement.tolerations),
            }),
        );
        let mut labels = labels(observed, &monitor.id);
        json_patch::merge(&mut labels, &json!({STEP_LABEL: self.verb()}));
        let body = json!({
            "metadata": {"labels": labels},
            "spec": {"backoffLimit": 2, "activeDeadlineSeconds": 600, "template": {"spec": pod}},
        });
        let key = observed.key(names::job(&observed.cluster.name, self.verb(), &monitor.id));
        Child::new(&JOBS, key, body).controlled_by(&MON_CLUSTER, parent)
    }
}

pub fn has_failed(job: &Stored) -> bool {
    job.condition("Failed").is_some_and(|failed| failed.is_true())
}
