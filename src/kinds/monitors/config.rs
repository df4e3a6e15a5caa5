//! `ceph.conf`.

use std::collections::BTreeMap;

use super::api::Config;
use crate::text;

/// With it, monitors whose stores are empty would form a quorum among themselves.
pub const INITIAL_MEMBERS: &str = "mon_initial_members";
const GLOBAL: &str = "global";
const MON_HOST: &str = "mon_host";

/// Ceph reads spaces and dashes in a key as underscores.
pub fn normal_key(key: &str) -> String {
    key.split_whitespace().collect::<Vec<_>>().join("_").replace('-', "_")
}

/// Whether it can be a section's name or a key.
pub fn is_name(name: &str) -> bool {
    !name.trim().is_empty() && !name.contains(|c: char| c.is_control() || r"[]=#;\".contains(c))
}

/// Whether it stays on its line. A backslash at the end would pull in the next.
pub fn is_value(value: &str) -> bool {
    !value.contains(|c: char| c.is_control() && c != '\t') && !value.trim_end().ends_with('\\')
}

/// `None` if some text in `config` would break out of its place.
pub fn render(fsid: &str, mon_host: &str, config: &Config) -> Option<String> {
    let ours = [(MON_HOST, mon_host), ("auth_allow_insecure_global_id_reclaim", "false")];
    let mut sections =
        BTreeMap::from([(GLOBAL, BTreeMap::from(ours.map(|(key, value)| (key.to_owned(), value))))]);
    for (section, settings) in config {
        for (key, value) in settings {
            if !(is_name(section) && is_name(key) && is_value(value)) {
                return None;
            }
            let key = normal_key(key);
            if key != "fsid" && key != INITIAL_MEMBERS {
                sections.entry(section.trim()).or_default().insert(key, value);
            }
        }
    }

    let global = sections.remove(GLOBAL).unwrap_or_default();
    let mut file = format!("[{GLOBAL}]\nfsid = {fsid}\n{}", lines(&global));
    file.extend(sections.iter().map(|(section, settings)| format!("\n[{section}]\n{}", lines(settings))));
    Some(file)
}

/// Changes when monitors need a restart. They get `mon_host` elsewhere, so a newcomer restarts nobody.
pub fn digest(file: &str) -> String {
    let matters = |line: &&str| line.split_once(" = ").is_none_or(|(key, _)| key != MON_HOST);
    text::digest(&file.split_inclusive('\n').filter(matters).collect::<String>(), 8)
}

fn lines(settings: &BTreeMap<String, &str>) -> String {
    let mut lines = String::new();
    for (key, value) in settings {
        lines.extend([key, " = "]);
        for c in value.trim().chars() {
            lines.extend(r#"\#;"'"#.contains(c).then_some('\\'));
            lines.push(c);
        }
        lines.push('\n');
    }
    lines
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn file(mon_host: &str, config: Value) -> Option<String> {
        render("f", mon_host, &serde_json::from_value(config).unwrap())
    }

    #[test]
    fn settings_are_merged_sorted_and_escaped() {
        let config = json!({
            "client": {"note": r#""a" #b; c\d"#},
            "global": {"mon host": "mine", "debug-ms": "1", "fsid": "other", "mon initial members": "a"},
        });
        let expected = r#"[global]
fsid = f
auth_allow_insecure_global_id_reclaim = false
debug_ms = 1
mon_host = mine

[client]
note = \"a\" \#b\; c\\d
"#;
        assert_eq!(file("ours", config).unwrap(), expected);
    }

    #[test]
    fn text_that_would_break_out_gives_no_file() {
        for config in
            [json!({"a]": {"k": "v"}}), json!({"a": {"k=": "v"}}), json!({"a": {"k": "v\nfsid = x"}})]
        {
            assert_eq!(file("", config), None);
        }
    }

    #[test]
    fn the_digest_follows_settings_and_not_addresses() {
        let of = |mon_host, level| digest(&file(mon_host, json!({"mon": {"debug_ms": level}})).unwrap());
        assert_eq!(of("one", "1"), of("two", "1"));
        assert_ne!(of("one", "1"), of("one", "2"));
    }
}
