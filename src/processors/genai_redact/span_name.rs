//! Renames the spans that are named after their content.

use bstr::ByteSlice;

use super::pass::RedactPass;
use super::removals::ValueOrigin;
use super::settings::Treatment;
use crate::genai::content::{self, Class, Setting};
use crate::genai::keys;
use crate::otlp::{Attributes, Revision, Span, Text, Value};

const SPAN_NAMES: &str = "span names";

/// Where the conventions and the dialects say what a span does, the most telling first.
const OPERATIONS: [&str; 5] = [
    keys::OPERATION,
    "mcp.method.name",
    "http.request.method",
    "openinference.span.kind",
    "traceloop.span.kind",
];

impl<'a> RedactPass<'a, '_> {
    /// The span's attributes have been redacted, so a name that is made of them is safe.
    pub fn span_name(&mut self, span: &mut Span<'a>, setting: Setting, is_content: bool) {
        let name = span.name;
        let treatment = self.treatment(Class::FreeText, setting);
        if !is_content || matches!(treatment, Treatment::Keep | Treatment::Mask(_)) || is_conventional(span) {
            span.name = self.text(SPAN_NAMES, Class::Other, name, self.rules.of_name(setting));
            return;
        }
        span.attributes.revise(|attribute| match attribute.value() {
            Value::Str(text) if repeats(name, text) && !self.settings.own_keys.keeps(attribute.key()) => self
                .treat(ValueOrigin::KnownKey(attribute.key()), Class::FreeText, attribute.value(), treatment),
            _ => Revision::Keep,
        });
        span.name = self.text(SPAN_NAMES, Class::FreeText, name, treatment);
        if treatment != Treatment::Truncate {
            span.name = self.arena.text(conventional_name(&span.attributes));
        }
    }
}

/// Whether an attribute, such as the name of a task, says most of what the span's name does.
fn repeats(name: Text<'_>, value: Text<'_>) -> bool {
    2 * value.len() > name.len() && (name.contains_str(value) || value.contains_str(name))
}

fn is_conventional(span: &Span<'_>) -> bool {
    conventional_name(&span.attributes) == **span.name
}

/// The operation and what it acts on, such as `chat gpt-4o`.
fn conventional_name(attributes: &Attributes<'_>) -> Vec<u8> {
    let get = |key: &&str| attributes.get(key)?.as_text().filter(|text| !text.is_empty());
    let Some(operation) = OPERATIONS.iter().find_map(get) else { return content::REMOVED.into() };
    let targets: &[&str] = match operation.as_bytes() {
        b"execute_tool" | b"tools/call" => &[keys::TOOL_NAME],
        b"invoke_agent" | b"create_agent" => &["gen_ai.agent.name"],
        b"invoke_workflow" => &["gen_ai.workflow.name"],
        b"retrieval" => &["gen_ai.data_source.id"],
        _ => &[keys::REQUEST_MODEL, "http.route"],
    };
    bstr::join(" ", [operation].into_iter().chain(targets.iter().find_map(get)))
}
