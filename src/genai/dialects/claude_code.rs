//! Anthropic's Claude Code.

use crate::genai::dialect::{ContentKeys, Dialect};

pub const DIALECT: Dialect = Dialect { content: CONTENT, ..Dialect::named("claude_code") };

const CONTENT: ContentKeys = ContentKeys { model_keys: "claude_code.", ..ContentKeys::NONE };
