//! The attribute names of the GenAI conventions, and the few that we add.

pub const OPERATION: &str = "gen_ai.operation.name";
pub const PROVIDER: &str = "gen_ai.provider.name";
/// The provider's name until 2025.
pub const SYSTEM: &str = "gen_ai.system";
/// Not in the conventions. It takes a framework's name that was sent as the provider.
pub const FRAMEWORK: &str = "gen_ai.framework";
pub const OUTPUT_TYPE: &str = "gen_ai.output.type";
pub const CONVERSATION_ID: &str = "gen_ai.conversation.id";

pub const REQUEST_MODEL: &str = "gen_ai.request.model";
pub const MAX_TOKENS: &str = "gen_ai.request.max_tokens";
pub const TEMPERATURE: &str = "gen_ai.request.temperature";
pub const TOP_P: &str = "gen_ai.request.top_p";
pub const TOP_K: &str = "gen_ai.request.top_k";
pub const FREQUENCY_PENALTY: &str = "gen_ai.request.frequency_penalty";
pub const PRESENCE_PENALTY: &str = "gen_ai.request.presence_penalty";
pub const SEED: &str = "gen_ai.request.seed";
pub const STOP_SEQUENCES: &str = "gen_ai.request.stop_sequences";
pub const ENCODING_FORMATS: &str = "gen_ai.request.encoding_formats";
pub const CHOICE_COUNT: &str = "gen_ai.request.choice.count";
pub const STREAM: &str = "gen_ai.request.stream";
pub const REASONING_LEVEL: &str = "gen_ai.request.reasoning.level";
pub const REQUEST_SERVICE_TIER: &str = "openai.request.service_tier";

pub const RESPONSE_ID: &str = "gen_ai.response.id";
pub const RESPONSE_MODEL: &str = "gen_ai.response.model";
pub const FINISH_REASONS: &str = "gen_ai.response.finish_reasons";
pub const TIME_TO_FIRST_CHUNK: &str = "gen_ai.response.time_to_first_chunk";
pub const RESPONSE_SERVICE_TIER: &str = "openai.response.service_tier";

pub const INPUT_TOKENS: &str = "gen_ai.usage.input_tokens";
pub const OUTPUT_TOKENS: &str = "gen_ai.usage.output_tokens";
pub const CACHE_READ_TOKENS: &str = "gen_ai.usage.cache_read.input_tokens";
pub const CACHE_WRITE_TOKENS: &str = "gen_ai.usage.cache_write.input_tokens";
/// [`CACHE_WRITE_TOKENS`] as v1.41 has it.
pub const CACHE_CREATION_TOKENS: &str = "gen_ai.usage.cache_creation.input_tokens";
pub const REASONING_TOKENS: &str = "gen_ai.usage.reasoning.output_tokens";
pub const AUDIO_INPUT_TOKENS: &str = "gen_ai.usage.audio.input_tokens";
pub const AUDIO_OUTPUT_TOKENS: &str = "gen_ai.usage.audio.output_tokens";
pub const IMAGE_INPUT_TOKENS: &str = "gen_ai.usage.image.input_tokens";
pub const IMAGE_OUTPUT_TOKENS: &str = "gen_ai.usage.image.output_tokens";
/// The part of [`CACHE_WRITE_TOKENS`] that lasts an hour, under the name that Anthropic's SDK gives it.
pub const ONE_HOUR_CACHE_WRITE_TOKENS: &str = "anthropic.usage.cache_creation.ephemeral_1h_input_tokens";
/// Not in the conventions, but the name that most backends read.
pub const COST: &str = "gen_ai.usage.cost";

pub const AGENT_NAME: &str = "gen_ai.agent.name";
/// [`AGENT_NAME`] of a workflow, as v1.41 has it.
pub const WORKFLOW_NAME: &str = "gen_ai.workflow.name";
pub const TOOL_NAME: &str = "gen_ai.tool.name";
pub const TOOL_DESCRIPTION: &str = "gen_ai.tool.description";
pub const TOOL_CALL_ID: &str = "gen_ai.tool.call.id";
pub const TOOL_ARGUMENTS: &str = "gen_ai.tool.call.arguments";
pub const TOOL_RESULT: &str = "gen_ai.tool.call.result";
pub const TOOL_DEFINITIONS: &str = "gen_ai.tool.definitions";

pub const INPUT_MESSAGES: &str = "gen_ai.input.messages";
pub const OUTPUT_MESSAGES: &str = "gen_ai.output.messages";
pub const SYSTEM_INSTRUCTIONS: &str = "gen_ai.system_instructions";

// The conventions define no span for a model server, so vLLM's names serve for every engine. In seconds.
pub const REQUEST_ID: &str = "gen_ai.request.id";
pub const ENGINE_DURATION: &str = "gen_ai.latency.e2e";
pub const TIME_TO_FIRST_TOKEN: &str = "gen_ai.latency.time_to_first_token";
pub const TIME_IN_QUEUE: &str = "gen_ai.latency.time_in_queue";
pub const TIME_IN_PREFILL: &str = "gen_ai.latency.time_in_model_prefill";
pub const TIME_IN_DECODE: &str = "gen_ai.latency.time_in_model_decode";

pub const SERVICE_NAME: &str = "service.name";
pub const SERVER_ADDRESS: &str = "server.address";
pub const ERROR_TYPE: &str = "error.type";
/// The conventions' value of [`ERROR_TYPE`] for an error of unknown type.
pub const OTHER_ERROR: &str = "_OTHER";

/// On a span whose usage other spans have reported: `all` of it, or its `input`.
pub const REPEAT: &str = "spansieve.repeat";
/// Stands before the key of a count that a repeat had.
pub const REPEATED: &str = "spansieve.repeated.";
/// Stands before the key of a count that cannot be true.
pub const IMPLAUSIBLE: &str = "spansieve.implausible.";
/// The input count as it was sent, where cached tokens had to be added to it.
pub const UNCACHED_INPUT_TOKENS: &str = "spansieve.uncached_input_tokens";
/// The output count as it was sent, where reasoning tokens had to be added to it.
pub const ANSWER_TOKENS: &str = "spansieve.answer_tokens";
/// The same on a log record and a span that describe one call, where the library gives them no common id.
pub const CALL_ID: &str = "spansieve.call_id";
/// True where the counts are the sum over the requests of a batch job.
pub const BATCH_JOB: &str = "spansieve.batch_job";
/// True where attributes that came encoded as JSON were decoded, so that no later pass decodes them again.
pub const DECODED: &str = "spansieve.decoded";
