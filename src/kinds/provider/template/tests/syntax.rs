use super::super::{function_names, parse};

/// Each pair is a valid template and an invalid one close to it.
fn assert_boundaries(pairs: &[(&str, &str)]) {
    for &(valid, invalid) in pairs {
        assert_eq!(parse(valid).err(), None, "{valid}");
        assert!(parse(invalid).is_err(), "{invalid} should not parse");
    }
}

fn message(source: &str) -> String {
    let error = parse(source).unwrap_err();
    let help = if let crate::kinds::provider::template::Error::Syntax { problem, .. } = &error {
        problem.help()
    } else {
        None
    };
    crate::text::Message { help, ..error.to_string().into() }.to_string()
}

#[test]
fn delimiters_and_comments() {
    assert_boundaries(&[
        ("}} {", "{{"),
        ("{{1}}}", "{{{1}}"),
        ("{{-3}}", "{{-.a}}"),
        ("{{-\n1\t-}}", "{{1-}}"),
        ("{{/**/}}", "{{/*/}}"),
        ("{{- /* }} */ -}}", "{{ /* a */}}"),
        ("{{/* a */ -}}", "{{/* a */ }}"),
        ("{{/* a */\n-}}", "{{/* a */  -}}"),
    ]);
}

#[test]
fn pipelines() {
    assert_boundaries(&[
        ("{{nil}}", "{{}}"),
        ("{{1|}}", "{{|1}}"),
        ("{{1|not|.a}}", "{{1||not}}"),
        ("{{1|(2)}}", "{{1|2}}"),
        ("{{1|$}}", "{{1|.}}"),
        ("{{not (1)}}", "{{not(1)}}"),
        ("{{(1)}}", "{{()}}"),
        ("{{(1).a.b}}", "{{true.a}}"),
        ("{{now.Year}}", "{{`a`.b}}"),
        ("{{. .a}}", "{{..a}}"),
        ("{{.a._1}}", "{{.a.1}}"),
        ("{{.é.名.if}}", "{{.a€}}"),
        ("{{print 1 2}}", "{{print 1, 2}}"),
    ]);
}

#[test]
fn blocks() {
    assert_boundaries(&[
        ("{{if.a}}{{end}}", "{{if}}{{end}}"),
        ("{{if 1}}{{else}}{{end}}", "{{if 1}}{{else}}{{else}}{{end}}"),
        ("{{if 1}}{{else if 2}}{{else}}{{end}}", "{{if 1}}{{else with 2}}{{end}}"),
        ("{{with 1}}{{else with 2}}{{end}}", "{{with 1}}{{else if 2}}{{end}}"),
        ("{{range .}}{{else}}{{end}}", "{{range .}}{{else range .}}{{end}}"),
        ("{{range .}}{{if 1}}{{break}}{{end}}{{end}}", "{{if 1}}{{break}}{{end}}"),
        (
            "{{range .}}{{range .}}{{else}}{{continue}}{{end}}{{end}}",
            "{{range .}}{{else}}{{continue}}{{end}}",
        ),
        (
            "{{range .}}{{block `a` .}}{{end}}{{break}}{{end}}",
            "{{range .}}{{block `a` .}}{{break}}{{end}}{{end}}",
        ),
    ]);
}

#[test]
fn variables() {
    assert_boundaries(&[
        ("{{$x:=1}}{{$x.a}}", "{{$x.a := 1}}"),
        ("{{$x = 1}}{{$x}}", "{{$x=1}}"),
        ("{{$é := $é}}", "{{$x := $y}}"),
        ("{{($x := 1)}}{{$x}}", "{{$x}}{{$x := 1}}"),
        ("{{if 1}}{{$x := 1}}{{else}}{{$x}}{{end}}", "{{if $x := 1}}{{end}}{{$x}}"),
        ("{{$x := 1}}{{if $x := 2}}{{end}}{{$x}}", "{{$x := 1}}{{define `a`}}{{$x}}{{end}}"),
        ("{{range $i, $x := .}}{{$i}}{{$x}}{{end}}", "{{with $i, $x := .}}{{end}}"),
        ("{{range $i, $}}{{end}}", "{{range $i, .}}{{end}}"),
    ]);
}

#[test]
fn named_templates() {
    assert_boundaries(&[
        ("{{template `absent`}}", "{{template .a}}"),
        ("{{block `a` .}}{{end}}", "{{block `a`}}{{end}}"),
        ("{{define `a`}}{{$}}{{end}}", "{{define `a`}}{{else}}{{end}}"),
        ("{{if 1}}{{block `a` .}}{{end}}{{end}}", "{{if 1}}{{define `a`}}{{end}}{{end}}"),
        (
            "{{define `a`}}x{{end}}{{define `a`}} {{/**/}}{{end}}",
            "{{define `a`}}x{{end}}{{block `a` .}}y{{end}}",
        ),
        (
            r#"{{define "\xfe"}}x{{end}}{{define "\xff"}}y{{end}}"#,
            r#"{{define "a"}}x{{end}}{{define "\x61"}}y{{end}}"#,
        ),
    ]);
}

#[test]
fn every_function_parses() {
    // Go has 19 and Sprig 210; both have `slice`.
    assert_eq!(function_names().count(), 228);
    for name in function_names() {
        assert_eq!(parse(&["{{", name, "}}"].concat()).err(), None);
    }
}

#[test]
fn errors_give_the_line_and_the_cure() {
    for (source, start) in [
        ("\n{{if false}}{{uper .}}{{end}}", "line 2: unknown function `uper`"),
        ("{{. | toYaml}}", "line 1: function `toYaml` is one of Helm's additions"),
        ("{{1 -}}\n\n{{$x.a}}", "line 3: undeclared variable `$x`; declare it"),
        ("{{/*\n*/}}{{`\n`}}{{1)}}", "line 3: `)` is allowed only after a matching `(`"),
        (
            "{{.Parameters.a-b}}",
            "line 1: a field name cannot contain `-`; use `index`, as in `index .Parameters \"a-b\"`",
        ),
        ("\n{{ .a\n\n", "line 2: the action opened here is not closed; end it with `}}`"),
        ("a: {{ .a\nb: {{ .b }}", "line 1: the action opened here"),
        ("a: {{ .a }\nb: c", "line 1: the action opened here"),
        ("{{ print\nnope }}", "line 2: unknown function `nope`"),
        ("\n{{with 1}}\n{{if 1}}{{end}}\n", "line 2: the `with` opened here"),
        ("{{(1\n}}", "line 1: the `(` opened here"),
        ("{{/*\n", "line 1: the comment opened here"),
        ("{{`\n", "line 1: the quoted text opened here"),
        ("{{-if 1}}", "line 1: a trim marker needs a space"),
        ("{{.a-}}", "line 1: a trim marker needs a space"),
        ("{{$x=1}}", "line 1: unexpected `=`; expected a space"),
        ("{{'ab'}}", "line 1: single quotes hold exactly one"),
        ("\n{{end}}", "line 2: `end` is allowed only inside a block"),
    ] {
        let message = message(source);
        assert!(message.starts_with(start), "{source}: {message}");
    }
}

#[test]
fn errors_stay_on_one_short_line() {
    let long = "é".repeat(10_000);
    for shape in ["{{@}}", "{{$@}}", "{{.a-@}}", "{{1@}}", "{{1|`\n@`}}"] {
        let message = message(&shape.replace('@', &long));
        assert!(message.chars().count() < 140, "{message}");
        assert!(!message.contains('\n'), "{message}");
    }
}
