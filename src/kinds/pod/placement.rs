//! Where a pod may run, as Rook's kinds spell it, and what the API server would refuse in it.

use std::collections::HashSet;

use k8s_openapi::{
    api::core::v1::{
        NodeAffinity, NodeSelectorTerm, PodAffinity, PodAffinityTerm, PodAntiAffinity, Toleration,
        TopologySpreadConstraint, WeightedPodAffinityTerm,
    },
    apimachinery::pkg::apis::meta::v1::LabelSelector,
};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    crd::{borrowed, describe_fields},
    policy::prelude::*,
    syntax::names::{is_label_value, is_qualified_name},
};

rules! {
    /// A toleration contradicts itself, or has a key, value or effect that no taint can have.
    ///
    /// The API server would refuse the workload that carries it. An unknown operator only warns,
    /// since Kubernetes adds new ones.
    PLACEMENT_TOLERATION = Deny "placement-toleration";

    /// An affinity term is incomplete or out of range.
    ///
    /// The API server would refuse the workload that carries it.
    PLACEMENT_AFFINITY = Deny "placement-affinity";

    /// A topology spread constraint is incomplete, repeated or out of range.
    ///
    /// The API server would refuse the workload that carries it.
    PLACEMENT_SPREAD = Deny "placement-spread";
}

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";

/// Where the pods may run. Each field is the pod spec's field of that name.
#[derive(Debug, Default, Deserialize, JsonSchema, PartialEq)]
#[serde(default, rename_all = "camelCase")]
#[schemars(transform = describe_fields)]
pub struct Placement {
    #[schemars(schema_with = "borrowed::<NodeAffinity>")]
    pub node_affinity: Option<NodeAffinity>,
    #[schemars(schema_with = "borrowed::<PodAffinity>")]
    pub pod_affinity: Option<PodAffinity>,
    #[schemars(schema_with = "borrowed::<PodAntiAffinity>")]
    pub pod_anti_affinity: Option<PodAntiAffinity>,
    #[schemars(schema_with = "borrowed::<Vec<Toleration>>")]
    pub tolerations: Vec<Toleration>,
    #[schemars(schema_with = "borrowed::<Vec<TopologySpreadConstraint>>")]
    pub topology_spread_constraints: Vec<TopologySpreadConstraint>,
}

/// For a pod that may not be made at once, or at all.
pub fn advise(placement: &Placement, path: Path<'_>, findings: &mut Findings) {
    findings
        .rewriting(|finding| finding.severity = Severity::Warn, |findings| check(placement, path, findings));
}

/// Reports under one rule.
struct Reporter<'a>(&'static Rule, &'a mut Findings);

pub fn check(placement: &Placement, path: Path<'_>, findings: &mut Findings) {
    for (path, toleration) in path.field("tolerations").entries(&placement.tolerations) {
        Reporter(&PLACEMENT_TOLERATION, findings).toleration(toleration, path);
    }
    let constraints = &placement.topology_spread_constraints;
    Reporter(&PLACEMENT_SPREAD, findings).spread(constraints, path.field("topologySpreadConstraints"));

    let mut reporter = Reporter(&PLACEMENT_AFFINITY, findings);
    if let Some(affinity) = &placement.node_affinity {
        reporter.node_affinity(affinity, path.field("nodeAffinity"));
    }
    if let Some(PodAffinity {
        required_during_scheduling_ignored_during_execution: required,
        preferred_during_scheduling_ignored_during_execution: preferred,
    }) = &placement.pod_affinity
    {
        reporter.pod_affinity(required.as_deref(), preferred.as_deref(), path.field("podAffinity"));
    }
    if let Some(PodAntiAffinity {
        required_during_scheduling_ignored_during_execution: required,
        preferred_during_scheduling_ignored_during_execution: preferred,
    }) = &placement.pod_anti_affinity
    {
        reporter.pod_affinity(required.as_deref(), preferred.as_deref(), path.field("podAntiAffinity"));
    }
}

impl Reporter<'_> {
    fn deny(&mut self, path: Path<'_>, message: Message) {
        self.1.add(self.0, path, message);
    }

    fn toleration(&mut self, toleration: &Toleration, path: Path<'_>) {
        let [key, operator, value, effect] =
            [&toleration.key, &toleration.operator, &toleration.value, &toleration.effect]
                .map(|field| field.as_deref().unwrap_or_default());
        match operator {
            "Exists" if !value.is_empty() => {
                let message = fix(
                    format!("{} cannot go with Exists", quote(value)),
                    "remove it, or use the operator Equal",
                );
                self.deny(path.field("value"), message);
            }
            "" | "Equal" if key.is_empty() => {
                self.deny(
                    path.field("operator"),
                    fix("a toleration without a key needs Exists", "set one or the other"),
                );
            }
            "" | "Equal" if !is_label_value(value) => {
                self.deny(
                    path.field("value"),
                    fix(format!("no taint can have {}", quote(value)), "write a label value"),
                );
            }
            "" | "Equal" | "Exists" | "Lt" | "Gt" => {}
            _ => {
                let message = fix(
                    format!("{} is not an operator that we know", quote(operator)),
                    "use Equal or Exists",
                );
                self.1.warn(self.0, path.field("operator"), message);
            }
        }
        if !key.is_empty() {
            self.label_key(key, path.field("key"));
        }
        if !effect.is_empty() {
            self.one_of(effect, &["NoSchedule", "PreferNoSchedule", "NoExecute"], path.field("effect"));
        }
        if toleration.toleration_seconds.is_some() && effect != "NoExecute" {
            self.deny(
                path.field("tolerationSeconds"),
                fix("works only with the effect NoExecute", "set that, or remove this"),
            );
        }
    }

    fn spread(&mut self, constraints: &[TopologySpreadConstraint], path: Path<'_>) {
        let mut seen = HashSet::new();
        for (path, constraint) in path.entries(constraints) {
            let (key, action) = (&constraint.topology_key, &constraint.when_unsatisfiable);
            for (field, number) in
                [("maxSkew", Some(constraint.max_skew)), ("minDomains", constraint.min_domains)]
            {
                if let Some(number) = number.filter(|number| *number < 1) {
                    self.deny(path.field(field), fix(format!("{number} is too low"), "write 1 or more"));
                }
            }
            if constraint.min_domains.is_some() && action == "ScheduleAnyway" {
                self.deny(
                    path.field("minDomains"),
                    fix("works only with DoNotSchedule", "set that, or remove this"),
                );
            }
            if key.is_empty() {
                self.deny(
                    path.field("topologyKey"),
                    fix("is empty", "name a node label, such as kubernetes.io/hostname"),
                );
            } else if !seen.insert((key, action)) {
                let message = fix(
                    format!("{} is repeated with the same whenUnsatisfiable", quote(key)),
                    "merge the two",
                );
                self.deny(path.field("topologyKey"), message);
            }
            self.one_of(action, &["DoNotSchedule", "ScheduleAnyway"], path.field("whenUnsatisfiable"));
            self.selector(constraint.label_selector.as_ref(), path.field("labelSelector"));
        }
    }

    fn node_affinity(&mut self, affinity: &NodeAffinity, path: Path<'_>) {
        if let Some(required) = &affinity.required_during_scheduling_ignored_during_execution {
            let parent = path.field(REQUIRED);
            let path = parent.field("nodeSelectorTerms");
            if required.node_selector_terms.is_empty() {
                self.deny(path, fix("is empty", "add a term, or remove its parent"));
            }
            path.entries(&required.node_selector_terms).for_each(|(path, term)| self.node_term(term, path));
        }
        let preferred = affinity.preferred_during_scheduling_ignored_during_execution.iter().flatten();
        for (path, term) in path.field(PREFERRED).entries(preferred) {
            self.weight(term.weight, path);
            self.node_term(&term.preference, path.field("preference"));
        }
    }

    fn node_term(&mut self, term: &NodeSelectorTerm, path: Path<'_>) {
        for (path, expression) in
            path.field("matchExpressions").entries(term.match_expressions.iter().flatten())
        {
            let operators = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"];
            self.one_of(&expression.operator, &operators, path.field("operator"));
            self.expression(&expression.key, &expression.operator, expression.values.as_deref(), path);
        }
    }

    fn pod_affinity(
        &mut self,
        required: Option<&[PodAffinityTerm]>,
        preferred: Option<&[WeightedPodAffinityTerm]>,
        path: Path<'_>,
    ) {
        path.field(REQUIRED)
            .entries(required.unwrap_or_default())
            .for_each(|(path, term)| self.pod_term(term, path));
        for (path, term) in path.field(PREFERRED).entries(preferred.unwrap_or_default()) {
            self.weight(term.weight, path);
            self.pod_term(&term.pod_affinity_term, path.field("podAffinityTerm"));
        }
    }

    fn pod_term(&mut self, term: &PodAffinityTerm, path: Path<'_>) {
        self.label_key(&term.topology_key, path.field("topologyKey"));
        self.selector(term.label_selector.as_ref(), path.field("labelSelector"));
        self.selector(term.namespace_selector.as_ref(), path.field("namespaceSelector"));
    }

    fn selector(&mut self, selector: Option<&LabelSelector>, path: Path<'_>) {
        let expressions = selector.iter().flat_map(|selector| selector.match_expressions.iter().flatten());
        for (path, expression) in path.field("matchExpressions").entries(expressions) {
            self.one_of(
                &expression.operator,
                &["In", "NotIn", "Exists", "DoesNotExist"],
                path.field("operator"),
            );
            self.expression(&expression.key, &expression.operator, expression.values.as_deref(), path);
        }
    }

    fn expression(&mut self, key: &str, operator: &str, values: Option<&[String]>, path: Path<'_>) {
        self.label_key(key, path.field("key"));
        let message = match (operator, values.unwrap_or_default().len()) {
            ("In" | "NotIn", 0) => fix("needs values", "list at least one"),
            ("Exists" | "DoesNotExist", 1..) => fix("takes no values", "remove them"),
            ("Gt" | "Lt", 0 | 2..) => fix("compares with one value", "list exactly one"),
            _ => return,
        };
        self.deny(path.field("values"), message.after(format!("the operator {operator} ")));
    }

    fn weight(&mut self, weight: i32, path: Path<'_>) {
        if !(1..=100).contains(&weight) {
            self.deny(path.field("weight"), fix(format!("{weight} is out of range"), "write 1 to 100"));
        }
    }

    fn label_key(&mut self, key: &str, path: Path<'_>) {
        if !is_qualified_name(key) {
            self.deny(
                path,
                fix(format!("{} is not a label key", quote(key)), "write one such as example.com/role"),
            );
        }
    }

    fn one_of(&mut self, value: &str, allowed: &[&str], path: Path<'_>) {
        if !allowed.contains(&value) {
            self.deny(
                path,
                fix(format!("{} is not allowed", quote(value)), format!("use one of {}", allowed.join(", "))),
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::testing::assert_table;

    fn assert_rows<const N: usize>(wrap: impl Fn(Value) -> Value, prefix: &str, rows: [(Value, &str); N]) {
        let rows = rows.map(|(value, field)| {
            (wrap(value), if field.is_empty() { String::new() } else { format!("{prefix}{field}") })
        });
        assert_table(rows, |placement, findings| check(placement, Path::new("p"), findings));
    }

    #[test]
    fn tolerations() {
        let wrap = |toleration| json!({"tolerations": [{"operator": "Exists"}, toleration]});
        let rows = [
            (json!({"key": "a.io/b", "value": "c", "effect": "NoExecute", "tolerationSeconds": 5}), ""),
            (json!({"key": "a", "operator": "Exists", "value": ""}), ""),
            (json!({"key": "a", "operator": "Exists", "value": "b"}), "value"),
            (json!({"key": "a", "value": "b c"}), "value"),
            (json!({"effect": "NoSchedule"}), "operator"),
            (json!({"key": "a b"}), "key"),
            (json!({"key": "a", "effect": "noSchedule"}), "effect"),
            (json!({"key": "a", "tolerationSeconds": 5}), "tolerationSeconds"),
        ];
        assert_rows(wrap, "deny placement-toleration p.tolerations[1].", rows);
        let unknown = [(json!({"key": "a", "operator": "Near"}), "operator")];
        assert_rows(wrap, "warn placement-toleration p.tolerations[1].", unknown);
    }

    #[test]
    fn spread_constraints() {
        let wrap = |changes| {
            let first = json!({"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule"});
            let mut second =
                json!({"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "ScheduleAnyway"});
            json_patch::merge(&mut second, &changes);
            json!({"topologySpreadConstraints": [first, second]})
        };
        let rows = [
            (json!({}), ""),
            (json!({"maxSkew": 0}), "maxSkew"),
            (json!({"minDomains": 2}), "minDomains"),
            (json!({"topologyKey": ""}), "topologyKey"),
            (json!({"whenUnsatisfiable": "DoNotSchedule"}), "topologyKey"),
            (json!({"whenUnsatisfiable": "Never"}), "whenUnsatisfiable"),
        ];
        assert_rows(wrap, "deny placement-spread p.topologySpreadConstraints[1].", rows);
    }

    #[test]
    fn node_affinity() {
        let wrap = |terms| json!({"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": terms}}});
        let term = |operator, values: &[&str]| json!([{"matchExpressions": [{"key": "a", "operator": operator, "values": values}]}]);
        let rows = [
            (term("In", &["b"]), ""),
            (term("Gt", &["1"]), ""),
            (term("Exists", &[]), ""),
            (term("In", &[]), "[0].matchExpressions[0].values"),
            (term("Exists", &["b"]), "[0].matchExpressions[0].values"),
            (term("Lt", &["1", "2"]), "[0].matchExpressions[0].values"),
            (term("Equal", &["b"]), "[0].matchExpressions[0].operator"),
        ];
        let terms = format!("deny placement-affinity p.nodeAffinity.{REQUIRED}.");
        assert_rows(wrap, &format!("{terms}nodeSelectorTerms"), rows);
        assert_rows(wrap, &terms, [(json!([]), "nodeSelectorTerms")]);
    }

    #[test]
    fn pod_affinity() {
        let wrap = |term| json!({"podAntiAffinity": {PREFERRED: [term]}});
        let term = |weight, key| json!({"weight": weight, "podAffinityTerm": {"topologyKey": key}});
        let rows = [
            (term(1, "zone"), ""),
            (term(100, "zone"), ""),
            (term(0, "zone"), "weight"),
            (term(101, "zone"), "weight"),
            (term(1, ""), "podAffinityTerm.topologyKey"),
        ];
        assert_rows(wrap, &format!("deny placement-affinity p.podAntiAffinity.{PREFERRED}[0]."), rows);
    }
}
