//! `rook-ceph-operator-config`, the settings of Rook's operator.

use super::{ConfigMap, go_bool, misspelt_keys};
use crate::{
    ceph::{OPERATORS, version::rook_minor},
    policy::prelude::*,
    text::{nor, table},
};

pub const NAME: &str = "rook-ceph-operator-config";

rules! {
    /// A key in `rook-ceph-operator-config` is misspelt, or a switch there is neither true nor false.
    ///
    /// Rook ignores a misspelt key. It takes a switch such as `"yes"` as off, or fails on it. A key that
    /// resembles no known one is not reported, since other releases of Rook have other settings. Where the
    /// operator's version can be told, so are the settings that it has dropped: from 1.20 on, those of the CSI
    /// drivers belong to ceph-csi's Driver and OperatorConfig.
    IGNORED = Warn "operator-setting", reads [&OPERATORS];
}

/// Each with the last minor version that reads it, if it has been dropped.
fn settings() -> impl Iterator<Item = (&'static str, Option<u32>)> + Clone {
    let rows = table(include_str!("operator_settings.txt"));
    rows.map(|row| row.split_once(' ').map_or((row, None), |(name, last)| (name, last.parse().ok())))
}

fn names<'a>() -> impl Iterator<Item = &'a str> + Clone {
    settings().map(|(name, _)| -> &str { name })
}

pub fn check(cx: &RuleContext<'_, ConfigMap>, findings: &mut Findings) {
    if cx.meta.name != NAME {
        return;
    }
    let path = Path::new("data");
    for (key, meant) in misspelt_keys(&cx.spec.data, names()) {
        findings.add(&IGNORED, path.key(key), fix("Rook does not read it", format!("did you mean {meant}?")));
    }
    if let Some(minor) = rook_minor(&cx.meta.namespace, &cx.facts.objects) {
        let dropped = settings()
            .filter(|(name, last)| last.is_some_and(|it| it < minor) && cx.spec.data.contains_key(*name));
        if let [(first, _), others @ ..] = &*Vec::from_iter(dropped) {
            let more = nor(others.iter().map(|it| it.0));
            let help = if first.contains("CSI") && minor >= 20 {
                "set that on ceph-csi's Driver or OperatorConfig"
            } else {
                "remove it"
            };
            findings.add(
                &IGNORED,
                path.key(first),
                fix(format!("Rook 1.{minor} no longer reads it{more}"), help),
            );
        }
    }
    let is_switch = |name: &&str| {
        ["_ENABLE_", "_DISABLE_", "_WATCH_", "_REQUIRED"].iter().any(|word| name.contains(word))
    };
    for (name, value) in names().filter(is_switch).filter_map(|name| cx.spec.data.get_key_value(name)) {
        if !value.is_empty() && go_bool(value).is_none() {
            let message =
                fix(format!("{} is neither true nor false", quote(value)), r#"use "true" or "false""#);
            findings.add(&IGNORED, path.key(name), message);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{kinds::volumes::CONFIG_MAP_POLICY, testing::volumes::*};

    #[test]
    fn a_setting_is_one_that_rook_reads() {
        Sample { policy: &CONFIG_MAP_POLICY, sound: "metadata: {name: rook-ceph-operator-config}" }.creates(
            &rook(),
            &[
                ("data: {ROOK_CSI_ENABLE_NFS: 'true', ROOK_FUTURE: a}", ""),
                ("data: {CSI_PLUGIN_TOLERATION: a}", "warn operator-setting data.CSI_PLUGIN_TOLERATION"),
                ("data: {ROOK_CSI_ENABLE_NFS: 'yes'}", "warn operator-setting data.ROOK_CSI_ENABLE_NFS"),
            ],
        );
    }
}
