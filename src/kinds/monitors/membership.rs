//! Who joins the roster and who leaves it, and when.

use super::{
    names::{FINALIZER, FSID_ANNOTATION},
    observed::{Monitor, Observed},
    roster::{Member, Membership, Removal, Roster},
};
use crate::reconcile::Anchor;

impl Observed<'_> {
    pub fn roster(&self) -> Roster {
        Roster {
            fsid: self.fsid().to_owned(),
            founder: self.founder.clone(),
            founded: self.is_founded,
            members: self
                .monitors
                .iter()
                .filter_map(|(id, monitor)| Some((id.clone(), monitor.member?)))
                .collect(),
        }
    }

    /// Whether a store may have been made, which fixes the keys and the fsid.
    pub fn has_begun(&self) -> bool {
        self.is_founded || self.monitors.values().any(|monitor| monitor.member.is_some())
    }

    /// The fsid that the stores were made for, if it is not the CephCluster's.
    pub fn other_fsid(&self) -> Option<&str> {
        let recorded = Some(self.recorded.fsid.as_str()).filter(|fsid| !fsid.is_empty() && self.has_begun());
        let on_claims = self.claims.iter().filter_map(|claim| claim.meta.annotation(FSID_ANNOTATION));
        recorded.into_iter().chain(on_claims).find(|fsid| !fsid.eq_ignore_ascii_case(self.fsid()))
    }

    /// Takes the decisions that are due. They hold only once they are recorded.
    pub fn advance_roster(&mut self) {
        self.advance_removals();
        if self.is_enabled() && self.admin_keyring.is_some() {
            self.admit_newcomers();
            let next = self.next_removal().filter(|(_, removal)| *removal == Removal::Remove);
            let id = next.map(|(monitor, _)| monitor.id.clone());
            if let Some(monitor) = id.and_then(|id| self.monitors.get_mut(&id)) {
                monitor.set_membership(Membership::Leaving);
            }
        }
    }

    fn advance_removals(&mut self) {
        let (has_survivor, is_founded) = (self.has_survivor(), self.is_founded);
        for monitor in self.monitors.values_mut() {
            let is_cleared = monitor.pod.is_none() && monitor.claim.is_none() && monitor.service.is_none();
            match monitor.membership() {
                Some(_) if is_cleared && monitor.is_removed(is_founded) => {
                    monitor.member = None;
                    self.founder.take_if(|founder| *founder == monitor.id);
                }
                Some(Membership::Leaving) if monitor.has_completed(Removal::Remove) => {
                    monitor.set_membership(Membership::Stopping)
                }
                // The quorum went with it, so it may have added itself again.
                Some(Membership::Stopping) if !has_survivor && monitor.jobs.is_empty() => {
                    monitor.set_membership(Membership::Leaving)
                }
                _ => {}
            }
        }
    }

    /// The founder starts alone. Were others to copy its store while it still had the right to
    /// make a new one, losing its disk would found a second cluster beside theirs.
    fn admit_newcomers(&mut self) {
        let room = match (self.is_founded, &self.founder) {
            (true, _) => usize::MAX,
            (false, None) => 1,
            (false, Some(_)) => 0,
        };
        let candidates =
            self.monitors.values_mut().filter(|monitor| monitor.is_enabled() && !monitor.is_deleted());
        for monitor in candidates.take(room) {
            let is_held = monitor.declared.as_ref().is_some_and(|declared| {
                declared.object.meta.has_finalizer(FINALIZER) && Anchor::is_recorded_on(&declared.object.meta)
            });
            if let Some(address) = monitor.service_address()
                && is_held
                && monitor.member.is_none()
                && monitor.jobs.is_empty()
            {
                monitor.member = Some(Member { address, membership: Membership::Joining });
                self.founder = (!self.is_founded).then(|| monitor.id.clone());
            }
        }
    }
}

impl Monitor<'_> {
    /// Whether its store may be deleted: Ceph has confirmed that it is out of the map, or it was to
    /// found the cluster and never got a volume.
    pub fn is_removed(&self, is_founded: bool) -> bool {
        let has_volume = || self.claim.is_some_and(|claim| claim.value("spec.volumeName").is_string());
        match self.membership() {
            Some(Membership::Stopping) => self.has_completed(Removal::Confirm),
            Some(Membership::Joining) => !is_founded && self.is_deleted() && !has_volume(),
            _ => false,
        }
    }
}
