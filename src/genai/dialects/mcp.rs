//! The Model Context Protocol's clients and servers.

use crate::genai::dialect::{ContentKeys, Dialect};

pub const DIALECT: Dialect = Dialect { content: CONTENT, ..Dialect::named("mcp") };

const CONTENT: ContentKeys = ContentKeys {
    metadata: "mcp.method.name mcp.protocol.version mcp.session.id",
    namespaces: "mcp.",
    model_keys: "mcp.",
    ..ContentKeys::NONE
};
