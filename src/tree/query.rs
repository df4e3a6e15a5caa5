//! What is asked for, in kubectl's words.

use std::str::FromStr;

use crate::{
    ceph::{self, BUCKET_CLAIM, CLAIM, CLASS, CLUSTER, DEPENDENTS, VOLUME},
    object::Resource,
    text::{quote, suggest},
};

#[derive(Default)]
pub struct Query {
    /// `None` for all of the storage.
    pub root: Option<Reference>,
    pub namespace: Option<String>,
    /// Where to look first for a name that several namespaces have.
    pub preferred_namespace: Option<String>,
    pub unfolds: bool,
}

/// `KIND/NAME`
#[derive(Clone)]
pub struct Reference {
    pub resource: &'static Resource,
    pub name: String,
}

static SHORT_NAMES: [(&Resource, &str); 20] = [
    (&CLAIM, "pvc"),
    (&VOLUME, "pv"),
    (&CLASS, "sc"),
    (&BUCKET_CLAIM, "obc obcs"),
    (&CLUSTER, "ceph"),
    (&ceph::BLOCK_POOL, "cephbp"),
    (&ceph::FILESYSTEM, "cephfs"),
    (&ceph::STORE, "cephos"),
    (&ceph::STORE_USER, "cephosu objectuser rcou"),
    (&ceph::ZONE, "cephoz"),
    (&ceph::ZONE_GROUP, "cephozg"),
    (&ceph::REALM, "cephor"),
    (&ceph::RADOS_NAMESPACE, "cephbprns cephrns"),
    (&ceph::SUBVOLUME_GROUP, "cephfssvg cephsvg"),
    (&ceph::NOTIFICATION, "cephbn"),
    (&ceph::TOPIC, "cephbt"),
    (&ceph::CLIENT, "cephcl"),
    (&ceph::NFS, "nfs"),
    (&ceph::RBD_MIRROR, "cephrbdm"),
    (&ceph::FILESYSTEM_MIRROR, "cephfsm"),
];
const _: () = assert!(SHORT_NAMES.len() == DEPENDENTS.len() + 5);

fn spellings() -> Vec<(&'static Resource, String)> {
    let of = |&(resource, short): &(&'static Resource, &'static str)| {
        let own = [resource.kind.to_lowercase(), resource.plural.to_owned()];
        own.into_iter().chain(short.split(' ').map(str::to_owned)).map(move |name| (resource, name))
    };
    SHORT_NAMES.iter().flat_map(of).collect()
}

impl FromStr for Reference {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let hint = |problem: String| match std::path::Path::new(text).exists() {
            true => format!("{problem}; to read files, write -f before the path"),
            false => problem,
        };
        let (kind, name) = text
            .split_once('/')
            .filter(|(_, name)| !name.is_empty())
            .ok_or_else(|| hint("write it as KIND/NAME, such as pvc/data".to_owned()))?;
        let (kind, spellings) = (kind.to_lowercase(), spellings());
        let (bare, group) = kind.split_once('.').unwrap_or((&kind, ""));
        let is_meant = |(resource, spelling): &&(&Resource, String)| {
            let group =
                group.strip_prefix(resource.version).map_or(group, |rest| rest.trim_start_matches('.'));
            spelling == bare && resource.group.starts_with(group)
        };
        let (resource, _) = spellings.iter().find(is_meant).ok_or_else(|| {
            let known = spellings.iter().map(|(_, spelling)| &**spelling).filter(|it| *it != bare);
            let advice = suggest(bare, known, "use pvc, pv, sc, obc or one of Rook's");
            hint(format!("{} is no kind of the tree; {advice}", quote(&kind)))
        })?;
        Ok(Self { resource, name: name.to_owned() })
    }
}
