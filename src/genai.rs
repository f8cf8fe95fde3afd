//! The GenAI vocabulary: its names, the dialects that are translated into it, and the rule by which each
//! model call is counted once.

mod call_attributes;
mod calls;
pub mod content;
mod conventions;
mod dialects;
pub mod keys;
mod messages;
pub mod metric_names;
mod outcome;
mod parameters;
mod read;
mod recent;
mod record;
mod structure;
mod tool_call;
mod translator;
mod words;

pub use call_attributes::{CallAttributes, Side, Usage, count, repeat_mark};
pub use calls::Calls;
pub use conventions::Conventions;
pub use dialects::DIALECTS;
pub use outcome::{cost_of, failed};
pub use read::number;
pub use recent::Recent;
pub use record::Origin;
pub use tool_call::{LOOP_REPEATS, ToolCalls, tool_call, tool_name};
pub use translator::{Dialects, Translator, engine_of};
