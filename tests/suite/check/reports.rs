//! The formats, and the command line's manners.

use std::process::Stdio;

use serde_json::json;

use super::*;

const FORMATS: [&str; 5] = ["text", "json", "sarif", "junit", "github"];

#[test]
fn the_text_report_reads_like_a_compilers() {
    let piped =
        run(stowgate().args(["check", ALLOW_TICKETS, "-"]), client("client", "https://10.0.0.5", &ticket(1)));
    let expected = "\
error[endpoint-format]: spec.config.providerEndpoint: \"https://10.0.0.5\" has a scheme and no port
 --> <stdin>:9:23
  |
9 |     providerEndpoint: https://10.0.0.5
  |                       ^^^^^^^^^^^^^^^^ in ManagedFusionOffering client
  |
  = help: write host:port, such as 10.0.0.5:31659

1 object checked: 1 denial, 0 warnings
";
    assert_eq!((piped.code, piped.stdout.as_str()), (Some(1), expected));
}

#[test]
fn each_format_escapes_what_is_special_to_it() {
    let name = "a,b: <100%>.yaml";
    let folder = Folder::with(&[
        (name, &client("client", "<a&b>%", &ticket(1))),
        ("z.yaml", "apiVersion: ceph.rook.io/v1\nkind: CephCluster\nspec: ["),
    ]);
    let report = |format| folder.check(&[".", "--output", format]);

    let json = report_in(&report("json"));
    let message = text(&json["findings"][0]["message"]);
    assert!(message.starts_with("\"<a&b>%\" "), "{message}");
    let finding = json!({
        "rule": "endpoint-format", "severity": "deny", "field": "spec.config.providerEndpoint", "message": message,
        "file": name, "line": 9, "column": 23, "kind": "ManagedFusionOffering", "namespace": null, "name": "client",
    });
    assert_eq!(json["findings"], json!([finding]));
    assert_eq!(json["errors"][0]["file"], "z.yaml");

    let sarif = &report_in(&report("sarif"))["runs"][0];
    let location = json!({
        "artifactLocation": {"uri": "a%2Cb%3A%20%3C100%25%3E.yaml"},
        "region": {"startLine": 9, "startColumn": 23},
    });
    assert_eq!(sarif["results"][0]["locations"][0]["physicalLocation"], location);
    assert_eq!(sarif["tool"]["driver"]["rules"][0]["id"], "endpoint-format");
    assert_eq!(sarif["invocations"][0]["executionSuccessful"], false);

    for (format, part) in [
        ("junit", r#"tests="2" failures="1" errors="1""#),
        ("junit", r#"<testcase classname="a,b: &lt;100%&gt;.yaml" name="ManagedFusionOffering client">"#),
        ("junit", r#"message="spec.config.providerEndpoint: &quot;&lt;a&amp;b&gt;%&quot; "#),
        ("github", "\n::error file=a%2Cb%3A <100%25>.yaml,line=9,col=23,title=endpoint-format::"),
        ("github", "\"<a&b>%25\" "),
    ] {
        let written = report(format).stdout;
        assert!(written.contains(part), "{written}");
    }
}

#[test]
fn no_ticket_and_no_terminal_escape_gets_into_a_report() {
    let ticket = ticket(-1);
    let pieces: Vec<_> = ticket.as_bytes().chunks(12).map(|piece| str::from_utf8(piece).unwrap()).collect();
    let mut applied = offering("a/a", "no-port", &ticket);
    applied["metadata"]["annotations"] =
        json!({"kubectl.kubernetes.io/last-applied-configuration": applied.to_string(), "z": 1});
    let secret = json!({"kind": "Secret", "data": {"password": "hunter2"}});
    let folder = Folder::with(&[
        ("expired.yaml", &client("b", "no-port", &ticket)),
        ("misplaced.yaml", &client("c", &ticket, "")),
        ("wrapped.yaml", &client("d", "no-port", &pieces.join("\n      "))),
        ("unindented.yaml", &client("e", "no-port", &pieces.join("\n    "))),
        ("broken.yaml", &client("f", "no-port", &pieces.join("\n"))),
        ("one-line.json", &format!("{secret}{applied}{secret}")),
        ("\u{1b}[2J.yaml", &(client("\"\\e[2J\"", "\u{9b}2J", "") + "  \"\\e[2J\": 1\n---\na: \u{1b}[2J")),
    ]);
    for format in FORMATS {
        let finished = folder.check(&[".", "--output", format]);
        let all = finished.stdout + &finished.stderr;
        assert!(all.contains("ticket-expired") && all.contains("config-format"), "{all}");
        // Its payload is the first eight pieces.
        assert!(pieces[..8].iter().chain(&["hunter2"]).all(|piece| !all.contains(piece)), "{all}");
        assert!(!all.contains(|c: char| c.is_control() && c != '\n'), "{all:?}");
    }
}

#[test]
fn a_fault_inside_a_string_is_placed_on_its_line() {
    let folder = Folder::with(&[("a.yaml", &client("a", "a:1\n    other: [::1]:1", &ticket(1)))]);
    assert_eq!(folder.findings(&["a.yaml"]), expect(1, &["a.yaml:10 deny config-format spec.config"]));
}

#[test]
fn a_closed_pipe_is_quiet_and_keeps_the_verdict() {
    let folder = Folder::with(&[("a.yaml", &client("a", "no-port", &ticket(1)))]);
    let checks = FORMATS.map(|format| (vec!["check", "a.yaml", "-o", format], 1));
    for (arguments, code) in checks.into_iter().chain([(vec!["completions", "bash"], 0), (vec!["--help"], 0)])
    {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = stowgate();
        let output = command
            .current_dir(&folder.0)
            .args(&arguments)
            .stdout(writer)
            .stderr(Stdio::piped())
            .output()
            .unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(code), Vec::new()), "{arguments:?}");
    }
}

#[test]
fn bash_completes_flags() {
    let script = run(stowgate().args(["completions", "bash"]), "").success();
    let ask =
        "COMP_WORDS=(stowgate check --pr); COMP_CWORD=2; _stowgate stowgate --pr check; echo $COMPREPLY";
    assert_eq!(
        run(&mut std::process::Command::new("bash"), format!("{script}\n{ask}\n")).success(),
        "--print-defaulted\n"
    );
}
