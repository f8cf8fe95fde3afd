//! `${env:NAME}`, `${NAME}` and `${env:NAME:-default}`, as the Collector expands them.

use super::yaml::{self, Budget};
use super::{ConfigError, Content, HOST_SECTIONS, Node, Options, Position};
use crate::Warning;
use crate::otlp::MAX_DEPTH;
use crate::wording::quoted;

const MAX_UNSET_WARNINGS: usize = 20;

pub struct Expansion<'e> {
    pub options: &'e Options,
    pub budget: Budget,
    pub warnings: &'e mut Vec<Warning>,
}

impl Expansion<'_> {
    /// Leaves the host's sections alone: an exporter's unset token is not our business.
    pub fn expand_config(&mut self, root: &mut Node) -> Result<(), ConfigError> {
        let Content::Map(sections) = &mut root.content else { return Ok(()) };
        for (name, section) in sections {
            match (name.text()?, &mut section.content) {
                ("service", Content::Map(parts)) => (parts.iter_mut())
                    .filter(|(name, _)| name.text() == Ok("pipelines"))
                    .try_for_each(|(_, pipelines)| self.expand(pipelines))?,
                (name, _) if HOST_SECTIONS.contains(&name) => {}
                _ => self.expand(section)?,
            }
        }
        Ok(())
    }

    fn expand(&mut self, node: &mut Node) -> Result<(), ConfigError> {
        match &mut node.content {
            Content::List(items) => items.iter_mut().try_for_each(|item| self.expand(item)),
            Content::Map(entries) => entries.iter_mut().try_for_each(|(_, value)| self.expand(value)),
            Content::Scalar { text, .. } if !text.contains('$') => Ok(()),
            Content::Scalar { text, .. } => {
                let is_one_reference =
                    matches!(text.strip_prefix("${").and_then(split_reference), Some((_, "")));
                *text = self.substitute(text, node.position, 0)?;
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
        match text.starts_with(['[', '{']).then(|| yaml::parse(&text, &mut self.budget)) {
            Some(Ok(mut node)) => {
                move_to(&mut node, position);
                node.content
            }
            _ => Content::Scalar { text, bare: true },
        }
    }

    fn substitute(&mut self, text: &str, position: Position, depth: usize) -> Result<String, ConfigError> {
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
                let reference = match reference.contains("${") {
                    true => &self.substitute(reference, position, depth + 1)?,
                    false => reference,
                };
                let value = self.look_up(reference, position)?;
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

    fn look_up(&mut self, reference: &str, position: Position) -> Result<String, ConfigError> {
        let variable = reference.strip_prefix("env:").unwrap_or(reference);
        let (name, default) =
            variable.split_once(":-").map_or((variable, None), |(name, default)| (name, Some(default)));
        let is_name = name.starts_with(|c: char| !c.is_ascii_digit())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !is_name {
            let message = format!(
                "{} is not an environment variable; only ${{env:NAME}} is expanded, and $$ is a plain $",
                quoted(format!("${{{reference}}}"))
            );
            return Err(ConfigError::at(position, message));
        }
        let value = self.options.env.get(name).map(String::as_str).or(default);
        let is_news = |warnings: &[Warning]| warnings.iter().all(|warning| warning.subject != name);
        if value.is_none() && self.warnings.len() < MAX_UNSET_WARNINGS && is_news(self.warnings) {
            let message =
                format!("line {}: the variable {name} is not set, so it is read as empty", position.line);
            let help = format!("set it, or give a default: ${{env:{name}:-value}}");
            self.warnings.push(Warning::new("env_unset", name, message).help(help).at(position));
        }
        Ok(value.unwrap_or_default().to_owned())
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

fn move_to(node: &mut Node, position: Position) {
    node.position = position;
    match &mut node.content {
        Content::Scalar { .. } => {}
        Content::List(items) => items.iter_mut().for_each(|item| move_to(item, position)),
        Content::Map(entries) => {
            entries.iter_mut().flat_map(|(key, value)| [key, value]).for_each(|node| move_to(node, position));
        }
    }
}
