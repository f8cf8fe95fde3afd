use super::keys;
use crate::config::{ConfigError, FromNode, Node};

/// The generation of the GenAI conventions to write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Conventions {
    /// The last release inside the core conventions, which most backends read.
    #[default]
    V1_41,
    /// The first release of `semantic-conventions-genai`.
    Genai0_1,
}

impl Conventions {
    /// This generation's spelling of a key of either.
    pub fn key(self, key: &'static str) -> &'static str {
        match (self, key) {
            (Self::V1_41, keys::CACHE_WRITE_TOKENS) => keys::CACHE_CREATION_TOKENS,
            (Self::Genai0_1, keys::CACHE_CREATION_TOKENS) => keys::CACHE_WRITE_TOKENS,
            (Self::Genai0_1, keys::WORKFLOW_NAME) => keys::AGENT_NAME,
            _ => key,
        }
    }
}

impl FromNode<'_> for Conventions {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        node.choice("conventions", &[("1.41", Self::V1_41), ("genai-0.1", Self::Genai0_1)])
    }
}
