//! The little that the analysis keeps of a span until the table of traces lets its trace go.

use super::names::{Name, Sender, name, name_in};
use crate::genai::content;
use crate::genai::{CallAttributes, KeyIndex, Side, keys};
use crate::otlp::{Scope, Span, StatusCode};

/// About what an outline takes, with its names and its place.
pub const OUTLINE_BYTES: usize = 256;

pub struct Outline {
    pub name: Name,
    pub sender: Sender,
    pub failed: bool,
    pub is_startup: bool,
    pub wait: Option<Wait>,
    /// Where a client that timed its first token sent the request.
    pub called_server: Option<Name>,
    pub agent: Option<Name>,
}

impl Outline {
    /// The span has been through `genai`.
    pub fn of(span: &Span<'_>, scope: &Scope<'_>, sender: &Sender, index: &mut KeyIndex) -> Self {
        let call =
            CallAttributes::read(&span.attributes, span.kind, span.status.code == StatusCode::ERROR, index);
        let wait = wait_of(span);
        let is_clients_wait = wait.is_some() && call.side == Side::Client;
        Self {
            name: if content::is_free_name(span.name) {
                content::REMOVED.into()
            } else {
                name(&content::safe_label(span.name))
            },
            sender: sender.clone(),
            failed: call.failed,
            // vLLM traces nothing but its requests and the functions that start it.
            is_startup: scope.name.starts_with(b"vllm.")
                && !call.is_model_call()
                && span.name != "llm_request",
            wait,
            called_server: is_clients_wait.then(|| name_in(&span.attributes, &["server.address"])).flatten(),
            agent: name_in(&span.attributes, &[keys::AGENT_NAME, keys::WORKFLOW_NAME]),
        }
    }
}

/// One request's wait for its first token, and the parts of it that the span reports.
#[derive(Clone, Copy, serde::Serialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct Wait {
    pub seconds: f64,
    pub queue: Option<f64>,
    pub prefill: Option<f64>,
}

pub fn wait_of(span: &Span<'_>) -> Option<Wait> {
    let seconds = |key| span.attributes.get(key)?.as_number().filter(|time| time.is_finite() && *time >= 0.0);
    Some(Wait {
        seconds: seconds(keys::TIME_TO_FIRST_TOKEN).or_else(|| seconds(keys::TIME_TO_FIRST_CHUNK))?,
        queue: seconds(keys::TIME_IN_QUEUE),
        prefill: seconds(keys::TIME_IN_PREFILL),
    })
}
