//! Reads the Collector's YAML into a tree whose every node knows its line, so that any mistake, however
//! late it is found, can be pointed at.

mod env;
mod error;
mod node;
mod options;
mod pattern;
mod read;
mod table;
mod wildcards;
mod yaml;

pub use error::{ConfigError, Position};
pub use node::{Content, Literal, Node};
pub use options::Options;
pub use pattern::{matchable, regex, unicode_regex};
pub use read::FromNode;
pub use table::Table;
pub use wildcards::Wildcards;

use crate::Warning;

/// The most that a config may hold, after expanding aliases and environment values.
const MAX_CONFIG_BYTES: usize = 1 << 20;

/// Sections that a Collector reads, and that we pass over.
pub const HOST_SECTIONS: [&str; 4] = ["receivers", "exporters", "extensions", "connectors"];

/// Parses `text` and fills in environment values. Unset variables are added to `warnings`.
pub fn parse(text: &str, options: &Options, warnings: &mut Vec<Warning>) -> Result<Node, ConfigError> {
    let mut budget = yaml::Budget::new(MAX_CONFIG_BYTES);
    let mut root = yaml::parse(text.strip_prefix('\u{feff}').unwrap_or(text), &mut budget)?;
    let mut expansion = env::Expansion { options, budget, warnings };
    expansion.expand_config(&mut root).map_err(|error| error.located_in(&root))?;
    Ok(root)
}
