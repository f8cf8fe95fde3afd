//! Reads the Collector's YAML into a tree whose every node knows its line, so that any mistake, however
//! late it is found, can be pointed at.

mod env;
mod error;
mod manifest;
mod node;
mod options;
mod pattern;
mod read;
mod table;
mod wildcards;
mod yaml;

pub use env::Unresolved;
pub use error::{ConfigError, ErrorKind, Position};
pub use node::{Content, Literal, Node};
pub use options::Options;
pub use pattern::{matchable, regex, unicode_regex};
pub use read::FromNode;
pub use table::Table;
pub use wildcards::Wildcards;

use self::env::Expansion;
use self::manifest::Manifest;
use self::yaml::ConfigBudget;

/// Sections that only a Collector reads.
pub const HOST_SECTIONS: [&str; 4] = ["receivers", "exporters", "extensions", "connectors"];

/// What a user has saved: one config, or a manifest with configs inside it.
pub struct ConfigFile<'o> {
    manifest: Manifest,
    options: &'o Options,
    /// For all that is parsed or expanded after the file itself.
    budget: ConfigBudget,
}

/// One config, with its environment values filled in.
pub struct Config {
    pub root: Node,
    /// Helm merges its chart's own config into this one, so it may list processors that it does not define.
    pub is_partial: bool,
}

impl<'o> ConfigFile<'o> {
    pub fn parse(text: &str, options: &'o Options) -> Result<Self, ConfigError> {
        let documents = yaml::documents(text, 0, &mut ConfigBudget::default())?;
        Ok(Self { manifest: Manifest::read(documents)?, options, budget: ConfigBudget::default() })
    }

    /// Where each config starts. There is at least one.
    pub fn configs(&self) -> impl Iterator<Item = Position> {
        self.manifest.configs.iter().map(|config| config.root.position)
    }

    pub fn config(&mut self, index: usize) -> Result<Config, ConfigError> {
        let Some(Config { root, is_partial }) = self.manifest.configs.get(index) else {
            return Err(ConfigError::at(Position::START, "the file has no such config"));
        };
        Ok(Config { is_partial: *is_partial, root: self.expanded(root.clone())? })
    }

    /// The config that a setting holds as text. The Collector expands that text before it is parsed.
    pub fn inline(&mut self, setting: &Node) -> Result<Node, ConfigError> {
        let mut root = yaml::inside(setting, &mut self.budget)?;
        root.for_each_mut(&mut |node| {
            let text = node.text().unwrap_or_default();
            let own = setting.unresolved.iter().filter(|reference| text.contains(&reference.placeholder()));
            node.unresolved = own.cloned().collect();
        });
        Ok(root)
    }

    /// The config in a file that the host has supplied, or that a ConfigMap here holds. None if neither has.
    pub fn named(&mut self, path: &str) -> Result<Option<Node>, ConfigError> {
        let root = match (self.manifest.mounted(path), self.options.file(path)) {
            (Some(text), _) => yaml::inside(text, &mut self.budget)?,
            (None, Some((file, bytes))) => {
                yaml::parse(&String::from_utf8_lossy(bytes), file, &mut self.budget)?
            }
            (None, None) => return Ok(None),
        };
        self.expanded(root).map(Some)
    }

    fn expanded(&mut self, mut root: Node) -> Result<Node, ConfigError> {
        let (host, manifest) = (&self.options.env, &self.manifest.env);
        Expansion { host, manifest, budget: &mut self.budget }.expand(&mut root)?;
        Ok(root)
    }
}

/// Parses a config that is written in our own source.
pub fn built_in(text: &str) -> Result<Node, ConfigError> {
    yaml::parse(text, 0, &mut ConfigBudget::default())
}
