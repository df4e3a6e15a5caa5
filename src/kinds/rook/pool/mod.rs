//! The rules for one pool, wherever it is declared.

mod api;
pub mod capacity;
pub mod changes;
pub mod layout;
pub mod settings;

pub use api::Pool;
use api::Scheme;
pub use capacity::ClusterInfo;

use super::would_deny;
use crate::policy::prelude::*;

/// Rook keeps two copies in each data zone of a stretch cluster.
const STRETCH_SIZE: u64 = 4;

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Block,
    Metadata,
    Data,
}

/// A pool spec, with its field path and the cluster that it belongs to.
#[derive(Clone, Copy)]
pub struct PoolContext<'a> {
    pub pool: &'a Pool,
    pub path: Path<'a>,
    pub role: Role,
    /// Whether Rook creates the pool. It validates some that it then does not use.
    pub built: bool,
    pub cluster: &'a ClusterInfo<'a>,
}

/// Checks the `metadataPool` and `dataPool` of an object store or a zone, in that order.
pub fn check_pair<'a>(
    pools: [&'a Pool; 2],
    old: Option<[&'a Pool; 2]>,
    built: bool,
    cluster: &'a ClusterInfo<'a>,
    findings: &mut Findings,
) {
    let fields = [("spec.metadataPool", Role::Metadata), ("spec.dataPool", Role::Data)];
    let old = old.map_or([None; 2], |old| old.map(Some));
    for (((path, role), pool), old) in fields.into_iter().zip(pools).zip(old) {
        if !pool.is_unset() {
            PoolContext { pool, path: Path::new(path), role, built, cluster }.check(old, findings);
        }
    }
}

impl<'a> PoolContext<'a> {
    /// `old` is the former version of the same Ceph pool, if Rook built that.
    pub fn check(&self, old: Option<&'a Pool>, findings: &mut Findings) {
        layout::check(self, findings);
        layout::isa_chunks(
            self,
            old.is_some_and(|old| old.erasure_coded == self.pool.erasure_coded),
            findings,
        );
        settings::check(self, findings);
        capacity::check(self, findings);
        if let Some(old) = old.filter(|old| self.built && *old != self.pool && self.could_have_existed(old)) {
            changes::check(self, old, findings);
        }
    }

    /// Whether Ceph can hold a pool laid out as `old`. One that never worked may be corrected freely.
    pub fn could_have_existed(&self, old: &'a Pool) -> bool {
        let former = Self { pool: old, ..*self };
        !would_deny(|findings| {
            layout::check(&former, findings);
            layout::isa_chunks(&former, true, findings);
            capacity::check(&former, findings);
        })
    }

    fn report(&self, findings: &mut Findings, rule: &'static Rule, field: &str, message: Message) {
        self.report_as(findings, rule.severity, rule, self.path.field(field), message);
    }

    /// Names the pool where it is one of several.
    fn report_as(
        &self,
        findings: &mut Findings,
        severity: Severity,
        rule: &'static Rule,
        path: Path<'_>,
        message: Message,
    ) {
        let is_listed = self.role == Role::Data && !self.pool.name.is_empty();
        let message =
            if is_listed { message.after(format!("in pool {}, ", quote(&self.pool.name))) } else { message };
        findings.add_as(severity, rule, path, message);
    }
}
