//! What an edit or a deletion takes from the BackupRepos of a provider.

use super::RuleContext;
use crate::{
    kinds::provider::api::{Method, REPOS},
    object::Meta,
    policy::prelude::*,
};

rules! {
    /// An edit drops the template that a BackupRepo uses, or the provider of one is being deleted.
    ///
    /// KubeBlocks turns that BackupRepo `Failed`, and its backups and restores stop. Keep the template, or
    /// first move the BackupRepo to another provider or `accessMethod`.
    IN_USE = Warn "provider-in-use" on Cluster, reads [&REPOS];
}

pub fn edit(cx: &RuleContext<'_>, findings: &mut Findings) {
    let Some(old) = cx.old.map(|old| &old.spec) else { return };
    for method in Method::ALL.into_iter().filter(|it| old.offers(*it) && !cx.spec.offers(*it)) {
        let field = match method {
            Method::Tool => "spec.datasafedConfigTemplate",
            Method::Mount if old.storage_class_template.is_empty() => "spec.persistentVolumeClaimTemplate",
            Method::Mount => "spec.storageClassTemplate",
        };
        report(cx, field, repos(cx, |its| its == method), findings);
    }
}

pub fn deletion(cx: &RuleContext<'_>, findings: &mut Findings) {
    report(cx, "metadata.name", repos(cx, |_| true), findings);
}

fn repos<'a>(cx: &RuleContext<'a>, is_meant: impl Fn(Method) -> bool) -> Vec<&'a Meta> {
    let repos = cx.facts.objects.all(&REPOS).indexed(&cx.meta.name);
    let using = repos.filter(|repo| is_meant(Method::named(&repo.text("spec.accessMethod"))));
    using.map(|repo| &repo.meta).filter(|repo| !repo.is_deleting()).collect()
}

fn report(cx: &RuleContext<'_>, field: &str, repos: Vec<&Meta>, findings: &mut Findings) {
    if !repos.is_empty() {
        let problem =
            format!("without it, {} can neither back up nor restore", cx.facts.names("BackupRepo", repos));
        findings.add(&IN_USE, field, fix(problem, "keep it until no BackupRepo needs it"));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{kinds::provider::POLICY, testing::Fixture};

    #[test]
    fn only_what_a_repo_uses_is_missed() {
        let provider = |tool: &str, class: &str| json!({"metadata": {"name": "s3"}, "spec": {"datasafedConfigTemplate": tool, "persistentVolumeClaimTemplate": class}});
        let beside = |provider, method| {
            let spec = json!({"storageProviderRef": provider, "accessMethod": method});
            Fixture::cluster().with(&REPOS, [json!({"metadata": {"name": "a"}, "spec": spec})])
        };
        let (both, tool, mount) =
            (provider("[storage]", "spec:"), provider("[storage]", ""), provider("", "spec:"));
        for (fixture, new, expected) in [
            (beside("s3", "Tool"), &mount, "warn provider-in-use spec.datasafedConfigTemplate"),
            (beside("s3", ""), &tool, "warn provider-in-use spec.persistentVolumeClaimTemplate"),
            (beside("s3", "Tool"), &tool, ""),
            (beside("other", "Tool"), &mount, ""),
        ] {
            assert_eq!(fixture.update(&POLICY, both.clone(), new.clone()), expected);
        }
        assert_eq!(beside("s3", "Tool").delete(&POLICY, both.clone()), "warn provider-in-use metadata.name");
        assert_eq!(beside("other", "Tool").delete(&POLICY, both), "");
    }
}
