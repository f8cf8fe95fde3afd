//! The GenAI vocabulary: its names, the dialects that are translated into it, and the rule by which each
//! model call is counted once.

mod call_attributes;
mod call_field;
mod call_item;
pub mod content;
mod conventions;
mod counts;
mod dialect;
mod dialects;
mod key_index;
pub mod keys;
mod messages;
pub mod metric_names;
mod outcome;
mod parameters;
mod read;
mod record;
mod response;
mod source_metrics;
mod structure;
mod tool_call;
mod translator;
mod usage_details;
mod usage_keys;
mod words;

pub use call_attributes::{CallAttributes, MAX_TOKENS, RepeatMark, Side, Usage};
pub use call_item::{CallItem, TracePlace};
pub use conventions::Conventions;
pub use dialect::Dialect;
pub use dialects::{
    DIALECTS, DialectSet, engine_of, engine_of_metric, gives_choices_own_ids, is_engine, is_framework,
};
pub use key_index::KeyIndex;
pub use outcome::{cost_of, failed};
pub use read::{number, token_count};
pub use record::ItemContext;
pub use source_metrics::SourceMetrics;
pub use tool_call::{
    LOOP_REPEATS, ToolAttributes, fingerprint_tool_call, requested_tool_calls, short_tool_name,
};
pub use translator::Translator;
pub use usage_keys::UsageSide;
