//! CrewAI.

use crate::genai::dialect::{ContentKeys, Dialect};

pub const DIALECT: Dialect = Dialect { content: CONTENT, ..Dialect::named("crewai") };

const CONTENT: ContentKeys =
    ContentKeys { namespaces: "crewai.", model_keys: "crewai.", ..ContentKeys::NONE };
