use super::super::{Outline, PLACEHOLDER, Sketch, parse};

fn outline(source: &str) -> Outline {
    parse(source).unwrap().outline()
}

fn exact(source: &str) -> Sketch {
    match outline(source) {
        Outline::Exact(sketch) => sketch,
        other => panic!("{source}: {other:?}"),
    }
}

#[test]
fn exact_when_nothing_prints_or_branches() {
    for (source, text) in [
        ("", ""),
        ("a: b\n", "a: b\n"),
        ("a {{/**/}} b", "a  b"),
        ("a \r\n{{- $x := 1 -}}\t\n b", "ab"),
        ("a\u{a0}{{- /**/}}", "a\u{a0}"),
        ("{{define `t`}}{{.}}{{end}}a", "a"),
    ] {
        assert_eq!(exact(source).text, text, "{source}");
    }
}

#[test]
fn approximate_otherwise() {
    for (source, expected) in [
        ("a: {{.x}}", &["a: ?"][..]),
        ("{{if 1}}a{{end}}", &["a", ""]),
        ("{{if 1}}a{{else if 2}}b{{else}}c{{end}}", &["a", "c"]),
        ("{{range $k, $v := .}}{{$k}}: {{$v}}{{end}}", &["?: ?", ""]),
        ("{{block `t` .}}a{{end}}", &["a"]),
    ] {
        let Outline::Approximate(sketches) = outline(source) else {
            panic!("{source} should be approximate");
        };
        let texts: Vec<_> = sketches.iter().map(|sketch| sketch.text.replace(PLACEHOLDER, "?")).collect();
        assert_eq!(texts, expected, "{source}");
    }
}

#[test]
fn unknown_when_actions_supply_the_structure() {
    for source in [
        "{{toJson .Parameters}}",
        "a:\n  {{.x}}\n",
        "a:{{.x | nindent 2}}",
        "{{if 1}}a{{else}}{{template `t`}}{{end}}",
    ] {
        assert_eq!(outline(source), Outline::Unknown, "{source}");
    }
}

#[test]
fn output_lines_lead_back_to_template_lines() {
    let sketch = exact("{{/*\n*/ -}}\na\n{{- $x := 1}}\nb\nc\n");
    assert_eq!(sketch.text, "a\nb\nc\n");
    assert_eq!([1, 2, 3, 4].map(|line| sketch.template_line(line)), [3, 5, 6, 6]);
    assert_eq!(exact("").template_line(1), 1);
}
