//! How a store is reached: its name, its ports and its security.

use super::RuleContext;
use crate::{
    ceph::ZONES,
    kinds::{
        pod::{
            placement,
            resources::{check_memory, shortfalls},
        },
        rook::{ceph_options, kms::Purpose, scheduling},
    },
    object::Key,
    policy::prelude::*,
    syntax::{names::is_dns_subdomain, url},
};

/// What a ConfigMap's name, `rook-ceph-rgw-<name>-mime-types`, leaves of a label's 63 characters.
const LONGEST_NAME: usize = 38;
/// With this on the Service, OpenShift issues the certificate.
const SERVING_CERT: &str = "service.beta.openshift.io/serving-cert-secret-name";

rules! {
    /// An object store's name is too long or has a dot.
    ///
    /// Rook rejects more than 38 characters, and a dot makes the Service's name invalid. An
    /// external store may have any name.
    NAME = Deny "store-name";

    /// The gateway has no port, or one that its Service cannot have.
    ///
    /// Set `port` or `securePort`, from 1 to 65535. If both are set, they must differ.
    PORT = Deny "store-port";

    /// `securePort` is set without a certificate.
    ///
    /// Rook starts no gateway. Name a TLS Secret in `sslCertificateRef`. With a plain `port` as well this only
    /// warns, since a gateway that runs already goes on serving that.
    CERTIFICATE = Deny "store-certificate-missing";

    /// A name in an object store's `hosting` is not a DNS name.
    ///
    /// Rook rejects wildcards and capitals. List the plain name: the gateway serves each bucket's subdomain
    /// of it without a wildcard. With `hosting`, the same holds for the hosts of its zone's `customEndpoints`, which
    /// only warn.
    DNS_NAME = Deny "store-dns-name", reads [&ZONES];

    /// Ciphers are listed while only TLS 1.3 is enabled.
    ///
    /// Rook rejects the spec, because `ciphers` is for earlier versions. TLS 1.3 has `cipherSuites`.
    CIPHERS = Deny "store-ciphers";

    /// Keystone's `implicitTenants` is not `true`, `false`, `swift` or `s3`.
    ///
    /// Rook reports the store ready, but starts the gateway without any of its settings, Keystone's among them.
    IMPLICIT_TENANTS = Deny "store-implicit-tenants";
}

pub(super) fn check(cx: &RuleContext<'_>, findings: &mut Findings) {
    ports(cx, findings);
    certificate(cx, findings);
    dns_names(cx, findings);
    ciphers(cx, findings);
    if !cx.spec.is_external() {
        name(cx, findings);
        resources(cx, findings);
        room(cx, findings);
        options(cx, findings);
        keystone(cx, findings);
        zones_names(cx, findings);
        encryption(cx, findings);
    }
}

/// Rook adds them to the names that the gateway serves.
fn zones_names(cx: &RuleContext<'_>, findings: &mut Findings) {
    let hosting = &cx.spec.hosting;
    let zone = cx.facts.objects.all(&ZONES).get(&Key::new(&cx.meta.namespace, &cx.spec.zone.name));
    let zone = zone.filter(|_| !hosting.dns_names.is_empty() || hosting.advertise_endpoint.is_some());
    let is_unfit = |endpoint: &String| {
        let scheme = if endpoint.contains("://") { "" } else { "http://" };
        !url::host(&format!("{scheme}{endpoint}")).is_some_and(is_dns_subdomain)
    };
    let mut endpoints = zone.iter().flat_map(|it| it.texts("spec.customEndpoints[]")).map(|(_, it)| it);
    if let Some(endpoint) = endpoints.find(is_unfit) {
        let problem =
            "one of this zone's customEndpoints has no DNS name, so with hosting Rook starts no gateway";
        let message = fix(problem, "give each a lower-case name or an IPv4 address");
        findings.warn(&DNS_NAME, "spec.zone.name", message.given([endpoint]));
    }
}

fn name(cx: &RuleContext<'_>, findings: &mut Findings) {
    let name = &cx.meta.name;
    let problem = if name.len() > LONGEST_NAME {
        fix("is too long, so Rook rejects the store", "use at most 38 characters")
    } else if name.contains('.') {
        fix("has a dot, which the store's Service cannot have", "use hyphens")
    } else {
        return;
    };
    findings.add(&NAME, "metadata.name", problem.after(quote(name) + " "));
}

fn ports(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (port, secure_port) = (cx.spec.gateway.port, cx.spec.gateway.secure_port);
    let message = if port <= 0 && secure_port == 0 {
        fix("Rook rejects a gateway without a port", "set port or securePort")
    } else if port == 0 || cx.spec.is_external() {
        return;
    } else if u16::try_from(port).is_err() {
        fix(format!("no Service can have port {port}"), "use 1 to 65535")
    } else if port == secure_port {
        fix(format!("{port} is also the securePort, which makes the Service invalid"), "change one")
    } else {
        return;
    };
    findings.add(&PORT, "spec.gateway.port", message);
}

fn certificate(cx: &RuleContext<'_>, findings: &mut Findings) {
    const FIELD: &str = "spec.gateway.sslCertificateRef";
    let gateway = &cx.spec.gateway;
    let is_issued = gateway.service.annotations.get(SERVING_CERT).is_some_and(|secret| !secret.is_empty());
    if gateway.secure_port == 0 || is_issued || !gateway.ssl_certificate_ref.is_empty() {
        return;
    }
    if gateway.port == 0 {
        let message = fix(
            "securePort needs a certificate, so the store has no endpoint",
            "name a TLS Secret, or set port",
        );
        findings.add(&CERTIFICATE, FIELD, message);
    } else {
        let message = fix("securePort needs a certificate, so Rook starts no gateway", "name a TLS Secret");
        findings.warn(&CERTIFICATE, FIELD, message);
    }
}

fn dns_names(cx: &RuleContext<'_>, findings: &mut Findings) {
    let hosting = &cx.spec.hosting;
    let advertised = hosting.advertise_endpoint.iter();
    let advertised =
        advertised.map(|endpoint| (Path::new("spec.hosting.advertiseEndpoint.dnsName"), &endpoint.dns_name));
    for (path, name) in Path::new("spec.hosting.dnsNames").entries(&hosting.dns_names).chain(advertised) {
        if !is_dns_subdomain(name) {
            let message = fix(
                format!("Rook rejects {}", quote(name)),
                "write a lower-case DNS name, without * or a port",
            );
            findings.add(&DNS_NAME, path, message);
        }
    }
}

fn ciphers(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (ciphers, tls) = (&cx.spec.security.ciphers, &cx.spec.security.ssl_options);
    if !ciphers.is_empty() && tls.tlsv1_2 == Some(false) && !tls.tlsv1_1 && !tls.tlsv1_0 {
        let message =
            fix("Rook rejects ciphers while only TLS 1.3 is on", "use cipherSuites, or enable tlsv1_2");
        findings.add(&CIPHERS, "spec.security.ciphers", message);
    }
}

fn room(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (own, path) = (&cx.spec.gateway.placement, Path::new("spec.gateway.placement"));
    placement::advise(own, path, findings);
    scheduling::somewhere(own, path, cx.facts, findings);
}

fn options(cx: &RuleContext<'_>, findings: &mut Findings) {
    let gateway = &cx.spec.gateway;
    for (field, options) in [
        ("spec.gateway.rgwConfig", &gateway.rgw_config),
        ("spec.gateway.rgwCommandFlags", &gateway.rgw_command_flags),
    ] {
        for (name, meant) in ceph_options::misspelt(options.keys(), |name| name) {
            let message = fix("Ceph has no such option", format!("did you mean {meant}?"));
            findings.add_withholding(&ceph_options::MISSPELT, Path::new(field).key(name), message);
        }
    }
}

fn keystone(cx: &RuleContext<'_>, findings: &mut Findings) {
    let tenants = &cx.spec.auth.keystone.implicit_tenants;
    if !["", "true", "false", "swift", "s3"].iter().any(|known| known.eq_ignore_ascii_case(tenants)) {
        let message = fix(
            format!("with {} Rook drops the gateway's settings, and Keystone with them", quote(tenants)),
            r#"use "true", "false", "swift" or "s3""#,
        );
        findings.add(&IMPLICIT_TENANTS, "spec.auth.keystone.implicitTenants", message);
    }
}

fn encryption(cx: &RuleContext<'_>, findings: &mut Findings) {
    let security = &cx.spec.security;
    security.kms.check_for_gateway(Purpose::SseKms, Path::new("spec.security.kms"), findings);
    security.s3.check_for_gateway(Purpose::SseS3, Path::new("spec.security.s3"), findings);
}

fn resources(cx: &RuleContext<'_>, findings: &mut Findings) {
    for shortfall in shortfalls(&cx.spec.gateway.resources) {
        shortfall.report(Severity::Deny, Path::new("spec.gateway.resources"), findings);
    }
    check_memory(&cx.spec.gateway.resources, Path::new("spec.gateway.resources"), findings);
}

#[cfg(test)]
mod tests {
    use super::SERVING_CERT;
    use crate::testing::rook::*;

    #[test]
    fn the_name_suits_a_service_unless_the_store_is_external() {
        let denied = "deny store-name metadata.name";
        let (fits, too_long) = ("a".repeat(38), "a".repeat(39));
        STORE.names("", &[(&fits, ""), ("1a", ""), (&too_long, denied), ("a.b", denied)]);
        STORE.names("gateway: {externalRgwEndpoints: [{ip: 192.0.2.1}]}", &[(&too_long, "")]);
    }

    #[test]
    fn with_hosting_the_zones_endpoints_are_dns_names() {
        let hosted = "zone: {name: z}, hosting: {dnsNames: [a]}";
        for (endpoint, store, expected) in [
            ("https://s3.example:443/", hosted, ""),
            ("192.0.2.1:80", hosted, ""),
            ("http://[fd00::1]:80", hosted, "warn store-dns-name spec.zone.name"),
            ("http://[fd00::1]:80", "zone: {name: z}", ""),
        ] {
            let zone = object("rook/z", &format!("customEndpoints: ['{endpoint}']"));
            let fixture = crate::testing::Fixture::cluster().with(&crate::ceph::ZONES, [zone]);
            Sample { sound: "gateway: {port: 80}", ..STORE }.creates_in(&fixture, &[(store, expected)]);
        }
    }

    #[test]
    fn a_gateway_has_a_usable_port() {
        let denied = "deny store-port spec.gateway.port";
        STORE.creates(&[
            ("gateway: {port: 65535}", ""),
            ("gateway: {port: 0, securePort: 443, sslCertificateRef: tls}", ""),
            ("gateway: {port: 0}", denied),
            ("gateway: {port: 65536}", denied),
            ("gateway: {port: -1, securePort: 443, sslCertificateRef: tls}", denied),
            ("gateway: {securePort: 80, sslCertificateRef: tls}", denied),
            ("gateway: {securePort: 80, sslCertificateRef: tls, externalRgwEndpoints: [{}]}", ""),
        ]);
    }

    #[test]
    fn a_secure_port_has_a_certificate() {
        let found = |severity| format!("{severity} store-certificate-missing spec.gateway.sslCertificateRef");
        STORE.creates(&[
            (&format!("gateway: {{securePort: 443, service: {{annotations: {{{SERVING_CERT}: tls}}}}}}"), ""),
            ("gateway: {securePort: 443}", &found("warn")),
            ("gateway: {securePort: 443, port: null}", &found("deny")),
        ]);
    }

    #[test]
    fn host_names_are_dns_names() {
        STORE.creates(&[
            ("hosting: {dnsNames: [s3.example.com], advertiseEndpoint: {dnsName: s3}}", ""),
            ("hosting: {dnsNames: [a, '*.example.com']}", "deny store-dns-name spec.hosting.dnsNames[1]"),
            (
                "hosting: {advertiseEndpoint: {dnsName: S3}}",
                "deny store-dns-name spec.hosting.advertiseEndpoint.dnsName",
            ),
        ]);
    }

    #[test]
    fn ciphers_need_an_older_tls() {
        STORE.creates(&[
            ("security: {ciphers: [a]}", ""),
            ("security: {sslOptions: {tlsv1_2: false}}", ""),
            ("security: {ciphers: [a], sslOptions: {tlsv1_2: false, tlsv1_1: true}}", ""),
            (
                "security: {ciphers: [a], sslOptions: {tlsv1_2: false}}",
                "deny store-ciphers spec.security.ciphers",
            ),
        ]);
    }

    #[test]
    fn keystone_and_both_key_services_are_checked() {
        let vault = "{tokenSecretName: t, connectionDetails: {KMS_PROVIDER: vault, VAULT_ADDR: v, VAULT_SECRET_ENGINE: kv}}";
        STORE.creates(&[
            ("auth: {keystone: {implicitTenants: Swift}}", ""),
            (
                "auth: {keystone: {implicitTenants: both}}",
                "deny store-implicit-tenants spec.auth.keystone.implicitTenants",
            ),
            (
                &format!("security: {{kms: {vault}, s3: {vault}}}"),
                "deny rook-kms-engine spec.security.s3.connectionDetails.VAULT_SECRET_ENGINE",
            ),
        ]);
    }

    #[test]
    fn a_gateways_limit_covers_its_request() {
        let limited = |limit| {
            format!("gateway: {{resources: {{requests: {{memory: 2Gi}}, limits: {{memory: {limit}}}}}}}")
        };
        STORE.creates(&[
            (&limited("2Gi"), ""),
            (&limited("1Gi"), "deny resources-limit-below-request spec.gateway.resources"),
        ]);
    }
}
