use std::thread;

use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::super::{Error, MAX_DEPTH, parse};

fn analyse(source: &str) -> Result<(), Error> {
    let template = parse(source)?;
    template.usage();
    template.outline();
    Ok(())
}

#[test]
fn nesting_stops_at_the_limit_within_a_small_stack() {
    let check = || {
        for (before, open, close, after) in [
            ("{{", "(print ", ")", "}}"),
            ("", "{{if 1}}", "{{end}}", ""),
            ("", "{{range .}}{{else}}", "{{end}}", ""),
            ("", "{{block `#` .}}", "{{end}}", ""),
        ] {
            let nest = |depth: usize| {
                let opens: String = (0..depth).map(|level| open.replace('#', &level.to_string())).collect();
                analyse(&[before, &opens, &close.repeat(depth), after].concat())
            };
            assert_eq!(nest(MAX_DEPTH), Ok(()), "{open}");
            assert_eq!(nest(MAX_DEPTH + 1), Err(Error::TooDeep { line: 1 }));
        }
    };
    let half_of_a_worker = thread::Builder::new().stack_size(1 << 20);
    half_of_a_worker.spawn(check).unwrap().join().unwrap();
}

#[test]
fn length_is_not_depth() {
    for (before, repeated, after) in
        [("{{if 1}}", "{{else if 1}}", "{{end}}"), ("{{1", "|not", "}}"), ("{{", ".a", "}}")]
    {
        let source = [before, &repeated.repeat(20_000), after].concat();
        assert_eq!(analyse(&source), Ok(()), "{repeated}");
    }
}

/// Loose scraps for the lexer, and whole actions so that some templates reach the analyses.
fn fragment() -> impl Strategy<Value = String> {
    const SCRAPS: &str = "{{ }} - /* */ ( ) | , := = . $ $x \" ` ' \\ 0x 1e i \n if else range";
    const ACTIONS: &str = "if .;with .Parameters;range $;else;end;end;.x;$x := .;block `a` .;break";
    let list = |text: &'static str, separator| select(text.split(separator).collect::<Vec<_>>());
    prop_oneof![
        1 => any::<char>().prop_map(String::from),
        1 => Just(" ".to_owned()),
        4 => list(SCRAPS, ' ').prop_map(String::from),
        4 => list(ACTIONS, ';').prop_map(|action| ["{{", action, "}}"].concat()),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn nothing_panics_and_errors_point_into_the_text(fragments in vec(fragment(), 0..12)) {
        let text = fragments.concat();
        for source in [["{{", &text, "}}"].concat(), text] {
            if let Err(Error::Syntax { line, .. }) = analyse(&source) {
                prop_assert!((1..=source.split('\n').count()).contains(&(line as usize)));
            }
        }
    }
}
