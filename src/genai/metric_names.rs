//! The conventions' metrics for model servers, and the engines' own that mean the same.

/// A name and its description.
pub type Standard = (&'static str, &'static str);

pub const REQUEST_DURATION: Standard =
    ("gen_ai.server.request.duration", "Time from a request to its last token");
pub const TIME_TO_FIRST_TOKEN: Standard =
    ("gen_ai.server.time_to_first_token", "Time from a request to its first token");
pub const TIME_PER_OUTPUT_TOKEN: Standard =
    ("gen_ai.server.time_per_output_token", "A request's mean time for each token after the first");

pub struct Engine {
    pub provider: &'static str,
    /// What its metrics' names start with, before a colon or an underscore.
    prefix: &'static str,
    pub model_label: Option<&'static str>,
    same_meaning: &'static [(&'static str, Standard)],
}

/// `inter_token_latency_seconds` is not here: it has a point for each token, so long answers weigh more.
const LIKE_VLLM: &[(&str, Standard)] = &[
    ("e2e_request_latency_seconds", REQUEST_DURATION),
    ("time_to_first_token_seconds", TIME_TO_FIRST_TOKEN),
    ("request_time_per_output_token_seconds", TIME_PER_OUTPUT_TOKEN),
];

const ENGINES: &[Engine] = &[
    Engine { provider: "vllm", prefix: "vllm", model_label: Some("model_name"), same_meaning: LIKE_VLLM },
    Engine { provider: "sglang", prefix: "sglang", model_label: Some("model_name"), same_meaning: LIKE_VLLM },
    Engine {
        provider: "tensorrt_llm",
        prefix: "trtllm",
        model_label: Some("model_name"),
        same_meaning: &[
            ("e2e_request_latency_seconds", REQUEST_DURATION),
            ("time_to_first_token_seconds", TIME_TO_FIRST_TOKEN),
        ],
    },
    Engine {
        provider: "dynamo",
        prefix: "dynamo_frontend",
        model_label: Some("model"),
        same_meaning: &[
            ("request_duration_seconds", REQUEST_DURATION),
            ("time_to_first_token_seconds", TIME_TO_FIRST_TOKEN),
        ],
    },
    // Its mean time per token includes the prefill.
    Engine {
        provider: "tgi",
        prefix: "tgi",
        model_label: None,
        same_meaning: &[("request_duration", REQUEST_DURATION)],
    },
];

/// The engine that a metric is of, and the rest of its name.
pub fn of_engine(name: &[u8]) -> Option<(&'static Engine, &[u8])> {
    ENGINES.iter().find_map(|engine| match name.strip_prefix(engine.prefix.as_bytes())? {
        [b':' | b'_', own @ ..] => Some((engine, own)),
        _ => None,
    })
}

impl Engine {
    pub fn standard(&self, own: &[u8]) -> Option<Standard> {
        self.same_meaning.iter().find(|(name, _)| name.as_bytes() == own).map(|(_, standard)| *standard)
    }
}
