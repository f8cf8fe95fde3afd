//! The Model Context Protocol's clients and servers, FastMCP among them.

use bstr::ByteSlice;

use crate::genai::dialect::{ContentKeys, Dialect, derive, is_tool, rename};
use crate::genai::keys::*;
use crate::genai::read;
use crate::genai::record::TranslatedItem;
use crate::otlp::Value;

pub const DIALECT: Dialect = Dialect {
    rules: &[
        derive("mcp.method.name", OPERATION, |method, _| {
            read::word(method, &[("tools/call", "execute_tool")])
        }),
        derive("mcp.tool.name", TOOL_NAME, read::name).when(is_tool),
        rename("mcp.tool.arguments", TOOL_ARGUMENTS, read::any).when(is_tool),
        rename("mcp.tool.result", TOOL_RESULT, read::any).when(is_tool),
    ],
    finish,
    content: CONTENT,
    ..Dialect::named("mcp")
};

/// A resource's URI looks like an id, but its template is filled with what the model or the user chose.
const CONTENT: ContentKeys = ContentKeys {
    keys: "
        mcp.resource.uri mcp.complete.argument.value mcp.request.argument mcp.request.argument.
        mcp.response.value mcp.result mcp.tool.arguments mcp.tool.result fastmcp.component.key
        fastmcp.delegate.original_uri fastmcp.proxy.backend_uri",
    metadata: "
        mcp.method.name mcp.protocol.version mcp.session.id jsonrpc.request.id fastmcp.server.name
        fastmcp.component.type fastmcp.provider.type",
    namespaces: "mcp.",
    model_keys: "mcp. fastmcp.",
    model_scopes: &["mcp", "mcp.*", "mcp-python-sdk", "fastmcp*"],
    ..ContentKeys::NONE
};

/// The Python SDK's client has the tool only in its span's name: `MCP send tools/call NAME`.
fn finish(record: &mut TranslatedItem<'_, '_>) {
    if let Some((_, tool)) = record.origin.span_name.split_once_str("tools/call ") {
        record.offer(TOOL_NAME, Value::Str(tool.into()));
    }
}
