//! The keys that belong to no library, and the words that keys end in.

use crate::genai::dialect::ContentKeys;

/// OpenTelemetry's general conventions, without what a user types: queries, headers, command lines.
pub const GENERAL: ContentKeys = ContentKeys {
    error_text: "
        exception.message exception.stacktrace error.message error.stack error.stack_trace
        otel.status_description rpc.jsonrpc.error_message feature_flag.error.message",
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
        messaging.operation.name messaging.destination.name os.description
        os.version process.runtime.description process.runtime.version host.cpu.model.name",
    ..ContentKeys::NONE
};

/// The keys of other conventions whose values look like content, by their form or by their name.
pub const STANDARD: &str = "
    db.query.text db.query.summary db.statement graphql.document url.full url.original url.path url.query
    url.fragment http.url http.target http.status_text http.user_agent user_agent.original process.command
    process.command_line process.command_args process.title process.executable.path process.working_directory
    container.command container.command_line container.command_args code.stacktrace browser.brands
    device.model.name user.full_name enduser.scope file.path log.file.path faas.cron
    feature_flag.result.reason feature_flag.result.variant aspnetcore.diagnostics.exception.result
    aspnetcore.rate_limiting.result cicd.pipeline.result cicd.pipeline.task.run.result dns.question.name
    dns.answers tls.client.subject tls.client.issuer tls.server.subject tls.server.issuer
    http.request.header.accept http.request.header.accept-language http.response.header.cache-control";

/// How the keys start that applications set on spans of their own, or that libraries copy to every span.
pub const SET_BY_APPLICATIONS: [&str; 14] = [
    "gen_ai.agent.name",
    "gen_ai.agent.id",
    "gen_ai.agent.version",
    "gen_ai.conversation.id",
    "gen_ai.workflow.name",
    "traceloop.association.",
    "traceloop.workflow.name",
    "traceloop.entity.path",
    "langfuse.user.",
    "langfuse.session.",
    "langfuse.trace.",
    "langfuse.environment",
    "langfuse.release",
    "langsmith.metadata.",
];

/// Too common to mean content anywhere but among a provider's own fields, or a tool's.
pub const DUMPED_CONTENT_LEAVES: &str = "
    system choices candidates tools functions data";

pub const OUTLINE_LEAVES: &str = "role id tool_call_id";

pub const METADATA_LEAVES: &str = "
    model type object index created created_at status usage finish_reason stop_reason max_tokens temperature top_p
    top_k frequency_penalty presence_penalty stream service_tier system_fingerprint reasoning_effort
    parallel_tool_calls";
