//! Google's Gemini CLI.

use crate::genai::dialect::{ContentKeys, Dialect};

pub const DIALECT: Dialect = Dialect { content: CONTENT, ..Dialect::named("gemini_cli") };

const CONTENT: ContentKeys = ContentKeys { model_keys: "gemini_cli.", ..ContentKeys::NONE };
