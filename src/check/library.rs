//! The files as each other's facts.

use std::sync::Arc;

use super::{Judge, manifest::Manifest, parallel};
use crate::{
    object::{Keep, Key, Meta, Objects, Snapshot, Source, Stored},
    policy::Guard,
};

/// Rules compare an object with every other of its kind. Beyond this many, each sees only its
/// neighbours by namespace and name, so that the work grows no faster than the input.
pub const MOST_COMPARED: usize = 300;
const SMALLEST_WARD: usize = 4;

pub struct Library(Vec<Shelf>);

struct Shelf {
    source: &'static Source,
    all: Objects,
    /// Of a crowded source: from each of these keys on, the neighbours.
    wards: Vec<(Key, Objects)>,
}

impl Library {
    /// A source of which no file holds an object stays unknown: the cluster may well have some.
    pub fn of(judge: &Judge, manifests: &[Manifest<'_>]) -> Self {
        let is_needed = |guard: &&dyn Guard| manifests.iter().any(|one| one.resource == guard.resource());
        let mut shelves: Vec<Shelf> = Vec::new();
        for source in judge.guards().filter(is_needed).flat_map(|guard| guard.sources()) {
            if shelves.iter().all(|shelf| shelf.source != *source) {
                shelves.push(Shelf::of(source, judge, manifests));
            }
        }
        shelves.retain(|shelf| !shelf.all.is_empty());
        Self(shelves)
    }

    pub fn snapshot(&self, guard: &dyn Guard, subject: &Meta) -> Snapshot {
        let mut snapshot = Snapshot::default();
        for shelf in self.0.iter().filter(|shelf| guard.sources().contains(&shelf.source)) {
            let ward = shelf.ward_of(subject).filter(|_| shelf.source.resource == guard.resource());
            snapshot.learn(shelf.source, ward.unwrap_or(&shelf.all).clone());
        }
        snapshot
    }

    /// Whether this guard's objects see only their neighbours.
    pub fn is_crowded(&self, guard: &dyn Guard) -> bool {
        let mut read = self.0.iter().filter(|shelf| guard.sources().contains(&shelf.source));
        read.any(|shelf| shelf.source.resource == guard.resource() && !shelf.wards.is_empty())
    }
}

impl Shelf {
    fn of(source: &'static Source, judge: &Judge, manifests: &[Manifest<'_>]) -> Self {
        let namespace = source.namespace.map(|namespace| namespace(&judge.settings));
        let of_kind = manifests.iter().filter(|manifest| manifest.resource == source.resource);
        let selected = of_kind.map(|manifest| &manifest.stored).filter(|object| {
            namespace.is_none_or(|namespace| ["", namespace].contains(&&*object.meta.namespace))
                && selects(source.labels, |label| object.meta.label(label).map(str::to_owned))
                && selects(source.fields, |field| field_of(object, field))
        });
        let all = gather(&parallel::map(selected, |object| match source.keep {
            Keep::All => Arc::clone(object),
            keep => Arc::new(Stored::clone(object).trimmed(keep)),
        }));
        let sorted: Vec<_> = all.iter().collect();
        let mut wards = Vec::new();
        if sorted.len() > MOST_COMPARED {
            let size = (MOST_COMPARED.pow(2) / 2 / sorted.len()).max(SMALLEST_WARD);
            for (start, first) in sorted.iter().enumerate().step_by(size) {
                // Wards overlap, so that no two objects in a row are kept apart.
                let neighbours = sorted.iter().skip(start.saturating_sub(size)).take(2 * size);
                wards.push((first.meta.key(), gather(neighbours.copied())));
            }
        }
        Self { source, all, wards }
    }

    fn ward_of(&self, subject: &Meta) -> Option<&Objects> {
        let key = subject.key();
        let after = self.wards.partition_point(|(first, _)| *first <= key);
        self.wards.get(after.saturating_sub(1)).map(|(_, objects)| objects)
    }
}

fn gather<'a>(objects: impl IntoIterator<Item = &'a Arc<Stored>>) -> Objects {
    let mut gathered = Objects::default();
    objects.into_iter().for_each(|object| drop(gathered.insert(Arc::clone(object))));
    gathered
}

fn field_of(object: &Stored, field: &str) -> Option<String> {
    match field {
        "metadata.name" => Some(object.meta.name.clone()),
        "metadata.namespace" => Some(object.meta.namespace.clone()),
        _ => object.value(field).as_str().map(str::to_owned),
    }
}

/// Knows equality and existence. Any other selector matches nothing, which leaves its source unknown.
fn selects(selector: Option<&str>, value_of: impl Fn(&str) -> Option<String>) -> bool {
    selector.into_iter().flat_map(|selector| selector.split(',')).all(|term| {
        if let Some((key, value)) = term.split_once("!=") {
            value_of(key).as_deref() != Some(value)
        } else if let Some((key, value)) = term.split_once('=') {
            value_of(key).as_deref() == Some(value.trim_start_matches('='))
        } else {
            term.strip_prefix('!').map_or_else(|| value_of(term).is_some(), |key| value_of(key).is_none())
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn selectors_are_honoured() {
        let matches = |selector| selects(Some(selector), |key| (key == "a").then(|| "1".to_owned()));
        assert_eq!(["a", "a=1", "a==1,!b", "b!=1"].map(matches), [true; 4]);
        assert_eq!(["b", "a=2", "a,!a", "a!=1", "a in (1)"].map(matches), [false; 5]);
    }
}
