//! The flags that become [`Settings`].

use super::{FAMILIES, Family, cosi, offering};
use crate::{
    object::Stored,
    policy::Reconciled,
    settings::{OwnNamespace, ProtectedNamespaces, ROOK_NAMESPACE, Settings},
    syntax::names,
};

#[derive(clap::Args)]
pub struct Flags {
    /// Where Stowgate runs and keeps its Lease [default: $POD_NAMESPACE, else stowgate-system]
    #[arg(long, env = "STOWGATE_NAMESPACE", value_parser = names::parse_namespace)]
    namespace: Option<String>,

    /// The namespaces of Rook's operator and its clusters
    #[arg(long, env = "STOWGATE_PROTECTED_NAMESPACES", value_name = "NAMESPACE,...")]
    #[arg(value_delimiter = ',', default_value = ROOK_NAMESPACE)]
    protected_namespaces: Vec<String>,

    #[command(flatten)]
    cosi: cosi::Options,

    #[command(flatten)]
    offering: offering::Options,
}

impl Flags {
    /// Takes the pod's namespace where no flag names one.
    pub fn in_pod(mut self) -> Self {
        let of_pod = || std::env::var("POD_NAMESPACE").ok().filter(|namespace| !namespace.is_empty());
        self.namespace = self.namespace.or_else(of_pod);
        self
    }
}

impl From<Flags> for Settings {
    fn from(Flags { namespace, protected_namespaces, cosi, offering }: Flags) -> Self {
        let settings =
            Self::default().with(ProtectedNamespaces(protected_namespaces)).with(cosi).with(offering);
        namespace.map(OwnNamespace).into_iter().fold(settings, Self::with)
    }
}

/// What `--reconcile` says.
#[derive(Clone)]
pub enum Selection {
    /// The kinds whose CRD is ours.
    Auto,
    /// These, whoever's CRD they have.
    Only(Vec<&'static Family>),
}

impl Selection {
    /// The flag may be repeated, so that each of kustomize's components can add its own family.
    pub fn of(values: &[impl AsRef<str>]) -> Result<Self, String> {
        let words = Vec::from_iter(values.iter().flat_map(|value| value.as_ref().split(',')).map(str::trim));
        let family = |word: &&str| match *word {
            "auto" | "all" | "none" => Err(format!("{word} cannot be combined with another value")),
            name => Family::named(name),
        };
        match words[..] {
            ["auto"] => Ok(Self::Auto),
            ["all"] => Ok(Self::Only(FAMILIES.to_vec())),
            ["none"] => Ok(Self::Only(Vec::new())),
            _ => words.iter().map(family).collect::<Result<_, _>>().map(Self::Only),
        }
    }

    /// What Stowgate's own Deployment is started with. `None` where the Deployment does not show it.
    pub fn of_deployment(deployment: &Stored) -> Option<Self> {
        let containers = deployment.value("spec.template.spec.containers");
        let container = containers.as_array()?.iter().find(|container| container["name"] == "stowgate")?;
        let entries = |field: &str| container[field].as_array().into_iter().flatten();
        let mut arguments = entries("command").chain(entries("args")).filter_map(|word| word.as_str());
        let mut values = Vec::new();
        while let Some(argument) = arguments.next() {
            match argument.split_once('=') {
                Some(("--reconcile", value)) => values.push(value),
                None if argument == "--reconcile" => values.push(arguments.next()?),
                _ => {}
            }
        }
        if values.is_empty() {
            if let Some(variable) = entries("env").rfind(|variable| variable["name"] == "STOWGATE_RECONCILE")
            {
                values.push(variable["value"].as_str()?);
            } else if entries("envFrom").chain(entries("command")).next().is_some() {
                // A ConfigMap or a wrapper may set it.
                return None;
            }
        }
        Self::of(&values).ok()
    }

    pub fn may_include(&self, family: &Family) -> bool {
        match self {
            Self::Auto => true,
            Self::Only(chosen) => chosen.iter().any(|one| one.name == family.name),
        }
    }

    pub fn reconciled(&self) -> Reconciled {
        let Self::Only(chosen) = self else { return Reconciled::Auto };
        let reconcilers = chosen.iter().flat_map(|family| family.reconcilers);
        Reconciled::Named(reconcilers.map(|one| (one.subjects.resource, one.upstream)).collect())
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::testing::stored;

    fn brief(selection: Selection) -> String {
        match selection {
            Selection::Auto => "auto".to_owned(),
            Selection::Only(chosen) => Vec::from_iter(chosen.iter().map(|family| family.name)).join(" "),
        }
    }

    #[test]
    fn names_add_up_and_the_other_words_stand_alone() {
        let of = |values: &[&str]| Selection::of(values).map(brief);
        assert_eq!(of(&[]).unwrap(), "");
        assert_eq!(of(&["none"]).unwrap(), "");
        assert_eq!(of(&["cosi, fleet", "monitors"]).unwrap(), "cosi fleet monitors");
        assert_eq!(of(&["none", "cosi"]).unwrap_err(), "none cannot be combined with another value");
        assert!(of(&["cosi,flet"]).unwrap_err().starts_with("\"flet\" is none of"));
    }

    #[test]
    fn a_deployment_tells_only_what_it_shows() {
        let variable = json!([{"name": "STOWGATE_RECONCILE", "value": "auto"}]);
        for (mut container, expected) in [
            (json!({"args": ["serve"]}), Some("")),
            (json!({"args": ["--reconcile=cosi", "--reconcile", "fleet"]}), Some("cosi fleet")),
            (json!({"env": variable}), Some("auto")),
            (json!({"env": variable, "args": ["--reconcile=none"]}), Some("")),
            (json!({"env": [{"name": "STOWGATE_RECONCILE", "valueFrom": {}}]}), None),
            (json!({"envFrom": [{}]}), None),
            (json!({"command": ["sh", "-c", "stowgate serve --reconcile all"]}), None),
            (json!({"args": ["--reconcile=$(FAMILIES)"]}), None),
        ] {
            container["name"] = json!("stowgate");
            let deployment = stored(json!({"spec": {"template": {"spec": {"containers": [container]}}}}));
            assert_eq!(Selection::of_deployment(&deployment).map(brief).as_deref(), expected, "{container}");
        }
    }

    #[test]
    fn every_reconciler_sees_its_upstream_operator() {
        for family in FAMILIES {
            for reconciler in family.reconcilers {
                assert_eq!(reconciler.upstream.family, family.name);
                assert!(reconciler.policy.sources().contains(&reconciler.upstream.deployments));
            }
        }
    }
}
