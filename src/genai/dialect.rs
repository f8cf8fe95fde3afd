//! All that spansieve knows about one library or engine, as a table.

use super::call_field::CallField;
use super::metric_names::StandardMetric;
use super::read::Read;
use super::record::TranslatedItem;

pub struct Dialect {
    /// For an engine, also the name of its provider and of its service.
    pub name: &'static str,
    /// Instrumentation scopes that identify it, with those named after them, as `vllm.engine` is.
    pub scopes: &'static [&'static str],
    /// Keys that identify it, besides those of `rules`.
    pub marks: &'static [&'static str],
    /// What is sent in place of a provider when this library is in use, though it serves no model itself.
    pub framework_names: &'static [&'static str],
    /// Runs before all tables, for what their conditions rest on. It must remove no attribute.
    pub prepare: fn(&mut TranslatedItem<'_, '_>),
    pub rules: &'static [KeyRule],
    /// For keys that others use too, such as `model`. These apply after `rules`.
    pub shared_rules: &'static [KeyRule],
    /// Its sum of input and output, which shows whether those leave out the cache or reasoning.
    pub total_key: Option<&'static str>,
    /// What a table cannot say. It runs after all tables, while the original keys are still there.
    pub finish: fn(&mut TranslatedItem<'_, '_>),
    /// Keys of its own that counting reads where they stand, with or without `genai`.
    pub call_fields: &'static [(&'static str, CallField)],
    /// Its token counts that no rule reads, such as totals, which a repeat must not keep either. As in
    /// [`ContentKeys`], a key that ends in a dot stands for all that start with it.
    pub usage_keys: &'static str,
    /// The field that holds a tool's real arguments, where it wraps them in data that differs at each step.
    pub tool_argument_field: Option<&'static str>,
    pub content: ContentKeys,
    pub engine: Option<Engine>,
    pub metrics: Option<EngineMetricNames>,
}

/// Where a library puts content, and where it never does. Keys are separated by white space. One that ends
/// in a dot stands for all the keys that start with it, and the longest match in any dialect decides.
pub struct ContentKeys {
    /// Prompts, completions, tool arguments, results and definitions, documents, raw payloads.
    pub keys: &'static str,
    /// Messages that are flattened into indexed keys.
    pub messages: &'static str,
    /// These may quote a prompt.
    pub error_text: &'static str,
    pub metadata: &'static str,
    /// Under these, the last part of a key that is not listed is taken as a hint, on any span.
    pub namespaces: &'static str,
    /// Namespaces that also hold copies of a provider's fields.
    pub dumps: &'static str,
    /// The first parts of keys that only an item about a model has.
    pub model_keys: &'static str,
    /// The names of scopes whose items are about a model. A star at the end stands for anything.
    pub model_scopes: &'static [&'static str],
    /// The names of loggers whose records' bodies are content, written in the same way.
    pub loggers: &'static [&'static str],
    /// How the names of events that carry content start.
    pub events: &'static [&'static str],
    /// The names of spans that exist to carry content.
    pub spans: &'static [&'static str],
    /// A scope, and the ending of those of its spans' names that are made of content.
    pub span_name_endings: &'static [(&'static str, &'static str)],
    /// Labels that start an event's name, when the rest of the name is content.
    pub event_name_labels: &'static [&'static str],
}

pub struct Engine {
    /// Tells a request's span from the engine's other spans, which are left alone.
    pub is_request: fn(&TranslatedItem<'_, '_>) -> bool,
    /// How the names of its metrics and resource attributes begin.
    pub prefixes: &'static [&'static str],
    /// Each choice of a request has a request id of its own, so that only their parent shows them to be one.
    pub choices_have_own_ids: bool,
}

/// The metrics that an engine exposes to Prometheus.
pub struct EngineMetricNames {
    /// What their names start with, before a colon or an underscore.
    pub prefixes: &'static [&'static str],
    pub model_label: Option<&'static str>,
    /// The rest of each name that means the same as a metric of the conventions.
    pub same_meaning: &'static [(&'static str, StandardMetric)],
}

impl Dialect {
    pub const fn named(name: &'static str) -> Self {
        Self {
            name,
            scopes: &[],
            marks: &[],
            framework_names: &[],
            prepare: |_| {},
            rules: &[],
            shared_rules: &[],
            total_key: None,
            finish: |_| {},
            call_fields: &[],
            usage_keys: "",
            tool_argument_field: None,
            content: ContentKeys::NONE,
            engine: None,
            metrics: None,
        }
    }

    pub fn has_scope(&self, scope: &[u8]) -> bool {
        let mut rests = self.scopes.iter().filter_map(|own| scope.strip_prefix(own.as_bytes()));
        rests.any(|rest| matches!(rest, [] | [b'.' | b'/', ..]))
    }

    /// The keys that identify it.
    pub fn own_keys(&self) -> impl Iterator<Item = &'static str> {
        self.marks.iter().copied().chain(self.rules.iter().map(|rule| rule.from))
    }

    /// The standard metric that means the same as the one whose name ends in `own`.
    pub fn standard_metric(&self, own: &[u8]) -> Option<StandardMetric> {
        let mut names = self.metrics.iter().flat_map(|metrics| metrics.same_meaning);
        names.find(|(name, _)| name.as_bytes() == own).map(|(_, standard)| *standard)
    }
}

impl ContentKeys {
    pub const NONE: Self = Self {
        keys: "",
        messages: "",
        error_text: "",
        metadata: "",
        namespaces: "",
        dumps: "",
        model_keys: "",
        model_scopes: &[],
        loggers: &[],
        events: &[],
        spans: &[],
        span_name_endings: &[],
        event_name_labels: &[],
    };
}

/// Fills the key `to` from the key `from`.
#[derive(Clone, Copy)]
pub struct KeyRule {
    pub from: &'static str,
    pub to: &'static str,
    pub read: Read,
    /// Whether `to` says all that `from` does, which can then go.
    pub moves: bool,
    pub condition: Option<fn(&TranslatedItem<'_, '_>) -> bool>,
}

impl KeyRule {
    pub const fn when(self, condition: fn(&TranslatedItem<'_, '_>) -> bool) -> Self {
        Self { condition: Some(condition), ..self }
    }
}

pub const fn rename(from: &'static str, to: &'static str, read: Read) -> KeyRule {
    KeyRule { from, to, read, moves: true, condition: None }
}

/// For a key that says more than the standard one can, and so stays.
pub const fn derive(from: &'static str, to: &'static str, read: Read) -> KeyRule {
    KeyRule { moves: false, ..rename(from, to, read) }
}

/// For a standard key that comes with other types or values.
pub const fn normalize(key: &'static str, read: Read) -> KeyRule {
    rename(key, key, read)
}

pub fn is_tool(record: &TranslatedItem<'_, '_>) -> bool {
    record.is_operation("execute_tool")
}

pub fn is_agent(record: &TranslatedItem<'_, '_>) -> bool {
    record.is_operation("invoke_agent")
}

pub fn is_workflow(record: &TranslatedItem<'_, '_>) -> bool {
    record.is_operation("invoke_workflow")
}

pub fn is_chat(record: &TranslatedItem<'_, '_>) -> bool {
    record.is_operation("chat")
}
