//! The OpenTelemetry Transformation Language: statements that edit telemetry, and conditions on it.
//!
//! Text is parsed once, into a tree whose paths, functions and patterns are already resolved. A new path
//! is a row in [`fields`], and a new function a row in [`converters`], [`editors`] or [`metric_editors`].

mod call;
mod collector_only;
mod conditions;
mod converters;
mod datum;
mod editors;
mod eval_context;
mod expr;
mod fault;
mod fields;
mod lexer;
mod metric_editors;
mod parser;
mod path;
mod source;
mod span_name;
mod statements;
mod store;
mod stringify;

pub use conditions::Conditions;
pub use eval_context::View;
pub use fault::{ErrorMode, Halt};
pub use statements::Statements;
pub use stringify::stringify;

use crate::Signal;
use crate::config::{ConfigError, FromNode, Node};

/// What OTTL calls a context: the kind of thing that a statement runs once for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Resource,
    Scope,
    Span,
    SpanEvent,
    Metric,
    DataPoint,
    Log,
}

impl Level {
    const NAMES: [(&str, Self); 8] = [
        ("resource", Self::Resource),
        ("scope", Self::Scope),
        ("instrumentation_scope", Self::Scope),
        ("span", Self::Span),
        ("spanevent", Self::SpanEvent),
        ("metric", Self::Metric),
        ("datapoint", Self::DataPoint),
        ("log", Self::Log),
    ];

    fn named(name: &str) -> Option<Self> {
        Self::NAMES.into_iter().find(|(own, _)| *own == name).map(|(_, level)| level)
    }

    fn name(self) -> &'static str {
        Self::NAMES.into_iter().find(|(_, own)| *own == self).map_or("", |(name, _)| name)
    }

    /// None for the levels that every signal has.
    fn signal(self) -> Option<Signal> {
        match self {
            Self::Resource | Self::Scope => None,
            Self::Span | Self::SpanEvent => Some(Signal::Traces),
            Self::Metric | Self::DataPoint => Some(Signal::Metrics),
            Self::Log => Some(Signal::Logs),
        }
    }

    fn is_in(self, signal: Signal) -> bool {
        self.signal().is_none_or(|own| own == signal)
    }

    /// A level sees itself and what encloses it.
    fn sees(self, other: Self) -> bool {
        other <= self && (other.signal().is_none() || other.signal() == self.signal())
    }
}

impl FromNode<'_> for Level {
    fn from_node(node: &Node) -> Result<Self, ConfigError> {
        node.supported_choice("context", &Self::NAMES, &["exemplar", "profile"])
    }
}
