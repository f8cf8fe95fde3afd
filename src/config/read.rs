//! The types that a setting can have. A number or a bool may stand in quotes.

use std::time::Duration;

use regex::bytes::Regex;

use super::{ConfigError, Content, Literal, Node};

pub trait FromNode<'n>: Sized {
    fn from_node(node: &'n Node) -> Result<Self, ConfigError>;
}

impl<'n> FromNode<'n> for &'n Node {
    fn from_node(node: &'n Node) -> Result<Self, ConfigError> {
        Ok(node)
    }
}

impl<'n> FromNode<'n> for &'n str {
    fn from_node(node: &'n Node) -> Result<Self, ConfigError> {
        node.text()
    }
}

impl FromNode<'_> for String {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        node.text().map(str::to_owned)
    }
}

impl<'n, T: FromNode<'n>> FromNode<'n> for Vec<T> {
    fn from_node(node: &'n Node) -> Result<Self, ConfigError> {
        node.items()?.iter().map(T::from_node).collect()
    }
}

impl FromNode<'_> for Literal {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        match &node.content {
            Content::Scalar { text, bare: true } => Ok(Self::of_bare(text)),
            _ => node.read().map(Self::Str),
        }
    }
}

fn unquoted(node: &Node) -> Literal {
    node.text().map_or(Literal::Null, |text| Literal::of_bare(text.trim()))
}

impl FromNode<'_> for bool {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        if let Literal::Bool(bool) = unquoted(node) { Ok(bool) } else { Err(node.expected("true or false")) }
    }
}

impl FromNode<'_> for f64 {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        unquoted(node).value().as_number().ok_or_else(|| node.expected("a number, such as 2.5"))
    }
}

impl FromNode<'_> for i64 {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        match unquoted(node) {
            Literal::Int(int) => Ok(int),
            Literal::Double(double) if double as i64 as f64 == double => Ok(double as i64),
            _ => Err(node.expected("a whole number")),
        }
    }
}

impl FromNode<'_> for u64 {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        node.read::<i64>()?.try_into().map_err(|_| node.expected("0 or more"))
    }
}

impl FromNode<'_> for u32 {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        node.read::<u64>()?.try_into().map_err(|_| node.expected("at most 4294967295"))
    }
}

/// Saturates, so that a config means the same on 32-bit WebAssembly.
impl FromNode<'_> for usize {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        Ok(node.read::<u64>()?.try_into().unwrap_or(Self::MAX))
    }
}

impl FromNode<'_> for Duration {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        let parsed = node.text().ok().and_then(|text| humantime::parse_duration(text.trim()).ok());
        parsed.ok_or_else(|| node.expected("a duration with its unit, such as 30s"))
    }
}

impl FromNode<'_> for Regex {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        super::regex(node.text()?).map_err(|problem| node.error(problem))
    }
}
