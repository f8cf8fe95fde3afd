//! Builds the tree from YAML's events, expanding aliases and merge keys within a budget.

use std::collections::{BTreeMap, BTreeSet};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, StrInput};

use super::{ConfigError, Content, Node, Position};
use crate::otlp::MAX_DEPTH;
use crate::wording::{plain, quoted};

/// Policies may nest `MAX_DEPTH` deep, and each level of them is three of YAML.
const MAX_YAML_DEPTH: usize = 3 * MAX_DEPTH + 8;

const TEMPLATE: &str = "if this is a Helm template, render it first with `helm template`";

/// The most that a config may hold, after expanding aliases and environment values.
const MAX_CONFIG_BYTES: usize = 1 << 20;

/// The bytes that a config may still grow by.
pub struct ConfigBudget(usize);

impl Default for ConfigBudget {
    fn default() -> Self {
        Self(MAX_CONFIG_BYTES)
    }
}

impl ConfigBudget {
    pub fn spend(&mut self, bytes: usize, position: Position) -> Result<(), ConfigError> {
        let over =
            || ConfigError::at(position, "the config is over the limit of 1 MiB, with its aliases expanded");
        self.0 = self.0.checked_sub(bytes).ok_or_else(over)?;
        Ok(())
    }
}

/// The documents that are not empty. `file` goes into each position.
pub fn documents(text: &str, file: u32, budget: &mut ConfigBudget) -> Result<Vec<Node>, ConfigError> {
    let text = &crate::text::config_text(text.as_bytes());
    ConfigBudget(budget.0).spend(text.len(), Position { file, ..Position::START })?;
    let mut builder = TreeBuilder {
        lines: text.lines().collect(),
        file,
        events: Parser::new_from_str(text),
        anchors: BTreeMap::new(),
        budget,
    };
    let mut documents = Vec::new();
    loop {
        match builder.next()? {
            (Event::StreamEnd, _) => return Ok(documents),
            (Event::StreamStart | Event::DocumentStart(_) | Event::DocumentEnd, _) => {}
            (event, position) => {
                documents.extend(Some(builder.node(event, position, 0)?).filter(|root| !root.is_null()));
            }
        }
    }
}

pub fn only_one(documents: Vec<Node>, start: Position) -> Result<Node, ConfigError> {
    let mut documents = documents.into_iter();
    match (documents.next(), documents.next()) {
        (_, Some(second)) => Err(second.error("a second YAML document starts here; a config is one")),
        (root, None) => Ok(root.unwrap_or_else(|| Node::null(start))),
    }
}

pub fn parse(text: &str, file: u32, budget: &mut ConfigBudget) -> Result<Node, ConfigError> {
    only_one(documents(text, file, budget)?, Position { file, ..Position::START })
}

/// Parses the text of a scalar, and gives each node its place in the file that holds the scalar.
pub fn inside(scalar: &Node, budget: &mut ConfigBudget) -> Result<Node, ConfigError> {
    let (text, start) = (scalar.text()?, scalar.position);
    // In quotes, the text stands on one line, where a line break takes two columns.
    let widths = text.split('\n').map(|line| (line.chars().count() + line.matches('"').count() + 2) as u32);
    let offsets: Vec<_> = widths.scan(0, |end, width| Some(std::mem::replace(end, *end + width))).collect();
    let place = |Position { line, column, .. }| match scalar.block_indent {
        Some(indent) => Position { line: start.line + line, column: indent + column, ..start },
        None => {
            let offset = offsets.get(line.saturating_sub(1) as usize).unwrap_or(&0);
            Position { column: start.column + offset + column, ..start }
        }
    };
    let mut root = parse(text, start.file, budget)
        .map_err(|error| ConfigError::at(place(error.position()), error.message))?;
    root.for_each_mut(&mut |node| {
        node.position = place(node.position);
        node.block_indent = node.block_indent.zip(scalar.block_indent).map(|(own, outer)| own + outer);
    });
    Ok(root)
}

struct TreeBuilder<'t, 'b> {
    lines: Vec<&'t str>,
    file: u32,
    events: Parser<'t, StrInput<'t>>,
    anchors: BTreeMap<usize, Node>,
    budget: &'b mut ConfigBudget,
}

impl<'t> TreeBuilder<'t, '_> {
    fn next(&mut self) -> Result<(Event<'t>, Position), ConfigError> {
        let file = self.file;
        let position =
            |marker: &Marker| Position { file, line: marker.line() as u32, column: marker.col() as u32 + 1 };
        match self.events.next() {
            Some(Ok((event, span))) => Ok((event, position(&span.start))),
            Some(Err(error)) => Err(ConfigError::at(
                position(error.marker()),
                format_args!(
                    "this is not YAML: {}{}",
                    plain(error.info()),
                    pasting_hint(&self.lines, error.marker().line())
                ),
            )),
            None => Ok((Event::StreamEnd, Position::default())),
        }
    }

    fn node(&mut self, event: Event<'t>, position: Position, depth: usize) -> Result<Node, ConfigError> {
        enter(depth, position)?;
        self.budget.spend(1, position)?;
        let block_indent = match &event {
            Event::Scalar(text, ScalarStyle::Literal, ..) => self.indent_of(text, position),
            _ => None,
        };
        let (content, anchor) = match event {
            Event::Scalar(text, style, anchor, tag) => {
                self.budget.spend(text.len(), position)?;
                // What decoding leaves of a letter in another encoding, which would never match the data.
                if text.contains(char::REPLACEMENT_CHARACTER) {
                    return Err(ConfigError::at(position, "this value is not UTF-8; save the file as UTF-8"));
                }
                let bare = style == ScalarStyle::Plain && tag.is_none_or(|tag| tag.suffix != "str");
                (Content::Scalar { text: text.into_owned(), bare }, anchor)
            }
            Event::SequenceStart(anchor, _) => (Content::List(self.children(depth)?), anchor),
            Event::MappingStart(anchor, _) => (Content::Map(entries(self.children(depth)?)?), anchor),
            Event::Alias(anchor) => {
                let inside = || ConfigError::at(position, "this alias stands inside the value that it names");
                let node = self.anchors.get(&anchor).ok_or_else(inside)?;
                charge(node, depth, position, self.budget)?;
                return Ok(node.clone());
            }
            _ => return Err(ConfigError::at(position, "this is not YAML: a value is missing")),
        };
        let node = Node { block_indent, ..Node::new(content, position) };
        if anchor != 0 {
            // Anchors inside anchors are copied once for each, whether or not an alias uses them.
            charge(&node, depth, position, self.budget)?;
            self.anchors.insert(anchor, node.clone());
        }
        Ok(node)
    }

    /// What the parser has taken from the start of each line of the block whose `|` is at `header`.
    fn indent_of(&self, block: &str, header: Position) -> Option<u32> {
        let written = self.lines.get(header.line as usize..)?;
        let (kept, whole) = block.lines().zip(written).find(|(kept, _)| !kept.trim().is_empty())?;
        Some(whole.len().checked_sub(kept.len())? as u32)
    }

    fn children(&mut self, depth: usize) -> Result<Vec<Node>, ConfigError> {
        let mut children = Vec::new();
        loop {
            match self.next()? {
                (Event::SequenceEnd | Event::MappingEnd, _) => return Ok(children),
                (event, position) => children.push(self.node(event, position, depth + 1)?),
            }
        }
    }
}

/// What copying from a web page leaves in a config. The parser may only stumble in the line after it.
fn pasting_hint(lines: &[&str], line: usize) -> String {
    let mut near = lines.iter().zip(1..).take(line).skip(line.saturating_sub(2));
    let hint = near.find_map(|(text, line): (_, usize)| match text {
        _ if text.contains('\u{a0}') => Some(format!("; line {line} has a no-break space: type a plain one")),
        _ if text.starts_with("```") => Some(format!("; line {line} is a Markdown fence: remove it")),
        _ if text.trim_start().starts_with("{{") => Some(format!("; {TEMPLATE}")),
        _ => None,
    });
    hint.unwrap_or_default()
}

fn enter(depth: usize, position: Position) -> Result<(), ConfigError> {
    if depth > MAX_YAML_DEPTH {
        return Err(ConfigError::at(
            position,
            format_args!("settings nest deeper than the limit of {MAX_DEPTH} levels"),
        ));
    }
    Ok(())
}

/// Pays for a copy of `node` before it is made.
fn charge(node: &Node, depth: usize, alias: Position, budget: &mut ConfigBudget) -> Result<(), ConfigError> {
    enter(depth, alias)?;
    budget.spend(1, alias)?;
    match &node.content {
        Content::Scalar { text, .. } => budget.spend(text.len(), alias),
        Content::List(items) => items.iter().try_for_each(|item| charge(item, depth + 1, alias, budget)),
        Content::Map(entries) => (entries.iter().flat_map(|(key, value)| [key, value]))
            .try_for_each(|node| charge(node, depth + 1, alias, budget)),
    }
}

/// Pairs up keys and values. What `<<` merges in never replaces a key that is written out.
fn entries(children: Vec<Node>) -> Result<Vec<(Node, Node)>, ConfigError> {
    let mut children = children.into_iter();
    let (mut entries, mut merged, mut keys) = (Vec::new(), Vec::new(), BTreeSet::new());
    while let (Some(key), Some(mut value)) = (children.next(), children.next()) {
        if value.is_null() {
            value.position = key.position;
        }
        if matches!(key.content, Content::Map(_)) {
            return Err(key.error(format_args!("a key must be text; {TEMPLATE}")));
        }
        match (key.text()?, value) {
            ("<<", Node { content: Content::List(maps), .. }) => merged.extend(maps),
            ("<<", map) => merged.push(map),
            (name, value) if keys.insert(name.to_owned()) => entries.push((key, value)),
            (name, _) => return Err(key.error(format_args!("the key {} is given twice", quoted(name)))),
        }
    }
    for map in &merged {
        for (key, value) in map.entries()? {
            if keys.insert(key.text()?.to_owned()) {
                entries.push((key.clone(), value.clone()));
            }
        }
    }
    Ok(entries)
}
