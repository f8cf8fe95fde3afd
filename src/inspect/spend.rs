//! What one span or log record adds to the totals.

use super::names::{Name, Sender, name};
use crate::genai::{CallAttributes, CallItem};
use crate::otlp::{SpanId, Value};
use crate::trace_table::{CallId, Label};

const MAX_FINISH_REASONS: usize = 16;

pub struct Spend {
    /// False for a repeat, which may still bring a further choice's output, or the cost.
    pub is_call: bool,
    pub failed: bool,
    pub model: Option<Name>,
    pub service: Name,
    pub input_tokens: u64,
    pub cache_read_tokens: Option<u64>,
    pub output_tokens: u64,
    pub cost: Option<f64>,
    /// It has tokens and no cost, unless another of its call's spans has one.
    pub lacks_cost: bool,
    pub weight: f64,
    pub finish_reasons: Vec<Name>,
    pub call: Option<CallId>,
    /// The span itself, or a log record's.
    pub span_id: SpanId,
    /// The values of the keys to group by.
    pub dimensions: Vec<Option<Label>>,
}

impl Spend {
    /// None if the item adds nothing.
    pub fn of(item: &CallItem<'_, '_>, call: &CallAttributes<'_>) -> Option<Self> {
        let (share, cost) = (item.notes.share, item.cost());
        if item.notes.resent || !(share.is_call || share.is_counted || share.is_error || cost.is_some()) {
            return None;
        }
        let usage = if share.is_counted { call.usage.share(share) } else { Default::default() };
        let reasons = match call.finish_reasons {
            Some(Value::Array(reasons)) if share.is_counted || share.is_call => {
                reasons.iter().take(MAX_FINISH_REASONS).collect()
            }
            _ => Vec::new(),
        };
        Some(Self {
            is_call: share.is_call,
            failed: share.is_error,
            model: call.model().map(|model| name(model)),
            service: Sender::service_of(item.source.resource),
            input_tokens: usage.input.unwrap_or(0),
            cache_read_tokens: usage.cache_read,
            output_tokens: usage.output.unwrap_or(0),
            cost,
            lacks_cost: cost.is_none() && share.is_counted && !share.is_repeat,
            weight: item.weight,
            finish_reasons: reasons.into_iter().filter_map(|reason| Some(name(reason.as_text()?))).collect(),
            call: CallId::of(item.notes),
            span_id: if item.source.is_log { item.place.parent_id } else { item.place.span_id },
            dimensions: Vec::new(),
        })
    }

    pub fn tokens(&self) -> u64 {
        self.input_tokens.saturating_add(self.output_tokens)
    }
}
