//! Agno, as OpenInference records it.

use crate::genai::dialect::{ContentKeys, Dialect};
use crate::genai::keys::*;
use crate::genai::record::TranslatedItem;

pub const DIALECT: Dialect = Dialect {
    scopes: &["openinference.instrumentation.agno"],
    framework_names: &["agno"],
    finish,
    content: CONTENT,
    ..Dialect::named("agno")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "agno.workflow.description",
    metadata: "agno.agent agno.agent.id agno.team.id agno.run.id agno.workflow.id agno.tools graph.node.name",
    model_keys: "agno.",
    model_scopes: &["agno*", "opentelemetry.instrumentation.agno"],
    ..ContentKeys::NONE
};

/// It passes on the input count of Anthropic's and Bedrock's APIs, and adds up its total without the cache too.
/// A span is named after the model's class, which is `Claude` for Anthropic's API on any host.
fn finish(record: &mut TranslatedItem<'_, '_>) {
    record.counts.excludes_cache |= record.origin.span_name.starts_with(b"Claude.")
        || record.is(PROVIDER, "anthropic")
        || record.is(PROVIDER, "aws.bedrock");
}
