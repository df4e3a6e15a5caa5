//! `rook-ceph-operator-config`, the settings of Rook's operator.

use super::{ConfigMap, go_bool, misspelt_keys};
use crate::{policy::prelude::*, text::table};

pub const NAME: &str = "rook-ceph-operator-config";

rules! {
    /// A key in `rook-ceph-operator-config` is misspelt, or a switch there is neither true nor false.
    ///
    /// Rook ignores a misspelt key. It takes a switch such as `"yes"` as off, or fails on it. A key that
    /// resembles no known one is not reported, since other releases of Rook have other settings.
    IGNORED = Warn "operator-setting";
}

const NAMES: &str = include_str!("operator_settings.txt");

pub fn check(cx: &RuleContext<'_, ConfigMap>, findings: &mut Findings) {
    if cx.meta.name != NAME {
        return;
    }
    let path = Path::new("data");
    for (key, meant) in misspelt_keys(&cx.spec.data, table(NAMES)) {
        findings.add(&IGNORED, path.key(key), fix("Rook does not read it", format!("did you mean {meant}?")));
    }
    let is_switch = |name: &&str| {
        ["_ENABLE_", "_DISABLE_", "_WATCH_", "_REQUIRED"].iter().any(|word| name.contains(word))
    };
    for (name, value) in table(NAMES).filter(is_switch).filter_map(|name| cx.spec.data.get_key_value(name)) {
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
