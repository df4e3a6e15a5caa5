//! Ceph's monitors: stores, the map, and the majority that it takes to change either.

use std::collections::{BTreeMap, BTreeSet};

use crate::kinds::monitors::quorum::majority;

#[derive(Default)]
pub struct Ceph {
    pub map: BTreeSet<String>,
    pub stores: BTreeMap<String, Store>,
    /// The daemons that run and can be reached.
    pub up: BTreeSet<String>,
    pub foundings: usize,
    /// Users have been told `In Quorum`.
    pub is_announced: bool,
    latest_commit: u64,
}

pub struct Store {
    pub address: String,
    /// Whom it asks for a copy while it has none.
    seeds: BTreeSet<String>,
    /// `None` until it has the cluster's data.
    commit: Option<u64>,
}

impl Ceph {
    /// What the init container does. False where it refuses.
    pub fn make_store(&mut self, id: &str, address: &str, members: &str, founder: &str) -> bool {
        if self.stores.contains_key(id) {
            return true;
        }
        let listed = members.lines().filter_map(|line| line.split(' ').next());
        let seeds: BTreeSet<_> =
            listed.filter(|seed| *seed != id || id == founder).map(str::to_owned).collect();
        let founds = seeds.contains(id);
        if founds {
            assert!(!self.is_announced, "mon.{id} founds a cluster after one was announced");
            assert!(self.stores.is_empty(), "mon.{id} founds a cluster beside another's stores");
            self.foundings += 1;
            self.map.clone_from(&seeds);
        } else if seeds.is_empty() {
            return false;
        }
        let commit = founds.then_some(self.latest_commit);
        self.stores.insert(id.to_owned(), Store { address: address.to_owned(), seeds, commit });
        true
    }

    /// A monitor that was in the map and no longer is exits.
    pub fn is_expelled(&self, id: &str) -> bool {
        !self.map.contains(id) && self.stores.get(id).is_some_and(|store| store.commit.is_some())
    }

    pub fn quorum(&self) -> BTreeSet<String> {
        let has_data = |id: &&String| self.stores.get(*id).is_some_and(|store| store.commit.is_some());
        let voters: BTreeSet<_> = self.map.intersection(&self.up).filter(has_data).cloned().collect();
        let holds = voters.len() >= majority(self.map.len()) && voters.iter().any(|id| self.is_current(id));
        if holds { voters } else { BTreeSet::new() }
    }

    /// An empty store copies a peer's. If the map lacks it, it adds itself, which takes a quorum.
    pub fn synchronise(&mut self, id: &str) {
        let Some(store) = self.stores.get(id).filter(|store| store.commit.is_none() && self.up.contains(id))
        else {
            return;
        };
        let can_copy = match self.map.contains(id) {
            true => self.map.intersection(&self.up).any(|peer| self.is_current(peer)),
            false => !self.quorum().is_empty() && !store.seeds.is_disjoint(&self.up),
        };
        if can_copy {
            self.commit();
            self.map.insert(id.to_owned());
            self.stores.get_mut(id).unwrap().commit = Some(self.latest_commit);
        }
    }

    /// `ceph mon ok-to-rm`, then `ceph mon rm`.
    pub fn remove(&mut self, id: &str) -> bool {
        let quorum = self.quorum();
        if quorum.is_empty() || (quorum.contains(id) && quorum.len() <= majority(self.map.len() - 1)) {
            return false;
        }
        self.commit();
        self.map.remove(id);
        true
    }

    /// A client's write.
    pub fn commit(&mut self) {
        let quorum = self.quorum();
        self.latest_commit += u64::from(!quorum.is_empty());
        quorum.iter().for_each(|id| self.stores.get_mut(id).unwrap().commit = Some(self.latest_commit));
    }

    /// Whether the latest data has another copy.
    pub fn survives_without(&self, id: &str) -> bool {
        self.map.iter().any(|other| other != id && self.is_current(other))
    }

    fn is_current(&self, id: &str) -> bool {
        self.stores.get(id).is_some_and(|store| store.commit == Some(self.latest_commit))
    }
}
