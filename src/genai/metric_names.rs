//! The conventions' metrics for model servers.

/// A name and its description.
pub type StandardMetric = (&'static str, &'static str);

pub const REQUEST_DURATION: StandardMetric =
    ("gen_ai.server.request.duration", "Time from a request to its last token");
pub const TIME_TO_FIRST_TOKEN: StandardMetric =
    ("gen_ai.server.time_to_first_token", "Time from a request to its first token");
pub const TIME_PER_OUTPUT_TOKEN: StandardMetric =
    ("gen_ai.server.time_per_output_token", "A request's mean time for each token after the first");
