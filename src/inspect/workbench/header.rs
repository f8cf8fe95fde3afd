//! A `traceparent` header, as people paste it.

use serde::Serialize;

use crate::{InvalidHeader, TraceParent};

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
#[serde(tag = "is", rename_all = "snake_case")]
pub enum HeaderCheck {
    Valid { version: u8, trace_id: String, parent_id: String, sampled: bool, child: String },
    Invalid { rule: &'static str, message: String },
}

/// People copy the header's name along with its value, and the quotes of a command or of JSON.
pub fn parse_pasted(text: &str) -> Result<TraceParent, InvalidHeader> {
    fn unquoted(text: &str) -> &str {
        text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '"' | '\'' | ','))
    }
    let named =
        text.split_once([':', '=']).filter(|(name, _)| unquoted(name).eq_ignore_ascii_case("traceparent"));
    TraceParent::parse(unquoted(named.map_or(text, |(_, value)| value)))
}

pub fn check(text: &str, seed: u64) -> HeaderCheck {
    match parse_pasted(text) {
        Ok(parent) => HeaderCheck::Valid {
            version: parent.version,
            trace_id: parent.trace_id_hex(),
            parent_id: parent.parent_id_hex(),
            sampled: parent.is_sampled(),
            child: parent.child(seed).to_string(),
        },
        Err(InvalidHeader { rule, message }) => HeaderCheck::Invalid { rule, message },
    }
}
