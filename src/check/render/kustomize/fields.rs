//! The fields that kustomize's transformers write by their path: references, images, and what `configurations` add.

use std::collections::HashMap;

use serde_json::Value;

use crate::{
    check::render::{tree::Object, unknown},
    object::{FieldPath, Segment},
};

#[derive(Clone)]
pub struct FieldSpec {
    pub role: Role,
    /// Empty for any.
    kind: String,
    path: Vec<String>,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    /// It names an object of this kind.
    Reference(String),
    Image,
    /// The transformer with this key of a kustomization writes it too.
    Other(String),
}

/// What kustomize knows by itself, of the kinds that we follow: a kind, and the kind and the field that name it.
const REFERENCES: [[&str; 3]; 3] = [
    ["StorageClass", "PersistentVolumeClaim", "spec/storageClassName"],
    ["StorageClass", "PersistentVolume", "spec/storageClassName"],
    ["PersistentVolume", "PersistentVolumeClaim", "spec/volumeName"],
];

impl FieldSpec {
    pub fn new(role: Role, kind: &str, path: &str) -> Self {
        let steps = path.replace("\\/", "\0").replace("[]", "");
        let path = steps.split('/').filter(|it| !it.is_empty()).map(|it| it.replace('\0', "/")).collect();
        Self { role, kind: kind.to_owned(), path }
    }

    pub fn listed(role: &Role, list: Option<&Value>) -> Vec<Self> {
        let text =
            |spec: &'_ Value, key| spec.get(key).and_then(Value::as_str).unwrap_or_default().to_owned();
        let specs = list.and_then(Value::as_array).into_iter().flatten();
        specs.map(|spec| Self::new(role.clone(), &text(spec, "kind"), &text(spec, "path"))).collect()
    }

    pub fn all_in(configuration: &Value) -> Vec<Self> {
        let of_section = |(key, list): (&String, &Value)| match key.as_str() {
            "nameReference" => {
                let of_referent = |referent: &Value| {
                    let kind = referent.get("kind").and_then(Value::as_str).unwrap_or_default();
                    Self::listed(&Role::Reference(kind.into()), referent.get("fieldSpecs"))
                };
                list.as_array().into_iter().flatten().flat_map(of_referent).collect()
            }
            "images" => Self::listed(&Role::Image, Some(list)),
            _ => Self::listed(&Role::Other(key.clone()), Some(list)),
        };
        configuration.as_object().into_iter().flatten().flat_map(of_section).collect()
    }

    fn is_for(&self, object: &Object<'_>) -> bool {
        self.kind.is_empty() || self.kind == object.kind()
    }

    /// Shows `edit` each value at the path, through any list on the way.
    pub fn edit(&self, object: &mut Object<'_>, edit: &mut impl FnMut(&mut Value)) {
        fn walk(value: &mut Value, path: &[String], edit: &mut impl FnMut(&mut Value)) {
            match (value, path.split_first()) {
                (Value::Array(entries), _) => entries.iter_mut().for_each(|entry| walk(entry, path, edit)),
                (value, None) => edit(value),
                (value, Some((step, rest))) => {
                    value.get_mut(step).into_iter().for_each(|it| walk(it, rest, edit))
                }
            }
        }
        if self.is_for(object) {
            walk(&mut object.value, &self.path, edit);
        }
    }

    pub fn forget(&self, object: &mut Object<'_>) {
        if self.is_for(object) {
            forget(object, self.path.iter().map(String::as_str));
        }
    }
}

/// Makes the field unknown, or the list that it is in. Other objects would believe its text, so that goes too.
pub fn forget<'p>(object: &mut Object<'_>, names: impl Iterator<Item = &'p str>) {
    let (mut field, mut value) = (FieldPath::default(), Some(&mut object.value));
    for name in names {
        if value.as_ref().is_some_and(|it| it.is_array()) {
            break;
        }
        field.0.push(Segment::Name(name.into()));
        value = value.and_then(|it| it.get_mut(name));
    }
    if let Some(text) = value.filter(|it| it.is_string()) {
        *text = unknown::STAND_IN.into();
    }
    object.origin.unknown.push(field);
}

/// Points each reference at the name that its object has now.
pub fn follow_renames(configured: &[FieldSpec], objects: &mut [Object<'_>]) {
    let mut renamed = HashMap::new();
    for object in objects.iter().filter(|object| !object.origin.former_ids.is_empty()) {
        for (former, _) in object.ids() {
            let names = renamed.entry((object.kind().to_owned(), former.to_owned())).or_insert_with(Vec::new);
            let candidate = (object.name().to_owned(), object.origin.affixes.clone());
            if !names.contains(&candidate) && names.len() < 64 {
                names.push(candidate);
            }
        }
    }
    // A change of namespace alone changes no reference.
    if renamed.iter().all(|((_, former), names)| matches!(&names[..], [(name, _)] if name == former)) {
        return;
    }
    let built_in =
        REFERENCES.map(|[referent, kind, path]| FieldSpec::new(Role::Reference(referent.into()), kind, path));
    for spec in built_in.iter().chain(configured) {
        let Role::Reference(referent) = &spec.role else { continue };
        for object in objects.iter_mut().filter(|object| spec.is_for(object)) {
            let affixes = object.origin.affixes.clone();
            spec.edit(object, &mut |reference| {
                let names = reference.as_str().and_then(|it| renamed.get(&(referent.clone(), it.to_owned())));
                // Of several copies of a base, it is the one that went through the same overlays.
                let alike = Vec::from_iter(names.into_iter().flatten().filter(|(_, own)| *own == affixes));
                match (names.map(Vec::as_slice), &*alike) {
                    (None, _) => {}
                    (Some([(name, _)]), _) | (_, [(name, _)]) => *reference = name.as_str().into(),
                    _ => *reference = unknown::STAND_IN.into(),
                }
            });
        }
    }
}
