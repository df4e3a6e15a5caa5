use super::super::{ContextField, FieldUse, ParameterUse, parse};

fn unknown_fields(source: &str) -> Vec<&str> {
    let fields = parse(source).unwrap().usage().fields.into_iter();
    fields
        .filter_map(|used| match used.field {
            ContextField::Unknown { name, .. } => Some(name),
            _ => None,
        })
        .collect()
}

fn parameters(source: &str) -> Vec<ParameterUse> {
    parse(source).unwrap().usage().parameters
}

#[test]
fn unknown_fields_are_reported_where_their_owner_is_certain() {
    for source in [
        "{{.X.y}}",
        "{{(.).X}}",
        "{{.CSIDriverSecretRef.X}}",
        "{{.CSIDriverSecretRef.Name.X}}",
        "{{.GeneratedStorageClassName.X}}",
        "{{if 1}}{{upper (lower .X)}}{{end}}",
        "{{with .CSIDriverSecretRef}}{{.Name}}{{.X}}{{end}}",
        "{{with 1}}{{else with .X}}{{end}}",
        "{{range list}}{{$.X}}{{end}}",
        "{{range list}}{{else}}{{.X}}{{end}}",
        "{{template `a` .X}}",
        "{{block `a` .}}{{$.X}}{{end}}",
    ] {
        assert_eq!(unknown_fields(source), ["X"], "{source}");
    }
}

#[test]
fn fields_of_uncertain_owners_are_not_reported() {
    for source in [
        "{{.Parameters.X.y}}",
        "{{now.X}}",
        "{{(. | toJson | fromJson).X}}",
        "{{with dict}}{{.X}}{{end}}",
        "{{range .Parameters}}{{.X}}{{end}}",
        "{{$v := dict}}{{$v.X}}",
        "{{range list}}{{$.X}}{{$ = dict}}{{end}}",
        "{{define `a`}}{{.X}}{{$.X}}{{end}}",
        "{{block `a` dict}}{{$.X}}{{end}}",
    ] {
        assert!(unknown_fields(source).is_empty(), "{source}");
    }
}

#[test]
fn each_field_is_reported_at_its_first_use() {
    let source = "{{.GeneratedStorageClassName}}\n{{.CSIDriverSecretRef.Name}}\n{{.CSIDriverSecretRef.Nme}}";
    let misspelt = ContextField::Unknown { name: "Nme", expected: &["Name", "Namespace"] };
    let expected =
        [(ContextField::GeneratedStorageClassName, 1), (ContextField::CsiDriverSecretRef, 2), (misspelt, 3)];
    assert_eq!(
        parse(source).unwrap().usage().fields,
        expected.map(|(field, line)| FieldUse { field, line, is_always_read: true })
    );
}

#[test]
fn parameters_are_unguarded_only_when_their_absence_prints_junk() {
    for (source, unguarded) in [
        ("{{.Parameters.x}}", true),
        ("{{($.Parameters).x}}", true),
        ("{{printf `%s` .Parameters.x}}", true),
        ("{{.Parameters.x | printf `%s`}}", true),
        ("{{with .Parameters}}{{.x}}{{end}}", true),
        ("{{if 1}}{{.Parameters.x}}{{end}}", true),
        ("{{if .Parameters.x}}{{end}}{{.Parameters.x}}", true),
        ("{{index .Parameters `x`}}", false),
        (r#"{{index $.Parameters "\x78"}}"#, false),
        ("{{.Parameters.x | default 1 | print}}", false),
        ("{{print (default 1 .Parameters.x)}}", false),
        ("{{$v := .Parameters.x}}", false),
        ("{{if .Parameters.x}}{{.Parameters.x}}{{end}}", false),
        ("{{with index .Parameters `x`}}{{$.Parameters.x}}{{end}}", false),
        ("{{if not .Parameters.x}}{{else}}{{.Parameters.x}}{{end}}", false),
    ] {
        let expected = ParameterUse { name: "x".into(), line: 1, printed_unguarded: unguarded.then_some(1) };
        assert_eq!(parameters(source), [expected], "{source}");
    }
}

#[test]
fn a_parameter_has_the_lines_of_its_first_use_and_first_bare_print() {
    let source = "\n{{index .Parameters `x`}}\n{{.Parameters.x}}\n{{.Parameters.x}}";
    let expected = ParameterUse { name: "x".into(), line: 2, printed_unguarded: Some(3) };
    assert_eq!(parameters(source), [expected]);
}

#[test]
fn computed_keys_and_other_maps_are_not_parameters() {
    for source in [
        "{{index .Parameters (print `x`)}}",
        "{{index (dict) `x`}}",
        "{{range list}}{{.Parameters.x}}{{end}}",
    ] {
        assert_eq!(parameters(source), [], "{source}");
    }
}
