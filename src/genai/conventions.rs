use super::keys;
use crate::config::{ConfigError, FromNode, Node};
use crate::otlp::{Value, same_key};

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
    #[inline]
    pub fn key(self, key: &'static str) -> &'static str {
        match (self, key) {
            (Self::V1_41, keys::CACHE_WRITE_TOKENS) => keys::CACHE_CREATION_TOKENS,
            (Self::Genai0_1, keys::CACHE_CREATION_TOKENS) => keys::CACHE_WRITE_TOKENS,
            (Self::Genai0_1, keys::WORKFLOW_NAME) => keys::AGENT_NAME,
            _ => key,
        }
    }

    /// This generation's form of a value of `key`.
    #[inline]
    pub fn value<'a>(self, key: &str, value: Value<'a>) -> Value<'a> {
        let is = |own: &str| self == Self::V1_41 && same_key(key.as_bytes(), own.as_bytes());
        match value {
            Value::Str(name) if name == "mistral" && is(keys::PROVIDER) => "mistral_ai".into(),
            Value::Int(top_k) if is(keys::TOP_K) => Value::Double(top_k as f64),
            _ => value,
        }
    }
}

impl FromNode<'_> for Conventions {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        node.choice("conventions", &[("1.41", Self::V1_41), ("genai-0.1", Self::Genai0_1)])
    }
}
