//! The little that the analysis keeps of a span until its trace is whole.

use std::num::NonZeroU64;

use super::first_token::Wait;
use super::names::{Name, Sender, name, name_in};
use super::usage::Spend;
use crate::genai::{self, CallAttributes, keys};
use crate::otlp::{Call, Scope, Span, Value};

const MAX_FINISH_REASONS: usize = 16;

pub struct Outline {
    pub name: Name,
    pub sender: Sender,
    pub failed: bool,
    pub is_startup: bool,
    pub wait: Option<Wait>,
    /// Where a client that timed its first token sent the request.
    pub called_server: Option<Name>,
    pub call: Option<Box<Spend>>,
    pub agent: Option<Name>,
    /// The tool's name, and the fingerprint of the call.
    pub tool: Option<(Name, NonZeroU64)>,
}

impl Outline {
    /// The span has been through `genai`.
    pub fn of(span: &mut Span<'_>, scope: &Scope<'_>, sender: &Sender) -> Self {
        let facts = CallAttributes::of(span);
        let wait = wait_of(span);
        let is_clients_wait = wait.is_some() && facts.side == genai::Side::Client;
        Self {
            name: name(span.name),
            sender: sender.clone(),
            failed: genai::failed(span),
            // vLLM traces nothing but its requests and the functions that start it.
            is_startup: scope.name.starts_with(b"vllm.")
                && !facts.is_model_call()
                && span.name != "llm_request",
            wait,
            called_server: is_clients_wait.then(|| name_in(&span.attributes, &["server.address"])).flatten(),
            call: spend_of(span, &facts).map(Box::new),
            agent: name_in(&span.attributes, &[keys::AGENT_NAME, keys::WORKFLOW_NAME]),
            tool: genai::tool_name(span).and_then(|tool| Some((name(tool), genai::tool_call(span)?))),
        }
    }
}

pub fn wait_of(span: &Span<'_>) -> Option<Wait> {
    let seconds = |key| span.attributes.get(key)?.as_number().filter(|time| time.is_finite() && *time >= 0.0);
    Some(Wait {
        seconds: seconds(keys::TIME_TO_FIRST_TOKEN).or_else(|| seconds(keys::TIME_TO_FIRST_CHUNK))?,
        queue: seconds(keys::TIME_IN_QUEUE),
        prefill: seconds(keys::TIME_IN_PREFILL),
    })
}

fn spend_of(span: &Span<'_>, facts: &CallAttributes<'_>) -> Option<Spend> {
    let usage = facts.counted(span)?;
    let reasons = match span.attributes.get(keys::FINISH_REASONS) {
        Some(Value::Array(reasons)) => reasons.iter().take(MAX_FINISH_REASONS).collect(),
        _ => Vec::new(),
    };
    Some(Spend {
        is_new: span.notes.call == Call::Counted,
        model: facts.model().map(|model| name(model)),
        input_tokens: usage.input.unwrap_or(0),
        cache_read_tokens: usage.cache_read,
        output_tokens: usage.output.unwrap_or(0),
        cost: genai::cost_of(span),
        finish_reasons: reasons.into_iter().filter_map(|reason| Some(name(reason.as_text()?))).collect(),
    })
}
