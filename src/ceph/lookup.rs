//! Following the declared links forwards, to check a write.

use super::{
    links::{IDS, Link, POOL_CODED, Place, Target},
    *,
};
use crate::{
    object::Snapshot,
    policy::{Findings, RuleContext},
    text::{fix, quote},
};

/// Each is compared with every name that there is.
const MOST_JUDGED: usize = 20;

/// What the links of this kind lead to.
pub fn targets_of(resource: &Resource) -> Vec<&'static WatchSpec> {
    let needs = |link: &'static Link| {
        let ids = if matches!(link.place, Place::ClusterId(_)) { &IDS[..] } else { &[] };
        ids.iter().map(|id| id.source).chain([link.to.source, &CLUSTERS])
    };
    Link::from(resource).filter(|link| link.rule.is_some()).flat_map(needs).collect()
}

/// The namespace of the Rook cluster that a `clusterID` stands for.
pub fn namespace_of<'a>(cluster_id: &str, objects: &'a Snapshot) -> Option<&'a str> {
    let holder = IDS.iter().find_map(|id| objects.all(id.source).indexed(&id.key("", cluster_id)).next());
    holder.map(|holder| &*holder.meta.namespace)
}

pub fn cluster_in<'a>(namespace: &str, objects: &'a Snapshot) -> Option<&'a Stored> {
    objects.all(&CLUSTERS).indexed(&ClusterKey::Live(namespace).to_string()).next().map(|cluster| &**cluster)
}

/// Whether what Ceph holds there need have no object. A cluster too large to cache might be such a one.
pub fn is_external(cluster: &Stored) -> bool {
    cluster.is_stub || cluster.value("spec.external.enable") == true
}

/// Whether a size is over ten times the cluster's raw capacity.
pub fn dwarfs(bytes: u64, cluster: &Stored) -> bool {
    cluster
        .value("status.ceph.capacity.bytesTotal")
        .as_u64()
        .is_some_and(|capacity| capacity > 0 && bytes / 10 > capacity)
}

/// A file may leave its namespace to whoever applies it.
pub fn find<'a>(target: &Target, namespace: &str, name: &str, objects: &'a Snapshot) -> Option<&'a Stored> {
    let found = [namespace, ""]
        .into_iter()
        .find_map(|it| objects.all(target.source).indexed(&target.key(it, name)).next());
    found.map(|object| &**object)
}

pub fn names_in<'a>(target: &Target, namespace: &str, objects: &'a Snapshot) -> Vec<&'a str> {
    let prefix = target.key(namespace, "");
    let keys = objects.all(target.source).in_namespace(namespace).flat_map(|object| &object.index_keys);
    keys.filter_map(|key| key.strip_prefix(&prefix)).take(200).collect()
}

pub fn check<S>(cx: &RuleContext<'_, S>, findings: &mut Findings) {
    follow(Link::from(cx.resource), cx, findings);
}

/// Also for a link that keeps nothing from being deleted, and so is not among the declared ones.
pub fn follow<'l, S>(
    links: impl IntoIterator<Item = &'l Link>,
    cx: &RuleContext<'_, S>,
    findings: &mut Findings,
) {
    let objects = &cx.facts.objects;
    for (link, rule) in links.into_iter().filter_map(|link| Some((link, link.rule?))) {
        let names = link.names(cx.object);
        if names.is_empty() || objects.known(link.to.source).is_none() {
            continue;
        }
        let place = link.place(cx.object);
        let namespace = match link.place {
            Place::Namespace(_) => Some(&*place),
            Place::ClusterId(_) => namespace_of(&place, objects),
        };
        let Some(namespace) = namespace else {
            continue;
        };
        // Without a cluster there, that is the thing to say. Notifications live with the applications.
        let cluster = cluster_in(namespace, objects);
        let lacks_cluster =
            cluster.is_none() && objects.known(&CLUSTERS).is_some() && link.from != &NOTIFICATIONS;
        if cluster.is_some_and(is_external) || lacks_cluster {
            continue;
        }
        let is_unfit = |name: &str| find(link.to, namespace, name, objects).is_some_and(|it| !link.suits(it));
        // A class has a denial of its own for this.
        for (field, name) in
            names.iter().filter(|(_, name)| cx.resource.custom && is_unfit(name)).take(MOST_JUDGED)
        {
            let problem = format!("{} is erasure coded, and can hold only the objects' data", quote(name));
            findings.add(&POOL_CODED, field.clone(), fix(problem, "name a replicated pool"));
        }
        let is_missing = |name: &str| find(link.to, namespace, name, objects).is_none();
        for (field, name) in names.into_iter().filter(|(_, name)| is_missing(name)).take(MOST_JUDGED) {
            let all = names_in(link.to, namespace, objects);
            let mut known = all.clone();
            known.retain(|name| find(link.to, namespace, name, objects).is_some_and(|it| link.suits(it)));
            let within = if cx.facts.may_name() { namespace } else { &place };
            let problem = format!("there is no {} {} in {}", link.to.noun, quote(&name), quote(within));
            let message =
                fix(problem, cx.facts.advice(&name, &known, "create it")).given(all).given([namespace]);
            findings.add(rule, field, message);
        }
    }
}
