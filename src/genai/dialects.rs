//! How each library and engine departs from the conventions.
//!
//! A span can be in several dialects at once, since libraries borrow each other's keys. The rules of all
//! of them apply, in the order of [`DIALECTS`], and the first to fill a standard key wins.

mod dynamo;
mod langfuse;
mod litellm;
mod openinference;
mod openlit;
mod openllmetry;
mod opentelemetry;
mod pydantic_ai;
mod sglang;
mod tensorrt_llm;
mod vercel;
mod vllm;

use super::read::Read;
use super::record::Record;

/// A span is counted under the first of its dialects, so those that borrow come before those that lend.
pub const DIALECTS: &[Dialect] = &[
    sglang::DIALECT,
    tensorrt_llm::DIALECT,
    dynamo::DIALECT,
    vllm::DIALECT,
    langfuse::DIALECT,
    openinference::DIALECT,
    vercel::DIALECT,
    litellm::DIALECT,
    openlit::DIALECT,
    pydantic_ai::DIALECT,
    openllmetry::DIALECT,
    opentelemetry::DIALECT,
];

pub struct Dialect {
    /// For an engine, also the name of its provider and of its service.
    pub name: &'static str,
    /// Instrumentation scopes that give it away, with those named after them, as `vllm.engine` is.
    pub scopes: &'static [&'static str],
    /// Keys that give it away, besides those of `rules`.
    pub marks: &'static [&'static str],
    pub rules: &'static [Rule],
    /// For keys that others use too, such as `model`. These apply after `rules`.
    pub shared_rules: &'static [Rule],
    /// What a table cannot say. It runs after all tables, while the original keys are still there.
    pub finish: fn(&mut Record<'_, '_>),
    pub engine: Option<Engine>,
}

pub struct Engine {
    /// Tells a request's span from the engine's other spans, which are left alone.
    pub is_request: fn(&Record<'_, '_>) -> bool,
    /// How the names of its metrics and resource attributes begin.
    pub prefixes: &'static [&'static str],
}

impl Dialect {
    const fn named(name: &'static str) -> Self {
        Self { name, scopes: &[], marks: &[], rules: &[], shared_rules: &[], finish: |_| {}, engine: None }
    }

    pub fn has_scope(&self, scope: &[u8]) -> bool {
        let mut rests = self.scopes.iter().filter_map(|own| scope.strip_prefix(own.as_bytes()));
        rests.any(|rest| matches!(rest, [] | [b'.' | b'/', ..]))
    }
}

/// Fills the key `to` from the key `from`.
#[derive(Clone, Copy)]
pub struct Rule {
    pub from: &'static str,
    pub to: &'static str,
    pub read: Read,
    /// Whether `to` says all that `from` does, which can then go.
    pub moves: bool,
    pub condition: Option<fn(&Record<'_, '_>) -> bool>,
}

impl Rule {
    const fn when(self, condition: fn(&Record<'_, '_>) -> bool) -> Self {
        Self { condition: Some(condition), ..self }
    }
}

const fn rename(from: &'static str, to: &'static str, read: Read) -> Rule {
    Rule { from, to, read, moves: true, condition: None }
}

/// For a key that says more than the standard one can, and so stays.
const fn derive(from: &'static str, to: &'static str, read: Read) -> Rule {
    Rule { moves: false, ..rename(from, to, read) }
}

/// For a standard key that comes with other types or values.
const fn mend(key: &'static str, read: Read) -> Rule {
    rename(key, key, read)
}

fn is_tool(record: &Record<'_, '_>) -> bool {
    record.is_operation("execute_tool")
}

fn is_agent(record: &Record<'_, '_>) -> bool {
    record.is_operation("invoke_agent")
}

fn is_workflow(record: &Record<'_, '_>) -> bool {
    record.is_operation("invoke_workflow")
}

fn is_chat(record: &Record<'_, '_>) -> bool {
    record.is_operation("chat")
}
