//! `stowgate audit` on a real API server.

use serde_json::json;

use super::*;

/// The exit status, each finding as `name severity rule field`, and standard error.
fn audit(api: &Api, arguments: &[&str]) -> ((i32, Vec<String>), String) {
    let finished = api.stowgate(&[&["audit", "-o", "json"], arguments].concat());
    let named = |finding: &Value| format!("{} {}", text(&finding["name"]), brief(finding));
    ((finished.code.unwrap(), findings_in(&finished).iter().map(named).collect()), finished.stderr)
}

#[test]
fn it_reads_what_it_may_and_says_what_it_may_not() {
    let mut cluster = Cluster::start();
    assert_eq!(audit(&cluster, &["-A"]), (expect(0, &[]), String::new()));

    cluster.install_ours(&["offering"]);
    cluster.namespace("other");
    cluster.create(&offering("default/first", "a.example.com:1", &ticket(-1))).admitted();
    cluster.create(&offering("other/second", "no-port", &ticket(1))).admitted();
    let second = [
        "second deny endpoint-format spec.config.providerEndpoint",
        "second deny offering-singleton metadata.name",
    ];
    assert_eq!(audit(&cluster, &["-A"]).0, expect(1, &second));
    assert_eq!(audit(&cluster, &["--context", "local", "--namespace", "other"]).0, expect(1, &second));
    let only_default = "note: only the namespace default was audited; -A takes all\n";
    assert_eq!(audit(&cluster, &[]), (expect(0, &[]), only_default.into()));
    let written = cluster.stowgate(&["audit", "-A"]).stdout;
    assert!(written.contains("--> ManagedFusionOffering other/second\n"), "{written}");

    let (tenant, offerings) = (cluster.tenant(), ["-A", "--kinds", "offering"]);
    let (verdict, said) = audit(&tenant, &offerings);
    assert_eq!(verdict, expect(2, &[]));
    assert!(
        said.starts_with("error: cannot list managedfusionofferings.misf.ibm.com: ")
            && said.contains("forbidden"),
        "{said}"
    );

    let tenant = lister_of(&cluster, "managedfusionofferings");
    eventually_eq(|| audit(&tenant, &offerings).0, expect(1, &second));
    let (_, said) = audit(&tenant, &offerings);
    assert!(said.contains("note: rules that depend on whose CRD is installed were left out: "), "{said}");

    for number in 0..120 {
        let spec = json!({"spec": {"kind": "DF", "release": "4.12", "config": ""}});
        cluster.create(&OFFERING.object(&format!("other/page-{number}"), spec)).admitted();
    }
    assert_eq!(report_in(&cluster.stowgate(&["audit", "-A", "-o", "json"]))["summary"]["checked"], 122);

    cluster.api_server.kill();
    let (verdict, said) = audit(&cluster, &["-A"]);
    assert_eq!((verdict, said.lines().count()), (expect(2, &[]), 1), "{said}");
}
