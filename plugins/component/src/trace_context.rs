//! The `trace-context` interface.

use ::spansieve::{InvalidHeader, TraceParent};

use crate::Component;
use crate::exports::spansieve::processor::trace_context as wit;

impl wit::Guest for Component {
    fn validate(header: String) -> Result<wit::Traceparent, wit::InvalidHeader> {
        let parent = TraceParent::parse(&header)?;
        Ok(wit::Traceparent {
            version: parent.version,
            trace_id: parent.trace_id_hex(),
            parent_id: parent.parent_id_hex(),
            trace_flags: parent.flags,
        })
    }

    fn child(header: String, seed: u64) -> Result<String, wit::InvalidHeader> {
        Ok(TraceParent::parse(&header)?.child(seed).to_string())
    }
}

impl From<InvalidHeader> for wit::InvalidHeader {
    fn from(InvalidHeader { rule, message, .. }: InvalidHeader) -> Self {
        Self { rule: rule.to_owned(), message }
    }
}
