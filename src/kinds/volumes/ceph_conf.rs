//! `rook-config-override`, which every daemon reads as its `ceph.conf`. No value is quoted, since it may be a password.

use super::{ConfigMap, given};
use crate::{
    ceph::STORES,
    kinds::rook::ceph_options::{self, MISSPELT},
    policy::prelude::*,
};

pub const NAME: &str = "rook-config-override";
const FIELD: &str = "data.config";

rules! {
    /// The `config` in the ConfigMap `rook-config-override` does not end in a line break.
    ///
    /// Ceph cannot parse it, so a monitor that restarts crashes, and Rook stops reconciling the cluster
    /// (`populateConfigOverrideConfigMap`). Write it as a YAML block with `|`, not `|-`.
    NEWLINE = Deny "override-newline";

    /// The ConfigMap `rook-config-override` has data, but no key `config`.
    ///
    /// Rook mounts only that key, so the settings have no effect. Rename the key to `config`.
    IGNORED = Warn "override-ignored";

    /// `osd_pool_default_min_size` in `rook-config-override` asks for every copy.
    ///
    /// A pool that is made afterwards serves nothing while one of its OSDs is down, as during an upgrade. Remove
    /// the option, and Ceph asks for a majority of the copies.
    MIN_SIZE = Warn "override-min-size";

    /// `rgw_dns_name` in `rook-config-override` leaves out the host name of an object store's Service.
    ///
    /// The gateway then reads that host name as the name of a bucket, and Rook's own calls to it fail. Add
    /// the name, or use the CephObjectStore's `hosting.dnsNames` instead, which adds names safely.
    DNS_NAME = Warn "override-gateway-dns-name" on Cluster, reads [&STORES];
}

pub fn check(cx: &RuleContext<'_, ConfigMap>, findings: &mut Findings) {
    if cx.meta.name != NAME {
        return;
    }
    let (data, config) = (&cx.spec.data, given(&cx.spec.data, "config"));
    if let Some(key) = data.keys().next().filter(|_| !data.contains_key("config")) {
        let message = fix("Rook does not read this key", "call it config");
        findings.add(&IGNORED, Path::new("data").key(key), message);
    }
    let last = config.rsplit('\n').next().unwrap_or_default();
    if !last.is_empty() {
        let message = fix(
            "does not end in a line break, which Ceph and Rook refuse",
            "write it as a block with `|`, not `|-`",
        );
        match last.trim() {
            "" => findings.warn(&NEWLINE, FIELD, message),
            _ => findings.add_about(config, &NEWLINE, FIELD, message),
        }
    }
    let options = || {
        let lines =
            config.lines().zip(1..).filter(|(line, _)| !line.trim_start().starts_with(['#', ';', '[']));
        lines.filter_map(|(line, number)| {
            line.split_once('=').map(|(name, value)| (name.trim(), value, number))
        })
    };
    for ((name, _, line), meant) in ceph_options::misspelt(options(), |option| option.0) {
        let message = fix(format!("Ceph ignores {}", quote(name)), format!("did you mean {meant}?"));
        findings.add_withholding(&MISSPELT, FIELD, message.on_line(line));
    }
    let number = |wanted| {
        let (_, value, line) = options().filter(|option| ceph_options::normal(option.0) == wanted).last()?;
        Some((value.trim().parse::<u32>().ok(), line))
    };
    let copies = number("osd_pool_default_size").map_or(Some(3), |(copies, _)| copies);
    // Two of two is a common choice of safety over availability.
    if let Some((Some(least @ 3..), line)) = number("osd_pool_default_min_size")
        && copies.is_some_and(|copies| least >= copies)
    {
        let message = fix(
            format!("a new pool of {least} copies stops whenever one of them is down"),
            format!("lower osd_pool_default_min_size to {}, or remove it", least - 1),
        );
        findings.add(&MIN_SIZE, FIELD, message.on_line(line));
    }
    let names: Vec<_> = options().filter(|option| ceph_options::normal(option.0) == "rgw_dns_name").collect();
    let Some((.., line)) = names.first() else {
        return;
    };
    // Rook passes the names itself for a store with `hosting`.
    for store in cx
        .facts
        .objects
        .all(&STORES)
        .in_namespace(&cx.meta.namespace)
        .filter(|it| it.value("spec.hosting").is_null())
        .take(5)
    {
        let service = format!("rook-ceph-rgw-{}.{}.svc", store.meta.name, store.meta.namespace);
        if !names.iter().any(|option| option.1.contains(&service)) {
            let help = match cx.facts.may_name() {
                true => format!("add {}", quote(&service)),
                false => format!("add rook-ceph-rgw-STORE.{}.svc for each store", cx.meta.namespace),
            };
            let message = fix("rgw_dns_name leaves out a Service by which Rook calls the gateway", help);
            findings.add(&DNS_NAME, FIELD, message.on_line(*line));
            if !cx.facts.may_name() {
                return;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{kinds::volumes::CONFIG_MAP_POLICY, testing::volumes::*};

    #[test]
    fn the_override_is_one_that_ceph_reads() {
        let config = |text| format!(r#"data: {{config: "{text}"}}"#);
        Sample {
            policy: &CONFIG_MAP_POLICY,
            sound: "metadata: {namespace: rook, name: rook-config-override}",
        }
        .creates(
            &rook(),
            &[
                (&config(""), ""),
                (&config(r"[osd]\nosd max scrubs = 2\n# osd_max_scrub = 1\n"), ""),
                (&config(r"[osd]\nosd_max_scrubs = 2"), "deny override-newline data.config"),
                (&config(r"[osd]\nosd_max_scrub = 2\n"), "warn ceph-option-misspelt data.config"),
                (
                    &config(r"[global]\nrgw dns name = s3.example.com\n"),
                    "warn override-gateway-dns-name data.config",
                ),
                (&config(r"[global]\nrgw_dns_name = s3.example.com,rook-ceph-rgw-s3.rook.svc\n"), ""),
                ("data: {ceph.conf: a}", "warn override-ignored data[ceph.conf]"),
                ("metadata: {name: other}, data: {config: a}", ""),
            ],
        );
    }
}
