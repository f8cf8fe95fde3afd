//! OpenLIT, which is close to the conventions.

use bstr::ByteSlice;

use crate::genai::call_field::CallField;
use crate::genai::dialect::{ContentKeys, Dialect, derive, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::read;
use crate::genai::record::TranslatedItem;
use crate::otlp::Value;

pub const DIALECT: Dialect = Dialect {
    scopes: &["openlit", "@openlit"],
    marks: &["gen_ai.sdk.version", "gen_ai.application_name", "openlit.agent.version_hash"],
    shared_rules: &[
        rename("gen_ai.request.is_stream", STREAM, read::flag),
        rename("gen_ai.usage.prompt_tokens_details.cached_tokens", CACHE_READ_TOKENS, read::count),
        rename("gen_ai.usage.prompt_tokens_details.cache_creation_tokens", CACHE_WRITE_TOKENS, read::count),
        rename("gen_ai.usage.completion_tokens_details.reasoning_tokens", REASONING_TOKENS, read::count),
        // Despite its name it is the client's figure, and the whole duration if nothing was streamed.
        derive("gen_ai.server.time_to_first_token", TIME_TO_FIRST_CHUNK, read::real)
            .when(|span| span.get(STREAM) == Some(Value::Bool(true))),
        rename("gen_ai.tool.args", TOOL_ARGUMENTS, read::any).when(is_tool),
        rename("gen_ai.tool.input", TOOL_ARGUMENTS, read::any).when(is_tool),
        rename("gen_ai.tool.output", TOOL_RESULT, read::any).when(is_tool),
    ],
    finish,
    call_fields: &[
        ("gen_ai.tool.args", CallField::LibraryToolArguments),
        ("gen_ai.tool.input", CallField::LibraryToolArguments),
    ],
    usage_keys: "gen_ai.client.token.usage",
    content: CONTENT,
    ..Dialect::named("openlit")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        gen_ai.content. gen_ai.tool.args gen_ai.tool.input gen_ai.tool.input_kwargs gen_ai.tool.output
        gen_ai.tool.result gen_ai.agent.finish.output gen_ai.agent.step_messages gen_ai.agent.goal
        gen_ai.agent.backstory gen_ai.agent.expected_output",
    model_scopes: &["openlit.*"],
    ..ContentKeys::NONE
};

/// Its instrumentation of Anthropic's SDK passes on the API's own count. Frameworks add the cache first.
fn finish(record: &mut TranslatedItem<'_, '_>) {
    let scope = record.origin.scope;
    let names_instrumentation = scope.contains_str("instrumentation");
    record.counts.excludes_cache |=
        if names_instrumentation { scope.ends_with(b"anthropic") } else { record.is(PROVIDER, "anthropic") };
}
