//! `${env:NAME}`, `${NAME}` and `${env:NAME:-default}`, as the Collector expands them.

use std::collections::BTreeMap;

use super::yaml::{self, ConfigBudget};
use super::{ConfigError, Content, Node, Position};
use crate::otlp::MAX_DEPTH;
use crate::wording::{plain, quoted};

const MAX_UNRESOLVED: usize = 1000;

/// A reference that has no value. It only matters in a part of the config that is run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unresolved {
    /// A variable that is not set and has no default.
    Unset(String),
    /// A variable that Kubernetes will set, as from a Secret.
    SetInCluster(String),
    /// Such as `file:/etc/key`, which only a Collector reads.
    OtherProvider(String),
    /// Such as the `1` of `${1}`, which a Collector refuses too.
    BadName(String),
}

impl Unresolved {
    pub fn name(&self) -> &str {
        let (Self::Unset(name) | Self::SetInCluster(name) | Self::OtherProvider(name) | Self::BadName(name)) =
            self;
        name
    }

    /// What stands in the text in its place. It is plain text to YAML and to a regular expression.
    pub fn placeholder(&self) -> String {
        format!("<{}>", self.name().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
    }

    pub fn refusal(&self, position: Position) -> ConfigError {
        let message = match self {
            Self::Unset(name) | Self::SetInCluster(name) => {
                let name = plain(name);
                format!("the variable {name} is not set; set it, or give a default: ${{env:{name}:-value}}")
            }
            Self::OtherProvider(reference) | Self::BadName(reference) => format!(
                "{} is not an environment variable; only ${{env:NAME}} is expanded, and $$ is a plain $",
                quoted(format!("${{{reference}}}"))
            ),
        };
        ConfigError::at(position, message)
    }
}

pub struct Expansion<'e> {
    pub host: &'e BTreeMap<String, String>,
    pub manifest: &'e BTreeMap<String, Option<String>>,
    pub budget: &'e mut ConfigBudget,
}

impl Expansion<'_> {
    pub fn expand(&mut self, node: &mut Node) -> Result<(), ConfigError> {
        match &mut node.content {
            Content::List(items) => items.iter_mut().try_for_each(|item| self.expand(item)),
            Content::Map(entries) => entries.iter_mut().try_for_each(|(_, value)| self.expand(value)),
            Content::Scalar { text, .. } if !text.contains('$') => Ok(()),
            Content::Scalar { text, .. } => {
                let is_one_reference =
                    matches!(text.strip_prefix("${").and_then(split_reference), Some((_, "")));
                *text = self.substitute(text, node.position, 0, &mut node.unresolved)?;
                if is_one_reference {
                    node.content = self.as_yaml(std::mem::take(text), node.position);
                }
                Ok(())
            }
        }
    }

    /// A reference that is the whole value can be a number or a list. Anything else stays text, so
    /// that a secret with `#` or `: ` in it is kept whole.
    fn as_yaml(&mut self, text: String, position: Position) -> Content {
        match text.starts_with(['[', '{']).then(|| yaml::parse(&text, position.file, self.budget)) {
            Some(Ok(mut node)) => {
                node.for_each_mut(&mut |node| node.position = position);
                node.content
            }
            _ => Content::Scalar { text, bare: true },
        }
    }

    fn substitute(
        &mut self,
        text: &str,
        position: Position,
        depth: usize,
        unresolved: &mut Vec<Unresolved>,
    ) -> Result<String, ConfigError> {
        if depth > MAX_DEPTH {
            return Err(ConfigError::at(position, "references nest deeper than the limit of 32 levels"));
        }
        let mut expanded = String::new();
        let mut rest = text;
        while let Some((before, after)) = rest.split_once('$') {
            expanded.push_str(before);
            if let Some(opened) = after.strip_prefix('{') {
                let Some((reference, after)) = split_reference(opened) else {
                    return Ok(expanded + "$" + after);
                };
                let mut inner = Vec::new();
                let reference = match reference.contains("${") {
                    true => &self.substitute(reference, position, depth + 1, &mut inner)?,
                    false => reference,
                };
                let value = self.look_up(reference).unwrap_or_else(|missing| {
                    let placeholder = missing.placeholder();
                    inner.push(missing);
                    placeholder
                });
                // A default that is not used may name a variable that is not set.
                unresolved.extend(inner.into_iter().filter(|inner| value.contains(&inner.placeholder())));
                if unresolved.len() > MAX_UNRESOLVED {
                    let message =
                        format!("this is past the limit of {MAX_UNRESOLVED} unset variables in a value");
                    return Err(ConfigError::at(position, message));
                }
                self.budget.spend(value.len(), position)?;
                expanded.push_str(&value);
                rest = after;
            } else {
                expanded.push('$');
                rest = after.strip_prefix('$').unwrap_or(after);
            }
        }
        Ok(expanded + rest)
    }

    fn look_up(&self, reference: &str) -> Result<String, Unresolved> {
        let variable = reference.strip_prefix("env:").unwrap_or(reference);
        let (name, default) =
            variable.split_once(":-").map_or((variable, None), |(name, default)| (name, Some(default)));
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name {
            let has_provider = variable == reference && name.contains(':');
            let why = if has_provider { Unresolved::OtherProvider } else { Unresolved::BadName };
            return Err(why(reference.to_owned()));
        }
        let declared = self.manifest.get(name);
        let value = self.host.get(name).or(declared.and_then(Option::as_ref)).map(String::as_str).or(default);
        let why = if declared.is_some() { Unresolved::SetInCluster } else { Unresolved::Unset };
        value.map(str::to_owned).ok_or_else(|| why(name.to_owned()))
    }
}

/// Parts what follows a `${` at its `}`. A default can hold references of its own.
fn split_reference(opened: &str) -> Option<(&str, &str)> {
    let mut inner = 0_usize;
    for (at, brace) in opened.match_indices(['{', '}']) {
        match brace {
            "{" => inner += usize::from(opened.get(..at)?.ends_with('$')),
            _ if inner > 0 => inner -= 1,
            _ => return opened.get(..at).zip(opened.get(at + 1..)),
        }
    }
    None
}
