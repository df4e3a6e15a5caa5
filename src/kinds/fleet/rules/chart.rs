//! Rules for which charts are installed.

use std::collections::BTreeSet;

use super::{RuleContext, is_beside_kurator, running_plugin};
use crate::{
    kinds::fleet::{
        api::Plugin,
        flux::{self, RELEASES},
        stage::Stage,
        version::{KURATOR_DEFAULT, Version},
    },
    policy::prelude::*,
};

rules! {
    /// `chart.repository` is not a URL that Flux takes.
    ///
    /// It must begin with `https://`, `http://` or `oci://`.
    REPOSITORY = Deny "fleet-chart-repository";

    /// An edit changes `chart.name`.
    ///
    /// Flux would uninstall Rook's operator from every member before it installs the other chart. Keep the
    /// name, which is `rook-ceph` if unset.
    NAME_IMMUTABLE = Deny "fleet-chart-name-immutable";

    /// `chart.version` goes down, skips a minor version, or is a range that could skip one.
    ///
    /// Rook supports no downgrade, and upgrades one minor version at a time. Stowgate takes each member
    /// through the newest patch of every minor version in between. To choose those patches, go one minor
    /// version at a time. The upgrade to 1.20 must start from 1.19.5 or later.
    ///
    /// If the field was unset before, the new version is compared with those of the members' HelmReleases.
    VERSION_CHANGE = Warn "fleet-chart-version", reads [&RELEASES];

    /// Kurator reconciles this Fleet, and mishandles its `chart`.
    ///
    /// Rook's operator and its cluster are two charts, but Kurator gives both HelmReleases this one's name,
    /// repository and version, and leaves blank any that you omit. Remove `chart`. Kurator also does not
    /// install the CSI drivers that Rook needs from 1.20 on.
    KURATOR_CHART = Warn "fleet-kurator-chart";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    source(cx, findings);
    version(cx, findings);
}

const CHART: Path<'_> = Path::new("spec.plugin.distributedStorage.chart");

fn source(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(plugin) = cx.spec.storage_plugin() else { return };
    let is_url = |url: &&str| {
        let rest = ["https://", "http://", "oci://"].iter().find_map(|scheme| url.strip_prefix(scheme));
        rest.is_some_and(|rest| !rest.is_empty())
    };
    if let Some(url) = plugin.repository().filter(|url| !is_url(url)) {
        // Not quoted, since a URL may hold a password.
        let message = fix("is not a chart repository's URL", "begin it with https://, http:// or oci://");
        findings.add_about(url, &REPOSITORY, CHART.field("repository"), message);
    }
    if let Some(old) = running_plugin(cx)
        && operator_chart(old) != operator_chart(plugin)
    {
        let (from, to) = (quote(operator_chart(old)), quote(operator_chart(plugin)));
        let message = fix(
            format!("cannot change from {from} to {to}, as Flux would uninstall Rook"),
            format!("keep {from}"),
        );
        findings.add(&NAME_IMMUTABLE, CHART.field("name"), message);
    }
    if plugin.has_chart() && is_beside_kurator(cx) {
        let message = fix("Kurator installs this one chart as operator and as cluster", "remove it");
        findings.add(&KURATOR_CHART, CHART, message);
    }
}

fn operator_chart(plugin: &Plugin) -> &str {
    plugin.chart_name().unwrap_or(Stage::Operator.default_chart())
}

fn version(cx: &RuleContext<'_>, findings: &mut Findings) {
    let path = CHART.field("version");
    let Some(plugin) = cx.spec.storage_plugin() else { return };
    let by_default = is_beside_kurator(cx).then_some(KURATOR_DEFAULT);
    let Some(written) = plugin.version().or(by_default) else { return };
    let Some(to) = Version::parse(written) else {
        let message =
            fix(format!("{} names no minor version, so Flux may skip one", quote(written)), "pin a version");
        return findings.add(&VERSION_CHANGE, path, message);
    };
    if to.needs_csi_drivers() && is_beside_kurator(cx) {
        let message = fix("Kurator installs no CSI driver for Rook 1.20 and later", "add ceph-csi-drivers");
        findings.add(&KURATOR_CHART, path, message);
    }
    let before = cx.old.and_then(|old| old.spec.storage_plugin()?.version().or(by_default));
    let running = match before {
        Some(before) => Version::parse(before).into_iter().collect(),
        None => installed_versions(cx),
    };
    for from in running {
        let stop = from.next_line_towards(to).filter(|_| !is_beside_kurator(cx));
        let detour = stop.map(|stop| {
            fix(
                format!("{from} to {to} takes each member through the newest {stop} first"),
                "set that version to choose its patch",
            )
        });
        detour
            .or_else(|| from.upgrade_problem(to))
            .into_iter()
            .for_each(|it| findings.add(&VERSION_CHANGE, path, it));
    }
}

fn installed_versions(cx: &RuleContext<'_>) -> BTreeSet<Version> {
    let releases = cx.facts.objects.all(&RELEASES);
    let operator_of = |member| releases.get(&Stage::Operator.key(&cx.meta.namespace, member));
    let operators = cx.spec.storage_members().into_iter().filter_map(operator_of);
    operators.filter_map(|release| Version::parse(&flux::version_of(release))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{
        kinds::fleet::{POLICY, api::FLEET},
        testing::{Fixture, fleet::*},
    };

    const VERSION: &str = "warn fleet-chart-version spec.plugin.distributedStorage.chart.version";

    #[test]
    fn a_chart_changes_only_in_ways_that_flux_and_rook_survive() {
        let repository = "deny fleet-chart-repository spec.plugin.distributedStorage.chart.repository";
        let name = "deny fleet-chart-name-immutable spec.plugin.distributedStorage.chart.name";
        let version = |version| json!({"version": version});
        for (old, new, expected) in [
            (json!({}), json!({"repository": "oci://mirror/rook", "name": "rook-ceph"}), ""),
            (json!({}), json!({"repository": "charts.rook.io/release"}), repository),
            (json!({}), json!({"name": "rook"}), name),
            (json!({"name": "rook"}), json!({}), name),
            (version("1.19.5"), version("v1.20.6"), ""),
            (version("1.20.3"), version("1.20.x"), ""),
            (version("1.19.5"), json!({}), ""),
            (version("1.19.4"), version("1.20.6"), VERSION),
            (version("1.18.0"), version("1.20.6"), VERSION),
            (version("1.20.6"), version("1.20.5"), VERSION),
            (version("1.20.6"), version("1.19.9"), VERSION),
            (json!({}), version(">=1.11.0"), VERSION),
        ] {
            let found = Fixture::offline().update(&POLICY, with_chart(old.clone()), with_chart(new.clone()));
            // What a version does to Ceph is for `upgrade`.
            let of_chart = Vec::from_iter(found.lines().filter(|line| line.contains(" fleet-chart-")));
            assert_eq!(of_chart.join("\n"), expected, "{old} to {new}");
        }
    }

    #[test]
    fn a_first_version_is_compared_with_what_is_installed() {
        let fixture = Fixture::cluster().with(&RELEASES, [release(Stage::Operator, "a", "1.11.11")]);
        let set = |version| fixture.update(&POLICY, fleet(&["a"]), with_chart(json!({"version": version})));
        assert_eq!([set("1.12.0"), set("1.20.6")], ["", VERSION]);
    }

    #[test]
    fn beside_kurator_a_chart_warns() {
        let found = Fixture::cluster()
            .beside_upstream(&FLEET)
            .create(&POLICY, with_chart(json!({"version": "1.20.6"})));
        let chart = "warn fleet-kurator-chart spec.plugin.distributedStorage.chart";
        assert_eq!(found, format!("{chart}\n{chart}.version"));
    }

    #[test]
    fn a_key_that_the_chart_also_writes_warns() {
        let warned = |key| {
            format!("warn chart-value-ignored spec.plugin.distributedStorage.extraArgs.cephClusterSpec.{key}")
        };
        let image = json!({"cephVersion": {"image": "ceph:v20.2.4"}});
        for (version, extra, expected) in [
            ("1.18.8", json!({"cephClusterSpec": {"monitoring": {}}}), warned("monitoring")),
            ("1.18.8", json!({"cephClusterSpec": image}), String::new()),
            ("1.19.0", json!({"cephClusterSpec": image}), warned("cephVersion")),
            ("1.19.0", json!({"cephClusterSpec": image, "cephImage": null}), String::new()),
        ] {
            let fleet =
                with_plugin(json!({"storage": disks(), "chart": {"version": version}, "extraArgs": extra}));
            assert_eq!(Fixture::offline().create(&POLICY, fleet), expected, "{extra} on {version}");
        }
    }
}
