//! From what has been built and what the charts render, to manifests.

use serde_json::{Value, json};

use super::{kustomize::Builder, manifest::Manifest, origin::Certainty, release::Release, tree::Object};
use crate::{
    ceph::releases::WITHOUT_DRIVERS,
    kinds::chart::{
        self,
        companions::{Chart, warn_of_missing_drivers},
    },
    object::{FieldPath, Resource, Segment, Stored, raw},
    policy::{ALLOW, Findings},
    report::InputError,
};

pub struct Rendered<'r, 'a> {
    pub resources: &'r [&'static Resource],
    pub manifests: Vec<Manifest<'a>>,
    pub notes: Vec<InputError>,
    /// The files install a Ceph cluster, and nothing in them could be a CSI driver for it.
    pub lacks_drivers: bool,
}

pub fn needs_drivers(release: &Release<'_>) -> bool {
    release.chart == Chart::Operator && release.version.is_known() && release.version >= WITHOUT_DRIVERS
}

impl<'a> Rendered<'_, 'a> {
    pub fn add(&mut self, object: Object<'a>, faults: Findings) {
        let is_it = |resource: &&&Resource| {
            resource.kind == object.kind() && resource.api_version() == object.text("/apiVersion")
        };
        let Some(resource) = self.resources.iter().find(is_it) else { return };
        // One that cannot be read has been reported as it is written.
        if let Ok(mut manifest) = Manifest::new(resource, raw::of(&object.value), None, object.origin) {
            faults.iter().for_each(|fault| manifest.faults.push(fault.clone()));
            self.manifests.push(manifest);
        }
    }

    pub fn add_release(&mut self, release: &Release<'a>, builder: &mut Builder<'_, 'a>) {
        if !release.layers.iter().flatten().chain([&release.anchor]).all(|it| builder.budget.spend_on(it)) {
            return;
        }
        if let Some(value) = release.version.operator(&release.namespace).filter(|_| release.chart.is_rooks())
        {
            let mut operator = Object { value, origin: release.anchor.origin.project(&[]) };
            (operator.origin.is_fact, operator.origin.certainty) = (true, Certainty::Whole);
            self.add(operator, Findings::default());
        }
        if release.layers.iter().any(Option::is_none) {
            let (path, line) = release.anchor.origin.place();
            let message = "some of this release's values are not among the files, so only what the others set is judged";
            self.notes.push(InputError::about(path, Some(line), message.to_owned()));
        }
        let values = release.values();
        let chart =
            chart::Release { version: release.version, namespace: &release.namespace, values: &values.value };
        let mut objects: Vec<_> = release
            .chart
            .objects(&chart)
            .into_iter()
            .zip(0..)
            .filter_map(|(made, index)| from_values(made, index == 0, &values))
            .collect();
        // The chart cannot annotate most of its objects, so a waiver on the release holds for them all.
        let annotations = release.anchor.value.pointer("/metadata/annotations").and_then(Value::as_object);
        for (key, value) in annotations.into_iter().flatten().filter(|(key, _)| key.starts_with(ALLOW)) {
            let waiver = json!({"metadata": {"annotations": {key: value}}});
            objects.iter_mut().for_each(|object| json_patch::merge(&mut object.value, &waiver));
        }
        for renderer in &release.post_renderers {
            objects = builder.post_render(renderer, objects);
        }
        let mut faults = Findings::of(|findings| release.chart.check(&chart, findings));
        if self.lacks_drivers && needs_drivers(release) {
            warn_of_missing_drivers(&mut faults);
        }
        let mut faults = Some(faults);
        for mut object in objects.into_iter().take_while(|object| builder.budget.spend_on(object)) {
            if object.kind() == "StorageClass" {
                let stored = Stored::of(&object.value).unwrap_or_default();
                object.origin.unknown.extend(chart::secrets_left_out(&stored.document()));
            }
            let (is_cluster, place) = (object.kind() == "CephCluster", self.manifests.len());
            self.add(object, faults.take().unwrap_or_default());
            if let Some(added) = self.manifests.get_mut(place) {
                added.release = is_cluster.then(|| release.installed(&values)).flatten().map(Box::new);
                added.operator_chart =
                    Some(release.version).filter(|it| release.chart == Chart::Operator && it.is_known());
            }
        }
    }
}

/// `None` for one of the chart's default entries, where values that we cannot see may replace it.
fn from_values<'a>(mut made: chart::Made, is_first: bool, values: &Object<'a>) -> Option<Object<'a>> {
    let mut origin = values.origin.clone();
    if let Some([list @ Segment::Name(key), Segment::Index(_), ..]) =
        made.origins.last().map(|(_, from)| &*from.0)
    {
        // A list comes whole from one layer, so its entries are certain and are nowhere else.
        let setter = origin
            .sources
            .iter()
            .position(|source| source.with_node(std::slice::from_ref(list), |_| ()).is_some());
        origin.sources.truncate(setter.map_or(usize::MAX, |position| position + 1));
        match (values.value.get(key), origin.certainty) {
            (None, Certainty::Partial) => return None,
            (Some(_), Certainty::Partial) => origin.certainty = Certainty::Likely,
            _ => {}
        }
    } else if is_first {
        made.origins.push((chart::values::ROOT.into(), FieldPath::default()));
    }
    Some(Object { origin: origin.project(&made.origins), value: made.object })
}
