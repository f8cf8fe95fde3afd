//! The GenAI vocabulary: its names, the dialects that are translated into it, and the rule by which each
//! model call is counted once.

mod calls;
pub mod content;
mod conventions;
mod facts;
pub mod keys;
mod outcome;
mod recent;
mod tool_call;

pub use calls::Calls;
pub use conventions::Conventions;
pub use facts::{Facts, Side, Usage, count, repeat_mark};
pub use outcome::{cost_of, failed};
pub use tool_call::{tool_call, tool_name};
