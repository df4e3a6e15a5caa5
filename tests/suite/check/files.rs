//! What `check` reads, and what it makes of it.

use serde_json::json;

use super::*;

const BAD_ENDPOINT: &str = "deny endpoint-format spec.config.providerEndpoint";

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = client("client", "https://é.example.com", &ticket(1));
    let crlf = clean.replace('\n', "\r\n");
    let utf16 = |unit: fn(u16) -> [u8; 2]| {
        format!("\u{feff}{crlf}").encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    let folder = Folder::with(&[]);
    for saved in [
        crlf.clone().into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\u{feff}{clean}").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
        [clean.as_bytes(), b"---\n---\n# caf\xe9\n"].concat(),
        clean.replace("kind: DFC", "<<: &base {kind: DFC}").into_bytes(),
    ] {
        folder.write("größe.yaml", saved);
        assert_eq!(folder.findings(&["."]), expect(1, &[&format!("größe.yaml:9 {BAD_ENDPOINT}")]));
    }
}

#[test]
fn odd_yaml_is_read_and_printed_as_kubectl_reads_it() {
    let words = "0755, 0o17, 089, 0x1F, 0X1f, -0b11, 1_000, +5, 1e3, 1.0, 4.10, .5, 1., 1_.5, ._5, _1, +-1, 1:30, \
        on, y, N, oN, Null, nULL, ~, 2001-01-01, 1e400, =, <<";
    let quoted: Vec<_> = words.split(", ").map(|word| format!("'{word}'")).collect();
    let odd = format!(
        "{}status:
  plain: [{words}]
  quoted: [{}]
  tagged: [!!str 1, !!int '2', !other 3, !!binary aGk=, !!float 1, ! 4, !!bool yes]
  keys: {{on: 1, 1.50: 2, 010: 3, 'y': 4, '1_0': 5, twice: 1, twice: 2, a:1}}
  anchors: [&x {{a: 1, b: 1}}, &z {{a: 3, c: 3}}]
  merges: [{{a: 2, <<: *x}}, {{<<: *x, a: 2}}, {{<<: [*x, *z]}}, {{<<: *x, <<: *z}}, {{'<<': *x}}]
  texts: [\" a\\n\\tb \\n\\n\", \"\\e[2J\\u0085\\u2028\", '---', '# a', 'a: b', '']
  empty:
  outdented: [
1, 'a
b'
]
  tabbed:\tx
",
        client("client", "a.example.com:1", &ticket(1)),
        quoted.join(", ")
    );
    let by_kubectl = |yaml: &str| {
        let mut kubectl = tool("kubectl");
        kubectl.env("KUBECONFIG", "/dev/null").env("KUBERC", "off");
        let json = run(kubectl.args(["label", "--local", "-f", "-", "a=b", "-o", "json"]), yaml).success();
        serde_json::from_str::<Value>(&json).unwrap()
    };
    let printed = run(stowgate().args(["check", "-", "--print-defaulted"]), &odd).success();
    assert_eq!(by_kubectl(&printed), by_kubectl(&odd));
}

#[test]
fn folders_lists_and_json_are_read_and_the_rest_is_counted() {
    let bad = |name| offering(name, "no-port", &ticket(1));
    let list =
        json!({"apiVersion": "v1", "kind": "List", "items": [CONFIG_MAP.object("a", json!({})), bad("a/a")]});
    let mut typed =
        json!({"apiVersion": OFFERING.0, "kind": "ManagedFusionOfferingList", "items": [bad("b/b")]});
    json_patch::merge(&mut typed["items"][0], &json!({"apiVersion": null, "kind": null}));
    let folder = Folder::with(&[
        ("a/list.JSON", &format!("{list}\n{typed}{}", bad("c/c"))),
        ("a/values.yml", "replicas: 3"),
        ("a/README.md", ": ["),
        (".git/hidden.yaml", ": ["),
    ]);
    std::os::unix::fs::symlink("..", folder.0.path().join("a/cycle")).unwrap();
    let arguments = [".", "a/list.JSON", "--rule", "offering-singleton=off"];
    let expected = [1, 2, 2].map(|line| format!("a/list.JSON:{line} {BAD_ENDPOINT}"));
    assert_eq!(folder.findings(&arguments), (1, expected.into()));
    let report = folder.check(&arguments).stdout;
    assert!(
        report.ends_with("3 objects checked: 3 denials, 0 warnings; 2 other documents skipped\n"),
        "{report}"
    );
}

#[test]
fn what_cannot_be_read_is_named_and_hides_nothing_else() {
    let folder = Folder::with(&[
        (
            "a.yaml",
            &format!("kind: Secret\npassword: \"hunter2\" x\n---\n{}", client("a", "no-port", &ticket(1))),
        ),
        ("b.yaml", "metadata:\n  name: {{ .Release.Name }}\n"),
        ("c.json", &json!([offering("c", "a:1", "")]).to_string()),
    ]);
    let named = ["a.yaml", "b.yaml", ".", "absent"];
    assert_eq!(folder.findings(&named), expect(2, &[&format!("a.yaml:12 {BAD_ENDPOINT}")]));
    // In a folder, what cannot concern us is no error.
    assert_eq!(folder.check(&["."]).stderr.lines().count(), 1);
    let errors = folder.check(&named).stderr;
    let expected = [
        "error: absent: cannot be read: No such file",
        "error: a.yaml:2: is not valid YAML: ",
        "error: b.yaml:2: looks like an unrendered template; ",
        "error: c.json:1: holds objects in a bare or nested list",
    ];
    assert_eq!(errors.lines().count(), expected.len(), "{errors}");
    assert!(errors.lines().zip(expected).all(|(line, start)| line.starts_with(start)), "{errors}");
    assert!(!errors.contains("hunter2"));
}

#[test]
fn the_schema_is_checked_in_the_api_servers_place() {
    let driver = format!(
        "{DRIVER_HEAD}metadata:
  name: driver
  labels: {{tier: 1, fast: on}}
  anotations: {{}}
spec:
  deploymentStrategy: Sometimes
  image: 7
  objectProvisionerImage: null
  placement:
    tolerations: [x, {{key: a, efect: NoSchedule}}]
    fromTheFuture: true
  resources: {{}}
  resources: {{}}
"
    );
    let incomplete = "apiVersion: misf.ibm.com/v1alpha1\nkind: ManagedFusionOffering\nspec: {kind: DF}\n";
    let misnamed =
        "apiVersion: ceph.rook.io/v1\nkind: CephCosiDriver\n---\napiVersion: agones.dev/v1\nkind: Fleet\n";
    let folder = Folder::with(&[("a.yaml", &driver), ("b.yaml", incomplete), ("c.yaml", misnamed)]);
    let expected = [
        "a.yaml:5 deny field-type metadata.labels.tier",
        "a.yaml:5 deny field-type metadata.labels.fast",
        "a.yaml:6 deny field-unknown metadata.anotations",
        "a.yaml:8 deny field-type spec.deploymentStrategy",
        "a.yaml:9 deny field-type spec.image",
        "a.yaml:12 deny field-type spec.placement.tolerations[0]",
        "a.yaml:12 deny field-unknown spec.placement.tolerations[1].efect",
        "a.yaml:13 warn field-unknown spec.placement.fromTheFuture",
        "a.yaml:15 warn field-repeated spec.resources",
        "b.yaml:2 deny field-required metadata.name",
        "b.yaml:3 deny field-required spec.config",
        "b.yaml:3 warn offering-kind-provider spec.kind",
        "c.yaml:2 warn kind-unknown kind",
    ];
    assert_eq!(folder.findings(&["."]), expect(1, &expected));
    assert!(folder.check(&["a.yaml"]).stdout.contains("help: did you mean effect?"));
    assert_eq!(folder.check(&[".", "--enforcement", "warn"]).code, Some(0));
    assert_eq!(folder.check(&["c.yaml", "--fail-on-warnings"]).code, Some(1));
}

#[test]
fn a_clash_between_files_only_warns_however_many_there_are() {
    let named = |number: usize| client(&format!("c{number}"), "a.example.com:1", &ticket(1));
    let folder = Folder::with(&[("a.yaml", &named(1)), ("b.yaml", &named(2))]);
    let clash = ["a", "b"].map(|file| format!("{file}.yaml:4 warn offering-singleton metadata.name"));
    assert_eq!(folder.findings(&["."]), (0, clash.into()));
    assert_eq!(folder.findings(&["a.yaml"]), expect(0, &[]));

    folder.write("many.yaml", (0..301).map(named).collect::<Vec<_>>().join("---\n"));
    let finished = folder.check(&["many.yaml", "-o", "json"]);
    assert_eq!(findings_in(&finished).len(), 301);
    assert_eq!(finished.stderr, "");
}

#[test]
fn admitted_objects_are_printed_with_their_defaults() {
    let folder = Folder::with(&[("a.yaml", DRIVER_HEAD), ("b.yaml", &client("b", "no-port", &ticket(1)))]);
    let finished = folder.check(&[".", "--print-defaulted", "--cosi-namespace", "cosi"]);
    let stored = DRIVER.object("cosi/ceph-cosi-driver", json!({"spec": {"deploymentStrategy": "Auto"}}));
    assert_eq!((finished.code, parse_objects(&finished.stdout)), (Some(1), vec![stored]));
    assert!(finished.stderr.contains("error[endpoint-format]"), "{}", finished.stderr);
    folder.write("c.yaml", format!("{DRIVER_HEAD}metadata:\nspec:\n"));
    let printed = |file| folder.check(&[file, "--print-defaulted"]).success();
    assert_eq!(printed("c.yaml"), printed("a.yaml"));
}
