//! CrewAI, as OpenInference, OpenLLMetry or its own tracing records it.

use crate::genai::dialect::{ContentKeys, Dialect, derive};
use crate::genai::keys::*;
use crate::genai::read;

pub const DIALECT: Dialect = Dialect {
    scopes: &["openinference.instrumentation.crewai", "opentelemetry.instrumentation.crewai", "crewai"],
    framework_names: &["crewai"],
    rules: &[
        derive("crew_agents", OPERATION, |_, _| Some("invoke_workflow".into())),
        derive("crewai.agent.role", AGENT_NAME, read::name),
    ],
    shared_rules: &[derive("graph.node.id", AGENT_NAME, read::name)
        .when(|span| span.is("openinference.span.kind", "AGENT"))],
    content: CONTENT,
    ..Dialect::named("crewai")
};

const CONTENT: ContentKeys = ContentKeys {
    keys: "
        crew_agents crew_tasks crew_inputs flow_inputs formatted_description formatted_expected_output
        agent.goal agent.backstory crewai.agent.goal crewai.agent.backstory crewai.agent.tools
        crewai.crew.agents crewai.crew.tasks crewai.crew.tasks_output crewai.task.tools
        crewai.task.description_template crewai.task.expected_output_template crewai.method.params
        crewai.method.state crewai.memory.value crewai.knowledge.retrieved_knowledge crewai.reasoning.plan
        crewai.human_feedback.feedback",
    error_text: "crewai.tool.failure.message crewai.guardrail.error",
    metadata: "crew_id crew_key task_id task_key flow_id kickoff_id",
    namespaces: "crewai.",
    model_keys: "crewai.",
    model_scopes: &["crewai*", "opentelemetry.instrumentation.crewai"],
    ..ContentKeys::NONE
};
