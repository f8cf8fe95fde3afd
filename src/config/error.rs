use std::fmt;

use super::{Content, Node, Options};
use crate::wording::plain;

/// A place in the config's text, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// 0 for the config itself, or else the number of a file that the host has supplied.
    pub file: u32,
    pub line: u32,
    pub column: u32,
}

impl Position {
    pub const START: Self = Self { file: 0, line: 1, column: 1 };
}

/// What a lenient load needs to know about an error, to tell whether it can go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// A key or a word that nothing knows.
    UnknownName,
    /// The Collector runs this, and we do not.
    Unsupported,
    Other,
}

/// A mistake in a config, and where it is.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ConfigError {
    /// What is wrong, and often what was meant.
    pub message: String,
    /// The way to the key at fault, such as `processors.tail_sampling.policies[0].type`.
    pub path: String,
    /// The file that the config names and that holds the mistake. Empty for the config itself.
    pub file: String,
    /// Counted from 1.
    pub line: u32,
    /// Counted from 1, in characters.
    pub column: u32,
    file_number: u32,
    pub(crate) kind: ErrorKind,
}

impl ConfigError {
    pub(crate) fn at(position: Position, message: impl fmt::Display) -> Self {
        Self {
            message: message.to_string(),
            path: String::new(),
            file: String::new(),
            line: position.line,
            column: position.column,
            file_number: position.file,
            kind: ErrorKind::Other,
        }
    }

    pub(crate) fn of_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    pub(crate) fn position(&self) -> Position {
        Position { file: self.file_number, line: self.line, column: self.column }
    }

    /// Fills in the name of the file.
    pub(crate) fn with_file_name(self, options: &Options) -> Self {
        Self { file: options.file_name(self.file_number).to_owned(), ..self }
    }

    /// Fills in the path. Nodes do not carry theirs, since an alias puts one node in many places.
    pub(crate) fn located_in(self, root: &Node) -> Self {
        let path = path_to(root, self.position()).map(|(_, path)| path).unwrap_or_default();
        Self { path: path.trim_start_matches('.').to_owned(), ..self }
    }
}

/// The last node that starts on the line of `target` and not after it, with that node's column.
fn path_to(node: &Node, target: Position) -> Option<(u32, String)> {
    let at = |node: &Node| {
        let Position { file, line, column } = node.position;
        ((file, line) == (target.file, target.line) && column <= target.column)
            .then(|| (column, String::new()))
    };
    let below: Vec<_> = match &node.content {
        Content::Scalar { .. } => Vec::new(),
        Content::List(items) => (items.iter().enumerate())
            .filter_map(|(index, item)| {
                path_to(item, target).map(|(column, rest)| (column, format!("[{index}]{rest}")))
            })
            .collect(),
        Content::Map(entries) => (entries.iter())
            .filter_map(|(key, value)| {
                let (column, rest) = path_to(value, target).or_else(|| at(key))?;
                Some((column, format!(".{}{rest}", plain(key.text().ok()?))))
            })
            .collect(),
    };
    below.into_iter().rev().max_by_key(|(column, _)| *column).or_else(|| at(node))
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.file.is_empty() {
            write!(f, "{}: ", plain(&self.file))?;
        }
        write!(f, "line {}, column {}: ", self.line, self.column)?;
        if !self.path.is_empty() {
            write!(f, "{}: ", self.path)?;
        }
        f.write_str(&self.message)
    }
}

impl std::error::Error for ConfigError {}
