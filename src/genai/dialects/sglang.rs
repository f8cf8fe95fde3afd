//! SGLang, whose keys are vLLM's or near misses that other dialects share.

use bstr::ByteSlice;

use super::{Dialect, Engine};
use crate::genai::record::Record;

pub const DIALECT: Dialect = Dialect {
    scopes: &["sglang server"],
    marks: &["module"],
    engine: Some(Engine { is_request, prefixes: &["sglang:", "sglang_"] }),
    ..Dialect::named("sglang")
};

/// The span is named `{role} Req {id}`.
fn is_request(span: &Record<'_, '_>) -> bool {
    span.origin.span_name.contains_str("Req ")
        && (DIALECT.has_scope(span.origin.scope) || span.is("module", "sglang::request"))
}
