//! Request parameters that a dialect dumps as one JSON object, under the names of the provider's API.

use super::messages::Object;
use super::read::{self, Read};
use super::record::TranslatedItem;
use super::{keys, structure};

const PARAMETERS: [(&str, &str, Read); 18] = [
    ("model", keys::REQUEST_MODEL, read::name),
    ("model_name", keys::REQUEST_MODEL, read::name),
    ("max_tokens", keys::MAX_TOKENS, read::int),
    ("max_completion_tokens", keys::MAX_TOKENS, read::int),
    ("max_output_tokens", keys::MAX_TOKENS, read::int),
    ("temperature", keys::TEMPERATURE, read::real),
    ("top_p", keys::TOP_P, read::real),
    ("top_k", keys::TOP_K, read::int),
    ("frequency_penalty", keys::FREQUENCY_PENALTY, read::real),
    ("presence_penalty", keys::PRESENCE_PENALTY, read::real),
    ("seed", keys::SEED, read::int),
    ("n", keys::CHOICE_COUNT, read::int),
    ("stream", keys::STREAM, read::flag),
    ("stop", keys::STOP_SEQUENCES, read::strings),
    ("stop_sequences", keys::STOP_SEQUENCES, read::strings),
    ("encoding_format", keys::ENCODING_FORMATS, read::strings),
    ("service_tier", keys::REQUEST_SERVICE_TIER, read::name),
    ("reasoning_effort", keys::REASONING_LEVEL, read::name),
];

/// The dump stays, since it can hold anything else.
pub fn unpack(record: &mut TranslatedItem<'_, '_>, dump: &'static str) {
    let Some(parameters) = record.get(dump).and_then(|json| Object::parse(json.as_str()?)) else { return };
    let arena = record.arena;
    for (name, key, read) in PARAMETERS {
        let json = parameters.get(name).and_then(|piece| piece.tree());
        if let Some(value) = json.and_then(|json| read(structure::to_value(&json, arena)?, arena)) {
            record.fill(dump, key, value);
        }
    }
}
