//! The keys that belong to no library, and the words that keys end in.

use crate::genai::dialect::ContentKeys;

/// OpenTelemetry's general conventions, without what a user types: queries, headers, command lines.
pub const GENERAL: ContentKeys = ContentKeys {
    error_text: "
        exception.message exception.stacktrace error.message error.stack error.stack_trace
        otel.status_description",
    metadata: "
        spansieve. job instance service. telemetry. deployment. host. os. cloud. k8s.cluster. k8s.namespace.
        k8s.node.name k8s.pod.name k8s.pod.uid k8s.deployment. k8s.container.name container.id
        container.name container.image. faas.name faas.version process.pid process.runtime.
        process.executable.name network. server. net. code.function code.function.name code.namespace
        code.filepath code.file.path code.lineno code.line.number code.column code.column.number thread.id
        thread.name peer.service session.id event.name error.type exception.type exception.escaped
        otel.scope. otel.status_code http.method http.request.method http.status_code
        http.response.status_code http.route http.scheme http.request.resend_count url.scheme url.template
        rpc.system rpc.system.name rpc.service rpc.method rpc.status_code rpc.grpc.status_code db.system
        db.system.name db.namespace db.operation db.operation.name db.collection.name messaging.system
        messaging.operation.name messaging.destination.name",
    ..ContentKeys::NONE
};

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
