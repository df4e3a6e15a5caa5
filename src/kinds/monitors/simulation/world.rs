//! The kubelet, the user and the faults, and what must hold through all of it.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{
    ceph::Ceph,
    client::{Request, Verb},
    controller::{Controller, sources},
    server::{Server, is_deleting, name_of, text},
};
use crate::{
    kinds::monitors::{
        api::{CLUSTERS, MON_CLUSTERS, MONS},
        names::{self, ID_LABEL},
        quorum::majority,
        roster::Roster,
        sources::{CLAIMS, CONFIG_MAPS, JOBS, PODS, SECRETS, SERVICES},
    },
    reconcile::Step,
    testing::stored,
};

const CLUSTER: &str = "main";
const KEYRINGS: [&str; 2] = ["ceph-main-mon-keyring", "ceph-main-client.admin-keyring"];

/// A monitor's id, which is also the name of its CephMon and its claim.
type Id = &'static str;

#[derive(Clone, Copy, Debug)]
pub enum Fault {
    Crash,
    Add(Id),
    Delete(Id),
    Toggle(Id),
    DeletePod(Id),
    Evict(Id),
    ToggleHang(Id),
    WipeDisk(Id),
    DeleteClaim(Id),
    DeleteService(Id),
    ChangeImage,
    ChangeConfig,
    ToggleCluster,
    DeleteDerived,
    DeleteJobs,
    DeleteAndApplyAll,
    BackUpKeys,
    LoseKey(bool),
    RestoreKeys,
}

#[derive(Default)]
pub struct World {
    pub ceph: Ceph,
    pub controller: Controller,
    server: Server,
    hung: BTreeSet<String>,
    backups: BTreeMap<String, Value>,
    /// A fault took the last copy of the data, so no quorum may ever come.
    is_beyond_repair: bool,
    dice: u64,
}

impl World {
    pub fn new(seed: u64) -> Self {
        Self::of(seed, &["a", "b", "c"])
    }

    pub fn of(seed: u64, ids: &[&str]) -> Self {
        let mut world = Self { dice: seed, ..Self::default() };
        world.apply(ids.iter().copied());
        world.controller.crash(&world.server);
        world
    }

    pub fn suffer(&mut self, fault: Fault) {
        let (server, serial) = (&mut self.server, self.dice.to_string());
        let toggled = |object: Option<&Value>| json!({"spec": {"disabled": object.is_some_and(|it| it["spec"]["disabled"] != true)}});
        match fault {
            Fault::Crash => self.controller.crash(server),
            Fault::Add(id) => self.apply([id]),
            Fault::Delete(id) => server.delete(&MONS, id),
            Fault::Toggle(id) => server.patch(&MONS, id, &toggled(server.get(&MONS, id))),
            Fault::ToggleCluster => {
                server.patch(&CLUSTERS, CLUSTER, &toggled(server.get(&CLUSTERS, CLUSTER)))
            }
            Fault::DeletePod(id) => server.delete(&PODS, &names::pod(id)),
            Fault::Evict(id) => server.patch(&PODS, &names::pod(id), &json!({"status": {"phase": "Failed"}})),
            Fault::ToggleHang(id) => drop(self.hung.remove(id) || self.hung.insert(id.into())),
            Fault::WipeDisk(id) => {
                server.patch(
                    &PODS,
                    &names::pod(id),
                    &json!({"status": {"phase": "Pending", "conditions": null}}),
                );
                self.lose_store(id);
            }
            Fault::DeleteClaim(id) => {
                server.delete(&CLAIMS, id);
                server.delete(&PODS, &names::pod(id));
            }
            Fault::DeleteService(id) => server.delete(&SERVICES, &names::service(CLUSTER, id)),
            Fault::ChangeImage => {
                server.patch(&CLUSTERS, CLUSTER, &json!({"spec": {"monImage": {"tag": serial}}}))
            }
            Fault::ChangeConfig => {
                server.patch(&CLUSTERS, CLUSTER, &json!({"spec": {"config": {"mon": {"a": serial}}}}))
            }
            Fault::DeleteDerived => server.delete(&MON_CLUSTERS, CLUSTER),
            Fault::DeleteJobs => server.names(&JOBS).iter().for_each(|job| server.delete(&JOBS, job)),
            Fault::DeleteAndApplyAll => self.delete_and_apply_all(),
            Fault::BackUpKeys => {
                self.backups.extend(server.all(&SECRETS).map(|it| (name_of(it).into(), it.clone())))
            }
            Fault::LoseKey(is_admin) => {
                let name = KEYRINGS[usize::from(is_admin)];
                if let Some(secret) = server.get(&SECRETS, name) {
                    self.backups.entry(name.into()).or_insert(secret.clone());
                }
                server.delete(&SECRETS, name);
            }
            Fault::RestoreKeys => {
                for (name, backup) in std::mem::take(&mut self.backups) {
                    let is_early = name == KEYRINGS[0] && !Roster::on(&stored(backup.clone()).meta).founded;
                    // Such a backup is of a cluster that is yet to be founded, and may bring that about.
                    self.ceph.is_announced &= !(server.create(&SECRETS, backup) && is_early);
                }
            }
        }
    }

    pub fn run(&mut self, ticks: usize) {
        for _ in 0..ticks {
            let choice = self.roll();
            match self.roll() % 16 {
                0..=1 => self.start_pass(choice),
                2..=7 => self
                    .controller
                    .proceed(&mut self.server, choice, |server, request| check(server, &self.ceph, request)),
                8..=9 => {
                    let caught_up = sources().enumerate().filter(|(index, _)| choice >> index & 1 == 1);
                    caught_up.for_each(|(_, source)| self.controller.refresh(&self.server, source));
                }
                10..=13 => {
                    let pods = self.server.names(&PODS);
                    pods.get(choice % pods.len().max(1)).into_iter().for_each(|pod| self.kubelet(pod));
                }
                _ => self.run_controllers(),
            }
            let status = self.server.get(&MON_CLUSTERS, CLUSTER).map(|it| &it["status"]["monClusterState"]);
            self.ceph.is_announced |= status.is_some_and(|state| state == "In Quorum");
        }
    }

    /// Runs until nothing is written any more.
    pub fn settle(&mut self) {
        for _ in 0..100 {
            let version = self.server.version;
            self.run(300);
            if self.server.version == version && self.controller.is_idle(&self.server) {
                return;
            }
        }
        panic!("the writes never stop: {}", self.describe());
    }

    /// Ends every fault and does what the status asks of a user, then expects all to be well.
    pub fn assert_converges(&mut self) {
        self.hung.clear();
        self.suffer(Fault::RestoreKeys);
        self.server.patch(&CLUSTERS, CLUSTER, &json!({"spec": {"disabled": false}}));
        for id in self.server.names(&MONS) {
            self.server.patch(&MONS, &id, &json!({"spec": {"disabled": false}}));
        }
        self.settle();
        let keyring = self.server.get(&SECRETS, KEYRINGS[0]).cloned().unwrap();
        let mut missing = BTreeSet::from_iter(Roster::on(&stored(keyring).meta).members.into_keys());
        missing.extend(self.server.all(&MONS).all(is_deleting).then(|| "z".to_owned()));
        self.apply(missing.iter().map(String::as_str));
        self.settle();
        if self.is_beyond_repair && self.ceph.quorum().is_empty() {
            return;
        }

        let (ids, story) = (BTreeSet::from_iter(self.server.names(&MONS)), self.describe());
        assert_eq!((&self.ceph.map, &self.ceph.quorum()), (&ids, &ids), "{story}");
        assert_eq!(BTreeSet::from_iter(self.server.names(&CLAIMS)), ids, "{story}");
        assert_eq!(
            (self.server.names(&SERVICES).len(), self.server.names(&JOBS).len()),
            (ids.len() + 1, 0),
            "{story}"
        );
        let status = &self.server.get(&CLUSTERS, CLUSTER).unwrap()["status"];
        assert_eq!(
            [text(&status["state"]), text(&status["quorum"])],
            ["Running", &format!("{0}/{0}", ids.len())]
        );
        assert!(
            self.server.all(&MONS).all(|it| it["status"]["monState"] == "In Quorum" && !is_deleting(it)),
            "{story}"
        );
        let tag = text(&self.server.get(&CLUSTERS, CLUSTER).unwrap()["spec"]["monImage"]["tag"]);
        assert!(
            self.server.all(&PODS).all(|pod| text(&pod["spec"]["containers"][0]["image"]).ends_with(tag))
        );
    }

    fn apply<'a>(&mut self, ids: impl IntoIterator<Item = &'a str>) {
        let spec = json!({"fsid": "3f2b8c1e-5a47-4d09-9c66-0e1d2a7b4f58"});
        self.server.create(&CLUSTERS, json!({"metadata": {"name": CLUSTER}, "spec": spec}));
        for id in ids {
            self.server
                .create(&MONS, json!({"metadata": {"name": id}, "spec": {"clusterName": CLUSTER, "id": id}}));
        }
    }

    fn delete_and_apply_all(&mut self) {
        let ids = self.server.names(&MONS);
        ids.iter().for_each(|id| self.server.delete(&MONS, id));
        let pause = self.roll() % 100;
        self.run(pause);
        self.server.delete(&CLUSTERS, CLUSTER);
        self.settle();
        assert_eq!(self.server.names(&MONS), [""; 0]);
        self.apply(ids.iter().map(String::as_str));
    }

    fn lose_store(&mut self, id: &str) {
        self.is_beyond_repair |= self.ceph.map.contains(id) && !self.ceph.survives_without(id);
        self.ceph.stores.remove(id);
        self.ceph.up.remove(id);
    }

    /// A plan may stop a monitor that is meant to run only if the rest of Ceph's map can carry on.
    fn start_pass(&mut self, choice: usize) {
        let Some(pass) = self.controller.start(&self.server, choice) else { return };
        if self.server.get(&CLUSTERS, CLUSTER).is_none_or(|cluster| cluster["spec"]["disabled"] == true) {
            return;
        }
        let is_voter = |pod: &&Value| {
            let id = text(&pod["metadata"]["labels"][ID_LABEL]);
            pod["status"]["phase"] == "Running"
                && pod["status"]["conditions"][0]["status"] == "True"
                && !is_deleting(pod)
                && self.ceph.map.contains(id)
        };
        let is_wanted = |id| {
            self.server.get(&MONS, id).is_some_and(|it| it["spec"]["disabled"] != true && !is_deleting(it))
        };
        let is_restart = |step: &&Step| match step {
            Step::Delete(resource, pod) if *resource == PODS.resource => {
                let live = self.server.get(&PODS, &pod.meta.name).filter(is_voter);
                live.is_some_and(|live| is_wanted(text(&live["metadata"]["labels"][ID_LABEL])))
            }
            _ => false,
        };
        let is_fresh = pass.plan.is_irreversible(None, &Default::default());
        let restarts =
            pass.plan.stages.iter().flatten().flat_map(|lane| &lane.steps).filter(is_restart).count();
        let (voters, size) = (self.server.all(&PODS).filter(is_voter).count(), self.ceph.map.len());
        let is_safe = restarts == 1 && (voters > majority(size) || voters == size);
        assert!(!is_fresh || restarts == 0 || is_safe, "{restarts} restarts with {voters} of {size} up");
    }

    /// One step in a pod's life. Readiness is only as recent as the last such step.
    fn kubelet(&mut self, name: &str) {
        let pod = self.server.get(&PODS, name).unwrap();
        let id = text(&pod["metadata"]["labels"][ID_LABEL]).to_owned();
        let address = text(&pod["spec"]["containers"][0]["env"][1]["value"]).to_owned();
        let (phase, is_deleted) = (text(&pod["status"]["phase"]).to_owned(), is_deleting(pod));
        self.ceph.up.remove(&id);
        if is_deleted {
            return self.server.release(&PODS, name);
        }
        if phase == "Failed" || (phase != "Running" && !self.initialise(&id, &address)) {
            return;
        }
        let service = self.server.get(&SERVICES, &names::service(CLUSTER, &id));
        let is_reachable =
            service.is_some_and(|service| service["spec"]["clusterIP"] == self.ceph.stores[&id].address);
        if is_reachable && !self.hung.contains(&id) && !self.ceph.is_expelled(&id) {
            self.ceph.up.insert(id.clone());
        }
        let ready = if phase == "Running" && self.ceph.quorum().contains(&id) { "True" } else { "False" };
        let status = json!({"phase": "Running", "conditions": [{"type": "Ready", "status": ready}]});
        self.server.patch(&PODS, name, &json!({"status": status}));
        if phase == "Running" {
            self.ceph.synchronise(&id);
        }
    }

    fn initialise(&mut self, id: &str, address: &str) -> bool {
        let Some(claim) = self.server.get(&CLAIMS, id).filter(|claim| !is_deleting(claim)) else {
            return false;
        };
        if claim["spec"]["volumeName"].is_null() {
            self.server.patch(&CLAIMS, id, &json!({"spec": {"volumeName": id}}));
            return false;
        }
        let has_keys = self.ceph.stores.contains_key(id) || self.server.all(&SECRETS).count() == 2;
        let monmap = self.server.get(&CONFIG_MAPS, &names::monmap(CLUSTER)).map(|monmap| &monmap["data"]);
        has_keys
            && monmap.is_some_and(|map| {
                self.ceph.make_store(id, address, text(&map["members"]), text(&map["founder"]))
            })
    }

    /// Garbage collection, volume protection, Jobs, and a client of Ceph.
    fn run_controllers(&mut self) {
        sources().for_each(|source| self.server.collect_garbage(source));
        for id in self.server.names(&CLAIMS) {
            let pod = self.server.get(&PODS, &names::pod(&id));
            if self.server.get(&CLAIMS, &id).is_some_and(is_deleting)
                && pod.is_none_or(|pod| pod["status"]["phase"] != "Running")
            {
                self.server.release(&CLAIMS, &id);
                self.lose_store(&id);
            }
        }
        let pending: Vec<_> = self.server.all(&JOBS).filter(|job| job["status"].is_null()).cloned().collect();
        for job in pending {
            if !self.ceph.quorum().is_empty() {
                let is_removed = self.ceph.remove(text(&job["metadata"]["labels"][ID_LABEL]));
                let condition =
                    json!({"type": if is_removed { "Complete" } else { "Failed" }, "status": "True"});
                self.server.patch(&JOBS, name_of(&job), &json!({"status": {"conditions": [condition]}}));
            }
        }
        self.ceph.commit();
    }

    fn roll(&mut self) -> usize {
        self.dice = self.dice.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.dice >> 33) as usize
    }

    fn describe(&self) -> String {
        let roster = self
            .server
            .get(&SECRETS, KEYRINGS[0])
            .map(|secret| secret["metadata"]["annotations"].to_string());
        let names = [&MONS, &PODS, &CLAIMS, &JOBS].map(|source| self.server.names(source));
        format!("map {:?}, up {:?}, objects {names:?}, roster {roster:?}", self.ceph.map, self.ceph.up)
    }
}

/// Looks at each request just before it is served.
fn check(server: &Server, ceph: &Ceph, Request { resource, name, verb, .. }: &Request) {
    let (is_secret, is_claim) = (*resource == SECRETS.resource, *resource == CLAIMS.resource);
    match verb {
        Verb::Create(_) if is_secret && server.get(&SECRETS, name).is_none() => {
            assert!(ceph.stores.is_empty(), "a new key in {name}, though there are stores");
        }
        Verb::Apply(_) => assert!(!is_secret && !is_claim),
        Verb::Patch { patch, .. } => assert!(patch.as_object().unwrap().keys().eq(["metadata"])),
        Verb::Delete { .. } => {
            let is_needed = ceph.map.contains(name) && ceph.stores.contains_key(name);
            assert!(!(is_secret || is_claim && is_needed), "{name} is deleted while Ceph needs it");
        }
        Verb::Create(_) | Verb::Get => {}
    }
}
