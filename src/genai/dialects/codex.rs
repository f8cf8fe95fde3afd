//! OpenAI's Codex.

use crate::genai::dialect::{ContentKeys, Dialect};

pub const DIALECT: Dialect = Dialect { content: CONTENT, ..Dialect::named("codex") };

const CONTENT: ContentKeys = ContentKeys { model_keys: "codex.", ..ContentKeys::NONE };
