//! What Rook's schema accepts and its Deployment would not survive.

use super::{
    api::{DEFAULT_NAME, DRIVER, DRIVER_NAMESPACE, DRIVERS, LIVE, Spec, Strategy},
    options::{NamespaceRole, default_strategy, driver_namespace},
};
use crate::{
    ceph::DEPLOYMENT,
    kinds::{
        pod::{image, placement, resources},
        shared::{access, unreconciled, upstream::ROOK},
    },
    object::{Document, Meta},
    policy::{Access, Operator, Right, prelude::*},
    syntax::{image::Image, names, version::Version},
};

rules! {
    /// The driver's name is too long to be a label value.
    ///
    /// The name goes into the Deployment's selector, which takes 63 characters at most.
    NAME_LENGTH = Deny "cosi-name-length";

    /// The cluster already has a CephCOSIDriver.
    ///
    /// A cluster runs one driver. With two objects, Rook reconciles neither and Stowgate only the older. Edit
    /// the existing one, or delete it first.
    SINGLETON = Deny "cosi-singleton" on Cluster, reads [&DRIVERS];

    /// The driver is in a namespace where it would be ignored.
    ///
    /// Create it in the namespace given by `--cosi-namespace`, or in one of `--cosi-source-namespaces`. Where
    /// Rook reconciles the kind, it belongs in the namespace of Rook's operator. There it only warns, unless
    /// Stowgate sees that operator in the driver's namespace.
    NAMESPACE = Deny "cosi-namespace" on Cluster;

    /// The driver's pod will run in a different namespace from its CephCOSIDriver.
    ///
    /// The Deployment always runs in `--cosi-namespace`, where its ServiceAccount is. An object in one of
    /// `--cosi-source-namespaces` gets the annotation `stowgate.dev/driver-namespace`, which records that.
    /// It does not apply where Rook runs the driver. Nothing needs fixing. To avoid the warning, create the object in `--cosi-namespace`.
    NAMESPACE_REDIRECTED = Warn "cosi-namespace-redirected";

    /// The requester may not create a CephCOSIDriver in the namespace where this one would run.
    ///
    /// Without this check, anyone could run an image under the driver's ServiceAccount, which reads Secrets.
    /// Ask an administrator to apply it, or for the right to create `cephcosidrivers` in `--cosi-namespace`.
    /// The right is checked on create, and when the spec or the annotation `stowgate.dev/driver-namespace`
    /// changes.
    NAMESPACE_FORBIDDEN = Deny "cosi-namespace-forbidden" on Authorisation;

    /// `deploymentStrategy` is left out, so Stowgate fills it in.
    ///
    /// A new driver gets `--cosi-default-strategy`, whereas Rook on its own reads an unset strategy as `Never`.
    /// An update that drops the field keeps the stored strategy. Set the field to avoid the warning.
    STRATEGY_DEFAULTED = Warn "cosi-strategy-defaulted";

    /// `deploymentStrategy` is in the wrong letter case, so Stowgate corrects it.
    ///
    /// What is stored then differs from the manifest, which a tool such as Argo CD reports as drift for ever.
    /// Write `Auto`, `Always` or `Never`.
    STRATEGY_CASE = Warn "cosi-strategy-case";

    /// The driver's image is older than v0.1.2.
    ///
    /// It is started with `--driver-prefix`, and exits on that unknown flag. This only warns where Rook may run
    /// the driver, since Rook's first releases with COSI did not pass the flag.
    IMAGE_OLD = Deny "cosi-image-version" on Cluster;

    /// A CephCOSIDriver with the strategy `Never` is being deleted, and the default strategy takes its place.
    ///
    /// Stowgate then runs a driver that nobody has asked for. Keep the object, or first set the chart's
    /// `cosi.defaultStrategy` to `Never`.
    DELETION = Warn "cosi-deletion-starts-driver" on Cluster;
}

type RuleContext<'a> = crate::policy::RuleContext<'a, Spec>;

pub static CHECKS: &[Check<Spec>] =
    &[name, namespace, singleton, images, pod, |cx, findings| unreconciled::check(&ROOK, cx, findings)];

fn name(cx: &RuleContext<'_>, findings: &mut Findings) {
    let length = cx.meta.name.len();
    if length > names::LONGEST_LABEL {
        let message = fix(
            format!("has {length} characters and becomes a label value"),
            format!("use at most 63, as in {DEFAULT_NAME}"),
        );
        findings.add(&NAME_LENGTH, "metadata.name", message);
    }
}

/// Files do not say whose CRD a cluster has, but a driver in Rook's namespace is meant for Rook.
pub(super) fn is_rooks(driver: &Meta, facts: &Facts<'_>) -> bool {
    let has_operator =
        || facts.objects.all(ROOK.deployments).in_namespace(&driver.namespace).next().is_some();
    facts.operator_of(&DRIVER) == Operator::Upstream
        || (!facts.connected && (facts.settings.is_protected(&driver.namespace) || has_operator()))
}

fn namespace(cx: &RuleContext<'_>, findings: &mut Findings) {
    let (here, home) = (&cx.meta.namespace, driver_namespace(cx.facts.settings));
    match (cx.facts.operator_of(&DRIVER), NamespaceRole::of(cx.meta, cx.facts.settings)) {
        (_, NamespaceRole::Home)
        | (Operator::Unknown, _)
        | (Operator::Stowgate, NamespaceRole::Redirected) => {}
        (Operator::Upstream, _) => {
            if cx.facts.objects.all(ROOK.deployments).in_namespace(here).next().is_none() {
                let message =
                    fix("Rook refuses a driver outside its operator's namespace", "check that this is it");
                findings.warn(&NAMESPACE, "metadata.namespace", message);
            }
        }
        (Operator::Stowgate, _) if is_rooks(cx.meta, cx.facts) => {}
        (Operator::Stowgate, NamespaceRole::NotRedirected) => {
            let message = fix("the driver is ignored without it", format!("set it to {home}"));
            findings.warn(&NAMESPACE, Path::annotation(DRIVER_NAMESPACE), message);
        }
        (Operator::Stowgate, NamespaceRole::Elsewhere) => {
            let message =
                fix(format!("Stowgate serves no driver in {}", quote(here)), format!("create it in {home}"));
            findings.add(&NAMESPACE, "metadata.namespace", message);
        }
    }
}

fn singleton(cx: &RuleContext<'_>, findings: &mut Findings) {
    let competes = |driver: &Meta| {
        !driver.is_deleting()
            && (is_rooks(driver, cx.facts) || NamespaceRole::of(driver, cx.facts.settings).is_served())
    };
    if cx.old.is_some() && !competes(cx.meta) {
        return;
    }
    if let Some(other) = cx.older(&DRIVERS, LIVE).find(|other| competes(&other.meta)) {
        let message = fix(
            format!(
                "the cluster already has {}",
                cx.facts.mention("driver", &other.meta, &cx.meta.namespace)
            ),
            "edit that one, or delete it first",
        );
        findings.add(&SINGLETON, "metadata.name", message);
    }
}

fn images(cx: &RuleContext<'_>, findings: &mut Findings) {
    let fields =
        [("spec.image", &cx.spec.image), ("spec.objectProvisionerImage", &cx.spec.object_provisioner_image)];
    for (field, reference) in fields.into_iter().filter(|(_, reference)| !reference.is_empty()) {
        image::check(reference, Path::new(field), findings);
    }
    // Another repository may number its releases as it likes.
    let ours = Image::parse(&cx.spec.image).ok().filter(|image| image.repository.ends_with("ceph/cosi"));
    if let Some(Version { major: 0, minor: Some(minor), patch }) = ours.and_then(|it| Version::parse(it.tag?))
        && (minor, patch.unwrap_or_default()) < (1, 2)
    {
        let problem = format!("{} exits on the flag --driver-prefix", quote(&cx.spec.image));
        let severity = Severity::denying_if(cx.facts.may_reconcile(&DRIVER));
        findings.add_as(severity, &IMAGE_OLD, "spec.image", fix(problem, "use v0.1.2 or later"));
    }
}

fn pod(cx: &RuleContext<'_>, findings: &mut Findings) {
    placement::check(&cx.spec.placement, Path::new("spec.placement"), findings);
    resources::check(&cx.spec.resources, Path::new("spec.resources"), findings);
}

pub fn deletion(cx: &RuleContext<'_>, findings: &mut Findings) {
    let settings = cx.facts.settings;
    let when = match default_strategy(settings) {
        Strategy::Never => return,
        Strategy::Auto => "as soon as there is a CephObjectStore",
        Strategy::Always => "at once",
    };
    if cx.spec.deployment_strategy == Some(Strategy::Never)
        && cx.facts.may_reconcile(&DRIVER)
        && NamespaceRole::of(cx.meta, settings).is_served()
    {
        let message = fix(
            format!("without this Never, Stowgate starts a driver {when}"),
            "keep it, or set the chart's cosi.defaultStrategy to Never",
        );
        findings.add(&DELETION, "metadata.name", message);
    }
}

/// Beside Rook an annotation does nothing, but it would once Stowgate took over.
pub fn access(driver: &Document<'_>, old: Option<&Document<'_>>, facts: &Facts<'_>) -> Option<Access> {
    let target = driver.meta.annotation(DRIVER_NAMESPACE);
    if !access::is_spec_new(driver, old)
        && old.is_some_and(|old| old.meta.annotation(DRIVER_NAMESPACE) == target)
    {
        return None;
    }
    let role = NamespaceRole::of(&driver.meta, facts.settings);
    let is_redirected = match role {
        NamespaceRole::Home => false,
        NamespaceRole::Elsewhere => target.is_some(),
        NamespaceRole::Redirected => true,
        NamespaceRole::NotRedirected => target.is_some() || facts.operator_of(&DRIVER) != Operator::Upstream,
    };
    // A store is enough to start the stock images, so only the writer's own are a gain.
    let runs_own_image =
        ["spec.image", "spec.objectProvisionerImage"].iter().any(|it| !driver.text(it).is_empty())
            && role.is_served()
            && facts.may_reconcile(&DRIVER);
    let home = driver_namespace(facts.settings);
    let for_image = runs_own_image.then(|| Right::to_create(&DEPLOYMENT, home));
    if !is_redirected {
        return for_image.map(|right| access::for_plan("run this image", [right]));
    }
    Some(Access {
        rule: &NAMESPACE_FORBIDDEN,
        field: Path::new("metadata.namespace"),
        effect: format!("the driver would run in {home}"),
        rights: [Right::to_create(&DRIVER, home)].into_iter().chain(for_image).collect(),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::{kinds::cosi::POLICY, testing::Fixture};

    fn driver(namespace: &str, name: &str) -> Value {
        json!({"metadata": {"name": name, "namespace": namespace}, "spec": {}})
    }

    fn redirected(name: &str) -> Value {
        let mut driver = driver("default", name);
        driver["metadata"]["annotations"] = json!({DRIVER_NAMESPACE: "stowgate-system"});
        driver
    }

    #[test]
    fn the_spec_must_make_a_valid_deployment() {
        for (spec, expected) in [
            (json!({"image": "", "objectProvisionerImage": "example.com/sidecar:v1"}), ""),
            (json!({"image": "example.com/Cosi:v1"}), "deny image-format spec.image"),
            (json!({"objectProvisionerImage": "sidecar"}), "warn image-unpinned spec.objectProvisionerImage"),
            (json!({"resources": {"claims": []}}), ""),
            (
                json!({"resources": {"claims": [{"name": "a"}]}}),
                "deny resources-claims spec.resources.claims",
            ),
            (
                json!({"resources": {"limits": {"cpu": "-1"}}}),
                "deny resources-quantity spec.resources.limits.cpu",
            ),
            (
                json!({"placement": {"tolerations": [{"operator": "Exists", "value": "a"}]}}),
                "deny placement-toleration spec.placement.tolerations[0].value",
            ),
            (json!({"deploymentStrategy": "Sometimes"}), "deny field-type spec.deploymentStrategy"),
        ] {
            assert_eq!(Fixture::offline().create(&POLICY, json!({"spec": spec})), expected, "{spec}");
        }
    }

    #[test]
    fn the_name_must_fit_a_label() {
        let named =
            |length| Fixture::offline().create(&POLICY, driver("stowgate-system", &"a".repeat(length)));
        assert_eq!([named(63), named(64)], ["", "deny cosi-name-length metadata.name"]);
    }

    #[test]
    fn the_namespace_must_be_served_unless_rook_decides() {
        let ours = Fixture::cluster().installed(&DRIVER);
        assert_eq!(ours.create(&POLICY, redirected("a")), "");
        assert_eq!(ours.create(&POLICY, driver("tenant", "a")), "deny cosi-namespace metadata.namespace");
        assert_eq!(
            ours.create(&POLICY, driver("default", "a")),
            "warn cosi-namespace metadata.annotations[stowgate.dev/driver-namespace]"
        );
        let rooks = Fixture::cluster().beside_upstream(&DRIVER);
        assert_eq!(rooks.create(&POLICY, driver("rook-ceph", "a")), "warn cosi-namespace metadata.namespace");
        let operator = json!({"metadata": {"name": "rook-ceph-operator", "namespace": "rook-ceph"}});
        let rooks = rooks.with(ROOK.deployments, [operator]);
        assert_eq!(rooks.create(&POLICY, driver("rook-ceph", "a")), "");
        assert_eq!(rooks.create(&POLICY, driver("default", "a")), "warn cosi-namespace metadata.namespace");
        assert_eq!(Fixture::cluster().create(&POLICY, driver("rook-ceph", "a")), "");
    }

    #[test]
    fn a_second_driver_is_denied_unless_the_first_does_not_count() {
        let beside = |other| {
            Fixture::cluster().with(&DRIVERS, [other]).create(&POLICY, driver("stowgate-system", "b"))
        };
        let mut deleting = redirected("a");
        deleting["metadata"]["deletionTimestamp"] = json!("2026-01-01T00:00:00Z");
        assert_eq!(beside(redirected("z")), "deny cosi-singleton metadata.name");
        assert_eq!(beside(driver("stowgate-system", "b")), "");
        assert_eq!(beside(driver("tenant", "a")), "");
        assert_eq!(beside(deleting), "");
    }

    #[test]
    fn rights_are_checked_whenever_a_redirected_driver_changes() {
        let needs_check = |new, old| !Fixture::offline().rights(&POLICY, new, old).is_empty();
        let mut edited = redirected("a");
        edited["spec"] = json!("even one that cannot be read");
        assert!(needs_check(redirected("a"), None));
        assert!(needs_check(redirected("a"), Some(driver("default", "a"))));
        assert!(needs_check(edited, Some(redirected("a"))));
        assert!(!needs_check(redirected("a"), Some(redirected("a"))));
        assert!(!needs_check(driver("stowgate-system", "a"), None));
    }

    #[test]
    fn an_image_of_ones_own_takes_the_right_to_run_it() {
        let mut own = driver("stowgate-system", "a");
        own["spec"]["objectProvisionerImage"] = json!("mine:1");
        let rights = |fixture: Fixture| fixture.rights(&POLICY, own.clone(), None);
        assert_eq!(rights(Fixture::reconciling(&DRIVER)), ["create deployments stowgate-system"]);
        assert_eq!(rights(Fixture::reconciling(&DRIVER).beside_upstream(&DRIVER)), [""; 0]);
    }

    #[test]
    fn the_image_must_know_the_drivers_prefix() {
        let (ours, old) = (Fixture::reconciling(&DRIVER), "deny cosi-image-version spec.image");
        let with = |image| json!({"spec": {"image": image}});
        for (image, expected) in [
            ("quay.io/ceph/cosi:v0.1.1", old),
            ("mirror.example.com/ceph/cosi:v0.1-alpha", old),
            ("quay.io/ceph/cosi:v0.1.2", ""),
            ("quay.io/ceph/cosi:v0.2.0", ""),
            ("example.com/our-driver:v0.0.1", ""),
        ] {
            assert_eq!(ours.create(&POLICY, with(image)), expected, "{image}");
        }
        let rooks = ours.beside_upstream(&DRIVER).create(&POLICY, with("quay.io/ceph/cosi:v0.1.1"));
        assert_eq!(rooks, "warn cosi-image-version spec.image");
    }

    #[test]
    fn deleting_a_never_warns_where_the_default_starts_a_driver() {
        let delete = |fixture: Fixture, strategy| {
            fixture.delete(&POLICY, json!({"spec": {"deploymentStrategy": strategy}}))
        };
        let ours = || Fixture::reconciling(&DRIVER);
        assert_eq!(delete(ours(), "Never"), "warn cosi-deletion-starts-driver metadata.name");
        assert_eq!(delete(ours(), "Always"), "");
        assert_eq!(delete(ours().beside_upstream(&DRIVER), "Never"), "");
        assert_eq!(delete(Fixture::offline(), "Never"), "");
    }
}
