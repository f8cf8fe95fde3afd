//! Hugging Face's Text Generation Inference, which logs prompts and completions as the names of events.

use crate::genai::dialect::{ContentKeys, Dialect, EngineMetricNames};
use crate::genai::metric_names;

pub const DIALECT: Dialect = Dialect {
    marks: &["validation_time"],
    content: CONTENT,
    metrics: Some(EngineMetricNames {
        prefixes: &["tgi"],
        model_label: None,
        // Its mean time per token includes the prefill.
        same_meaning: &[("request_duration", metric_names::REQUEST_DURATION)],
    }),
    ..Dialect::named("tgi")
};

const CONTENT: ContentKeys = ContentKeys {
    metadata: "total_time validation_time queue_time inference_time time_per_token",
    model_keys: "validation_time",
    event_name_labels: &["Input: ", "Output: "],
    ..ContentKeys::NONE
};
