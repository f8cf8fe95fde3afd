use std::fmt;

use super::{ConfigError, ErrorKind, FromNode, Position, Table, Unresolved};
use crate::otlp::Value;
use crate::wording::{nearest, quoted};

/// A value of the config, and where it stands.
#[derive(Clone, Debug)]
pub struct Node {
    pub content: Content,
    pub position: Position,
    /// The references in its text that have no value. Each has left its placeholder there.
    pub unresolved: Vec<Unresolved>,
    /// For text under `|`, whose lines are those of the file: how far they are indented.
    pub(super) block_indent: Option<u32>,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Only a `bare` scalar, one without quotes, can be a number, a bool or null by its looks.
    Scalar {
        text: String,
        bare: bool,
    },
    List(Vec<Node>),
    /// In file order. Keys are scalars, and unique.
    Map(Vec<(Node, Node)>),
}

/// A scalar with the type that YAML gives it, for settings that take any type.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Null,
    Bool(bool),
    Int(i64),
    Double(f64),
    Str(String),
}

impl Literal {
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Null => Value::Empty,
            Self::Bool(bool) => Value::Bool(*bool),
            Self::Int(int) => Value::Int(*int),
            Self::Double(double) => Value::Double(*double),
            Self::Str(text) => text.as_str().into(),
        }
    }

    /// What `text` means without quotes.
    pub(super) fn of_bare(text: &str) -> Self {
        match text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "true" | "True" | "TRUE" => Self::Bool(true),
            "false" | "False" | "FALSE" => Self::Bool(false),
            ".inf" | "+.inf" => Self::Double(f64::INFINITY),
            "-.inf" => Self::Double(f64::NEG_INFINITY),
            _ => Self::number(text).unwrap_or_else(|| Self::Str(text.to_owned())),
        }
    }

    /// The Collector's YAML reader takes `50_000` and `0x1f` too.
    fn number(text: &str) -> Option<Self> {
        if !text.trim_start_matches(['+', '-', '.']).starts_with(|c: char| c.is_ascii_digit()) {
            return None;
        }
        let digits = text.replace('_', "");
        let int =
            digits.strip_prefix("0x").map_or_else(|| digits.parse(), |hex| i64::from_str_radix(hex, 16));
        int.map(Self::Int).ok().or_else(|| digits.parse().map(Self::Double).ok())
    }
}

impl Node {
    pub fn new(content: Content, position: Position) -> Self {
        Self { content, position, unresolved: Vec::new(), block_indent: None }
    }

    pub fn null(position: Position) -> Self {
        Self::new(Content::Scalar { text: String::new(), bare: true }, position)
    }

    /// The value of a key, if this is a map that gives it one.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let (_, value) = self.entries().ok()?.iter().find(|(own, _)| own.text() == Ok(key))?;
        Some(value).filter(|value| !value.is_null())
    }

    /// This node and every key, value and item below it, in file order.
    pub fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut stack = vec![self];
        std::iter::from_fn(move || {
            let node = stack.pop()?;
            match &node.content {
                Content::Scalar { .. } => {}
                Content::List(items) => stack.extend(items.iter().rev()),
                Content::Map(entries) => {
                    stack.extend(entries.iter().rev().flat_map(|(key, value)| [value, key]))
                }
            }
            Some(node)
        })
    }

    /// Edits each of the [`descendants`](Self::descendants).
    pub fn for_each_mut(&mut self, edit: &mut impl FnMut(&mut Self)) {
        edit(self);
        match &mut self.content {
            Content::Scalar { .. } => {}
            Content::List(items) => items.iter_mut().for_each(|item| item.for_each_mut(edit)),
            Content::Map(entries) => {
                entries
                    .iter_mut()
                    .flat_map(|(key, value)| [key, value])
                    .for_each(|node| node.for_each_mut(edit));
            }
        }
    }

    /// Refuses a reference without a value, here or below.
    pub fn require_resolved(&self) -> Result<(), ConfigError> {
        let refusal =
            self.descendants().find_map(|node| Some(node.unresolved.first()?.refusal(node.position)));
        refusal.map_or(Ok(()), Err)
    }

    /// The error for what the Collector runs and we do not.
    pub fn unsupported(&self, message: impl fmt::Display) -> ConfigError {
        self.error(message).of_kind(ErrorKind::Unsupported)
    }

    pub fn error(&self, message: impl fmt::Display) -> ConfigError {
        ConfigError::at(self.position, message)
    }

    pub fn is_null(&self) -> bool {
        matches!(&self.content, Content::Scalar { text, bare: true } if Literal::of_bare(text) == Literal::Null)
    }

    pub fn read<'n, T: FromNode<'n>>(&'n self) -> Result<T, ConfigError> {
        T::from_node(self)
    }

    /// Any scalar, as it was written.
    pub fn text(&self) -> Result<&str, ConfigError> {
        match &self.content {
            Content::Scalar { text, .. } => Ok(text),
            _ => Err(self.expected("text")),
        }
    }

    /// The items of a list. Null is an empty list.
    pub fn items(&self) -> Result<&[Node], ConfigError> {
        match &self.content {
            Content::List(items) => Ok(items),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.expected("a list, such as [a, b]")),
        }
    }

    /// The keys and values of a map whose keys are the user's own. Null is an empty map.
    pub fn entries(&self) -> Result<&[(Node, Node)], ConfigError> {
        match &self.content {
            Content::Map(entries) => Ok(entries),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.expected("keys with values")),
        }
    }

    /// Reads a map whose keys are ours. A key that `read` does not ask for is an error.
    pub fn table<'n, T>(
        &'n self,
        read: impl FnOnce(&mut Table<'n>) -> Result<T, ConfigError>,
    ) -> Result<T, ConfigError> {
        let mut table = Table::new(self)?;
        let settings = read(&mut table)?;
        table.finish()?;
        Ok(settings)
    }

    /// Looks this word up in `choices`. `what` names them in the error, as in "unknown action".
    pub fn choice<T: Copy>(&self, what: &str, choices: &[(&str, T)]) -> Result<T, ConfigError> {
        let word = self.text()?;
        let chosen = choices.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        chosen
            .map(|(_, choice)| *choice)
            .ok_or_else(|| self.unknown(what, choices.iter().map(|(name, _)| *name)))
    }

    /// As [`choice`](Self::choice), where the Collector also takes the words in `unsupported`.
    pub fn supported_choice<T: Copy>(
        &self,
        what: &str,
        choices: &[(&str, T)],
        unsupported: &[&str],
    ) -> Result<T, ConfigError> {
        let word = self.text()?;
        if unsupported.iter().any(|name| name.eq_ignore_ascii_case(word)) {
            return Err(
                self.unsupported(format_args!("the Collector's {what} {} is not supported", quoted(word)))
            );
        }
        self.choice(what, choices)
    }

    /// The error for a word that is none of `known`.
    pub fn unknown<'k>(&self, what: &str, known: impl IntoIterator<Item = &'k str>) -> ConfigError {
        let word = self.text().unwrap_or_default();
        let error = match nearest(word, known) {
            Some(nearest) => self.error(format_args!(
                "unknown {what} {}; the nearest is {}",
                quoted(word),
                quoted(nearest)
            )),
            None => self.error(format_args!("unknown {what} {}; there is none to set here", quoted(word))),
        };
        error.of_kind(ErrorKind::UnknownName)
    }

    pub fn expected(&self, what: &str) -> ConfigError {
        let found = match &self.content {
            _ if self.is_null() => "nothing".to_owned(),
            Content::Scalar { text, .. } => quoted(text),
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "keys with values".to_owned(),
        };
        self.error(format_args!("expected {what}, found {found}"))
    }
}
