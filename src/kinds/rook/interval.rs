//! The intervals of health checks, which every kind has.

use serde::Deserialize;

use crate::{policy::prelude::*, syntax::duration};

rules! {
    /// The interval of a health check is not a Go duration.
    ///
    /// Rook's operator cannot decode the object, nor any list that holds it, so one bad value stops it for
    /// every object of that kind. Write a number with a unit, such as `60s`. The largest unit is `h`.
    INTERVAL_FORMAT = Deny "rook-interval-format";
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct Periodic {
    /// Here alone the empty string is not the same as unset.
    pub interval: Option<String>,
}

#[derive(Default, Deserialize, PartialEq)]
#[serde(default)]
pub struct StatusCheck {
    mirror: Periodic,
}

impl Periodic {
    pub fn check(&self, path: Path<'_>, findings: &mut Findings) {
        if let Some(interval) = &self.interval
            && let Err(error) = duration::parse(interval)
        {
            let message = fix(
                format!("{} {error}, which keeps Rook from reading any object of this kind", quote(interval)),
                "write one such as 60s",
            );
            findings.add(&INTERVAL_FORMAT, path.field("interval"), message);
        }
    }
}

impl StatusCheck {
    /// `owner` is the pool or the filesystem.
    pub fn check(&self, owner: Path<'_>, findings: &mut Findings) {
        self.mirror.check(owner.field("statusCheck.mirror"), findings);
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::rook::*;

    #[test]
    fn every_interval_is_a_duration() {
        let denied = |field: &str| format!("deny rook-interval-format spec.{field}.interval");
        for daemon in ["mon", "osd", "status"] {
            let every =
                |interval| format!("healthCheck: {{daemonHealth: {{{daemon}: {{interval: '{interval}'}}}}}}");
            let denied = denied(&format!("healthCheck.daemonHealth.{daemon}"));
            CLUSTER.creates(&[
                (&every("45s"), ""),
                (&every("0"), ""),
                (&every("45"), &denied),
                (&every(""), &denied),
            ]);
        }
        CLUSTER.creates(&[("external: {enable: true}, monitoring: {interval: 1d}", &denied("monitoring"))]);
        let daily = "statusCheck: {mirror: {interval: 1d}}";
        BLOCK_POOL.creates(&[(daily, &denied("statusCheck.mirror"))]);
        STORE.creates(&[(&format!("dataPool: {{{daily}}}"), &denied("dataPool.statusCheck.mirror"))]);
        FILESYSTEM.creates(&[
            (daily, &denied("statusCheck.mirror")),
            (
                &format!("dataPools: [], metadataPool: {{{daily}}}"),
                &(denied("metadataPool.statusCheck.mirror")
                    + "\nwarn filesystem-no-data-pools spec.dataPools"),
            ),
        ]);
    }
}
