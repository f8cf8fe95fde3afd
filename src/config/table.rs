use super::{ConfigError, FromNode, Node};
use crate::wording::{misspelt, quoted};

/// A map of settings that remembers which keys were asked for, so that it can refuse the others and
/// name the nearest.
pub struct Table<'n> {
    pub node: &'n Node,
    entries: &'n [(Node, Node)],
    asked: Vec<&'static str>,
}

impl<'n> Table<'n> {
    pub(super) fn new(node: &'n Node) -> Result<Self, ConfigError> {
        Ok(Self { node, entries: node.entries()?, asked: Vec::new() })
    }

    /// The key's node and its value, even if that is null.
    pub fn entry(&mut self, key: &'static str) -> Option<&'n (Node, Node)> {
        self.asked.push(key);
        self.entries.iter().find(|(own, _)| own.text() == Ok(key))
    }

    /// A key with no value counts as absent, as in the Collector.
    pub fn node(&mut self, key: &'static str) -> Option<&'n Node> {
        self.entry(key).map(|(_, value)| value).filter(|value| !value.is_null())
    }

    pub fn optional<T: FromNode<'n>>(&mut self, key: &'static str) -> Result<Option<T>, ConfigError> {
        self.node(key).map(T::from_node).transpose()
    }

    /// For a setting whose empty text the Collector reads as unset. Templates write it so.
    pub fn unless_empty<T: FromNode<'n>>(&mut self, key: &'static str) -> Result<Option<T>, ConfigError> {
        self.node(key).filter(|node| node.text() != Ok("")).map(T::from_node).transpose()
    }

    pub fn or<T: FromNode<'n>>(&mut self, key: &'static str, default: T) -> Result<T, ConfigError> {
        Ok(self.optional(key)?.unwrap_or(default))
    }

    pub fn or_default<T: FromNode<'n> + Default>(&mut self, key: &'static str) -> Result<T, ConfigError> {
        Ok(self.optional(key)?.unwrap_or_default())
    }

    pub fn at_least<T>(&mut self, key: &'static str, least: T, default: T) -> Result<T, ConfigError>
    where
        T: FromNode<'n> + PartialOrd + std::fmt::Debug,
    {
        let Some(node) = self.node(key) else { return Ok(default) };
        Some(node.read()?)
            .filter(|value| *value >= least)
            .ok_or_else(|| node.expected(&format!("at least {least:?}")))
    }

    pub fn required<T: FromNode<'n>>(&mut self, key: &'static str) -> Result<T, ConfigError> {
        self.optional(key)?.ok_or_else(|| self.missing(key))
    }

    /// Refuses these keys, which the Collector takes.
    pub fn unsupported(&self, keys: &[&str]) -> Result<(), ConfigError> {
        for (key, _) in self.entries {
            if keys.contains(&key.text()?) {
                let message = format!("the Collector's key {} is not supported", quoted(key.text()?));
                return Err(key.unsupported(message));
            }
        }
        Ok(())
    }

    /// The error for a missing key. If it is there but misspelt, the error points at that.
    pub fn missing(&self, key: &str) -> ConfigError {
        let misspelling =
            self.unasked().find(|own| own.text().is_ok_and(|own| misspelt(own, [key]).is_some()));
        match misspelling {
            Some(own) => own.unknown("key", [key]),
            None => self.node.error(format_args!("the key {} is missing", quoted(key))),
        }
    }

    pub(super) fn finish(self) -> Result<(), ConfigError> {
        self.unasked().next().map_or(Ok(()), |key| Err(key.unknown("key", self.asked.iter().copied())))
    }

    fn unasked(&self) -> impl Iterator<Item = &'n Node> {
        self.entries
            .iter()
            .map(|(key, _)| key)
            .filter(|key| !key.text().is_ok_and(|key| self.asked.contains(&key)))
    }
}
