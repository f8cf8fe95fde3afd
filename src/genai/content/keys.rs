//! The keys that libraries use, parted by white space. One that ends in a dot stands for all the keys
//! that start with it, and the narrowest entry of any list decides.

pub const CONTENT: &str = concat!(
    // The conventions, of every age.
    "gen_ai.input.messages gen_ai.output.messages gen_ai.system_instructions gen_ai.prompt gen_ai.completion
     gen_ai.prompt.variable. gen_ai.prompt.variables gen_ai.tool.call.arguments gen_ai.tool.call.result
     gen_ai.tool.definitions gen_ai.tool.description gen_ai.agent.description gen_ai.skill.description
     gen_ai.retrieval.documents gen_ai.retrieval.query.text gen_ai.memory.records gen_ai.memory.query.text
     gen_ai.evaluation.explanation gen_ai.event.content ",
    // OpenInference.
    "input.value output.value input.images. output.images. input.documents. output.documents.
     llm.prompts llm.prompts. llm.choices. llm.tools. llm.function_call llm.invocation_parameters
     llm.prompt_template.template llm.prompt_template.variables tool.description tool.parameters
     tool.json_schema tool_call.function.arguments retrieval.documents retrieval.documents. reranker.query
     reranker.input_documents. reranker.output_documents. embedding.embeddings embedding.embeddings. ",
    // OpenLLMetry.
    "llm.request.functions. llm.headers gen_ai.headers traceloop.entity.input traceloop.entity.output
     traceloop.prompt.template traceloop.prompt.template_variables traceloop.prompt.template_variables.
     traceloop.association.properties. gen_ai.request.structured_output_schema db.query.result. db.search.result.
     db.query.embeddings. db.search.embeddings. db.marqo.search.query db.chroma.query.where_document
     db.chroma.get.where_document db.chroma.delete.where_document mcp.request.argument mcp.request.argument.
     mcp.response.value ",
    // OpenLIT.
    "gen_ai.content. gen_ai.tool.args gen_ai.tool.input gen_ai.tool.input_kwargs gen_ai.tool.output
     gen_ai.tool.result gen_ai.agent.finish.output gen_ai.agent.step_messages
     gen_ai.agent.goal gen_ai.agent.backstory gen_ai.agent.expected_output mcp.result ",
    // Vercel AI SDK.
    "ai.prompt ai.prompt.messages ai.prompt.tools ai.response.object ai.response.toolCalls ai.response.files
     ai.response.providerMetadata ai.result. ai.toolCall.args ai.toolCall.result ai.schema ai.settings.context.
     ai.request.headers. ai.value ai.values ai.embedding ai.embeddings ai.ranking ai.decision. ai.extraction. ",
    // Langfuse.
    "langfuse.observation.metadata langfuse.observation.metadata. langfuse.trace.metadata
     langfuse.trace.metadata. ",
    // LiteLLM.
    "metadata.requester_metadata metadata.requester_custom_headers metadata.spend_logs_metadata
     metadata.mcp_tool_call_metadata metadata.vector_store_request_metadata metadata.prompt_management_metadata ",
    // Pydantic AI.
    "pydantic_ai.all_messages all_messages_events model_request_parameters ",
    // Google's agent kit, and MLflow.
    "gcp.vertex.agent.llm_request gcp.vertex.agent.llm_response gcp.vertex.agent.tool_call_args
     gcp.vertex.agent.tool_response gcp.vertex.agent.data mlflow.spanInputs mlflow.spanOutputs",
);

pub const MESSAGES: &str = "gen_ai.prompt. gen_ai.completion. llm.input_messages. llm.output_messages.";

pub const ERROR_TEXT: &str = "
    exception.message exception.stacktrace error.message error.stack error.stack_trace otel.status_description
    langfuse.observation.status_message";

pub const METADATA: &str = concat!(
    // The conventions, and what libraries add to them.
    "gen_ai.system gen_ai.provider.name gen_ai.operation.name gen_ai.output.type gen_ai.conversation.id
     gen_ai.conversation.compacted gen_ai.realtime_session.id gen_ai.data_source.id gen_ai.prompt.name
     gen_ai.prompt.version gen_ai.token. gen_ai.usage. gen_ai.aggregated_usage. gen_ai.cost. gen_ai.latency.
     gen_ai.server. gen_ai.client. gen_ai.is_streaming gen_ai.framework gen_ai.environment gen_ai.sdk.version
     gen_ai.application_name gen_ai.embeddings.dimension.count gen_ai.execute_tool.duration
     gen_ai.request.model gen_ai.request.id gen_ai.request.n gen_ai.request.choice.count gen_ai.request.seed
     gen_ai.request.max_tokens gen_ai.request.max_completion_tokens gen_ai.request.temperature
     gen_ai.request.top_p gen_ai.request.top_k gen_ai.request.frequency_penalty gen_ai.request.presence_penalty
     gen_ai.request.stream gen_ai.request.stream_cursor gen_ai.request.encoding_formats
     gen_ai.request.reasoning.level gen_ai.request.reasoning_effort gen_ai.request.previous_response.id
     gen_ai.response.id gen_ai.response.model gen_ai.response.status gen_ai.response.finish_reasons
     gen_ai.response.finish_reason gen_ai.response.stop_reason gen_ai.response.time_to_first_chunk
     gen_ai.response.reasoning_effort gen_ai.agent.id gen_ai.agent.name gen_ai.agent.version gen_ai.agent.call.id
     gen_ai.main_agent.id gen_ai.main_agent.name gen_ai.workflow.name gen_ai.tool.name gen_ai.tool.type
     gen_ai.tool.call.id gen_ai.transfer.mode gen_ai.transfer.target.name gen_ai.skill.name
     gen_ai.skill.resource.name gen_ai.retrieval.top_k gen_ai.memory.store.id gen_ai.memory.record.id
     gen_ai.memory.record.count gen_ai.evaluation.name gen_ai.evaluation.score.
     gen_ai.openai.request.seed gen_ai.openai.request.service_tier gen_ai.openai.response.service_tier
     gen_ai.openai.response.system_fingerprint gen_ai.openai.system_fingerprint openai.api.type
     openai.request.service_tier openai.response.service_tier openai.response.system_fingerprint
     anthropic.usage. anthropic.message.stop_reason anthropic.response.service_tier
     mcp.method.name mcp.protocol.version mcp.session.id spansieve. ",
    // OpenInference and OpenLLMetry.
    "openinference.span.kind input.mime_type output.mime_type llm.token_count. llm.usage. llm.cost. llm.system
     llm.provider llm.model_name llm.request.model_name llm.response.model_name llm.request.type
     llm.request.reasoning_effort llm.is_streaming llm.prompt_template.version embedding.model_name
     reranker.model_name reranker.top_k tool.name tool.id agent.name graph.node.id graph.node.parent_id
     traceloop.span.kind traceloop.entity.name traceloop.entity.path traceloop.workflow.name ",
    // Vercel AI SDK.
    "ai.operationId ai.model.id ai.model.provider ai.usage. ai.telemetry.functionId ai.toolCall.name
     ai.toolCall.id ai.response.id ai.response.model ai.response.finishReason ai.response.timestamp
     ai.response.msToFirstChunk ai.response.msToFinish ai.response.avgOutputTokensPerSecond
     ai.settings.maxOutputTokens ai.settings.maxRetries ai.settings.temperature ai.settings.topP ai.settings.topK
     ai.settings.output operation.name resource.name ",
    // Langfuse, LiteLLM and Pydantic AI.
    "langfuse.observation.type langfuse.observation.level langfuse.observation.model.name
     langfuse.observation.usage_details langfuse.observation.cost_details
     langfuse.observation.completion_start_time langfuse.environment langfuse.release
     litellm.cost. litellm.usage. litellm.call_id litellm.call_type litellm.cache_hit litellm.provider.model
     litellm.request.streaming error.code error.llm_provider event_name
     operation.cost pydantic_ai.cache. agent_name model_name ",
    // Engines' spans, and the labels of their metrics.
    "vllm.instrumenting_module_name vllm.process_id vllm.process_kind vllm.process_name
     request_id x_request_id rid model request.outcome input_tokens output_tokens ttft_ms avg_itl_ms
     total_time validation_time queue_time inference_time time_per_token engine engine_type finished_reason
     finish_reason handler method status job instance ",
    // OpenTelemetry's general conventions, without what a user types: queries, headers, command lines.
    "service. telemetry. deployment. host. os. cloud. k8s.cluster. k8s.namespace. k8s.node.name k8s.pod.name
     k8s.pod.uid k8s.deployment. k8s.container.name container.id container.name container.image. faas.name
     faas.version process.pid process.runtime. process.executable.name network. server. net.
     code.function code.function.name code.namespace code.filepath code.file.path code.lineno code.line.number
     code.column code.column.number thread.id thread.name
     peer.service session.id event.name error.type exception.type exception.escaped otel.scope. otel.status_code
     http.method http.request.method http.status_code http.response.status_code http.route http.scheme
     http.request.resend_count url.scheme url.template rpc.system rpc.system.name rpc.service rpc.method
     rpc.status_code rpc.grpc.status_code db.system db.system.name db.namespace db.operation db.operation.name
     db.collection.name messaging.system messaging.operation.name messaging.destination.name",
);

/// Under these, the last part of a key that is not listed is taken as a hint, on any span.
pub const NAMESPACES: &str =
    "gen_ai. ai. traceloop. langfuse. litellm. pydantic_ai. mcp. crewai. openinference.";

/// LiteLLM writes `llm.<provider>.<field>`, and a tool's definition as `gen_ai.tool.<index>.<field>`.
pub const DUMPS: &str = "llm. gen_ai.tool.";

/// The first part of a key that only an item about a model has, beside `gen_ai.`, `llm.` and `ai.`.
pub const MARKS: &str = "
    openinference. traceloop. langfuse. litellm. pydantic_ai. mcp. crewai. claude_code. codex. gemini_cli.
    hidden_params all_messages_events validation_time";

/// How the scopes of instrumentation for models start.
pub const SCOPES: &[&str] =
    &["gen_ai", "openinference.", "openlit.", "traceloop.", "langfuse", "litellm", "pydantic-ai", "dynamo"];

/// How the names of events that carry content start, beside the conventions' own.
pub const CONTENT_EVENTS: &[&str] = &["db.query.", "db.search.", "llm.content."];

pub const CONTENT_LEAVES: &str = "
    prompt prompts system_prompt user_prompt revised_prompt completion completions message messages input_messages
    output_messages content contents text input inputs output outputs expected_output result results final_result
    query question answer documents retrieved_documents embeddings arguments args tool_calls tool_arguments
    tool_parameters tool_response tool_result instructions reasoning thinking transcript payload body events
    request_data response_data metadata parameters";

/// Too common to mean content anywhere but among a provider's own fields, or a tool's.
pub const DUMPED_CONTENT_LEAVES: &str = "
    system system_instruction systemInstruction choices candidates tools functions data description extra_body
    chat_history preamble response texts";

pub const OUTLINE_LEAVES: &str = "role id tool_call_id";

pub const METADATA_LEAVES: &str = "
    model type object index created created_at status usage finish_reason stop_reason max_tokens temperature top_p
    top_k frequency_penalty presence_penalty stream service_tier system_fingerprint reasoning_effort
    parallel_tool_calls";

pub const ERROR_LEAVES: &str = "error error_message stack_trace stacktrace traceback";
