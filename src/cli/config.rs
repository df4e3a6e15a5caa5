//! `.stowgate.yaml`: what a repository says of how it is to be checked.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::enforcement::{Mode, level};
use crate::policy::{Level, Rule};

const NAME: &str = ".stowgate.yaml";

/// The keys for levels are the chart's.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Config {
    pub enforcement: Option<Mode>,
    pub protect_data: bool,
    rules: BTreeMap<String, Value>,
    pub exclude: Vec<String>,
    #[serde(skip)]
    pub folder: PathBuf,
    #[serde(skip)]
    pub levels: Vec<(&'static Rule, Level)>,
}

impl Config {
    /// The nearest one from the first path upwards, within its repository, or else from here.
    pub fn find(first: Option<&PathBuf>) -> Option<PathBuf> {
        let folder = first.and_then(|path| if path.is_dir() { Some(&**path) } else { path.parent() });
        let starts = folder.into_iter().chain([Path::new(".")]);
        starts.filter_map(|start| std::path::absolute(start).ok()).find_map(|start| {
            let top = start.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&start);
            start
                .ancestors()
                .take_while(|folder| folder.starts_with(top))
                .map(|folder| folder.join(NAME))
                .find(|path| path.is_file())
        })
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let text = fs::read_to_string(path)?;
            let mut keys = serde_saphyr::from_str::<Option<Map<String, Value>>>(&text)
                .map_err(|error| anyhow!("{}", error.without_snippet()))?
                .unwrap_or_default();
            // As in Helm's values, a key with nothing under it is unset.
            keys.retain(|_, value| !value.is_null());
            let mut config: Self = serde_path_to_error::deserialize(Value::Object(keys))?;
            // YAML reads a bare `off` as false.
            let written = config.rules.iter().map(|(id, level)| match level {
                Value::Bool(false) => format!("{id}=off"),
                other => format!("{id}={}", other.as_str().map_or(other.to_string(), str::to_owned)),
            });
            config.levels = written
                .map(|setting| level(&setting))
                .collect::<Result<_, _>>()
                .map_err(|error| anyhow!(error))?;
            config.folder = path.parent().unwrap_or(path).to_owned();
            anyhow::Ok(config)
        };
        read().with_context(|| path.display().to_string())
    }
}
