//! Google's Agent Development Kit.

use crate::genai::dialect::{ContentKeys, Dialect};

pub const DIALECT: Dialect = Dialect { content: CONTENT, ..Dialect::named("google_adk") };

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        gcp.vertex.agent.llm_request gcp.vertex.agent.llm_response gcp.vertex.agent.tool_call_args
        gcp.vertex.agent.tool_response gcp.vertex.agent.data",
    ..ContentKeys::NONE
};
