//! The libraries and engines that spansieve knows, one in each file.
//!
//! A span can be in several dialects at once, since libraries borrow each other's keys. The rules of all
//! of them apply, in the order of [`DIALECTS`], and the first to fill a standard key wins.

use std::sync::LazyLock;

use super::dialect::{Dialect, Engine};

mod agent_framework;
mod agno;
mod claude_code;
mod codex;
mod copilot;
mod crewai;
mod dynamo;
mod gemini_cli;
mod google_adk;
mod langchain;
mod langfuse;
mod langsmith;
mod litellm;
mod llamaindex;
mod mcp;
mod mlflow;
mod openinference;
mod openlit;
mod openllmetry;
mod opentelemetry;
mod pydantic_ai;
mod semantic_kernel;
mod sglang;
mod strands;
mod tensorrt_llm;
mod tgi;
mod vercel;
mod vllm;

/// A span is counted under the first of its dialects, so those that borrow come before those that lend.
pub const DIALECTS: &[Dialect] = &[
    sglang::DIALECT,
    tensorrt_llm::DIALECT,
    dynamo::DIALECT,
    tgi::DIALECT,
    vllm::DIALECT,
    claude_code::DIALECT,
    codex::DIALECT,
    gemini_cli::DIALECT,
    copilot::DIALECT,
    langsmith::DIALECT,
    langchain::DIALECT,
    llamaindex::DIALECT,
    crewai::DIALECT,
    agno::DIALECT,
    strands::DIALECT,
    semantic_kernel::DIALECT,
    agent_framework::DIALECT,
    google_adk::DIALECT,
    mlflow::DIALECT,
    mcp::DIALECT,
    langfuse::DIALECT,
    openinference::DIALECT,
    vercel::DIALECT,
    litellm::DIALECT,
    openlit::DIALECT,
    pydantic_ai::DIALECT,
    openllmetry::DIALECT,
    opentelemetry::DIALECT,
];

/// A set of dialects, by their places in [`DIALECTS`].
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct DialectSet(u64);

const _: () = assert!(DIALECTS.len() <= u64::BITS as usize);

impl DialectSet {
    pub fn of_scope(scope: &[u8]) -> Self {
        let own = DIALECTS.iter().enumerate().filter(|(_, dialect)| dialect.has_scope(scope));
        own.fold(Self::default(), |set, (place, _)| set.with(place))
    }

    pub fn engine(self) -> Option<&'static str> {
        self.iter().find(|(_, dialect)| dialect.engine.is_some()).map(|(_, dialect)| dialect.name)
    }

    pub(super) fn with(self, place: usize) -> Self {
        Self(self.0 | 1 << place)
    }

    pub(super) fn without(self, place: usize) -> Self {
        Self(self.0 & !(1 << place))
    }

    pub(super) fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub(super) fn has(self, place: usize) -> bool {
        self.0 & 1 << place != 0
    }

    pub(super) fn iter(mut self) -> impl Iterator<Item = (usize, &'static Dialect)> {
        std::iter::from_fn(move || {
            let place = self.0.trailing_zeros() as usize;
            let dialect = DIALECTS.get(place)?;
            self = self.without(place);
            Some((place, dialect))
        })
    }
}

/// The engine that gives its metrics or resource attributes such a name.
pub fn engine_of(name: &[u8]) -> Option<&'static str> {
    let is_own = |prefix: &&str| name.starts_with(prefix.as_bytes());
    let has_prefix = |own: &&Dialect| own.engine.iter().any(|engine| engine.prefixes.iter().any(is_own));
    DIALECTS.iter().find(has_prefix).map(|own| own.name)
}

/// The engine that a metric is of, and the rest of the metric's name.
pub fn engine_of_metric(name: &[u8]) -> Option<(&'static Dialect, &[u8])> {
    DIALECTS.iter().find_map(|dialect| {
        let mut prefixes = dialect.metrics.as_ref()?.prefixes.iter();
        prefixes.find_map(|prefix| match name.strip_prefix(prefix.as_bytes())? {
            [b':' | b'_', own @ ..] => Some((dialect, own)),
            _ => None,
        })
    })
}

/// Whether this names a framework or a gateway, and so says nothing of who served a call.
pub fn is_framework(provider: &[u8]) -> bool {
    static NAMES: LazyLock<Vec<&str>> =
        LazyLock::new(|| DIALECTS.iter().flat_map(|dialect| dialect.framework_names).copied().collect());
    NAMES.iter().any(|name| name.as_bytes().eq_ignore_ascii_case(provider))
}

fn engine_named(provider: &[u8]) -> Option<&'static Engine> {
    DIALECTS
        .iter()
        .find_map(|dialect| dialect.engine.as_ref().filter(|_| provider == dialect.name.as_bytes()))
}

pub fn gives_choices_own_ids(provider: &[u8]) -> bool {
    engine_named(provider).is_some_and(|engine| engine.choices_have_own_ids)
}

pub fn is_engine(provider: &[u8]) -> bool {
    engine_named(provider).is_some()
}
