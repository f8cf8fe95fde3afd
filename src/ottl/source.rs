//! Takes rules from the config: places their mistakes, settles their context, and notes what they read.

use super::Level;
use super::lexer::SyntaxError;
use super::parser::{Mentions, Parser};
use crate::Signal;
use crate::config::{ConfigError, Content, Node, Position};
use crate::declarations::{Access, Key, KeyUse};

/// A rule's node, and what its text refers to.
pub struct StatementSource<'n> {
    pub node: &'n Node,
    pub mentions: Mentions,
}

impl<'n> StatementSource<'n> {
    pub fn parse<T>(
        node: &'n Node,
        context: Option<Level>,
        rule: fn(&mut Parser<'n>) -> Result<T, SyntaxError>,
    ) -> Result<(T, Self), ConfigError> {
        if matches!(node.content, Content::Map(_)) {
            return Err(node
                .error("YAML reads this as keys with values; put OTTL that holds \": \" in single quotes"));
        }
        let placed = |SyntaxError { offset, message, kind }| {
            ConfigError::at(position(node, offset), message).of_kind(kind)
        };
        let mut parser = Parser::new(node.text()?, context).map_err(placed)?;
        Ok((rule(&mut parser).map_err(placed)?, Self { node, mentions: parser.mentions }))
    }

    pub fn reads(&self, signal: Signal) -> impl Iterator<Item = KeyUse> {
        self.mentions.attributes.iter().filter_map(move |(offset, map, key)| {
            let (position, key) = (position(self.node, *offset), Key::Named(key.clone()));
            Some(KeyUse {
                position,
                access: Access::Reads,
                key,
                signal: Some(signal),
                holder: Some(map.holder()?),
            })
        })
    }
}

/// The context that is `given`, or else the innermost that the rules mention.
pub fn context_of<'s>(
    sources: impl Iterator<Item = &'s StatementSource<'s>> + Clone,
    given: Option<Level>,
    signal: Signal,
) -> Result<Level, ConfigError> {
    let mentioned = sources.clone().flat_map(|source| {
        source.mentions.levels.iter().map(|&(offset, level)| (source.node, offset, level))
    });
    let innermost = mentioned.clone().map(|(.., level)| level).filter(|level| level.is_in(signal)).max();
    let context = given.or(innermost).unwrap_or(Level::Resource);
    if let Some(source) = sources.clone().next().filter(|_| !context.is_in(signal)) {
        return Err(source.node.error(format_args!("{} have no {} context", signal.name(), context.name())));
    }
    if let Some((node, offset, level)) = mentioned.clone().find(|(.., level)| !context.sees(*level)) {
        let place = if level.is_in(signal) {
            format!("the {} context", context.name())
        } else {
            signal.name().into()
        };
        return Err(ConfigError::at(
            position(node, offset),
            format_args!("there is no {} in {place}", level.name()),
        ));
    }
    Ok(context)
}

/// Quotes, escapes and folding move a place in the text from its place in the file, so only in a bare
/// scalar is it followed.
fn position(node: &Node, offset: usize) -> Position {
    let Content::Scalar { text, bare: true } = &node.content else { return node.position };
    let before = text.get(..offset).map_or(0, |before| before.chars().count());
    Position { column: node.position.column + before as u32, ..node.position }
}
