//! Finds the configs inside a ConfigMap, an `OpenTelemetryCollector` or Helm values.

use std::collections::BTreeMap;

use super::yaml::{self, ConfigBudget};
use super::{Config, ConfigError, Content, Node, Position};
use crate::wording::plain;

/// Each is loaded on its own.
const MAX_CONFIGS: usize = 20;

/// A map that has one of these, itself a map, is taken for a config.
const SECTIONS: [&str; 4] = ["processors", "receivers", "exporters", "pipelines"];

#[derive(Default)]
pub struct Manifest {
    pub configs: Vec<Config>,
    /// The variables that its containers get. One that comes from a Secret or a field has no value here.
    pub env: BTreeMap<String, Option<String>>,
    /// The entries of its ConfigMaps.
    files: Vec<(Node, Node)>,
    budget: ConfigBudget,
}

impl Manifest {
    /// A file that holds no config inside it is itself the config.
    pub fn read(documents: Vec<Node>) -> Result<Self, ConfigError> {
        let mut manifest = Self::default();
        for document in documents.iter().filter(|document| !is_config(document)) {
            let is_helm_values = document.get("apiVersion").is_none();
            manifest.search(document, is_helm_values)?;
        }
        if let Some(Config { root, .. }) = manifest.configs.get(MAX_CONFIGS) {
            return Err(root.error(format_args!("this is past the limit of {MAX_CONFIGS} configs in a file")));
        }
        if !manifest.configs.is_empty() && !documents.iter().any(is_config) {
            return Ok(manifest);
        }
        let kind = documents.iter().find_map(|document| document.get("apiVersion").and(document.get("kind")));
        if let Some(kind) = kind {
            return Err(kind.error(format_args!(
                "this {} holds no Collector config; give the ConfigMap or the OpenTelemetryCollector that does",
                plain(kind.text()?)
            )));
        }
        let root = yaml::only_one(documents, Position::START)?;
        Ok(Self { configs: vec![Config { root, is_partial: false }], ..Self::default() })
    }

    /// The ConfigMap entry that a container would find at `path`.
    pub fn mounted(&self, path: &str) -> Option<&Node> {
        let name = path.rsplit('/').next()?;
        self.files.iter().find(|(key, _)| key.text() == Ok(name)).map(|(_, text)| text)
    }

    fn search(&mut self, node: &Node, is_partial: bool) -> Result<(), ConfigError> {
        match &node.content {
            Content::Map(_) if is_config(node) => {
                self.configs.push(Config { root: node.clone(), is_partial })
            }
            Content::Map(entries) => {
                self.note_surroundings(node);
                entries.iter().try_for_each(|(_, value)| self.search(value, is_partial))?;
            }
            Content::List(items) => items.iter().try_for_each(|item| self.search(item, is_partial))?,
            Content::Scalar { text, .. } if may_be_config(text) => {
                let root = yaml::inside(node, &mut self.budget)?;
                self.configs.extend(is_config(&root).then_some(Config { root, is_partial: false }));
            }
            Content::Scalar { .. } => {}
        }
        Ok(())
    }

    fn note_surroundings(&mut self, map: &Node) {
        let text = |node: &Node, key| node.get(key)?.text().ok().map(str::to_owned);
        if text(map, "kind").is_some_and(|kind| kind == "ConfigMap") {
            self.files
                .extend_from_slice(map.get("data").and_then(|data| data.entries().ok()).unwrap_or_default());
        }
        let lists = ["env", "extraEnvs"].into_iter().filter_map(|key| map.get(key)?.items().ok());
        for variable in lists.flatten() {
            // Kubernetes fills in `$(OTHER)` itself.
            let value = text(variable, "value").filter(|value| !value.contains("$("));
            self.env.extend(text(variable, "name").map(|name| (name, value)));
        }
    }
}

fn is_config(node: &Node) -> bool {
    let has_section = |holder: &Node| {
        SECTIONS.iter().any(|name| holder.get(name).is_some_and(|own| matches!(own.content, Content::Map(_))))
    };
    has_section(node) || node.get("service").is_some_and(has_section)
}

/// Judged before parsing, so that a config with broken YAML is reported and other text is left alone.
fn may_be_config(text: &str) -> bool {
    let is_json = text.trim_start().starts_with('{') && text.contains("\"processors\"");
    let keys = text.lines().filter_map(|line| Some(line.split_once(':')?.0));
    is_json || keys.into_iter().any(|key| SECTIONS.contains(&key))
}
