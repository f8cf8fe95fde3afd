//! The GenAI vocabulary: its names, the dialects that are translated into it, and the rule by which each
//! model call is counted once.

mod call_attributes;
mod call_field;
mod calls;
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
mod recent;
mod record;
mod response;
mod structure;
mod tool_call;
mod translator;
mod usage_details;
mod words;

pub use call_attributes::{CallAttributes, Side, Usage, repeat_mark};
pub use calls::Calls;
pub use conventions::Conventions;
pub use dialect::Dialect;
pub use dialects::{DIALECTS, DialectSet, engine_of, engine_of_metric};
pub use key_index::KeyIndex;
pub use outcome::{cost_of, failed};
pub use read::{number, token_count};
pub use recent::Recent;
pub use record::ItemContext;
pub use tool_call::{LOOP_REPEATS, ToolCalls, tool_call, tool_name};
pub use translator::Translator;
