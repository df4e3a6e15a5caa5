//! Tells whether a deletion is meant to take an object's children with it.
//!
//! Children that hold or serve data have no owner reference, so the garbage collector leaves them
//! to us. But it removes the `orphan` finalizer at once, often before we have seen it. So each such
//! object owns one empty ConfigMap, its anchor. An orphan deletion strips the anchor's owner
//! reference, which lasts; any other leaves the reference, or deletes the anchor.

use serde_json::json;

use super::{Child, Step};
use crate::object::{Key, Meta, Resource, Snapshot, Stored, WatchSpec};

/// On the owner, its own uid once its anchor exists. After a restore it no longer matches.
pub const ANCHORED: &str = "stowgate.dev/anchored";

pub struct Anchor {
    pub owner: &'static Resource,
    /// The ConfigMaps among which the anchors are.
    pub source: &'static WatchSpec,
    pub name: fn(owner: &str) -> String,
}

/// What a deletion asks for the children.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cascade {
    Delete,
    Orphan,
    /// The object was deleted before it had an anchor.
    Unknown,
}

impl Anchor {
    /// Puts the anchor in place. A plan with these steps needs a fresh read while the anchor
    /// [`is_detached`](Self::is_detached), or a lagging cache could undo an orphan deletion.
    pub fn steps(&self, owner: &Meta) -> [Step; 2] {
        let anchor = Child::new(self.source, self.key(owner), json!({})).controlled_by(self.owner, owner);
        [Step::Apply(anchor), Step::Annotate(ANCHORED, Some(owner.uid.clone()))]
    }

    pub fn is_detached(&self, owner: &Meta, objects: &Snapshot) -> bool {
        self.find(owner, objects).is_none_or(|anchor| !anchor.meta.is_owned_by(owner))
    }

    pub fn is_recorded_on(owner: &Meta) -> bool {
        owner.annotation(ANCHORED) == Some(&owner.uid)
    }

    pub fn cascade(&self, owner: &Meta, objects: &Snapshot) -> Cascade {
        if owner.has_finalizer("orphan") {
            return Cascade::Orphan;
        }
        match self.find(owner, objects) {
            Some(anchor) if anchor.meta.is_owned_by(owner) => Cascade::Delete,
            Some(_) => Cascade::Orphan,
            None if Self::is_recorded_on(owner) => Cascade::Delete,
            None => Cascade::Unknown,
        }
    }

    fn find<'a>(&self, owner: &Meta, objects: &'a Snapshot) -> Option<&'a Stored> {
        objects.all(self.source).get(&self.key(owner)).map(|anchor| &**anchor)
    }

    fn key(&self, owner: &Meta) -> Key {
        Key::new(&owner.namespace, (self.name)(&owner.name))
    }
}
